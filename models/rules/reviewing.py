"""What can be reviewed, and what a review must hold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from models.common import limits
from models.common.enums import CaseType
from models.common.refusals import (
    CaseUnknown,
    Conflict,
    InvalidInput,
    NotReviewable,
    ReviewIncomplete,
    TooLarge,
    find_unstorable,
)
from models.rules.checklists import Assessment, Rubric

_MOST_SUGGESTIONS = 20


def require_ingested(test_type: CaseType | None) -> CaseType:
    if test_type is None:
        raise CaseUnknown(
            "The catalog does not have this run's case version and variant yet. "
            "Add them to the backend's checkout and run `tcab ingest`."
        )
    return test_type


def is_reviewed_by_people(test_type: CaseType | None) -> bool:
    return test_type not in (None, CaseType.PERFORMANCE)


def check_reviewable(test_type: CaseType | None) -> None:
    if not is_reviewed_by_people(require_ingested(test_type)):
        raise NotReviewable("A performance run is graded by its validator and takes no review.")


def check_same_files(named: str | None, digest: str | None, *, must_name: bool = False) -> None:
    """Refuse work that is about other files than the run's, whose digest is `digest`.

    An empty `named` says that the run had no files. None says nothing, which will not do if the
    caller `must_name` them because there is more than one upload that it could mean.
    """
    if named is None and must_name:
        raise Conflict(
            "This run's files were replaced after somebody had opened them, so say which ones you "
            f"judged. Play the new ones, and give their digest, {digest}, as `treeDigest` or to "
            "`tcab review --tree-digest`."
        )
    if named not in (None, digest or ""):
        now_has = f"Their digest is now {digest}." if digest else "It has none now."
        raise Conflict(f"This run's files are not the ones that you named. {now_has}")


def check_author(named: str | None, username: str) -> None:
    """Refuse work that was done as one account and sent as another."""
    if named is not None and named.lower() != username.lower():
        author = named[: limits.NAME_CHARACTERS]
        raise Conflict(
            f"This was begun as {author}, but you are now signed in as {username}. "
            f"Sign in as {author} again."
        )


def check_revision(noun: str, base_revision: int | None, revision: int) -> None:
    """Refuse an edit of a review or a draft that did not begin from its latest revision."""
    if base_revision not in (None, revision):
        raise Conflict(
            f"Your {noun} is at revision {revision}, but this edit began from revision "
            f"{base_revision}. Look at the newer one before you replace it."
        )


def check_assessment(rubric: Rubric, assessment: Assessment) -> None:
    """Refuse a review that cannot be stored, or that does not answer exactly the rubric."""
    check_prose("writeup", assessment.writeup, most=limits.WRITEUP_CHARACTERS)
    for verdict in assessment.verdicts:
        if verdict.note and verdict.note.strip():
            check_prose(f"verdicts[{verdict.id!a}].note", verdict.note)

    domains = [domain.id for domain in rubric.domains]
    faults = [
        *_mismatches("rating for domain", domains, [each.domain for each in assessment.ratings]),
        *_mismatches(
            "verdict",
            [point.id for point in rubric.points],
            [verdict.id for verdict in assessment.verdicts],
        ),
    ]
    if faults:
        raise ReviewIncomplete("The review does not match the run's checklist.", faults)


def check_prose(field: str, text: str, *, most: int = limits.NOTE_CHARACTERS) -> None:
    if len(text) > most:
        raise TooLarge(f"{field} is longer than {most:,} characters.")
    if not text.strip():
        raise InvalidInput(f"{field} must not be empty.", [f"{field}: must not be empty"])
    if character := find_unstorable(text):
        fault = f"holds the character {character}, which cannot be stored"
        raise InvalidInput(f"{field} {fault}.", [f"{field}: {fault}"])


def in_rubric_order(rubric: Rubric, assessment: Assessment) -> Assessment:
    """Give a complete review the one form in which it is stored, shown and compared."""
    ratings = {each.domain: each for each in assessment.ratings}
    verdicts = {
        each.id: each if each.note is None or each.note.strip() else replace(each, note=None)
        for each in assessment.verdicts
    }
    return Assessment(
        assessment.writeup,
        tuple(ratings[domain.id] for domain in rubric.domains),
        tuple(verdicts[point.id] for point in rubric.points),
    )


def _mismatches(noun: str, expected: list[str], given: list[str]) -> Iterator[str]:
    if given == expected:
        return
    counts, declared = Counter(given), set(expected)
    missing = [name for name in expected if name not in counts]
    yield from (f"missing {noun}: {name}" for name in missing)
    for place, name in enumerate(name for name in counts if name not in declared):
        shown = name[: limits.NAME_CHARACTERS]
        nearest = get_close_matches(shown, missing, n=1) if place < _MOST_SUGGESTIONS else []
        yield f"unknown {noun}: {shown}" + "".join(f" (did you mean {to}?)" for to in nearest)
    yield from (f"repeated {noun}: {name}" for name in expected if counts[name] > 1)
