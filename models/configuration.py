"""Which settings each kind of process needs. Anything half-configured stops start-up."""

from models.refusals import InvalidInput
from models.settings import Settings

_OUTSIDE_HOSTS = {
    "TCAB_GITHUB_ORG": "github_org",
    "TCAB_PAGES_PROJECT": "pages_project",
    "TCAB_R2_BUCKET": "r2_bucket",
    "TCAB_R2_ACCESS_KEY_ID": "r2_access_key_id",
    "TCAB_R2_SECRET_ACCESS_KEY": "r2_secret_access_key",
}
_RELEASE_CREDENTIALS = {
    "GH_TOKEN": "github_token",
    "CLOUDFLARE_API_TOKEN": "cloudflare_api_token",
    "CLOUDFLARE_ACCOUNT_ID": "cloudflare_account_id",
}
_ARTIFACT_KEYS = {
    "TCAB_ARTIFACTS_ACCESS_KEY_ID": "artifacts_access_key_id",
    "TCAB_ARTIFACTS_SECRET_ACCESS_KEY": "artifacts_secret_access_key",
}


def check_server_settings(settings: Settings) -> None:
    """With no Redis the server runs the workers too, and so needs their credentials."""
    faults = _store_faults(settings) + _exposure_faults(settings)
    faults += _cluster_faults(settings) if settings.redis_url else _release_faults(settings)
    _refuse(faults)


def check_worker_settings(settings: Settings) -> None:
    faults = _missing(settings, {"TCAB_REDIS_URL": "redis_url"}, "A worker needs")
    faults += _store_faults(settings) + _cluster_faults(settings) + _release_faults(settings)
    _refuse(faults)


def check_store_settings(settings: Settings) -> None:
    _refuse(_store_faults(settings))


def _refuse(faults: list[str]) -> None:
    if faults:
        raise InvalidInput("The settings are incomplete.", faults)


def _missing(settings: Settings, variables: dict[str, str], needs: str) -> list[str]:
    names = [name for name, field in variables.items() if not getattr(settings, field)]
    return [f"{needs} {', '.join(names)}."] if names else []


def _store_faults(settings: Settings) -> list[str]:
    faults = []
    if settings.uses_outside_hosts:
        needs = "The public hosts are all embedded or all outside. Set"
        faults += _missing(settings, _OUTSIDE_HOSTS, needs)
        if not (settings.r2_endpoint or settings.r2_account_id):
            faults.append("The public bucket needs TCAB_R2_ACCOUNT_ID or TCAB_R2_ENDPOINT.")
    if settings.artifacts_bucket:
        faults += _missing(settings, _ARTIFACT_KEYS, "TCAB_ARTIFACTS_BUCKET needs")
        if settings.artifacts_bucket == settings.r2_bucket:
            faults.append(
                "TCAB_ARTIFACTS_BUCKET holds unscrubbed runs: it cannot be TCAB_R2_BUCKET."
            )
    elif settings.artifacts_dir.is_relative_to(settings.public_dir):
        faults.append(
            "TCAB_ARTIFACTS_ROOT holds unscrubbed runs: it cannot be in the public folder."
        )
    return faults


def _release_faults(settings: Settings) -> list[str]:
    if not settings.uses_outside_hosts:
        return []
    return _missing(settings, _RELEASE_CREDENTIALS, "Releasing to the outside hosts needs")


def _cluster_faults(settings: Settings) -> list[str]:
    names = []
    if not settings.database_url.startswith("postgres"):
        names.append("TCAB_BACKEND_DATABASE_URL (PostgreSQL)")
    if not (settings.artifacts_bucket or settings.artifacts_root):
        names.append("TCAB_ARTIFACTS_BUCKET (or TCAB_ARTIFACTS_ROOT on a shared disk)")
    if not settings.uses_outside_hosts:
        names.append("TCAB_GITHUB_ORG, TCAB_PAGES_PROJECT, TCAB_R2_BUCKET")
    needs = "Separate workers need stores that every process can reach. Set"
    return [f"{needs} {', '.join(names)}."] if names else []


def _exposure_faults(settings: Settings) -> list[str]:
    on_loopback = settings.backend_bind.is_loopback and settings.artifacts_bind.is_loopback
    proxied = settings.public_url or settings.artifacts_public_url or settings.builds_domain
    if settings.reads or (on_loopback and not proxied):
        return []
    return [
        "Others can reach this backend, and stored runs hold unscrubbed keys. Set TCAB_READS to "
        "`accounts` (reads need a token) or `open` (the network is private)."
    ]
