"""Packs the files that a tree keeps of an uploaded tar, however and wherever that was made."""

import hashlib
import re
import stat
import tarfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import BinaryIO

from models.common import limits
from models.common.refusals import TooLarge
from models.formats.git_index import BadIndex, read_index_paths
from models.formats.run_directory import (
    GIT_INDEX,
    IMPLEMENTATION,
    RECORD_NAME,
    has_paths_under,
    is_clutter,
    spellings,
)
from models.rules.reports import name_some
from models.stores.links import find_shared, link_build, resolve_links
from models.stores.listing import Dropped, Entry, Listing
from models.stores.local_tree import LocalTree
from models.stores.tar_reader import BadArchive, TarReader

NAME_BYTES = 255
"""The longest name that common file systems take."""

_ABSENT_NAMED = 10
_IN_IMPLEMENTATION = re.compile(f"(?:^|/){IMPLEMENTATION}")


@dataclass(frozen=True)
class PackedTree:
    tree: LocalTree
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]


class Packer:
    def __init__(self, source: BinaryIO, pack: BinaryIO) -> None:
        self._archive = TarReader(source)
        self._pack = pack
        self._files: dict[str, Entry] = {}
        self._targets: dict[str, str] = {}
        self._dropped: list[Dropped] = []
        self._clutter: list[str] = []
        # Git's index by its path, or None for one that is too large.
        self._indexes: dict[str, bytes | None] = {}
        self._notes: list[str] = []
        self._path_bytes = 0
        self._link_count = 0

    def run(self) -> PackedTree:
        for member in self._archive:
            path = _path_inside_tree(member.name)
            if member.isdir() or _with_slashes(member.name).endswith("/"):
                continue
            if ".git" not in path.lower().split("/"):
                self._take(path, member)
            elif GIT_INDEX in (path, path.partition("/")[2]):
                self._take_index(path, member)
        self._pack.flush()
        _check_no_file_is_a_folder(self._files)
        return self._list(_find_run_folder(self._files))

    def _list(self, top: str) -> PackedTree:
        """List what was taken, with `top` taken off every path."""
        files = {path.removeprefix(top): entry for path, entry in sorted(self._files.items())}
        for path in [path for path in self._targets if not path.startswith(top)]:
            del self._targets[path]
            self._dropped.append(Dropped(path, "symbolic link outside the run's folder"))
        targets = {path.removeprefix(top): text for path, text in self._targets.items()}
        links, unusable = resolve_links(targets, files)
        dropped = [
            *(Dropped(path.removeprefix(top), why) for path, why in self._dropped),
            *unusable,
        ]
        clutter = [path.removeprefix(top) for path in self._clutter]
        left_out = {*clutter, *(each.path for each in dropped)}
        tracked = self._find_tracked(top + GIT_INDEX, [*files, *links], left_out)
        listing = Listing(files, links, tracked=tracked)
        linked, unreleased = link_build(LocalTree(listing, self._pack))
        shared = find_shared(LocalTree(listing, self._pack))
        if clutter:
            self._notes.append(f"Left out, as macOS or Windows added them: {name_some(clutter)}.")
        tree = LocalTree(replace(listing, linked=linked, shared=shared), self._pack)
        return PackedTree(tree, (*dropped, *unreleased), tuple(self._notes))

    def _take(self, path: str, member: tarfile.TarInfo) -> None:
        self._path_bytes += len(_bytes(path + member.linkname))
        if self._path_bytes > limits.TREE_PATH_BYTES:
            raise TooLarge(f"The tree's paths total more than {limits.TREE_PATH_BYTES:,} bytes.")
        if is_clutter(path):
            self._clutter.append(_shown(path))
            return
        original = self._files.get(_normalized(member.linkname)) if member.islnk() else None
        # As in unpacking, a later entry takes the place of an earlier one.
        self._files.pop(path, None)
        self._targets.pop(path, None)
        if reason := _why_name_is_unusable(path):
            self._dropped.append(Dropped(_shown(path), reason))
        elif member.issym():
            self._targets[path] = member.linkname.replace("\\", "/")
            self._link_count += 1
        elif original:
            self._files[path] = original
            self._archive.count_unpacked(original.size)
        elif member.islnk():
            self._dropped.append(Dropped(path, "hard link to a file that is not in the tree"))
        elif member.isfile():
            self._files[path] = self._append(member)
        else:
            self._dropped.append(Dropped(path, "not a regular file"))
        if len(self._files) + self._link_count + len(self._dropped) > limits.TREE_FILES:
            raise TooLarge(
                f"The tree has more than {limits.TREE_FILES:,} files. Leave out node_modules."
            )

    def _append(self, member: tarfile.TarInfo) -> Entry:
        offset = self._pack.tell()
        digest = hashlib.sha256()
        for chunk in self._archive.content():
            digest.update(chunk)
            self._pack.write(chunk)
        return Entry(offset, member.size, digest.hexdigest(), bool(member.mode & stat.S_IXUSR))

    def _take_index(self, path: str, member: tarfile.TarInfo) -> None:
        """Hold an index until it is known which folder is the run's. There are two candidates."""
        if path in self._indexes or len(self._indexes) < 2:
            is_small = member.size <= limits.GIT_INDEX_BYTES
            self._indexes[path] = b"".join(self._archive.content()) if is_small else None

    def _find_tracked(
        self, index_path: str, paths: Collection[str], left_out: Collection[str]
    ) -> frozenset[str]:
        """Return those of `paths` that git tracked, and note the others that are not `left_out`."""
        if index_path not in self._indexes:
            return frozenset()
        present = {spelling for path in paths for spelling in spellings(path)}
        in_order, tracked = sorted(present), set()
        absent: list[str] = []
        absent_count = 0
        try:
            for path in (IMPLEMENTATION + name for name in self._read_index(index_path)):
                if path in present:
                    tracked.add(path)
                # A submodule, or a folder outside a sparse checkout, is one entry of the index.
                elif not (path in left_out or has_paths_under(path.rstrip("/"), in_order)):
                    absent_count += 1
                    absent += [path] if len(absent) < _ABSENT_NAMED else []
        except BadIndex as cause:
            self._notes.append(
                f"{GIT_INDEX} was not read, since {cause}. "
                "The .gitignore files alone decide what the repository holds."
            )
            return frozenset()
        if absent:
            self._notes.append(
                "Tracked by the run's git but not in the upload, so not in the repository either: "
                f"{name_some(absent, total=absent_count)}."
            )
        return frozenset(tracked)

    def _read_index(self, path: str) -> Iterator[str]:
        if (data := self._indexes[path]) is None:
            raise BadIndex(f"it is larger than {limits.GIT_INDEX_BYTES // limits.MIB} MiB")
        return read_index_paths(data)


def _find_run_folder(files: dict[str, Entry]) -> str:
    """Return the `<id>/` that starts every path if the run's folder itself was packed."""
    top = next(iter(files), "").partition("/")[0] + "/"
    if top == IMPLEMENTATION or not all(path.startswith(top) for path in files):
        return ""
    marks = (top + RECORD_NAME, top + IMPLEMENTATION)
    return top if any(path.startswith(marks) for path in files) else ""


def _path_inside_tree(name: str) -> str:
    if len(_bytes(name)) > limits.PATH_BYTES:
        raise TooLarge(f"The path {name[:80]!r}… is longer than {limits.PATH_BYTES:,} bytes.")
    # A backslash separates names wherever the tree is unpacked on Windows.
    portable = name.replace("\\", "/")
    if portable.startswith("/") or ".." in portable.split("/"):
        raise BadArchive(f"The path {name!r} leads out of the run's folder.")
    return _normalized(name)


def _normalized(name: str) -> str:
    return "/".join(part for part in _with_slashes(name).split("/") if part not in ("", "."))


def _with_slashes(name: str) -> str:
    """Take a backslash as Windows does, unless a slash leads into the model's own files."""
    return name if _IN_IMPLEMENTATION.search(name) else name.replace("\\", "/")


def _why_name_is_unusable(path: str) -> str | None:
    try:
        names = path.encode().split(b"/")
    except UnicodeEncodeError:
        return "name is not UTF-8"
    if not path or "\0" in path or max(map(len, names)) > NAME_BYTES:
        return "no file system takes this name"
    return None


def _check_no_file_is_a_folder(files: dict[str, Entry]) -> None:
    # In this order, a path comes directly before the paths beneath it.
    for path, following in pairwise(sorted(files, key=lambda path: path.replace("/", "\0"))):
        if following.startswith(f"{path}/"):
            raise BadArchive(f"{path!r} is both a file and the folder of {following!r}.")


def _shown(path: str) -> str:
    return _bytes(path).decode(errors="backslashreplace").replace("\0", "\\0")


def _bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")
