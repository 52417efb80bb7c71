"""The snapshot's runs, mirrored in the ledger so that a rebuild reads only the changed shards."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from app.gallery.output import note_deletion
from jobs.snapshot.reader import Snapshot
from models.formats.snapshot import Branch, RunEntry, Shard, Slice
from models.rules.scoring import tier
from models.vocabulary import RunState

_TABLES = """
CREATE TABLE IF NOT EXISTS shard (prefix TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS run (
    id TEXT PRIMARY KEY, digest, slug, version, variant, model, shard, published, merit, entry
);
CREATE TABLE IF NOT EXISTS cover (id TEXT PRIMARY KEY, url, fit) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS run_by_shard ON run (shard);
CREATE INDEX IF NOT EXISTS run_by_age ON run (published, id, digest, slug, version, variant, model);
CREATE INDEX IF NOT EXISTS run_by_merit ON run (slug, version, variant, model, merit, id);
"""


class Listed(NamedTuple):
    """`digest` is that of the run's document."""

    id: str
    digest: str
    slug: str
    version: str
    variant: str
    model: str


class Cover(NamedTuple):
    """The image on a run's card. `url` is from the gallery's root, and `fit` a CSS class."""

    url: str
    fit: str


class RunIndex:
    def __init__(self, ledger: sqlite3.Connection) -> None:
        self._ledger = ledger
        ledger.executescript(_TABLES)

    def follow(self, snapshot: Snapshot) -> None:
        known = dict(self._ledger.execute("SELECT prefix, digest FROM shard"))
        with self._ledger:
            for branch in snapshot.index.runs:
                for part in snapshot.load(Branch, branch.document).shards:
                    if known.pop(part.prefix, None) != part.document.sha256:
                        self._take(part, snapshot.load(Shard, part.document).runs)
            for prefix in known:
                self._drop(prefix, keeping=set())

    def oldest_first(self) -> Iterator[Listed]:
        query = "SELECT id, digest, slug, version, variant, model FROM run ORDER BY published, id"
        return map(Listed._make, self._ledger.execute(query))

    def entry(self, run_id: str) -> RunEntry:
        [text] = self._ledger.execute("SELECT entry FROM run WHERE id = ?", [run_id]).fetchone()
        return RunEntry.model_validate_json(text)

    def find_best(self, slug: str, version: str, variant: str, model: str) -> str | None:
        """The id of the model's best completed run of a variant."""
        found = self._ledger.execute(
            "SELECT id FROM run WHERE (slug, version, variant, model) = (?, ?, ?, ?) "
            "AND merit IS NOT NULL ORDER BY merit DESC, id DESC LIMIT 1",
            [slug, version, variant, model],
        ).fetchone()
        return str(found[0]) if found else None

    def find_cover(self, run_id: str) -> Cover | None:
        query = "SELECT url, fit FROM cover WHERE id = ?"
        found = self._ledger.execute(query, [run_id]).fetchone()
        return Cover(*found) if found else None

    def set_cover(self, run_id: str, cover: Cover | None) -> None:
        self._ledger.execute("DELETE FROM cover WHERE id = ?", [run_id])
        if cover:
            self._ledger.execute("INSERT INTO cover VALUES (?, ?, ?)", [run_id, *cover])

    def _take(self, part: Slice, runs: tuple[RunEntry, ...]) -> None:
        self._drop(part.prefix, keeping={run.id for run in runs})
        self._ledger.execute("INSERT INTO shard VALUES (?, ?)", [part.prefix, part.document.sha256])
        self._ledger.executemany(
            "REPLACE INTO run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [_row(part.prefix, run) for run in runs],
        )

    def _drop(self, prefix: str, *, keeping: set[str]) -> None:
        self._ledger.execute("DELETE FROM shard WHERE prefix = ?", [prefix])
        held = self._ledger.execute("SELECT id FROM run WHERE shard = ?", [prefix])
        for gone in {run_id for (run_id,) in held} - keeping:
            self._ledger.execute("DELETE FROM run WHERE id = ?", [gone])
            self.set_cover(gone, None)
            note_deletion(self._ledger)


def _row(shard: str, run: RunEntry) -> tuple[object, ...]:
    of = run.subject
    names = (of.test_case_slug, of.test_case_version, of.variant, of.model_id)
    order = (run.published_at.timestamp(), _merit(run))
    return (run.id, run.document.sha256, *names, shard, *order, run.model_dump_json())


def _merit(run: RunEntry) -> float | None:
    """Picks the run that shows a model at its best. It ranks nothing."""
    if run.state is not RunState.COMPLETED:
        return None
    if run.performance:
        fuel = run.performance.total_fuel
        return -float(fuel) if run.performance.correct and fuel is not None else None
    return (run.score.value if run.score else 0) + (tier(run.rating) if run.rating else 0) / 1e6
