"""Picks the credentials out of a process's environment."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from jobs.redaction.words import is_placeholder, noise

_NAMES_A_CREDENTIAL = re.compile(
    r"(?:(?:API|ACCESS|SECRET|PRIVATE|AUTH|MASTER|SIGNING)_?KEY(?:_ID)?"
    r"|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|_PASS|_PAT|HOOK(?:_URL)?"
    r"|(?:ANTHROPIC|OPENAI|OPENROUTER|DEEPSEEK|GEMINI|GOOGLE|MISTRAL|GROQ|XAI)_KEY)$"
)
_MENTIONS_A_CREDENTIAL = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH(?!OR(?!IZ))")
_NAMES_A_PLACE = re.compile(r"_(?:PATH|FILE|DIR|URL|URI|ENDPOINT|HOST|NAME|SOCK|PREFIX)$")
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w./ @-]*|[A-Za-z]:\\.*")
_URL_PASSWORD = re.compile(r"://[^:/@\s]*:([^/\s]+)@|[?& ]password=([^&\s]+)")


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
