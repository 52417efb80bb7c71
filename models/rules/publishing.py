"""The publish gate, and what each kind of run releases."""

from dataclasses import dataclass

from models.refusals import ArtifactsMissing, Conflict, NeverPublishable, Refusal, ReviewRequired
from models.rules.reviewing import is_reviewed_by_people, require_ingested
from models.vocabulary import CaseType, RunState

STATISTIC_ONLY = (RunState.HARNESS_ERROR, RunState.HUNG)
PUBLISHABLE_FAILURES = (RunState.CATASTROPHIC, RunState.TIMED_OUT, *STATISTIC_ONLY)
PUBLISHABLE_STATES = (RunState.COMPLETED, *PUBLISHABLE_FAILURES)


@dataclass(frozen=True)
class ReleaseScope:
    """`build` holds only if the tree has one. `details` are record, events, reviews and media."""

    repository: bool
    build: bool
    details: bool


def check_releasable(state: RunState, test_type: CaseType | None, *, has_tree: bool) -> None:
    """The gate but for its review, which is all that a preview has to pass."""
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
