"""What a run needs to be published, what each kind of run releases, and under which names."""

import re
from dataclasses import dataclass

from models.common.digests import fingerprint
from models.common.enums import CaseType, RunState
from models.common.refusals import (
    ArtifactsMissing,
    Conflict,
    NeverPublishable,
    Refusal,
    ReviewRequired,
)
from models.rules.reviewing import is_reviewed_by_people, require_ingested

STATISTIC_ONLY = (RunState.HARNESS_ERROR, RunState.HUNG)
PUBLISHABLE_FAILURES = (RunState.CATASTROPHIC, RunState.TIMED_OUT, *STATISTIC_ONLY)
PUBLISHABLE_STATES = (RunState.COMPLETED, *PUBLISHABLE_FAILURES)


REPOSITORY_CHARACTERS = 100
_SHORT_ID_CHARACTERS = 8
_SUMMARY_CHARACTERS = 200
_MARK = "Test Cabinet run"


@dataclass(frozen=True)
class ReleaseScope:
    """`build` holds only if the tree has one. `details` are record, events, reviews and media."""

    repository: bool
    build: bool
    details: bool


def check_previewable(state: RunState, test_type: CaseType | None, *, has_tree: bool) -> None:
    """Check all that publishing needs, except a review."""
    check_publishable(state, test_type, reviews=1, has_tree=has_tree)


def check_publishable(
    state: RunState,
    test_type: CaseType | None,
    *,
    reviews: int,
    has_tree: bool,
    withdrawing: bool = False,
) -> None:
    if state not in PUBLISHABLE_STATES:
        raise NeverPublishable(f"A run whose state is {state} can never be published.")
    if needs_review(state, require_ingested(test_type)) and not reviews:
        raise ReviewRequired("Review this run before publishing it.")
    if state not in STATISTIC_ONLY and not has_tree:
        raise ArtifactsMissing("This run's files are not uploaded. Send them with `tcab report`.")
    if withdrawing:
        raise Conflict("This run is being withdrawn. Publish it again once that has ended.")


def find_blocker(
    state: RunState,
    test_type: CaseType | None,
    reviews: int,
    has_tree: bool,
    withdrawing: bool = False,
) -> Refusal | None:
    try:
        check_publishable(
            state, test_type, reviews=reviews, has_tree=has_tree, withdrawing=withdrawing
        )
    except Refusal as refusal:
        return refusal
    return None


def needs_review(state: RunState, test_type: CaseType | None) -> bool:
    return state is RunState.COMPLETED and is_reviewed_by_people(test_type)


def releases_files(state: RunState) -> bool:
    return state in PUBLISHABLE_STATES and state not in STATISTIC_ONLY


def release_scope(state: RunState, test_type: CaseType) -> ReleaseScope:
    details = releases_files(state)
    repository = details and test_type is not CaseType.ASSET_GENERATION
    return ReleaseScope(repository, repository and state is not RunState.CATASTROPHIC, details)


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
