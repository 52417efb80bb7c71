"""Writes files into a new repository as one commit, with `git fast-import`."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.git import git, init_bare
from jobs.hosts.interfaces import BRANCH, Commit
from models.common.limits import MIB

# Searching for deltas and compressing hard take most of git's time, and save a fifth of the pack.
_IMPORT = ("fast-import", "--quiet", "--depth=0")
_IMPORT_CONFIG = {"pack.compression": "1"}
# git compresses on one core, so a large tree is shared between several of it.
_BYTES_PER_PROCESS = 16 * MIB
_MOST_PROCESSES = min(4, os.cpu_count() or 1)


@dataclass(frozen=True)
class CommittedFile:
    name: str
    mode: str
    size: int
    open: Callable[[], BinaryIO]


def write_commit(git_dir: Path, header: bytes, files: Sequence[CommittedFile]) -> Commit:
    """`header` is the `commit` command of a fast-import stream, up to the end of its message."""
    init_bare(git_dir)
    numbered = list(enumerate(files, start=1))
    count = min(_MOST_PROCESSES, 1 + sum(file.size for file in files) // _BYTES_PER_PROCESS)
    by_size = sorted(numbered, key=lambda pair: pair[1].size)
    marks = [git_dir.with_name(f"marks-{number}") for number in range(count)]
    with ThreadPoolExecutor(count) as pool:
        shares = [
            pool.submit(copy_context().run, _import_blobs, git_dir, by_size[start::count], path)
            for start, path in enumerate(marks)
        ]
    all_marks = git_dir.with_name("marks")
    all_marks.write_bytes(b"".join(share.result() for share in shares))
    script = git_dir.with_name("commit")
    with script.open("wb") as stream:
        stream.write(header)
        for mark, file in numbered:
            quoted = re.sub(r'["\\\n]', lambda found: f"\\{ord(found[0]):03o}", file.name)
            stream.write(f'M {file.mode} :{mark} "{quoted}"\n'.encode())
    git(git_dir, *_IMPORT, f"--import-marks={all_marks}", stdin=script, config=_IMPORT_CONFIG)
    return Commit(git_dir, git(git_dir, "rev-parse", BRANCH))


def _import_blobs(git_dir: Path, files: Sequence[tuple[int, CommittedFile]], marks: Path) -> bytes:
    """Store the files' contents, and return git's list of their numbers and ids."""
    script = marks.with_suffix(".import")
    with script.open("wb") as stream:
        for mark, file in files:
            stream.write(b"blob\nmark :%d\ndata %d\n" % (mark, file.size))
            with file.open() as content:
                shutil.copyfileobj(content, stream, MIB)
            stream.write(b"\n")
    git(git_dir, *_IMPORT, f"--export-marks={marks}", stdin=script, config=_IMPORT_CONFIG)
    script.unlink()
    return marks.read_bytes()
