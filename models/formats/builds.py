"""What a build holds, alike in review, on the embedded host and on Cloudflare Pages.

It is what Pages would serve of the folder, less whatever Pages would run or obey.
`app/artifacts/sites.py` finds the file for a URL.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import BinaryIO

from models.common import limits
from models.formats.run_directory import BUILD_ROOTS, has_paths_under, is_clutter, spellings
from models.rules.reports import name_some

Opener = Callable[[str], BinaryIO]

_RUN = "a host would run it as server code"
_OBEYED = "a host would obey it as configuration"
_SPECIAL_AT_ROOT = {
    "_worker.js": _RUN,
    "functions": _RUN,
    "_routes.json": _OBEYED,
    "_headers": _OBEYED,
    "_redirects": _OBEYED,
}
_SKIPPED_BY_PAGES = re.compile(r"(?:^|/)(?:node_modules|\.git)(?:/|$)|^\.wrangler(?:/|$)")
_COMPRESSED = re.compile(r"\.(?:html|css|[cm]?js|wasm|data)\.(?:br|gz)$")
_ISOLATION = re.compile(rb"cross-origin-(?:embedder|opener)-policy", re.IGNORECASE)
_NAME = re.compile(r"[^\s\"'`/\\=()<>?#]+")
# An attribute or an import map. A bundle also names such paths, in comments and as keys.
_IN_NODE_MODULES = re.compile(
    r"""(?:\b(?:src|href)=["']?|(?:"\s{0,9}:|\bfrom|\bimport)\s{0,9}["'])[./]{0,20}"""
    r"""(node_modules/[^\s"'<>]{0,200})"""
)
_PAGES_SEARCHED = 20


@dataclass(frozen=True)
class Build:
    files: Mapping[str, str]
    """For each name that is served, the path of the file that has its bytes."""
    left_out: Mapping[str, str]
    """For each name that is not served, the reason."""


def find_build_root(paths: Collection[str]) -> str | None:
    """Return the first of dist, build and out that holds a file."""
    return next(
        (root for root in BUILD_ROOTS if any(path.startswith(f"{root}/") for path in paths)), None
    )


def select_build(folder: Mapping[str, str], *, as_first_released: bool = False) -> Build:
    """Decide what is served of a folder, given the path of each name in it.

    `as_first_released` keeps to the names that version 0.1.0 chose.
    """
    files, left_out = {}, {}
    for name, path in sorted(folder.items()):
        reason = _why_never_served(name) if as_first_released else why_not_served(name)
        if reason:
            left_out[name] = reason
        else:
            files[name] = path
    return Build(files if as_first_released else _with_composed_names(files), left_out)


def why_not_served(name: str) -> str | None:
    if is_clutter(name):
        return "macOS or Windows added it"
    if _SKIPPED_BY_PAGES.search(name):
        return "Cloudflare Pages does not serve this name"
    return _why_never_served(name)


def _why_never_served(name: str) -> str | None:
    # In lower case, since the worker's file system may ignore case.
    return why_too_deep(name) or _SPECIAL_AT_ROOT.get(name.partition("/")[0].lower())


def why_too_deep(name: str) -> str | None:
    is_too_deep = name.count("/") > limits.FOLDER_DEPTH
    return f"it lies more than {limits.FOLDER_DEPTH} folders deep" if is_too_deep else None


def find_composed_names(names: Collection[str]) -> dict[str, str]:
    """Return the usual spelling of each name whose accents macOS split off, if that is free."""
    # A few characters grow when they are composed, and the name might then fit no file system.
    shorter = {
        usual: name
        for name, usual in map(spellings, names)
        if len(usual.encode()) < len(name.encode())
    }
    taken, in_order = set(names), sorted([*names, *shorter])

    def is_free(usual: str) -> bool:
        places = accumulate(usual.split("/"), posixpath.join)
        return taken.isdisjoint(places) and not has_paths_under(usual, in_order)

    return {name: usual for usual, name in shorter.items() if is_free(usual)}


def _with_composed_names(files: dict[str, str]) -> dict[str, str]:
    """Serve both spellings, since a person types the one and a bundler copies the other."""
    composed = find_composed_names(files)
    added = {usual: files[name] for name, usual in composed.items() if not why_not_served(usual)}
    return dict(sorted((files | added).items()))


def describe_build(build: Build, open_file: Opener) -> Iterator[str]:
    """Yield each way in which the build may play worse here than where it was made."""
    if "index.html" not in build.files:
        yield "The build has no index.html, so its link opens no page."
    by_reason = defaultdict(list)
    for name, reason in build.left_out.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield f"Not served in review or in public, since {reason}: {name_some(names)}."
    yield from _describe_unloadable(build, open_file)


def describe_headers(headers: BinaryIO) -> Iterator[str]:
    """Yield what a game loses because its `_headers` file is not obeyed."""
    if _ISOLATION.search(headers.read(limits.MIB)):
        yield (
            "_headers asks for cross-origin isolation, which no build gets. The game has no "
            "SharedArrayBuffer, so WebAssembly threads do not start, in review or in public."
        )


def _describe_unloadable(build: Build, open_file: Opener) -> Iterator[str]:
    compressed = [name for name in build.files if _COMPRESSED.search(name)]
    for_node = [name for name in build.files if name.endswith(".cjs")]
    mentioned, unbundled = set[str](), set[str]()
    for page in [name for name in build.files if name.endswith(".html")][:_PAGES_SEARCHED]:
        with open_file(build.files[page]) as file:
            text = file.read(limits.MIB).decode(errors="replace")
        mentioned.update(_NAME.findall(text) if compressed or for_node else ())
        unbundled.update(_IN_NODE_MODULES.findall(text) if "node_modules/" in text else ())
    if unbundled:
        yield (
            f"A page asks for {name_some(sorted(unbundled))}. Nothing in node_modules is served, "
            "in review or in public."
        )
    if named := [name for name in for_node if posixpath.basename(name) in mentioned]:
        yield (
            f"A page asks for {name_some(named)}. A .cjs file is sent as application/node, in "
            "review and in public, and no browser runs that."
        )
    if named := [name for name in compressed if posixpath.basename(name) in mentioned]:
        yield (
            f"A page asks for {name_some(named)} by name. A compressed file is sent with no "
            "Content-Encoding, in review and in public, so the game starts only if it unpacks "
            "the file itself. In Unity, that takes Decompression Fallback."
        )
    unnamed = (name for name in compressed if posixpath.basename(name) not in mentioned)
    if alone := [name for name in unnamed if name.rpartition(".")[0] not in build.files]:
        yield (
            f"The build has {name_some(alone)} only in compressed form, which never stands in "
            "for the plain file, in review or in public."
        )
