"""Finds what is secret because of where it stands: after a name, in a URL, in a private address."""

import binascii
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from jobs.redaction.hits import SHORTEST_SECRET, Hit
from jobs.redaction.randomness import is_placeholder, looks_random, reads_as_words
from jobs.redaction.shapes import follows_escape

NAMED = "named-secret"
PRIVATE_ADDRESS = "private-address"

_NAME_ANCHORS = dict.fromkeys(
    spell(word)
    for word in (b"key", b"token", b"secret", b"pass", b"pwd", b"auth", b"cookie", b"credential")
    for spell in (bytes.lower, bytes.title, bytes.upper)
) | dict.fromkeys([b"Bearer", b"bearer", b"_PAT"])
ANCHORS = (*_NAME_ANCHORS, b"://", b" -u ", b"--user ", b"/runs/")
ANCHORS_IN_BASE64 = (b"_KEY", b'Key"', b'key"', b"TOKEN", b'oken"', b"SECRET", b"PASSW", b"passw")


class _Says(Enum):
    """What a name says about its value."""

    NOTHING = auto()
    # Games give their assets keys too, so a hash or a short id does not count.
    PERHAPS_KEY = auto()
    KEY = auto()
    # A password may be short, and may hold any symbol.
    PASSWORD = auto()
    COOKIES = auto()


# These patterns read a name in snake case, with an underscore at each end. The first match counts.
_CREDENTIAL = "api|access|secret|private|auth|master|signing|encryption|license|refresh|session"
_VARIANT = r"(?:(?:\d+|v|value|prod|production|dev|test|live|staging|old|new|hex|base|b)_)*$"
_NAMES = (
    (
        _Says.NOTHING,
        r"_(?:public|pub|publishable|site|cache|asset|sprite|texture|image|frame|atlas|tile"
        r"|sound|audio|music|anim|animation|scene|level|mesh|material|shader|font|hash|sort|row"
        r"|primary|foreign|partition|object|item|node|lookup|query|idempotency|run|job|file"
        r"|page|next|continuation|cancel|design|change|request|vapid|socket)_(?:key|token)s?_$"
        r"|_(?:id|ids|hash|sha\d*|digest|checksum|fingerprint|name|path|file|url|uri|type|address"
        r"|chars|alphabet|pattern|regex|image|icon)_$",
    ),
    (_Says.COOKIES, r"_cookies?_$"),
    (_Says.PASSWORD, rf"passw(?:or)?d_|_passphrase_|secret_(?:key_|{_VARIANT})|^_pass_$"),
    (_Says.PASSWORD, r"_(?:db|database|mysql|pg|redis|smtp|mail|admin|user|root)_(?:pass|pwd)_$"),
    (_Says.KEY, rf"_(?:{_CREDENTIAL})_?(?:key|token)s?_"),
    (_Says.PERHAPS_KEY, r"^_(?:(?:storage|save|map|[a-z])_)?keys?_$|_(?:pass|pwd|pat)_$"),
    (_Says.KEY, rf"(?:_key|_appkey|token|_auth|_authorization|_bearer|_credential)s?_{_VARIANT}"),
)
_WORD_OF_NAME = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_NAME_START = re.compile(rb"(?:(?i:%s)[ .])?(?:\\[nrt])?([\w-]*)\Z" % _CREDENTIAL.encode())
_NAME_REACH = 48
_PATH_END = re.compile(rb"(?:\w/|::)\Z")

# Everything that may stand between a name and its value, in any language.
_BETWEEN = rb"""
    :[ ]?[A-Za-z&][\w.&'<>\[\]| ]{1,32}[ ]=     # a type annotation
  | [:>|]-(?<!\w>-)(?=\s|(?<=:-))               # a shell default, or a YAML block
  | [ \t"'`:=>(,|?*\[\]] | \\+["'t]
  | (?:\\?\r?\n|(?:\\r)?\\n)(?=[ \t]|value)     # the value is on the next line
  | </(?:key|name)> | <(?:string|value)> | <!\[CDATA\[
  | (?<!\w)(?i:value|content|default|is|string|new|bearer|basic|token|[bru](?=["']))(?![\w+/.-])
"""
_ASSIGNMENT = re.compile(
    rb"""(?P<name>[\w.-]{3,48}+)(?P<between>(?>(?:%s){1,64}))
    (?=[\w+/.~-]{16}|[\w+/.~-]{0,15}\d|[\w+/.~-]{0,12}[A-Z][a-z]?[A-Z])
    (?P<value>(?>(?:[\w+/~-]++|[.:|](?=[\w-]{6})|,(?=\w{20})|\\/){1,512})={0,2})(?<=[^\s"']{8})(?![(\[])"""
    % _BETWEEN,
    re.VERBOSE,
)
_PASSWORD_ASSIGNMENT = re.compile(
    rb"""(?P<name>[\w.-]{3,48}+)\\*["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*
    (?:(?P<quote>\\*["'])(?P<quoted>(?!["'])[!-~]{8,128}?)(?P=quote)(?![\w$])
      |(?P<bare>[!#-&(-~][!-~]{7,127}?)(?<![,;{("'])(?=[ \t]*(?:[\r\n]|\\[rn]|\Z)|[ ]+\#))""",
    re.VERBOSE,
)
_COOKIE_HEADER = re.compile(rb"""\w+[\\"']*\s?[:=,]\s?[\\"']*([^\r\n"'\\]{1,4096})""")
_COOKIE = re.compile(rb"=([\w+/.%~-]{16,}+=*)")
_NOT_A_SECRET = re.compile(
    rb"""\d+\Z | sha\d+[-:] | _0x | [A-Z0-9]+(?:_[A-Z0-9]+){2,}\Z   # a number, a digest, a constant
    | (?:\w+:)?[a-z]*(?:[A-Z][a-z]{1,2})?(?:[A-Z][a-z]{2,}(?:[A-Z][a-z])?){3,}\Z  # a name in code
    | [./~]*[a-z_-]{4,}/ | /(?:tmp|var|usr|opt|etc)/                # a path
    | iVBORw0 | /9j/ | R0lGOD | UklGR | T2dnU                       # media in base64""",
    re.VERBOSE,
)
_FILE_EXTENSION = re.compile(rb"\.[a-z][a-z0-9]{1,4}(?![\w-])")
_CODE = re.compile(
    rb"[$%#]\{|\{\{|\$\(|a-z|A-Z|0-9|://|;\w+=|&\w{3,}=|^[\w.$]+[(\[].*[)\]]$|^[+,].*[+,(]$"
    rb"""|^\$2[aby]\$|^\$argon|["'][,:]|^[a-z]["']|\\[nu]"""
)
_HASH = re.compile(rb"(?:[a-z]+[-_:])*[0-9a-fA-F-]+")
_SHORTEST = {_Says.PERHAPS_KEY: 24, _Says.PASSWORD: SHORTEST_SECRET}
_SHORTEST_KEY = 12
_SHORTEST_IN_A_LIST = 16

_URL_USER = re.compile(
    rb"""://(?=[^\s"@]{0,512}+@)(?P<user>[^\s/:"'`<>\\?#]{0,256}?)"""
    rb"""(?::(?!\d+/)(?P<password>[^\s"`<>\\]{1,256}?))?"""
    rb"""@(?![^\s/"'`<>\\,]{0,128}@)"""
)
_LOGIN_OPTION = re.compile(rb"""(?: -u|--user) [\\"']*[\w.@-]{0,64}:([^\s"'\\]{8,256})""")
_STAND_IN = re.compile(
    rb"(?i:(?:my|your|the|some|db|test|user|proxy|url)?[-_]?(?:p[a@]ss(?:w[o0]r?d|wd)?|secret|token)"
    rb"\d{0,3})|.{0,5}|[*x.]+|[A-Z]+(?:_[A-Z]+)+|[$%{\[(].*[}\])s]|\$\w+|.*(?:\$\{|'[+,]).*"
)
_SHORTEST_TOKEN = 20

_BUILD_LABEL = re.compile(rb"r[0-9a-f]{24}(?![A-Za-z0-9]|[-_][A-Za-z0-9])")
_BUILD_DOMAIN = re.compile(rb"(?:\.[A-Za-z0-9-]+)*(?::\d+)?")
_ASSET_EXTENSION = re.compile(rb"\.(?:png|jpe?g|gif|webp|svg|m?js|css|json|wav|ogg|mp[34]|glb|bin)")
_SCHEME = re.compile(rb"(?:https?:)?//\Z")
_PART_OF_A_NAME = re.compile(rb"(?:[A-Za-z0-9][-_]?|\\)\Z")
_RUN_FILE = re.compile(
    rb"/runs/(?P<id>[A-Za-z0-9][\w.-]{0,127})/"
    rb"(?:archive\.tar\.gz|tree\.tar|raw\.jsonl|events\.jsonl"
    rb"|(?:proof|validation|asset)/[\w.%~+@-]*[\w%])(?![\w-]|[./]\w)"
    rb"(?:\?(?:[\w=%-]+&(?:amp;)?){0,4}key=(?P<key>\w+))?"
)
_ORIGIN = re.compile(
    rb"(?:(?:https?:)?//[\w.:\[\]-]+|(?<![\w./-])"
    rb"(?:(?:[\w.-]+|\[[\w:]+\]):\d+|localhost|(?:[\w-]+\.)+(?:[a-z]{2,}|\d+)))\Z"
)
_RELATIVE_ROOT = re.compile(rb"(?:/?\.\./)*\.\.\Z|(?<![\w.}/$~*@+-])\Z")
_ORIGIN_REACH = 256


def find_in_context(
    data: bytes, anchors: Iterable[tuple[int, bytes]], artifacts_path: bytes
) -> Iterator[Hit]:
    """Yield the secrets at `anchors`. Private files are served under `artifacts_path`."""
    for position, anchor in anchors:
        if anchor in _NAME_ANCHORS:
            yield from _named(data, position, anchor)
        elif anchor == b"://":
            yield from _url_password(data, position)
        elif (login := _LOGIN_OPTION.match(data, position)) and _is_distinctive(login[1]):
            yield _hit(login, 1)
        elif anchor == b"/runs/":
            yield from _private_file(data, position, artifacts_path)
    yield from _private_builds(data)


def may_name_build(data: bytes) -> bool:
    """Whether `data` has something like a private build's label, for which there is no anchor."""
    return _BUILD_LABEL.search(data) is not None


def names_secret(name: str) -> bool:
    return len(name) <= _NAME_REACH and _read(name.encode(errors="replace")) is not _Says.NOTHING


@lru_cache(maxsize=4096)
def _read(name: bytes) -> _Says:
    words = b"_%s_" % b"_".join(_WORD_OF_NAME.findall(name)).lower()
    found = (says for says, pattern in _NAMES if re.search(pattern, words.decode()))
    says = next(found, _Says.NOTHING)
    if says is _Says.PERHAPS_KEY and name.isupper() and not re.search(rb"STORAGE|SAVE|^PWD", name):
        return _Says.PASSWORD if name.endswith((b"PASS", b"PWD")) else _Says.KEY
    return says


def _read_at(data: bytes, position: int, rest: bytes) -> _Says:
    """Read the name in which an anchor stands at `position`, and which goes on as `rest`."""
    start = _NAME_START.search(data[max(0, position - _NAME_REACH) : position])
    before = re.sub(rb"\\.", b"", start[0]) if start else b""
    if not before and rest == b"key" and data[position - 1 : position] in (b"?", b"&"):
        return _Says.KEY
    says = _read(before + rest)
    first = position - len(before)
    # A manifest gives a hash for each path or type, and some of those end in "key".
    is_path = _PATH_END.search(data, max(0, first - 2), first) is not None
    return _Says.PERHAPS_KEY if is_path and says is not _Says.NOTHING else says


def _named(data: bytes, position: int, anchor: bytes) -> Iterator[Hit]:
    if anchor[0] in b"cC" and (header := _COOKIE_HEADER.match(data, position)):
        if _read_at(data, position, _WORD_OF_NAME.findall(header[0])[0]) is _Says.COOKIES:
            cookies = _COOKIE.finditer(data, *header.span(1))
            yield from (_hit(each, 1) for each in cookies if _is_secret(_Says.KEY, each[1]))
    elif anchor[0] in b"pPsS" and (match := _PASSWORD_ASSIGNMENT.match(data, position)):
        group = "quoted" if match["quote"] else "bare"
        if _is_password(match[group]) and _read_at(data, position, match["name"]) is _Says.PASSWORD:
            yield _hit(match, group)
    if (match := _ASSIGNMENT.match(data, position)) and _is_assigned_secret(data, match):
        yield _hit(match, "value")


def _is_assigned_secret(data: bytes, match: re.Match[bytes]) -> bool:
    says = _read_at(data, match.start(), match["name"])
    between, value = match["between"], match["value"]
    if says is _Says.NOTHING or _FILE_EXTENSION.match(data, match.end()):
        return False
    if says is _Says.PERHAPS_KEY and not re.search(rb"[:=>]", between):
        return False
    if b"," in between and len(value) < _SHORTEST_IN_A_LIST:
        return False
    if b"basic" in between.lower() and _basic_password(value):
        return True
    # Without quotes, short runs between operators are an expression in minified code.
    is_quoted = between.endswith((b'"', b"'", b"`"))
    if not is_quoted and not re.search(rb"[\w-]{16}|[A-Za-z0-9]{8}", value):
        return False
    return _is_secret(says, value.replace(b"\\", b""))


def _is_secret(says: _Says, value: bytes) -> bool:
    if len(value) < _SHORTEST.get(says, _SHORTEST_KEY) or _NOT_A_SECRET.match(value):
        return False
    return not (says is _Says.PERHAPS_KEY and _HASH.fullmatch(value)) and looks_random(value)


def _is_password(value: bytes) -> bool:
    """Whether `value` is a random mix of letters, digits and symbols."""
    if re.fullmatch(rb"[\w./-]*", value) or _CODE.search(value) or is_placeholder(value):
        return False
    classes = sum(bool(re.search(each, value)) for each in (rb"[a-z]", rb"[A-Z]", rb"\d"))
    return classes >= (2 if len(value) >= 16 else 3) and not reads_as_words(value)


def _hit(match: re.Match[bytes], group: int | str) -> Hit:
    value = match[group].replace(b"\\/", b"/")
    password = _basic_password(value)
    return Hit(*match.span(group), NAMED, password if _is_distinctive(password) else value)


def _basic_password(value: bytes) -> bytes:
    """Return the password if `value` is `user:password` in base64, as in Basic authentication."""
    with suppress(binascii.Error):
        if login := re.fullmatch(rb"[!-9;-~]+:([!-~]+)", binascii.a2b_base64(value)):
            return login[1]
    return b""


def _is_distinctive(password: bytes) -> bool:
    """Whether a password is unlike any text that a run may hold for another reason."""
    return _is_secret(_Says.PASSWORD, password) or _is_password(password)


def _url_password(data: bytes, position: int) -> Iterator[Hit]:
    if (match := _URL_USER.match(data, position)) is None:
        return
    user, password = match["user"], unquote_to_bytes(match["password"] or b"")
    if len(user) >= _SHORTEST_TOKEN and len(password) < len(user) and _is_secret(_Says.KEY, user):
        yield Hit(*match.span("user"), "url-password", user)
    if password == user or _STAND_IN.fullmatch(password) or is_placeholder(password):
        return
    if _is_distinctive(password):
        yield Hit(*match.span("password"), "url-password", password)
    elif not re.search(rb"[/'(),;]", match["password"]):
        yield Hit(*match.span("password"), "url-password")


def _private_builds(data: bytes) -> Iterator[Hit]:
    for label in _BUILD_LABEL.finditer(data):
        start = label.start()
        before = data[max(0, start - len(b"https://")) : start]
        if _PART_OF_A_NAME.search(before) and not follows_escape(data, start):
            continue
        scheme = _SCHEME.search(before)
        domain = _BUILD_DOMAIN.match(data, label.end())
        if domain and (scheme or not _ASSET_EXTENSION.fullmatch(domain[0])):
            yield Hit(start - len(scheme[0] if scheme else b""), domain.end(), PRIVATE_ADDRESS)
            yield Hit(*label.span(), PRIVATE_ADDRESS, label[0])


def _private_file(data: bytes, position: int, artifacts_path: bytes) -> Iterator[Hit]:
    """Find a run's file at the root of a host. Deeper in a path, it is somebody else's."""
    if (match := _RUN_FILE.match(data, position)) is None:
        return
    before = data[max(0, position - _ORIGIN_REACH) : position].removesuffix(artifacts_path)
    prefix = len(artifacts_path) if data.endswith(artifacts_path, 0, position) else 0
    root = _ORIGIN.search(before)
    # A game may number its own runs.
    if root is None and not (match["id"].isdigit() and len(match["id"]) < SHORTEST_SECRET):
        root = _RELATIVE_ROOT.search(b"" if follows_escape(data, position) else before)
    if root or match["key"]:
        yield Hit(position - prefix - len(root[0] if root else b""), match.end(), PRIVATE_ADDRESS)
    if match["key"] and looks_random(match["key"]):
        yield Hit(*match.span("key"), PRIVATE_ADDRESS, match["key"])
