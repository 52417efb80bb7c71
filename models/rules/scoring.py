"""Scores and ratings. Scores are exact fractions, so that rounding never breaks a tie."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from models.common.enums import Outcome, Rating
from models.rules.checklists import Assessment, Rubric, Verdict

_TIERS = {rating: len(Rating) - place for place, rating in enumerate(Rating)}


@dataclass(frozen=True)
class Grade:
    """The rating and score of one review. Without a checklist it has only a rating."""

    rating: Rating
    earned_weight: Fraction | None
    score: Fraction | None


def tier(rating: Rating) -> int:
    """Return a rating as a number, from 1 for broken to 5 for flawless."""
    return _TIERS[rating]


def worst_rating(ratings: Iterable[Rating]) -> Rating | None:
    return min(ratings, key=tier, default=None)


def mean(values: Iterable[Fraction | int | None]) -> Fraction | None:
    """Return the exact mean of those values that are known."""
    known = [value for value in values if value is not None]
    return Fraction(sum(known), len(known)) if known else None


def earned_weight(rubric: Rubric, verdicts: Iterable[Verdict]) -> Fraction:
    passed = {verdict.id for verdict in verdicts if verdict.outcome is Outcome.PASS}
    return rubric.weigh(passed)


def grade(rubric: Rubric, assessment: Assessment) -> Grade:
    """Grade a complete review."""
    rating = min((rated.rating for rated in assessment.ratings), key=tier)
    if not rubric.total_weight:
        return Grade(rating, None, None)
    earned = earned_weight(rubric, assessment.verdicts)
    return Grade(rating, earned, earned / rubric.total_weight)


def as_float(value: Fraction | None) -> float | None:
    return None if value is None else float(value)
