from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.common.enums import BoardMeasure, Outcome, Rating
from models.rules import scoring
from models.rules.cases import version_order
from models.rules.checklists import (
    Assessment,
    Domain,
    DomainRating,
    Point,
    ReviewItem,
    Rubric,
    Verdict,
)
from models.rules.statistics import boards
from tests.support.cells import result

QUICK = settings(max_examples=100, derandomize=True, deadline=None)

# For each item: its weight, and whether each of its sub-items passes.
ITEMS = st.lists(
    st.tuples(st.integers(1, 9), st.lists(st.booleans(), min_size=1, max_size=7)),
    min_size=1,
    max_size=8,
)
RATINGS = st.lists(st.sampled_from(Rating), min_size=1, max_size=4)


def graded(items, ratings=(Rating.GREAT,)):
    checklist, verdicts = [], []
    for n, (weight, passes) in enumerate(items):
        ids = [f"{n}.{k}" for k in range(len(passes))]
        points = tuple(Point(each, each, Fraction(weight, len(passes))) for each in ids)
        checklist.append(ReviewItem(str(n), "", points))
        outcomes = [Outcome.PASS if passed else Outcome.FAIL for passed in passes]
        verdicts += map(Verdict, ids, outcomes)
    rubric = Rubric(tuple(Domain(str(n), "") for n in range(len(ratings))), tuple(checklist))
    rated = tuple(DomainRating(str(n), rating) for n, rating in enumerate(ratings))
    return scoring.grade(rubric, Assessment("", rated, tuple(verdicts)))


@QUICK
@given(ITEMS, RATINGS)
def test_a_review_earns_each_items_share_and_has_its_worst_tier(items, ratings):
    grade = graded(items, ratings)

    earned = sum(weight * Fraction(sum(passes), len(passes)) for weight, passes in items)
    assert grade.earned_weight == earned
    assert grade.score == earned / sum(weight for weight, _ in items)
    assert grade.rating is max(ratings, key=list(Rating).index)


@QUICK
@given(ITEMS)
def test_flipping_every_verdict_gives_the_rest_of_the_score(items):
    flipped = [(weight, [not passed for passed in passes]) for weight, passes in items]

    assert graded(items).score + graded(flipped).score == 1


@pytest.mark.slow
@QUICK
@given(st.lists(st.fractions(0, 1, max_denominator=30), min_size=2, max_size=12), st.randoms())
def test_an_entry_is_the_same_in_any_order(scores, shuffler):
    standing = boards.entry_statistics(BoardMeasure.SCORE, [result(score) for score in scores])
    shuffler.shuffle(scores)

    assert (
        boards.entry_statistics(BoardMeasure.SCORE, [result(score) for score in scores]) == standing
    )


@QUICK
@given(st.dictionaries(st.text(max_size=2), st.none() | st.sampled_from([0, 0.25, 0.5, -3])))
def test_a_rank_is_one_more_than_the_number_of_better_models(merits):
    known = [merit for merit in merits.values() if merit is not None]

    assert boards.ranks(merits) == {
        model: None if merit is None else 1 + sum(other > merit for other in known)
        for model, merit in merits.items()
    }


def test_versions_sort_by_number():
    versions = ["v1.0", "v1.0.1", "v1.9.0", "v1.10.0", "v2.0.0-rc1", "v2.0.0", "v10.0.0"]

    keys = [version_order(version) for version in versions]
    assert keys == sorted(set(keys))
