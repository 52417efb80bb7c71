"""Runs the checks that a process's role and settings call for, and no others."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import unquote

from pydantic import SecretStr

from app.doctor import machine, services
from app.doctor.machine import CheckFailed, CheckWarning, Finding, ProcessRole, Status
from jobs.context import open_hosts
from jobs.hosts.git import check_git
from jobs.hosts.interfaces import HostError
from jobs.redaction.scrubber import Scrubber, open_scrubber
from models.common.refusals import Refusal
from models.config.settings import (
    Settings,
    check_server_settings,
    check_worker_settings,
    load_settings,
)
from models.rules.reports import MARKER
from models.stores.buckets import StoreError

Check = Callable[[], str]


def run_checks(role: ProcessRole) -> list[Finding]:
    try:
        settings = load_settings()
    except Refusal as refusal:
        return [Finding("settings", Status.FAULT, refusal.full_text)]
    checks, scrubber = _choose_checks(settings, role), open_scrubber(settings)
    with ThreadPoolExecutor(len(checks)) as pool:
        outcomes = list(pool.map(_run, checks.values()))
    return [
        Finding(name, status, _hide_secrets(message, settings, scrubber))
        for name, (status, message) in zip(checks, outcomes, strict=True)
    ]


def _choose_checks(settings: Settings, role: ProcessRole) -> dict[str, Check]:
    serves = role is ProcessRole.SERVER
    releases = not (serves and settings.redis_url)
    checks: dict[str, Check] = {
        "settings": partial(_check_settings, settings, role),
        "disk": partial(machine.check_disk, settings),
        "database": partial(services.check_database, settings),
        "removals": partial(services.check_removals, settings),
        "artifacts": partial(services.check_artifacts, settings, uploads=serves),
        "public bucket": partial(services.check_public_bucket, settings, writes=releases),
    }
    if settings.redis_url:
        checks["redis"] = partial(services.check_redis, settings.redis_url)
    if serves:
        checks["checkout"] = partial(machine.check_checkout, settings)
        checks["builds domain"] = partial(services.check_builds_domain, settings)
    if not releases:
        return checks | {"credentials": partial(services.check_holds_no_credentials, settings)}
    if not settings.uses_outside_hosts:
        embedded = open_hosts(settings)
        checks |= {"source host": embedded.source.check, "build host": embedded.builds.check}
    checks["git"] = check_git
    if settings.github_org:
        checks["github"] = partial(services.check_github, settings)
    if settings.pages_project:
        checks["wrangler"] = partial(services.check_wrangler, settings)
        checks["pages"] = partial(services.check_pages, settings, settings.pages_project)
    if settings.site_deploy_hook_url:
        checks["deploy hook"] = partial(services.check_deploy_hook, settings.site_deploy_hook_url)
    return checks


def _check_settings(settings: Settings, role: ProcessRole) -> str:
    (check_server_settings if role is ProcessRole.SERVER else check_worker_settings)(settings)
    machine.check_misspelt_variables()
    return f"complete for a {role}"


def _run(check: Check) -> tuple[Status, str]:
    try:
        return Status.OK, check()
    except CheckWarning as warning:
        return Status.WARNING, str(warning)
    except Refusal as refusal:
        return Status.FAULT, refusal.full_text
    except (CheckFailed, HostError, StoreError, OSError) as error:
        return Status.FAULT, str(error)


def _hide_secrets(message: str, settings: Settings, scrubber: Scrubber) -> str:
    """A service may quote what it was sent, and the scrubber passes over short values."""
    for _, value in settings:
        if isinstance(value, SecretStr):
            secret = value.get_secret_value().strip()
            password = secret.partition("://")[2].rpartition("@")[0].partition(":")[2]
            for text in filter(None, [secret, password, unquote(password)]):
                message = message.replace(text, MARKER)
    return scrubber.scrub_text(message)
