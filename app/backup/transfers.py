"""Moves objects a few at a time, since a bucket spends most of each call waiting."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from models.common.batching import batched

_AT_ONCE = 8
_QUEUED = 64

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(call: Callable[[T], R | None], items: Iterable[T]) -> Iterator[R]:
    """What `call` returns for each item, but for None. `items` is read as it is needed."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for batch in batched(items, _QUEUED):
            yield from (result for result in pool.map(call, batch) if result is not None)
