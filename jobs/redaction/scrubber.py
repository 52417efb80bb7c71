"""The one scrubber behind every public exit, the logs and stored errors."""

import copy
import io
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import urlsplit

from pydantic import SecretStr

from jobs.redaction.context import names_secret
from jobs.redaction.events import Event, remove_spread_secrets
from jobs.redaction.files import Inspection
from jobs.redaction.finder import Finder
from jobs.redaction.hits import Hit, splice, to_bytes
from jobs.redaction.known import find_credentials
from jobs.redaction.streams import CHUNK_BYTES, Stream, Withheld, chunks, read_at, size_of
from models.common.limits import SHORTEST_SECRET
from models.config.links import Links
from models.config.settings import Settings
from models.rules.reports import MARKER, Fate

__all__ = ["MARKER", "POLICY_VERSION", "Fate", "FileVerdict", "Scrubber", "open_scrubber"]

# Raise this whenever the scrubber takes out something that it used to let through. Whatever was
# released under a lower version is then checked again.
POLICY_VERSION = 1

_KNOWN_VALUE = "known-value"
# Nobody vouches that a variable is secret, and a shorter value is often an ordinary word.
_SHORTEST_CREDENTIAL = 12
# In `{"name": "API_KEY", "value": …}`, one field names the other.
_NAME_FIELDS = ("name", "Name", "key", "Key")
_VALUE_FIELDS = ("value", "Value", "default")


@dataclass(frozen=True)
class FileVerdict:
    """What became of a file. It never holds a secret, so it is safe to store and show."""

    path: str
    fate: Fate
    kinds: tuple[str, ...] = ()
    count: int = 0
    reason: str | None = None


class Scrubber:
    """Replaces secrets, found by value, shape or context, and private addresses with `MARKER`.

    A scrubber that `knowing` made keeps notes: `found` maps each secret that it met to its kind,
    and `kinds` counts its replacements. Any other keeps none, and threads may share it.
    """

    def __init__(
        self, secrets: Iterable[str] = (), *, kinds: Mapping[str, str] = {}, artifacts_url: str = ""
    ) -> None:
        """`kinds` holds further secrets, each with the name that reports give it."""
        known = {**dict.fromkeys(secrets, _KNOWN_VALUE), **kinds}
        finder = Finder(artifacts_path=urlsplit(artifacts_url).path.rstrip("/").encode())
        self._finder = finder.knowing(_at_least(_SHORTEST_CREDENTIAL, known))
        self._takes_notes = False
        self.found: dict[str, str] = {}
        self.kinds: Counter[str] = Counter()

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """Return a scrubber that knows the credentials in `environ` by value."""
        return cls(kinds=find_credentials(environ))

    def knowing(self, secrets: Mapping[str, str]) -> Self:
        """Return a scrubber with empty notes that also knows `secrets`, a map of value to kind."""
        scrubber = copy.copy(self)
        scrubber._finder = self._finder.knowing(_at_least(SHORTEST_SECRET, secrets))
        scrubber._takes_notes, scrubber.found, scrubber.kinds = True, {}, Counter()
        return scrubber

    def holds_secret(self, text: str) -> bool:
        return self._scrub_string(text)[0] != text

    def scrub_text(self, text: str) -> str:
        scrubbed, kinds = self._scrub_string(text)
        self._count(kinds)
        return scrubbed

    def scrub_json(self, value: Any) -> Any:
        """Scrub keys and values. A key that would become another's gets a number after it."""
        return self._scrub_value(value, "")

    def scrub_events(self, events: Iterable[Event]) -> Iterator[Event]:
        """Scrub each event like `scrub_json`, and secrets that are spread over several too."""
        return map(self.scrub_json, remove_spread_secrets(events, self._finder, self._note_hit))

    def scrub_file(
        self, name: str, source: BinaryIO, target: Path | None, aliases: Iterable[str] = ()
    ) -> FileVerdict:
        """Write the releasable copy of `source`, if it has one. With no `target`, only inspect.

        `aliases` are the paths that links give to the file. Any may mark it as one of credentials.
        """
        path, kinds_in_path = self._scrub_string(name)
        size = size_of(source)
        content: Stream = io.BytesIO(read_at(source, 0, size)) if size <= CHUNK_BYTES else source
        inspection = Inspection(self._finder, size)
        try:
            rewritten, reason = inspection.scrub(content, name, aliases=aliases), None
        except Withheld as refusal:
            rewritten, reason = None, str(refusal)
        self._remember(inspection.secrets.items())
        with rewritten or nullcontext():
            if path != name:
                return _verdict(path, Fate.WITHHELD, kinds_in_path, "its path holds a key")
            if reason:
                return _verdict(path, Fate.WITHHELD, inspection.kinds, reason)
            if target:
                _write(rewritten or content, target)
        if rewritten is None:
            return FileVerdict(path, Fate.CLEAN)
        self._count(inspection.kinds)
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

    def _scrub_value(self, value: Any, name: str) -> Any:
        """Scrub a part of a JSON document, in which `name` stands before it."""
        if isinstance(value, str):
            return self.scrub_text(self._scrub_named(value, name) if names_secret(name) else value)
        if isinstance(value, dict):
            items = [self._scrub_value(value[key], _name_of(key, value, name)) for key in value]
            return dict(zip(self._scrub_keys(value), items, strict=True))
        if isinstance(value, list | tuple):
            # In a command line or a pair of a header, an item names the next.
            names = (each if _names_next(each) else name for each in (name, *value))
            return list(map(self._scrub_value, value, names))
        return value

    def _scrub_named(self, text: str, name: str) -> str:
        label = to_bytes(f'{name}: "')
        data = label + to_bytes(text) + b'"'
        hits = self._finder.find(data, len(label)).keys
        for hit in hits:
            self._note_hit(hit)
        scrubbed = splice(data[:-1], ((hit.start, hit.end, hit.marker) for hit in hits))
        return scrubbed[len(label) :].decode(errors="surrogatepass")

    def _scrub_string(self, text: str) -> tuple[str, Mapping[str, int]]:
        data = to_bytes(text)
        if len(data) < SHORTEST_SECRET or not self._finder.may_find(data):
            return text, {}
        inspection = Inspection(self._finder, len(data))
        rewritten = inspection.scrub_string(io.BytesIO(data))
        self._remember(inspection.secrets.items())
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

    def _note_hit(self, hit: Hit) -> None:
        self._count({hit.kind: 1})
        self._remember((part.secret, part.kind) for part in hit.secrets())

    def _count(self, kinds: Mapping[str, int]) -> None:
        if self._takes_notes and kinds:
            self.kinds.update(kinds)

    def _remember(self, secrets: Iterable[tuple[bytes, str]]) -> None:
        for secret, kind in secrets if self._takes_notes else ():
            # A password in a URL may be any bytes, but only text can be stored.
            with suppress(UnicodeDecodeError):
                self.found.setdefault(secret.decode(errors="surrogatepass"), kind)


def open_scrubber(settings: Settings) -> Scrubber:
    """Return a scrubber that knows the credentials in the environment and in `settings`."""
    values = {
        name: value.get_secret_value() for name, value in settings if isinstance(value, SecretStr)
    }
    return Scrubber(
        find_credentials(values),
        kinds=find_credentials(os.environ),
        artifacts_url=Links.from_settings(settings).artifacts,
    )


def _at_least(length: int, kinds: Mapping[str, str]) -> dict[str, str]:
    return {secret: kind for secret, kind in kinds.items() if len(secret) >= length}


def _name_of(key: Any, mapping: Mapping[Any, Any], outer_name: str) -> str:
    if key not in _VALUE_FIELDS:
        return str(key)
    names = (mapping.get(field) for field in _NAME_FIELDS)
    return next((name for name in names if isinstance(name, str)), outer_name)


def _names_next(item: Any) -> bool:
    return isinstance(item, str) and names_secret(item)


def _verdict(
    path: str, fate: Fate, kinds: Mapping[str, int], reason: str | None = None
) -> FileVerdict:
    return FileVerdict(path, fate, tuple(sorted(kinds)), sum(kinds.values()), reason)


def _write(content: Stream, target: Path) -> None:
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
