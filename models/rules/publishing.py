"""What a run needs to be published, what each kind of run releases, and under which names."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from models.common.digests import fingerprint
from models.common.enums import CaseType, RunState, SurfaceState, Visibility
from models.common.refusals import (
    ArtifactsMissing,
    Conflict,
    NeverPublishable,
    Refusal,
    ReviewRequired,
)
from models.rules.reviewing import is_reviewed_by_people, require_ingested

STATISTIC_ONLY = (RunState.HARNESS_ERROR, RunState.HUNG, RunState.LIMIT_EXCEEDED)
PUBLISHABLE_FAILURES = (RunState.CATASTROPHIC, RunState.TIMED_OUT, *STATISTIC_ONLY)
PUBLISHABLE_STATES = (RunState.COMPLETED, *PUBLISHABLE_FAILURES)

STUCK_AFTER = timedelta(minutes=10)
"""A removal is stuck once it has taken this long, or as soon as a host refuses it."""

REPOSITORY_CHARACTERS = 100
_SHORT_ID_CHARACTERS = 8
_SUMMARY_CHARACTERS = 175
_MARK = "Test Cabinet run"
_OWNER = re.compile(rf"(?:Cabinet ([0-9a-f]{{12}})\. )?{_MARK} ([\w.-]*[\w-])")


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
    dismissed: bool = False,
    dismissal_reason: str | None = None,
    preview_outdated: bool = False,
    lacks_source: bool = False,
) -> None:
    if state not in PUBLISHABLE_STATES:
        raise NeverPublishable(f"A run whose state is {state} can never be published.")
    test_type = require_ingested(test_type)
    check_has_source(state, has_source=not lacks_source)
    if preview_outdated:
        raise Conflict(
            "This run's files were replaced after its preview. Preview it again before you "
            "publish it."
        )
    if needs_review(state, test_type) and not reviews:
        raise ReviewRequired("Review this run before publishing it.")
    if state not in STATISTIC_ONLY and not has_tree:
        raise ArtifactsMissing("This run's files are not uploaded. Send them with `tcab report`.")
    if withdrawing:
        raise Conflict("This run is being withdrawn. Publish it again once that has ended.")
    if dismissed:
        why = f" ({dismissal_reason})" if dismissal_reason else ""
        raise Conflict(f"This run was dismissed{why}. Undo the dismissal before you publish it.")


def find_blocker(
    state: RunState,
    test_type: CaseType | None,
    reviews: int,
    has_tree: bool,
    withdrawing: bool = False,
    dismissed: bool = False,
    dismissal_reason: str | None = None,
    preview_outdated: bool = False,
    lacks_source: bool = False,
) -> Refusal | None:
    try:
        check_publishable(
            state,
            test_type,
            reviews=reviews,
            has_tree=has_tree,
            withdrawing=withdrawing,
            dismissed=dismissed,
            dismissal_reason=dismissal_reason,
            preview_outdated=preview_outdated,
            lacks_source=lacks_source,
        )
    except Refusal as refusal:
        return refusal
    return None


def check_has_source(state: RunState, *, has_source: bool) -> None:
    if releases_files(state) and not has_source:
        raise ArtifactsMissing(
            f"The record is stored, but a {state} run also needs files in implementation/, and its "
            "upload has none. Pack the folder that holds run-record.json and implementation/."
        )


def describe_missing_build(
    state: RunState, test_type: CaseType | None, build_root: str | None
) -> list[str]:
    """Return a note if a game has nothing to play."""
    is_game = test_type in (CaseType.END_TO_END, CaseType.FULL_STACK)
    if build_root or not (is_game and state is RunState.COMPLETED):
        return []
    return ["The run has no build to play: implementation/ has no file in dist/, build/ or out/."]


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
    """List the names to try in turn. Runs can share the first; the last has no reported text."""
    stem = hyphenate(f"tcab-{case_slug}-{harness}-{model_id}")
    short_id = run_id.partition("-")[0][:_SHORT_ID_CHARACTERS]
    endings = (short_id, f"{short_id}-{fingerprint(run_id, 8)}")
    names = [f"{stem[: REPOSITORY_CHARACTERS - len(ending) - 1]}-{ending}" for ending in endings]
    return [*map(hyphenate, names), f"tcab-{fingerprint(run_id, 32)}"]


@dataclass(frozen=True)
class Owner:
    """The run that a repository or a deployment belongs to. Version 0.1.0 named no cabinet."""

    run_id: str
    cabinet_id: str | None

    @property
    def mark(self) -> str:
        """The text that ends a repository's description, and is a deployment's message."""
        cabinet = f"Cabinet {self.cabinet_id}. " if self.cabinet_id else ""
        return f"{cabinet}{_MARK} {self.run_id}"

    def accepts(self, text: str | None) -> bool:
        """Tell whether `text` has no mark, or has this run's from no other cabinet."""
        marks = [Owner(run_id, cabinet or None) for cabinet, run_id in _OWNER.findall(text or "")]
        return not marks or self in marks or Owner(self.run_id, None) in marks

    def owns(self, description: str | None, *, is_noted: bool = False) -> bool:
        """A repository that `is_noted` as the run's stays so if its description is edited."""
        marked = find_owner(description)
        is_marked = marked in (self, Owner(self.run_id, None))
        return is_marked or (is_noted and self.accepts(description))


def find_owner(text: str | None) -> Owner | None:
    """Read the mark that ends `text`."""
    text = (text or "").rstrip()
    ending = (each for each in _OWNER.finditer(text) if each.end() == len(text))
    return next((Owner(each[2], each[1]) for each in ending), None)


def describe_repository(owner: Owner, summary: str) -> str:
    """Return a description of at most the 350 characters that GitHub takes."""
    printable = "".join(each if each.isprintable() else " " for each in summary)
    return f"{printable[:_SUMMARY_CHARACTERS]}. {owner.mark}"


def reference_branch(slug: str, version: str, variant: str) -> str:
    return f"{slug}-{version}-{variant}".replace(".", "-")


def renewal_time(deployed_at: datetime, retention: timedelta | None) -> datetime | None:
    """Return when to deploy a build again, which leaves a third of its life for outages."""
    return deployed_at + retention * 2 / 3 if retention else None


def visibility_of(
    *, published: bool, publishing: bool, withdrawn: bool, surfaces: Collection[SurfaceState]
) -> Visibility:
    """A run is private or withdrawn only once every one of its surfaces is removed."""
    if published:
        return Visibility.PUBLIC
    if publishing and not withdrawn:
        return Visibility.PUBLISHING
    if SurfaceState.UNTRACKED in surfaces:
        return Visibility.UNTRACKED
    if any(state is not SurfaceState.REMOVED for state in surfaces):
        return Visibility.REMOVING
    return Visibility.WITHDRAWN if withdrawn else Visibility.PRIVATE
