"""The base64 inside text: the payloads of data URIs, and `sk-` keys that were encoded alone."""

import binascii
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote_from_bytes

from jobs.redaction.streams import Stream, chunks, read_at, run_of

_ENCODED_SK = b"c2st"
ANCHORS = (b";base64", b"; base64", b";BASE64", b"%3Bbase64", b"%3bbase64", _ENCODED_SK)

_COMMA = re.compile(rb",|%2[Cc]")
_ESCAPED = rb"%(?:2[BbFf]|3[Dd])|\\{1,4}(?:/|u00(?:2[BbFf]|3[Dd]))"
_LINE_BREAK = rb"(?:\r?\n|(?:\\r)?\\n|&#10;| )[ \t]{0,32}+"
_NEXT_LINE = rb"(?=(?:[A-Za-z0-9+/=]{4}){1,19}+(?:[\"')<\r\n\\&]| [A-Za-z0-9+/]{2}|\Z))"
_RUN = re.compile(rb"(?:[A-Za-z0-9+/=]++|%s)*+" % _ESCAPED)
_WRAPPED_RUN = re.compile(
    rb"(?:[A-Za-z0-9+/=]++|(?<=[A-Za-z0-9+/]{60})%s%s)*+" % (_LINE_BREAK, _NEXT_LINE)
)
_WRAPPED_START = re.compile(rb"(?:[A-Za-z0-9+/]{4}){15,19}+%s%s" % (_LINE_BREAK, _NEXT_LINE))
_SPELLED_OUT = re.compile(rb"(?:%|\\+u00)(\w\w)|\\[rn]|&#10;")


def starts(data: bytes, anchors: Iterable[tuple[int, bytes]]) -> Iterator[int]:
    for position, anchor in anchors:
        if anchor == _ENCODED_SK:
            if data[position - 1 : position] in b"\"'`=: \n":
                yield position
        elif anchor in ANCHORS and (comma := _COMMA.match(data, position + len(anchor))):
            yield comma.end()


class Base64Run:
    """The run that begins at `start`. Its `end` is known once `decode` is exhausted."""

    def __init__(self, source: Stream, start: int) -> None:
        self._source = source
        self._start = self.end = start
        self._percent_encoded = False

    def decode(self) -> Iterator[bytes]:
        wrapped = _WRAPPED_START.match(read_at(self._source, self._start, 256))
        pending = b""
        for piece in run_of(_WRAPPED_RUN if wrapped else _RUN, self._source, self._start):
            self.end += len(piece)
            self._percent_encoded |= b"%" in piece
            if b"%" in piece or b"\\" in piece or b"&" in piece:
                piece = _SPELLED_OUT.sub(lambda m: binascii.unhexlify(m[1] or b""), piece)
            pending += piece.translate(None, b"\\= \t\r\n")
            whole = len(pending) - len(pending) % 4
            yield binascii.a2b_base64(pending[:whole])
            pending = pending[whole:]
        if len(pending) > 1:
            yield binascii.a2b_base64(pending + b"==")

    def encode(self, content: Stream) -> Iterator[bytes]:
        pending = b""
        for chunk in chunks(content):
            pending += chunk
            whole = len(pending) - len(pending) % 3
            yield self._spell(pending[:whole])
            pending = pending[whole:]
        yield self._spell(pending)

    def _spell(self, data: bytes) -> bytes:
        encoded = binascii.b2a_base64(data, newline=False)
        return quote_from_bytes(encoded, safe="").encode() if self._percent_encoded else encoded
