"""Checks a snapshot from its own content: every digest, and every figure against the reviews."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from models.common.enums import BoardMeasure
from models.common.refusals import Refusal
from models.formats.records import RunRecord, parse_record
from models.rules import scoring
from models.rules.cases import apply_errata
from models.rules.checklists import Rubric
from models.rules.publishing import PUBLISHABLE_STATES, STATISTIC_ONLY, check_publishable
from models.rules.reviewing import check_assessment
from models.rules.statistics import boards, rankings
from models.rules.statistics.cells import in_cell_order
from models.snapshot import documents as public
from models.snapshot.documents import INDEX_KEY, copy_fields, snapshot_id
from models.snapshot.reader import BrokenSnapshot, Snapshot

ATTEMPTS = 5
_READS_AT_ONCE = 8
_NO_METHOD = "the snapshot does not name their method"

Board = tuple[str, str, str]


@dataclass
class Verification:
    """Each fault starts with the key of the object that is wrong.

    `unchecked` names the figures that were computed by a method other than this version's.
    """

    index: public.Index
    objects: int
    faults: list[str]
    unchecked: list[str]


def verify_snapshot(snapshot: Snapshot) -> Verification:
    return _Verifier(snapshot).verify()


def verify_current_snapshot(snapshot: Snapshot) -> Verification:
    """Verify a snapshot that may be in use, and start over if it is replaced meanwhile.

    A withdrawal deletes objects at once, so they may be missing from the snapshot that it replaced.
    """
    earlier: set[str] = set()
    for _ in range(ATTEMPTS):
        found = verify_snapshot(snapshot)
        # A fault that outlived a replacement was not caused by it.
        lasting = [fault for fault in found.faults if fault in earlier]
        if not found.faults or (snapshot := snapshot.reopen()).index == found.index:
            return found
        if lasting:
            return dataclasses.replace(found, faults=lasting)
        earlier = set(found.faults)
    raise BrokenSnapshot(INDEX_KEY, f"was replaced during each of {ATTEMPTS} checks. Try again.")


class _Verifier:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._faults: list[str] = []
        self._read = {INDEX_KEY}
        self._read_everything = True
        self._cases: dict[str, public.CaseDocument] = {}
        self._rubrics: dict[Board, tuple[public.CaseDocument, Rubric]] = {}
        self._results: dict[Board, dict[str, list[boards.Result]]] = {}
        self._run_ids: set[str] = set()
        self._rings: tuple[public.Ring, ...] = ()
        self._meanings: dict[str, str] = {}
        self._unchecked: list[str] = []
        self._knows_intervals = self._knows_method("intervals", "The leaderboards' intervals")

    def verify(self) -> Verification:
        index = self._snapshot.index
        self._compare(INDEX_KEY, "snapshotId", index.snapshot_id, snapshot_id(index))
        self._compare(INDEX_KEY, "runCount", index.run_count, _count(index.runs))
        with self._reading(index.cases):
            for entry in self._snapshot.cases():
                self._read_case(entry)
        self._read_models(index.models)
        for branch in index.runs:
            self._check_branch(branch)
        # With a run unread, every figure that counts it would be named in its place.
        if self._read_everything:
            for key, case in self._cases.items():
                self._check_case(key, case)
            self._check_rings(index.models.key, self._rings)
        self._check_standings(index.standings)
        return Verification(index, len(self._read), sorted(self._faults), self._unchecked)

    def _knows_method(self, kind: str, figures: str) -> bool:
        """Say whether the snapshot names this version's method, and note it if it does not."""
        methods = self._snapshot.index.methods
        named = getattr(methods, kind) if methods else None
        if named == getattr(public.METHODS, kind):
            return True
        cause = f"this version lacks their method {named!r}" if named else _NO_METHOD
        self._unchecked.append(f"{figures} were not recomputed, since {cause}.")
        return False

    def _check_standings(self, stored: public.Stored | None) -> None:
        has_methods = self._snapshot.index.methods is not None
        self._require(INDEX_KEY, has_methods == bool(stored), "needs both standings and methods")
        if stored is None:
            return
        with self._reading(stored):
            stated = self._snapshot.standings()
            # The cells have been checked against the runs, and a fault in them is named there.
            if self._knows_method("standings", "The standings") and not self._faults:
                groups = [each.group for each in stated if each.group]
                expected = public.StandingsList.of(
                    public.standings_boards(self._cases.values()), groups
                )
                self._compare(stored.key, "groups", stated, expected.groups)

    def _read_case(self, entry: public.CaseEntry) -> None:
        with self._reading(entry.document):
            case = self._cases[entry.document.key] = self._snapshot.case(entry)
            listed = copy_fields(case, public.CaseEntry, document=entry.document)
            self._compare(self._snapshot.index.cases.key, f"cases[{case.slug!r}]", entry, listed)
            for variant in case.variants:
                board = (case.slug, case.version, variant.slug)
                self._require(entry.document.key, board not in self._rubrics, "repeats a variant")
                self._rubrics[board] = case, apply_errata(variant.rubric, case.errata, variant.slug)
                self._results[board] = defaultdict(list)

    def _read_models(self, stored: public.Stored) -> None:
        with self._reading(stored):
            self._rings = self._snapshot.models()
            for ring in self._rings:
                for spelling in (ring.model_id, *ring.aliases):
                    is_new = spelling not in self._meanings
                    self._require(stored.key, is_new, f"repeats the model id {spelling!r}")
                    self._meanings[spelling] = ring.model_id

    def _check_branch(self, branch: public.Slice) -> None:
        with self._reading(branch.document), ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            shards = self._snapshot.load(public.Branch, branch.document).shards
            where = f"runs[{branch.prefix!r}].runCount"
            self._compare(INDEX_KEY, where, branch.run_count, _count(shards))
            for run_ids in pool.map(lambda shard: self._check_shard(branch, shard), shards):
                for key, run_id in run_ids:
                    self._require(key, run_id not in self._run_ids, f"repeats the run {run_id!r}")
                    self._run_ids.add(run_id)

    def _check_shard(self, branch: public.Slice, shard: public.Slice) -> list[tuple[str, str]]:
        with self._reading(shard.document):
            entries = self._snapshot.load(public.Shard, shard.document).runs
            where = f"shards[{shard.prefix!r}].runCount"
            self._compare(branch.document.key, where, shard.run_count, len(entries))
            for entry in entries:
                with self._reading(entry.document):
                    run = self._snapshot.run(entry)
                    listed = copy_fields(run, public.RunEntry, document=entry.document)
                    self._compare(shard.document.key, f"runs[{entry.id!r}]", entry, listed)
                    self._check_run(entry.document.key, run)
            return [(shard.document.key, entry.id) for entry in entries]
        return []

    def _check_run(self, key: str, run: public.RunDocument) -> None:
        for stored in (*run.media, *filter(None, [run.events])):
            with self._reading(stored):
                lines = sum(chunk.count(b"\n") for chunk in self._snapshot.stream(stored))
                if isinstance(stored, public.Events):
                    self._compare(key, "events.count", stored.count, lines)
        subject = run.subject
        board = (subject.test_case_slug, subject.test_case_version, subject.variant)
        if board not in self._rubrics:
            self._require(
                key, not self._read_everything, "is a run of a variant that no case declares"
            )
            return
        case, rubric = self._rubrics[board]
        check_publishable(run.state, case.test_type, reviews=len(run.reviews), has_tree=True)
        grades = [self._grade(key, rubric, review) for review in run.reviews]
        score = scoring.mean(grade.score for grade in grades)
        rating = scoring.worst_rating(grade.rating for grade in grades)
        self._compare(key, "score", run.score, public.Score.of(score, rubric.total_weight))
        self._compare(key, "rating", run.rating, rating)
        self._compare(key, "reviewCount", run.review_count, len({r.reviewer for r in run.reviews}))
        self._compare(key, "subject.testType", subject.test_type, case.test_type)
        known = vars(self._check_record(key, run)) | {"exact_score": score, "rating": rating}
        known["harness"] = subject.harness_slug
        result = boards.Result._make(known[name] for name in boards.Result._fields)
        self._results[board][subject.model_id].append(result)

    def _grade(self, key: str, rubric: Rubric, review: public.PublishedReview) -> scoring.Grade:
        check_assessment(rubric, review.assessment)
        grade = scoring.grade(rubric, review.assessment)
        where = f"reviews[{review.reviewer!r}]"
        score = public.Score.of(grade.score, rubric.total_weight)
        self._compare(key, f"{where}.score", review.score, score)
        self._compare(key, f"{where}.rating", review.rating, grade.rating)
        return grade

    def _check_record(self, key: str, run: public.RunDocument) -> RunRecord:
        """Check that the run's summary repeats what its record says, and return the record."""
        # A run that is published only as a statistic has no such sections.
        lacking = ("tooling", "environment", "validation") if run.state in STATISTIC_ONLY else ()
        # An id that was redacted is no longer a valid one.
        record = parse_record({name: {} for name in lacking} | run.record | {"id": "run"})
        subject = copy_fields(
            record,
            public.Subject,
            test_case_slug=record.case_slug,
            test_case_version=record.case_version,
            test_type=run.subject.test_type,
            **self._expected_names(run, record),
        )
        said = {
            "id": run.record.get("id"),
            "subject": subject,
            "state": record.state,
            "metrics": public.Metrics.of(
                record.run_time_seconds, record.output_tokens, record.cost
            ),
            "performance": public.Performance.of(record.correct, record.fuel),
        }
        for name, value in (record.measurements | said).items():
            if name in run.model_fields_set:
                self._compare(key, to_camel(name), getattr(run, name), value)
        self._compare(key, "record.links", run.record["links"], run.links.model_dump())
        return record

    def _expected_names(self, run: public.RunDocument, record: RunRecord) -> dict[str, str]:
        """Return the harness and the model that a run with this record counts for."""
        if not self._rings:
            # The list of models is unreadable or empty, which is named as its own fault.
            return {"harness_slug": record.harness, "model_id": run.subject.model_id}
        if "aliases" not in self._rings[0].model_fields_set:
            # A snapshot from before aliases took both as reported, with any space round them.
            reported = run.record["subject"]
            return {"harness_slug": reported["harnessSlug"], "model_id": reported["modelId"]}
        model_id = self._meanings.get(record.model_id, record.model_id)
        return {"harness_slug": record.harness, "model_id": model_id}

    def _check_case(self, key: str, case: public.CaseDocument) -> None:
        run_count = 0
        for variant in case.variants:
            board, where = (case.slug, case.version, variant.slug), f"variants[{variant.slug!r}]"
            rubric, results = self._rubrics[board][1], self._results[board]
            measure = boards.board_measure(case.test_type, rubric)
            cells = in_cell_order(
                cell
                for model_id, runs in results.items()
                for cell in boards.model_cells(measure, model_id, runs)
            )
            ends = rankings.interval_ends(measure, cells)
            if not self._knows_intervals:
                ends |= {
                    row.model_id: row.model_dump(include={*rankings.INTERVAL_ENDS}, by_alias=False)
                    for row in variant.leaderboard
                }
            expected: dict[str, object] = {
                "review_items": rubric.checklist,
                "total_weight": float(rubric.total_weight),
                "measure": measure,
                "leaderboard": _leaderboard(measure, results, ends),
            }
            if self._snapshot.index.methods or variant.cells is not None:
                expected["cells"] = cells
            for name, value in expected.items():
                self._compare(key, f"{where}.{to_camel(name)}", getattr(variant, name), value)
            run_count += sum(map(len, results.values()))
        self._compare(key, "runCount", case.run_count, run_count)

    def _check_rings(self, key: str, rings: tuple[public.Ring, ...]) -> None:
        states: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for results in self._results.values():
            for model_id, runs in results.items():
                states[model_id].update(run.state for run in runs)
        declared = {ring.model_id: {"name": ring.name, "aliases": ring.aliases} for ring in rings}
        expected = tuple(
            public.Ring(
                model_id=model_id,
                **declared.get(model_id, {}),
                run_count=counts.total(),
                **{state: counts[state] for state in PUBLISHABLE_STATES},
            )
            for model_id, counts in sorted(states.items())
        )
        self._compare(key, "models", rings, expected)

    @contextmanager
    def _reading(self, stored: public.Stored) -> Iterator[None]:
        self._read.add(stored.key)
        try:
            yield
        except BrokenSnapshot as error:
            self._read_everything = False
            self._faults.append(str(error))
        except Refusal as refusal:
            self._read_everything = False
            self._faults.append(" ".join([f"{stored.key}:", *refusal.lines]))

    def _require(self, key: str, holds: bool, fault: str) -> None:
        if not holds:
            self._faults.append(f"{key}: {fault}")

    def _compare(self, key: str, where: str, stated: object, expected: object) -> None:
        self._faults += [f"{key}: {fault}" for fault in _differences(where, stated, expected)]


def _leaderboard(
    measure: BoardMeasure,
    results: Mapping[str, list[boards.Result]],
    ends: Mapping[str, Mapping[str, object]],
) -> tuple[public.BoardRow, ...]:
    figures = {model: boards.entry_statistics(measure, runs) for model, runs in results.items()}
    ranks = boards.ranks({model: each.merit for model, each in figures.items()})
    return public.in_rank_order(
        copy_fields(each, public.BoardRow, model_id=model, rank=ranks[model], **ends[model])
        for model, each in figures.items()
    )


def _count(slices: Iterable[public.Slice]) -> int:
    return sum(each.run_count for each in slices)


def _differences(where: str, stated: Any, expected: Any) -> Iterator[str]:
    if stated == expected:
        return
    alike = type(stated) is type(expected)
    if alike and (isinstance(stated, public.SnapshotModel) or dataclasses.is_dataclass(stated)):
        for name, value in vars(expected).items():
            # A snapshot says nothing about a field that was added after it was written.
            if name in getattr(stated, "model_fields_set", vars(stated)):
                yield from _differences(f"{where}.{to_camel(name)}", getattr(stated, name), value)
    elif alike and isinstance(stated, tuple):
        if len(stated) != len(expected):
            yield f"{where} has {len(stated)} entries, but should have {len(expected)}"
            return
        for place, pair in enumerate(zip(stated, expected, strict=True)):
            yield from _differences(f"{where}[{place}]", *pair)
    else:
        yield f"{where} is {stated}, but should be {expected}"
