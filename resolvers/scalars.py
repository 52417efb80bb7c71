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
    LIMIT_EXCEEDED="The harness stopped the model at a ceiling. Published as a statistic alone.",
    INFRASTRUCTURE="The cabinet's own fault. Never published.",
    CANCELED="Somebody stopped it. Never published.",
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
    enums.Visibility,
    "Who can see a run.",
    PRIVATE="Nothing of it is public.",
    PUBLISHING="It is being published, and parts of it may be public already.",
    PUBLIC="It is published.",
    REMOVING="It was withdrawn or failed to publish, and some of its `surfaces` may be public.",
    WITHDRAWN="It was withdrawn, and every host has confirmed that it is gone.",
    UNTRACKED="A host has it in public, but the cabinet has no record of that, as after a "
    "restore. Publish or withdraw it.",
)
_add_enum(enums.SurfaceKind, "A place in which a run can be public.")
_add_enum(
    enums.SurfaceState,
    "How a surface stands.",
    PUBLIC="It should be public, and is or is about to be.",
    MISSING="Somebody deleted or hid it at the host. `reconcile` or `publishRun` puts it back.",
    RESTORING="It is being put back at an operator's word, or replaced by a new repository.",
    REMOVING="It should be gone, and may still be public.",
    REMOVED="Its host has confirmed that it is gone.",
    UNTRACKED="Its host has it, and the cabinet has no record of a publication.",
)
_add_enum(
    enums.Discrepancy,
    "How a host differed from the database, and what is done about it.",
    NOT_REMOVED="It is public and should be gone. It is removed.",
    SUPERSEDED="An earlier deployment with other content is still there. It is deleted.",
    EXPIRED="The host deleted it for its age. It is deployed again.",
    MISSING="Somebody deleted or hid it. Only an operator's `reconcile` puts it back.",
    REAPPEARED="It was missing and is back. It is brought up to date.",
    UNTRACKED="This cabinet released it and no longer knows it. It stays until it is withdrawn.",
    GONE="It was untracked, and is no longer there.",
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
