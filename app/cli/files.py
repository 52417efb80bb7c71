"""The records and writeups that commands are given."""

from pathlib import Path
from typing import Any

from models.common import limits
from models.formats.json_files import load_record
from models.formats.text_files import unreadable
from models.formats.writeups import parse_writeup
from models.rules.checklists import Assessment, Rubric
from models.rules.reviewing import check_assessment


def read_record(path: Path) -> dict[str, Any]:
    return load_record(_read(path, limits.RECORD_BYTES), str(path))


def read_writeup(path: Path, rubric: Rubric) -> Assessment:
    """The writeup, if the backend would take it as a review of a run with this rubric."""
    assessment = parse_writeup(_read(path, limits.WRITEUP_FILE_BYTES), str(path), rubric)
    check_assessment(rubric, assessment)
    return assessment


def _read(path: Path, limit: int) -> bytes:
    """At most one byte past the limit, which is enough for the parser to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise unreadable(str(path), error) from None
