"""Checks a whole batch of runs before any is reviewed or published."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from app.cli.client import Backend, Node, no_such_run
from app.cli.progress import is_live
from app.cli.reviews import VARIANT_FIELDS, find_case_type, read_rubric, read_writeup
from models.common import limits
from models.common.enums import ReviewStanding, RunState
from models.common.refusals import ApiRefusal, InvalidInput, Refusal, ReviewRequired, TooLarge
from models.formats.run_directory import RECORD_NAME, WRITEUP_NAME
from models.formats.text_files import file_fault, read_record
from models.rules.checklists import Assessment
from models.rules.publishing import PUBLISHABLE_FAILURES, find_blocker, needs_review

_FIELDS = f"""state reviewCount dismissed dismissalReason artifacts {{ digest }}
myReview {{ standing }} withdrawal {{ status }} publishBlocker {{ code message }}
{VARIANT_FIELDS}"""


class PublishMode(Enum):
    """Whether a batch submits writeups, relies on existing reviews, or holds failed runs."""

    WRITEUPS = auto()
    REVIEWED = auto()
    FAILURES = auto()


@dataclass
class Candidate:
    """A run in a batch. `faults` stop even a dry run, and `review_faults` only a real one."""

    id: str
    writeups: Sequence[Path] = ()
    assessment: Assessment | None = None
    faults: list[Refusal] = field(default_factory=list)
    review_faults: list[Refusal] = field(default_factory=list)


def check_batch(backend: Backend, names: Sequence[str], mode: PublishMode) -> list[Candidate]:
    """Find all that is wrong with each run. `names` are ids, run folders or record files."""
    if len(names) > limits.BATCH_RUNS:
        raise TooLarge(f"Publish at most {limits.BATCH_RUNS:,} runs at once.")
    batch: dict[str, Candidate] = {}
    for candidate in map(_identify, names):
        batch.setdefault(candidate.id, candidate)
    named = [candidate for candidate in batch.values() if not candidate.faults]
    runs = backend.runs_by_id([candidate.id for candidate in named], _FIELDS)
    for candidate in named:
        if run := runs.get(candidate.id):
            _check(candidate, run, mode)
        else:
            candidate.faults.append(no_such_run(candidate.id))
    return list(batch.values())


def _identify(name: str) -> Candidate:
    record = Path(name) if name.endswith(".json") else Path(name, RECORD_NAME)
    # Unlike Path.is_file, isfile does not raise for a name that is too long for a file.
    is_path = os.sep in name or (name and os.path.isfile(record))  # noqa: PTH113
    if not is_path:
        return Candidate(name, [Path(f"{name}.md")])
    try:
        run_id = read_record(record).get("id")
        if not isinstance(run_id, str):
            raise file_fault(str(record), None, "has no id")
    except Refusal as refusal:
        return Candidate(name, faults=[refusal])
    writeups = [record.with_name(WRITEUP_NAME), Path(f"{run_id}.md")]
    # A bare id may also be the name of the run's folder.
    return Candidate(run_id, writeups[::-1] if name == run_id else writeups)


def _check(candidate: Candidate, run: Node, mode: PublishMode) -> None:
    state, case_type = RunState[run["state"]], find_case_type(run)
    has_tree = run["artifacts"] is not None
    reviews = run["reviewCount"]
    candidate.faults += _check_mode(state, mode)
    set_aside = is_live(run["withdrawal"]), run["dismissed"], run["dismissalReason"]
    if blocker := find_blocker(state, case_type, 1, has_tree, *set_aside):
        candidate.faults.append(blocker)
    elif (gate := run["publishBlocker"]) and gate["code"] != ReviewRequired.code:
        # Only the backend knows of these, and a dry run is what mends an outdated preview.
        candidate.review_faults.append(ApiRefusal(gate["message"], gate | {"status": 409}))
    if mode is PublishMode.WRITEUPS and needs_review(state, case_type):
        _take_writeup(candidate, run)
        mine = run["myReview"]
        reviews += not (mine and mine["standing"] == ReviewStanding.EXCLUDED.name)
    if mode is not PublishMode.FAILURES and isinstance(
        blocker := find_blocker(state, case_type, reviews, has_tree), ReviewRequired
    ):
        candidate.review_faults.append(blocker)


def _check_mode(state: RunState, mode: PublishMode) -> Iterator[Refusal]:
    if mode is PublishMode.FAILURES and state is RunState.COMPLETED:
        yield InvalidInput("This run completed. Publish it with `tcab publish`.")
    if mode is not PublishMode.FAILURES and state in PUBLISHABLE_FAILURES:
        yield InvalidInput(f"This run ended as {state}. Publish it with `tcab publish-failures`.")


def _take_writeup(candidate: Candidate, run: Node) -> None:
    try:
        path = next((path for path in candidate.writeups if path.exists()), None)
        if path is None:
            raise _no_writeup(candidate, run)
        candidate.assessment = read_writeup(path, read_rubric(run))
    except Refusal as refusal:
        candidate.review_faults.append(refusal)


def _no_writeup(candidate: Candidate, run: Node) -> ReviewRequired:
    places = " or ".join(map(str, candidate.writeups))
    instead = ", or pass --reviewed to rely on its reviews" if run["reviewCount"] else ""
    return ReviewRequired(
        f"There is no writeup at {places}. "
        f"Start one with `tcab review {candidate.id} --template`{instead}."
    )
