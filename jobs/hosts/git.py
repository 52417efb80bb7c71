"""git, with no configuration, attributes, hooks or filters but those given here."""

import os
from collections.abc import Mapping
from pathlib import Path

from jobs.hosts.interfaces import BRANCH, HostError
from jobs.hosts.programs import ProgramResult, error_output, run_program
from models.common.git import git_environment


def try_git(
    git_dir: Path,
    *arguments: str | Path,
    cwd: Path | None = None,
    stdin: Path | None = None,
    config: Mapping[str, str] | None = None,
) -> ProgramResult:
    environment = git_environment(git_dir, config)
    return run_program(
        ["git", *arguments], cwd=cwd or git_dir.parent, environment=environment, stdin=stdin
    )


def git(
    git_dir: Path,
    *arguments: str | Path,
    stdin: Path | None = None,
    config: Mapping[str, str] | None = None,
) -> str:
    outcome = try_git(git_dir, *arguments, stdin=stdin, config=config)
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
