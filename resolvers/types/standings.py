"""Standings over many cases, and the groups of cases that have their own."""

from typing import Annotated, Any, cast

import strawberry

from models.common.enums import BoardMeasure
from models.common.refusals import InvalidInput
from models.figures import standings as stored
from models.rules.statistics.cells import Switches
from models.rules.statistics.standings import STANDINGS_MEASURES, STANDINGS_METHOD
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, python_field
from resolvers.types.boards import ByHarness, FailuresAsZero

Measure = Annotated[
    BoardMeasure, strawberry.argument(description="SCORE for cases with a checklist, or else TIER.")
]


def check_comparable(measure: BoardMeasure) -> None:
    if measure not in STANDINGS_MEASURES:
        raise InvalidInput("Fuel cannot be compared across cases. Ask for SCORE or TIER.")


@strawberry.type(description="A set of cases from test-case-groups/, with standings of its own.")
class CaseGroup:
    slug: str = attribute("Names the group.")
    name: str = attribute("For people.")
    summary: str | None = attribute("What its cases have in common.")
    rank: int | None = attribute("Its place among the groups, least first.")
    cases: list[str] = attribute("The slugs of its cases.")


@strawberry.type(description="A leaderboard that the standings count.")
class StandingsBoard:
    slug: str = attribute("The case.")
    version: str = attribute("The case's newest version that has published runs.")
    variant: str = attribute("The variant's slug.")
    weight: float = attribute("Its share of a score. A case's variants share the case's weight.")


@strawberry.type(description="One model over all the cases of the standings.")
class StandingsEntry:
    rank: int | None = attribute("Equals share a rank (1, 1, 3). Null if it is `provisional`.")
    best_rank: int | None = attribute("One more than the number of rows that are clearly better.")
    worst_rank: int | None = attribute("The last rank above all rows that are clearly worse.")
    model_id: str = attribute("The model, with the runs of its aliases.")
    harness: str | None = attribute("Null unless the rows are split by harness.")
    score: float | None = attribute(
        "Its mean over the cases, with estimates for those that it has not run: 0 to 1, or by tier "
        "1 (broken) to 5 (flawless). Null if none of its runs counts."
    )
    score_low: float | None = attribute("The lower end of a 95% interval for `score`.")
    score_high: float | None = attribute("The upper end of that interval.")
    provisional: bool = attribute("Whether it covers fewer cases than `casesNeeded`.")
    cases_covered: int = attribute("The cases on which it has a run that counts.")
    run_count: int = attribute("Its published runs of these cases that completed.")
    failure_count: int = attribute("Its published runs of these cases that did not.")
    completion_rate: float = attribute("The share of those runs that completed, 0 to 1.")
    mean_cost: float | None = attribute(
        "The mean cost in US dollars of those runs whose cost is known, failures included."
    )


@strawberry.type(description="One ranking of models over many cases, from published runs alone.")
class Standings:
    measure: BoardMeasure = attribute("What its cases rank by.")
    failures_as_zero: bool = attribute("Whether published failures count as 0.")
    by_harness: bool = attribute("Whether a model has a row for each harness.")
    case_count: int = attribute("The cases that have a run that counts. They weigh equally.")
    cases_needed: int = attribute("How many of them a row must cover to have a rank.")
    boards: list[StandingsBoard] = attribute("The leaderboards behind it, by case.")
    entries: list[StandingsEntry] = attribute("Best first, and provisional rows after the others.")

    @python_field("The name of the method, which changes whenever its figures would.")
    def method(self) -> str:
        return STANDINGS_METHOD


@strawberry.type
class StandingsQueries:
    @python_field(
        "Which model is best, over every case or those of one group. Each case counts at its "
        "newest version that has published runs. Refusals: NOT_FOUND for an unknown group, and "
        "INVALID_INPUT for the measure FUEL.",
        cost=50_000,
    )
    def standings(
        self,
        info: Info,
        group: Annotated[str | None, strawberry.argument(description="A group's slug.")] = None,
        measure: Measure = BoardMeasure.SCORE,
        failures_as_zero: FailuresAsZero = False,
        by_harness: ByHarness = False,
    ) -> Standings:
        check_comparable(measure)
        switches = Switches(failures_as_zero, by_harness)
        return cast(Standings, info.context.read(stored.find_standings, group, measure, switches))

    @python_field("The groups of cases, by rank and then by name.", cost=10)
    def case_groups(self, info: Info) -> list[CaseGroup]:
        groups: list[Any] = info.context.read(stored.find_groups)
        return groups
