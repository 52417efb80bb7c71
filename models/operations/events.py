"""Reading a run's private event stream."""

import tempfile
from itertools import islice
from typing import Any

from models import limits
from models.cabinet import Cabinet
from models.formats.events import read_events
from models.operations.runs import find_run_files
from models.refusals import InvalidInput, TooLarge
from models.stores.trees import Tree

EVENTS_FILE = "events.jsonl"


def read_event_page(
    cabinet: Cabinet, run_id: str, first: int, offset: int
) -> tuple[list[dict[str, Any]], bool]:
    """Return some events, and whether more follow."""
    if faults := [
        f"{name}: must not be negative"
        for name, n in (("first", first), ("offset", offset))
        if n < 0
    ]:
        raise InvalidInput("The page is not valid.", faults)
    if first > limits.PAGE_SIZE:
        raise TooLarge(f"first is at most {limits.PAGE_SIZE}. Page on with `offset`.")
    files = find_run_files(cabinet.db, run_id)
    tree = Tree.open(cabinet.artifacts, files.tree.key) if files and files.tree else None
    if tree is None or EVENTS_FILE not in tree.files:
        return [], False
    with tempfile.TemporaryFile() as source:
        source.writelines(tree.stream(EVENTS_FILE))
        source.seek(0)
        events = list(islice(read_events(source), offset, offset + first + 1))
    return events[:first], len(events) > first
