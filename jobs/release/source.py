"""Stages the source as one commit. The tree is never checked out, so git runs none of it."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.git import git, git_failed, init_bare, try_git
from jobs.hosts.interfaces import BRANCH, Commit
from jobs.release.files import StagedFiles
from models.common.limits import MIB
from models.common.refusals import TooLarge
from models.formats.run_directory import IMPLEMENTATION
from models.stores.trees import LocalTree
from models.tables.runs import Run

IGNORE_FILE_BYTES = 4 * MIB

_AUTHOR = "The Test Cabinet <release@test-cabinet.invalid>"
# What Windows and macOS take for `.git`. git refuses to check out a commit that holds one.
_GIT_ALIAS = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_DEPENDABOT = (".github/dependabot.yml", ".github/dependabot.yaml")
_README = re.compile(r"readme(\.[^/]*)?", re.IGNORECASE)


@dataclass(frozen=True)
class StagedSource:
    commit: Commit
    manifest: StagedFiles


def stage_source(run: Run, tree: LocalTree, folder: Path, manifest: StagedFiles) -> StagedSource:
    """The same tree, run and secrets give the same commit id."""
    folder.mkdir()
    git_dir, script, copy = folder / "source.git", folder / "import", folder / "copy"
    init_bare(git_dir)
    names = list(manifest.within_depth(names_under(tree, IMPLEMENTATION)))
    with script.open("wb") as stream:
        stream.write(_commit_header(run))
        for name in _find_kept(names, tree, git_dir, folder / "rules"):
            if reason := _find_reason_to_withhold(name):
                manifest.withhold(name, reason)
                continue
            with tree.open(IMPLEMENTATION + name) as source:
                if manifest.scrub(name, source, copy):
                    _append_file(stream, name, copy, tree.files[IMPLEMENTATION + name].executable)
    git(git_dir, "fast-import", "--quiet", stdin=script)
    script.unlink()
    if not names:
        manifest.notes.append(f"The source is empty: the upload has nothing in {IMPLEMENTATION}.")
    elif not any(_README.fullmatch(file.path) for file in manifest.files):
        manifest.notes.append("The source has no README. It is released as it is.")
    return StagedSource(Commit(git_dir, git(git_dir, "rev-parse", BRANCH)), manifest)


def names_under(tree: LocalTree, prefix: str) -> list[str]:
    return [path.removeprefix(prefix) for path in tree.files if path.startswith(prefix)]


def _find_reason_to_withhold(name: str) -> str | None:
    if _GIT_ALIAS.search(_IGNORED_BY_MACOS.sub("", name)):
        return "some systems take its path for git's own folder"
    if name.lower() in _DEPENDABOT:
        return "GitHub would run Dependabot with it, even with Actions off"
    return None


def _find_kept(names: list[str], tree: LocalTree, git_dir: Path, rules: Path) -> list[str]:
    """Ask git which files the ignore rules keep, in a folder that holds those rules alone."""
    ignore_files = [name for name in names if name.rpartition("/")[2] == ".gitignore"]
    if not ignore_files:
        return names
    for name in ignore_files:
        _copy_ignore_file(tree, name, rules / name)
    question = rules.with_name("paths")
    # Behind `./`, a leading colon is part of a name and not pathspec magic.
    question.write_bytes(b"".join(f"./{name}\0".encode() for name in names))
    command = ("--work-tree=.", "check-ignore", "--no-index", "--stdin", "-z")
    outcome = try_git(git_dir, *command, cwd=rules, stdin=question)
    if outcome.returncode not in (0, 1):
        raise git_failed(outcome)
    ignored = set(outcome.stdout.decode().split("\0"))
    return [name for name in names if f"./{name}" not in ignored]


def _copy_ignore_file(tree: LocalTree, name: str, target: Path) -> None:
    if tree.files[IMPLEMENTATION + name].size > IGNORE_FILE_BYTES:
        raise TooLarge(f"{name} is larger than {IGNORE_FILE_BYTES // MIB} MiB.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tree.open(IMPLEMENTATION + name) as source:
        target.write_bytes(source.read())


def _commit_header(run: Run) -> bytes:
    message = f"Release run {run.id}\n"
    seconds = max(0, int(run.finished_at.timestamp()))
    return (
        f"commit refs/heads/{BRANCH}\ncommitter {_AUTHOR} {seconds} +0000\n"
        f"data {len(message)}\n{message}"
    ).encode()


def _append_file(stream: BinaryIO, name: str, copy: Path, executable: bool) -> None:
    quoted = re.sub(r'["\\\n]', lambda found: f"\\{ord(found[0]):03o}", name)
    mode = "100755" if executable else "100644"
    stream.write(f'M {mode} inline "{quoted}"\ndata {copy.stat().st_size}\n'.encode())
    with copy.open("rb") as content:
        shutil.copyfileobj(content, stream)
    stream.write(b"\n")
    copy.unlink()
