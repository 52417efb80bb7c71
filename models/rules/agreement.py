"""Statistics on how far reviewers agree, and on which checklist points each model passes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from math import comb, lcm

from models.rules.checklists import Assessment, Rubric

Passes = Sequence[Sequence[str]]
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
    compared = 0
    # By a run's number of reviews: in how many runs a point had so many passes.
    splits: defaultdict[int, Counter[tuple[str, int]]] = defaultdict(Counter)
    for reviews in runs:
        if len(reviews) > 1:
            compared += 1
            splits[len(reviews)].update(Counter(chain(*reviews)).items())
    disputed: Counter[str] = Counter()
    discord: defaultdict[str, Fraction] = defaultdict(Fraction)
    for total, counts in splits.items():
        for (point, passes), run_count in counts.items():
            if passes < total:
                disputed[point] += run_count
                discord[point] += Fraction(run_count * passes * (total - passes), comb(total, 2))
    return [
        ItemAgreement(
            point.id,
            point.title,
            compared,
            disputed[point.id],
            float(1 - discord[point.id] / compared) if compared else None,
        )
        for point in rubric.points
    ]


def pass_rates(rubric: Rubric, models: Mapping[str, Sequence[Passes]]) -> list[ItemPassRates]:
    """For each point and model, the share of reviews that pass it, averaged over runs."""
    rates = {model: _rates(runs) for model, runs in models.items()}
    return [
        ItemPassRates(
            point.id,
            point.title,
            [
                ModelPassRate(model, len(runs), rates[model].get(point.id, 0.0))
                for model, runs in models.items()
            ],
        )
        for point in rubric.points
    ]


def _rates(runs: Sequence[Passes]) -> dict[str, float]:
    """Return each point's pass rate over these runs, with every run weighing the same."""
    alike: defaultdict[int, list[Sequence[str]]] = defaultdict(list)
    for reviews in runs:
        alike[len(reviews)] += reviews
    # Whole numbers over one denominator keep it exact.
    denominator = lcm(*alike)
    shares: Counter[str] = Counter()
    for total, reviews in alike.items():
        for point, passes in Counter(chain.from_iterable(reviews)).items():
            shares[point] += passes * (denominator // total)
    return {point: share / (denominator * len(runs)) for point, share in shares.items()}
