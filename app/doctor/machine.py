"""Checks of this machine: its environment, its disks and its checkout."""

import os
import shutil
import tempfile
from difflib import get_close_matches
from pathlib import Path

from app.doctor.findings import Doubt, Fault
from models.common import limits
from models.common.disk import is_writable_folder, nearest_existing
from models.common.refusals import NotFound, Refusal
from models.config.settings import Settings, list_variables
from models.formats.catalog import read_catalog
from models.formats.lockfile import read_reference_builds

LEAST_FREE_BYTES = limits.GIB // 2
AMPLE_FREE_BYTES = 2 * limits.UNPACKED_BYTES


def check_spelling() -> None:
    """A misspelt variable would leave a default in force without a word."""
    known = list_variables()
    unknown = sorted(name for name in os.environ if name.startswith("TCAB_") and name not in known)
    slips = [
        f"{name} is no setting. Did you mean {meant}?"
        for name in unknown
        for meant in get_close_matches(name, known, n=1, cutoff=0.9)
    ]
    if slips:
        raise Doubt("\n".join(slips))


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
        raise Fault(f"Only {found}. Free space, or set {variable}.")
    if free < AMPLE_FREE_BYTES:
        raise Doubt(f"{found} may not hold the largest run. Free space, or set {variable}.")
    return found


def require_writable(folder: Path, variable: str) -> Path:
    """Returns `folder`, or the nearest one above it, in which it will be made."""
    if not is_writable_folder(nearest := nearest_existing(folder)):
        raise Fault(f"This user cannot write in {nearest}. Change its owner, or set {variable}.")
    return nearest


def check_checkout(settings: Settings) -> str:
    try:
        catalog = read_catalog(settings.backend_checkout)
    except NotFound as refusal:
        if settings.redis_url:
            raise Doubt(f"{refusal.message} Send ingests to the server that has one.") from None
        raise Fault(f"{refusal.message} Set TCAB_BACKEND_CHECKOUT.") from None
    problems = catalog.problems
    try:
        read_reference_builds(settings.backend_checkout, settings.env)
    except Refusal as refusal:
        problems += refusal.details or [refusal.message]
    if problems:
        raise Doubt("\n".join(["An ingest will skip these until they are mended:", *problems]))
    return f"case versions in {settings.backend_checkout}: {len(catalog.cases):,}"
