"""The stored tallies of verdicts, and what they should be."""

from collections import defaultdict

from models.common.enums import Outcome, RunState
from models.rules.statistics.agreement import add_tallies, tally_run
from models.tables.reviews import ModelTally, Review
from models.tables.runs import Run


def stored_tallies(factory):
    rows = factory.rows(ModelTally)
    return {(row.variant_id, row.model_id, row.reported_by): row.tally for row in rows}


def tallies_of_reviews(factory):
    passes, tallies = defaultdict(list), defaultdict(list)
    for review in factory.rows(Review):
        if review.is_counted:
            passed = [each.id for each in review.verdicts if each.outcome is Outcome.PASS]
            passes[review.run_id].append(passed)
    for run in factory.rows(Run):
        ranked = run.published and run.state is RunState.COMPLETED
        tally = tally_run(passes[run.id], ranked=ranked)
        tallies[run.variant_id, run.model_id, run.reported_by or 0].append(tally)
    return {key: total for key, each in tallies.items() if (total := add_tallies(each))}
