"""Opens the scrubber that a process's settings call for."""

from pydantic import SecretStr

from jobs.redaction.environment import find_credentials
from jobs.redaction.scrubber import Scrubber
from models.settings import Settings


def open_scrubber(settings: Settings) -> Scrubber:
    """A scrubber that knows the credentials in the environment and those in `settings`."""
    values = {
        name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)
    }
    return Scrubber.from_environment(also=find_credentials(values))
