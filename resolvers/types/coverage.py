"""The table of models against cases."""

from typing import cast

import strawberry

from models.runs.coverage import find_coverage
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, python_field


@strawberry.type(description="How many runs there are, public or not, and what they cost.")
class RunTally:
    run_count: int = attribute("In any state, dismissed ones included.")
    unreviewed_count: int = attribute("Those that the filter `lacksReview: true` finds.")
    unpublished_count: int = attribute("Those that the filter `published: false` finds.")
    unpriced_count: int = attribute("Those whose cost is unknown, and so is not in `cost`.")
    cost: float | None = attribute(
        "The sum of their comparable costs in US dollars. Null if no run of them has one."
    )


@strawberry.type(description="One column of the coverage table.")
class CoverageModel:
    id: strawberry.ID = attribute("The model, with the runs of its aliases.", name="modelId")
    name: str | None = attribute("As models.toml gives it. Null if that does not list the model.")
    total: RunTally = attribute("Over the whole column.")


@strawberry.type(description="One row of the coverage table: a case, or one of its variants.")
class CoverageRow:
    case_slug: str = attribute("The case.")
    case_version: str | None = attribute("Null in a row for a whole case.")
    variant_slug: str | None = attribute("Null in a row for a whole case.")
    name: str | None = attribute("The case's or the variant's. Null if it is not ingested.")
    cells: list[RunTally] = attribute("One for each of the table's `models`, in their order.")
    total: RunTally = attribute("Over the whole row.")


@strawberry.type(description="Which model has run which case, the empty cells included.")
class Coverage:
    models: list[CoverageModel] = attribute("Each that has a run or is in models.toml, by id.")
    rows: list[CoverageRow] = attribute("Those of the catalog, then any that only runs name.")
    total: RunTally = attribute("Over the whole table.")


@strawberry.type
class CoverageQueries:
    @python_field(
        "Models against cases, over the runs that the viewer may read. With a case's slug or "
        "folder, models against each variant of each of its versions. Refusals: NOT_FOUND, "
        "TOO_LARGE.",
        cost=400_000,
    )
    def coverage(self, info: Info, case_slug: str | None = None) -> Coverage:
        return cast(Coverage, info.context.read(find_coverage, case_slug))
