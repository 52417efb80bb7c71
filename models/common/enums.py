"""The enumerations that records, reviews, tables and the schema share."""

from enum import StrEnum, auto


class RunState(StrEnum):
    COMPLETED = auto()
    CATASTROPHIC = auto()
    TIMED_OUT = auto()
    HARNESS_ERROR = auto()
    HUNG = auto()
    LIMIT_EXCEEDED = auto()
    INFRASTRUCTURE = auto()
    CANCELED = auto()
    UNRECOGNIZED = auto()


class CaseType(StrEnum):
    """A manifest's `type`."""

    END_TO_END = "end-to-end"
    FULL_STACK = "full-stack"
    ASSET_GENERATION = "asset-generation"
    ADVERSARIAL = "adversarial"
    PERFORMANCE = "performance"


class Rating(StrEnum):
    """The five tiers, best first."""

    FLAWLESS = auto()
    GREAT = auto()
    PASSABLE = auto()
    SCUFFED = auto()
    BROKEN = auto()


class Outcome(StrEnum):
    PASS = auto()
    FAIL = auto()


class Role(StrEnum):
    DRIVER = auto()
    REVIEWER = auto()
    OPERATOR = auto()


class TokenKind(StrEnum):
    BEARER = auto()
    SESSION = auto()
    SIGN_IN_LINK = auto()


class ReviewStanding(StrEnum):
    COUNTED = auto()
    RETRACTED = auto()
    EXCLUDED = auto()


class TaskKind(StrEnum):
    """What an operator can ask the workers to do with a run."""

    PUBLISH = auto()
    PREVIEW = auto()
    WITHDRAW = auto()


class PublicationStatus(StrEnum):
    QUEUED = auto()
    RUNNING = auto()
    SUCCEEDED = auto()
    FAILED = auto()


LIVE = (PublicationStatus.QUEUED, PublicationStatus.RUNNING)


class Visibility(StrEnum):
    """Who can see a run, as far as its hosts have confirmed."""

    PRIVATE = auto()
    PUBLISHING = auto()
    PUBLIC = auto()
    REMOVING = auto()
    WITHDRAWN = auto()
    UNTRACKED = auto()


class SurfaceKind(StrEnum):
    """The places in which a run can be public."""

    REPOSITORY = auto()
    BUILD = auto()
    SNAPSHOT = auto()


class SurfaceState(StrEnum):
    PUBLIC = auto()
    MISSING = auto()
    RESTORING = auto()
    REMOVING = auto()
    REMOVED = auto()
    UNTRACKED = auto()


class Discrepancy(StrEnum):
    """How a host can differ from the database."""

    NOT_REMOVED = auto()
    SUPERSEDED = auto()
    EXPIRED = auto()
    MISSING = auto()
    REAPPEARED = auto()
    UNTRACKED = auto()
    GONE = auto()


class RunOrder(StrEnum):
    NEWEST = auto()
    BEST_SCORE = auto()
    LOWEST_COST = auto()


class Environment(StrEnum):
    """Where references can be published."""

    PROD = auto()
    STAGING = auto()
    LOCAL = auto()


class BoardMeasure(StrEnum):
    """What a leaderboard ranks by."""

    SCORE = auto()
    TIER = auto()
    FUEL = auto()


class AuditAction(StrEnum):
    RUN_REPORTED = auto()
    RUN_IMPORTED = auto()
    RUN_AMENDED = auto()
    TREE_UPLOADED = auto()
    TREE_PRUNED = auto()
    RUN_DISMISSED = auto()
    RUN_RESTORED = auto()
    REVIEW_SUBMITTED = auto()
    REVIEW_RETRACTED = auto()
    REVIEW_EXCLUDED = auto()
    REVIEW_RESTORED = auto()
    PUBLISH_REQUESTED = auto()
    RUN_PUBLISHED = auto()
    WITHDRAWAL_REQUESTED = auto()
    RUN_WITHDRAWN = auto()
    RUN_REDACTED = auto()
    RECONCILE_REQUESTED = auto()
    RUNS_RESCORED = auto()
    RUNS_REGROUPED = auto()
    ACCOUNT_CREATED = auto()
    ACCOUNT_CLOSED = auto()
    TOKEN_ISSUED = auto()
    TOKEN_REVOKED = auto()
    ACCESS_REVOKED = auto()


class JobKind(StrEnum):
    """Each is the name of a Dramatiq actor and of its queue."""

    PUBLISH = auto()
    PREVIEW = auto()
    WITHDRAW = auto()
    REMOVE_SOURCE = auto()
    REMOVE_BUILD = auto()
    RENEW = auto()
    RECONCILE = auto()
    SNAPSHOT = auto()


class ChangeKind(StrEnum):
    """What a snapshot has to look at again. PURGE also deletes its earlier objects at once.

    IMPORT is a run of an import that is still under way, for which the snapshot may wait a while.
    """

    RUN = auto()
    IMPORT = auto()
    PURGE = auto()
    CATALOG = auto()
    EVERYTHING = auto()
