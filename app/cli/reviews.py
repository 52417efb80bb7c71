"""`tcab review`, and the commands that retract, exclude and restore a review."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.terminal import AsJson, Reason, RunId, print_result
from app.pages.formatting import counted, percent
from models.common import limits
from models.common.enums import CaseType
from models.common.refusals import InvalidInput
from models.formats.text_files import read_limited
from models.formats.writeups import parse_writeup, writeup_template
from models.rules.checklists import Assessment, Domain, Point, ReviewItem, Rubric
from models.rules.reviewing import check_assessment, check_reviewable


def review(
    run_id: RunId,
    writeup: Annotated[Path, typer.Option(help="The writeup file.")] = Path("writeup.md"),
    template: Annotated[
        bool, typer.Option("--template", help="Print a writeup to fill in, and submit nothing.")
    ] = False,
    tree_digest: Annotated[
        str | None, typer.Option(help="The digest of the upload that you played.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Submit a writeup as your review of a run, in place of your earlier one."""
    backend = Backend.from_environment()
    run = backend.require_run(run_id, VARIANT_FIELDS)
    check_reviewable(find_case_type(run))
    rubric = read_rubric(run)
    if template:
        text = writeup_template(rubric)
        print_result({"template": text}, *text.splitlines(), as_json=as_json)
        return
    try:
        assessment = read_writeup(writeup, rubric)
    except InvalidInput as refusal:
        if not os.path.lexists(writeup):
            refusal.details.append("Name it with --writeup, or start one with --template.")
        raise
    stored = submit_review(backend, run_id, assessment, tree_digest)
    print_result(stored, *describe_review(stored), as_json=as_json)


def retract(run_id: RunId, reason: Reason, as_json: AsJson = False) -> None:
    """Take your own review out of every figure."""
    mutation = "($id: ID!, $reason: String!) { retractReview(runId: $id, reason: $reason)"
    _change_standing(mutation, as_json, id=run_id, reason=reason)


def exclude(
    run_id: RunId,
    reviewer: Annotated[str, typer.Option(help="The username of its author.")],
    reason: Reason,
    as_json: AsJson = False,
) -> None:
    """Take somebody's review out of every figure. For operators."""
    mutation = """($id: ID!, $reviewer: String!, $reason: String!) {
      excludeReview(runId: $id, reviewer: $reviewer, reason: $reason)"""
    _change_standing(mutation, as_json, id=run_id, reviewer=reviewer, reason=reason)


def restore(
    run_id: RunId,
    reviewer: Annotated[
        str | None, typer.Option(help="For operators: the author of an excluded review.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Count a retracted or excluded review again."""
    mutation = "($id: ID!, $reviewer: String) { restoreReview(runId: $id, reviewer: $reviewer)"
    _change_standing(mutation, as_json, id=run_id, reviewer=reviewer)


def _change_standing(mutation: str, as_json: bool, **variables: object) -> None:

    query = f"mutation {mutation} {{ {REVIEW_FIELDS} }} }}"
    changed = Backend.from_environment().query(query, **variables)
    print_result(changed, *describe_review(changed), as_json=as_json)


VARIANT_FIELDS = """variant {
  caseVersion { testType }
  domains { id: domainId name description }
  checklist { id: itemId title text points { id: verdictId title text weight } }
}"""
REVIEW_FIELDS = """revision rating score standing standingReason reviewer { username }
run { id state score rating reviewCount }"""

_SUBMIT = f"""mutation ($id: ID!, $review: ReviewInput!, $treeDigest: String) {{
  submitReview(runId: $id, review: $review, treeDigest: $treeDigest) {{ {REVIEW_FIELDS} }}
}}"""


def find_case_type(run: Node) -> CaseType | None:
    return CaseType(run["variant"]["caseVersion"]["testType"]) if run["variant"] else None


def read_rubric(run: Node) -> Rubric:
    variant = run["variant"]
    return Rubric(
        tuple(Domain(**domain) for domain in variant["domains"]),
        tuple(
            ReviewItem(item["id"], item["title"], tuple(map(_point, item["points"])), item["text"])
            for item in variant["checklist"]
        ),
    )


def submit_review(
    backend: Backend, run_id: str, assessment: Assessment, tree_digest: str | None = None
) -> Node:
    review = {
        "writeup": assessment.writeup,
        "ratings": [{"domain": r.domain, "rating": r.rating.name} for r in assessment.ratings],
        "verdicts": [
            {"id": each.id, "outcome": each.outcome.name, "note": each.note}
            for each in assessment.verdicts
        ],
    }
    return dict(backend.query(_SUBMIT, id=run_id, review=review, treeDigest=tree_digest))


def describe_review(review: Node) -> list[str]:
    run = review["run"]
    whose = f"{review['reviewer']['username']}'s review of {run['id']}"
    standing = review["standing"].lower()
    together = f": {_rating_and_score(run)}" if run["reviewCount"] else ""
    if together and run["state"] != "COMPLETED":
        together += ". A failed run does not rank"
    return [
        f"{whose} (revision {review['revision']}): {_rating_and_score(review)}, {standing}.",
        f"The run has {counted(run['reviewCount'], 'counted review')}{together}.",
    ]


def _rating_and_score(judged: Node) -> str:
    score = "" if judged["score"] is None else f", {percent(judged['score'])}"
    return f"{judged['rating'].lower()}{score}"


def _point(point: Node) -> Point:
    return Point(point["id"], point["title"], Fraction(point["weight"]), point["text"])


def read_writeup(path: Path, rubric: Rubric) -> Assessment:
    """Read a writeup, and refuse it unless it is a complete review under this rubric."""
    assessment = parse_writeup(read_limited(path, limits.WRITEUP_FILE_BYTES), str(path), rubric)
    check_assessment(rubric, assessment)
    return assessment
