"""Checks of the public hosts, and of the domain that serves builds."""

import socket
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from pydantic import SecretStr

from app.doctor.findings import Doubt, Fault
from jobs.hosts import wrangler
from jobs.hosts.github import GitHub
from jobs.hosts.pages import Pages
from models.config.links import Links
from models.config.settings import Settings

_PATIENCE_SECONDS = 10


def check_github(settings: Settings) -> str:
    with _leaving_no_trace(settings) as passing, closing(GitHub(passing)) as host:
        return host.check()


def check_wrangler(settings: Settings) -> str:
    with _leaving_no_trace(settings) as passing:
        return wrangler.check_wrangler(passing)


def check_pages(settings: Settings, project: str) -> str:
    if not settings.cloudflare_account_id:
        raise Fault("Set CLOUDFLARE_ACCOUNT_ID to the account that holds the project.")
    with _leaving_no_trace(settings) as passing, closing(Pages(passing, project)) as host:
        return host.check_project()


def check_deploy_hook(url: SecretStr) -> str:
    if not url.get_secret_value().startswith(("http://", "https://")):
        raise Fault("Set TCAB_SITE_DEPLOY_HOOK_URL to a URL that starts with https://.")
    return "set; not called, since that would deploy the site"


def check_holds_no_credentials(settings: Settings) -> str:
    tokens = {
        "GH_TOKEN": settings.github_token,
        "CLOUDFLARE_API_TOKEN": settings.cloudflare_api_token,
        "TCAB_SITE_DEPLOY_HOOK_URL": settings.site_deploy_hook_url,
    }
    if held := [name for name, token in tokens.items() if token]:
        raise Doubt(f"Only workers need {', '.join(held)}. Unset that on this server.")
    return "this server holds no release credential"


def check_builds_domain(settings: Settings) -> str:
    links = Links.from_settings(settings)
    if settings.public_url or not settings.backend_bind.is_loopback:
        needed = {
            "TCAB_BUILDS_DOMAIN": settings.builds_domain,
            "TCAB_ARTIFACTS_PUBLIC_URL": settings.artifacts_public_url,
        }
        if missing := [name for name, value in needed.items() if not value]:
            trouble = Fault if settings.public_url else Doubt
            raise trouble(f"Builds or files open on this machine alone. Set {', '.join(missing)}.")
    if not settings.builds_domain:
        return f"builds are at *.{links.builds_domain}"
    if "/" in settings.builds_domain or "*" in settings.builds_domain:
        raise Fault("Set TCAB_BUILDS_DOMAIN to a bare name, such as builds.example.net.")
    _ask_for_a_build(links.build("doctor"), settings.builds_domain)
    if _site_of(links.build("doctor")) == _site_of(links.console):
        raise Doubt(
            f"Builds and the console are both under {_site_of(links.console)}, so a build could "
            "set the console's cookies. Put TCAB_BUILDS_DOMAIN under another registered domain."
        )
    return f"*.{settings.builds_domain} leads to the artifact service"


def _ask_for_a_build(url: str, domain: str) -> None:
    try:
        socket.getaddrinfo(urlsplit(url).hostname, None)
        answer = httpx.get(url, timeout=_PATIENCE_SECONDS)
    except (socket.gaierror, UnicodeError, httpx.InvalidURL):
        raise Fault(f"{url} does not resolve. Add a DNS record for *.{domain}.") from None
    except httpx.HTTPError as error:
        raise Doubt(
            f"{url} did not answer: {error}. Check the proxy and its certificate."
        ) from None
    if answer.is_server_error:
        raise Doubt(f"{url} answered {answer.status_code}. Check again once the backend runs.")
    if "no build" not in answer.text:
        raise Fault(
            f"{url} does not lead to a build's host. Have the proxy send *.{domain} to "
            "TCAB_ARTIFACTS_BIND, with its Host header."
        )


def _site_of(url: str) -> str:
    return ".".join((urlsplit(url).hostname or "").split(".")[-2:])


@contextmanager
def _leaving_no_trace(settings: Settings) -> Iterator[Settings]:
    """The hosts work in the data folder, and take their patience from the lease."""
    with tempfile.TemporaryDirectory(prefix="tcab-doctor-") as folder:
        changes = {"data_dir": Path(folder), "lease_seconds": _PATIENCE_SECONDS / 2}
        yield settings.model_copy(update=changes)
