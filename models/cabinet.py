"""One cabinet: its settings and the stores that they name."""

from dataclasses import dataclass
from typing import Self

from models.config.links import Links
from models.config.settings import Settings
from models.database.connection import Database
from models.migrations.upgrade import migrate
from models.rules.access import ReadPolicy
from models.stores.buckets import Bucket
from models.stores.opening import open_artifact_bucket, open_public_bucket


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
        db = Database(settings.database_url)
        migrate(db)
        return cls(
            settings=settings,
            links=Links.from_settings(settings),
            read_policy=ReadPolicy(needs_account=settings.reads == "accounts"),
            db=db,
            artifacts=open_artifact_bucket(settings),
            public=open_public_bucket(settings),
        )

    def close(self) -> None:
        self.db.close()
