"""Where reviewers differ, and where models do."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import comb

from models.rules.checklists import Assessment, Rubric

Passes = Sequence[frozenset[str]]
"""One run: for each of its reviews, the verdict ids that passed."""


@dataclass(frozen=True)
class Opinion:
    reviewer: str
    value: str


@dataclass(frozen=True)
class Disagreement:
    """`subject` is `rating` or `verdict`, and `id` the domain's or the verdict's."""

    subject: str
    id: str
    title: str
    opinions: list[Opinion]


@dataclass(frozen=True)
class ItemAgreement:
    id: str
    title: str
    run_count: int
    disputed_run_count: int
    agreement: float | None


@dataclass(frozen=True)
class ModelPassRate:
    model_id: str
    run_count: int
    pass_rate: float


@dataclass(frozen=True)
class ItemPassRates:
    id: str
    title: str
    models: list[ModelPassRate]


def disagreements(rubric: Rubric, reviews: Mapping[str, Assessment]) -> list[Disagreement]:
    """The domains and points on which a run's reviews, keyed by reviewer, are not unanimous."""
    opinions: defaultdict[tuple[str, str], list[Opinion]] = defaultdict(list)
    for reviewer, review in reviews.items():
        for rated in review.ratings:
            opinions["rating", rated.domain].append(Opinion(reviewer, rated.rating))
        for verdict in review.verdicts:
            opinions["verdict", verdict.id].append(Opinion(reviewer, verdict.outcome))
    subjects = [("rating", domain.id, domain.name) for domain in rubric.domains]
    subjects += [("verdict", point.id, point.title) for point in rubric.points]
    return [
        Disagreement(subject, name, title, opinions[subject, name])
        for subject, name, title in subjects
        if len({opinion.value for opinion in opinions[subject, name]}) > 1
    ]


def item_agreement(rubric: Rubric, runs: Iterable[Passes]) -> list[ItemAgreement]:
    """For each point, the share of pairs of reviewers who agree, averaged over runs."""
    compared = [reviews for reviews in runs if len(reviews) > 1]
    rows = []
    for point in rubric.points:
        splits = _splits(point.id, compared)
        disputed = sum(count for (passes, total), count in splits.items() if 0 < passes < total)
        agreement = _mean_over(splits, _agreeing_pairs) if compared else None
        rows.append(ItemAgreement(point.id, point.title, len(compared), disputed, agreement))
    return rows


def pass_rates(rubric: Rubric, models: Mapping[str, Sequence[Passes]]) -> list[ItemPassRates]:
    """For each point and model, the share of reviews that pass it, averaged over runs."""
    return [
        ItemPassRates(
            point.id,
            point.title,
            [
                ModelPassRate(model, len(runs), _mean_over(_splits(point.id, runs), Fraction))
                for model, runs in models.items()
            ],
        )
        for point in rubric.points
    ]


def _splits(verdict_id: str, runs: Iterable[Passes]) -> Counter[tuple[int, int]]:
    """Count the runs by how many of how many reviews passed the point."""
    return Counter((sum(verdict_id in passed for passed in run), len(run)) for run in runs)


def _mean_over(splits: Counter[tuple[int, int]], share: Callable[[int, int], Fraction]) -> float:
    return float(sum(share(*split) * count for split, count in splits.items()) / splits.total())


def _agreeing_pairs(passes: int, total: int) -> Fraction:
    return Fraction(comb(passes, 2) + comb(total - passes, 2), comb(total, 2))
