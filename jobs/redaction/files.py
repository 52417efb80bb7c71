"""Decides what happens to one file: it is unpacked, and then rewritten or withheld."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from typing import NamedTuple

from jobs.redaction import archives, streams
from jobs.redaction.base64_text import Base64Run
from jobs.redaction.context import names_secret
from jobs.redaction.finder import Finder
from jobs.redaction.hits import Hit
from jobs.redaction.randomness import looks_random
from jobs.redaction.shapes import TOKEN
from jobs.redaction.streams import CHUNK_BYTES, Stream, Withheld, chunks, gather, read_at, size_of
from models.common.limits import KIB
from models.rules.reports import MARKER

_DEEPEST_LAYER = 8
# Windows overlap by the context before a key, and by the length of the longest key block.
_BEHIND_BYTES = 1 * KIB
_AHEAD_BYTES = 16 * KIB
# What opening a member costs, so that many empty ones use up the allowance too.
_MEMBER_BYTES = 16 * KIB

_CREDENTIALS = "credential-file"
_CREDENTIAL_FILE = re.compile(
    r"""(?:^|/)(?:
        \.claude/\.credentials\.json | \.claude\.json
      | (?:\.?codex|\.?opencode|\.?kilo(?:code)?|\.pi(?:/agent)?)/(?:mcp-)?auth\.json
      | \.codex/\.credentials\.json | \.pi/agent/oauth\.json
      | \.(?:cline|kilocode)/(?:.+/)?(?:secrets|providers)\.json | \.kilocode/cli/config\.json
      | (?:\.gemini|\.?antigravity[\w-]*)/(?:.+/)?[\w-]*(?:oauth|creds|credentials|token)[\w.-]*
      | goose/(?:config/)?secrets\.yaml | \.config/goose/.+/(?:oauth/.+|tokens\.json)
      | \.git-credentials | \.config/git/credentials | \.config/gh/hosts\.yml
      | [._]netrc | \.pypirc | \.pgpass | \.cargo/credentials(?:\.toml)?
      | \.ssh/(?!.*\.pub$|known_hosts|config$|authorized_keys).+ | id_(?:rsa|dsa|ecdsa|ed25519)
      | \.docker/config\.json | \.dockercfg | containers/auth\.json | \.kube/config
      | \.aws/(?:credentials|(?:sso|cli)/cache/.+) | \.s3cfg | \.boto
      | gcloud/(?:credentials\.db|access_tokens\.db|legacy_credentials/.+)
      | application_default_credentials\.json
      | \.azure/(?:accessTokens|msal_token_cache|service_principal_entries)\.\w+
      | \.wrangler/config/\w+\.toml | \.config/(?:doctl/config\.yaml|rclone/rclone\.conf)
      | \.terraform\.d/credentials\.tfrc\.json | huggingface/token | tcab/credentials\.json
    )$""",
    re.VERBOSE | re.IGNORECASE,
)
# A clone may need these files, so they are withheld only if they log in with a literal value.
_NPM_SETTINGS = re.compile(r"(?:^|/)\.(?:npmrc|yarnrc(?:\.yml)?)$")
_NPM_LOGIN = re.compile(
    rb"""(?:_auth|_authToken|_password|npmAuthToken|npmAuthIdent)"?[ \t]*[=: ][ \t"']*+[^$\s=]"""
)
_VALUE = re.compile(rb"""(\b\w{1,48}+|)[\s"'=:]{1,16}+([\w+/.~-]{16,}+=*)(?![^\s"'])""")
_ID = re.compile(rb"[0-9a-fA-F-]+")

_Coder = Callable[[Stream], Iterable[bytes]]


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: Iterable[bytes]


class Inspection:
    """The work on one file or string.

    Its methods return a new stream, which the caller closes, or None where nothing had to change.
    """

    def __init__(self, finder: Finder, size: int) -> None:
        self.kinds: Counter[str] = Counter()
        # Each secret that was met, with its kind.
        self.secrets: dict[bytes, str] = {}
        self._finder = finder
        self._allowance = streams.Allowance(size)

    def scrub(
        self, source: Stream, name: str, depth: int = 0, aliases: Iterable[str] = ()
    ) -> Stream | None:
        """Rewrite a file of any format, or raise `Withheld` once its secrets have been noted."""
        if not any(_is_credential_file(source, each) for each in (name, *aliases)):
            return self._scrub_layers(source, name, depth)
        with suppress(Withheld):
            _discard(self._scrub_layers(source, name, depth))
        # In such a file, a random value is a secret whatever its name, unless it may be an id.
        for label, value in _VALUE.findall(read_at(source, 0, CHUNK_BYTES)):
            is_id = _ID.fullmatch(value) and not names_secret(label.decode())
            if looks_random(value) and not is_id and not any(value in s for s in self.secrets):
                self.secrets[value] = _CREDENTIALS
        self.kinds[_CREDENTIALS] += 1
        raise Withheld("it is a file of credentials")

    def note(self, hit: Hit) -> None:
        self.kinds[hit.kind] += 1
        for part in hit.secrets():
            self.secrets.setdefault(part.secret, part.kind)

    def _scrub_layers(self, source: Stream, name: str, depth: int) -> Stream | None:
        if depth > _DEEPEST_LAYER:
            raise Withheld("it is nested more deeply than can be checked")
        head = read_at(source, 0, streams.HEAD_BYTES)
        if head.startswith(archives.GZIP_MAGIC):
            try:
                return self._scrub_packed(source, archives.from_gzip, archives.to_gzip, name, depth)
            except archives.Damaged:
                raise Withheld(archives.CANNOT_OPEN) from None
        if _may_be_brotli(head, name):
            with suppress(archives.Damaged):
                return self._scrub_packed(
                    source, archives.from_brotli, archives.to_brotli, name, depth
                )
        if opener := archives.find_opener(source, head, name):
            self._check_members(opener, source, depth)
        elif encoding := streams.find_wide_encoding(head):
            return self._scrub_wide(source, encoding, depth)
        return self._scrub_bytes(source, name, depth)

    def scrub_string(self, source: Stream) -> Stream | None:
        """Rewrite a string, which cannot be withheld: a data URI that would be is emptied."""
        return _apply(self._edits(source, 0, can_withhold=False), source)

    def _scrub_bytes(self, source: Stream, name: str, depth: int) -> Stream | None:
        edits = self._edits(source, depth, can_withhold=True)
        if (first := next(edits, None)) is None:
            return None
        if streams.is_binary(source, name):
            for _ in edits:
                pass
            raise Withheld("it is a binary that holds a key")
        return _apply(chain([first], edits), source)

    def _scrub_packed(
        self, source: Stream, unpack: _Coder, pack: _Coder, name: str, depth: int
    ) -> Stream | None:
        with self._allowance.unpack(unpack(source)) as content:
            if rewritten := self.scrub(content, name.rpartition(".")[0], depth + 1):
                with rewritten:
                    return gather(pack(rewritten))
            # The content is clean, but a header's name or comment may not be.
            return gather(pack(content)) if self._count_keys(source) else None

    def _scrub_wide(self, source: Stream, encoding: str, depth: int) -> Stream | None:
        try:
            with self._allowance.unpack(archives.from_wide(source, encoding)) as text:
                rewritten = _apply(self._edits(text, depth, can_withhold=True), text)
        except UnicodeDecodeError:
            rewritten = None
        if rewritten is None:
            return self._scrub_bytes(source, "", depth)
        with rewritten, ExitStack() as on_failure:
            result = on_failure.enter_context(gather(archives.to_wide(rewritten, encoding, source)))
            # Another program may have appended to the file in another encoding.
            if self._count_keys(result):
                raise Withheld("it holds keys in more than one encoding")
            on_failure.pop_all()
        return result

    def _check_members(self, opener: archives.Opener, source: Stream, depth: int) -> None:
        """Look at every member, even after one has decided the matter, to note all secrets."""
        before = self.kinds.total()
        refusal = None
        for name, pieces in archives.members(opener, source):
            self._allowance.charge(_MEMBER_BYTES)
            for hit in self._finder.find(name.encode(errors="replace")).keys:
                self.note(hit)
            with self._allowance.unpack(pieces) as content:
                try:
                    _discard(self.scrub(content, name, depth + 1))
                except Withheld as reason:
                    refusal = refusal or reason
        if self.kinds.total() > before:
            raise Withheld("it is an archive or a binary that holds a key")
        if refusal:
            raise refusal

    def _count_keys(self, source: Stream) -> int:
        """Note the keys in `source`, and return how many they are."""
        before = self.kinds.total()
        for found in self._scan(source):
            if isinstance(found, Hit):
                self.note(found)
        return self.kinds.total() - before

    def _scan(self, source: Stream) -> Iterator[Hit | int]:
        """Yield the keys, and the starts of base64 runs, in order."""
        size = size_of(source)
        position = 0
        while position < size:
            base = max(0, position - _BEHIND_BYTES)
            window = read_at(source, base, CHUNK_BYTES + _AHEAD_BYTES)
            limit = len(window) if base + len(window) >= size else CHUNK_BYTES
            keys, encoded = self._finder.find(window, position - base)
            position = base + limit
            findings = [*((start, None) for start in encoded), *((key.start, key) for key in keys)]
            for start, found in sorted(findings, key=lambda finding: finding[0]):
                if start >= limit:
                    break
                if found is None:
                    yield base + start
                    continue
                end = base + found.end
                if found.end == len(window):
                    end += sum(map(len, streams.run_of(TOKEN, source, end)))
                position = max(position, end)
                yield found.at(base + start, end)

    def _edits(self, source: Stream, depth: int, *, can_withhold: bool) -> Iterator[_Edit]:
        edited = run_start = run_end = 0
        refusal = None
        for found in self._scan(source):
            if isinstance(found, Hit):
                # Inside the payload of a data URI, only what it decodes to counts.
                if found.end > edited and not run_start < found.start < found.end <= run_end:
                    self.note(found)
                    yield _Edit(max(found.start, edited), found.end, [found.marker])
                    edited = found.end
            elif found >= max(edited, run_end):
                run = Base64Run(source, found)
                try:
                    for edit in self._edit_run(run, depth):
                        yield edit
                        edited = edit.end
                except Withheld as reason:
                    refusal = refusal or reason
                    yield _Edit(run.start, run.end, [MARKER.encode()])
                    edited = run.end
                run_start, run_end = found if run.is_opaque else run.end, run.end
        if refusal and can_withhold:
            raise refusal

    def _edit_run(self, run: Base64Run, depth: int) -> Iterator[_Edit]:
        with gather(run.decode()) as content:
            rewritten = self.scrub(content, "", depth + 1)
        if rewritten is not None:
            with rewritten:
                yield _Edit(run.start, run.end, run.encode(rewritten))


def _is_credential_file(source: Stream, name: str) -> bool:
    if _NPM_SETTINGS.search(name):
        return _NPM_LOGIN.search(read_at(source, 0, CHUNK_BYTES)) is not None
    return _CREDENTIAL_FILE.search(name) is not None


def _discard(rewritten: Stream | None) -> None:
    if rewritten is not None:
        rewritten.close()


def _may_be_brotli(head: bytes, name: str) -> bool:
    """Brotli has no magic number: the only proof is that the whole file decodes."""
    is_unknown_binary = not streams.is_media(head) and streams.count_controls(head) > 0
    return is_unknown_binary or name.lower().endswith(archives.BROTLI_SUFFIXES)


def _apply(edits: Iterator[_Edit], source: Stream) -> Stream | None:
    def pieces(first: _Edit) -> Iterator[bytes]:
        position = 0
        for edit in chain([first], edits):
            yield from chunks(source, position, edit.start)
            yield from edit.replacement
            position = edit.end
        yield from chunks(source, position)

    first = next(edits, None)
    return None if first is None else gather(pieces(first))
