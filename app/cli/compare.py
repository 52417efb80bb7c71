"""`tcab compare`, which sets one model against another."""

from typing import Annotated

import typer

from app.cli.client import Backend
from app.cli.listings import FailuresAsZero, format_estimate
from app.cli.standings import ByTier
from app.cli.terminal import AsJson, print_json, print_line, print_status, print_table
from app.pages.formatting import duration, money, percent
from app.pages.model_comparison import QUERY, describe_gap, read_comparison
from models.rules.statistics.model_comparison import Comparison


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A model's id or alias.")],
    b: Annotated[str, typer.Argument(metavar="B", help="The other model's.")],
    tier: ByTier = False,
    failures_as_zero: FailuresAsZero = False,
    as_json: AsJson = False,
) -> None:
    """Compare two models over the cases that both ran."""
    measure = "TIER" if tier else "SCORE"
    backend = Backend.from_environment()
    answer = backend.query(QUERY, a=a, b=b, measure=measure, zero=failures_as_zero)
    if as_json:
        print_json(answer)
        return
    found = read_comparison(answer)
    if not found.cases:
        kind, other = ("that ranks by tier", "without") if tier else ("with a checklist", "with")
        runs = "run" if failures_as_zero else "completed run"
        print_line(
            f"They have no case {kind} in common.",
            f"A case counts once both have a published {runs} of the same version and variant.",
            f"For the other cases, try {other} --tier.",
        )
        return
    print_line(found.summary, describe_gap(found))
    for print_part in (_print_totals, _print_cases, _print_points):
        print_part(found)
    best_runs = [
        [f"{best['slug']} {best['variant']}", answer[side]["modelId"], *best[side].values()]
        for best in answer["bestRuns"]
        for side in "ab"
        if best[side]
    ]
    if best_runs:
        print_line("")
        print_table(["BEST RUN OF", "MODEL", "RUN", "PLAY AT"], best_runs)
    print_status("To list a figure's runs: tcab runs --published --case CASE --model MODEL")


def _print_totals(found: Comparison) -> None:
    measure = found.measure.name
    headings = ["MODEL", measure, "95% INTERVAL", "WON", "LOST", "TIED", "RUNS", "FAILURES"]
    rows = (
        [
            own.model_id,
            *format_estimate(measure, own.score, own.score_low, own.score_high),
            *(own.wins, other.wins, found.ties, own.run_count, own.failure_count),
            *(money(own.cost), duration(own.run_time_seconds)),
        ]
        for own, other in ((found.a, found.b), (found.b, found.a))
    )
    print_line("")
    print_table([*headings, "COST A RUN", "TIME A RUN"], rows)


def _print_cases(found: Comparison) -> None:
    rows = (
        [
            f"{case.slug} {case.version}",
            *(
                format_estimate(found.measure.name, e.score, None, None)[0]
                for e in (case.a, case.b)
            ),
            case.winner or "tie",
        ]
        for case in found.cases
    )
    print_line("")
    print_table(["CASE", found.a.model_id, found.b.model_id, "WINNER"], rows)


def _print_points(found: Comparison) -> None:
    rows = [
        [p.title, f"{p.slug} {p.variant}", percent(p.a.pass_rate), percent(p.b.pass_rate)]
        for p in found.points
    ]
    if rows:
        print_line("")
        print_table(["PASS RATES THAT DIFFER MOST", "IN", found.a.model_id, found.b.model_id], rows)
