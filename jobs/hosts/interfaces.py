"""What a release asks of the hosts of source and builds, and how they refuse.

Every call is safe to repeat. An error gives the cause and what to do, and has yet to be scrubbed.
"""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from models.rules.publishing import is_repository_of

BRANCH = "main"


@dataclass(frozen=True)
class HostLimits:
    """`skipped_names` are files and folders that the host would silently leave out."""

    file_bytes: int | None = None
    file_count: int | None = None
    pack_bytes: int | None = None
    skipped_names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Commit:
    """The only commit of the bare repository `git_dir`, which holds it in one pack."""

    git_dir: Path
    id: str

    @property
    def pack_files(self) -> list[Path]:
        """git finds a pack by its index, so that comes last."""
        return sorted(self.git_dir.glob("objects/pack/*"), key=lambda file: file.suffix == ".idx")


@dataclass(frozen=True)
class RepositoryInfo:
    """What a run's repository says of itself, and the name that the run is known to have got."""

    run_id: str
    description: str
    noted_name: str | None = None

    def owns(self, name: str, description: str | None) -> bool:
        return is_repository_of(self.run_id, description, noted=name == self.noted_name)


class Host(Protocol):
    name: str
    limits: HostLimits

    def check(self) -> str:
        """Say what was found in order, or raise a HostError. Changes nothing."""

    def close(self) -> None: ...


class SourceHost(Host, Protocol):
    def claim(self, name: str, listing: RepositoryInfo) -> bool:
        """Create the repository, or find it to be this run's. False if it is somebody else's."""

    def push(self, name: str, commit: Commit) -> None:
        """Make `commit` all that the repository holds."""

    def fetch(self, name: str, git_dir: Path) -> None:
        """Copy the repository into the new bare repository `git_dir`, if it is there."""

    def present(self, name: str, listing: RepositoryInfo, *, homepage: str | None) -> str:
        """Make the repository public, and return its link."""

    def withdraw(self, name: str, listing: RepositoryInfo) -> bool:
        """Take the repository from public view. False if the run has none of that name."""


class BuildHost(Host, Protocol):
    """A deployment never changes. `since` says that the branch has none from before that time."""

    def deploy(
        self, folder: Path, *, branch: str, digest: str, since: datetime | None = None
    ) -> str:
        """Return the link of a finished deployment of `folder`, made only if there is none."""

    def read(self, link: str, path: str) -> bytes | None:
        """Return a file of the deployment at `link`, or None if it is gone."""

    def retire(self, branch: str, *, keep: str | None, since: datetime | None = None) -> int:
        """Delete the branch's deployments but for the one linked as `keep`, and count them."""


class HostError(Exception):
    """A failure that may pass."""


class HostRefusal(HostError):
    """A failure that trying again will not mend."""


class NotPermitted(HostRefusal):
    """A 403 or a 404, which a repository may also give for some seconds after its creation."""


class RateLimited(HostError):
    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(waiting_for(host))
        self.host = host
        self.seconds = seconds


def waiting_for(host: str) -> str:
    return f"Waiting for {host}'s rate limit to pass. The work resumes by itself."
