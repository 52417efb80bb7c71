"""Finds what is secret because of where it stands: after a name, in a URL, in a private address."""

import binascii
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from jobs.redaction.hits import SHORTEST_SECRET, Hit
from jobs.redaction.randomness import is_placeholder, looks_random, noise, reads_as_words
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
    # Games have keys and tokens too, so after a weak name a digest or an id does not count.
    WEAK = auto()
    KEY = auto()
    # A password may be short, and may hold any symbol.
    PASSWORD = auto()
    COOKIES = auto()


class _Name(NamedTuple):
    text: bytes
    says: _Says
    before: bytes


_CREDENTIAL = rb"""api|access|auth|oauth|secret|private|client|refresh|bearer|session|master|signing
    |encryption|license|app|account|subscription|consumer|bot|jwt|webhook
    |anthropic|claude|openai|open_ai|openrouter|deepseek|gemini|google|mistral|groq|xai|cohere
    |together|elevenlabs|hf|azure|aws|cloudflare|github|gh|gitlab|npm|slack|discord|stripe"""
_VARIANT = rb"(?:(?:\d+|v|value|prod|production|dev|test|live|staging|old|new|hex|base|b)_)*$"
# These patterns read a name in snake case, with an underscore at each end. The first match counts.
_NAMES = {
    _Says.NOTHING: rb"""
        _(?:public|pub|publishable|site|vapid|cache|asset|sprite|texture|page)_(?:key|token)s?_$
        | _(?:ids?|hash|sha\d*|digest|checksum|fingerprint|name|path|file|ur[li]|type|address
            |chars|alphabet|pattern|regex|image|icon)_$""",
    _Says.COOKIES: rb"_cookies?_$",
    _Says.PASSWORD: rb"""passw(?:or)?d_ | _passphrase_ | secret_key_ | ^_pass_$
        | (?:^|_(?:%s))_?secret_%s | _(?:db|database|mysql|pg|redis|smtp|mail|admin|user|root
            |require)_?(?:pass|pwd)_$"""
    % (_CREDENTIAL, _VARIANT),
    _Says.KEY: rb"_(?:%s)_?(?:key|token)s?_ | _(?:auth|authorization|bearer|credentials?)_%s"
    % (_CREDENTIAL, _VARIANT),
    _Says.WEAK: rb"(?:_key|token|secret)s?_%s | _(?:pass|pwd|pat)_$" % _VARIANT,
}
_WORD_OF_NAME = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_NAME_START = re.compile(rb"(?:\\[nrt])?((?:(?ix:%s)[ .])?[\w-]*)\Z" % _CREDENTIAL)
_NAME_REACH = 48

_ASSIGNMENT = re.compile(
    rb"""(?P<name>[\w.-]{3,48}+)
    (?P<between>(?>(?:
        :[ ]?[A-Za-z&][\w.&'<>\[\]| ]{1,32}[ ]=             # a type annotation
      | [:>|]-(?<!\w>-)(?=\s|(?<=:-))                       # a shell default, or a YAML block
      | [ \t"'`:=>(,|?*\[\]] | \\+["'t]                     # quotes and operators
      | (?:\\?\r?\n|(?:\\+r)?\\+n)                          # a line break, before
        (?:[ ]*(?:\d+(?:\xe2\x86\x92|\\u2192|[-:|\t]|\\t)|[-+])(?=(?:\s|\\+t)*\\*["'`])  # a margin
          |(?=[ \t]|\\+t|value))                            # or an indented value
      | </(?:key|name)> | <(?:string|value)> | <!\[CDATA\[  # XML
      | (?:\+[ ]?|\$\{|(?:\.concat|Secret\w{0,8}|Buffer\.from)\()(?=\\*["'`])  # a wrapped literal
      | (?<!\w)(?i:value|content|default|is|string|new|[bru](?=["'])
          |bearer|basic|token|bot|(?:api-?)?key(?=[ ])|client-id)(?![\w+/.-])  # a scheme
    ){1,64}))
    (?=[\w+/.~-]{16}|[\w+/.~-]{0,15}\d|[\w+/.~-]{0,12}[A-Z][a-z]?[A-Z])  # It may be random,
    (?:(?<=["'`])|(?=[\w+/.:|~-]{0,32}?(?:[\w-]{16}|[A-Za-z0-9]{8})))     # and is no arithmetic.
    (?P<value>(?>(?:[\w+/~-]++|[.:|](?=[\w-]{6})|,(?=\w{20})|\\/){1,512})={0,2})(?<=[^\s"']{8})
    (?![(\[]|\.[a-z][a-z0-9]{1,4}(?![\w-]))                 # It is no call, index or file name.
    """,
    re.VERBOSE,
)
_PASSWORD_ASSIGNMENT = re.compile(
    rb"""(?P<name>[\w.-]{3,48}+)
    (?P<between>\\*["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*(?P<quote>\\*["'])?)
    (?P<value>[!#-&(-~][!-~]{7,127}?)
    (?(quote)(?P=quote)(?![\w$])                            # It ends at its quote,
      |(?<![,;{("'])(?=[ \t]*(?:[\r\n]|\\[rn]|\Z)|[ ]+\#))  # or with its line.
    """,
    re.VERBOSE,
)
_COOKIE_HEADER = re.compile(rb"""(?P<name>\w+)[\\"']*\s?[:=,]\s?[\\"']*([^\r\n"'\\]{1,4096})""")
_COOKIE = re.compile(rb"=(?P<value>[\w+/.%~-]{16,}+=*)")

# These two patterns read a whole assignment, with `<name>` in place of its name.
_SETS_VARIABLE = re.compile(
    rb"""<name>[^"'`]*\Z                                    # without quotes
    | (?:export[ ]|-[ex][ ]["']?|ENV[ ]|(?i:env)(?:[.:]|[\w.]*[(\[]["']))<name>  # shell or code
    | (?:\A|\n|\\n)<name>=["'](?!\w{8}-\w{4}-)              # dotenv, unless it is a UUID""",
    re.VERBOSE,
)
_IS_CODE = re.compile(
    rb"""<name>\\*["']?[ :=]+[a-z_$][\w$]{0,15}(?:\.[\w$]{1,19})+(?:[,;)}]|\Z)   # a member
    | (?:[{,]<name>:|(?:var|let|const)[ ]<name>[ ]?=)[ ]?[\w$]{1,19}(?:[,;)}]|\Z)  # a variable
    | <name>.*["'`](?:[A-Z0-9]{1,15}|[a-z]{1,15})\Z         # a cheat code or a level's password
    | <name>\W*,(?:\W*\S{1,15}|\s+\w+)\Z                    # the next item of a list""",
    re.VERBOSE,
)
_NOT_A_SECRET = re.compile(
    rb"""\d+n?\Z | 0x[0-9a-fA-F_]{1,32}n?\b | sha\d+[-:]    # a number or a digest
    | _0x | [A-Z0-9]+(?:_[A-Z0-9]+){2,}\Z                   # a name in code
    | (?:\w+:)?[a-z]*(?:[A-Z][a-z]{1,2})?(?:[A-Z][a-z]{2,}(?:[A-Z][a-z])?){3,}\Z
    | [./~]*[a-z_-]{4,}/ | /(?:tmp|var|usr|opt|etc)/        # a path
    | iVBORw0 | /9j/ | R0lGOD | UklGR | T2dnU               # media in base64""",
    re.VERBOSE,
)
_NOT_A_PASSWORD = re.compile(
    rb"""^[\w./-]*$                                         # It has no symbols.
    | [$%\#]\{ | \{\{ | \$\( | a-z | A-Z | 0-9              # a template or a pattern
    | :// | ;\w+= | &\w{3,}= | ["'][,:] | \\[nu]            # several values
    | ^[\w.$]+[(\[].*[)\]]$ | ^[+,].*[+,(]$ | ^[a-z]["']    # an expression
    | ^\$2[aby]\$ | ^\$argon                                # a password's hash""",
    re.VERBOSE,
)
_DIGEST = re.compile(rb"(?:[a-z]+[-_:]|0x)*[0-9a-fA-F-]+")
_SHORTEST = {_Says.WEAK: 24, _Says.KEY: 12, _Says.PASSWORD: SHORTEST_SECRET}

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

_BUILD_LABEL = re.compile(rb"r[0-9a-f]{24}(?![-_]?[a-z0-9])", re.IGNORECASE)
_BUILD_DOMAIN = re.compile(rb"(?:\.[A-Za-z0-9-]+)*(?::\d+)?")
_ASSET_EXTENSION = re.compile(rb"\.(?:png|jpe?g|gif|webp|svg|m?js|css|json|wav|ogg|mp[34]|glb|bin)")
_SCHEME = re.compile(rb"(?i)(?:https?:)?//\Z")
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
            yield from _named(data, position)
        elif anchor == b"://":
            yield from _url_password(data, position)
        elif (login := _LOGIN_OPTION.match(data, position)) and _is_distinctive(login[1]):
            yield Hit(*login.span(1), "url-password", login[1])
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
    found = (says for says, pattern in _NAMES.items() if re.search(pattern, words, re.VERBOSE))
    return next(found, _Says.NOTHING)


def _name_of(match: re.Match[bytes]) -> _Name:
    """Read the name of which a match, since it starts at an anchor, holds only the end."""
    before = match.string[max(0, match.start() - _NAME_REACH) : match.start()]
    start = found.start(1) if (found := _NAME_START.search(before)) else len(before)
    text, before = before[start:] + match["name"], before[:start]
    says = _read(text)
    # A manifest gives a digest for each path or type, and some of those end in "key".
    if says is not _Says.NOTHING and re.search(rb"(?:\w/|::)\Z", before):
        says = _Says.WEAK
    elif says is _Says.WEAK and re.search(rb"(?:[?&]|--)(?:key|token)\Z", before + text):
        says = _Says.KEY
    return _Name(text, says, before)


def _named(data: bytes, position: int) -> Iterator[Hit]:
    header = _COOKIE_HEADER.match(data, position) if data[position] in b"cC" else None
    if header and (name := _name_of(header)).says is _Says.COOKIES:
        cookies = _COOKIE.finditer(data, *header.span(2))
        yield from (_hit(each, name) for each in cookies if _is_secret(_Says.KEY, each["value"]))
    if data[position] in b"pPsS" and (match := _PASSWORD_ASSIGNMENT.match(data, position)):
        name = _name_of(match)
        if _judge(match, name) is _Says.PASSWORD and _is_password(match["value"]):
            yield _hit(match, name)
    if match := _ASSIGNMENT.match(data, position):
        name, value = _name_of(match), match["value"].replace(b"\\", b"")
        says = _judge(match, name)
        is_login = b"basic" in match["between"].lower() and _basic_password(value)
        if says in _SHORTEST and (is_login or _is_secret(says, value)):
            yield _hit(match, name)


def _judge(match: re.Match[bytes], name: _Name) -> _Says:
    """Return what a name says about the value of an assignment, given how that is written."""
    between, value = match["between"], match["value"]
    statement = b"%s<name>%s%s" % (name.before, between, value)
    if name.says is _Says.NOTHING or _IS_CODE.search(statement):
        return _Says.NOTHING
    if name.says is not _Says.WEAK:
        return name.says
    is_variable = name.text.isupper() and not re.search(rb"STORAGE|SAVE|^PWD|KEYS", name.text)
    # A row of letters, such as the keys of a keyboard, is no credential.
    if is_variable and re.search(rb"\d|.{32}", value) and _SETS_VARIABLE.search(statement):
        return _Says.PASSWORD if re.search(rb"PASS|PWD|SECRET", name.text) else _Says.KEY
    return _Says.WEAK if re.search(rb"[:=>]", between) else _Says.NOTHING


def _is_secret(says: _Says, value: bytes) -> bool:
    if len(value) < _SHORTEST[says] or _NOT_A_SECRET.match(value):
        return False
    if says is _Says.WEAK and (_count_classes(value) < 3 or _DIGEST.fullmatch(value)):
        return False
    return looks_random(value)


def _is_password(value: bytes) -> bool:
    """Whether `value` is a random mix of letters, digits and symbols."""
    if _NOT_A_PASSWORD.search(value) or _NOT_A_SECRET.match(value) or is_placeholder(value):
        return False
    return _count_classes(value) >= (2 if len(value) >= 16 else 3) and not reads_as_words(value)


def _count_classes(value: bytes) -> int:
    return sum(bool(re.search(each, value)) for each in (rb"[a-z]", rb"[A-Z]", rb"\d"))


def _hit(match: re.Match[bytes], name: _Name) -> Hit:
    value = match["value"].replace(b"\\/", b"/")
    password = _basic_password(value)
    # Reports show the kind, so it leaves out a name that may itself hold a secret.
    label = name.text.strip(b"-.")
    kind = NAMED if noise(label) or len(label) > _NAME_REACH else f"{NAMED}:{label.decode()}"
    return Hit(*match.span("value"), kind, password if _is_distinctive(password) else value)


def _basic_password(value: bytes) -> bytes:
    """Return the password if `value` is `user:password` in base64, as in Basic authentication."""
    with suppress(binascii.Error):
        if login := re.fullmatch(rb"[!-9;-~]+:([!-~]+)", binascii.a2b_base64(value)):
            return login[1]
    return b""


def _is_distinctive(password: bytes) -> bool:
    """Whether a password is unlike any text that a run may hold for another reason."""
    variety = _count_classes(password) + (not password.isalnum())
    is_varied = len(password) >= (10 if variety >= 3 else 20)
    return is_varied or _is_secret(_Says.PASSWORD, password) or _is_password(password)


def _url_password(data: bytes, position: int) -> Iterator[Hit]:
    if (match := _URL_USER.match(data, position)) is None:
        return
    user, password = match["user"], unquote_to_bytes(match["password"] or b"")
    is_token = len(user) >= _SHORTEST_TOKEN and len(user) > len(password) and not user.isupper()
    if is_token and _is_secret(_Says.KEY, user):
        yield Hit(*match.span("user"), "url-password", user)
    if password == user or _STAND_IN.fullmatch(password) or is_placeholder(password):
        return
    # With these characters, it is likelier a path or code that runs on to an unrelated `@`.
    is_doubtful = re.search(rb"[/'(),;]", match["password"])
    if not is_doubtful or _is_secret(_Says.PASSWORD, password) or _is_password(password):
        noted = password if _is_distinctive(password) else b""
        yield Hit(*match.span("password"), "url-password", noted)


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
            yield Hit(*label.span(), PRIVATE_ADDRESS, label[0].lower())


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
