"""Stores the tallies from which pass rates and agreement are read, so that no review has to be.

Each run's own tally is kept beside its model's. When the run changes, its old tally is taken out
of the model's and its new one is put in, which takes as long however many runs the model has.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import orjson
import sqlalchemy as sa
from sqlmodel import Session, col

from models.common.enums import Outcome, RunState
from models.common.limits import batched
from models.database.connection import upsert
from models.rules.statistics.agreement import PointTally, add_tallies, tally_run
from models.tables import table_of
from models.tables.reviews import IS_COUNTED, ModelTally, Review, RunTally
from models.tables.runs import Run

_RUNS_AT_ONCE = 10_000


class _Key(NamedTuple):
    """Names a `ModelTally`."""

    variant_id: int
    model_id: str
    reported_by: int


_Tallies = dict[str, tuple[_Key, PointTally]]
"""Runs' tallies by run id, each with the key of the tally that it is part of."""

# Every review runs these statements, so they are built once.
_OF_RUNS, _OF_MODELS = table_of(RunTally), table_of(ModelTally)
_RUN_IDS: sa.BindParameter[list[str]] = sa.bindparam("run_ids", expanding=True)
_READ_VERDICTS = (
    sa.select(
        *map(col, (Run.id, Run.variant_id, Run.model_id)),
        sa.func.coalesce(Run.reported_by, 0),
        col(Run.published) & (col(Run.state) == RunState.COMPLETED),
        sa.type_coerce(Review.verdicts, sa.Text).label("verdicts"),
    )
    .join(Review)
    .where(col(Run.id).in_(_RUN_IDS), IS_COUNTED)
    .order_by(col(Run.id))
)
_TAKE_OUT_RUNS = (
    sa.delete(_OF_RUNS)
    .where(_OF_RUNS.c.run_id.in_(_RUN_IDS))
    .returning(*_OF_RUNS.c["run_id", "tally", *_Key._fields])
)
_HAS_KEY = [_OF_MODELS.c[name] == sa.bindparam(f"its_{name}") for name in _Key._fields]
_UPDATE_MODEL = sa.update(_OF_MODELS).where(*_HAS_KEY)
_DELETE_MODEL = sa.delete(_OF_MODELS).where(*_HAS_KEY)


def refresh_tallies(session: Session, run_ids: Iterable[str]) -> None:
    """Bring the tallies up to date with these locked runs, whatever has changed about them.

    Call it before locking a board.
    """
    session.flush()
    connection = session.connection()
    for batch in batched(run_ids, _RUNS_AT_ONCE):
        taken_out = connection.execute(_TAKE_OUT_RUNS, {"run_ids": batch})
        old = {run_id: (_Key(*key), tally) for run_id, tally, *key in taken_out}
        new = _tally_runs(connection, batch)
        if new:
            rows = [{"run_id": n, "tally": t, **key._asdict()} for n, (key, t) in new.items()]
            connection.execute(sa.insert(_OF_RUNS), rows)
        if changes := _changes(old, new):
            _add_to_models(session, changes)


def forget_tallies(session: Session) -> None:
    """Delete every tally, before all runs are tallied again."""
    session.exec(sa.delete(_OF_RUNS))
    session.exec(sa.delete(_OF_MODELS))


def find_tallies(
    session: Session, variant_ids: Sequence[int], model_ids: Sequence[str] | None = None
) -> defaultdict[int, defaultdict[str, list[PointTally]]]:
    """Return the tallies of these variants, by variant and model."""
    query = sa.select(*_OF_MODELS.c["variant_id", "model_id", "tally"])
    query = query.where(_OF_MODELS.c.variant_id.in_(variant_ids))
    if model_ids is not None:
        query = query.where(_OF_MODELS.c.model_id.in_(model_ids))
    found: defaultdict[int, defaultdict[str, list[PointTally]]]
    found = defaultdict(lambda: defaultdict(list))
    for variant_id, model_id, tally in session.connection().execute(query):
        found[variant_id][model_id].append(tally)
    return found


def _tally_runs(connection: sa.Connection, run_ids: list[str]) -> _Tallies:
    """Tally runs from their counted reviews. One that counts towards nothing is left out."""
    tallies = {}
    reviews = connection.execute(_READ_VERDICTS, {"run_ids": run_ids})
    for (run_id, *key, ranked), rows in groupby(reviews, lambda row: row[:-1]):
        if tally := tally_run([_passed_ids(row.verdicts) for row in rows], ranked=ranked):
            tallies[run_id] = _Key(*key), tally
    return tallies


def _passed_ids(verdicts: str) -> list[str]:
    """Read stored verdicts as plain JSON, since an upgrade may have millions of them to read."""
    return [each["id"] for each in orjson.loads(verdicts) if each["outcome"] == Outcome.PASS]


def _changes(old: _Tallies, new: _Tallies) -> dict[_Key, list[PointTally]]:
    """Return what must be added to each model's tally."""
    changes = defaultdict(list)
    for run_id, (key, tally) in old.items():
        if new.get(run_id) != (key, tally):
            changes[key].append(-tally)
    for run_id, (key, tally) in new.items():
        if old.get(run_id) != (key, tally):
            changes[key].append(tally)
    return changes


def _add_to_models(session: Session, changes: Mapping[_Key, list[PointTally]]) -> None:
    connection = session.connection()
    # One statement adds a row that is missing, locks one that is not, and returns either.
    lock = upsert(session, ModelTally).on_conflict_do_update(
        index_elements=_Key._fields, set_={"reported_by": _OF_MODELS.c.reported_by}
    )
    empty = [{"tally": PointTally(), **key._asdict()} for key in sorted(changes)]
    locked = connection.execute(lock.returning(*_OF_MODELS.c["tally", *_Key._fields]), empty)
    updated, emptied = [], []
    for stored, *key in locked.all():
        named = {f"its_{name}": value for name, value in zip(_Key._fields, key, strict=True)}
        if tally := add_tallies([stored, *changes[_Key(*key)]]):
            updated.append({"tally": tally, **named})
        else:
            emptied.append(named)
    for statement, rows in ((_UPDATE_MODEL, updated), (_DELETE_MODEL, emptied)):
        if rows:
            connection.execute(statement, rows)
