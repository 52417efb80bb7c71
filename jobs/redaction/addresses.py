"""Finds URLs that lead to any run's private build or private files.

A private build's host name begins with `r` and 24 hexadecimal digits. A private file's path begins
with `/runs/` and the run's id.
"""

import re
from collections.abc import Iterator

from jobs.redaction.hits import Hit, Places
from jobs.redaction.randomness import looks_random
from jobs.redaction.shapes import follows_escape
from models.common.limits import SHORTEST_SECRET

PRIVATE_ADDRESS = "private-address"
ANCHOR = b"/runs/"
HEX_RUN = rb"[0-9a-fA-F]{24}"

_BUILD = re.compile(rb"[rR]%s(?![-_]?[A-Za-z0-9])(?=((?:\.[A-Za-z0-9-]+){0,9}(?::\d+)?))" % HEX_RUN)
_ASSET_EXTENSION = re.compile(rb"\.(?:png|jpe?g|gif|webp|svg|m?js|css|json|wav|ogg|mp[34]|glb|bin)")
_SCHEME = re.compile(rb"(?i)(?:https?:)?//\Z")
_PART_OF_A_NAME = re.compile(rb"(?:[A-Za-z0-9][-_]?|\\)\Z")
_RUN_FILE = re.compile(
    rb"""(?x) /runs/(?P<id>[A-Za-z0-9][\w.-]{0,127})/
    (?:archive\.tar\.gz | tree\.tar | raw\.jsonl | events\.jsonl
      | (?:proof|validation|asset)/[\w.%~+@-]*[\w%]) (?![\w-]|[./]\w)
    (?:\?(?:[\w=%-]+&(?:amp;)?){0,4}key=(?P<key>\w+))?"""
)
_ORIGIN = re.compile(
    rb"""(?x) (?:https?:)?//[\w.:\[\]-]+\Z                  # with a scheme
    | (?<![\w./-])(?:[\w.-]+|\[[\w:]+\]):\d+\Z              # with a port
    | (?<![\w./-])(?:localhost|(?:[\w-]+\.)+(?:[a-z]{2,}|\d+))\Z"""
)
_RELATIVE_ROOT = re.compile(rb"(?:/?\.\./)*\.\.\Z|(?<![\w.}/$~*@+-])\Z")
_ORIGIN_REACH = 256


def find_addresses(data: bytes, anchors: Places, artifacts_path: bytes) -> Iterator[Hit]:
    """Yield a hit for each private URL in `data`.

    `anchors` says where a quick first search found `ANCHOR` or `HEX_RUN`. `artifacts_path` is the
    path under which the artifact service serves private files.
    """
    for position, anchor in anchors:
        if anchor == ANCHOR and (match := _RUN_FILE.match(data, position)):
            yield from _private_file(match, artifacts_path)
        elif anchor == HEX_RUN:
            for match in _BUILD.finditer(data):
                yield from _private_build(match)


def _private_build(match: re.Match[bytes]) -> Iterator[Hit]:
    data, start = match.string, match.start()
    before = data[max(0, start - len(b"https://")) : start]
    if _PART_OF_A_NAME.search(before) and not follows_escape(data, start):
        return
    scheme = _SCHEME.search(before)
    if scheme or not _ASSET_EXTENSION.fullmatch(match[1]):
        yield Hit(start - len(scheme[0] if scheme else b""), match.end(1), PRIVATE_ADDRESS)
        yield Hit(*match.span(), PRIVATE_ADDRESS, match[0].lower())


def _private_file(match: re.Match[bytes], artifacts_path: bytes) -> Iterator[Hit]:
    """Yield hits for the URL of a run's file, and for its access key.

    A `/runs/` in the middle of a longer path belongs to another site, unless the URL has a key.
    """
    data, position = match.string, match.start()
    before = data[max(0, position - _ORIGIN_REACH) : position].removesuffix(artifacts_path)
    prefix = len(artifacts_path) if data.endswith(artifacts_path, 0, position) else 0
    root = _ORIGIN.search(before)
    # A game may number its own runs.
    if root is None and not (match["id"].isdigit() and len(match["id"]) < SHORTEST_SECRET):
        root = _RELATIVE_ROOT.search(b"" if follows_escape(data, position) else before)
    if root or match["key"]:
        yield Hit(position - prefix - len(root[0] if root else b""), match.end(), PRIVATE_ADDRESS)
    if match["key"] and looks_random(match["key"]):
        yield Hit(*match.span("key"), PRIVATE_ADDRESS, match["key"])
