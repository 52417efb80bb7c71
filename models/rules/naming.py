"""The names under which a run is released."""

import re

from models.digests import fingerprint

REPOSITORY_CHARACTERS = 100
_SHORT_ID_CHARACTERS = 8
_SUMMARY_CHARACTERS = 200
_MARK = "Test Cabinet run"


def hyphenate(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")


def repository_names(run_id: str, case_slug: str, harness: str, model_id: str) -> list[str]:
    """The names to try, in order. Runs can share the first; the last holds no reported text."""
    stem = hyphenate(f"tcab-{case_slug}-{harness}-{model_id}")
    short_id = run_id.partition("-")[0][:_SHORT_ID_CHARACTERS]
    endings = (short_id, f"{short_id}-{fingerprint(run_id, 8)}")
    names = [f"{stem[: REPOSITORY_CHARACTERS - len(ending) - 1]}-{ending}" for ending in endings]
    return [*map(hyphenate, names), f"tcab-{fingerprint(run_id, 32)}"]


def describe_repository(run_id: str, summary: str) -> str:
    """At most the 350 characters that GitHub takes. The run's id ends it, as a mark of owner."""
    printable = "".join(each if each.isprintable() else " " for each in summary)
    return f"{printable[:_SUMMARY_CHARACTERS]}. {_MARK} {run_id}"


def is_repository_of(run_id: str, description: str | None, *, noted: bool = False) -> bool:
    """One that is `noted` as the run's stays so, until its description names only other runs."""
    text = (description or "").rstrip()
    if text.endswith(f"{_MARK} {run_id}"):
        return True
    own_mark = rf"{_MARK} {re.escape(run_id)}(?![\w-])"
    return noted and (_MARK not in text or re.search(own_mark, text) is not None)
