"""Writes files into a new repository as one commit, with `git fast-import`.

Compressing is most of that work, so it begins before the search for secrets has said which files
may leave. It fills a private repository, from which git then copies only what the commit holds.
"""

import os
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import BinaryIO, NamedTuple

from jobs.hosts.git import git, init_bare
from jobs.hosts.interfaces import BRANCH, Commit
from models.common.limits import MIB

# Searching for deltas and compressing hard take most of git's time, and save a fifth of the pack.
_IMPORT = ("fast-import", "--quiet", "--depth=0")
_PACK = ("pack-objects", "--quiet", "--all", "--window=0")
_CONFIG = {"pack.compression": "1", "core.fsync": "none"}
_BATCH_BYTES = 32 * MIB
# git compresses on one core, so a large tree is shared between several of it.
_PROCESSES = min(4, os.cpu_count() or 1)


class Content(NamedTuple):
    """The bytes of one file. Contents with the same `key` are the same."""

    key: str | Path
    size: int
    open: Callable[[], BinaryIO]


class CommittedFile(NamedTuple):
    name: str
    mode: str
    content: Content


class CommitWriter:
    """Works in `folder`, which it makes and which `close` deletes."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._private = folder / "private.git"
        init_bare(self._private)
        self._pool = ThreadPoolExecutor(_PROCESSES, "git")
        # The search for secrets has one core, until `commit` gives that to git too.
        self._cores = threading.Semaphore(max(1, _PROCESSES - 1))
        self._numbers: dict[str | Path, int] = {}
        self._batches: list[Future[bytes]] = []

    def compress(self, contents: Iterable[Content]) -> None:
        """Have git compress contents that the commit may hold, without waiting for it."""
        for batch in _in_batches(each for each in contents if each.key not in self._numbers):
            script = self._folder / f"{len(self._batches)}.import"
            with script.open("wb", buffering=MIB) as stream:
                for content in batch:
                    self._write_blob(content, stream)
            self._batches.append(self._pool.submit(copy_context().run, self._import_blobs, script))

    def commit(self, git_dir: Path, header: bytes, files: list[CommittedFile]) -> Commit:
        """`header` is the `commit` command of a fast-import stream, to the end of its message."""
        self._cores.release()
        self.compress(file.content for file in files)
        script, marks = self._folder / "commit.import", self._folder / "commit.marks"
        with script.open("wb") as stream:
            stream.write(header)
            for name, mode, content in files:
                quoted = re.sub(r'["\\\n]', lambda found: f"\\{ord(found[0]):03o}", name)
                stream.write(f'M {mode} :{self._numbers[content.key]} "{quoted}"\n'.encode())
        init_bare(git_dir)
        marks.write_bytes(b"".join(batch.result() for batch in self._batches))
        git(self._private, *_IMPORT, f"--import-marks={marks}", stdin=script, config=_CONFIG)
        git(self._private, *_PACK, git_dir / "objects/pack/pack", config=_CONFIG)
        branch = Path("refs/heads", BRANCH)
        shutil.copyfile(self._private / branch, git_dir / branch)
        return Commit(git_dir, git(git_dir, "rev-parse", BRANCH))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        shutil.rmtree(self._folder)

    def _write_blob(self, content: Content, stream: BinaryIO) -> None:
        number = self._numbers.setdefault(content.key, len(self._numbers) + 1)
        stream.write(b"blob\nmark :%d\ndata %d\n" % (number, content.size))
        with content.open() as source:
            shutil.copyfileobj(source, stream)
        stream.write(b"\n")

    def _import_blobs(self, script: Path) -> bytes:
        """Store the contents, and return git's list of their numbers and ids."""
        marks = script.with_suffix(".marks")
        with self._cores:
            git(self._private, *_IMPORT, f"--export-marks={marks}", stdin=script, config=_CONFIG)
        script.unlink()
        return marks.read_bytes()


def _in_batches(contents: Iterable[Content]) -> Iterator[list[Content]]:
    batch, size = [], 0
    for content in contents:
        batch.append(content)
        if (size := size + content.size) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
