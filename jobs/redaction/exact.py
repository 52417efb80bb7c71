"""Finds secrets that are known by value, however they were escaped or encoded."""

import html
import json
import re
from collections.abc import Mapping
from functools import cached_property

from jobs.redaction import base64_runs
from jobs.redaction.hits import Anchors, Hit

SHORTEST_SECRET = 12

_PLAIN_RUN = re.compile(r"[A-Za-z0-9]+")
_STANDS_FOR = {" ": ["+"], "'": ["&apos;"], "+": ["-"], "/": ["_"]}
_BASE64_END = r"(?:[\w+/-]?(?:=|%3[Dd]){1,2}|[\w+/-](?![\w+/-]))?"


class ExactValues:
    def __init__(self, kinds: Mapping[str, str]) -> None:
        """`kinds` maps each secret to the name that reports give it."""
        self._kinds = {
            value: kind for value, kind in kinds.items() if len(value) >= SHORTEST_SECRET
        }
        self.plain_anchors = [_anchor(value) for value in self._kinds]
        encoded = [_anchor(form) for value in self._kinds for form in _base64_forms(value)]
        self._anchors = Anchors([*self.plain_anchors, *encoded])

    def may_be_in(self, data: bytes) -> bool:
        return self._anchors.occur_in(data)

    def find(self, data: bytes) -> list[Hit]:
        if not self.may_be_in(data):
            return []
        return [
            Hit(*match.span(), kind)
            for anchor, pattern, kind in self._patterns
            if anchor in data
            for match in pattern.finditer(data)
        ]

    @cached_property
    def _patterns(self) -> list[tuple[bytes, re.Pattern[bytes], str]]:
        # Compiled on first need: it takes milliseconds a secret, and most processes meet none.
        return [
            (_anchor(form), _pattern(form, end), kind)
            for value, kind in self._kinds.items()
            for form, end in [(value, ""), *((form, _BASE64_END) for form in _base64_forms(value))]
        ]


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _anchor(value: str) -> bytes:
    """The longest part of `value` that no encoder escapes."""
    return _utf8(max(_PLAIN_RUN.findall(value), key=len, default=value)[-16:])


def _base64_forms(value: str) -> list[str]:
    return [form.decode() for form in base64_runs.forms(_utf8(value))]


def _pattern(value: str, end: str) -> re.Pattern[bytes]:
    characters = re.findall(r"\\+|.", value, re.DOTALL)
    return re.compile(("".join(map(_spellings, characters)) + end).encode())


def _spellings(character: str) -> str:
    """A pattern for one character as it is written in URLs, JSON, source code and HTML."""
    if _PLAIN_RUN.match(character):
        return character
    if character.startswith("\\"):
        # A run is taken whole: each of its backslashes could be read in several ways.
        return rf"(?i:%5c|\\u005c|\\){{{len(character)},{4 * len(character)}}}"
    raw, code = _utf8(character), ord(character)
    escaped = json.dumps(character)[1:-1].removeprefix("\\")
    named = {html.escape(character), *_STANDS_FOR.get(character, ())} - {character}
    forms = [
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        rf"\\{{1,4}}(?:u{code:04x}|x{code:02x}|{re.escape(escaped)})",
        f"&#(?:0*{code}|x0*{code:x});",
        *map(re.escape, sorted(named)),
    ]
    literal = "".join(rf"\x{byte:02x}" for byte in raw)
    return f"(?:(?i:{'|'.join(forms)})|{literal})"
