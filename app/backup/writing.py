"""Makes a backup of a cabinet that may be serving. It takes no lock, and changes nothing there.

The database is copied as of one moment, and then the files that this copy names. If one of them
was replaced, pruned or withdrawn in between, another round copies the database again.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import sqlalchemy as sa
from sqlmodel import Session, col, select

from app.backup import folder as layout
from app.backup.copying import copy_tables, map_in_threads
from models.cabinet import open_artifact_bucket, open_public_bucket
from models.common.clock import now
from models.common.refusals import Conflict, NotFound
from models.config.links import EMBEDDED_BUILD, EMBEDDED_SOURCE, REFERENCES_PREFIX
from models.config.settings import Settings
from models.database.connection import Database, check_database_exists
from models.migrations.upgrade import find_migration, migrate
from models.runs.uploads import RUN_TREES, USED_TREES
from models.stores.buckets import Bucket, MissingObject
from models.stores.trees import tree_objects
from models.tables import table_of
from models.tables.runs import Run, RunImport

ROUNDS = 10

_EARLIER = "earlier"


def write_backup(settings: Settings, folder: Path) -> layout.BackupInfo:
    """Write a backup into `folder`, which is left empty if that fails."""
    check_database_exists(settings.database_url)
    if folder.resolve().is_relative_to(settings.public_dir):
        raise Conflict("A backup holds unscrubbed runs: it cannot be in the public folder.")
    # Not Cabinet.open: a backup that is made before an upgrade must not migrate.
    with closing(Database(settings.database_url)) as db, _empty_folder(folder):
        lost: list[str] = []
        for _ in range(ROUNDS):
            earlier, about = lost, _copy_round(settings, db, folder)
            lost = about.lost
            # What was missing before this round, and is still named, is really gone.
            if set(lost) <= set(earlier):
                layout.seal(folder, about)
                return about
        raise Conflict(f"Files were replaced during each of {ROUNDS} rounds. Try again later.")


@contextmanager
def _empty_folder(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Name a new folder for each backup.")
    folder.chmod(0o700)
    try:
        yield
    except BaseException:
        _remove(*folder.iterdir())
        raise


def _copy_round(settings: Settings, db: Database, folder: Path) -> layout.BackupInfo:
    _remove(folder / layout.DATABASE, folder / layout.PUBLIC, folder / layout.FRAMES)
    # Listed first, so that the backup holds no release of which its database never heard.
    public = settings.public_dir
    released = [p.relative_to(public) for h in layout.PUBLIC_HOSTS for p in public.glob(f"{h}/*")]
    with closing(Database(f"sqlite:///{folder / layout.DATABASE}")) as copy:
        made_at, migration = now(), _copy_database(db, copy)
        with copy.read() as session:
            lost = _copy_trees(session, open_artifact_bucket(settings), folder)
            if not settings.uses_outside_hosts:
                lost += _copy_released(session, released, public, folder)
                _copy_frames(open_public_bucket(settings), folder)
            runs = session.exec(select(sa.func.count()).select_from(Run)).one()
    _remove(folder / f"{layout.DATABASE}.lock")
    hosts = layout.describe_hosts(settings)
    return layout.BackupInfo(
        made_at=made_at, migration=migration, hosts=hosts, runs=runs, lost=lost
    )


def _copy_database(db: Database, copy: Database) -> str:
    with db.read() as source:
        migration = find_migration(source.connection())
        if migration is None:
            raise NotFound("The database holds no cabinet. Use the settings of `tcab serve`.")
        migrate(copy, migration)
        with copy.write() as target:
            copy_tables(source.connection(), target.connection())
    return migration


def _copy_trees(session: Session, bucket: Bucket, folder: Path) -> list[str]:
    """Copy the runs' files, reusing an earlier round's copies, and list those that are lost."""
    with suppress(FileNotFoundError):
        (folder / layout.ARTIFACTS).rename(folder / _EARLIER)
    # The database may be one that has yet to be upgraded.
    has_imports = sa.inspect(session.connection()).has_table(table_of(RunImport).name)
    trees = USED_TREES if has_imports else RUN_TREES
    rows = session.connection().execute(trees.execution_options(yield_per=1000))
    lost = list(map_in_threads(partial(_copy_tree, bucket, folder), rows))
    _remove(folder / _EARLIER)
    return lost


def _copy_tree(bucket: Bucket, folder: Path, row: tuple[str, str]) -> str | None:
    run_id, tree = row
    for key in tree_objects(tree):
        target = folder / layout.ARTIFACTS / key
        target.parent.mkdir(parents=True, exist_ok=True)
        if (folder / _EARLIER / key).exists():
            (folder / _EARLIER / key).rename(target)
        elif not _download(bucket, key, target):
            return f"{run_id}: its files ({tree})"
    return None


def _copy_frames(bucket: Bucket, folder: Path) -> None:
    for stored in bucket.list(REFERENCES_PREFIX):
        target = folder / layout.FRAMES / stored.key
        target.parent.mkdir(parents=True, exist_ok=True)
        _download(bucket, stored.key, target)


def _download(bucket: Bucket, key: str, target: Path) -> bool:
    try:
        with target.open("wb") as file:
            file.writelines(bucket.stream(key))
    except MissingObject:
        target.unlink()
        return False
    return True


def _copy_released(session: Session, listed: list[Path], public: Path, folder: Path) -> list[str]:
    linked = dict(_linked_folders(session))
    lost = []
    for path in {*listed, *linked}:
        if not _copy_folder(public / path, folder / layout.PUBLIC / path) and path in linked:
            lost.append(f"{linked[path]}: its release ({path})")
    return lost


def _linked_folders(session: Session) -> Iterator[tuple[Path, str]]:
    links = select(Run.id, Run.source_repo, Run.playable_build).where(col(Run.published))
    for run_id, source, build in session.exec(links):
        if source and source.startswith(EMBEDDED_SOURCE):
            yield Path("source", source.removeprefix(EMBEDDED_SOURCE) + ".git"), run_id
        if build and build.startswith(EMBEDDED_BUILD):
            yield Path("builds", build.removeprefix(EMBEDDED_BUILD)), run_id


def _copy_folder(source: Path, target: Path) -> bool:
    """Copy one state of a folder that a worker may be pushing to. False if it is gone."""
    while source.exists():
        with suppress(FileNotFoundError):
            before = _describe(source)
            target.mkdir(parents=True)
            for path in before:
                copy = target / path.relative_to(source)
                copy.mkdir() if path.is_dir() else shutil.copyfile(path, copy)
            if _describe(source) == before:
                return True
        _remove(target)
    return False


def _describe(folder: Path) -> dict[Path, int]:
    """Map each path to its inode, which changes whenever a host replaces the file."""
    return {path: path.stat().st_ino for path in layout.walk(folder) if not path.is_symlink()}


def _remove(*paths: Path) -> None:
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
