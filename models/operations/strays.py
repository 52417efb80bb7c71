"""Trees that no run refers to, which a crash during an upload or a prune leaves behind."""

import re
from datetime import timedelta

from sqlmodel import col, select

from models.batching import batched
from models.cabinet import Cabinet
from models.clock import now
from models.stores.trees import TREES_PREFIX, tree_objects
from models.tables.runs import Run, RunTree

GRACE = timedelta(days=1)
"""A younger tree may belong to an upload that is still under way."""

_AT_ONCE = 50_000
_TREE_OBJECT = re.compile(rf"({TREES_PREFIX}[0-9a-f]{{32}})\.\w+")


def sweep_stray_trees(cabinet: Cabinet) -> None:
    cutoff = now() - GRACE
    old = (each.key for each in cabinet.artifacts.list(TREES_PREFIX) if each.modified_at < cutoff)
    for batch in batched(old, _AT_ONCE):
        if trees := {match[1] for match in map(_TREE_OBJECT.fullmatch, batch) if match}:
            near = (col(RunTree.key) >= min(trees)) & (col(RunTree.key) <= max(trees))
            with cabinet.db.read() as session:
                used = session.exec(select(RunTree.key).join(Run).where(near, col(Run.has_tree)))
                strays = trees.difference(used)
            cabinet.artifacts.delete(key for tree in strays for key in tree_objects(tree))
