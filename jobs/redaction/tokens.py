"""Decides whether what stands at an anchor is a key, by its shape and by what comes before it."""

import re
from collections.abc import Iterable, Iterator

from jobs.redaction.hits import Hit
from jobs.redaction.shapes import SHAPES, Shape
from jobs.redaction.words import is_placeholder, noise

_SHAPE_AT = {anchor: shape for shape in SHAPES for anchor in shape.anchors}
ANCHORS = (b"sk-", *_SHAPE_AT)
_NEXT_KEY = re.compile(
    b"|".join([b"sk-", *(b"." * shape.lead + re.escape(at) for at, shape in _SHAPE_AT.items())])
)
TOKEN = re.compile(rb"[\w-]*+")

_NOISE_OF_A_KEY = 16
_NOISE_OF_A_BLOB = 8
_LOOK_BACK = 48
_JOINED_REACH = 256
_BASE64 = re.compile(rb"[\w+/-]*+")
_ESCAPE_BEFORE = re.compile(
    rb"(?:(?:\\|%5[Cc])(?:[abefnrtv]|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8})"
    rb"|%(?:25)*[0-9A-Fa-f]{2}|%u\w{4}|=(?:3D|2[027]|0A)|\[[0-9;?]*[mGHJK]|\x1b\(B)\Z"
)
_SK_ISSUER = re.compile(
    rb"sk-(?:(?P<anthropic>ant-(?:[a-z]{2,8}\d\d-)?)|(?P<openrouter>or-v\d-)"
    rb"|(?P<openai>(?:proj|svcacct|admin|None)-))"
)
_SK_EXACT = re.compile(
    rb"sk-(?:ant-[a-z]{3}\d\d-[\w-]{93}AA|(?:proj|svcacct)-[\w-]{156}|or-v1-[0-9a-f]{64}"
    rb"|[0-9a-f]{32}|[A-Za-z0-9]{48})(?![A-Za-z0-9])"
)
_SK_UNBROKEN = re.compile(rb"sk-(?:[0-9a-f]{32}|[A-Za-z0-9]{48})")
# What `sk` completes to a word, as in task, disk, desk, kiosk, dusk, Minsk and tsk.
_SK_WORD_BEFORE = re.compile(rb"(?:a|[bdfhlmr]i|de|kio|[a-z]u|[aiy]n|(?<![a-z])[dmrt])\Z", re.I)
_SK_UNMISTAKABLE = re.compile(
    rb"sk-(?:ant-[a-z]{3,5}\d\d-[\w-]{20}|or-v\d-[0-9a-f]{32}"
    rb"|(?:proj|svcacct|admin)-[\w-]{72}|[A-Za-z0-9]{20}T3BlbkFJ)"
)
# A bundler's name for the Slovak part of a build.
_SLOVAK_CHUNK = re.compile(
    rb"sk-(?:SK[-_][0-9a-f]{8,32}(?![\w-])|[0-9a-f]{16,20}\.(?:js|css|chunk))"
)
# No name has a prefix with a version, so after one a long run counts even if it reads as words.
_SK_TYPED = re.compile(rb"sk-(?:ant-[a-z]{2,8}\d\d|or-v\d)-[\w-]*?[A-Za-z0-9]{16}")


def find_shaped(data: bytes, anchors: Iterable[tuple[int, bytes]]) -> Iterator[Hit]:
    """Yield the keys at `anchors`. Only a token's tail is judged twice, so time stays linear."""
    judged = last_key_end = 0
    for position, anchor in anchors:
        # A key's pattern may have run on into the prefix of one that is joined to it.
        if position < judged and not last_key_end - _JOINED_REACH <= position < last_key_end:
            continue
        if anchor == b"sk-":
            hit, end = _judge_sk(data, position, last_key_end)
        elif shape := _SHAPE_AT.get(anchor):
            hit, end = _judge_shape(shape, data, position - shape.lead, last_key_end)
        else:
            continue
        judged = max(judged, end)
        if hit and hit.end > last_key_end:
            last_key_end = hit.end
            yield hit


def _match(shape: Shape, data: bytes, start: int) -> re.Match[bytes] | None:
    """A key of a fixed length ends where its token does, or where the next key begins."""
    if match := shape.pattern.match(data, start):
        return match
    if shape.length and _NEXT_KEY.match(data, start + shape.length):
        return shape.pattern.fullmatch(data, start, start + shape.length)
    return None


def _judge_shape(shape: Shape, data: bytes, start: int, floor: int) -> tuple[Hit | None, int]:
    match = _match(shape, data, start) if start >= 0 else None
    if match is None:
        return None, start
    stands_apart = shape.unmistakable or shape.labelled or _starts_token(data, start, floor)
    if not stands_apart and (shape.wordy or not _follows_words(data, start)):
        return None, match.end() - _JOINED_REACH
    body = match["body"]
    may_be_a_name = shape.wordy or not stands_apart
    if is_placeholder(body) or (may_be_a_name and noise(body) < _NOISE_OF_A_KEY):
        return None, match.end()
    return Hit(
        match.start("body") if shape.labelled else start, match.end(), shape.kind
    ), match.end()


def _judge_sk(data: bytes, start: int, floor: int) -> tuple[Hit | None, int]:
    exact = _SK_EXACT.match(data, start)
    # Only a key of an exact shape is trusted after a hash, as in `<digest>-sk-….json`.
    ends_a_name = (
        exact is not None
        and data[start - 1 : start] in b"-_"
        and data[exact.end() : exact.end() + 1] not in (b"-", b"_")
    )
    if not (
        ends_a_name
        or _SK_UNMISTAKABLE.match(data, start)
        or _starts_token(data, start, floor)
        or _is_glued(data, start)
    ):
        return None, start
    end = _token_end(data, start)
    issuer = _SK_ISSUER.match(data, start)
    body = data[issuer.end() if issuer else start + 3 : end]
    if len(body) < 16 or is_placeholder(body) or _SLOVAK_CHUNK.match(data, start):
        return None, end
    if noise(body) < _NOISE_OF_A_KEY and not _SK_TYPED.match(data, start, end):
        return None, end
    if exact and not noise(data[exact.end() : end]):
        end = exact.end()
    return Hit(start, end, f"{issuer.lastgroup if issuer else 'sk'}-key"), end


def _is_glued(data: bytes, start: int) -> bool:
    """Whether a whole key follows other text at once, as in a wasm's strings or a database row."""
    return (
        _SK_UNBROKEN.match(data, start) is not None
        and _SK_WORD_BEFORE.search(data[max(0, start - 4) : start]) is None
        and _follows_words(data, start)
    )


def _follows_words(data: bytes, start: int) -> bool:
    """False inside a blob of base64, where any short prefix turns up by chance."""
    before = data[max(0, start - _LOOK_BACK) : start]
    run = _BASE64.match(before[::-1])
    return run is None or noise(run[0][::-1]) < _NOISE_OF_A_BLOB


def _token_end(data: bytes, start: int) -> int:
    match = TOKEN.match(data, start)
    return match.end() if match else start


def _starts_token(data: bytes, start: int, floor: int) -> bool:
    """False inside a word (`task-…`) or inside a base64url blob."""
    before = data[max(floor, start - _LOOK_BACK) : start]
    if before.endswith((b"-", b"_")):
        return noise(before[len(before) - _token_end(before[::-1], 0) :]) < _NOISE_OF_A_KEY
    if not before[-1:].isalnum() or _ESCAPE_BEFORE.search(before[-24:]):
        return True
    # Binary formats put a string's length before it, and that byte may be a letter.
    if before[-2:-1].isalnum() or b" " <= before[-2:-1] <= b"~":
        return False
    return _token_end(data[start : start + 128], 0) == before[-1]
