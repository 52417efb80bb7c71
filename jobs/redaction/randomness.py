"""Tells the random part of a key from names and placeholders, which people write in words."""

import re
from collections.abc import Iterator
from itertools import compress, groupby, pairwise
from math import log2
from string import ascii_lowercase, ascii_uppercase

_LETTERS = b"abcdefghijklmnopqrstuvwxyz "
# For each letter, -log2 of the chance that each of `_LETTERS` follows it, as a hex digit up to 12.
# A space is the edge of a word. Counted over the words in Python's standard library.
_ROWS = {
    "a": "a545975b5b6343c5b34366776a6",
    "b": "3656389a45a26846b446399b584",
    "c": "3a5839935c4479289563589b7c4",
    "d": "5786288a39a69759b65758997c1",
    "e": "584366697b955386733496758a2",
    "f": "497644892ab48837a4554b9a6c3",
    "g": "5a892a644cb57568c457599ca91",
    "h": "399829b93c966839c5746cac7c3",
    "i": "5545555c9c845246a543c5c6c67",
    "j": "3c6828cc5c6ccc26c8582ccc7c3",
    "k": "5777286c3c85a5779737785c7c2",
    "l": "3875279a3b939837c855589c4b3",
    "m": "359729aa3c875843c9575bcc8c3",
    "n": "484446385a778657a843669c8b3",
    "o": "7654866a6b644254c35545589a5",
    "p": "398738964c839934a3545a8b5c3",
    "q": "77c78cc7ccc6c7c8c66c1c7ccc4",
    "r": "3865276a3c765647c544678c6c3",
    "s": "5a5837954b7678559943498b6c2",
    "t": "496728a43c967847c4455989692",
    "u": "5456466c5ca34374c333aac9cc6",
    "v": "287b18bb3ccc795ac78aac8aac4",
    "w": "388638a43cc69449c4479a78cc3",
    "x": "564636973ca66873c8638885682",
    "y": "8768588a5cc65564c744b76c781",
    "z": "3cc716cc3cc78848c9869ccc774",
    " ": "45344455487545548434565889c",
}
_PAIR_BITS = {
    (ord(first), second): int(bits, 16)
    for first, row in _ROWS.items()
    for second, bits in zip(_LETTERS, row, strict=True)
}
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_CLASSES = ((re.compile(rb"[a-z]"), 26), (re.compile(rb"[A-Z]"), 26), (re.compile(rb"[0-9]"), 10))
_BITS_PER_JOIN = 2
_BITS_PER_NUMBER = 2
_BITS_PER_DIGIT = 4
# Names have years and sizes, but few longer numbers.
_USUAL_DIGITS = 4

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
# A stretch of words inside a secret must be this much likelier as a name than as a draw.
_BITS_OF_A_PHRASE = -8
_SHORTEST_PHRASE = 8
_SEQUENCE = re.compile(
    "|".join(
        row[first : first + 8]
        for row in (ascii_lowercase, ascii_uppercase, "01234567890", "qwertyuiop", "QWERTYUIOP")
        for first in range(len(row) - 7)
    ).encode()
    + rb"|(\w)\1{7}"
)


def looks_random(text: bytes) -> bool:
    """Whether most of `text` was drawn at random. An alphabet or a placeholder was not."""
    return 2 * noise(_SEQUENCE.sub(b"-", text)) >= len(text) > 0 and not is_placeholder(text)


def reads_as_words(text: bytes) -> bool:
    """Whether `text` is likelier as words than as a draw. This suits text with many symbols."""
    return _odds(_SEGMENT.findall(text), text) <= 0


def find_predictable(secret: bytes) -> Iterator[tuple[int, int]]:
    """Yield the spans of `secret` that other text may hold too: phrases, alphabets and repeats."""
    for first in range(len(secret)):
        if sequence := _SEQUENCE.match(secret, first):
            yield sequence.span()
    for is_random, group in groupby(_SEGMENT.finditer(secret), lambda each: _is_random(each[0])):
        words = list(group)
        start, end = words[0].start(), words[-1].end()
        if is_random or end - start < _SHORTEST_PHRASE:
            continue
        needed = 0 if end - start > len(secret) - _SHORTEST_PHRASE else _BITS_OF_A_PHRASE
        if _odds([word[0] for word in words], secret) < needed:
            yield start, end


def noise(text: bytes) -> int:
    """Count the characters of `text` that lie in runs that do not read as words."""
    segments = _SEGMENT.findall(_FILLER.sub(b"-", text))
    found = sum(map(len, filter(_is_random, segments)))
    whole = sum(map(len, segments)) + len(segments) - 1
    return whole if found < whole <= _LONGEST_NAME and _is_one_draw(segments) else found


def is_placeholder(text: bytes) -> bool:
    """Whether `text` only marks where a key would go, as in `xxxxxxxx` or `your-key-here`."""
    if b"EXAMPLE" in text:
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
    return _bits_as_name(segment) - _bits_per_draw(segment) * len(segment) > needed


def _is_one_draw(segments: list[bytes]) -> bool:
    """Whether the separators fell by chance, cutting a key into bits too short to judge alone."""
    if len(segments) < 2:
        return False
    joined = b"".join(segments)
    per_draw = _bits_per_draw(joined)
    odds = [_bits_as_name(segment) - per_draw * len(segment) for segment in segments]
    if any(bits < _BITS_OF_A_WORD for bits in compress(odds, map(_WORD.fullmatch, segments))):
        return False
    one_case = joined in (joined.lower(), joined.upper())
    toll = _BITS_PER_SEGMENT_IN_ONE_CASE if one_case else _BITS_PER_SEGMENT
    return sum(odds) - toll * len(odds) > _BITS_FOR_LONG


def _odds(segments: list[bytes], whole: bytes) -> float:
    """Return by how many bits a draw from the characters of `whole` explains `segments` better."""
    if not segments:
        return 0
    runs = [run for segment in segments for run in segment.split(b"-")]
    return sum(map(_bits_as_name, runs)) - _bits_per_draw(whole) * sum(map(len, runs))


def _bits_as_name(run: bytes) -> int:
    """-log2 of the chance that a name made of words and numbers is spelled like `run`."""
    pieces = _PIECE.findall(run)
    bits = _BITS_PER_JOIN * (len(pieces) - 1)
    for piece in pieces:
        if piece.isdigit():
            bits += _BITS_PER_NUMBER + _BITS_PER_DIGIT * len(piece)
            bits += _BITS_PER_DIGIT * max(0, len(piece) - _USUAL_DIGITS)
        else:
            bits += sum(map(_PAIR_BITS.__getitem__, pairwise(b" %s " % piece.lower())))
    # Beside lower case, names have few letters in runs of capitals.
    return bits if run.isupper() else bits + sum(map(len, filter(bytes.isupper, pieces)))


def _bits_per_draw(run: bytes) -> float:
    """What one character costs if all are drawn evenly from the classes that `run` uses."""
    return log2(sum(count for members, count in _CLASSES if members.search(run)))
