"""The ingested catalog, its references and its leaderboards."""

from dataclasses import fields
from typing import TYPE_CHECKING

import sqlalchemy as sa
from pydantic import create_model
from sqlmodel import SQLModel

from models.common.enums import BoardMeasure, CaseType
from models.rules.cases import CaseProfile, Proof
from models.rules.checklists import Rubric
from models.rules.statistics.boards import EntryStatistics
from models.rules.statistics.cells import Cell
from models.tables.columns import (
    IntegerId,
    JsonColumn,
    StoredText,
    column,
    enum_column,
    generated_key,
)


class Case(SQLModel, table=True):
    """`name` is that of the newest version."""

    __tablename__ = "test_case"

    slug: str = column(StoredText, primary_key=True)
    name: str = column(StoredText)


class CaseGroup(SQLModel, table=True):
    """Its columns are the fields of a `Group`."""

    __tablename__ = "case_group"

    slug: str = column(StoredText, primary_key=True)
    name: str = column(StoredText)
    summary: str | None = column(StoredText, default=None)
    rank: int | None = None
    cases: tuple[str, ...] = column(JsonColumn(tuple[str, ...]))


class CaseVersion(SQLModel, table=True):
    __tablename__ = "case_version"

    slug: str = column(StoredText, primary_key=True, foreign_key="test_case.slug")
    version: str = column(StoredText, primary_key=True)
    order_key: str = column(StoredText)
    folder: str = column(StoredText)
    folder_name: str = column(StoredText)
    test_type: CaseType = column(enum_column(CaseType))
    profile: CaseProfile = column(JsonColumn(CaseProfile))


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

    id: int = generated_key()
    case_slug: str = column(StoredText)
    case_version: str = column(StoredText)
    slug: str = column(StoredText)
    position: int = 0
    name: str = column(StoredText)
    description: str | None = column(StoredText, default=None)
    measure: BoardMeasure = column(enum_column(BoardMeasure))
    total_weight: float = column(sa.Double)
    rubric: Rubric = column(JsonColumn(Rubric, cached=True))
    proofs: tuple[Proof, ...] = column(JsonColumn(tuple[Proof, ...]))


class DeclaredModel(SQLModel, table=True):
    """A model that models.toml lists, whether or not it has runs."""

    __tablename__ = "declared_model"

    id: str = column(StoredText, primary_key=True)
    name: str = column(StoredText)


class ModelAlias(SQLModel, table=True):
    """Another id under which runs of a declared model are reported."""

    __tablename__ = "model_alias"

    alias: str = column(StoredText, primary_key=True)
    model_id: str = column(StoredText, index=True)


class ReferenceBuild(SQLModel, table=True):
    """`locked_url` is the lockfile's URL, once a renewal has given the build another."""

    __tablename__ = "case_reference_build"

    slug: str = column(StoredText, primary_key=True)
    version: str = column(StoredText, primary_key=True)
    variant: str = column(StoredText, primary_key=True)
    url: str = column(StoredText)
    locked_url: str | None = column(StoredText, default=None)


class ReferenceSheet(SQLModel, table=True):
    __tablename__ = "case_reference_sheet"

    slug: str = column(StoredText, primary_key=True)
    version: str = column(StoredText, primary_key=True)
    variant: str = column(StoredText, primary_key=True)
    frames: tuple[int, ...] = column(JsonColumn(tuple[int, ...]))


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
    """A model's `EntryStatistics` on a variant's board, with its rank and its intervals.

    Those two also depend on the other models.
    """

    __tablename__ = "board_entry"

    variant_id: int = column(IntegerId, primary_key=True, foreign_key="variant.id")
    model_id: str = column(StoredText, primary_key=True, index=True)
    rank: int | None = None
    score_low: float | None = column(sa.Double, default=None)
    score_high: float | None = column(sa.Double, default=None)
    tier_low: float | None = column(sa.Double, default=None)
    tier_high: float | None = column(sa.Double, default=None)


class CellList(SQLModel, table=True):
    """The cells of a board that has published runs: those of single harnesses, or of whole models.

    They share a row because every reader wants them all.
    """

    __tablename__ = "cell_list"

    variant_id: int = column(IntegerId, primary_key=True, foreign_key="variant.id")
    by_harness: bool = column(sa.Boolean, primary_key=True)
    cells: tuple[Cell, ...] = column(JsonColumn(tuple[Cell, ...]))
