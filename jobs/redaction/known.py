"""Finds secrets that are known by value, whole or in pieces, and picks them from the environment.

A secret is compared with a text by their letters and digits alone. It makes no difference, then,
how the text wraps it, or how it spaces and quotes the pieces.

A *piece* is a part of a secret with at least `PIECE` unpredictable characters. An *anchor* is a few
consecutive letters of a secret, which a quick search looks for before anything is compared in full.
"""

import html
import json
import re
from array import array
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import compress, count, takewhile
from operator import eq
from urllib.parse import quote, unquote

from jobs.redaction import base64_text, shapes
from jobs.redaction.hits import LINE_WRAP, MODEL_PROVIDERS, Anchors, Hit, to_bytes
from jobs.redaction.randomness import find_predictable, is_placeholder, noise

PIECE = 16
_ANCHOR = 8
_SHORTEST_ANCHOR = 4
# So few characters may go on with a piece by chance, in the text after its end.
_CHANCE = 3
_PUNCTUATION = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
# A first look also drops the letters of `\n`, `\r` and `\t`, which is far cheaper than unescaping.
_STRIPPED = _PUNCTUATION + b"nrt"
_IS_KEPT = {
    dropped: bytes(byte not in dropped for byte in range(256))
    for dropped in (_PUNCTUATION, _STRIPPED)
}
_BASE64_END = re.compile(rb"[\w+/-]?(?:=|%3[Dd]){1,2}|[\w+/-](?![\w+/-])")
# What all private keys of a format have in common: the armour, and the headers of DER and OpenSSH.
_KEY_BLOCK_FORMAT = re.compile(
    rb"-----[A-Z0-9 ]+-----|(?m:^[\w-]+: .*)"
    rb"|(?<=-)\s+(?:MC4CAQ.{15}|MHcCAQEEI|MI[IG].{47}|b3BlbnNzaC1rZXkt[\s\S]{96})"
    rb"|A{3}\S{0,24}|.{4}(?:qGSM49|KoZIzj|ggqhkjOPQ).{12}"
)
_URL_START = re.compile(rb"\w+://(?:[^/@]*@)?([^/?]*)")

_NAMES_A_CREDENTIAL = re.compile(
    r"(?:(?:API|ACCESS|SECRET|PRIVATE|AUTH|MASTER|SIGNING)_?KEY(?:_ID)?"
    r"|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|_PASS|_PAT|HOOK(?:_URL)?"
    rf"|(?:{MODEL_PROVIDERS.upper()})_KEY)$"
)
_MENTIONS_A_CREDENTIAL = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR(?!IZ))")
_NAMES_A_PLACE = re.compile(r"_(?:PATH|FILE|DIR|URL|URI|ENDPOINT|HOST|NAME|SOCK|PREFIX)$")
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w./ @-]*|[A-Za-z]:\\.*")
_URL_PASSWORD = re.compile(r"://[^:/@\s]*:([^/\s]+)@|[?& ]password=([^&\s]+)")


def strip_for_search(data: bytes) -> bytes:
    """Reduce a text to what `KnownSecrets.may_be_in` looks at."""
    return data.translate(None, _STRIPPED)


class KnownSecrets:
    def __init__(self, kinds: Mapping[str, str]) -> None:
        """`kinds` maps each secret to the name that reports give it."""
        self._forms: list[_Form] = []
        anchors: list[bytes] = []
        for text, kind in kinds.items():
            value = to_bytes(text)
            self._forms.append(_Form(value, value, kind))
            self._forms += [_Form(digits, value, kind) for digits in base64_text.forms(value)]
            spellings = (text, quote(value), json.dumps(text), html.escape(text))
            anchors += [strip_for_search(to_bytes(each[: 2 * PIECE]))[:PIECE] for each in spellings]
        anchors += [anchor for form in self._forms for _, anchor in form.anchors(_STRIPPED)]
        self._always_searches = any(len(anchor) < _SHORTEST_ANCHOR for anchor in anchors)
        self._anchors = Anchors(filter(None, anchors))

    def may_be_in(self, stripped: bytes) -> bool:
        return self._always_searches or bool(self._anchors.find(stripped))

    def find(self, data: bytes) -> Iterator[Hit]:
        text = _Letters(data)
        for form in self._forms:
            if len(form.letters) < PIECE and form.letters in text.letters:
                yield from form.find_exactly(data)
        search, places = self._index
        reached: dict[tuple[_Form, int], int] = {}
        for position, anchor in search.find(text.letters):
            for form, offset in places[anchor]:
                shift = position - offset
                if position >= reached.get((form, shift), 0):
                    first, last = form.extend_match(text, offset, shift)
                    reached[form, shift] = last + shift
                    yield from form.hits_in_match(text, first, last, shift)

    def as_known(self, hit: Hit) -> Hit:
        """If the hit's text is part of a known secret, return it as a hit for that secret."""
        letters = hit.secret.translate(None, _PUNCTUATION)
        if len(letters) >= _ANCHOR and not hit.is_known:
            for form in self._forms:
                if letters in form.letters:
                    return hit._replace(kind=form.kind, secret=form.secret, is_known=True)
        return hit

    @cached_property
    def _index(self) -> tuple[Anchors, dict[bytes, list[tuple["_Form", int]]]]:
        """Return a search for all anchors, and the places in the secrets where each occurs.

        It is built on first use, since most runs never need it.
        """
        places: dict[bytes, list[tuple[_Form, int]]] = {}
        for form in self._forms:
            for offset, anchor in form.anchors(_PUNCTUATION):
                places.setdefault(anchor, []).append((form, offset))
        return Anchors(places), places


class _Letters:
    """The letters and digits of a text, and where each stands in it."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.letters = text.translate(None, _PUNCTUATION)

    @cached_property
    def positions(self) -> "array[int]":
        return array("I", compress(count(), self.text.translate(_IS_KEPT[_PUNCTUATION])))

    def gap(self, index: int) -> bytes:
        """Return the punctuation between letter `index` and the one before it."""
        start = self.positions[index - 1] + 1 if index else 0
        return self.text[start : self.positions[index] if index < len(self.letters) else None]


class _Form(_Letters):
    """One way to write a secret: either plainly or in base64.

    A piece of the plain form is enough for a hit, but a base64 form must match as a whole.
    """

    def __init__(self, text: bytes, secret: bytes, kind: str) -> None:
        super().__init__(text)
        self.secret = secret
        self.kind = kind

    def anchors(self, dropped: bytes) -> list[tuple[int, bytes]]:
        """Return this form's anchors with their offsets, leaving out the bytes in `dropped`.

        The anchors lie close enough together that every piece contains one.
        """
        letters = self.text.translate(None, dropped)
        if self.text != self.secret or len(self.text) < PIECE:
            return [(0, letters[:PIECE])] if len(letters) >= _SHORTEST_ANCHOR else []
        kept = self.text.translate(_IS_KEPT[dropped])
        fewest = min(kept.count(1, at, at + PIECE) for at in range(len(kept) - PIECE + 1))
        length = max(_SHORTEST_ANCHOR + 1, min(_ANCHOR, fewest))
        offsets = range(0, len(letters) - length + 1, max(1, fewest - length + 1))
        return [(offset, letters[offset : offset + length]) for offset in offsets]

    def find_exactly(self, data: bytes) -> Iterator[Hit]:
        """Find a form with too few letters to go by, whose punctuation must match as well."""
        return (self._hit(data, *match.span()) for match in self._pattern.finditer(data))

    def extend_match(self, text: _Letters, offset: int, shift: int) -> tuple[int, int]:
        """Extend a match at `offset` both ways, and return its span in this form's letters.

        Adding `shift` to an index in this form's letters gives the index in those of `text`.
        """
        first = last = offset
        ours, theirs = self.letters, text.letters
        while first > max(0, -shift) and ours[first - 1] == theirs[first - 1 + shift]:
            first -= 1
        while last < min(len(ours), len(theirs) - shift) and ours[last] == theirs[last + shift]:
            last += 1
        return first, last

    def hits_in_match(self, text: _Letters, first: int, last: int, shift: int) -> Iterator[Hit]:
        """Yield a hit if the shared letters are the whole form, or a piece of its random part."""
        is_whole = last - first == len(self.letters) >= PIECE
        if not is_whole:
            if self.text != self.secret or self._random_length(first, last) < PIECE:
                return
            first, last = self._without_chance(text, first, last, shift)
        before = _shared(self.gap(first)[::-1], text.gap(first + shift)[::-1])
        after = _shared(self.gap(last), text.gap(last + shift))
        span = self.positions[first] - before, self.positions[last - 1] + 1 + after
        if is_whole or self._is_random.count(1, *span) >= PIECE:
            start, end = text.positions[first + shift], text.positions[last - 1 + shift] + 1
            yield self._hit(text.text, start - before, end + after)

    def _random_length(self, first: int, last: int) -> int:
        start = self.positions[first] - len(self.gap(first))
        return self._is_random.count(1, start, self.positions[last - 1] + 1 + len(self.gap(last)))

    def _without_chance(self, text: _Letters, first: int, last: int, shift: int) -> tuple[int, int]:
        """Trim letters that match only by chance from a piece's ends, like the `n` of `\\n`."""
        cuts = [at for at in range(first + 1, last) if self.gap(at) != text.gap(at + shift)]
        if first and text.gap(first + shift).endswith(b"\\") and self.letters[first] in b"nrt":
            cuts.insert(0, first + 1)
        if cuts and first and cuts[0] - first <= _CHANCE and last - cuts[0] >= PIECE:
            first = cuts[0]
        if cuts and last < len(self.letters) and last - cuts[-1] <= _CHANCE:
            last = cuts[-1] if cuts[-1] - first >= PIECE else last
        return first, last

    def _hit(self, data: bytes, start: int, end: int) -> Hit:
        if self.text != self.secret and (padding := _BASE64_END.match(data, end)):
            end = padding.end()
        return Hit(start, end, self.kind, self.secret, is_known=True)

    @cached_property
    def _pattern(self) -> re.Pattern[bytes]:
        space = rb"(?:[ +]|%s)" % LINE_WRAP
        in_json = json.dumps(self.text.decode(errors="surrogatepass"))[1:-1].encode()
        return re.compile(
            b"|".join(
                (b"(?:%s)?" % LINE_WRAP).join(
                    space if byte == ord(" ") else re.escape(bytes([byte])) for byte in spelling
                )
                for spelling in dict.fromkeys([in_json, self.text])
            )
        )

    @cached_property
    def _is_random(self) -> bytearray:
        """Return a mask with 1 for each unpredictable byte, and 0 for the rest, like a prefix."""
        prefix = shapes.prefix_length(self.text)
        fixed = [(0, prefix)]
        if b"-----BEGIN" in self.text:
            fixed += [match.span() for match in _KEY_BLOCK_FORMAT.finditer(self.text)]
        elif url := _URL_START.match(self.text):
            fixed.append(url.span(1))
        fixed += [(prefix + a, prefix + b) for a, b in find_predictable(self.text[prefix:])]
        mask = bytearray(b"\1" * len(self.text))
        for start, end in fixed:
            mask[start:end] = bytes(end - start)
        return mask


def _shared(one: bytes, other: bytes) -> int:
    """Count the bytes with which both begin."""
    return sum(takewhile(bool, map(eq, one, other)))


def find_credentials(environ: Mapping[str, str]) -> dict[str, str]:
    """Map each credential's value to a kind that names its variable."""
    return {
        secret: f"environment:{name}"
        for name, value in sorted(environ.items(), reverse=True)
        for secret in _credentials(name.upper(), value.strip())
    }


def _credentials(name: str, value: str) -> Iterator[str]:
    for match in _URL_PASSWORD.finditer(value):
        password = match[1] or match[2]
        yield from (password, unquote(password))
    if _is_credential(name, value):
        yield value


def _is_credential(name: str, value: str) -> bool:
    raw = value.encode(errors="replace")
    # A base64 secret may begin with a slash, but is not made of words.
    if is_placeholder(raw) or (_PATH.fullmatch(value) and noise(raw) < 0.6 * len(raw)):
        return False
    if _NAMES_A_CREDENTIAL.search(name):
        return True
    if _NAMES_A_PLACE.search(name) or "://" in value:
        return False
    return _MENTIONS_A_CREDENTIAL.search(name) is not None and noise(raw) >= 10
