"""Stages the source as one commit. The tree is never checked out, so git runs none of it."""

import io
import posixpath
import re
import shutil
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.interfaces import BRANCH, Commit
from jobs.release.commits import CommittedFile, CommitWriter, Content
from jobs.release.files import StagedFiles
from jobs.release.integrity import NewHashes, list_new_hashes, update_hashes
from models.common.limits import MIB
from models.formats.builds import find_composed_names
from models.formats.run_directory import IMPLEMENTATION, has_paths_under, is_clutter, spellings
from models.rules.reports import Fate, name_some
from models.stores.links import link_text
from models.stores.local_tree import LocalTree
from models.stores.source_rules import find_ignored, why_not_committed
from models.tables.runs import Run

_AUTHOR = "The Test Cabinet <release@test-cabinet.invalid>"
_README = re.compile(r"readme(\.[^/]*)?", re.IGNORECASE)
_CONVERTS = re.compile(rb"[ \t](?:working-tree-encoding=|eol=crlf|filter=|ident(?!\S))")
_CONVERT_NOTHING = (
    b"\n# These files are stored as they were written.\n"
    b"* -working-tree-encoding -text -filter -ident\n"
)
_IGNORED_NAMED = 100
_SMALL_FOLDER_FILES = 5


@dataclass(frozen=True)
class StagedSource:
    commit: Commit
    manifest: StagedFiles


class SourceStager:
    """Call `begin` before the search for secrets, so that git compresses the files meanwhile."""

    def __init__(self, tree: LocalTree, folder: Path) -> None:
        folder.mkdir()
        self._tree = tree
        self._folder = folder
        everything = (*tree.files, *tree.listing.links)
        self._paths = [path for path in everything if path.startswith(IMPLEMENTATION)]
        self._ignored = find_ignored(tree, self._paths, folder / "rules")
        self._writer = CommitWriter(folder / "writing")

    def begin(self) -> None:
        likely = (path for path in self._paths if path not in self._ignored)
        files = (path for path in likely if path in self._tree.files)
        self._writer.compress(_content_of(self._tree, path) for path in files)

    def finish(self, run: Run, manifest: StagedFiles, *, as_first_released: bool) -> StagedSource:
        """The same tree, run and secrets give the same commit id.

        `as_first_released` keeps to the names and bytes that version 0.1.0 chose.
        """
        paths = _choose_paths(self._tree, self._paths, self._ignored, manifest, as_first_released)
        files = _SourceFiles(self._tree, manifest, self._folder / "copies")
        if not as_first_released:
            files.prepare_for_clones(paths)
        files.add(paths)
        git_dir = self._folder / "source.git"
        commit = self._writer.commit(git_dir, _commit_header(run), files.list_files())
        if not any(_README.fullmatch(file.path) for file in manifest.files):
            manifest.note("The source has no README. It is released as it is.")
        return StagedSource(commit, manifest)

    def close(self) -> None:
        self._writer.close()


def _content_of(tree: LocalTree, path: str) -> Content:
    return Content(path, tree.files[path].size, partial(tree.open, path))


def _choose_paths(
    tree: LocalTree,
    paths: list[str],
    ignored: set[str],
    manifest: StagedFiles,
    as_first_released: bool,
) -> list[str]:
    """Return the files and links to commit, and account for all the others."""
    links = tree.listing.links
    chosen = []
    for path in (path for path in paths if path not in ignored):
        if reason := why_not_committed(path, is_link=path in links):
            manifest.withhold(_name(path), reason)
        elif is_clutter(path) and not as_first_released:
            manifest.withhold(_name(path), "macOS or Windows added it")
        else:
            chosen.append(path)
    if ignored:
        # Each is scrubbed whole, since a folder's name may be only a part of a key.
        names = sorted(manifest.scrubber.scrub_text(_name(path)) for path in ignored)
        listed = name_some(_by_folder(names, sorted(map(_name, chosen))), _IGNORED_NAMED)
        manifest.note(
            f"Not in the repository, since git ignores and does not track them: {listed}."
        )
    return chosen


def _by_folder(names: list[str], kept: list[str]) -> list[str]:
    """Name a large folder of which nothing is kept in place of its files."""

    def find_folder(name: str) -> str:
        places = accumulate(name.split("/"), posixpath.join)
        return next((place for place in places if not has_paths_under(place, kept)), name)

    folders = {name: find_folder(name) for name in names}
    sizes = Counter(folders.values())
    shown = (
        f"{folder}/ ({sizes[folder]:,} files)" if sizes[folder] > _SMALL_FOLDER_FILES else name
        for name, folder in folders.items()
    )
    return list(dict.fromkeys(shown))


class _SourceFiles:
    """Scrubs files and links into `folder`. A file that is known to be clean needs no copy."""

    def __init__(self, tree: LocalTree, manifest: StagedFiles, folder: Path) -> None:
        self._tree = tree
        self._manifest = manifest
        self._folder = folder
        self._copies: dict[str, Path] = {}
        self._originals: dict[str, str] = {}
        self._modes: dict[str, str] = {}
        self._new_hashes = NewHashes()
        self._composed: dict[str, str] = {}
        self._attribute_files: list[str] = []

    def prepare_for_clones(self, paths: Collection[str]) -> None:
        """Have a clone on any system get the names and the bytes that the model saw."""
        tracked = self._tree.listing.tracked
        composed = find_composed_names(paths).items()
        self._composed = {path: usual for path, usual in composed if usual in tracked}
        # The files are committed as they were checked out, and git would convert them again.
        attributes = [
            path
            for path in paths
            if path.endswith("/.gitattributes") and self._tree.files[path].size <= MIB
        ]
        if any(map(self._converts, attributes)):
            self._attribute_files = attributes
            self._manifest.note(
                f"A last line in {name_some([*map(_name, attributes)])} turns off "
                "working-tree-encoding, line-end conversion, filter and ident, so that a clone "
                "has the same bytes as the run."
            )

    def add(self, paths: Collection[str]) -> None:
        links = self._tree.listing.links
        for path in paths:
            if path not in links:
                self._add_file(path)
        if self._new_hashes:
            self._copy_originals()
        update_hashes(self._copies, self._new_hashes, self._manifest)
        # Links to files come first, since a folder may hold nothing else.
        for ends_at_file in (True, False):
            committed = sorted(file.path for file in self._manifest.files)
            for path in paths:
                if path in links and (links[path] in self._tree.files) == ends_at_file:
                    self._add_link(path, committed)

    def list_files(self) -> list[CommittedFile]:
        def find_content(name: str) -> Content:
            if path := self._originals.get(name):
                return _content_of(self._tree, path)
            copy = self._copies[name]
            return Content(copy, copy.stat().st_size, lambda: copy.open("rb"))

        return [CommittedFile(name, mode, find_content(name)) for name, mode in self._modes.items()]

    def _copy_originals(self) -> None:
        """Any file may hold the integrity hash of a redacted one, and so has to change."""
        while self._originals:
            name, path = self._originals.popitem()
            self._copies[name] = self._next_copy()
            with self._tree.open(path) as source, self._copies[name].open("wb") as copy:
                shutil.copyfileobj(source, copy)

    def _next_copy(self) -> Path:
        # Copies go by number, since the worker's file system may take two names for one.
        return self._folder / str(len(self._copies))

    def _converts(self, path: str) -> bool:
        with self._tree.open(path) as source:
            return _CONVERTS.search(source.read()) is not None

    def _add_file(self, path: str) -> None:
        with self._tree.open(path) as file:
            is_amended = path in self._attribute_files
            source = io.BytesIO(file.read() + _CONVERT_NOTHING) if is_amended else file
            self._add(
                path, path, source, "100755" if self._tree.files[path].executable else "100644"
            )

    def _add_link(self, path: str, committed: Sequence[str]) -> None:
        name = self._committed_name(path)
        ends = spellings(_name(self._tree.listing.links[path]))
        end = next((end for end in ends if _is_committed(end, committed)), None)
        if end is None:
            self._manifest.withhold(name, "it is a link to something that is not released")
        else:
            # Its own text is never used, since that may pass through names that are not released.
            self._add(path, None, io.BytesIO(link_text(name, end).encode()), "120000")

    def _committed_name(self, path: str) -> str:
        return _name(self._composed.get(path, path))

    def _add(self, path: str, origin: str | None, source: BinaryIO, mode: str) -> None:
        name = self._committed_name(path)
        if origin and origin not in self._attribute_files and self._manifest.is_clean(origin):
            if self._manifest.scrub(name, origin, source, None) is Fate.CLEAN:
                self._originals[name], self._modes[name] = origin, mode
            return
        copy = self._next_copy()
        fate = self._manifest.scrub(name, origin, source, copy)
        if fate is Fate.REDACTED:
            self._new_hashes |= list_new_hashes(name, source, copy)
        if fate is not Fate.WITHHELD:
            self._copies[name], self._modes[name] = copy, mode


def _is_committed(name: str, committed: Sequence[str]) -> bool:
    is_file = bisect_left(committed, name) != bisect_right(committed, name)
    return is_file or not name or has_paths_under(name, committed)


def _name(path: str) -> str:
    """Return a path's name in the repository, which is empty for `implementation` itself."""
    return path.partition("/")[2]


def _commit_header(run: Run) -> bytes:
    message = f"Release run {run.id}\n"
    seconds = max(0, int(run.finished_at.timestamp()))
    return (
        f"commit refs/heads/{BRANCH}\ncommitter {_AUTHOR} {seconds} +0000\n"
        f"data {len(message)}\n{message}"
    ).encode()
