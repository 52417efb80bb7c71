"""Follows a tree's symbolic links by their text alone, so that none ever meets a file system."""

import posixpath
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from models.common import limits
from models.common.refusals import TooLarge
from models.formats.builds import why_not_served
from models.formats.run_directory import BUILD_ROOTS, IMPLEMENTATION, has_paths_under, paths_under
from models.stores.listing import Dropped, Listing
from models.stores.local_tree import LocalTree
from models.stores.source_rules import find_ignored, why_not_committed

_TOP = IMPLEMENTATION.removesuffix("/")
_LEAVES = f"that leads out of {IMPLEMENTATION}"
_UNRELEASED = "symbolic link to files that are not released, which the build goes without"


class _BadLink(Exception):
    """The message completes the words "symbolic link"."""


def resolve_links(
    targets: Mapping[str, str], files: Collection[str]
) -> tuple[dict[str, str], list[Dropped]]:
    """Return the file or folder at which each link ends, and the links that are dropped."""
    paths = sorted([*files, *targets])
    links, dropped = {}, []
    for link in targets:
        try:
            if not link.startswith(IMPLEMENTATION):
                raise _BadLink(f"outside {IMPLEMENTATION}")
            if has_paths_under(link, paths):
                raise _BadLink("in the place of a folder")
            end = _follow(link, targets)
            if end not in files and not has_paths_under(end, paths):
                raise _BadLink("to nothing that is in the tree")
            links[link] = end
        except _BadLink as cause:
            dropped.append(Dropped(link, f"symbolic link {cause}"))
    return dict(sorted(links.items())), dropped


def _follow(link: str, targets: Mapping[str, str]) -> str:
    place, name = link.rsplit("/", 1)
    ahead = [name]
    for _ in range(limits.LINK_STEPS):
        if not ahead:
            return place
        name = ahead.pop()
        if name == "..":
            if place == _TOP:
                raise _BadLink(_LEAVES)
            place = place.rpartition("/")[0]
        elif (target := targets.get(f"{place}/{name}")) is not None:
            if not target:
                raise _BadLink("with no target")
            if target.startswith("/"):
                raise _BadLink(_LEAVES)
            ahead += reversed(target.split("/", limits.LINK_STEPS))
        elif name not in ("", "."):
            place = f"{place}/{name}"
    raise _BadLink("that leads in a circle, or too far")


def link_text(link: str, end: str) -> str:
    """Return the shortest text that leads from `link` to `end`."""
    return posixpath.relpath(f"/{end}", posixpath.dirname(f"/{link}"))


def find_aliases(listing: Listing) -> dict[str, list[str]]:
    """Return the other paths that links give to each file, so that it is judged by those too."""
    files, aliases, size = list(listing.files), defaultdict(list), 0
    for link, end in listing.links.items():
        for path in [end] if end in listing.files else paths_under(end, files):
            aliases[path].append(alias := link + path[len(end) :])
            if (size := size + len(alias.encode())) > limits.ALIAS_PATH_BYTES:
                raise TooLarge(
                    "The paths that links give to the tree's files total more than "
                    f"{limits.ALIAS_PATH_BYTES:,} bytes. Leave out node_modules."
                )
    return dict(aliases)


def find_shared(tree: LocalTree) -> frozenset[str]:
    """Return the files that a link leads to and that the source releases anyway."""
    reached = set(find_aliases(tree.listing))
    return frozenset(reached - _find_unreleased(tree, reached))


def link_build(tree: LocalTree) -> tuple[dict[str, str], list[Dropped]]:
    """Return the file at each path that the build reaches through a link, and the links it lacks.

    A host takes no links, so the build gets copies. It gets none of a file that would otherwise
    stay private, such as an ignored `.env`.
    """
    walk, dropped = _Walk(tree), list[Dropped]()
    for root in BUILD_ROOTS:
        reached = list(walk.reach(root))
        private = _find_private(tree, root, {path for _, _, path in reached})
        linked = {name: path for _, name, path in reached if path not in private}
        lacking = {link: None for link, _, path in reached if path in private}
        dropped += (Dropped(link, _UNRELEASED) for link in lacking)
        if linked or has_paths_under(root, walk.files):
            return linked, dropped
    return {}, dropped


def _find_private(tree: LocalTree, root: str, paths: set[str]) -> set[str]:
    """Return the files that neither the build in `root` nor the source releases by themselves."""
    inside = (path for path in paths if path.startswith(f"{root}/"))
    others = paths - {path for path in inside if not why_not_served(path[len(root) + 1 :])}
    return _find_unreleased(tree, others)


def _find_unreleased(tree: LocalTree, paths: set[str]) -> set[str]:
    if not paths:
        return set()
    with tempfile.TemporaryDirectory() as scratch:
        return find_ignored(tree, paths, Path(scratch)) | set(filter(why_not_committed, paths))


class _Walk:
    """Walks through links to folders, which can multiply a tree, within the limits of a tree."""

    def __init__(self, tree: LocalTree) -> None:
        self.files = list(tree.files)
        self._entries, self._ends = tree.files, tree.listing.links
        self._links = list(self._ends)
        self._count = len(self.files)
        self._path_characters = 0
        self._bytes = tree.listing.size

    def reach(self, root: str) -> Iterator[tuple[str, str, str]]:
        """Yield each link in `root` with each name that it gives to a file, and that file."""
        for link in [root] if root in self._ends else paths_under(root, self._links):
            pending: list[tuple[str, tuple[str, ...]]] = [(link, (link,))]
            while pending:
                name, passed = pending.pop()
                end = self._ends[passed[-1]]
                for path in [end] if end in self._entries else paths_under(end, self.files):
                    yield link, self._take(name + path[len(end) :], self._entries[path].size), path
                for inner in paths_under(end, self._links):
                    inner_name = self._take(name + inner[len(end) :], 0)
                    if inner not in passed:
                        pending.append((inner_name, (*passed, inner)))

    def _take(self, name: str, size: int) -> str:
        self._count += 1
        self._path_characters += len(name)
        self._bytes += size
        if (
            self._count > limits.TREE_FILES
            or self._path_characters > limits.TREE_PATH_BYTES
            or self._bytes > limits.UNPACKED_BYTES
            or len(name.encode()) > limits.PATH_BYTES
        ):
            raise TooLarge(
                "With a copy of all that the links in its build lead to, the tree is past the "
                f"limits on files, paths or bytes. Remove the link to {name[:80]!r}."
            )
        return name
