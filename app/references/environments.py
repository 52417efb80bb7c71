"""Where each environment's references go. None ever borrows another's host."""

from jobs.hosts.embedded import EmbeddedBuilds
from jobs.hosts.interfaces import BuildHost
from jobs.hosts.pages import Pages
from models.common.enums import Environment
from models.common.refusals import InvalidInput
from models.config.settings import Settings
from models.stores.buckets import Bucket
from models.stores.opening import open_public_bucket

PAGES_PROJECTS = {
    Environment.PROD: "test-cabinet-references",
    Environment.STAGING: "test-cabinet-references-staging",
}


def open_site_host(settings: Settings, env: Environment) -> BuildHost:
    if env is Environment.LOCAL:
        return EmbeddedBuilds(settings, "references")
    return Pages(settings, PAGES_PROJECTS[env])


def check_site_credentials(settings: Settings, env: Environment) -> None:
    has_both = settings.cloudflare_api_token and settings.cloudflare_account_id
    if env is not Environment.LOCAL and not has_both:
        raise InvalidInput(f"Sites for {env} need CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID.")


def open_frames_bucket(settings: Settings, env: Environment) -> Bucket:
    if env is Environment.LOCAL:
        return open_public_bucket(settings.model_copy(update={"r2_bucket": None}))
    if not settings.r2_bucket:
        raise InvalidInput(f"Frames for {env} need its bucket: set TCAB_R2_BUCKET and its keys.")
    if settings.env != env:
        raise InvalidInput(
            f"The bucket {settings.r2_bucket} is configured for {settings.env}, not {env}. "
            f"Run this with {env}'s settings, TCAB_ENV={env} among them."
        )
    return open_public_bucket(settings)
