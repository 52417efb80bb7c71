"""Text as people's editors save it."""

from models.refusals import InvalidInput


def file_fault(name: str, line: int | None, cause: str) -> InvalidInput:
    """Return the refusal for one fault in a file."""
    fault = f"{name}:{line}: {cause}" if line else f"{name}: {cause}"
    return InvalidInput(fault, [fault])


def decode_text(data: bytes, name: str) -> str:
    """Return UTF-8 text without its BOM and with `\\n` line ends. NUL is refused."""
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise file_fault(name, line, "this is not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise file_fault(name, line, "a NUL character is not text; save the file as UTF-8")
    return text
