"""The backend's settings, read from `TCAB_*` variables. docs/settings.md describes each."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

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

from models.addresses import is_loopback_host
from models.refusals import InvalidInput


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
    def patience_seconds(self) -> float:
        """How long a host or a bucket may stay silent."""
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


def list_variables() -> list[str]:
    """Every name under which a setting is read."""
    aliases = (field.validation_alias or name for name, field in Settings.model_fields.items())
    choices = (each.choices if isinstance(each, AliasChoices) else [each] for each in aliases)
    return [_variable(str(name)) for names in choices for name in names]


def _variable(field: str | int) -> str:
    return str(field) if str(field).isupper() else f"TCAB_{str(field).upper()}"
