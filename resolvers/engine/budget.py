"""How much a read may take: little in the server's own process, and the API's limits elsewhere."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from models.common import limits

MOST_BYTES = "<most bytes>"
"""It stands in a plan's SQL for PostgreSQL, until `bound_postgres` puts the budget there."""
TOO_LARGE = "\x02"
"""PostgreSQL writes it in place of one value that is past the budget. No JSON text holds it."""


class AnswerTooLarge(Exception):
    """It is not a Refusal, because the executor would then try the same query again."""


OVER_BUDGET = (AnswerTooLarge, TimeoutError)


@dataclass(frozen=True)
class Budget:
    """`python_seconds` is the processor time of the thread that runs Strawberry's executor."""

    answer_bytes: int
    seconds: int
    python_seconds: float = math.inf


LIGHT = Budget(answer_bytes=512 * limits.KIB, seconds=1, python_seconds=0.1)
"""A read that needs more than this is heavy, and starts again in a process of its own."""


def full_budget() -> Budget:
    return Budget(limits.ANSWER_BYTES, limits.QUERY_SECONDS)


@lru_cache(maxsize=512)
def bound_postgres(sql: str, answer_bytes: int) -> str:
    """Make a plan's SQL give a null in place of a larger answer, which stays in the database."""
    whole = f"({sql.replace(MOST_BYTES, str(answer_bytes))} OFFSET 0) AS whole (t)"
    return f"SELECT (SELECT t FROM {whole} WHERE octet_length(t) <= {answer_bytes})"


@contextmanager
def bound_sqlite(connection: sqlite3.Connection, answer_bytes: int) -> Iterator[None]:
    """Raise AnswerTooLarge as soon as this connection reads or builds a longer text."""
    usual = connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, answer_bytes)
    try:
        yield
    except (sqlite3.DataError, OverflowError, MemoryError):  # The last is past SQLITE_HEAP_BYTES.
        raise AnswerTooLarge from None
    finally:
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, usual)
