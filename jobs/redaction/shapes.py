"""Finds keys by their well-known shapes, and by what stands before them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from jobs.redaction.hits import Hit, Places
from jobs.redaction.randomness import is_placeholder, noise


@dataclass(frozen=True)
class Shape:
    """A kind of key. In `pattern`, the group `body` is its random part.

    The pattern starts `lead` bytes before one of `anchors`, which are chosen to be rare in source
    code since that decides the speed of a scan. An `unmistakable` key counts even in the middle of
    a word, and a `wordy` one has a prefix that names have too. `length` is given where the pattern
    insists that the key ends its token, and lets another key follow at once.
    """

    kind: str
    anchors: tuple[bytes, ...]
    pattern: re.Pattern[bytes]
    lead: int = 0
    length: int = 0
    unmistakable: bool = False
    wordy: bool = False


def _shape(
    kind: str, anchors: str, pattern: str, lead: int = 0, length: int = 0, **traits: bool
) -> Shape:
    closed = re.sub(r"(?<!\(\?)>", ")", pattern)
    expanded = re.sub(r"<(?!!)", "(?P<body>", closed).replace("@", "A-Za-z0-9")
    return Shape(
        kind, tuple(anchors.encode().split()), re.compile(expanded.encode()), lead, length, **traits
    )


# A line break in a key block: real, escaped, or between the parts of a joined string.
_BREAK = r"""(?>(?:[\s"'+,]|\\{1,4}[rn]|%0[AD]|&#1[03];){1,64})"""
_BLOCK_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_BLOCK_LINE = r"(?>(?:[@+/=]|\\/){32,})"
_LAST_BLOCK_LINE = r"(?>(?:[@+/=]|\\/){1,31})"
_PRIVATE_KEY = (
    rf"-----BEGIN {_BLOCK_LABEL}(?:{_BREAK}[\w-]{{4,12}}: [^\r\n\\]{{1,80}}+){{0,4}}(?:{_BREAK})?"
    rf"<{_BLOCK_LINE}(?>(?:{_BREAK}{_BLOCK_LINE})*)>"
    rf"(?:(?:{_BREAK}{_LAST_BLOCK_LINE}){{0,2}}(?:{_BREAK})?-----END {_BLOCK_LABEL})?"
)
_GOOGLE = (
    r"AIza<[\w-]{35}(?=[-_]{1,2}(?:[a-z]{3,12})?(?![\w-]))|[\w-]{35,39}+(?![\w+-])|Sy[\w-]{33}>"
)
_HUGGING_FACE = r"hf_<[@]{34}(?![@])|(?=[@]*(?:\d|[A-Z]{2}))[@]{30,}+>"
_LANGSMITH = r"lsv2_(?:pt|sk)_<[0-9a-f]{32}(?:_[0-9a-f]{10})?>"
_JWT = r"eyJ[\w-]{10,1000}+\.<[\w-]*+(?:\.[\w-]{16,}+){1,3}>"

# In a pattern, <…> is the body and @ stands for letters and digits.
SHAPES = (
    _shape("google-key", "AIza", _GOOGLE, length=39),
    _shape("google-key", "AQ.A", r"AQ\.<A[\w-]{40,}+>", wordy=True),
    _shape("google-token", "ya29.", r"ya29\.<(?:[a-z]\.)?[\w-]{30,}+>", wordy=True),
    _shape("google-client-secret", "GOCSPX-", r"GOCSPX-<[\w-]{24,}+>", unmistakable=True),
    _shape(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_",
        r"gh[pousr]_<[@]{30,}+|\d{1,12}_eyJ[\w-]{1,400}+(?:\.[\w-]++){2}>",
    ),
    _shape("github-token", "b_pat_", r"github_pat_<\w{36,}+>", 5, unmistakable=True, wordy=True),
    _shape(
        "gitlab-token",
        "glpat- glrt- gldt-",
        r"gl(?:pat|rt|dt)-<[\w-]{20,}+(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?>",
    ),
    _shape("cabinet-token", "tcab_", r"tcab_<[0-9a-f]{16,}+>", unmistakable=True),
    _shape("xai-key", "xai-", r"xai-<[@]{32,}+>", wordy=True),
    _shape("groq-key", "gsk_", r"gsk_<[@]{32,}+>", wordy=True),
    _shape("hugging-face-token", "hf_", _HUGGING_FACE, length=37),
    _shape("perplexity-key", "pplx-", r"pplx-<[@]{32,}+>"),
    _shape("replicate-token", "r8_", r"r8_<[@]{32,}+>", wordy=True),
    _shape("together-key", "tgp_", r"tgp_v1_<[\w-]{40,}+>", unmistakable=True),
    _shape("fireworks-key", "fw_", r"fw_<[@]{22,}+>", wordy=True),
    _shape("nvidia-key", "nvapi-", r"nvapi-<[\w-]{40,}+>", wordy=True),
    _shape("cerebras-key", "csk-", r"csk-<[@]{48,}+>", wordy=True),
    _shape("runpod-key", "rpa_", r"rpa_<[@]{40,}+>", wordy=True),
    _shape("tavily-key", "tvly-", r"tvly-(?:dev-|prod-)?<[@]{20,}+[\w-]*+>", wordy=True),
    _shape("elevenlabs-key", "sk_", r"sk_<[0-9a-f]{48,}+>", wordy=True),
    _shape("cartesia-key", "car_", r"sk_car_<\w{20,}+>", 3, wordy=True),
    _shape("jina-key", "jina_", r"jina_<[@]{32}[\w-]*+>", wordy=True),
    _shape("pinecone-key", "pcsk_", r"pcsk_<[@]{5,6}_[@]{40,}+>", unmistakable=True),
    _shape("langsmith-key", "lsv2_", _LANGSMITH, unmistakable=True),
    _shape("bedrock-key", "ABSK", r"(?<![+/])ABSK<[@+/]{109,}+={0,2}>", wordy=True),
    _shape("bedrock-key", "-YmVk", r"bedrock-api-key-<YmVk[@+/]{30,}+={0,2}>", 15),
    _shape("aws-key-id", "AKIA", r"AKIA<(?!A{6})[A-Z0-9]{16}>(?![@])", length=20),
    _shape("aws-key-id", "ASIA", r"ASIA<(?!A{6})[A-Z0-9]{16}>(?![@])", length=20, wordy=True),
    _shape("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-<\d[@-]{20,}+>"),
    _shape("stripe-key", "k_live_ k_test_", r"[sr]k_(?:live|test)_<[@]{20,}+>", 1, wordy=True),
    _shape("stripe-webhook-secret", "whsec_", r"whsec_<[@]{24,}+>"),
    _shape("npm-token", "npm_", r"npm_<[@]{36,}+>", wordy=True),
    _shape("pypi-token", "-AgE", r"pypi-AgE<[\w-]{50,}+>", 4, unmistakable=True),
    _shape("sendgrid-key", "SG.", r"SG\.<[\w-]{22}\.[\w-]{43}>(?![@])", length=69, wordy=True),
    _shape("digitalocean-token", "_v1_", r"do[opr]_v1_<[0-9a-f]{64}>", 3, unmistakable=True),
    _shape("jwt", "eyJ", _JWT),
    _shape("private-key", "-BEGIN", _PRIVATE_KEY, 4, unmistakable=True),
)

_SHAPE_AT = {anchor: shape for shape in SHAPES for anchor in shape.anchors}
ANCHORS = dict.fromkeys([b"sk-", *_SHAPE_AT]).keys()
_NEXT_KEY = re.compile(
    b"|".join([b"sk-", *(b"." * shape.lead + re.escape(at) for at, shape in _SHAPE_AT.items())])
)
_KEY_BLOCK_BREAK = re.compile(rb"""(?:["'][+, ]{0,4})?(?:\\+[rn]|[\r\n]|%0[AD]|&#1[03];)+[\s"']*""")
TOKEN = re.compile(rb"[\w-]*+")

_NOISE_OF_A_KEY = 16
_NOISE_OF_A_BLOB = 8
_LOOK_BACK = 48
_JOINED_REACH = 256
_BASE64 = re.compile(rb"[\w+/-]*+")
_BLOB_REACH = 96
# More than the 40 characters of the secret that may stand beside an AWS key's id.
_SHORTEST_BLOB = 44
_BLOB_SPACING = re.compile(rb"\\+[rn]|[\\\r\n]")
_BLOB_DIGITS = re.compile(rb"[A-Za-z0-9+/]*+")
_ESCAPE_BEFORE = re.compile(
    rb"(?:(?:\\|%5[Cc])(?:[abefnrtv]|[0-7]{1,3}|x\w\w|u\w{4}|U\w{8})"
    rb"|%(?:25)*[0-9A-Fa-f]{2}|%u\w{4}|=(?:3D|2[027]|0A)|\[[0-9;?]*[mGHJK])\Z"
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


def find_shaped(data: bytes, anchors: Places, is_boundary: Callable[[int], bool]) -> Iterator[Hit]:
    """Yield the keys at `anchors`. A key may start at a boundary, whatever stands before it.

    Only a token's tail is judged twice, so time stays linear.
    """
    judged = last_key_end = 0
    for position, anchor in (place for place in anchors if place[1] in ANCHORS):
        # A key's pattern may have run on into the prefix of one that is joined to it.
        if position < judged and not last_key_end - _JOINED_REACH <= position < last_key_end:
            continue
        shape = _SHAPE_AT.get(anchor)
        start = position - shape.lead if shape else position
        if start < 0:
            continue
        floor = start if is_boundary(start) else last_key_end
        hit, end = (
            _match_shape(shape, data, start, floor) if shape else _match_sk(data, start, floor)
        )
        judged = max(judged, end)
        if hit and hit.end > last_key_end:
            last_key_end = hit.end
            yield hit._replace(secret=_plain(data[hit.start : hit.end]))


def prefix_length(key: bytes) -> int:
    """Return how much of the start of `key` it shares with every key of its shape."""
    if key.startswith(b"sk-"):
        issuer = _SK_ISSUER.match(key)
        return issuer.end() if issuer else len(b"sk-")
    matches = (shape.pattern.match(key) for shape in SHAPES)
    return next((match.start("body") for match in matches if match), 0)


def starts_like_key(text: bytes) -> bool:
    return _NEXT_KEY.match(text) is not None


def is_whole_key(text: bytes) -> bool:
    """Whether `text` has exactly the length of a key whose length is known."""
    return _SK_EXACT.fullmatch(text) is not None or any(
        shape.length == len(text) and shape.pattern.fullmatch(text) for shape in SHAPES
    )


def follows_escape(data: bytes, start: int) -> bool:
    """Whether the letter or digit before `start` only ends an escape, as in `%20`."""
    return _ESCAPE_BEFORE.search(data[max(0, start - 24) : start]) is not None


def _plain(key: bytes) -> bytes:
    """Undo the escapes and the joined strings that a key block may be written with."""
    return _KEY_BLOCK_BREAK.sub(b"\n", key.replace(b"\\/", b"/"))


def _match(shape: Shape, data: bytes, start: int) -> re.Match[bytes] | None:
    """A key of a fixed length ends where its token does, or where the next key begins."""
    if match := shape.pattern.match(data, start):
        return match
    if shape.length and _NEXT_KEY.match(data, start + shape.length):
        return shape.pattern.fullmatch(data, start, start + shape.length)
    return None


def _match_shape(shape: Shape, data: bytes, start: int, floor: int) -> tuple[Hit | None, int]:
    match = _match(shape, data, start)
    if match is None:
        return None, start
    stands_apart = shape.unmistakable or _starts_token(data, start, floor)
    if not stands_apart and (shape.wordy or not _follows_words(data, start)):
        return None, match.end() - _JOINED_REACH
    body = match["body"]
    may_be_a_name = shape.wordy or not stands_apart
    if (start > floor or not floor) and _lies_in_base64(data, start, match.end()):
        return None, match.end()
    if is_placeholder(body) or (may_be_a_name and noise(body) < _NOISE_OF_A_KEY):
        return None, match.end()
    return Hit(start, match.end(), shape.kind), match.end()


def _lies_in_base64(data: bytes, start: int, end: int) -> bool:
    """Whether a span is only some digits of a long run of base64, between a `+` or `/` and more."""
    before = _BLOB_SPACING.sub(b"", data[max(0, start - _BLOB_REACH) : start])
    after = _BLOB_SPACING.sub(b"", data[end : end + _BLOB_REACH])
    if not data[start:end].isalnum() or not {before[-1:], after[:1]} & {b"+", b"/"}:
        return False
    around = _trailing(_BLOB_DIGITS, before) + _leading(_BLOB_DIGITS, after)
    is_path = around.islower() or 2 * noise(around) < len(around)
    return len(around) >= _SHORTEST_BLOB and not is_path


def _leading(run: re.Pattern[bytes], data: bytes, start: int = 0) -> bytes:
    match = run.match(data, start)
    return match[0] if match else b""


def _trailing(run: re.Pattern[bytes], data: bytes) -> bytes:
    return _leading(run, data[::-1])[::-1]


def _match_sk(data: bytes, start: int, floor: int) -> tuple[Hit | None, int]:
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
    end = start + len(_leading(TOKEN, data, start))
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
    return noise(_trailing(_BASE64, data[max(0, start - _LOOK_BACK) : start])) < _NOISE_OF_A_BLOB


def _starts_token(data: bytes, start: int, floor: int) -> bool:
    """False inside a word (`task-…`) or inside a base64url blob."""
    before = data[max(floor, start - _LOOK_BACK) : start]
    if before.endswith((b"-", b"_")):
        return noise(_trailing(TOKEN, before)) < _NOISE_OF_A_KEY
    if not before[-1:].isalnum() or follows_escape(data, start):
        return True
    # Binary formats put a string's length before it, and that byte may be a letter.
    if before[-2:-1].isalnum() or b" " <= before[-2:-1] <= b"~":
        return False
    return len(_leading(TOKEN, data[start : start + 128])) == before[-1]
