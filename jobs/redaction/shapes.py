"""The well-known shapes of providers' keys, but for the `sk-` family."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    """A kind of key. In `pattern`, the group `body` is its random part.

    The pattern starts `lead` bytes before one of `anchors`, which are chosen to be rare in source
    code since that decides the speed of a scan. A `labelled` pattern starts with the name of a
    setting, which stays. An `unmistakable` one counts even in the middle of a word, and a `wordy`
    one has a prefix that names have too. `length` is given where the pattern insists that the key
    ends its token, and lets another key follow at once.
    """

    kind: str
    anchors: tuple[bytes, ...]
    pattern: re.Pattern[bytes]
    lead: int = 0
    length: int = 0
    labelled: bool = False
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
_AWS_SECRET = r"""(?i:_access_key|AccessKey)[\s"'\\:=]{1,12}<[@+/]{40}>(?![@+/])"""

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
    _shape("aws-secret", "_ACCESS_KEY _access_key AccessKey", _AWS_SECRET, labelled=True),
    _shape("slack-token", "xox xapp-", r"(?:xox[abeoprs]|xapp)-<\d[@-]{20,}+>"),
    _shape("stripe-key", "k_live_ k_test_", r"[sr]k_(?:live|test)_<[@]{20,}+>", 1, wordy=True),
    _shape("stripe-webhook-secret", "whsec_", r"whsec_<[@]{24,}+>"),
    _shape("npm-token", "npm_", r"npm_<[@]{36,}+>", wordy=True),
    _shape("pypi-token", "-AgE", r"pypi-AgE<[\w-]{50,}+>", 4, unmistakable=True),
    _shape("sendgrid-key", "SG.", r"SG\.<[\w-]{22}\.[\w-]{43}>(?![@])", length=69, wordy=True),
    _shape("digitalocean-token", "_v1_", r"do[opr]_v1_<[0-9a-f]{64}>", 3, unmistakable=True),
    _shape("private-key", "-BEGIN", _PRIVATE_KEY, 4, unmistakable=True),
)
