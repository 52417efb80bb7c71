"""Fills an empty cabinet from a backup.

The files go first and the database last, in one transaction. So a restore that was cut short
leaves the cabinet empty, and can be run again.
"""

import shutil
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlmodel import Session, select

from app.backup import folder as layout
from app.backup.copying import copy_tables, map_in_threads
from app.backup.preparation import Move, Restored, prepare_restored
from jobs.scratch import scratch_folder
from models.cabinet import Cabinet
from models.common.disk import sync_path
from models.common.refusals import Conflict
from models.config.links import EMBEDDED_BUILD, EMBEDDED_SOURCE
from models.config.settings import Settings, check_store_settings
from models.database.connection import Database, is_postgres
from models.formats.media_types import media_type
from models.migrations.upgrade import migrate
from models.publishing.surfaces import read_cabinet_id
from models.rules.reports import Release
from models.snapshot.documents import INDEX_KEY
from models.snapshot.reader import BrokenSnapshot, Snapshot
from models.stores.buckets import Bucket
from models.stores.folder_bucket import FolderBucket
from models.tables.accounts import Account
from models.tables.runs import Run

_UNREADABLE = (
    "Nothing was restored. The public snapshot says what was withdrawn after the backup, and it "
    "cannot be read. Give this command a key that may read it, or delete its index.json."
)


def restore_backup(settings: Settings, folder: Path) -> Restored:
    """Verify a backup, and then restore it. Nothing is sent to an outside host."""
    check_store_settings(settings)
    about = layout.verify_backup(folder)
    move = _find_move(about.hosts, layout.describe_hosts(settings))
    with closing(Cabinet.open(settings)) as cabinet, scratch_folder(settings) as scratch:
        with cabinet.db.read() as session:
            _check_empty(session)
        copy = shutil.copyfile(folder / layout.DATABASE, scratch / layout.DATABASE)
        with closing(Database(f"sqlite:///{copy}")) as staged:
            migrate(staged)
            try:
                newer = _find_newer_snapshot(cabinet, read_cabinet_id(staged), about.made_at)
                restored = prepare_restored(staged, move, newer if move is Move.NONE else None)
            except BrokenSnapshot as broken:
                raise Conflict(_UNREADABLE, [str(broken)]) from None
            _restore_files(cabinet, folder, scratch, but=restored.withdrawn.values())
            _restore_rows(staged, cabinet.db)
    return restored


def _find_newer_snapshot(cabinet: Cabinet, cabinet_id: str, since: datetime) -> Snapshot | None:
    """An empty server that was started on these stores writes a snapshot too, which is not ours."""
    if not cabinet.public.exists(INDEX_KEY):
        return None
    snapshot = Snapshot(cabinet.public.stream)
    is_ours = snapshot.index.cabinet in (cabinet_id, None)
    return snapshot if is_ours and snapshot.index.generated_at > since else None


def _find_move(before: str, after: str) -> Move:
    if before == after:
        return Move.NONE
    return Move.TO_THE_INTERNET if before == layout.EMBEDDED else Move.TO_OTHER_HOSTS


def _check_empty(session: Session) -> None:
    """Refuse a cabinet with runs or accounts. A catalog is allowed: every start ingests one."""
    if session.scalar(select(sa.exists(select(Run.id)) | sa.exists(select(Account.id)))):
        raise Conflict(
            "This cabinet has runs or accounts, so nothing was restored. "
            "Name an empty one with TCAB_DATA_DIR or TCAB_BACKEND_DATABASE_URL."
        )


def _restore_files(
    cabinet: Cabinet, folder: Path, scratch: Path, *, but: Iterable[Release]
) -> None:
    buckets = {layout.ARTIFACTS: cabinet.artifacts}
    if not cabinet.settings.uses_outside_hosts:
        released = FolderBucket(scratch / layout.PUBLIC, scratch=scratch / "partial")
        buckets |= {layout.FRAMES: cabinet.public, layout.PUBLIC: released}
        for path, sha256 in layout.read_index(folder):
            if sha256 is None and Path(path).is_relative_to(layout.PUBLIC):
                (scratch / path).mkdir()
    list(map_in_threads(partial(_put, buckets, folder), layout.read_index(folder)))
    for release in but:
        repository = (release.source_repo or "").replace(EMBEDDED_SOURCE, "source/") + ".git"
        build = (release.playable_build or "none").replace(EMBEDDED_BUILD, "builds/")
        for withdrawn in (repository, build):
            shutil.rmtree(scratch / layout.PUBLIC / withdrawn, ignore_errors=True)
    for host in layout.PUBLIC_HOSTS:
        _move_in(scratch / layout.PUBLIC / host, cabinet.settings.public_dir / host)


def _put(buckets: dict[str, Bucket], folder: Path, listed: layout.IndexEntry) -> None:
    part, _, key = listed.path.partition("/")
    if listed.sha256 and part in buckets:
        buckets[part].put_file(key, folder / listed.path, content_type=media_type(key))


def _move_in(prepared: Path, host: Path) -> None:
    """Move repositories or builds into place, and keep any that are there already."""
    if prepared.exists():
        host.mkdir(parents=True, exist_ok=True)
        for each in list(prepared.iterdir()):
            if not (host / each.name).exists():
                each.rename(host / each.name)
        sync_path(host)


def _restore_rows(staged: Database, db: Database) -> None:
    with staged.read() as source, db.write() as target:
        if is_postgres(target):
            target.connection().exec_driver_sql("LOCK TABLE run, account IN EXCLUSIVE MODE")
        _check_empty(target)
        copy_tables(source.connection(), target.connection())
