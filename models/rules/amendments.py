"""Which changes to its record a run allows, once it has been reviewed or released."""

from collections.abc import Iterator
from typing import NamedTuple

from models.common.enums import CaseType, RunState
from models.common.refusals import Conflict, quoted


class Identity(NamedTuple):
    """What a run's reviews and its release rest on. `test_type` is None for an unknown case."""

    case_slug: str
    case_version: str
    variant_slug: str
    state: RunState
    test_type: CaseType | None


_CHECKLIST_FIELDS = {
    "case_slug": "subject.testCaseSlug",
    "case_version": "subject.testCaseVersion",
    "variant_slug": "subject.variant",
}


def check_amendable(old: Identity, new: Identity, *, is_reviewed: bool, is_released: bool) -> None:
    """Refuse a change that would make reviews meaningless, or alter what the run releases."""
    if faults := list(_list_faults(old, new, is_reviewed, is_released)):
        summary = "The record was not amended:"
        raise Conflict(f"{summary} {'; '.join(faults)}.", faults, summary)


def _list_faults(
    old: Identity, new: Identity, is_reviewed: bool, is_released: bool
) -> Iterator[str]:
    for name, field in _CHECKLIST_FIELDS.items():
        before, after = getattr(old, name), getattr(new, name)
        if before == after:
            continue
        change = f"{field}: cannot change from {quoted(before)} to {quoted(after)}"
        if is_reviewed:
            yield f"{change}, since the run has reviews of that checklist"
        elif is_released and new.test_type is None:
            yield f"{change} while the run is public, since the catalog has no such variant"
        elif is_released and new.test_type is not old.test_type:
            yield f"{change} while the run is public, since that is another type of test"
    if is_released and old.state is not new.state:
        yield (
            f"status.state: cannot change from {old.state} to {new.state} while the run is "
            "public, since its state decides what it releases. Withdraw it first"
        )
