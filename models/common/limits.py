"""The limits that docs/limits.md lists, and helpers that keep pages and batches within them."""

from collections.abc import Iterable, Iterator, Sized
from itertools import islice
from typing import TypeVar

from models.common.refusals import TooLarge, invalid

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

REQUEST_BYTES = 16 * MIB
REQUEST_VALUES = 1_000_000
ANONYMOUS_REQUEST_BYTES = 512 * KIB
ANSWER_BYTES = 64 * MIB
QUERY_CHARACTERS = 256 * KIB
QUERY_TOKENS = 20_000
QUERY_FIELDS = 1_000
QUERY_DEPTH = 15
QUERY_ALIASES = 100
QUERY_COST = 1_000_000
QUERY_SECONDS = 30
UNSENT_ANSWER_BYTES = 512 * MIB
PLANNING_RESERVE_SECONDS = 1.0
PLANNING_SHARE = 0.002
EXECUTOR_RESERVE_SECONDS = 1.0
EXECUTOR_SHARE = 0.01
LOCK_SECONDS = 10
PAGE_SIZE = 500
SOCKET_OPERATIONS = 10
BATCH_RUNS = 1_000
COVERAGE_CELLS = 50_000

# What lies past these is cut off, and nothing is refused.
EVENT_PAGE_BYTES = 8 * MIB
ERROR_CHARACTERS = 4_000
ERROR_DETAILS = 1_000
SOURCE_PAGE_BYTES = 256 * KIB
SOURCE_PAGE_LINES = 5_000
SOURCE_PAGE_ENTRIES = 2_000

RECORD_BYTES = 8 * MIB
RECORD_DEPTH = 64
NAME_CHARACTERS = 256
EVENT_CHARACTERS = 8 * MIB
WRITEUP_FILE_BYTES = 1 * MIB
WRITEUP_CHARACTERS = 100_000
NOTE_CHARACTERS = 4_000
DRAFT_BYTES = 1 * MIB
COUNTED_IN_QUEUE = 100
MANIFEST_BYTES = 4 * MIB
MANIFEST_KEY_PARTS = 64
MANIFEST_DOTS = 200_000
VERSION_VARIANTS = 100
VERSION_ENTRIES = 50_000

RUN_SECRETS = 1_000
SHORTEST_SECRET = 8
LONGEST_SECRET = 16 * KIB

UPLOAD_BYTES = 2 * GIB
UNPACKED_BYTES = 4 * GIB
TREE_FILES = 100_000
PATH_BYTES = 2 * KIB
TREE_PATH_BYTES = 16 * MIB
TAR_HEADERS = 500_000
TAR_EXTENDED_BYTES = 64 * MIB
TAR_ONE_EXTENDED_BYTES = 1 * MIB
GIT_INDEX_BYTES = 32 * MIB
IGNORE_FILE_BYTES = 4 * MIB
IGNORE_RULES_SECONDS = 120
LINK_STEPS = 128
ALIAS_PATH_BYTES = 64 * MIB
# Python's own tools for folders recurse, and fail at some hundreds.
FOLDER_DEPTH = 100

# Of one run's files, the snapshot leaves out what lies past these, and says so.
SNAPSHOT_EVENTS_BYTES = 32 * MIB
SNAPSHOT_MEDIA_BYTES = 1 * GIB
SNAPSHOT_MEDIA_FILES = 5_000
SNAPSHOT_DOCUMENT_BYTES = 256 * MIB

IMPORT_DOCUMENT_BYTES = 128 * MIB

REFERENCE_SECONDS = 1_800


T = TypeVar("T")


def check_batch(field: str, items: Sized) -> None:
    if len(items) > BATCH_RUNS:
        raise TooLarge(f"{field} has more than {BATCH_RUNS:,} items. Send fewer at once.")


def check_page(first: int, *, onward: str, offset: int = 0) -> None:
    """Refuse a page's size or offset. `onward` names the argument for the next page."""
    given = {"first": first, "offset": offset}
    if faults := [f"{name}: must not be negative" for name, value in given.items() if value < 0]:
        raise invalid("The page is not valid", faults)
    if first > PAGE_SIZE:
        raise TooLarge(f"first is at most {PAGE_SIZE}. Page on with `{onward}`.")


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    """`itertools.batched`, which Python 3.11 lacks."""
    left = iter(values)
    while batch := list(islice(left, size)):
        yield batch
