"""Statistics on how far reviewers agree, and on which checklist points each model passes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import comb, gcd, lcm

from models.rules.checklists import Assessment, Rubric

Passes = Sequence[Sequence[str]]
"""One run: for each of its reviews, the verdict ids that passed."""


@dataclass(frozen=True)
class Shares:
    """For each point, the sum over some runs of a share from 0 to 1. A sum of 0 is left out.

    The sums are whole numbers over one `denominator`, so a run can be taken out again exactly.
    """

    runs: int = 0
    denominator: int = 1
    sums: dict[str, int] = field(default_factory=dict)

    def mean(self, point: str) -> float:
        return self.sums.get(point, 0) / (self.denominator * self.runs)

    def __neg__(self) -> "Shares":
        return Shares(-self.runs, self.denominator, {key: -n for key, n in self.sums.items()})


@dataclass(frozen=True)
class PointTally:
    """All that pass rates and agreement need to know of some runs.

    `passing` is the share of a ranked run's reviews that pass a point. Of a run with two reviews
    or more, `differing` is the share of pairs that differ, and `disputed` is 1 if any pair does.
    """

    passing: Shares = Shares()
    differing: Shares = Shares()
    disputed: Shares = Shares()

    def __neg__(self) -> "PointTally":
        return PointTally(-self.passing, -self.differing, -self.disputed)

    def __bool__(self) -> bool:
        return self != PointTally()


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
    """Return the domains and points on which a run's reviews, keyed by reviewer, differ."""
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


def tally_run(reviews: Passes, *, ranked: bool) -> PointTally:
    """Tally one run. It is `ranked` if it is published and completed."""
    total, passes = len(reviews), Counter(chain.from_iterable(reviews))
    passing = Shares(1, total, dict(passes)) if ranked and reviews else Shares()
    if total < 2:
        return PointTally(passing)
    pairs = {point: count * (total - count) for point, count in passes.items() if count < total}
    return PointTally(
        passing, Shares(1, comb(total, 2), pairs), Shares(1, 1, dict.fromkeys(pairs, 1))
    )


def add_tallies(tallies: Sequence[PointTally]) -> PointTally:
    return PointTally(
        _add([each.passing for each in tallies]),
        _add([each.differing for each in tallies]),
        _add([each.disputed for each in tallies]),
    )


def _add(terms: Sequence[Shares]) -> Shares:
    """Add shares, in lowest terms, so that the result does not depend on how it came about."""
    denominator = lcm(*(term.denominator for term in terms))
    sums: defaultdict[str, int] = defaultdict(int)
    for term in terms:
        factor = denominator // term.denominator
        for point, share in term.sums.items():
            sums[point] += share * factor
    common = gcd(denominator, *sums.values())
    lowest = {point: share // common for point, share in sums.items() if share}
    return Shares(sum(term.runs for term in terms), denominator // common, lowest)


def item_agreement(rubric: Rubric, tallies: Sequence[PointTally]) -> list[ItemAgreement]:
    """Return for each point the share of pairs of reviewers who agree, averaged over runs."""
    total = add_tallies(tallies)
    runs, differing = total.differing.runs, total.differing.sums
    pairs = total.differing.denominator * runs
    return [
        ItemAgreement(
            point.id,
            point.title,
            runs,
            total.disputed.sums.get(point.id, 0),
            (pairs - differing.get(point.id, 0)) / pairs if runs else None,
        )
        for point in rubric.points
    ]


def pass_rates(rubric: Rubric, models: Mapping[str, Sequence[PointTally]]) -> list[ItemPassRates]:
    """Return for each point and model the share of reviews that pass it, averaged over runs."""
    totals = [(model, _add([each.passing for each in models[model]])) for model in sorted(models)]
    return [
        ItemPassRates(
            point.id,
            point.title,
            [ModelPassRate(model, of.runs, of.mean(point.id)) for model, of in totals if of.runs],
        )
        for point in rubric.points
    ]
