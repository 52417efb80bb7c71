"""Every way in which the cabinet says no. Clients branch on `code`, so it never changes."""

from collections.abc import Iterable, Mapping
from typing import Any


class Refusal(Exception):
    """A request that was understood and declined, and that changed nothing.

    `details` has one line for each fault where several things are wrong. The message may
    repeat them for clients that show nothing else, and `summary` is then the message without them.
    """

    code: str
    status: int = 422

    def __init__(self, message: str, details: Iterable[str] = (), summary: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.details = list(details)
        self.summary = summary

    @property
    def lines(self) -> list[str]:
        """The refusal for people to read, with each fault stated once."""
        first = self.summary or self.message
        return [first, *(detail for detail in self.details if not first.endswith(detail))]

    @property
    def full_text(self) -> str:
        return "\n".join(self.lines)

    @property
    def extensions(self) -> dict[str, object]:
        """What a GraphQL error or an HTTP answer carries beside the message."""
        found = {name: getattr(self, name) for name in ("code", "status", "details", "summary")}
        return {name: value for name, value in found.items() if value}


class Relayed(Refusal):
    """An error that the API answered with."""

    def __init__(self, message: str, extensions: Mapping[str, Any]) -> None:
        super().__init__(message, extensions.get("details", ()), extensions.get("summary", ""))
        self.code, self.status = extensions["code"], extensions["status"]


class Unauthenticated(Refusal):
    code = "UNAUTHENTICATED"
    status = 401


class Forbidden(Refusal):
    code = "FORBIDDEN"
    status = 403


class NotFound(Refusal):
    code = "NOT_FOUND"
    status = 404


class Conflict(Refusal):
    code = "CONFLICT"
    status = 409


class TooLarge(Refusal):
    code = "TOO_LARGE"
    status = 413


class InvalidInput(Refusal):
    code = "INVALID_INPUT"


class ReviewIncomplete(Refusal):
    code = "REVIEW_INCOMPLETE"


class NotReviewable(Refusal):
    code = "NOT_REVIEWABLE"


class CaseUnknown(Refusal):
    code = "CASE_UNKNOWN"


class NeverPublishable(Refusal):
    code = "NEVER_PUBLISHABLE"


class ReviewRequired(Refusal):
    code = "REVIEW_REQUIRED"


class ArtifactsMissing(Refusal):
    code = "ARTIFACTS_MISSING"
