"""Keeps the `model` table, which has one row for each model that a run counts for."""

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.database.connection import upsert
from models.tables.catalog import ModelAlias
from models.tables.runs import Model, Run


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
