"""Which paths of a tree belong to its source. Git reads the ignore rules, and nothing else."""

import os
import re
import subprocess
from collections.abc import Collection
from pathlib import Path

from models.common import limits
from models.common.git import git_environment
from models.common.refusals import TooLarge
from models.formats.builds import why_too_deep
from models.formats.run_directory import IMPLEMENTATION
from models.stores.buckets import StoreError
from models.stores.local_tree import LocalTree

# What Windows and macOS take for `.git`. git refuses to check out a commit that holds one.
_GIT_ALIAS = re.compile(r"(?:^|[/\\])(?:\.git|git~1)[. ]*(?:$|[/\\:])", re.IGNORECASE)
# The files that git refuses as links, with the short names that Windows may give them.
_READ_BY_GIT = re.compile(
    r"(?:^|[/\\])(?:\.git(?:modules|attributes|ignore)|\.mailmap|\w{0,6}~\d+)[. ]*(?:$|[/\\:])",
    re.IGNORECASE,
)
_IGNORED_BY_MACOS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_DEPENDABOT = (".github/dependabot.yml", ".github/dependabot.yaml")


def why_not_committed(path: str, *, is_link: bool = False) -> str | None:
    """Say why no repository may hold this path, whatever the run's git made of it."""
    name = path.removeprefix(IMPLEMENTATION)
    plain = _IGNORED_BY_MACOS.sub("", name)
    if _GIT_ALIAS.search(plain):
        return "some systems take its path for git's own folder"
    if is_link and _READ_BY_GIT.search(plain):
        return "git refuses a link of this name"
    if name.lower() in _DEPENDABOT or (is_link and name.lower() == ".github"):
        return "GitHub would run Dependabot with it, even with Actions off"
    return why_too_deep(name)


def find_ignored(tree: LocalTree, paths: Collection[str], scratch: Path) -> set[str]:
    """Return those of `paths` that a .gitignore ignores and the run's git did not track."""
    untracked = [path for path in paths if not tree.listing.is_tracked(path)]
    ignore_files = [
        path
        for path in tree.files
        if path.startswith(IMPLEMENTATION) and path.endswith("/.gitignore")
        if not why_too_deep(path.removeprefix(IMPLEMENTATION))
    ]
    if not (untracked and ignore_files):
        return set()
    for path in ignore_files:
        _copy_ignore_file(tree, path, scratch / path)
    # Behind `./`, a leading colon is part of a name and not pathspec magic.
    asked = {f"./{path.removeprefix(IMPLEMENTATION)}".encode(): path for path in untracked}
    _git(scratch, "init", "--quiet", "--bare", "--template=")
    command = ("--work-tree=.", "check-ignore", "--no-index", "--stdin", "-z")
    ignored = set(_git(scratch, *command, stdin=b"\0".join(asked)).split(b"\0"))
    return {path for name, path in asked.items() if name in ignored}


def _copy_ignore_file(tree: LocalTree, path: str, target: Path) -> None:
    if tree.files[path].size > limits.IGNORE_FILE_BYTES:
        raise TooLarge(f"{path} is larger than {limits.IGNORE_FILE_BYTES // limits.MIB} MiB.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tree.open(path) as source:
        target.write_bytes(source.read())


def _git(scratch: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    """Run git in a folder that holds the ignore rules alone. Status 1 is that none applies."""
    environment = git_environment(scratch.absolute() / "rules.git") | {"PATH": os.environ["PATH"]}
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=scratch / IMPLEMENTATION,
            env=environment,
            input=stdin,
            capture_output=True,
            timeout=limits.IGNORE_RULES_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TooLarge(
            f"The .gitignore files take more than {limits.IGNORE_RULES_SECONDS} seconds to apply."
        ) from None
    if done.returncode not in (0, 1):
        cause = done.stderr.decode(errors="replace").strip()
        raise StoreError(f"git could not apply the .gitignore files: {cause}")
    return done.stdout
