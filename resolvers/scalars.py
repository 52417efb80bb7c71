"""The schema's scalars and enums."""

from datetime import datetime
from enum import Enum
from typing import Any, NewType

import strawberry
from strawberry.scalars import JSON

from models.common import enums
from models.common.clock import format_timestamp
from resolvers.engine.strawberry_internals import describe_enum_values

BigInt = NewType("BigInt", int)

SCALARS: dict[object, Any] = {
    BigInt: strawberry.scalar(
        name="BigInt",
        description="A whole number of up to 63 bits, written as a JSON number.",
        serialize=int,
    ),
    datetime: strawberry.scalar(
        name="DateTime", description="An instant, in RFC 3339 and UTC.", serialize=format_timestamp
    ),
    JSON: strawberry.scalar(name="JSON", description="Any JSON value."),
}


def _add_enum(enum: type[Enum], description: str, **meanings: str) -> None:
    strawberry.enum(enum, description=description)
    describe_enum_values(enum, meanings)


_add_enum(
    enums.RunState,
    "How a run ended.",
    COMPLETED="The model finished. Published through review.",
    CATASTROPHIC="The output could not be built. Published with its source and no build.",
    TIMED_OUT="The model ran out of time. Published with its source, and its build if any.",
    HARNESS_ERROR="The harness exited with an error. Published as a statistic alone.",
    HUNG="The harness fell silent and was stopped. Published as a statistic alone.",
    INFRASTRUCTURE="The cabinet's own fault. Never published.",
    UNRECOGNIZED="The record names a state that this backend does not know. Never published.",
)
_add_enum(enums.Rating, "How faithful a domain is to the case's specification, best first.")
_add_enum(enums.Outcome, "Whether a checklist point is met.")
_add_enum(
    enums.PublicationStatus,
    "How far a publication, preview or withdrawal is.",
    QUEUED="Waiting for a worker, or for its next attempt.",
    RUNNING="A worker has it.",
    SUCCEEDED="Every step is done.",
    FAILED="It stopped for good at `step`. Ask again to retry.",
)
_add_enum(
    enums.RunOrder,
    "An order of runs. A run with no value comes last, and ties go by id.",
    NEWEST="Latest `finishedAt` first.",
    BEST_SCORE="Highest `score` first.",
    LOWEST_COST="Lowest `metrics.cost` first.",
)
_add_enum(
    enums.Role,
    "What an account may do.",
    DRIVER="Report runs and upload their files.",
    REVIEWER="Review runs.",
    OPERATOR="Everything.",
)
_add_enum(
    enums.TokenKind,
    "What a token is for.",
    BEARER="Programs and the CLI. It lasts until it is revoked.",
    SESSION="A signed-in browser.",
    SIGN_IN_LINK="Signs a browser in, once.",
)
_add_enum(
    enums.ReviewStanding,
    "Whether a review counts.",
    COUNTED="It is shown, aggregated and published.",
    RETRACTED="Its author took it back.",
    EXCLUDED="An operator set it aside.",
)
_add_enum(
    enums.BoardMeasure,
    "What a leaderboard ranks by.",
    SCORE="The highest mean score.",
    TIER="The highest mean tier, where there is no checklist.",
    FUEL="The lowest fuel of a correct run, in a performance case.",
)
_add_enum(enums.AuditAction, "What an entry of the audit log records.")
