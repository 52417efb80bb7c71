"""How many runs or publications one request may name."""

from collections.abc import Sized

from models import limits
from models.refusals import TooLarge


def check_batch(field: str, items: Sized) -> None:
    if len(items) > limits.BATCH_RUNS:
        raise TooLarge(f"{field} has more than {limits.BATCH_RUNS:,} items. Send fewer at once.")
