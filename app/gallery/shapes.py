"""The snapshot's documents in the shapes that the shared templates read (app/console/shapes.py)."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from typing import Any

from pydantic.alias_generators import to_camel

from models.formats.snapshot import (
    BoardRow,
    CaseDocument,
    MediaFile,
    PublishedReview,
    PublishedVariant,
    Ring,
    RunCard,
    RunDocument,
)

Shape = dict[str, Any]

_camel_name = cache(to_camel)


def case(document: CaseDocument) -> Shape:
    """Nothing in it changes when a run is published."""
    return {
        **document.model_dump(exclude={"run_count", "variants", "errata"}),
        "errata": [_camel(erratum) for erratum in document.errata],
        "sequences": [asdict(each) | {"frames": list(each.frames)} for each in document.sequences],
        "variants": [{"slug": each.slug, "name": each.name} for each in document.variants],
    }


def variant(document: CaseDocument, published: PublishedVariant) -> Shape:
    checklist = [
        {
            **asdict(item),
            "weight": float(item.weight),
            "points": [asdict(point) | {"weight": float(point.weight)} for point in item.points],
        }
        for item in published.review_items
    ]
    return {
        **published.model_dump(include={"slug", "name", "description", "total_weight", "domains"}),
        "checklist": checklist,
        "caseVersion": case(document),
    }


def board(published: PublishedVariant) -> Shape:
    entries = [board_entry(row) for row in published.leaderboard]
    return {"measure": published.measure.name, "entries": entries}


def board_entry(row: BoardRow) -> Shape:
    return _camel(row) | {"runCount": row.completed, "failureCount": row.failures}


def model(ring: Ring) -> Shape:
    return {"id": ring.model_id, "reliability": ring.model_dump()}


def run_row(card: RunCard, its_variant: Shape) -> Shape:
    return {
        "id": card.id,
        "state": card.state.name,
        "caseSlug": card.subject.test_case_slug,
        "caseVersion": card.subject.test_case_version,
        "variantSlug": card.subject.variant,
        "variant": its_variant,
        "modelId": card.subject.model_id,
        "harness": card.subject.harness_slug,
        "startedAt": card.started_at.isoformat(),
        "finishedAt": card.finished_at.isoformat(),
        "publishedAt": card.published_at.isoformat(),
        "score": card.score and card.score.value,
        "rating": card.rating and card.rating.name,
        "reviewCount": card.review_count,
        "correct": card.performance and card.performance.correct,
        "fuel": card.performance and card.performance.total_fuel,
        "sourceRepo": web_url(card.links.source_repo),
        "playableBuild": web_url(card.links.playable_build),
        "metrics": {
            "runTimeSeconds": card.metrics.run_time_seconds,
            "cost": card.metrics.cost.comparable,
            "outputTokens": card.metrics.tokens.output,
        },
    }


def run(document: RunDocument, its_variant: Shape, locate: Callable[[MediaFile], str]) -> Shape:
    groups = {
        "proof": document.proof_media,
        "validation": document.validation_media,
        "asset": document.asset_media,
    }
    media = [
        file.model_dump()
        | {"group": group, "name": file.file, "proofId": file.id, "url": locate(file)}
        for group, files in groups.items()
        for file in files
    ]
    return run_row(document, its_variant) | {
        "commitId": document.commit_id,
        "buildDigest": document.build_digest,
        "record": document.record,
        "reviews": [_review(review) for review in document.reviews],
        "artifacts": {"media": media},
    }


def web_url(link: str | None) -> str | None:
    """A snapshot may be a stranger's, and a `javascript:` link would run in the gallery."""
    return link if link and link.startswith(("https://", "http://")) else None


def _review(review: PublishedReview) -> Shape:
    return {
        "reviewer": {"username": review.reviewer},
        "reviewedAt": review.reviewed_at.isoformat(),
        "writeup": review.writeup,
        "rating": review.rating.name,
        "score": review.score and review.score.value,
        "earnedWeight": review.score and review.score.earned,
        "ratings": [{"domain": each.domain, "rating": each.rating.name} for each in review.ratings],
        "verdicts": [
            {"id": each.id, "outcome": each.status.name, "note": each.note}
            for each in review.checklist
        ],
    }


def _camel(value: Any) -> Shape:
    return {_camel_name(name): field for name, field in vars(value).items()}
