"""Tells the random part of a key from names and placeholders, which people write in words."""

import re

_SEGMENT = re.compile(rb"[A-Za-z0-9]{4,}")
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_WORD = re.compile(rb"(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^u]|(.)\1\1))[a-z]{3,20}", re.I)
_HEX = re.compile(rb"[0-9a-f]{12,}", re.I)
_FILLER = re.compile(rb"[xX]{4,}|0{8,}")
_PLACEHOLDER = re.compile(rb"your|here|example|placeholder|replace|change_?-?me|insert", re.I)


def noise(text: bytes) -> int:
    """How many letters and digits of `text` lie in runs that do not read as words."""
    segments = _SEGMENT.findall(_FILLER.sub(b"-", text))
    return sum(len(segment) for segment in segments if not _reads_as_words(segment))


def is_placeholder(text: bytes) -> bool:
    """Whether `text` only marks where a key would go, as in `xxxxxxxx` or `your-key-here`."""
    if text.endswith((b"EXAMPLE", b"EXAMPLEKEY")):
        return True
    if _FILLER.search(text) and len(_FILLER.sub(b"", text).translate(None, b"-_")) < 10:
        return True
    return _PLACEHOLDER.search(text) is not None and noise(text) < 8


def _reads_as_words(segment: bytes) -> bool:
    if segment.isdigit():
        return len(segment) <= 8
    if len(segment) > 64 or _HEX.fullmatch(segment):
        return False
    pieces = _PIECE.findall(segment)
    if len(pieces) > 1 + len(segment) / 4:
        return False
    spelled = b"".join(piece for piece in pieces if _WORD.fullmatch(piece)).lower()
    vowels = len(spelled) - len(spelled.translate(None, b"aeiouy"))
    rare = len(spelled) - len(spelled.translate(None, b"jqxz"))
    if len(segment) >= 16 and (vowels < len(spelled) / 4 or rare > len(spelled) / 8):
        return False
    return len(spelled) >= 0.7 * len(segment)
