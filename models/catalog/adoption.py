"""Links to their variants the runs that were reported before their case was ingested."""

import json

from sqlmodel import Session, col, select

from models.common.enums import CaseType
from models.figures.scores import refresh_worklists
from models.formats.media import is_asset
from models.stores.buckets import Bucket, MissingObject
from models.stores.listing import Listing
from models.stores.tree_media import list_tree_media
from models.stores.trees import Tree
from models.tables.catalog import CaseVersion
from models.tables.runs import Run, RunReport, RunTree


class PathsNotRead(Exception):
    """The transaction must be rolled back, and repeated after `TreePaths.read_wanted`."""


class TreePaths:
    """The paths in uploaded trees. They are read between transactions, since a bucket is slow."""

    def __init__(self) -> None:
        self._read: dict[str, Listing | None] = {}
        self._wanted: set[str] = set()

    def find(self, key: str) -> Listing | None:
        if key not in self._read:
            self._wanted.add(key)
        return self._read.get(key)

    def check_all_read(self) -> None:
        if self._wanted:
            raise PathsNotRead

    def read_wanted(self, artifacts: Bucket) -> None:
        while self._wanted:
            key = self._wanted.pop()
            try:
                self._read[key] = Tree.open(artifacts, key).listing
            except MissingObject:
                self._read[key] = None


def adopt_runs(
    session: Session, version: CaseVersion, variant_ids: dict[str, int], paths: TreePaths
) -> None:
    """Link the runs that were waiting for a variant, or whose type has changed."""
    waiting = select(Run).filter_by(case_slug=version.slug, case_version=version.version)
    waiting = waiting.where(
        col(Run.variant_slug).in_(variant_ids),
        col(Run.test_type).is_distinct_from(version.test_type),
    )
    for run in session.exec(waiting).all():
        if run.has_tree and CaseType.ASSET_GENERATION in (run.test_type, version.test_type):
            _relist_media(session, run, version.test_type, paths)
        run.variant_id, run.test_type = variant_ids[run.variant_slug], version.test_type
        refresh_worklists(run)


def _relist_media(session: Session, run: Run, test_type: CaseType, paths: TreePaths) -> None:
    """List the run's media again if its case's type changes whether it is an asset run."""
    record = json.loads(session.get_one(RunReport, run.id).record)
    if is_asset(record, run.test_type) != is_asset(record, test_type):
        tree = session.get_one(RunTree, run.id)
        if listing := paths.find(tree.key):
            tree.media = list_tree_media(record, listing, test_type)
