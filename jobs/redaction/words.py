"""Tells the random part of a key from names and placeholders, which people write in words."""

import re
from itertools import compress

from jobs.redaction.spelling import bits_as_name, bits_per_draw

_SEGMENT = re.compile(rb"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[A-Za-z0-9]+")
_WORD = re.compile(rb"[A-Za-z]{4,}\d*")
_NUMBER = re.compile(rb"\d{1,8}|\d{1,5}(?:x\d{1,5}){1,2}")
_DIGEST = re.compile(rb"[0-9a-fA-F-]{12,}|\d{9,}")
_FILLER = re.compile(rb"[xX]{4,}|0{8,}")
_PLACEHOLDER = re.compile(rb"your|here|example|placeholder|replace|change_?-?me|insert", re.I)

_LONGEST_NAME = 256
# By how many bits a random draw must explain text better than a name does. Abbreviations are
# short and hard to spell, so short segments need more.
_LONG_SEGMENT = 16
_BITS_FOR_LONG = 4
_BITS_FOR_SHORT = 10
_BITS_OF_A_WORD = -4
# A key in base64url has a separator in about 32 characters, and a key in one case rarely has any.
_BITS_PER_SEGMENT = 3
_BITS_PER_SEGMENT_IN_ONE_CASE = 8


def noise(text: bytes) -> int:
    """How many characters of `text` lie in runs that do not read as words."""
    segments = _SEGMENT.findall(_FILLER.sub(b"-", text))
    found = sum(map(len, filter(_is_random, segments)))
    whole = sum(map(len, segments)) + len(segments) - 1
    return whole if found < whole <= _LONGEST_NAME and _is_one_draw(segments) else found


def is_placeholder(text: bytes) -> bool:
    """Whether `text` only marks where a key would go, as in `xxxxxxxx` or `your-key-here`."""
    if text.endswith((b"EXAMPLE", b"EXAMPLEKEY")):
        return True
    if _FILLER.search(text) and len(_FILLER.sub(b"", text).translate(None, b"-_")) < 10:
        return True
    return _PLACEHOLDER.search(text) is not None and noise(text) < 8


def _is_random(segment: bytes) -> bool:
    if len(segment) < 4 or _NUMBER.fullmatch(segment):
        return False
    if len(segment) > _LONGEST_NAME or _DIGEST.fullmatch(segment):
        return True
    needed = _BITS_FOR_LONG if len(segment) >= _LONG_SEGMENT else _BITS_FOR_SHORT
    return bits_as_name(segment) - bits_per_draw(segment) * len(segment) > needed


def _is_one_draw(segments: list[bytes]) -> bool:
    """Whether the separators fell by chance, cutting a key into bits too short to judge alone."""
    if len(segments) < 2:
        return False
    joined = b"".join(segments)
    per_draw = bits_per_draw(joined)
    odds = [bits_as_name(segment) - per_draw * len(segment) for segment in segments]
    if any(bits < _BITS_OF_A_WORD for bits in compress(odds, map(_WORD.fullmatch, segments))):
        return False
    one_case = joined in (joined.lower(), joined.upper())
    toll = _BITS_PER_SEGMENT_IN_ONE_CASE if one_case else _BITS_PER_SEGMENT
    return sum(odds) - toll * len(odds) > _BITS_FOR_LONG
