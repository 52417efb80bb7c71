"""The filters in the address of the list of runs, as the API's `RunFilter`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from app.console.visit import Data
from models.refusals import InvalidInput
from models.rules.publishing import PUBLISHABLE_FAILURES
from models.vocabulary import RunOrder, RunState

WORKLISTS: dict[str, Data] = {
    "review": {"needsMyReview": True},
    # Failures have a page of their own, where nobody publishes one without seeing its cause.
    "ready": {"ready": True, "states": [RunState.COMPLETED.name]},
    "failed": {"publishFailed": True, "dismissed": False},
    "dismissed": {"dismissed": True},
}
FAILURES: Data = {
    "states": [state.name for state in PUBLISHABLE_FAILURES],
    "published": False,
    "dismissed": False,
}
STATUSES: dict[str, Data] = {
    "published": {"published": True},
    "unpublished": {"published": False},
    "reviewed": {"reviewed": True},
    "unreviewed": {"reviewed": False},
}
_CHOICES: dict[str, Mapping[str, Data]] = {
    "state": {state.value: {"states": [state.name]} for state in RunState},
    "status": STATUSES,
    "list": WORKLISTS,
    "sort": {order.value: {} for order in RunOrder},
}
_NAMES = {
    "case": "caseSlug",
    "version": "caseVersion",
    "variant": "variantSlug",
    "model": "modelId",
    "harness": "harness",
}


@dataclass(frozen=True)
class RunFilters:
    """`given` has the parameters that were set, as links repeat them."""

    given: dict[str, str]

    @classmethod
    def read(cls, parameters: Mapping[str, str]) -> Self:
        given = {name: parameters[name] for name in (*_NAMES, *_CHOICES) if parameters.get(name)}
        for name, choices in _CHOICES.items():
            if name in given and given[name] not in choices:
                raise InvalidInput(f"In the address, {name} must be one of: {', '.join(choices)}.")
        return cls(given)

    @property
    def filter(self) -> Data:
        conditions: Data = {_NAMES[n]: value for n, value in self.given.items() if n in _NAMES}
        for name, choices in _CHOICES.items():
            if name in self.given:
                conditions |= choices[self.given[name]]
        return conditions

    @property
    def order(self) -> str:
        return RunOrder(self.given.get("sort", RunOrder.NEWEST)).name
