"""Stores what models.toml declares, and moves each run to the model that its record means."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, select

from models.accounts.audit import audit
from models.common.enums import AuditAction, ChangeKind
from models.figures.scores import refresh_board
from models.figures.tallies import refresh_tallies
from models.names import add_model, delete_unused_models
from models.rules.model_names import ModelSpec
from models.tables.catalog import DeclaredModel, ModelAlias
from models.tables.publishing import SnapshotChange
from models.tables.runs import Run


def store_models(session: Session, specs: Sequence[ModelSpec]) -> list[str]:
    """Make these the declared models, and return a line for each id whose runs have moved.

    The caller holds the catalog's lock.
    """
    _store_names(session, {spec.id: spec.name for spec in specs})
    after = {alias: spec.id for spec in specs for alias in spec.aliases}
    before = _store_aliases(session, after)
    lines = []
    boards: defaultdict[int, set[str]] = defaultdict(set)
    for reported in sorted(before.keys() | after.keys()):
        old, new = before.get(reported, reported), after.get(reported, reported)
        if old != new and (moved := _move_runs(session, reported, old, new)):
            refresh_tallies(session, [run.id for run in moved])
            published = [run for run in moved if run.published]
            for run in published:
                boards[run.variant_id].update((old, new))
            session.add_all(SnapshotChange(kind=ChangeKind.RUN, subject=r.id) for r in published)
            lines.append(f"The runs reported as {reported} ({len(moved):,}) now count as {new}.")
            audit(session, AuditAction.RUNS_REGROUPED, by=None, detail=lines[-1])
    for variant_id in sorted(boards):
        refresh_board(session, variant_id, boards[variant_id])
    if before != after:
        delete_unused_models(session)
    return lines


def _store_names(session: Session, names: dict[str, str]) -> None:
    for model in session.exec(select(DeclaredModel)).all():
        if model.id in names:
            model.name = names.pop(model.id)
        else:
            session.delete(model)
    session.add_all(DeclaredModel(id=model_id, name=name) for model_id, name in names.items())


def _store_aliases(session: Session, wanted: dict[str, str]) -> dict[str, str]:
    """Replace the stored aliases, and return what each of them meant until now."""
    rows = session.exec(select(ModelAlias)).all()
    before = {row.alias: row.model_id for row in rows}
    for row in rows:
        if row.alias in wanted:
            row.model_id = wanted[row.alias]
        else:
            session.delete(row)
    session.add_all(ModelAlias(alias=new, model_id=wanted[new]) for new in wanted.keys() - before)
    return before


def _move_runs(session: Session, reported: str, old: str, new: str) -> Sequence[sa.Row[Any]]:
    add_model(session, new)
    move = sa.update(Run).filter_by(model_id=old, reported_model_id=reported).values(model_id=new)
    moved = move.returning(col(Run.id), col(Run.variant_id), col(Run.published))
    return session.exec(moved).all()
