"""Builds a reference implementation with its case's `[build]` commands."""

import os
import shutil
from pathlib import Path

from app.references.shell import ReferenceFailed, run_shell
from jobs.redaction.known import find_credentials
from models.formats.run_directory import BUILD_ROOTS
from models.rules.cases import BuildCommands

_OUTPUTS = [Path(root).name for root in BUILD_ROOTS]
_RELEASE_SETTINGS = ("TCAB_", "CLOUDFLARE_", "CF_", "WRANGLER_", "GH_", "GITHUB_", "AWS_")


def build_site(commands: BuildCommands | None, source: Path, copy: Path, *, seconds: float) -> Path:
    """Build a copy of `source`, and return the folder that holds the site."""
    if not commands:
        raise ReferenceFailed("The manifest has no [build] table.")
    if not source.is_dir():
        raise ReferenceFailed(f"{source} is not a folder.")

    def left_out(folder: str, _: list[str]) -> list[str]:
        # What an earlier build left in the checkout must not be taken for this one's output.
        return [".git", "node_modules", *(_OUTPUTS if Path(folder) == source else ())]

    shutil.copytree(source, copy, symlinks=True, ignore=left_out)
    for step, command in (("install", commands.install), ("build", commands.build)):
        if command:
            name = f"The {step} command `{command}`"
            run_shell(name, ["-c", command], cwd=copy, env=_build_environment(), seconds=seconds)
    for root in _OUTPUTS:
        if not (copy / root).is_symlink() and any((copy / root).glob("*")):
            return copy / root
    raise ReferenceFailed(f"The build left no files in any of {', '.join(_OUTPUTS)}.")


def _build_environment() -> dict[str, str]:
    """Toolchains need variables that we cannot foresee, so only credentials are taken out."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_RELEASE_SETTINGS) and not find_credentials({name: value})
    }
