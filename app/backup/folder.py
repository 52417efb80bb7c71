"""The layout of a backup's folder, and the digests that show whether it is complete."""

import os
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import orjson
from pydantic import BaseModel, ValidationError

from models.common.digests import file_sha256
from models.common.disk import sync_path
from models.common.refusals import InvalidInput
from models.config.settings import Settings
from models.stores.buckets import is_key

ABOUT = "backup.json"
DATABASE = "cabinet.sqlite3"
ARTIFACTS = "artifacts"
FRAMES = "frames"
PUBLIC = "public"
PUBLIC_HOSTS = ("source", "builds")
INDEX = "files.jsonl"
SEAL = "files.sha256"

EMBEDDED = "embedded"

_FAULTS_SHOWN = 20


class BackupInfo(BaseModel):
    """The content of backup.json. `lost` lists files that the cabinet itself was missing."""

    format: Literal[1] = 1
    made_at: datetime
    migration: str
    hosts: str
    runs: int
    lost: list[str]


class IndexEntry(NamedTuple):
    """A file and its digest, or a folder with none. Git needs its empty folders restored."""

    path: str
    sha256: str | None


def describe_hosts(settings: Settings) -> str:
    if not settings.uses_outside_hosts:
        return EMBEDDED
    return f"{settings.github_org} {settings.pages_project} {settings.r2_bucket}"


def seal(folder: Path, about: BackupInfo) -> None:
    """Finish a backup: sync and list each file, and write the list's own digest last."""
    (folder / ABOUT).write_text(about.model_dump_json(indent=2) + "\n", encoding="utf-8")
    with (folder / INDEX).open("wb") as index:
        for path in walk(folder):
            if path != folder / INDEX:
                _protect_and_sync(path)
                digest = None if path.is_dir() else file_sha256(path)
                index.write(orjson.dumps([path.relative_to(folder).as_posix(), digest]) + b"\n")
    _protect_and_sync(folder / INDEX)
    (folder / SEAL).write_bytes(_seal_of(folder))
    _protect_and_sync(folder / SEAL)
    _protect_and_sync(folder)


def verify_backup(folder: Path) -> BackupInfo:
    """Read every file, and refuse a backup that is torn or altered."""
    if not ((folder / SEAL).is_file() and (folder / INDEX).is_file()):
        raise InvalidInput(f"{folder} is no backup, or an unfinished one: it is not sealed.")
    if (folder / SEAL).read_bytes() != _seal_of(folder):
        raise InvalidInput(f"The backup {folder} is damaged: {INDEX} does not match {SEAL}.")
    found = (_find_fault(folder, listed) for listed in read_index(folder))
    if faults := list(islice(filter(None, found), _FAULTS_SHOWN)):
        raise InvalidInput(f"The backup {folder} is damaged.", faults)
    try:
        return BackupInfo.model_validate_json((folder / ABOUT).read_bytes())
    except ValidationError:
        raise InvalidInput(f"The backup {folder} is from a newer tcab: upgrade this one.") from None


def read_index(folder: Path) -> Iterator[IndexEntry]:
    """Yield the backup's files and folders, each folder before its content."""
    with (folder / INDEX).open("rb") as index:
        yield from (IndexEntry(*orjson.loads(line)) for line in index)


def walk(folder: Path) -> Iterator[Path]:
    """Yield every path below a folder, without holding a folder's whole listing in memory."""
    with os.scandir(folder) as entries:
        for entry in entries:
            yield Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from walk(Path(entry))


def _find_fault(folder: Path, listed: IndexEntry) -> str | None:
    if not is_key(listed.path):
        return f"{listed.path}: lies outside the backup"
    if listed.sha256 is None:
        return None
    if not (folder / listed.path).is_file():
        return f"{listed.path}: is missing"
    is_intact = file_sha256(folder / listed.path) == listed.sha256
    return None if is_intact else f"{listed.path}: was altered"


def _seal_of(folder: Path) -> bytes:
    return f"{file_sha256(folder / INDEX)}  {INDEX}\n".encode()


def _protect_and_sync(path: Path) -> None:
    path.chmod(0o700 if path.is_dir() else 0o600)
    sync_path(path)
