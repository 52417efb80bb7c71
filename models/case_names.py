"""Finds a case by its slug or by the name of its folder."""

import sqlalchemy as sa

from models.tables import table_of
from models.tables.catalog import Case, CaseVersion


def select_case_slug(key: str) -> sa.ColumnElement[str]:
    """Select the slug of the ingested case that a `case_key` names, or null if it names none.

    A slug wins over a folder's name. A name that the folders of several cases share names none.
    """
    case, version = table_of(Case).alias().c, table_of(CaseVersion).alias().c
    by_slug = sa.select(case.slug).where(case.slug == key)
    by_folder = sa.select(sa.func.min(version.slug)).where(version.folder_name == key)
    by_folder = by_folder.having(sa.func.count(version.slug.distinct()) == 1)
    return sa.func.coalesce(by_slug.scalar_subquery(), by_folder.scalar_subquery())
