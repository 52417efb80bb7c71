"""One model against another."""

from typing import Annotated, cast

import strawberry

from models.common.enums import BoardMeasure
from models.figures import model_comparison as stored
from models.rules.statistics.model_comparison import MOST_POINTS
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, python_field
from resolvers.engine.nodes import nodes
from resolvers.types.boards import FailuresAsZero, ModelPassRate
from resolvers.types.runs import Run
from resolvers.types.standings import Measure, check_comparable

ModelName = Annotated[str, strawberry.argument(description="A model's id or alias.")]


@strawberry.type(description="One model's published runs of one variant that both models ran.")
class BoardResult:
    model_id: str = attribute("The model, with the runs of its aliases.")
    slug: str = attribute("The case.")
    version: str = attribute("The case's version.")
    variant: str = attribute("The variant's slug.")
    score: float = attribute("The mean of its runs that count, as a score or a tier.")
    run_count: int = attribute("Those that completed.")
    failure_count: int = attribute("Those that did not.")
    median_cost: float | None = attribute("In US dollars, over the completed runs that have one.")
    median_run_time_seconds: float | None = attribute("Over the completed runs that have one.")


@strawberry.type(description="One model's result on a case that both models ran.")
class CaseResult:
    score: float = attribute("The mean of its `boards`, as a score or a tier.")
    boards: list[BoardResult] = attribute("Each variant that both ran, by slug.")


@strawberry.type(description="A case that both models ran.")
class ComparedCase:
    slug: str = attribute("The case.")
    version: str = attribute("Its newest version that both ran.")
    winner: str | None = attribute("The model with the higher mean, by however little, if any.")
    a: CaseResult = attribute("A's result.")
    b: CaseResult = attribute("B's result.")


@strawberry.type(description="A checklist point that one model passes more often than the other.")
class ComparedPoint:
    slug: str = attribute("The case.")
    version: str = attribute("The case's version.")
    variant: str = attribute("The variant's slug.")
    verdict_id: str = attribute("Unique in the variant.")
    title: str = attribute("For people.")
    a: ModelPassRate = attribute("How often A passes it.")
    b: ModelPassRate = attribute("How often B passes it.")


@strawberry.type(
    description="Both models' best completed runs of one variant, by score and then by rating."
)
class BestRuns:
    slug: str = attribute("The case.")
    version: str = attribute("The case's version.")
    variant: str = attribute("The variant's slug.")
    a: Run | None = attribute("A's. Null if it has only failures, or none that you may read.")
    b: Run | None = attribute("B's.")


@strawberry.type(description="One model's figures over the cases that both models ran.")
class ComparedModel:
    model_id: str = attribute("Never an alias.")
    score: float | None = attribute(
        "The mean of its results: 0 to 1, or by tier 1 to 5. Null if they share no case."
    )
    score_low: float | None = attribute("The lower end of a 95% interval for `score`.")
    score_high: float | None = attribute("The upper end of that interval.")
    wins: int = attribute("The cases of which it is the `winner`. They are the other's losses.")
    run_count: int = attribute("Its published runs of these cases that completed.")
    failure_count: int = attribute("Its published runs of these cases that did not.")
    cost: float | None = attribute(
        "Its median cost of a run in US dollars, averaged over the cases. A variant on which "
        "either model's is unknown is left out for both. Null if that leaves none."
    )
    run_time_seconds: float | None = attribute("As `cost`, for the time of a run.")


@strawberry.type(description="Model A against model B, from published runs alone.")
class Comparison:
    measure: BoardMeasure = attribute("What its cases rank by.")
    summary: str = attribute("A sentence that says who is ahead, or that it is too close to call.")
    leader: str | None = attribute("The model that is ahead. Null if the gap may well be chance.")
    difference: float | None = attribute("A's score less B's. Null if they share no case.")
    difference_low: float | None = attribute("The lower end of a 95% interval for `difference`.")
    difference_high: float | None = attribute("The upper end of that interval.")
    a: ComparedModel = attribute("A's figures.")
    b: ComparedModel = attribute("B's figures.")
    ties: int = attribute("The cases that have no `winner`.")
    cases: list[ComparedCase] = attribute("The cases that both ran, by slug. They weigh equally.")
    points: list[ComparedPoint] = attribute(
        f"Up to {MOST_POINTS} scored points of those cases on which they differ, widest gap first."
    )

    @python_field("The runs to play side by side, for each variant of `cases`.", cost=10_000)
    def best_runs(self, info: Info) -> list[BestRuns]:
        found = info.context.read(stored.find_best_runs, self)
        ids = [run_id for pair in found.values() for run_id in pair if run_id]
        runs: dict[str | None, Run] = dict(zip(ids, nodes(Run, ids), strict=True))
        return [
            BestRuns(slug=slug, version=version, variant=variant, a=runs.get(a), b=runs.get(b))
            for (slug, version, variant), (a, b) in found.items()
        ]


@strawberry.type
class ComparisonQueries:
    @python_field(
        "Model A against model B, over the cases that both ran. Refusals: NOT_FOUND for an unknown "
        "model, and INVALID_INPUT for the same model twice or the measure FUEL.",
        cost=50_000,
    )
    def comparison(
        self,
        info: Info,
        a: ModelName,
        b: ModelName,
        measure: Measure = BoardMeasure.SCORE,
        failures_as_zero: FailuresAsZero = False,
    ) -> Comparison:
        check_comparable(measure)
        found = info.context.read(stored.compare_models, a, b, measure, failures_as_zero)
        return cast(Comparison, found)
