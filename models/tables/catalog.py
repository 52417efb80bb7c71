"""The ingested catalog, its references and its leaderboards."""

from dataclasses import fields
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic import create_model
from sqlmodel import SQLModel

from models.rules.boards import EntryStatistics
from models.rules.cases import CaseProfile, Proof
from models.rules.checklists import Rubric
from models.tables.columns import Document, Serial, Words, choice, column, serial_key
from models.vocabulary import BoardMeasure, CaseType


class Case(SQLModel, table=True):
    """`name` is that of the newest version."""

    __tablename__ = "test_case"

    slug: str = column(Words, primary_key=True)
    name: str = column(Words)


class CaseVersion(SQLModel, table=True):
    __tablename__ = "case_version"

    slug: str = column(Words, primary_key=True, foreign_key="test_case.slug")
    version: str = column(Words, primary_key=True)
    order_key: str = column(Words)
    folder: str = column(Words)
    test_type: CaseType = column(choice(CaseType))
    profile: CaseProfile = column(Document(CaseProfile))


class Variant(SQLModel, table=True):
    """A variant of one case version. Its row is also the lock on its leaderboard.

    `rubric` has the errata applied.
    """

    __table_args__ = (
        sa.UniqueConstraint("case_slug", "case_version", "slug", name="variant_identity"),
        sa.ForeignKeyConstraint(
            ["case_slug", "case_version"], ["case_version.slug", "case_version.version"]
        ),
    )

    id: int = serial_key()
    case_slug: str = column(Words)
    case_version: str = column(Words)
    slug: str = column(Words)
    position: int = 0
    name: str = column(Words)
    description: str | None = column(Words, default=None)
    measure: BoardMeasure = column(choice(BoardMeasure))
    total_weight: float = column(sa.Double)
    rubric: Rubric = column(Document(Rubric, recurs=True))
    proofs: tuple[Proof, ...] = column(Document(tuple[Proof, ...]))


class ReferenceBuild(SQLModel, table=True):
    __tablename__ = "case_reference_build"

    slug: str = column(Words, primary_key=True)
    version: str = column(Words, primary_key=True)
    variant: str = column(Words, primary_key=True)
    url: str = column(Words)


class ReferenceSheet(SQLModel, table=True):
    __tablename__ = "case_reference_sheet"

    slug: str = column(Words, primary_key=True)
    version: str = column(Words, primary_key=True)
    variant: str = column(Words, primary_key=True)
    frames: tuple[int, ...] = column(Document(tuple[int, ...]))


if TYPE_CHECKING:

    class _StatisticColumns(EntryStatistics, SQLModel): ...

else:
    _SQL_TYPES = {float | None: sa.Double, int | None: sa.BigInteger, int: sa.Integer}
    _StatisticColumns = create_model(
        "_StatisticColumns",
        __base__=SQLModel,
        **{
            each.name: (each.type, column(_SQL_TYPES[each.type]))
            for each in fields(EntryStatistics)
        },
    )


class BoardEntry(_StatisticColumns, table=True):
    """A model's rank on a variant's board, and a column for each of its `EntryStatistics`."""

    __tablename__ = "board_entry"

    variant_id: int = column(Serial, primary_key=True, foreign_key="variant.id")
    model_id: str = column(Words, primary_key=True, index=True)
    rank: int | None = None
