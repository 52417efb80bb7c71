"""Opens a cabinet: the database and the two buckets that its settings name."""

from dataclasses import dataclass
from typing import Self

from pydantic import SecretStr

from models.config.links import Links
from models.config.settings import Settings
from models.database.connection import Database
from models.migrations.upgrade import migrate
from models.rules.access import ReadPolicy
from models.stores.buckets import Bucket, StoreError
from models.stores.folder_bucket import FolderBucket


@dataclass(frozen=True)
class Cabinet:
    settings: Settings
    links: Links
    read_policy: ReadPolicy
    db: Database
    artifacts: Bucket
    public: Bucket

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Open the stores, and migrate the database."""
        cabinet = cls.connect(settings)
        migrate(cabinet.db)
        return cabinet

    @classmethod
    def connect(cls, settings: Settings) -> Self:
        """Open the stores of a cabinet that another process has migrated."""
        return cls(
            settings=settings,
            links=Links.from_settings(settings),
            read_policy=ReadPolicy(needs_account=settings.reads == "accounts"),
            db=Database(settings.database_url),
            artifacts=open_artifact_bucket(settings),
            public=open_public_bucket(settings),
        )

    def close(self) -> None:
        self.db.close()


def open_public_bucket(settings: Settings) -> Bucket:
    """Open the bucket that holds the snapshot and the references' frames."""
    if not settings.r2_bucket:
        return FolderBucket(settings.public_dir / "snapshot", scratch=settings.data_dir / "partial")
    account = settings.r2_account_id
    endpoint = settings.r2_endpoint or (account and f"https://{account}.r2.cloudflarestorage.com")
    keys = settings.r2_access_key_id, settings.r2_secret_access_key
    return _open_s3(settings, "TCAB_R2", settings.r2_bucket, endpoint, *keys)


def open_artifact_bucket(settings: Settings) -> Bucket:
    """Open the private bucket that holds the runs' unscrubbed files."""
    if not settings.artifacts_bucket:
        return FolderBucket(settings.artifacts_dir)
    name, endpoint = settings.artifacts_bucket, settings.artifacts_endpoint
    keys = settings.artifacts_access_key_id, settings.artifacts_secret_access_key
    return _open_s3(settings, "TCAB_ARTIFACTS", name, endpoint, *keys, settings.artifacts_region)


def _open_s3(
    settings: Settings,
    prefix: str,
    name: str,
    endpoint: str | None,
    key_id: str | None,
    secret: SecretStr | None,
    region: str | None = None,
) -> Bucket:
    # Never boto3's own defaults, which would use whatever account the machine has.
    if not (endpoint and key_id and secret):
        given = {"ENDPOINT": endpoint, "ACCESS_KEY_ID": key_id, "SECRET_ACCESS_KEY": secret}
        missing = ", ".join(f"{prefix}_{suffix}" for suffix, value in given.items() if not value)
        raise StoreError(f"{prefix}_BUCKET also needs {missing}.")

    from models.stores.s3_bucket import S3Bucket  # boto3 is slow to import.

    return S3Bucket(
        name,
        endpoint=endpoint,
        access_key_id=key_id,
        secret_access_key=secret.get_secret_value(),
        region=region,
        timeout_seconds=settings.timeout_seconds,
    )
