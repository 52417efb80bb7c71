"""SHA-256 digests of bytes, files and listings, in hex."""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def listing_sha256(digests: Mapping[str, str]) -> str:
    """Digest a set of files, as one line `path NUL sha256` for each, sorted by path."""
    return sha256("".join(f"{path}\0{digests[path]}\n" for path in sorted(digests)).encode())


def fingerprint(text: str, length: int) -> str:
    """Return the first `length` digits of the text's digest."""
    return sha256(text.encode())[:length]


@cache
def source_digest(*modules: ModuleType) -> str:
    """Return a short digest that changes whenever the code of one of the modules does."""
    return sha256(b"".join(Path(str(module.__file__)).read_bytes() for module in modules))[:16]
