"""What a tree holds: its files, its links, and what its git tracked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import orjson

from models.common.digests import listing_sha256
from models.formats.builds import Build, find_build_root, select_build
from models.formats.events import Bookmark
from models.formats.run_directory import IMPLEMENTATION, is_clutter, spellings


class Entry(NamedTuple):
    """Where a file lies in its tree's pack."""

    offset: int
    size: int
    sha256: str
    executable: bool


class Dropped(NamedTuple):
    path: str
    reason: str


@dataclass(frozen=True)
class TreeNotes:
    """What people should know of a tree. `build` is for those who play it. Nothing is scrubbed."""

    upload: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    bookmarks: tuple[Bookmark, ...] = ()
    """Where a page of the events can begin."""


@dataclass(frozen=True)
class Listing:
    """Every path is within the run's folder, and those of `files` are sorted."""

    files: Mapping[str, Entry]
    links: Mapping[str, str] = field(default_factory=dict)
    """For each symbolic link, the file or folder at which it ends."""
    linked: Mapping[str, str] = field(default_factory=dict)
    """For each path that the build reaches through a link, the file that is there."""
    tracked: frozenset[str] = frozenset()
    """The files and links that the run's own git tracked, as it spelled them."""
    shared: frozenset[str] = frozenset()
    """The files that a link leads to and that the source releases anyway."""
    version: int = 2
    """A listing of version 1 has only files, with the clutter of macOS and Windows among them."""

    @classmethod
    def decode(cls, manifest: bytes) -> Self:
        parts = {"version": 1, "tracked": (), "shared": ()} | orjson.loads(manifest)
        files = {path: Entry(*fields) for path, fields in parts["files"].items()}
        sets = {name: frozenset(parts[name]) for name in ("tracked", "shared")}
        return cls(**parts | sets | {"files": files})

    def encode(self) -> bytes:
        parts = {"version": self.version, "files": self.files, "tracked": sorted(self.tracked)}
        parts |= {"links": self.links, "linked": self.linked, "shared": sorted(self.shared)}
        return orjson.dumps(parts, default=tuple)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of the paths and their bytes, with those that links add to the build."""
        return listing_sha256({name: self.files[path].sha256 for name, path in self._all().items()})

    @property
    def size(self) -> int:
        return sum(entry.size for entry in self.files.values())

    @property
    def has_source(self) -> bool:
        return any(path.startswith(IMPLEMENTATION) and not is_clutter(path) for path in self.files)

    @cached_property
    def build_root(self) -> str | None:
        return find_build_root(self._all())

    @cached_property
    def build(self) -> Build | None:
        return select_build(self.build_folder()) if self.build_root else None

    def build_folder(self) -> dict[str, str]:
        """Return the path of each name in the build's folder, whether it is served or not."""
        root, paths = f"{self.build_root}/", self._all().items()
        return {name.removeprefix(root): path for name, path in paths if name.startswith(root)}

    def is_tracked(self, path: str) -> bool:
        return not self.tracked.isdisjoint(spellings(path))

    def has_same_files(self, later: Self) -> bool:
        """Tell whether `later` is this upload again, though it may be listed by newer rules."""
        if self.version == later.version:
            return self.digest == later.digest
        kept = {path: entry.sha256 for path, entry in self.files.items() if not is_clutter(path)}
        return kept == {path: entry.sha256 for path, entry in later.files.items()}

    def has_same_source(self, later: Self) -> bool:
        """Tell whether the links and the tracked files are the same, which no digest covers."""
        return (self.links, self.tracked) == (later.links, later.tracked)

    def _all(self) -> dict[str, str]:
        return {path: path for path in self.files} | dict(self.linked)
