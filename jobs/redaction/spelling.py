"""How likely a run of letters and digits is as a name, and how likely as a random draw."""

import re
from itertools import pairwise
from math import log2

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


def bits_as_name(run: bytes) -> int:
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


def bits_per_draw(run: bytes) -> float:
    """What one character costs if all are drawn evenly from the classes that `run` uses."""
    return log2(sum(count for members, count in _CLASSES if members.search(run)))
