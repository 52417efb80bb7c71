"""Text as people's editors save it."""

from pathlib import Path

from models.common import limits
from models.common.refusals import InvalidInput


def file_fault(name: str, line: int | None, cause: str) -> InvalidInput:
    """Return the refusal for one fault in a file."""
    fault = f"{name}:{line}: {cause}" if line else f"{name}: {cause}"
    return InvalidInput(fault, [fault])


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def unreadable(name: str, error: OSError) -> InvalidInput:
    return file_fault(name, None, f"cannot be read: {error.strerror}")


def not_utf8(name: str, error: UnicodeDecodeError) -> InvalidInput:
    line = error.object.count(b"\n", 0, error.start) + 1
    return file_fault(name, line, "this is not UTF-8 text; save the file as UTF-8")


def read_bytes(path: Path, name: str) -> bytes:
    """Read a file of the catalog. `name` stands for it in messages."""
    try:
        if not path.is_file():
            raise file_fault(name, None, "is not a file")
        with path.open("rb") as file:
            data = file.read(limits.MANIFEST_BYTES + 1)
    except OSError as error:
        raise unreadable(name, error) from None
    if len(data) > limits.MANIFEST_BYTES:
        raise file_fault(name, None, f"is larger than {limits.MANIFEST_BYTES:,} bytes")
    return data


def read_text(path: Path, name: str) -> str:
    return decode_text(read_bytes(path, name), name)


def decode_text(data: bytes, name: str) -> str:
    """Return UTF-8 text without its BOM and with `\\n` line ends. NUL is refused."""
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise not_utf8(name, error) from None
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise file_fault(name, line, "a NUL character is not text; save the file as UTF-8")
    return text


def read_limited(path: Path, limit: int) -> bytes:
    """Read at most one byte past the limit, which is enough for a parser to refuse the file."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None
