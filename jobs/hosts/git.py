"""git, with no configuration, attributes, hooks or filters but those given here."""

import os
from collections.abc import Mapping
from pathlib import Path

from jobs.hosts.interfaces import BRANCH, HostError
from jobs.hosts.programs import ProgramResult, error_output, run_program

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_CONFIG = {
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    "fastimport.unpackLimit": "0",
    # These keep git's memory flat, however large the tree.
    "core.bigFileThreshold": "8m",
    "core.packedGitWindowSize": "16m",
    "core.packedGitLimit": "64m",
    "pack.windowMemory": "64m",
    "pack.threads": "1",
}


def try_git(
    git_dir: Path,
    *arguments: str | Path,
    cwd: Path | None = None,
    stdin: Path | None = None,
    config: Mapping[str, str] | None = None,
) -> ProgramResult:
    """`config` travels in the environment, which other users cannot read as they can arguments."""
    options = _CONFIG | dict(config or {})
    environment = _ENVIRONMENT | {"GIT_DIR": str(git_dir), "GIT_CONFIG_COUNT": str(len(options))}
    for index, (key, value) in enumerate(options.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return run_program(
        ["git", *arguments], cwd=cwd or git_dir.parent, environment=environment, stdin=stdin
    )


def git(git_dir: Path, *arguments: str | Path, stdin: Path | None = None) -> str:
    outcome = try_git(git_dir, *arguments, stdin=stdin)
    if outcome.returncode:
        raise git_failed(outcome)
    return outcome.stdout.decode().strip()


def git_failed(outcome: ProgramResult) -> HostError:
    return HostError(f"git failed: {error_output(outcome)}. Check the worker's disk and its git.")


def init_bare(git_dir: Path) -> None:
    git(git_dir, "init", "--quiet", "--bare", "--template=", f"--initial-branch={BRANCH}")


def check_git() -> str:
    version = git(Path(os.devnull), "--version")
    numbers = version.split()[2].split(".")[:2]
    if tuple(map(int, numbers)) < (2, 32):
        raise HostError(f"Found {version}. Install git 2.32 or later.")
    return version
