"""Finds what is secret because of where it stands: after a telling name, or in a login."""

import binascii
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from jobs.redaction.hits import MODEL_PROVIDERS, Hit, Places
from jobs.redaction.randomness import is_placeholder, looks_random, noise, reads_as_words
from models.common.limits import SHORTEST_SECRET

NAMED = "named-secret"
_Match = re.Match[bytes]

# The pattern of a name ends one byte after its telling word.
_PASSWORD_WORD = rb"(?i:secret|pass(?:w(?:or)?d|phrase)?|pwd)s?[^a-z]"
_COOKIE_WORD = rb"(?i:cookies?)[^a-z]"
_KEY_WORD = rb"(?:(?i:key|token|auth|authorization|bearer|credential)s?|_PAT)[^a-z);}]"
PATTERNS = (_PASSWORD_WORD, _COOKIE_WORD, _KEY_WORD)
ANCHORS = (b"://", b" -u ", b"--user ")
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


_CREDENTIAL = rf"""api|access|auth|oauth|secret|private|client|refresh|bearer|session|master|signing
    |encryption|license|app|account|subscription|consumer|bot|jwt|webhook
    |{MODEL_PROVIDERS}|claude|open_ai|cohere
    |together|elevenlabs|hf|azure|aws|cloudflare|github|gh|gitlab|npm|slack|discord|stripe""".encode()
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
_NAME_START = re.compile(rb"(?:\\[nrt]|(?<![A-Za-z0-9]))((?:(?ix:%s)[ .])?[\w-]*+)\Z" % _CREDENTIAL)
_NAME_REACH = 48

_ASSIGNMENT = re.compile(
    rb"""(?P<name>[\w.-]{0,45}+)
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
    rb"""(?P<name>[\w.-]{0,45}+)
    (?P<between>\\*["']?\]?[ \t]*(?:=>|:=|[:=])[ \t]*(?P<quote>\\*["'])?)
    (?P<value>[!#-&(-~][!-~]{7,127}?)
    (?(quote)(?P=quote)(?![\w$])                            # It ends at its quote,
      |(?<![,;{("'])(?=[ \t]*(?:[\r\n]|\\[rn]|\Z)|[ ]+\#))  # or with its line.
    """,
    re.VERBOSE,
)
_COOKIE_HEADER = re.compile(
    rb"""(?P<name>)(?P<between>[\\"']*\s?[:=,]\s?[\\"']*)(?P<value>[^\r\n"'\\]{1,4096})"""
)
_COOKIE = re.compile(rb"=(?P<value>[\w+/.%~-]{16,}+=*)")

# A weak name counts as strong where it is an option or an environment variable.
_OPTION = re.compile(rb"(?:[?&]|--)(?:key|token)\Z")
_VARIABLE = re.compile(rb"(?!PWD|.*(?:STORAGE|SAVE|KEYS))[A-Z0-9_]+")
# These two patterns read a whole assignment, with `<name>` in place of its name.
_SETS_VARIABLE = re.compile(
    rb"""(?s)\A(?!.*[ :="'][A-Za-z]{1,31}\Z).*              # It is no row of letters, and is set
    (?: <name>[^"'`]*\Z                                     # without quotes,
    | (?:export[ ]|-[ex][ ]["']?|ENV[ ]|(?i:env)(?:[.:]|[\w.]*[(\[]["']))<name>  # explicitly,
    | (?:\A|\n|\\n)<name>=["'](?!\w{8}-\w{4}-))             # or in dotenv, if it is no UUID.""",
    re.VERBOSE,
)
_IS_CODE = re.compile(
    rb"""<name>\\*["']?[ :=]+[a-z_$][\w$]{0,15}(?:\.[\w$]{1,19})+(?:[,;)}]|\Z)   # a member
    | (?:[{,]<name>:|(?:var|let|const)[ ]<name>[ ]?=)[ ]?[\w$]{1,19}(?:[,;)}]|\Z)  # a variable
    | <name>.*["'`](?:[A-Z0-9]{1,15}|[a-z]{1,15})\Z         # a cheat code or a level's password
    | <name>\W*,(?:\W*\S{1,15}|\s+\w+)\Z                    # the next item of a list
    | <name>\W*,\W*(?=\w*[A-Z][a-z]{5})[a-z]\w{0,22}\Z      # the next of a source map's names""",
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
    rb"""://(?=[^\s"@]{0,512}+@)(?P<user>[^\s/:"'`<>\\?\#]{0,256}?)
    (?::(?!\d+/)(?P<password>[^\s"`<>\\]{1,256}?))?         # A port is no password,
    @(?![^\s/"'`<>\\,]{0,128}@)                             # and the last `@` counts.""",
    re.VERBOSE,
)
_LOGIN_OPTION = re.compile(rb"""(?: -u|--user) [\\"']*[\w.@-]{0,64}:([^\s"'\\]{8,256})""")
_STAND_IN = re.compile(
    rb"""(?i:(?:my|your|the|some|db|test|user|proxy|url)?[-_]?
        (?:p[a@]ss(?:w[o0]r?d|wd)?|secret|token)\d{0,3})    # the word itself
    | .{0,5} | [*x.]+ | [A-Z]+(?:_[A-Z]+)+                  # a filler
    | [$%{\[(].*[}\])s] | \$\w+ | .*(?:\$\{|'[+,]).*        # a variable or a template""",
    re.VERBOSE,
)
_SHORTEST_TOKEN = 20


def find_in_context(data: bytes, anchors: Places) -> Iterator[Hit]:
    for position, anchor in anchors:
        for pattern, find_hits in _SEARCHES.get(anchor, ()):
            if match := pattern.match(data, position):
                yield from find_hits(match)


def names_secret(name: str) -> bool:
    return len(name) <= _NAME_REACH and _read(name.encode(errors="replace")) is not _Says.NOTHING


@lru_cache(maxsize=4096)
def _read(name: bytes) -> _Says:
    words = b"_%s_" % b"_".join(_WORD_OF_NAME.findall(name)).lower()
    found = (says for says, pattern in _NAMES.items() if re.search(pattern, words, re.VERBOSE))
    return next(found, _Says.NOTHING)


def _read_name(match: _Match) -> tuple[bytes, _Says]:
    """Return the name of an assignment, and what it says there. The match holds only its end."""
    before = match.string[max(0, match.start() - 2 * _NAME_REACH) : match.start()]
    start = found.start(1) if (found := _NAME_START.search(before)) else len(before)
    name, before = before[start:] + match["name"], before[:start]
    says, statement = _read(name), b"%s<name>%s%s" % (before, match["between"], match["value"])
    if says is _Says.NOTHING or _IS_CODE.search(statement):
        return name, _Says.NOTHING
    # A manifest gives a digest for each path or type, and some of those end in "key".
    if re.search(rb"(?:\w/|::)\Z", before):
        says = _Says.WEAK
    elif says is _Says.WEAK and _OPTION.search(before + name):
        says = _Says.KEY
    elif says is _Says.WEAK and _VARIABLE.fullmatch(name) and _SETS_VARIABLE.search(statement):
        says = _Says.PASSWORD if re.search(rb"PASS|PWD|SECRET", name) else _Says.KEY
    is_mentioned = says is _Says.WEAK and not re.search(rb"[:=>]", match["between"])
    return name, _Says.NOTHING if is_mentioned else says


def _cookies(header: _Match) -> Iterator[Hit]:
    name, says = _read_name(header)
    for cookie in _COOKIE.finditer(header.string, *header.span("value")):
        if says is _Says.COOKIES and _is_secret(_Says.KEY, cookie["value"]):
            yield _hit(cookie, name)


def _assigned_password(match: _Match) -> Iterator[Hit]:
    name, says = _read_name(match)
    if says is _Says.PASSWORD and _is_password(match["value"]):
        yield _hit(match, name)


def _assigned_key(match: _Match) -> Iterator[Hit]:
    (name, says), value = _read_name(match), match["value"].replace(b"\\", b"")
    is_login = b"basic" in match["between"].lower() and _basic_password(value)
    if says in _SHORTEST and (is_login or _is_secret(says, value)):
        yield _hit(match, name)


def _is_secret(says: _Says, value: bytes) -> bool:
    if len(value) < _SHORTEST[says] or _NOT_A_SECRET.match(value):
        return False
    may_be_an_id = _count_classes(value) < 3 or _DIGEST.fullmatch(value)
    return not (says is _Says.WEAK and may_be_an_id) and looks_random(value)


def _is_password(value: bytes) -> bool:
    """Whether `value` is a random mix of letters, digits and symbols."""
    if _NOT_A_PASSWORD.search(value) or _NOT_A_SECRET.match(value) or is_placeholder(value):
        return False
    return _count_classes(value) >= (2 if len(value) >= 16 else 3) and not reads_as_words(value)


def _count_classes(value: bytes) -> int:
    return sum(bool(re.search(each, value)) for each in (rb"[a-z]", rb"[A-Z]", rb"\d"))


def _hit(match: _Match, name: bytes) -> Hit:
    value = match["value"].replace(b"\\/", b"/")
    password = _basic_password(value)
    # Reports show the kind, so it leaves out a name that may itself hold a secret.
    label = name.strip(b"-.")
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
    return len(password) >= (10 if variety >= 3 else 20) or _is_random(password)


def _is_random(password: bytes) -> bool:
    return _is_secret(_Says.PASSWORD, password) or _is_password(password)


def _login_option(match: _Match) -> Iterator[Hit]:
    if _is_random(match[1]):
        yield Hit(*match.span(1), "url-password", match[1])


def _url_password(match: _Match) -> Iterator[Hit]:
    user, password = match["user"], unquote_to_bytes(match["password"] or b"")
    is_token = len(user) >= _SHORTEST_TOKEN and len(user) > len(password) and not user.isupper()
    if is_token and _is_secret(_Says.KEY, user):
        yield Hit(*match.span("user"), "url-password", user)
    if password == user or _STAND_IN.fullmatch(password) or is_placeholder(password):
        return
    # With these characters, it is likelier a path or code that runs on to an unrelated `@`.
    if not re.search(rb"[/'(),;]", match["password"]) or _is_random(password):
        noted = password if _is_distinctive(password) else b""
        yield Hit(*match.span("password"), "url-password", noted)


# What is tried at each anchor.
_SEARCHES: dict[bytes, list[tuple[re.Pattern[bytes], Callable[[_Match], Iterator[Hit]]]]] = {
    _KEY_WORD: [(_ASSIGNMENT, _assigned_key)],
    _PASSWORD_WORD: [(_PASSWORD_ASSIGNMENT, _assigned_password), (_ASSIGNMENT, _assigned_key)],
    _COOKIE_WORD: [(_COOKIE_HEADER, _cookies)],
    b"://": [(_URL_USER, _url_password)],
    b" -u ": [(_LOGIN_OPTION, _login_option)],
    b"--user ": [(_LOGIN_OPTION, _login_option)],
}
