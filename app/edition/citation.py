"""How to cite a snapshot. Its id is a digest of its content, so the id alone pins every figure."""

from datetime import UTC, date

from models.snapshot.documents import Index

_AUTHOR = "The Test Cabinet"
_TITLE = "The Test Cabinet: published runs, reviews and standings"


def sentence(index: Index) -> str:
    day = _day(index)
    return f"{_AUTHOR} ({day.year}). {_TITLE} [Data set]. Snapshot {index.snapshot_id}, {day}."


def bibtex(index: Index) -> str:
    return f"""\
@misc{{test-cabinet-{index.snapshot_id[:8]},
  author = {{{{{_AUTHOR}}}}},
  title = {{{{{_TITLE}}}}},
  year = {{{_day(index).year}}},
  note = {{Snapshot {index.snapshot_id}, {_day(index)}}}
}}
"""


def citation_file(index: Index) -> str:
    """Return the Citation File Format, which GitHub, Zenodo and Zotero read."""
    return f"""\
cff-version: 1.2.0
message: "If you use this data, cite it with the snapshot's id, which is its version."
type: dataset
title: "{_TITLE}"
authors:
  - name: "{_AUTHOR}"
version: "{index.snapshot_id}"
date-released: "{_day(index)}"
"""


def _day(index: Index) -> date:
    return index.generated_at.astimezone(UTC).date()
