"""Runs every search over a text: as it stands, and with its escapes and control codes undone."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from jobs.redaction import addresses, base64_text, context, shapes
from jobs.redaction.hits import LINE_WRAP, Anchors, Hit, Places, View, merge, to_bytes, widen
from jobs.redaction.known import KnownSecrets, strip_for_search
from jobs.redaction.randomness import looks_random

# No UTF-8 text has this byte.
SEPARATOR = b"\xff"

# The escapes and control codes that may hide a key, a name or an address from the plain search.
# Binary data has control bytes everywhere, so they count only beside text.
_DISGUISE = rb"""(?x) %(?i:1b|2[2bdef]|3[ad]|4[01]|5f|61) | &\#[1-4] | &\#x[12] | &quot; | &sol;
    | \\u00[0-59] | \\u250[23] | \\u2551 | \\u\{1[bB] | \\/runs | :\\/\\/ | \\x(?i:1b|2d|5f|41)
    | \\033 | \\33\[ | \\E\[ | (?:\\e|\^\[)[\[\](78] | \xe2\x90\x9b | \xe2\x80\x8b
    | [\x1b\x9b\x08\x0f][\x20-~\x07\x08\x1b\r\n\xc2\x9b]{12}
    | [\x20-~\x07\x08\x1b\r\n\xc2\x9b]{12}[\x1b\x9b\x08\x0f]"""
_ESCAPE = re.compile(
    rb"""(?=[%\\^&\xe2])(?:(?:%|\\x)(?P<byte>[0-9A-Fa-f]{2})
    | (?P<json>\\u[Dd][89ABab][0-9A-Fa-f]{2}\\u[0-9A-Fa-f]{4}|\\u[0-9A-Fa-f]{4}|\\[nrtb"/\\])
    | (?P<terminator>\^\[\\\\?)
    | (?P<escape>\\0?33|\\u\{1[Bb]\}|(?:\\[eE]|\^\[)(?=[][()\\=>78MP_])|\xe2\x90\x9b)
    | (?P<bell>\\a|\\007|\^G)
    | &(?:\#\d{1,6}|\#[xX][0-9A-Fa-f]{1,5}|[a-z]{2,6});)""",
    re.VERBOSE,
)
_DEEPEST_ESCAPE = 3
# The sequences of ECMA-48, and other characters that a terminal does not show.
_CONTROL_CODE = re.compile(
    rb"""[ -~]\x08 | (?=[^ -~])(?:(?:\x1b\[|\xc2?\x9b)[0-?]*[ -/]*[@-~]
    | (?:\x1b[]PX^_]|\xc2[\x90\x9d-\x9f])[^\x07\x1b\n]{0,2048}?(?:\x07|\x1b\\|\xc2\x9c)
    | \x1b[ -/]*[0-~] | [\0-\x06\x0e\x0f\x7f]+ | \xe2\x80[\x8b-\x8d] | \xc2\xad)""",
    re.VERBOSE,
)
_ESCAPE_REACH = 1024
_CONTEXT_BYTES = 64

_WIDE_RUNS = {
    2: re.compile(rb"(?:[\t-~]\0){7,}[\t-~]?"),
    4: re.compile(rb"(?:[\t-~]\0\0\0){7,}[\t-~]?"),
}
_WIDE_ANCHORS = {widen(anchor, width) for anchor in shapes.ANCHORS for width in _WIDE_RUNS}
_ANCHORS = Anchors(
    [*shapes.ANCHORS, *context.ANCHORS, *base64_text.ANCHORS, addresses.ANCHOR, *_WIDE_ANCHORS],
    patterns=[*context.PATTERNS, _DISGUISE],
    runs=[addresses.HEX_RUN, base64_text.LONG_RUN],
)

_TOKEN = re.compile(rb"[\w+/.=-]{0,8192}+")
_LINE_WRAP = re.compile(LINE_WRAP)
_FIRST_LINE = re.compile(rb"[\w+/.-]{1,256}+(?=[\r\n\\ |\xe2])")
_NEXT_LINE = re.compile(rb"%s([\w+/-][\w+/.-]{0,255}+(?:=+(?![^\s\\]))?)(?![\w=(])" % LINE_WRAP)
_WORDS = re.compile(rb"(?:[A-Z]?[a-z]+|[A-Z]+|\d+)(?:[-_./](?:[A-Z]?[a-z]+|[A-Z]+|\d+))*\.?")
_ASSIGNMENT = re.compile(rb"[A-Z]+_[A-Z_]+\b|[A-Z]{4,}=[^=]")
_HEX = re.compile(rb"[0-9a-f-]{7,}")
_SHORTEST_KEY = 20


class Findings(NamedTuple):
    keys: list[Hit]
    # Where runs of base64 start that have to be decoded to be judged.
    encoded: list[int]


@dataclass(frozen=True)
class Finder:
    known: tuple[KnownSecrets, ...] = ()
    # The path of the artifact service's public URL, where it is not at the root of its host.
    artifacts_path: bytes = b""

    def knowing(self, kinds: Mapping[str, str]) -> "Finder":
        return replace(self, known=(*self.known, KnownSecrets(kinds))) if kinds else self

    def may_find(self, data: bytes) -> bool:
        """Take a quick look, which is false only where `find` would find nothing."""
        return bool(_ANCHORS.find(data) or self._suspects(data))

    def find(self, data: bytes, start: int = 0) -> Findings:
        """Search from `start` on. What lies before it is only context."""
        anchors = _ANCHORS.find(data)
        hits = self._in_all_views(View(data), anchors)
        runs = list(base64_text.payload_starts(data, anchors))
        # Rewriting a run keeps it valid. Its hits count only if that leaves the key in place.
        if encoded := list(base64_text.find_encoded(data, anchors, self._in_text)):
            runs += [run for run, _ in encoded]
            keys = [key for _, key in encoded]
            hits = [hit for hit in hits if not _is_wrapping(hit, keys)] + keys
        return Findings(
            merge(hit.at(max(start, hit.start), hit.end) for hit in hits if hit.end > start),
            [run for run in runs if run >= start],
        )

    def find_across(self, joined: bytes) -> list[Hit]:
        """Search texts that are joined by `SEPARATOR` as if they were one."""
        return merge(self._in_text(View(joined).replacing(re.compile(SEPARATOR))))

    def _suspects(self, data: bytes) -> list[KnownSecrets]:
        """Return the sets of known secrets of which `data` may hold one."""
        stripped = strip_for_search(data) if self.known else b""
        return [known for known in self.known if known.may_be_in(stripped)]

    def _in_text(self, view: View) -> list[Hit]:
        return self._in_all_views(view, _ANCHORS.find(view.text))

    def _in_all_views(self, view: View, anchors: Places) -> list[Hit]:
        suspects = self._suspects(view.text)
        hits = self._in_view(view, anchors, suspects)
        if b"\0" in view.text and (suspects or any(each in _WIDE_ANCHORS for _, each in anchors)):
            hits = [*self._in_wide_text(view), *hits]
        regions = [(0, len(view.text))] if suspects else _escaped_regions(view.text, anchors)
        for start, end in regions:
            # At the start of a region, what stands before a key is missing.
            first = view.span(start + _CONTEXT_BYTES, end)[0] if start else 0
            for plain in _decodings(view.part(start, end)):
                hits += [hit for hit in self._search(plain) if hit.start >= first]
        return hits

    def _search(self, view: View) -> list[Hit]:
        return self._in_view(view, _ANCHORS.find(view.text), self._suspects(view.text))

    def _in_view(self, view: View, anchors: Places, suspects: list[KnownSecrets]) -> list[Hit]:
        """Return the hits in one view, at their places in the original text."""
        known = [hit for secrets in suspects for hit in secrets.find(view.text)]
        new = self._unknown(view, anchors, {hit.end for hit in known})
        starts = [at for at, anchor in anchors if anchor in shapes.ANCHORS]
        wrapped = [
            joined.trace(hit)
            for joined in _unwrapped(view, sorted([*starts, *(hit.start for hit in new)]))
            for hit in self._unknown(joined, _ANCHORS.find(joined.text), set())
        ]
        return [*map(view.trace, known), *map(self._as_known, [*map(view.trace, new), *wrapped])]

    def _unknown(self, view: View, anchors: Places, ends: set[int]) -> list[Hit]:
        hits = [
            *shapes.find_shaped(view.text, anchors, lambda at: at in ends or view.is_cut(at)),
            *context.find_in_context(view.text, anchors),
            *addresses.find_addresses(view.text, anchors, self.artifacts_path),
        ]
        return [_without_next_text(view, hit) for hit in hits]

    def _as_known(self, hit: Hit) -> Hit:
        for known in self.known:
            hit = known.as_known(hit)
            if hit.kind.startswith(context.NAMED) and any(known.find(hit.kind.encode())):
                hit = hit._replace(kind=context.NAMED)
        return hit

    def _in_wide_text(self, view: View) -> Iterator[Hit]:
        """Yield the keys in UTF-16 or UTF-32 strings, of either byte order, amid other data."""
        for width, pattern in _WIDE_RUNS.items():
            for run in pattern.finditer(view.text):
                for hit in self._search(View(run[0][::width])):
                    first, last = (run.start() + width * at for at in (hit.start, hit.end - 1))
                    yield view.trace(hit.at(first, last + 1)._replace(width=width))


def _is_wrapping(hit: Hit, keys: list[Hit]) -> bool:
    """Whether a hit is a named value that is only the base64 around one of `keys`."""
    return hit.kind.startswith(context.NAMED) and any(hit.start <= k.start < hit.end for k in keys)


def _escaped_regions(data: bytes, anchors: Places) -> Iterator[tuple[int, int]]:
    places = [at for at, each in anchors if each == _DISGUISE]
    first = 0
    for index, place in enumerate(places):
        if index + 1 == len(places) or places[index + 1] - place > 2 * _ESCAPE_REACH:
            token = _TOKEN.match(data, place + _ESCAPE_REACH)
            yield max(0, places[first] - _ESCAPE_REACH), token.end() if token else len(data)
            first = index + 1


def _decodings(view: View) -> Iterator[View]:
    """Yield the text after each step that changes it. A control code may itself hold a key."""
    for depth in range(_DEEPEST_ESCAPE + 1):
        if depth:
            unescaped = view.replacing(_ESCAPE, lambda match: _meaning(match[0], match.lastgroup))
            if unescaped.text == view.text:
                return
            yield (view := unescaped)
        shown = view.replacing(_CONTROL_CODE)
        if shown.text != view.text:
            yield (view := shown)


@lru_cache(maxsize=4096)
def _meaning(escape: bytes, kind: str | None) -> bytes:
    if kind == "byte":
        return bytes([int(escape[-2:], 16)])
    if kind == "terminator":
        return b"\x1b\\"
    if kind == "json":
        return to_bytes(json.loads(b'"%s"' % escape))
    if kind == "escape" or escape.lower() in (b"&#27;", b"&#x1b;"):
        return b"\x1b"
    return b"\a" if kind == "bell" else to_bytes(html.unescape(escape.decode()))


def _unwrapped(view: View, starts: list[int]) -> Iterator[View]:
    """Yield each key that seems to go on after the end of its line, with those lines joined."""
    data, end = view.text, 0
    for start in starts:
        if start < end or (first := _FIRST_LINE.match(data, start)) is None:
            continue
        end = first.end()
        line_start = max(data.rfind(b"\n", 0, start) + 1, start - _CONTEXT_BYTES * 2)
        key, width = first[0], end - line_start
        while (line := _NEXT_LINE.match(data, end)) and len(line[1]) <= width:
            if not shapes.is_whole_key(key + line[1]) and (
                not looks_random(line[1]) or _is_other_text(key, line[1], is_first_cut=True)
            ):
                break
            key, end = key + line[1], line.end()
        if end > first.end():
            yield view.part(line_start, end).replacing(_LINE_WRAP)


def _without_next_text(view: View, hit: Hit) -> Hit:
    """End a key where a control code or the end of an event parted it from other text."""
    key = view.text[hit.start : hit.end]
    start, end = view.span(hit.start, hit.end)
    if end - start == len(key) or key != hit.secret or not _TOKEN.fullmatch(key):
        return hit
    cuts = [at for at in range(1, len(key)) if view.is_cut(hit.start + at)]
    for cut in [] if shapes.is_whole_key(key) else cuts:
        if cut >= _SHORTEST_KEY and _is_other_text(
            key[:cut], key[cut:], is_first_cut=cut == cuts[0]
        ):
            return hit._replace(end=hit.start + cut, secret=key[:cut])
    return hit


def _is_other_text(key: bytes, rest: bytes, *, is_first_cut: bool) -> bool:
    """Whether `rest` is not the rest of `key`. A key that was cut before is likely cut again."""
    if _ASSIGNMENT.match(rest) or (shapes.starts_like_key(rest) and not key.endswith(b".")):
        return True
    if _HEX.fullmatch(key[-12:]):
        return not re.match(rb"[0-9a-f-]+\b", rest) and bool(_WORDS.fullmatch(rest))
    if is_first_cut and (shapes.is_whole_key(key) or _HEX.fullmatch(rest)):
        return True
    is_long_enough = is_first_cut or len(rest) > 4
    return is_long_enough and bool(_WORDS.fullmatch(rest)) and not looks_random(rest)
