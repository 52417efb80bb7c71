"""What a reviewer is asked to judge, and what they answer."""

import math
from collections.abc import Container
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from models.common.enums import Outcome, Rating


@dataclass(frozen=True)
class Domain:
    id: str
    name: str
    description: str | None = None


@dataclass(frozen=True)
class Point:
    """One thing that takes a verdict: a whole item, or one of its sub-items.

    `id` is the verdict id. A point that an erratum took out of the score is still judged.
    """

    id: str
    title: str
    weight: Fraction
    text: str | None = None
    proof: str | None = None
    scored: bool = True


@dataclass(frozen=True)
class ReviewItem:
    """A checklist item, or under `format = 2` a category."""

    id: str
    title: str
    points: tuple[Point, ...]
    text: str | None = None
    domain: str | None = None
    proof: str | None = None
    sequences: tuple[str, ...] = ()
    frames: tuple[int, ...] = ()

    @property
    def weight(self) -> Fraction:
        return sum((point.weight for point in self.points), Fraction())

    @property
    def verdict_ids(self) -> list[str]:
        return [point.id for point in self.points]


@dataclass(frozen=True)
class Rubric:
    """A variant's effective domains and checklist."""

    domains: tuple[Domain, ...]
    checklist: tuple[ReviewItem, ...]

    @cached_property
    def points(self) -> list[Point]:
        return [point for item in self.checklist for point in item.points]

    @cached_property
    def total_weight(self) -> Fraction:
        return self.weigh({point.id for point in self.points})

    def weigh(self, verdict_ids: Container[str]) -> Fraction:
        """The weight that passing these points earns."""
        denominator, shares = self._shares
        return Fraction(sum(share for key, share in shares if key in verdict_ids), denominator)

    @cached_property
    def _shares(self) -> tuple[int, list[tuple[str, int]]]:
        """The scored points' weights over one denominator, since integers add much faster."""
        scored = [point for point in self.points if point.scored]
        denominator = math.lcm(*(point.weight.denominator for point in scored))
        return denominator, [(point.id, int(point.weight * denominator)) for point in scored]

    def has_same_scoring(self, other: "Rubric") -> bool:
        """Whether the domains, verdict ids and weights are the same, whatever the wording."""
        return self._terms() == other._terms()

    def _terms(self) -> tuple[set[str], dict[str, Fraction]]:
        return {each.id for each in self.domains}, {each.id: each.weight for each in self.points}


@dataclass(frozen=True)
class DomainRating:
    domain: str
    rating: Rating


@dataclass(frozen=True)
class Verdict:
    id: str
    outcome: Outcome
    note: str | None = None


@dataclass(frozen=True)
class Assessment:
    """The content of a review: its writeup, its ratings and its verdicts."""

    writeup: str
    ratings: tuple[DomainRating, ...]
    verdicts: tuple[Verdict, ...]
