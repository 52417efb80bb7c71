"""Carries rubrics from the API to the review rules, and reviews from them to the API."""

from fractions import Fraction

from app.cli.client import Backend, Node
from app.pages.formatting import counted, percent
from models.common.enums import CaseType
from models.rules.checklists import Assessment, Domain, Point, ReviewItem, Rubric

VARIANT_FIELDS = """variant {
  caseVersion { testType }
  domains { id name description }
  checklist { id title text points { id title text weight } }
}"""
REVIEW_FIELDS = """revision rating score standing standingReason reviewer { username }
run { id score rating reviewCount }"""

_SUBMIT = f"""mutation ($id: ID!, $review: ReviewInput!) {{
  submitReview(runId: $id, review: $review) {{ {REVIEW_FIELDS} }}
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


def submit_review(backend: Backend, run_id: str, assessment: Assessment) -> Node:
    review = {
        "writeup": assessment.writeup,
        "ratings": [{"domain": r.domain, "rating": r.rating.name} for r in assessment.ratings],
        "verdicts": [
            {"id": each.id, "outcome": each.outcome.name, "note": each.note}
            for each in assessment.verdicts
        ],
    }
    return dict(backend.one(_SUBMIT, id=run_id, review=review))


def describe_review(review: Node) -> list[str]:
    run = review["run"]
    whose = f"{review['reviewer']['username']}'s review of {run['id']}"
    standing = review["standing"].lower()
    together = f": {_judgement(run)}" if run["reviewCount"] else ""
    return [
        f"{whose} (revision {review['revision']}): {_judgement(review)}, {standing}.",
        f"The run has {counted(run['reviewCount'], 'counted review')}{together}.",
    ]


def _judgement(judged: Node) -> str:
    score = "" if judged["score"] is None else f", {percent(judged['score'])}"
    return f"{judged['rating'].lower()}{score}"


def _point(point: Node) -> Point:
    return Point(point["id"], point["title"], Fraction(point["weight"]), point["text"])
