"""Finds what the driver, the reviewers and the operator should each be told of a tree."""

from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

from models.formats.builds import Build, describe_build, describe_headers
from models.formats.events import Bookmark, survey_events
from models.formats.run_directory import BUILD_ROOTS, EVENTS_NAME
from models.rules.reports import Fate, name_some
from models.stores.links import find_aliases
from models.stores.listing import Dropped, TreeNotes
from models.stores.local_tree import LocalTree

FateFinder = Callable[[str, BinaryIO, Iterable[str]], Fate]
"""Tells what the scrubber would do with the file of this path, content and aliases."""

_CHANGES = {
    Fate.REDACTED: "In public, [REDACTED] takes the place of a secret or a private address in",
    Fate.WITHHELD: "Served in review, but withheld in public because it may hold a secret:",
}


def inspect_tree(
    tree: LocalTree, dropped: Iterable[Dropped], find_fate: FateFinder | None = None
) -> TreeNotes:
    events: list[str] = []
    bookmarks: list[Bookmark] = []
    if EVENTS_NAME in tree.files:
        with tree.open(EVENTS_NAME) as source:
            events, bookmarks = survey_events(source)
    build = _describe_build(tree, dropped, find_fate)
    return TreeNotes(tuple(events), tuple(build), tuple(bookmarks))


def _describe_build(
    tree: LocalTree, dropped: Iterable[Dropped], find_fate: FateFinder | None
) -> Iterator[str]:
    root, build = tree.listing.build_root, tree.listing.build
    folders = tuple(f"{each}/" for each in ([root] if root else BUILD_ROOTS))
    if lost := [f"{path} ({why})" for path, why in dropped if f"{path}/".startswith(folders)]:
        yield f"The build lacks what was dropped at upload: {name_some(lost)}."
    if build is None:
        return
    yield from describe_build(build, tree.open)
    if headers := tree.listing.build_folder().get("_headers"):
        with tree.open(headers) as source:
            yield from describe_headers(source)
    if find_fate:
        yield from _describe_redaction(tree, build, find_fate)


def _describe_redaction(tree: LocalTree, build: Build, find_fate: FateFinder) -> Iterator[str]:
    fates, aliases = {}, find_aliases(tree.listing)
    for path in set(build.files.values()):
        with tree.open(path) as source:
            fates[path] = find_fate(path, source, aliases.get(path, ()))
    for fate, change in _CHANGES.items():
        if names := [name for name, path in build.files.items() if fates[path] is fate]:
            yield f"{change} {name_some(names)}. The public game may play differently for it."
