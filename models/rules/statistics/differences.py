"""The difference between two models, over the boards on which both have runs that count."""

from dataclasses import dataclass

from models.rules.statistics.cells import Entrant
from models.rules.statistics.intervals import Interval, is_clearly_above, subtract
from models.rules.statistics.standings import Results, newest_versions


@dataclass(frozen=True)
class Difference:
    """`gap` is the first's mean less the second's. `leader` is None if it may well be chance.

    `weights` has each board's share of those means, by its place in the results.
    """

    first: Interval
    second: Interval
    gap: Interval
    leader: Entrant | None
    weights: dict[int, float]


def difference(results: Results, first: Entrant, second: Entrant) -> Difference | None:
    """Compare two entrants, at the newest version of each case that both ran, if there is any.

    The other entrants in `results` help to show how much runs vary. One `Results` serves any
    number of pairs, and is fitted once.
    """
    shared = sorted(results.samples.get(first, {}).keys() & results.samples.get(second, {}).keys())
    if not shared:
        return None
    versions = {place: results.boards[place][:2] for place in shared}
    newest = newest_versions(versions.values())
    weights = results.weights([place for place in shared if versions[place] in newest])
    one, other = results.estimate(first, weights), results.estimate(second, weights)
    leader = (
        first if is_clearly_above(one, other) else second if is_clearly_above(other, one) else None
    )
    return Difference(one, other, subtract(one, other), leader, weights)
