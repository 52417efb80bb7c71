"""The ledger of the snapshot's objects. It is written before the bucket, so it knows them all."""

from datetime import datetime
from enum import StrEnum, auto

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.tables.columns import StoredText, Timestamp, column, enum_column


class ObjectState(StrEnum):
    """A switch of the index turns STAGED into LIVE, and SUPERSEDED into RETIRED."""

    STAGED = auto()
    LIVE = auto()
    SUPERSEDED = auto()
    RETIRED = auto()


class SnapshotObject(SQLModel, table=True):
    """`slot` is what the object shows, such as one run. The slot `parent` lists it as `entry`.

    At `due_at` a retired object is deleted, and a live run that lacks files is tried again.
    """

    __tablename__ = "snapshot_object"
    __table_args__ = (
        sa.Index("snapshot_object_by_slot", "slot", "state"),
        sa.Index("snapshot_object_by_parent", "parent", "state"),
        sa.Index("snapshot_object_by_state", "state", "due_at"),
    )

    key: str = column(StoredText, primary_key=True)
    slot: str = column(StoredText)
    state: ObjectState = column(enum_column(ObjectState))
    parent: str | None = column(StoredText, default=None)
    entry: str | None = column(StoredText, default=None)
    due_at: datetime | None = column(Timestamp, default=None)
