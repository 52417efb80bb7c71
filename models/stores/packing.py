"""Decides which entries of an uploaded tar a tree keeps, and writes their bytes end to end."""

import hashlib
import stat
import tarfile
from itertools import pairwise
from typing import IO, BinaryIO, NamedTuple

from models.common import limits
from models.common.refusals import TooLarge
from models.formats.run_directory import IMPLEMENTATION, RECORD_NAME
from models.stores.tar_reader import BadArchive, TarReader

NAME_BYTES = 255
"""The longest name that common file systems take."""


class Entry(NamedTuple):
    """Where a file lies in its tree's pack."""

    offset: int
    size: int
    sha256: str
    executable: bool


class Dropped(NamedTuple):
    path: str
    reason: str


class Packer:
    def __init__(self, source: BinaryIO, pack: IO[bytes]) -> None:
        self.files: dict[str, Entry] = {}
        self.dropped: list[Dropped] = []
        self._archive = TarReader(source)
        self._pack = pack
        self._path_bytes = 0

    def run(self) -> None:
        for member in self._archive:
            path = _path_inside_tree(member.name)
            if not member.isdir() and ".git" not in path.lower().split("/"):
                self._take(path, member)
        _check_no_file_is_a_folder(self.files)
        top = _find_run_folder(self.files)
        self.files = {path.removeprefix(top): entry for path, entry in sorted(self.files.items())}
        self.dropped = [Dropped(path.removeprefix(top), why) for path, why in self.dropped]

    def _take(self, path: str, member: tarfile.TarInfo) -> None:
        self._path_bytes += len(_bytes(path))
        if self._path_bytes > limits.TREE_PATH_BYTES:
            raise TooLarge(f"The tree's paths total more than {limits.TREE_PATH_BYTES:,} bytes.")
        if reason := _why_name_is_unusable(path) or self._why_kind_is_dropped(member):
            # As in unpacking, a later entry takes the place of an earlier one.
            self.files.pop(path, None)
            shown = _bytes(path).decode(errors="backslashreplace").replace("\0", "\\0")
            self.dropped.append(Dropped(shown, reason))
        elif member.islnk():
            self.files[path] = self.files[_normalized(member.linkname)]
            self._archive.count_unpacked(self.files[path].size)
        else:
            self.files[path] = self._append(member)
        if len(self.files) + len(self.dropped) > limits.TREE_FILES:
            raise TooLarge(
                f"The tree has more than {limits.TREE_FILES:,} files. Leave out node_modules."
            )

    def _why_kind_is_dropped(self, member: tarfile.TarInfo) -> str | None:
        if member.issym():
            return "symbolic link"
        if member.islnk():
            known = _normalized(member.linkname) in self.files
            return None if known else "hard link to a file that is not in the tree"
        return None if member.isfile() else "not a regular file"

    def _append(self, member: tarfile.TarInfo) -> Entry:
        offset = self._pack.tell()
        digest = hashlib.sha256()
        for chunk in self._archive.content():
            digest.update(chunk)
            self._pack.write(chunk)
        return Entry(offset, member.size, digest.hexdigest(), bool(member.mode & stat.S_IXUSR))


def _find_run_folder(files: dict[str, Entry]) -> str:
    """The `<id>/` before every path of a tar of the run's folder itself, or else nothing."""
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
    return "/".join(part for part in name.split("/") if part not in ("", "."))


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


def _bytes(path: str) -> bytes:
    return path.encode(errors="surrogateescape")
