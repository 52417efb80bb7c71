"""Reads a page of a run's events from its uploaded tree."""

import io
import json
from collections.abc import Callable

from models.cabinet import Cabinet
from models.common import limits
from models.common.limits import check_page
from models.formats.events import START, Event, read_events
from models.formats.run_directory import EVENTS_NAME
from models.runs.reporting import find_run_files
from models.stores.buckets import ChunkReader
from models.stores.trees import Tree


def read_event_page(
    cabinet: Cabinet, run_id: str, first: int, offset: int, count_bytes: Callable[[int], None]
) -> tuple[list[Event], bool]:
    """Return some events, and whether more follow. Large events make a short page.

    `count_bytes` is told what each event adds to the page, and may raise to stop the reading.
    """
    check_page(first, onward="offset", offset=offset)
    files = find_run_files(cabinet.db, run_id)
    if files is None or files.tree is None:
        return [], False
    tree = Tree.open(cabinet.artifacts, files.tree.key)
    if EVENTS_NAME not in tree.files:
        return [], False
    bookmarks = files.tree.notes.bookmarks if files.tree.notes else ()
    start = max((each for each in bookmarks if each.events <= offset), default=START)
    source = io.BufferedReader(ChunkReader(tree.stream(EVENTS_NAME, start.offset)))
    events: list[Event] = []
    size = 0
    for number, event in enumerate(read_events(source, after=start), start.events):
        added = 0
        if number >= offset:
            if len(events) == first or size >= limits.EVENT_PAGE_BYTES:
                return events, True
            events.append(event)
            size += (added := len(json.dumps(event)))
        count_bytes(added)
    return events, False
