"""The folder that a gallery is built in, and the ledger of what was written there.

A *unit* is a group of files that are made together, such as a run's page and its media. Its
*stamp* changes whenever its files could, so a unit with a known stamp costs no work.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from models.refusals import Conflict

LEDGER_FOLDER = ".gallery"

Copy = Callable[[], Iterable[bytes]]
"""Streams a file that is named by its digest, and so is fetched only once."""
Files = Mapping[str, bytes | Copy]

_TABLES = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS unit (name TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS file (path TEXT PRIMARY KEY, unit TEXT NOT NULL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS file_by_unit ON file (unit);
"""


@dataclass
class Tally:
    written: int = 0
    removed: int = 0


class Output:
    def __init__(self, folder: Path, ledger: sqlite3.Connection) -> None:
        self.ledger = ledger
        self.tally = Tally()
        self._folder = folder
        self._unseen: dict[str, str | None] = dict(ledger.execute("SELECT name, stamp FROM unit"))

    def notice_missing_files(self) -> None:
        for path, unit in self.ledger.execute("SELECT path, unit FROM file"):
            if not (self._folder / path).exists():
                self._unseen[unit] = None

    def keep(self, unit: str, stamp: str, make: Callable[[], Files]) -> None:
        """Bring a unit up to date. Those that a build never asks to keep are removed."""
        if self._unseen.pop(unit, None) == stamp:
            return
        files = make()
        before = self._paths_of(unit)
        # The files are ours before they exist, so that none is orphaned by a crash.
        with self.ledger:
            self.ledger.execute("REPLACE INTO unit VALUES (?, NULL)", [unit])
            for path in files.keys() - before:
                self._claim(path, unit)
        for path, content in files.items():
            self._write(path, content)
        with self.ledger:
            self._remove(before - files.keys())
            self.ledger.execute("UPDATE unit SET stamp = ? WHERE name = ?", [stamp, unit])

    def remove_the_rest(self) -> None:
        with self.ledger:
            for unit in self._unseen:
                self.ledger.execute("UPDATE unit SET stamp = NULL WHERE name = ?", [unit])
        with self.ledger:
            for unit in self._unseen:
                self._remove(self._paths_of(unit))
                self.ledger.execute("DELETE FROM unit WHERE name = ?", [unit])
            if self._unseen:
                note_deletion(self.ledger)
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

    def _write(self, path: str, content: bytes | Copy) -> None:
        target = self._folder / path
        if target.exists() and (callable(content) or target.read_bytes() == content):
            return
        partial = self._folder / LEDGER_FOLDER / "partial"
        with partial.open("wb") as file:
            file.writelines(content() if callable(content) else [content])
        target.parent.mkdir(parents=True, exist_ok=True)
        partial.replace(target)
        self.tally.written += 1

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            (self._folder / path).unlink(missing_ok=True)
            with suppress(OSError):  # The first folder that holds something else ends it.
                for parent in Path(path).parents[:-1]:
                    (self._folder / parent).rmdir()
            self.ledger.execute("DELETE FROM file WHERE path = ?", [path])
            self.tally.removed += 1


def note_deletion(ledger: sqlite3.Connection) -> None:
    """Have the ledger rewritten: until then a deleted row, and a withdrawn id, linger in it."""
    ledger.execute("PRAGMA user_version = 1")


@contextmanager
def open_output(folder: Path) -> Iterator[Output]:
    """Waits for any other build in the same folder."""
    own = folder / LEDGER_FOLDER
    own.mkdir(parents=True, exist_ok=True)
    with FileLock(own / "lock"), closing(sqlite3.connect(own / "ledger.sqlite3")) as ledger:
        ledger.executescript(_TABLES)
        try:
            yield Output(folder, ledger)
        finally:
            (own / "partial").unlink(missing_ok=True)
