"""Finds secrets that a stream of events spreads over several of its strings."""

import re
from base64 import b64decode, b64encode
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from jobs.redaction.finder import SEPARATOR, Finder
from jobs.redaction.hits import Hit, splice, to_bytes
from jobs.redaction.streams import is_media
from models.common.limits import MIB
from models.rules.reports import MARKER

Event = dict[str, Any]
_Note = Callable[[Hit], None]

_WINDOW_EVENTS = 4096
_WINDOW_BYTES = 2 * MIB
# Fields that say what an event is, which stream it belongs to, and when it happened.
_LABEL = re.compile(r"(?i:type|kind|role|stream|channel|source|level|event|name)$")
_ID = re.compile(r"(?:^|_)(?:id|uuid|index)$|Id$|ID$|Index$")
_TIME = re.compile(r"^(?:timestamp|time|ts|at)$|_at$|At$")
_BASE64 = re.compile(r"[A-Za-z0-9+/]++={0,2}")


@dataclass
class _Text:
    """A string in the copy of an event, and the streams of text that it may be a part of."""

    parent: Any
    key: str | int
    path: tuple[str, ...]
    data: bytes
    is_base64: bool
    streams: tuple[Hashable, ...] = ()
    # The spans to take out, each with what replaces it.
    edits: list[tuple[int, int, bytes]] = field(default_factory=list)

    def write_back(self) -> None:
        if self.edits:
            text = splice(self.data, self.edits)
            text = b64encode(text) if self.is_base64 else text
            self.parent[self.key] = text.decode(errors="surrogatepass")


class _HeldEvent:
    def __init__(self, event: Event, *, in_base64: bool) -> None:
        self._in_base64 = in_base64
        self.texts: list[_Text] = []
        self._labels: list[object] = []
        self._ids: list[object] = []
        self.event: Event = self._copy(event, ())
        labels, ids = tuple(self._labels), tuple(self._ids)
        for text in self.texts:
            # Harnesses differ in what tells a stream from those in between, so each way is tried.
            text.streams = (None, text.path, (text.path, labels), (text.path, labels, ids))
        self.size = sum(len(text.data) for text in self.texts)

    def _copy(self, value: Any, path: tuple[str, ...]) -> Any:
        copy: Any = dict(value) if isinstance(value, dict) else list(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            name = key if isinstance(key, str) else ""
            if isinstance(item, dict | list | tuple):
                copy[key] = self._copy(item, (*path, name))
            elif _LABEL.search(name):
                self._labels.append(item)
            elif _ID.search(name):
                self._ids.append(item)
            elif isinstance(item, str) and not _TIME.search(name):
                data = _decode(item) if self._in_base64 else to_bytes(item)
                if data:
                    self.texts.append(_Text(copy, key, (*path, name), data, self._in_base64))
        return copy


def _decode(text: str) -> bytes:
    """Return the output that a harness sent as a chunk of base64, or nothing if `text` is none."""
    data = b64decode(text) if len(text) % 4 == 0 and _BASE64.fullmatch(text) else b""
    return b"" if is_media(data) else data


def remove_spread_secrets(events: Iterable[Event], finder: Finder, note: _Note) -> Iterator[Event]:
    """Yield copies of `events`. A secret's first string gets the marker, and the rest lose theirs.

    A secret that lies within one plain string is left for the caller.
    """
    decoded = _search((_HeldEvent(event, in_base64=True) for event in events), finder, note)
    return _search((_HeldEvent(event, in_base64=False) for event in decoded), finder, note)


def _search(events: Iterable[_HeldEvent], finder: Finder, note: _Note) -> Iterator[Event]:
    window: list[_HeldEvent] = []
    size = 0
    for event in events:
        window.append(event)
        size += event.size
        if len(window) >= _WINDOW_EVENTS or size >= _WINDOW_BYTES:
            # The last quarter stays, since a secret in it may go on in events that are yet to come.
            ready = len(window) * 3 // 4
            yield from _release(window, ready, finder, note)
            del window[:ready]
            size = sum(held.size for held in window)
    yield from _release(window, len(window), finder, note)


def _release(window: list[_HeldEvent], ready: int, finder: Finder, note: _Note) -> Iterator[Event]:
    texts = [text for held in window for text in held.texts]
    ready_texts = sum(len(held.texts) for held in window[:ready])
    streams: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, text in enumerate(texts):
        for stream in text.streams:
            streams[stream].append(number)
    found = [
        spread
        for numbers in dict.fromkeys(map(tuple, streams.values()))
        if (len(numbers) > 1 or texts[numbers[0]].is_base64) and numbers[0] < ready_texts
        for spread in _find_spread(texts, numbers, finder)
    ]
    # Several streams may show the same secret, or a part of it. The best of them counts.
    found.sort(key=lambda spread: (not spread[0].is_known, sum(a - b for _, a, b in spread[1])))
    for hit, spans in found:
        if spans[0][0] < ready_texts:
            _take_out(hit, [(texts[number], start, end) for number, start, end in spans], note)
    for held in window[:ready]:
        for text in held.texts:
            text.write_back()
        yield held.event


def _find_spread(
    texts: list[_Text], numbers: tuple[int, ...], finder: Finder
) -> Iterator[tuple[Hit, list[tuple[int, int, int]]]]:
    """Yield each hit that spans several texts, with each text's number and its share of the hit."""
    parts = [texts[number].data for number in numbers]
    starts = list(accumulate((len(part) + len(SEPARATOR) for part in parts), initial=0))
    for hit in finder.find_across(SEPARATOR.join(parts)):
        first, last = (bisect_right(starts, at) - 1 for at in (hit.start, hit.end - 1))
        # The name of a value may stand in an earlier event than the whole of the value.
        is_left = first == last and not texts[numbers[first]].is_base64
        alone = finder.find(parts[first]).keys if is_left else []
        if not any(key.start < hit.end - starts[first] <= key.end for key in alone):
            spans = [
                (numbers[i], max(0, hit.start - starts[i]), min(len(parts[i]), hit.end - starts[i]))
                for i in range(first, last + 1)
            ]
            yield hit, spans


def _take_out(hit: Hit, spans: list[tuple[_Text, int, int]], note: _Note) -> None:
    taken = (a < end and start < b for text, start, end in spans for a, b, _ in text.edits)
    if any(taken):
        return
    note(hit)
    for index, (text, start, end) in enumerate(spans):
        text.edits.append((start, end, b"" if index else MARKER.encode()))
