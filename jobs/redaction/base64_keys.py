"""Finds keys in base64 that nothing announces, as in `atob("…")` or a Basic auth header."""

import re
from collections.abc import Callable, Iterator

from jobs.redaction import base64_runs, tokens
from jobs.redaction.base64_runs import DIGIT
from jobs.redaction.escapes import Unescaped
from jobs.redaction.hits import Anchors, Hit
from jobs.redaction.sniffing import count_controls

_ANCHORS = Anchors(form for anchor in tokens.ANCHORS for form in base64_runs.forms(anchor))
# What follows the anchor of a key is ASCII. In a blob, few such quads stand in a row.
_ASCII_QUADS = re.compile(rb"(?:[I-Za-f][C-HS-Xi-nyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589].){3}")
_ASCII_REACH = 20
_CONTEXT_DIGITS = 64
_LAST_DIGITS = re.compile(rb"%s*+\Z" % DIGIT)

_IS_DIGIT = bytes(bool(re.match(DIGIT, bytes([byte]))) for byte in range(256))
_LINE_OF_DIGITS = b"\1" * base64_runs.SHORTEST_LINE
# Every sixth byte is enough to rule out such a line in nearly all of a media file.
_STRIDE = 6


def may_be_in(data: bytes) -> bool:
    return _ANCHORS.occur_in(data) or _LINE_OF_DIGITS in data.translate(_IS_DIGIT)


def find_encoded(data: bytes, search: Callable[[bytes], list[Hit]]) -> Iterator[tuple[int, Hit]]:
    """Yield each key that `search` finds once decoded, after a place to start decoding for it."""
    end = 0
    for lead in _leads(data):
        if lead < end:
            continue
        before = _LAST_DIGITS.search(data, max(end, lead - _CONTEXT_DIGITS), lead)
        start = before.start() if before else lead
        end = base64_runs.run_end(data, start)
        digits = Unescaped(data[start:end], base64_runs.NOT_A_DIGIT, base64_runs.digit_for)
        for first, key_start, key_end, kind in _in_digits(digits.text, search):
            yield (
                start + digits.locate(first),
                Hit(start + digits.locate(key_start), start + digits.locate(key_end - 1) + 1, kind),
            )


def _in_digits(
    digits: bytes, search: Callable[[bytes], list[Hit]]
) -> Iterator[tuple[int, int, int, str]]:
    # What stands before the base64, such as a path, is not told from it, so any quad may be first.
    for shift in range(4):
        decoded = base64_runs.decode(digits[shift:])
        for hit in search(decoded):
            first = _back_up(digits, shift + hit.start // 3 * 4)
            yield first, shift + hit.start * 4 // 3, shift + (hit.end * 4 + 2) // 3, hit.kind


def _back_up(digits: bytes, start: int) -> int:
    """Take in the text before a key, by which it is judged, but no end of a path or a name."""
    earliest = max(4, start - _CONTEXT_DIGITS)
    while start >= earliest:
        quad = digits[start - 4 : start]
        decoded = base64_runs.decode(quad)
        if count_controls(decoded) or not (decoded.isascii() or quad.isalnum()):
            break
        start -= 4
    return start


def _leads(data: bytes) -> list[int]:
    anchored = (
        position
        for position, _ in _ANCHORS.find(data)
        if _ASCII_QUADS.search(data, position, position + _ASCII_REACH)
    )
    return sorted([*anchored, *_wrapped_lines(data)])


def _wrapped_lines(data: bytes) -> Iterator[int]:
    """A line break may cut an anchor, so wrapped base64 is decoded whatever it holds."""
    if not data.isascii() and _LINE_OF_DIGITS[::_STRIDE] not in data[::_STRIDE].translate(
        _IS_DIGIT
    ):
        return
    # Several times faster than a pattern, which would try each letter as the start of a line.
    mask = data.translate(_IS_DIGIT)
    start = mask.find(_LINE_OF_DIGITS)
    while start >= 0 and (end := mask.find(0, start)) >= 0:
        if base64_runs.is_wrapped(data, start):
            yield start
        start = mask.find(_LINE_OF_DIGITS, end)
