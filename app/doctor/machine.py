"""What a check can find, and the checks of this machine's environment, disks and checkout.

A check returns one line if all is well, and otherwise raises `CheckFailed` or `CheckWarning`.
"""

import os
import shutil
import tempfile
from difflib import get_close_matches
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from models.common import limits
from models.common.disk import is_writable_folder, nearest_existing
from models.common.refusals import NotFound, Refusal
from models.config.settings import Settings, list_variables
from models.formats.catalog import read_catalog
from models.formats.lockfile import read_reference_builds

LEAST_FREE_BYTES = limits.GIB // 2
AMPLE_FREE_BYTES = 2 * limits.UNPACKED_BYTES


class ProcessRole(StrEnum):
    SERVER = auto()
    WORKER = auto()


class Status(StrEnum):
    OK = auto()
    WARNING = auto()
    FAULT = auto()


class Finding(NamedTuple):
    check: str
    status: Status
    message: str


class CheckFailed(Exception):
    """Something will not work. The message says how to mend it."""


class CheckWarning(Exception):
    """Something works, but may not be what the operator wants."""


def check_misspelt_variables() -> None:
    """Warn of a misspelt variable, which would silently leave the default in force."""
    known = list_variables()
    unknown = sorted(name for name in os.environ if name.startswith("TCAB_") and name not in known)
    misspelt = [
        f"{name} is no setting. Did you mean {meant}?"
        for name in unknown
        for meant in get_close_matches(name, known, n=1, cutoff=0.9)
    ]
    if misspelt:
        raise CheckWarning("\n".join(misspelt))


def check_disk(settings: Settings) -> str:
    folders = {"TCAB_DATA_DIR": settings.data_dir, "TMPDIR": Path(tempfile.gettempdir())}
    if settings.artifacts_root and not settings.artifacts_bucket:
        folders["TCAB_ARTIFACTS_ROOT"] = settings.artifacts_root
    free, variable = min(
        (shutil.disk_usage(require_writable(folder, variable)).free, variable)
        for variable, folder in folders.items()
    )
    found = f"{free / limits.GIB:,.1f} GiB free in {folders[variable]}"
    if free < LEAST_FREE_BYTES:
        raise CheckFailed(f"Only {found}. Free space, or set {variable}.")
    if free < AMPLE_FREE_BYTES:
        raise CheckWarning(f"{found} may not hold the largest run. Free space, or set {variable}.")
    return found


def require_writable(folder: Path, variable: str) -> Path:
    """Returns `folder`, or the nearest one above it, in which it will be made."""
    if not is_writable_folder(nearest := nearest_existing(folder)):
        raise CheckFailed(
            f"This user cannot write in {nearest}. Change its owner, or set {variable}."
        )
    return nearest


def check_checkout(settings: Settings) -> str:
    try:
        catalog = read_catalog(settings.backend_checkout)
    except NotFound as refusal:
        if settings.redis_url:
            raise CheckWarning(
                f"{refusal.message} Send ingests to the server that has one."
            ) from None
        raise CheckFailed(f"{refusal.message} Set TCAB_BACKEND_CHECKOUT.") from None
    problems = catalog.problems
    try:
        read_reference_builds(settings.backend_checkout, settings.env)
    except Refusal as refusal:
        problems += refusal.details or [refusal.message]
    if problems:
        raise CheckWarning(
            "\n".join(["An ingest will skip these until they are mended:", *problems])
        )
    return f"case versions in {settings.backend_checkout}: {len(catalog.cases):,}"
