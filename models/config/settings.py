"""The backend's `TCAB_*` settings, and the checks that stop a half-configured process.

docs/settings.md describes each variable.
"""

import ipaddress
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from models.common.refusals import InvalidInput

_R2_KEYS = ("TCAB_R2_ACCESS_KEY_ID", "TCAB_R2_SECRET_ACCESS_KEY")
_OUTSIDE_HOSTS = ("TCAB_GITHUB_ORG", "TCAB_PAGES_PROJECT", "TCAB_R2_BUCKET", *_R2_KEYS)
_RELEASE_CREDENTIALS = ("GH_TOKEN", "CLOUDFLARE_API_TOKEN", "CLOUDFLARE_ACCOUNT_ID")
_ARTIFACT_KEYS = ("TCAB_ARTIFACTS_ACCESS_KEY_ID", "TCAB_ARTIFACTS_SECRET_ACCESS_KEY")


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_loopback_host(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_loopback_url(url: str) -> bool:
    """Tell whether a browser looks for the URL on its own machine, as it does for `*.localhost`."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return False
    return is_loopback_host(host) or host.endswith(".localhost")


def is_localhost_or_ip(host: str) -> bool:
    """Tell whether the host is `localhost` or an IP address, which DNS cannot rebind."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return True


class Bind(NamedTuple):
    host: str
    port: int

    @property
    def is_loopback(self) -> bool:
        return is_loopback_host(self.host)

    @property
    def url(self) -> str:
        """Where a client on this machine finds the listener."""
        host = "127.0.0.1" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def _parse_bind(value: object) -> object:
    if not isinstance(value, str):
        return value
    host, _, port = value.strip().rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:8787")
    return Bind(host.strip("[]"), int(port))


def _check_web_url(value: str) -> str:
    if not re.match(r"https?://[^/\s]", value):
        raise ValueError("expected a URL that starts with http:// or https://")
    return value.rstrip("/")


def _split_commas(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "tcab"


Address = Annotated[Bind, NoDecode, BeforeValidator(_parse_bind)]
WebUrl = Annotated[str, AfterValidator(_check_web_url)]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TCAB_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    env: str = "local"
    data_dir: Folder = Field(default_factory=_default_data_dir)
    backend_checkout: Folder = Field(default_factory=Path.cwd)
    asset_bin_dir: Folder | None = None

    backend_bind: Address = Bind("127.0.0.1", 8787)
    artifacts_bind: Address = Bind("127.0.0.1", 8790)
    public_url: WebUrl | None = None
    artifacts_public_url: WebUrl | None = None
    builds_domain: str | None = None
    allowed_origins: Annotated[tuple[WebUrl, ...], NoDecode, BeforeValidator(_split_commas)] = ()
    reads: Literal["open", "accounts"] | None = None
    response_cache_mb: int = Field(default=16, ge=0)

    backend_database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    lease_seconds: float = Field(default=30, gt=0)
    worker_threads: int = Field(default=4, ge=1)

    artifacts_root: Folder | None = None
    artifacts_bucket: str | None = None
    artifacts_endpoint: WebUrl | None = None
    artifacts_region: str | None = None
    artifacts_access_key_id: str | None = None
    artifacts_secret_access_key: SecretStr | None = None

    github_org: str | None = None
    github_api_url: WebUrl = "https://api.github.com"
    github_token: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("TCAB_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
    )

    pages_project: str | None = None
    cloudflare_api_token: SecretStr | None = Field(None, validation_alias="CLOUDFLARE_API_TOKEN")
    cloudflare_account_id: str | None = Field(None, validation_alias="CLOUDFLARE_ACCOUNT_ID")
    cloudflare_api_base_url: WebUrl = Field(
        "https://api.cloudflare.com/client/v4", validation_alias="CLOUDFLARE_API_BASE_URL"
    )

    r2_bucket: str | None = None
    r2_account_id: str | None = None
    r2_endpoint: WebUrl | None = None
    r2_access_key_id: str | None = None
    r2_secret_access_key: SecretStr | None = None
    snapshot_public_url: WebUrl | None = None
    snapshot_coalesce_ms: int | None = Field(default=None, ge=0)
    site_deploy_hook_url: SecretStr | None = None
    site_deploy_spacing_seconds: int = Field(default=300, ge=0, le=86400)

    @model_validator(mode="after")
    def _check_urls(self) -> Self:
        schemes = {
            "TCAB_BACKEND_DATABASE_URL": (self.backend_database_url, ("postgres", "sqlite")),
            "TCAB_REDIS_URL": (self.redis_url, ("redis://", "rediss://", "unix://")),
        }
        for name, (url, starts) in schemes.items():
            if url and not url.get_secret_value().startswith(starts):
                raise ValueError(f"{name} must start with {' or '.join(starts)}")
        return self

    @property
    def database_url(self) -> str:
        if self.backend_database_url:
            return self.backend_database_url.get_secret_value()
        return f"sqlite:///{self.data_dir / 'cabinet.sqlite3'}"

    @property
    def uses_outside_hosts(self) -> bool:
        return bool(self.github_org or self.pages_project or self.r2_bucket)

    @property
    def artifacts_dir(self) -> Path:
        return self.artifacts_root or self.data_dir / "artifacts"

    @property
    def public_dir(self) -> Path:
        """Holds all that the embedded hosts release: source/, builds/, snapshot/, gallery/."""
        return self.data_dir / "public"

    @property
    def timeout_seconds(self) -> float:
        """How long to wait for an answer from a host or a bucket."""
        return 2 * self.lease_seconds

    @property
    def snapshot_coalesce_seconds(self) -> float:
        """The least time between two snapshots. A folder has no rate limit to respect."""
        default = 5000 if self.uses_outside_hosts else 500
        return (default if self.snapshot_coalesce_ms is None else self.snapshot_coalesce_ms) / 1000


def load_settings(**overrides: Any) -> Settings:
    """Read the environment, and name each variable that is wrong."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        faults = [
            ": ".join([*map(_variable, fault["loc"][:1]), fault["msg"]]).replace(
                "Value error, ", ""
            )
            for fault in error.errors()
        ]
        raise InvalidInput("The settings are not valid.", faults) from None


def list_variables() -> dict[str, str]:
    """Map each variable that is read to its field of `Settings`."""
    variables = {}
    for name, field in Settings.model_fields.items():
        alias = field.validation_alias or name
        for choice in alias.choices if isinstance(alias, AliasChoices) else [alias]:
            variables[_variable(str(choice))] = name
    return variables


def _variable(field: str | int) -> str:
    return str(field) if str(field).isupper() else f"TCAB_{str(field).upper()}"


def check_server_settings(settings: Settings) -> None:
    """Refuse incomplete settings. With no Redis, the workers' credentials are needed too."""
    faults = _store_faults(settings) + _exposure_faults(settings)
    faults += _cluster_faults(settings) if settings.redis_url else _release_faults(settings)
    _refuse_incomplete(faults)


def check_worker_settings(settings: Settings) -> None:
    faults = _missing(settings, ["TCAB_REDIS_URL"], "A worker needs")
    faults += _store_faults(settings) + _cluster_faults(settings) + _release_faults(settings)
    _refuse_incomplete(faults)


def check_store_settings(settings: Settings) -> None:
    _refuse_incomplete(_store_faults(settings))


def _refuse_incomplete(faults: list[str]) -> None:
    if faults:
        raise InvalidInput("The settings are incomplete.", faults)


def _missing(settings: Settings, variables: Iterable[str], needs: str) -> list[str]:
    names = [name for name in variables if not getattr(settings, list_variables()[name])]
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
