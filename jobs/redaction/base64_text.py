"""Base64 inside text: where a run starts and ends, which keys it holds, and how it is rewritten."""

import binascii
import re
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote_from_bytes

from jobs.redaction import context, shapes
from jobs.redaction.hits import Hit, Places, View
from jobs.redaction.streams import Stream, chunks, count_controls, read_at, run_of

_LABELS = (b";base64", b"; base64", b";BASE64", b"%3Bbase64", b"%3bbase64")
_DIGIT = rb"[\w+/-]"
_SHORTEST_LINE = 60
_NOT_A_DIGIT = re.compile(rb"(?:%|\\+u00)(\w\w)|\\[rn]|&#10;|\\+|[=\s]+")

_COMMA = re.compile(rb"(?:url|URL)?(?:,|%2[Cc])")
# The dashes that close an HTML comment are no digits.
_DIGITS = rb"[A-Za-z0-9+/]++|(?!-->)[-_]"
_ESCAPED = rb"%2[BbFf]|\\{1,4}(?:/|u002[BbFf])"
_PADDING = rb"(?>(?:=|%3[Dd]|\\{1,4}u003[Dd])*)"
_LINE_BREAK = rb"(?:\r?\n|(?:\\r)?\\n|&#10;| )[ \t]{0,32}+"
# Whole quads up to the end of a line or a string, or up to padding.
_LINE_END = rb"""%s{2}(?:["'`)\]},;<\r\n\\&]| %s{2}|\Z)|==|%s=(?![\w$])""" % (
    _DIGIT,
    _DIGIT,
    _DIGIT,
)
_NEXT_LINE = rb"(?=(?:%s{4}){0,19}%s{2}(?:%s))" % (_DIGIT, _DIGIT, _LINE_END)
_WRAP = rb"(?<=%s{%d})%s%s" % (_DIGIT, _SHORTEST_LINE, _LINE_BREAK, _NEXT_LINE)
_RUN = re.compile(rb"(?>(?:%s|%s)*)%s" % (_DIGITS, _ESCAPED, _PADDING))
_WRAPPED_RUN = re.compile(rb"(?>(?:%s|%s|%s)*)%s" % (_DIGITS, _ESCAPED, _WRAP, _PADDING))
_FIRST_LINE = re.compile(rb"%s{0,80}+(?<!%s{81})%s" % (_DIGIT, _DIGIT, _WRAP))
_CONTEXT_BYTES = 256
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_TO_URL_SAFE = bytes.maketrans(b"+/", b"-_")

# What follows the anchor of a key is ASCII. In a blob, few such quads stand in a row.
_ASCII_QUADS = re.compile(rb"(?:[I-Za-f][C-HS-Xi-nyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589].){3}")
_ASCII_REACH = 20
_CONTEXT_DIGITS = 64
_LAST_DIGITS = re.compile(rb"%s*+\Z" % _DIGIT)


def payload_starts(data: bytes, anchors: Places) -> Iterator[int]:
    """Where the base64 of each data URI starts."""
    for position, anchor in anchors:
        if anchor in _LABELS and (comma := _COMMA.match(data, position + len(anchor))):
            yield comma.end()


def _is_wrapped(data: bytes, start: int) -> bool:
    """Whether the run at `start` goes on after the end of its line."""
    return _FIRST_LINE.match(data, start) is not None


def _run_end(data: bytes, start: int) -> int:
    match = (_WRAPPED_RUN if _is_wrapped(data, start) else _RUN).match(data, start)
    return match.end() if match else start


def _digit_for(match: re.Match[bytes]) -> bytes:
    """The digit that a match of `_NOT_A_DIGIT` spells out, if it does."""
    return binascii.unhexlify(match[1] or b"").strip(b"=")


def decode(digits: bytes) -> bytes:
    """Decode digits of either alphabet, however many there are."""
    usable = digits[:-1] if len(digits) % 4 == 1 else digits
    return binascii.a2b_base64(usable.translate(_FROM_URL_SAFE) + b"==")


def forms(value: bytes) -> Iterator[bytes]:
    """The digits that `value` alone decides, at each of three offsets in encoded data."""
    for offset in range(3):
        encoded = binascii.b2a_base64(bytes(offset) + value)
        yield encoded[(0, 2, 3)[offset] : (offset + len(value)) * 4 // 3]


class Base64Run:
    """The run that begins at `start`. Its `end` and alphabet are known once it is decoded."""

    def __init__(self, source: Stream, start: int) -> None:
        self._source = source
        self.start = self.end = start
        behind = min(start, _CONTEXT_BYTES)
        context = read_at(source, start - behind, behind + _CONTEXT_BYTES)
        self._pattern = _WRAPPED_RUN if _is_wrapped(context, behind) else _RUN
        self._label = context[:behind].lower().replace(b"%2c", b",")
        self._url_safe = self._label.endswith(b"base64url,")
        self._percent_encoded = self._padded = False
        self._digit_count = 0

    @property
    def is_opaque(self) -> bool:
        """Whether what looks like a key among the digits is chance. In base64url it may be one."""
        return self._label.endswith(b"base64,") and not self._url_safe

    def decode(self) -> Iterator[bytes]:
        return map(decode, _in_multiples(4, self._digits()))

    def encode(self, content: Stream) -> Iterator[bytes]:
        """Spell `content` as the run was spelled, but on one line."""
        unpadded = not self._padded and (self._url_safe or self._digit_count % 4)
        for piece in _in_multiples(3, chunks(content)):
            encoded = binascii.b2a_base64(piece, newline=False).translate(
                _TO_URL_SAFE if self._url_safe else None, b"=" if unpadded else b""
            )
            yield quote_from_bytes(encoded, safe="").encode() if self._percent_encoded else encoded

    def _digits(self) -> Iterator[bytes]:
        for piece in run_of(self._pattern, self._source, self.start):
            self.end += len(piece)
            self._percent_encoded |= b"%" in piece
            self._padded = piece.endswith((b"=", b"%3D", b"%3d", b"u003D", b"u003d"))
            self._url_safe |= b"-" in piece or b"_" in piece
            if b"%" in piece or b"\\" in piece or b"&" in piece:
                piece = _NOT_A_DIGIT.sub(_digit_for, piece)
            digits = piece.translate(None, b"= \t\r\n")
            self._digit_count += len(digits)
            yield digits


def _in_multiples(size: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Cut `pieces` anew, so that the length of all but the last is a multiple of `size`."""
    pending = b""
    for piece in pieces:
        pending += piece
        whole = len(pending) - len(pending) % size
        yield pending[:whole]
        pending = pending[whole:]
    yield pending


_KEY_ANCHORS = dict.fromkeys(
    form for anchor in (*shapes.ANCHORS, *context.ANCHORS_IN_BASE64) for form in forms(anchor)
)
ANCHORS = (*_LABELS, *_KEY_ANCHORS)
LONG_RUN = rb"%s{%d}" % (_DIGIT, _SHORTEST_LINE)
# Looking for a line in a mask of the digits is many times faster than a pattern for it.
_IS_DIGIT = bytes(bool(re.match(_DIGIT, bytes([byte]))) for byte in range(256))
_END_OF_LINE = b"\1" * _SHORTEST_LINE + b"\0"


def find_encoded(
    data: bytes, anchors: Places, search: Callable[[View], list[Hit]]
) -> Iterator[tuple[int, Hit]]:
    """Yield each key that `search` finds in decoded base64, after a place to start decoding."""
    end = 0
    for lead in sorted(_leads(data, anchors)):
        if lead < end:
            continue
        before = _LAST_DIGITS.search(data, max(end, lead - _CONTEXT_DIGITS), lead)
        start = before.start() if before else lead
        end = _run_end(data, start)
        digits = View(data).part(start, end).replacing(_NOT_A_DIGIT, _digit_for)
        for first, hit in _in_digits(digits.text, search):
            yield digits.span(first, first + 1)[0], digits.trace(hit)


def _in_digits(digits: bytes, search: Callable[[View], list[Hit]]) -> Iterator[tuple[int, Hit]]:
    # What stands before the base64, such as a path, is not told from it, so any quad may be first.
    for shift in range(4):
        for hit in search(View(decode(digits[shift:]))):
            first = _back_up(digits, shift + hit.start // 3 * 4)
            start, end = shift + hit.start * 4 // 3, shift + (hit.end * 4 + 2) // 3
            yield first, hit._replace(start=start, end=end, width=1)


def _back_up(digits: bytes, start: int) -> int:
    """Take in the text before a key, by which it is judged, but no end of a path or a name."""
    earliest = max(4, start - _CONTEXT_DIGITS)
    while start >= earliest:
        quad = digits[start - 4 : start]
        decoded = decode(quad)
        if count_controls(decoded) or not (decoded.isascii() or quad.isalnum()):
            break
        start -= 4
    return start


def _leads(data: bytes, anchors: Places) -> Iterator[int]:
    for position, anchor in anchors:
        if anchor in _KEY_ANCHORS and _ASCII_QUADS.search(data, position, position + _ASCII_REACH):
            yield position
        elif anchor == LONG_RUN:
            # A line break may cut an anchor, so wrapped base64 is decoded whatever it holds.
            mask, start = data.translate(_IS_DIGIT), -1
            while (start := mask.find(_END_OF_LINE, start + 1)) >= 0:
                if _is_wrapped(data, start):
                    yield start
