"""Pass rates and agreement are exactly what their definitions say."""

from fractions import Fraction
from itertools import combinations
from statistics import mean

from hypothesis import given
from hypothesis import strategies as st

from models.rules.checklists import Point, ReviewItem, Rubric
from models.rules.statistics.agreement import add_tallies, item_agreement, pass_rates, tally_run

IDS = ("a", "b", "c")
RUBRIC = Rubric((), (ReviewItem("all", "All", tuple(Point(n, n, Fraction(1)) for n in IDS)),))
REVIEWS = st.lists(st.sampled_from(IDS), unique=True)
RUNS = st.lists(st.lists(REVIEWS, min_size=1, max_size=7), min_size=1, max_size=6)


def tallies(runs):
    return [tally_run(run, ranked=True) for run in runs]


@given(RUNS)
def test_a_pass_rate_is_the_mean_share_of_reviews_that_pass(runs):
    for row in pass_rates(RUBRIC, {"model": tallies(runs)}):
        shares = [mean(Fraction(row.id in review) for review in run) for run in runs]

        assert [each.pass_rate for each in row.models] == [float(mean(shares))]


@given(RUNS)
def test_agreement_is_the_mean_share_of_pairs_who_agree(runs):
    for row in item_agreement(RUBRIC, tallies(runs)):
        shares = [
            mean(Fraction((row.id in a) == (row.id in b)) for a, b in combinations(run, 2))
            for run in runs
            if len(run) > 1
        ]

        assert row.agreement == (float(mean(shares)) if shares else None)
        assert row.run_count == len(shares)
        assert row.disputed_run_count == sum(share < 1 for share in shares)


@given(RUNS, RUNS)
def test_runs_that_are_taken_out_of_a_tally_leave_no_trace(kept, gone):
    everything = add_tallies(tallies(gone + kept))

    assert add_tallies([everything, -add_tallies(tallies(gone))]) == add_tallies(tallies(kept))
