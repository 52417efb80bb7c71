"""What a file is, by its first bytes and its name."""

import codecs
import re

from jobs.redaction.streams import Stream, chunks, read_at

HEAD_BYTES = 4096

_CONTROLS = bytes([*range(7), *range(14, 27), *range(28, 32)])
_MEDIA = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-|\0asm|wOF[F2]|OggS\0|fLaC|ID3[\x02-\x04]|glTF[\x01\x02]"
    rb"|RIFF....(?:WAVE|WEBP|AVI )|\0...ftyp|\x1aE\xdf\xa3",
    re.DOTALL,
)
_TEXT_SUFFIXES = (
    *(".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".map", ".json", ".jsonl", ".css"),
    *(".html", ".htm", ".svg", ".xml", ".md", ".txt", ".log", ".csv", ".py", ".rs", ".sh"),
)
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def count_controls(data: bytes) -> int:
    """Count the bytes that text has no use for."""
    return len(data) - len(data.translate(None, _CONTROLS))


def is_media(head: bytes) -> bool:
    return _MEDIA.match(head) is not None


def is_binary(source: Stream, name: str) -> bool:
    head = read_at(source, 0, HEAD_BYTES)
    if is_media(head) or count_controls(head) > 0.02 * len(head):
        return True
    # Bundlers do leave a NUL in a string literal, and a game needs its script.
    if name.lower().endswith(_TEXT_SUFFIXES):
        return False
    return any(b"\0" in chunk for chunk in chunks(source))


def find_wide_encoding(head: bytes) -> str | None:
    """The UTF-16 or UTF-32 encoding in which `head` is text, if there is one."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding if _ascii_share(head, encoding) is not None else None
    if b"\0" not in head or is_media(head):
        return None
    shares = {name: _ascii_share(head, name) or 0 for name in _BYTE_ORDER_MARKS.values()}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 0.1 else None


def _ascii_share(head: bytes, encoding: str) -> float | None:
    try:
        text = codecs.getincrementaldecoder(encoding)("surrogatepass").decode(head)
    except UnicodeDecodeError:
        return None
    plain = text.encode("ascii", "ignore")
    if not text or count_controls(plain) > 0.005 * len(text):
        return None
    return len(plain) / len(text)
