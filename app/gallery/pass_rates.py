"""The tallies of verdicts, from which the gallery shows pass rates.

A run's tally is kept in the ledger when its page is made, and a variant's when its pages are. So
a rebuild reads no run again, and adds up only the variants that have changed.
"""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import TypeAdapter

from app.gallery.output import IndexedRun
from app.gallery.paths import case_path, run_path
from app.gallery.site import Site
from models.common.enums import Outcome, RunState
from models.rules.statistics.agreement import PointTally, add_tallies, tally_run
from models.rules.statistics.model_comparison import BoardName
from models.snapshot.documents import RunDocument

Tallies = dict[str, list[PointTally]]
"""Tallies by model."""

_NAME = "tallies"
_OF_RUN, _OF_VARIANT = TypeAdapter(PointTally), TypeAdapter(Tallies)


def keep_run_tally(site: Site, listed: IndexedRun, run: RunDocument) -> None:
    passes = [[c.id for c in each.checklist if c.status is Outcome.PASS] for each in run.reviews]
    tally = PointTally(tally_run(passes, ranked=run.state is RunState.COMPLETED).passing)
    line = _OF_RUN.dump_json(tally, exclude_defaults=True) + b"\n"
    site.output.keep_figures(run_path(listed.id), _NAME, line)


def keep_variant_tallies(site: Site, board: BoardName, runs: Sequence[IndexedRun]) -> Tallies:
    """Add up and keep the tallies of a variant's runs, whose pages are up to date."""
    lines = site.output.read_lines(_NAME, [run_path(run.id) for run in runs]).splitlines()
    by_model = defaultdict(list)
    for run, line in zip(runs, lines, strict=True):
        by_model[run.model].append(_OF_RUN.validate_json(line))
    sums = {model: [add_tallies(tallies)] for model, tallies in by_model.items()}
    site.output.keep_figures(case_path(*board), _NAME, _OF_VARIANT.dump_json(sums))
    return sums


def read_variant_tallies(site: Site, board: BoardName) -> Tallies:
    """Return the tallies of a variant whose pages are up to date."""
    return _OF_VARIANT.validate_json(site.output.read_lines(_NAME, [case_path(*board)]))
