"""Text that both databases can hold."""

import re

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def find_unstorable(text: str) -> str | None:
    """Name the first character that no database takes: NUL, or half of a surrogate pair."""
    if text.isascii() and "\0" not in text:
        return None
    found = _UNSTORABLE.search(text)
    return f"U+{ord(found[0]):04X}" if found else None


def made_storable(text: str) -> str:
    """Put U+FFFD for each such character, in text that is only shown."""
    return _UNSTORABLE.sub("\ufffd", text)
