"""The SQLModel tables. Importing this package registers every one in `metadata`."""

import sqlalchemy as sa
from sqlmodel import SQLModel

from models.tables import accounts, catalog, publishing, reviews, runs, snapshot  # noqa: F401

metadata = SQLModel.metadata


def table_of(model: type[SQLModel]) -> sa.Table:
    return metadata.tables[str(model.__tablename__)]
