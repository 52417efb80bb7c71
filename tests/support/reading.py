"""Reads whole what the product only streams."""

import json

from models.snapshot.documents import RunDocument
from models.snapshot.reader import Snapshot
from models.stores.trees import Tree


def read_stored(tree: Tree, path: str) -> bytes:
    return b"".join(tree.stream(path))


def published_events(snapshot: Snapshot, run: RunDocument) -> list[dict]:
    lines = snapshot.read(run.events).splitlines() if run.events else []
    return [json.loads(line) for line in lines]
