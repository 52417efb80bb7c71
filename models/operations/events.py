"""Reading a run's private event stream."""

import io
import json
from itertools import islice
from typing import Any

from models import limits
from models.cabinet import Cabinet
from models.formats.events import read_events
from models.formats.run_directory import EVENTS_NAME
from models.operations.runs import find_run_files
from models.rules.batches import check_page
from models.stores.chunk_reader import ChunkReader
from models.stores.trees import Tree


def read_event_page(
    cabinet: Cabinet, run_id: str, first: int, offset: int
) -> tuple[list[dict[str, Any]], bool]:
    """Return some events, and whether more follow. Large events make a short page."""
    check_page(first, onward="offset", offset=offset)
    files = find_run_files(cabinet.db, run_id)
    tree = Tree.open(cabinet.artifacts, files.tree.key) if files and files.tree else None
    if tree is None or EVENTS_NAME not in tree.files:
        return [], False
    events: list[dict[str, Any]] = []
    size = 0
    source = io.BufferedReader(ChunkReader(tree.stream(EVENTS_NAME)))
    for event in islice(read_events(source), offset, None):
        if len(events) == first or size >= limits.EVENT_PAGE_BYTES:
            return events, True
        events.append(event)
        size += len(json.dumps(event))
    return events, False
