"""A backup's folder: what lies where, and the digests that tell a whole one from any other."""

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


class About(BaseModel):
    """`lost` has a line for each thing that the database names and the stores did not hold."""

    format: Literal[1] = 1
    made_at: datetime
    migration: str
    hosts: str
    runs: int
    lost: list[str]


class Listed(NamedTuple):
    """A folder has no digest. It is listed since git needs its empty ones."""

    path: str
    sha256: str | None


def name_hosts(settings: Settings) -> str:
    if not settings.uses_outside_hosts:
        return EMBEDDED
    return f"{settings.github_org} {settings.pages_project} {settings.r2_bucket}"


def seal(folder: Path, about: About) -> None:
    """Make each file private and durable, and list it. The seal is written last."""
    (folder / ABOUT).write_text(about.model_dump_json(indent=2) + "\n", encoding="utf-8")
    with (folder / INDEX).open("wb") as index:
        for path in walk(folder):
            if path != folder / INDEX:
                _settle(path)
                digest = None if path.is_dir() else file_sha256(path)
                index.write(orjson.dumps([path.relative_to(folder).as_posix(), digest]) + b"\n")
    _settle(folder / INDEX)
    (folder / SEAL).write_bytes(_seal_of(folder))
    _settle(folder / SEAL)
    _settle(folder)


def verify_backup(folder: Path) -> About:
    """Read every file, and refuse a backup that is torn or altered."""
    if not ((folder / SEAL).is_file() and (folder / INDEX).is_file()):
        raise InvalidInput(f"{folder} is no backup, or an unfinished one: it is not sealed.")
    if (folder / SEAL).read_bytes() != _seal_of(folder):
        raise InvalidInput(f"The backup {folder} is damaged: {INDEX} does not match {SEAL}.")
    found = (_find_fault(folder, listed) for listed in read_index(folder))
    if faults := list(islice(filter(None, found), _FAULTS_SHOWN)):
        raise InvalidInput(f"The backup {folder} is damaged.", faults)
    try:
        return About.model_validate_json((folder / ABOUT).read_bytes())
    except ValidationError:
        raise InvalidInput(f"The backup {folder} is from a newer tcab: upgrade this one.") from None


def read_index(folder: Path) -> Iterator[Listed]:
    """A folder comes before what it holds."""
    with (folder / INDEX).open("rb") as index:
        yield from (Listed(*orjson.loads(line)) for line in index)


def walk(folder: Path) -> Iterator[Path]:
    """Unlike pathlib's, this never holds the names of a whole folder."""
    with os.scandir(folder) as entries:
        for entry in entries:
            yield Path(entry)
            if entry.is_dir(follow_symlinks=False):
                yield from walk(Path(entry))


def _find_fault(folder: Path, listed: Listed) -> str | None:
    if not is_key(listed.path):
        return f"{listed.path}: lies outside the backup"
    if listed.sha256 is None:
        return None
    if not (folder / listed.path).is_file():
        return f"{listed.path}: is missing"
    return (
        None
        if file_sha256(folder / listed.path) == listed.sha256
        else f"{listed.path}: was altered"
    )


def _seal_of(folder: Path) -> bytes:
    return f"{file_sha256(folder / INDEX)}  {INDEX}\n".encode()


def _settle(path: Path) -> None:
    path.chmod(0o700 if path.is_dir() else 0o600)
    sync_path(path)
