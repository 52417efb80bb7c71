"""Splits a list of runs into pages that stay as they are while the list grows.

Pages are numbered from the oldest. The list's own address holds what is left over: the newest
runs, between one page's worth and two.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.gallery.paths import older_path
from app.gallery.run_index import Listed

PAGE_RUNS = 24


@dataclass(frozen=True)
class Page:
    """`runs` are newest first. `number` is None for the newest page."""

    path: str
    number: int | None
    runs: Sequence[Listed]
    newer: str | None
    older: str | None


def paginate(list_path: str, oldest_first: Sequence[Listed]) -> Iterator[Page]:
    settled = max(0, len(oldest_first) // PAGE_RUNS - 1)
    paths = [None, *(older_path(list_path, n + 1) for n in range(settled)), list_path, None]
    for index in range(settled):
        runs = oldest_first[index * PAGE_RUNS : (index + 1) * PAGE_RUNS]
        path = older_path(list_path, index + 1)
        yield Page(path, index + 1, runs[::-1], newer=paths[index + 2], older=paths[index])
    newest = oldest_first[settled * PAGE_RUNS :]
    yield Page(list_path, None, newest[::-1], newer=None, older=paths[settled])
