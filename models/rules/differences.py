"""The difference between two models, over the boards on which both have runs that count."""

from dataclasses import dataclass
from itertools import groupby

from models.rules.cells import Entrant
from models.rules.intervals import Interval, is_clearly_above, subtract
from models.rules.standings import Results


@dataclass(frozen=True)
class CaseDifference:
    """Both means on one case, over the variants that both ran."""

    slug: str
    version: str
    variants: tuple[str, ...]
    first: float
    second: float


@dataclass(frozen=True)
class Difference:
    """`gap` is the first's mean less the second's. `leader` is None if it may well be chance."""

    first: Interval
    second: Interval
    gap: Interval
    leader: Entrant | None
    cases: tuple[CaseDifference, ...]

    @property
    def wins(self) -> int:
        return sum(case.first > case.second for case in self.cases)

    @property
    def losses(self) -> int:
        return sum(case.first < case.second for case in self.cases)

    @property
    def ties(self) -> int:
        return len(self.cases) - self.wins - self.losses


def difference(results: Results, first: Entrant, second: Entrant) -> Difference | None:
    """Compare two entrants. Return None if they share no board.

    The other entrants in `results` help to show how much runs vary. One `Results` serves any
    number of pairs, and is fitted once.
    """
    shared = sorted(results.tallies.get(first, {}).keys() & results.tallies.get(second, {}).keys())
    if not shared:
        return None
    weights = results.weights(shared)
    one, other = results.estimate(first, weights), results.estimate(second, weights)
    leader = (
        first if is_clearly_above(one, other) else second if is_clearly_above(other, one) else None
    )
    cases = []
    for (slug, version), group in groupby(shared, lambda place: results.boards[place][:2]):
        places = list(group)
        variants = tuple(results.boards[place].variant for place in places)
        means = (results.mean(entrant, places) for entrant in (first, second))
        cases.append(CaseDifference(slug, version, variants, *means))
    return Difference(one, other, subtract(one, other), leader, tuple(cases))


def in_words(found: Difference | None) -> str:
    """Say in a sentence what a comparison shows."""
    if found is None:
        return "They have no case in common."
    cases = "the one case" if len(found.cases) == 1 else f"the {len(found.cases)} cases"
    if found.leader is None:
        return f"It is too close to call on {cases} that both ran."
    model_id, harness = found.leader
    name = model_id if harness is None else f"{model_id} in {harness}"
    return f"{name} is ahead on {cases} that both ran."
