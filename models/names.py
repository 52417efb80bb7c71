"""Finds the case or the model that a name means, and keeps one `model` row for each model."""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.database.connection import upsert
from models.tables import table_of
from models.tables.catalog import Case, CaseVersion, ModelAlias
from models.tables.runs import Model, Run


def select_case_slug(key: str) -> sa.ColumnElement[str]:
    """Select the slug of the ingested case that a `case_key` names, or null if it names none.

    A slug wins over a folder's name. A name that the folders of several cases share names none.
    """
    case, version = table_of(Case).alias().c, table_of(CaseVersion).alias().c
    by_slug = sa.select(case.slug).where(case.slug == key)
    by_folder = sa.select(sa.func.min(version.slug)).where(version.folder_name == key)
    by_folder = by_folder.having(sa.func.count(version.slug.distinct()) == 1)
    return sa.func.coalesce(by_slug.scalar_subquery(), by_folder.scalar_subquery())


def find_model_id(session: Session, reported: str) -> str:
    """Return the id of the model that a record means, which differs if it names an alias."""
    meant = select(ModelAlias.model_id).where(ModelAlias.alias == reported)
    return session.exec(meant).first() or reported


def add_model(session: Session, model_id: str) -> None:
    session.exec(upsert(session, Model).values(id=model_id).on_conflict_do_nothing())


def delete_unused_models(session: Session) -> None:
    """Delete the models that no run counts for any more.

    The caller holds `lock_catalog`, so that no run of such a model is being reported meanwhile.
    """
    session.exec(sa.delete(Model).where(~sa.exists().where(col(Run.model_id) == Model.id)))
