"""The schema. `scripts/export-schema` writes it to schema.graphql."""

import strawberry
from strawberry.schema.config import StrawberryConfig

from resolvers.engine.executor import PlanningExecutor, Schema, UsePlanCache
from resolvers.engine.fields import attribute_or_key
from resolvers.mutations.accounts import AccountMutations
from resolvers.mutations.publishing import PublishingMutations
from resolvers.mutations.reviews import ReviewMutations
from resolvers.mutations.runs import RunMutations
from resolvers.scalars import SCALARS
from resolvers.subscription import Subscription
from resolvers.types.accounts import AccountQueries
from resolvers.types.boards import BoardQueries
from resolvers.types.catalog import CatalogQueries
from resolvers.types.coverage import CoverageQueries
from resolvers.types.model_comparison import ComparisonQueries
from resolvers.types.publishing import TaskQueries
from resolvers.types.run_history import ImportQueries
from resolvers.types.run_lists import RunQueries
from resolvers.types.standings import StandingsQueries


@strawberry.type(description="Reads. They need no token, unless the backend says otherwise.")
class Query(
    AccountQueries,
    TaskQueries,
    BoardQueries,
    StandingsQueries,
    ComparisonQueries,
    CatalogQueries,
    CoverageQueries,
    RunQueries,
    ImportQueries,
):
    pass


@strawberry.type(
    description="Writes. Each needs a bearer token (else UNAUTHENTICATED) of the role that it "
    "names or of an operator (else FORBIDDEN). A refusal is a top-level error whose `extensions` "
    "hold `code`, `status` and, where several things are wrong, `details`. It changes nothing. "
    "An error that follows a mutation which took effect lists its response key in `committed`."
)
class Mutation(AccountMutations, PublishingMutations, ReviewMutations, RunMutations):
    pass


schema = Schema(
    Query,
    Mutation,
    Subscription,
    extensions=[UsePlanCache],
    execution_context_class=PlanningExecutor,
    config=StrawberryConfig(default_resolver=attribute_or_key, scalar_map=SCALARS),
)
