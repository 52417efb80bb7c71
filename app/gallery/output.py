"""The folder that a gallery is built in, and the SQLite ledger that makes a rebuild incremental.

A *unit* is a group of files that are made together, such as a run's page and its media. Its
*stamp* changes whenever its files could, so a unit with a known stamp costs no work.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from models.common.enums import RunState
from models.common.refusals import Conflict
from models.rules.scoring import tier
from models.snapshot.documents import Branch, RunEntry, Shard, Slice
from models.snapshot.reader import Snapshot

LEDGER_FOLDER = ".gallery"

LazyFile = Callable[[], Iterable[bytes]]
"""A function that streams a file which is named by its digest, and so is fetched only once."""
Files = Mapping[str, bytes | LazyFile]

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS unit (name TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS file (path TEXT PRIMARY KEY, unit TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS file_by_unit ON file (unit);
CREATE TABLE IF NOT EXISTS lines (unit, name, size, text, PRIMARY KEY (unit, name));
CREATE INDEX IF NOT EXISTS lines_by_name ON lines (name, unit, size);
CREATE TABLE IF NOT EXISTS shard (prefix TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS run (
    id TEXT PRIMARY KEY, digest, slug, version, variant, model, shard, published, merit, entry
);
DROP TABLE IF EXISTS cover; -- An earlier `picture`, which would keep the ids of withdrawn runs.
CREATE TABLE IF NOT EXISTS picture (id TEXT PRIMARY KEY, url, fit, size) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS run_by_shard ON run (shard);
CREATE INDEX IF NOT EXISTS run_by_age ON run (published, id, digest, slug, version, variant, model);
CREATE INDEX IF NOT EXISTS run_by_merit ON run (slug, version, variant, model, merit, id);
"""


@dataclass
class BuildCounts:
    """How many files a build wrote and removed."""

    written: int = 0
    removed: int = 0


class OutputFolder:
    def __init__(self, folder: Path, ledger: sqlite3.Connection) -> None:
        self.ledger = ledger
        self.counts = BuildCounts()
        self._folder = folder
        self._unseen: dict[str, str | None] = dict(ledger.execute("SELECT name, stamp FROM unit"))

    def check_for_missing_files(self) -> None:
        """Mark each unit that has lost a file, so that `update` writes it again."""
        for path, unit in self.ledger.execute("SELECT path, unit FROM file"):
            if not (self._folder / path).exists():
                self._unseen[unit] = None

    def update(self, unit: str, stamp: str, make: Callable[[], Files]) -> None:
        """Write the unit's files, unless they were last written with the same stamp."""
        if self._unseen.pop(unit, None) == stamp:
            return
        files = make()
        old_paths = self._paths_of(unit)
        # The paths are recorded before they are written, so a crash leaves no untracked file.
        with self.ledger:
            self.ledger.execute("REPLACE INTO unit VALUES (?, NULL)", [unit])
            for path in files.keys() - old_paths:
                self._claim(path, unit)
        for path, content in files.items():
            self._write(path, content)
        with self.ledger:
            self._remove(old_paths - files.keys())
            self.ledger.execute("UPDATE unit SET stamp = ? WHERE name = ?", [stamp, unit])

    def keep_lines(self, unit: str, name: str, text: bytes) -> None:
        """Keep what a unit that is being made adds to the table `name`, until the unit goes."""
        query = "SELECT 1 FROM lines WHERE (unit, name) = (?, ?) AND text != ?"
        if self.ledger.execute(query, [unit, name, text]).fetchone():
            _request_vacuum(self.ledger)
        self.keep_figures(unit, name, text)

    def keep_figures(self, unit: str, name: str, text: bytes) -> None:
        """Keep lines that hold nothing to redact, so that replacing them needs no vacuum."""
        self.ledger.execute("REPLACE INTO lines VALUES (?, ?, ?, ?)", [unit, name, len(text), text])

    def line_sizes(self, name: str) -> dict[str, int]:
        return dict(self.ledger.execute("SELECT unit, size FROM lines WHERE name = ?", [name]))

    def read_lines(self, name: str, units: Sequence[str]) -> bytes:
        query = "SELECT (SELECT text FROM lines WHERE (unit, name) = (value, ?)) FROM json_each(?)"
        return b"".join(text for (text,) in self.ledger.execute(query, [name, json.dumps(units)]))

    def remove_unused(self) -> None:
        """Delete the files of every unit that this build did not `update`."""
        with self.ledger:
            for unit in self._unseen:
                self.ledger.execute("UPDATE unit SET stamp = NULL WHERE name = ?", [unit])
        with self.ledger:
            for unit in self._unseen:
                self._remove(self._paths_of(unit))
                self.ledger.execute("DELETE FROM lines WHERE unit = ?", [unit])
                self.ledger.execute("DELETE FROM unit WHERE name = ?", [unit])
            if self._unseen:
                _request_vacuum(self.ledger)
        if self.ledger.execute("PRAGMA user_version").fetchone()[0]:
            self.ledger.executescript("VACUUM; PRAGMA user_version = 0")

    def _paths_of(self, unit: str) -> set[str]:
        rows = self.ledger.execute("SELECT path FROM file WHERE unit = ?", [unit])
        return {path for (path,) in rows}

    def _claim(self, path: str, unit: str) -> None:
        is_ours = self.ledger.execute("SELECT 1 FROM file WHERE path = ?", [path]).fetchone()
        if not is_ours and (self._folder / path).exists():
            raise Conflict(
                f"{self._folder / path} was not written by the gallery, which needs its place. "
                "Move it away, or build in another folder."
            )
        self.ledger.execute("REPLACE INTO file VALUES (?, ?)", [path, unit])

    def _write(self, path: str, content: bytes | LazyFile) -> None:
        target = self._folder / path
        if target.exists() and (callable(content) or target.read_bytes() == content):
            return
        partial = self._folder / LEDGER_FOLDER / "partial"
        with partial.open("wb") as file:
            file.writelines(content() if callable(content) else [content])
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(target)
        self.counts.written += 1

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self._folder / path).unlink(missing_ok=True)
            with suppress(OSError):  # Removal stops at the first folder that is not empty.
                for parent in Path(path).parents[:-1]:
                    (self._folder / parent).rmdir()
            self.ledger.execute("DELETE FROM file WHERE path = ?", [path])
            self.counts.removed += 1


def _request_vacuum(ledger: sqlite3.Connection) -> None:
    """Have the ledger vacuumed, since what was withdrawn or redacted lingers in it until then."""
    ledger.execute("PRAGMA user_version = 1")


@contextmanager
def open_output(folder: Path) -> Iterator[OutputFolder]:
    """Open the folder and its ledger, after waiting for any other build in the same folder."""
    ledger_folder = folder / LEDGER_FOLDER
    ledger_folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(ledger_folder / "lock"),
        closing(sqlite3.connect(ledger_folder / "ledger.sqlite3")) as ledger,
    ):
        ledger.executescript(_TABLES)
        try:
            yield OutputFolder(folder, ledger)
        finally:
            (ledger_folder / "partial").unlink(missing_ok=True)


class IndexedRun(NamedTuple):
    """What is needed to place a run in lists. `digest` is that of the run's document."""

    id: str
    digest: str
    slug: str
    version: str
    variant: str
    model: str


class Cover(NamedTuple):
    """The image on a run's card.

    `url` is absolute, or relative to the site's root. `fit` is the image's CSS class.
    """

    url: str
    fit: str
    size: int


class RunIndex:
    """The snapshot's runs, copied into the ledger so that a rebuild reads only changed shards."""

    def __init__(self, ledger: sqlite3.Connection) -> None:
        self._ledger = ledger

    def update(self, snapshot: Snapshot) -> None:
        known = dict(self._ledger.execute("SELECT prefix, digest FROM shard"))
        with self._ledger:
            for branch in snapshot.index.runs:
                for part in snapshot.load(Branch, branch.document).shards:
                    if known.pop(part.prefix, None) != part.document.sha256:
                        self._replace_shard(part, snapshot.load(Shard, part.document).runs)
            for prefix in known:
                self._drop_shard(prefix, keeping=set())

    def oldest_first(self) -> Iterator[IndexedRun]:
        query = "SELECT id, digest, slug, version, variant, model FROM run ORDER BY published, id"
        return map(IndexedRun._make, self._ledger.execute(query))

    def entry(self, run_id: str) -> RunEntry:
        [text] = self._ledger.execute("SELECT entry FROM run WHERE id = ?", [run_id]).fetchone()
        return RunEntry.model_validate_json(text)

    def links(self) -> Iterator[str | None]:
        query = "SELECT link.value FROM run, json_each(entry, '$.links') AS link"
        return (link for (link,) in self._ledger.execute(query))

    def find_best(self, slug: str, version: str, variant: str, model: str) -> str | None:
        """Return the id of the model's best completed run of a variant."""
        found = self._ledger.execute(
            "SELECT id FROM run WHERE (slug, version, variant, model) = (?, ?, ?, ?) "
            "AND merit IS NOT NULL ORDER BY merit DESC, id DESC LIMIT 1",
            [slug, version, variant, model],
        ).fetchone()
        return str(found[0]) if found else None

    def find_cover(self, run_id: str) -> Cover | None:
        query = "SELECT url, fit, size FROM picture WHERE id = ?"
        found = self._ledger.execute(query, [run_id]).fetchone()
        return Cover(*found) if found else None

    def set_cover(self, run_id: str, cover: Cover | None) -> None:
        self._ledger.execute("DELETE FROM picture WHERE id = ?", [run_id])
        if cover:
            self._ledger.execute("INSERT INTO picture VALUES (?, ?, ?, ?)", [run_id, *cover])

    def _replace_shard(self, part: Slice, runs: tuple[RunEntry, ...]) -> None:
        self._drop_shard(part.prefix, keeping={run.id for run in runs})
        self._ledger.execute("INSERT INTO shard VALUES (?, ?)", [part.prefix, part.document.sha256])
        self._ledger.executemany(
            "REPLACE INTO run VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [_row(part.prefix, run) for run in runs],
        )

    def _drop_shard(self, prefix: str, *, keeping: set[str]) -> None:
        self._ledger.execute("DELETE FROM shard WHERE prefix = ?", [prefix])
        held = self._ledger.execute("SELECT id FROM run WHERE shard = ?", [prefix])
        for gone in {run_id for (run_id,) in held} - keeping:
            self._ledger.execute("DELETE FROM run WHERE id = ?", [gone])
            self.set_cover(gone, None)
            _request_vacuum(self._ledger)


def _row(shard: str, run: RunEntry) -> tuple[object, ...]:
    subject = run.subject
    names = (subject.test_case_slug, subject.test_case_version, subject.variant, subject.model_id)
    order = (run.published_at.timestamp(), _merit(run))
    return (run.id, run.document.sha256, *names, shard, *order, run.model_dump_json())


def _merit(run: RunEntry) -> float | None:
    """Return a key for choosing the run that shows a model at its best. No board ranks by it."""
    if run.state is not RunState.COMPLETED:
        return None
    if run.performance:
        fuel = run.performance.total_fuel
        return -float(fuel) if run.performance.correct and fuel is not None else None
    return (run.score.value if run.score else 0) + (tier(run.rating) if run.rating else 0) / 1e6
