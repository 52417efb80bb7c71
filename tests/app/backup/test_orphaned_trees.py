import io
import os
import time

import pytest

from models.runs import uploads
from models.runs.dismissal import prune_runs
from models.stores.trees import store_tree, tree_objects
from models.tables.runs import RunTree
from tests.support.runs import GAME_FILES, make_tar


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("at_once", [3, 1000])
def test_a_prune_sweeps_only_old_trees_of_no_run(cabinet, factory, monkeypatch, at_once):
    def upload_and_crash():
        return store_tree(cabinet.artifacts, io.BytesIO(make_tar(GAME_FILES))).key

    monkeypatch.setattr(uploads, "_AT_ONCE", at_once)
    used = [factory.row(RunTree, factory.report()).key for _ in range(3)]
    upload_and_crash()
    cabinet.artifacts.delete([tree_objects(upload_and_crash())[1]])
    cabinet.artifacts.put("trees/notes.txt", b"Not ours.", content_type="text/plain")
    for path in cabinet.settings.artifacts_dir.glob("trees/*"):
        os.utime(path, (0, time.time() - 25 * 3600))
    recent = upload_and_crash()

    prune_runs(cabinet, [], by=factory.caller())

    kept = {key for tree in [*used, recent] for key in tree_objects(tree)}
    assert {stored.key for stored in cabinet.artifacts.list("")} == {*kept, "trees/notes.txt"}
