"""How much one request may name or ask for."""

from collections.abc import Sized

from models.common import limits
from models.common.messages import invalid
from models.common.refusals import TooLarge


def check_batch(field: str, items: Sized) -> None:
    if len(items) > limits.BATCH_RUNS:
        raise TooLarge(f"{field} has more than {limits.BATCH_RUNS:,} items. Send fewer at once.")


def check_page(first: int, *, onward: str, offset: int = 0) -> None:
    """`onward` is the argument that leads to the next page."""
    given = {"first": first, "offset": offset}
    if faults := [f"{name}: must not be negative" for name, value in given.items() if value < 0]:
        raise invalid("The page is not valid", faults)
    if first > limits.PAGE_SIZE:
        raise TooLarge(f"first is at most {limits.PAGE_SIZE}. Page on with `{onward}`.")
