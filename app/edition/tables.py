"""The tidy tables of a snapshot, which an edition holds and the gallery offers.

`tcab verify` writes the columns that an edition lists again, and compares the bytes. So add tables
and columns freely, but never change what an existing column holds.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pydantic.alias_generators import to_camel

from app.exports import Row
from app.pages import records, views
from models.common.enums import Outcome
from models.formats.records import LARGEST_NUMBER
from models.rules.checklists import Point
from models.snapshot import documents as public
from models.snapshot.reader import Snapshot


class Column(NamedTuple):
    """`type` is a type of Table Schema, in which datapackage.json describes the tables."""

    type: str
    description: str


class Table(NamedTuple):
    description: str
    columns: dict[str, Column]


def _board_column(type_: str, field: str) -> Column:
    description = str(public.BoardFields.model_fields[field].description)
    return Column(type_, description.replace("Null", "Empty"))


_BOARD = {
    "caseSlug": Column("string", "The test case."),
    "caseVersion": Column("string", "The case's version."),
    "variantSlug": Column("string", "The case's variant."),
}
_MODEL = {"modelId": Column("string", "The model, with the runs of its aliases.")}
_REVIEW = {
    "runId": Column("string", "The run's `id` in the table of runs."),
    "reviewer": Column("string", "The reviewer's account."),
}

_RUNS = {
    "id": Column("string", "The run."),
    **_BOARD,
    "testType": Column("string", "The kind of case."),
    **_MODEL,
    "reportedModelId": Column("string", "The model, as the run's record spells it."),
    "harness": Column("string", "The coding agent that the model worked in."),
    "harnessVersion": Column("string", "That agent's version."),
    "state": Column("string", "`completed`, or the way in which it failed."),
    "startedAt": Column("datetime", "When it began."),
    "finishedAt": Column("datetime", "When it ended."),
    "publishedAt": Column("datetime", "When it was published."),
    "score": Column("number", "The mean of its reviews' scores, from 0 to 1."),
    "rating": Column("string", "The worst of its reviews' ratings."),
    "reviewCount": Column("integer", "Its counted reviews."),
    "correct": Column("boolean", "Whether a performance run gave the right answers."),
    "fuel": Column("integer", "The fuel that a correct performance run burned."),
    "runTimeSeconds": Column("number", "How long the model worked."),
    "uncachedInputTokens": Column("integer", "Input tokens that were not read from a cache."),
    "cachedInputTokens": Column("integer", "Input tokens that were read from a cache."),
    "outputTokens": Column("integer", "Output tokens."),
    "reasoningTokens": Column("integer", "Reasoning tokens."),
    "comparableCost": Column("number", "The cost in US dollars by which models are compared."),
    "actualCost": Column("number", "The cost in US dollars that the record gives as actual."),
    "sourceRepo": Column("string", "Where its source was released."),
    "playableBuild": Column("string", "Where its build was released."),
    "commitId": Column("string", "The released commit."),
    "buildDigest": Column("string", "The digest of the released build."),
}
_REVIEWS = {
    **_REVIEW,
    "reviewedAt": Column("datetime", "When it was submitted."),
    "score": Column("number", "The share of the checklist's weight that passed, from 0 to 1."),
    "rating": Column("string", "The worst of its domains' ratings."),
    "writeup": Column("string", "What the reviewer wrote, in Markdown."),
}
_RATINGS = {
    **_REVIEW,
    "domain": Column("string", "The scoring domain."),
    "rating": Column("string", "`broken`, `scuffed`, `passable`, `great` or `flawless`."),
}
_VERDICTS = {
    **_REVIEW,
    "pointId": Column("string", "The point of the variant's checklist."),
    "passed": Column("boolean", "The verdict."),
    "weight": Column("number", "What the point is worth."),
    "scored": Column("boolean", "False if an erratum took the point out of the score."),
    "note": Column("string", "What the reviewer noted."),
}
_BOARDS = {
    **_BOARD,
    "measure": Column("string", "What the board ranks by: `score`, `tier` or `fuel`."),
    "rank": _board_column("integer", "rank"),
    **_MODEL,
    "score": _board_column("number", "score"),
    "scoreLow": _board_column("number", "score_low"),
    "scoreHigh": _board_column("number", "score_high"),
    "tier": _board_column("number", "tier"),
    "tierLow": _board_column("number", "tier_low"),
    "tierHigh": _board_column("number", "tier_high"),
    "fuel": _board_column("integer", "fuel"),
    "runCount": Column("integer", "Its published runs that completed."),
    "failureCount": Column("integer", "Its published runs that did not."),
    "medianCost": _board_column("number", "median_cost"),
    "medianRunTimeSeconds": _board_column("number", "median_run_time_seconds"),
}
_STANDINGS = {
    "group": Column("string", "The slug of a group of cases, or `all cases`."),
    "measure": Column("string", "What those cases rank by: `score` or `tier`."),
    "rank": Column("integer", "Equals share a rank. A provisional model has none."),
    "bestRank": Column("integer", "The best rank that the data allows."),
    "worstRank": Column("integer", "The worst rank that the data allows."),
    **_MODEL,
    "score": Column("number", "From 0 to 1, or by tier from 1 to 5. Failures do not count in it."),
    "scoreLow": Column("number", "The lower end of a 95% interval for `score`."),
    "scoreHigh": Column("number", "The upper end of that interval."),
    "provisional": Column("boolean", "Whether it ran too few cases for a rank."),
    "casesCovered": Column("integer", "The cases of which it has a run that counts."),
    "caseCount": Column("integer", "The cases that these standings cover."),
    "runCount": Column("integer", "Its published runs of those cases that completed."),
    "failureCount": Column("integer", "Those that did not."),
    "completionRate": Column("number", "The share of its runs that completed."),
    "meanCost": Column("number", "In US dollars, over the runs whose cost is known."),
}

RUN_TABLES = {
    "runs": Table("One row for each published run.", _RUNS),
    "reviews": Table("One row for each counted review of a run.", _REVIEWS),
    "ratings": Table("One row for each domain that a review rates.", _RATINGS),
    "verdicts": Table("One row for each checklist point that a review judges.", _VERDICTS),
}
SUMMARY_TABLES = {
    "boards": Table("One row for each model on each variant's leaderboard.", _BOARDS),
    "standings": Table("One row for each model, over all cases and in each group.", _STANDINGS),
}
TABLES = RUN_TABLES | SUMMARY_TABLES


def run_rows(
    run: public.RunDocument, points: Iterable[Point | views.Point]
) -> dict[str, list[Row]]:
    """Return the run's rows in each of `RUN_TABLES`. `points` are those of its variant."""
    reviews = [({"runId": run.id, "reviewer": each.reviewer}, each) for each in run.reviews]
    worth = {each.id: {"weight": float(each.weight), "scored": each.scored} for each in points}
    unlisted = {"weight": None, "scored": None}
    return {
        "runs": [_run_row(run)],
        "reviews": [key | _review_row(review) for key, review in reviews],
        "ratings": [
            key | {"domain": rated.domain, "rating": rated.rating.value}
            for key, review in reviews
            for rated in review.ratings
        ],
        "verdicts": [
            key | _verdict_row(check) | worth.get(check.id, unlisted)
            for key, review in reviews
            for check in review.checklist
        ],
    }


def summary_rows(
    snapshot: Snapshot, cases: Iterable[public.CaseDocument]
) -> dict[str, Iterable[Row]]:
    """Return the rows of each of `SUMMARY_TABLES`."""
    return {"boards": _board_rows(cases), "standings": _standings_rows(snapshot)}


def all_rows(snapshot: Snapshot) -> Iterator[tuple[str, Iterable[Row]]]:
    """Yield a table's name with its next rows. Runs come in the order of their publication."""
    cases = [snapshot.case(entry) for entry in snapshot.cases()]
    yield from summary_rows(snapshot, cases).items()
    points = {
        (case.slug, case.version, variant.slug): variant.rubric.points
        for case in cases
        for variant in case.variants
    }
    for entry in sorted(snapshot.runs(), key=lambda run: (run.published_at, run.id)):
        of = entry.subject
        board = (of.test_case_slug, of.test_case_version, of.variant)
        yield from run_rows(snapshot.run(entry), points[board]).items()


def _run_row(run: public.RunDocument) -> Row:
    subject, tokens = run.subject, records.find(run.record, "metrics", "tokens")
    return {
        "id": run.id,
        "caseSlug": subject.test_case_slug,
        "caseVersion": subject.test_case_version,
        "variantSlug": subject.variant,
        "testType": subject.test_type.value,
        "modelId": subject.model_id,
        "reportedModelId": records.text(run.record, "subject", "modelId"),
        "harness": subject.harness_slug,
        "harnessVersion": records.text(run.record, "subject", "harnessVersion"),
        "state": run.state.value,
        "startedAt": run.started_at,
        "finishedAt": run.finished_at,
        "publishedAt": run.published_at,
        "score": run.score and run.score.value,
        "rating": run.rating and run.rating.value,
        "reviewCount": run.review_count,
        "correct": run.performance and run.performance.correct,
        "fuel": run.performance and run.performance.total_fuel,
        "runTimeSeconds": run.metrics.run_time_seconds,
        "uncachedInputTokens": _number(int, tokens, "uncachedInput"),
        "cachedInputTokens": _number(int, tokens, "cachedInput"),
        "outputTokens": run.metrics.tokens.output,
        "reasoningTokens": _number(int, tokens, "reasoning"),
        "comparableCost": run.metrics.cost.comparable,
        "actualCost": _number(float, run.record, "metrics", "cost", "actual"),
        "sourceRepo": run.links.source_repo,
        "playableBuild": run.links.playable_build,
        "commitId": run.commit_id,
        "buildDigest": run.build_digest,
    }


def _number(kind: type[float], record: object, *path: str) -> float | None:
    """The gallery does not check a stranger's records, so they may hold anything here."""
    value = records.find(record, *path)
    return kind(value) if type(value) in (int, float) and 0 <= value <= LARGEST_NUMBER else None


def _review_row(review: public.PublishedReview) -> Row:
    return {
        "reviewedAt": review.reviewed_at,
        "score": review.score and review.score.value,
        "rating": review.rating.value,
        "writeup": review.writeup,
    }


def _verdict_row(check: public.Check) -> Row:
    return {"pointId": check.id, "passed": check.status is Outcome.PASS, "note": check.note}


def _board_rows(cases: Iterable[public.CaseDocument]) -> Iterator[Row]:
    for case in sorted(cases, key=lambda case: (case.slug, case.version)):
        for variant in case.variants:
            board = {
                "caseSlug": case.slug,
                "caseVersion": case.version,
                "variantSlug": variant.slug,
            }
            for row in variant.leaderboard:
                counts = {"runCount": row.completed, "failureCount": row.failures}
                yield board | {"measure": variant.measure.value} | row.model_dump() | counts


def _standings_rows(snapshot: Snapshot) -> Iterator[Row]:
    for listed in snapshot.standings():
        for table in listed.standings:
            # No slug has a space, and pandas would leave an empty cell out of its groups.
            group = listed.group.slug if listed.group else "all cases"
            about = {"group": group, "measure": table.measure.value, "caseCount": table.case_count}
            for entry in table.entries:
                yield about | {to_camel(name): value for name, value in vars(entry).items()}
