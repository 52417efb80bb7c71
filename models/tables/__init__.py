"""Importing this package registers every table in `metadata`."""

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.tables import accounts, catalog, reviews, runs, snapshot, work

__all__ = ["accounts", "catalog", "metadata", "reviews", "runs", "snapshot", "table_of", "work"]

metadata = SQLModel.metadata


def table_of(model: type[SQLModel]) -> sa.Table:
    return metadata.tables[str(model.__tablename__)]
