"""Fills the view models from the snapshot's documents. A field of the same name needs no line."""

from collections.abc import Callable
from typing import Any

from app.gallery.output import Cover
from app.gallery.paths import is_web_url
from app.pages import views
from models.rules.statistics.cells import Switches
from models.rules.statistics.rankings import ranking
from models.snapshot import documents as public
from models.snapshot.documents import copy_fields


class RunCard(views.RunRow):
    playable_build: str | None
    cover: Cover | None


class CaseCard(views.CaseCard):
    """`run_count` and `board` are those of the version and variant that the case opens with."""

    run_count: int
    board: views.Board
    cover: Cover | None


def run_variant(case: public.CaseDocument, variant: public.PublishedVariant) -> views.RunVariant:
    """Nothing in the result changes when a run is published."""
    return copy_fields(variant, views.RunVariant, checklist=variant.review_items, case_version=case)


def board(variant: public.PublishedVariant) -> views.Board:
    entries = [copy_fields(row, views.BoardEntry, **_counts(row)) for row in variant.leaderboard]
    return views.Board(measure=variant.measure.name, entries=entries)


def switched_board(variant: public.PublishedVariant, switches: Switches) -> views.Ranking:
    entries = ranking(variant.measure, variant.cells or (), switches)
    return views.Ranking.model_validate({"measure": variant.measure, "entries": entries})


def model_card(ring: public.Ring) -> views.ModelCard:
    return copy_fields(
        ring, views.ModelCard, id=ring.model_id, reliability=copy_fields(ring, views.Reliability)
    )


def model_results(
    case: public.CaseDocument, variant: public.PublishedVariant
) -> list[views.ModelResult]:
    link = copy_fields(variant, views.VariantLink, case_version=copy_fields(case, views.CaseName))
    ranked = sum(row.rank is not None for row in variant.leaderboard)
    return [
        copy_fields(row, views.ModelResult, **_counts(row), ranked_count=ranked, variant=link)
        for row in variant.leaderboard
    ]


def run_card(run: public.RunCard, variant: views.RunVariant, cover: Cover | None) -> RunCard:
    return copy_fields(run, RunCard, **_flattened(run), variant=variant, cover=cover)


def run_page(
    run: public.RunDocument, variant: views.RunVariant, locate: Callable[[public.Stored], str]
) -> views.RunPage:
    """`locate` returns the URL of one of the run's files."""
    groups = {
        "proof": run.proof_media,
        "validation": run.validation_media,
        "asset": run.asset_media,
    }
    media = [
        copy_fields(file, views.Media, group=group, name=file.file, url=locate(file))
        for group, files in groups.items()
        for file in files
    ]
    return copy_fields(
        run,
        views.RunPage,
        **_flattened(run),
        variant=variant,
        published_at=run.published_at.isoformat(),
        source_repo=web_url(run.links.source_repo),
        reviews=map(_review, run.reviews),
        amendments=[
            views.Amendment(amended_at=each.amended_at.isoformat(), reason=each.reason)
            for each in run.amendments or ()
        ],
        artifacts=views.Artifacts(media=media),
    )


def web_url(link: str | None) -> str | None:
    """Drop any link but an HTTP one: in a stranger's snapshot it could be a `javascript:` link."""
    return link if link and is_web_url(link) else None


def _counts(row: public.BoardRow) -> dict[str, int]:
    return {"run_count": row.completed, "failure_count": row.failures}


def _flattened(run: public.RunCard) -> dict[str, Any]:
    return {
        "case_slug": run.subject.test_case_slug,
        "case_version": run.subject.test_case_version,
        "variant_slug": run.subject.variant,
        "model_id": run.subject.model_id,
        "harness": run.subject.harness_slug,
        "score": run.score and run.score.value,
        "correct": run.performance and run.performance.correct,
        "fuel": run.performance and run.performance.total_fuel,
        "playable_build": web_url(run.links.playable_build),
        "metrics": views.Metrics(
            run_time_seconds=run.metrics.run_time_seconds,
            cost=run.metrics.cost.comparable,
            output_tokens=run.metrics.tokens.output,
        ),
    }


def _review(review: public.PublishedReview) -> views.Review:
    return copy_fields(
        review,
        views.Review,
        reviewer=views.Reviewer(username=review.reviewer),
        reviewed_at=review.reviewed_at.isoformat(),
        score=review.score and review.score.value,
        verdicts=review.assessment.verdicts,
    )
