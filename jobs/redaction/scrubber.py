"""The one scrubber behind every public exit, the logs and stored errors."""

import copy
import io
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, BinaryIO, Self

from pydantic import SecretStr

from jobs.redaction.environment import find_credentials
from jobs.redaction.finder import Finder
from jobs.redaction.hits import MARKER
from jobs.redaction.inspection import Inspection
from jobs.redaction.streams import CHUNK_BYTES, Stream, Withheld, chunks, read_at, size_of
from models.settings import Settings

__all__ = ["MARKER", "POLICY_VERSION", "Fate", "FileVerdict", "Scrubber", "open_scrubber"]

# Raise this whenever the scrubber takes out something that it used to let through. Whatever was
# released under a lower version is then checked again.
POLICY_VERSION = 1

_KNOWN_VALUE = "known-value"


class Fate(StrEnum):
    CLEAN = "clean"
    REDACTED = "redacted"
    WITHHELD = "withheld"


@dataclass(frozen=True)
class FileVerdict:
    """What became of a file. It never holds a secret, so it is safe to store and show."""

    path: str
    fate: Fate
    kinds: tuple[str, ...] = ()
    count: int = 0
    reason: str | None = None


class Scrubber:
    """Removes keys of well-known shapes and the given `secrets`. Safe to share between threads."""

    def __init__(self, secrets: Iterable[str] = (), *, kinds: Mapping[str, str] = {}) -> None:
        """`kinds` holds further secrets, each with the name that reports give it."""
        self._known = {**dict.fromkeys(secrets, _KNOWN_VALUE), **kinds}
        self._finder = Finder(self._known)
        self._takes_notes = False
        self.found: dict[str, str] = {}
        self.kinds: Counter[str] = Counter()

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str] = os.environ, also: Iterable[str] = ()
    ) -> Self:
        """A scrubber that also knows the credentials in `environ` by value."""
        return cls(also, kinds=find_credentials(environ))

    def knowing(self, secrets: Mapping[str, str]) -> Self:
        """Return a scrubber that also knows `secrets`, and fills its own `found` and `kinds`."""
        scrubber = copy.copy(self)
        scrubber._takes_notes, scrubber.found, scrubber.kinds = True, {}, Counter()
        if secrets:
            scrubber._known = {**secrets, **self._known}
            scrubber._finder = Finder(scrubber._known)
        return scrubber

    def scrub_events(self, events: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        return map(self.scrub_json, events)

    def _note(self, inspection: Inspection) -> None:
        if self._takes_notes:
            self.kinds += inspection.kinds
            self.found |= inspection.found

    def holds_secret(self, text: str) -> bool:
        return self.scrub_text(text) != text

    def scrub_text(self, text: str) -> str:
        return self._scrub_string(text)[0]

    def scrub_json(self, value: Any) -> Any:
        """Scrub keys and values. A key that would become another's gets a number after it."""
        if isinstance(value, str):
            return self.scrub_text(value)
        if isinstance(value, dict):
            keys = self._scrub_keys(value)
            return dict(zip(keys, map(self.scrub_json, value.values()), strict=True))
        if isinstance(value, list | tuple):
            return list(map(self.scrub_json, value))
        return value

    def scrub_file(self, name: str, source: BinaryIO, target: Path | None) -> FileVerdict:
        """Write the releasable copy of `source` to `target`, or nothing if it is withheld."""
        path, kinds = self._scrub_string(name)
        if path != name:
            return _verdict(path, Fate.WITHHELD, kinds, "its path holds a key")
        size = size_of(source)
        content: Stream = io.BytesIO(read_at(source, 0, size)) if size <= CHUNK_BYTES else source
        inspection = Inspection(self._finder, size)
        try:
            rewritten = inspection.scrub(content, name)
        except Withheld as reason:
            return _verdict(path, Fate.WITHHELD, inspection.kinds, str(reason))
        finally:
            self._note(inspection)
        if rewritten is None:
            _write(content, target)
            return FileVerdict(path, Fate.CLEAN)
        with rewritten:
            _write(rewritten, target)
        return _verdict(path, Fate.REDACTED, inspection.kinds)

    def scrub_tree(self, source: Path, target: Path) -> list[FileVerdict]:
        """Scrub a folder's regular files into `target`. Symlinks are left out."""
        target.mkdir(parents=True, exist_ok=True)
        verdicts = []
        for name in sorted(_regular_files(source)):
            copy = target / name
            with (source / name).open("rb") as file:
                verdict = self.scrub_file(name, file, copy)
                executable = os.fstat(file.fileno()).st_mode & stat.S_IXUSR
            if executable and verdict.fate is not Fate.WITHHELD:
                copy.chmod(0o755)
            verdicts.append(verdict)
        return verdicts

    def _scrub_string(self, text: str) -> tuple[str, Mapping[str, int]]:
        data = text.encode(errors="surrogatepass")
        if not self._finder.may_find(data):
            return text, {}
        inspection = Inspection(self._finder, len(data))
        rewritten = inspection.scrub_string(io.BytesIO(data))
        self._note(inspection)
        if rewritten is None:
            return text, {}
        with rewritten:
            return b"".join(chunks(rewritten)).decode(errors="surrogatepass"), inspection.kinds

    def _scrub_keys(self, mapping: Mapping[Any, Any]) -> Iterator[Any]:
        taken = set(mapping)
        repeats: Counter[str] = Counter()
        for key in mapping:
            free = scrubbed = self.scrub_text(key) if isinstance(key, str) else key
            if scrubbed is not key:
                while free in taken:
                    repeats[scrubbed] += 1
                    free = f"{scrubbed} ({repeats[scrubbed] + 1})"
                taken.add(free)
            yield free


def open_scrubber(settings: Settings) -> Scrubber:
    """Return a scrubber that knows the credentials in the environment and in `settings`."""
    values = {
        name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)
    }
    return Scrubber.from_environment(also=find_credentials(values))


def _verdict(
    path: str, fate: Fate, kinds: Mapping[str, int], reason: str | None = None
) -> FileVerdict:
    return FileVerdict(path, fate, tuple(sorted(kinds)), sum(kinds.values()), reason)


def _write(content: Stream, target: Path | None) -> None:
    if target is None:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        file.writelines(chunks(content))


def _regular_files(root: Path) -> Iterator[str]:
    folders = [""]
    while folders:
        folder = folders.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    yield folder + entry.name
