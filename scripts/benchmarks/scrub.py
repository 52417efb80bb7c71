"""How long scrubbing a large tree takes, beside reading it and copying it."""

import shutil
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from jobs.redaction.scrubber import Scrubber

FILE_BYTES = 500_000
ROUNDS = 3


def measure(megabytes: int = 500) -> dict[str, float]:
    """The best of three rounds, with a warm page cache and four secrets known by value."""
    random = Random(0)
    scrubber = Scrubber(random.randbytes(20).hex() for _ in range(4))
    with tempfile.TemporaryDirectory() as folder:
        tree, copy = Path(folder, "tree"), Path(folder, "copy")
        _plant(tree, megabytes, random)
        read = _best_seconds(lambda: sum(len(path.read_bytes()) for path in tree.iterdir()), copy)
        copied = _best_seconds(lambda: shutil.copytree(tree, copy), copy)
        scrubbed = _best_seconds(lambda: scrubber.scrub_tree(tree, copy), copy)
    return {
        "megabytes": megabytes,
        "read_seconds": round(read, 3),
        "copy_seconds": round(copied, 3),
        "scrub_seconds": round(scrubbed, 3),
        "times_reading": round(scrubbed / read, 1),
        "times_copying": round(scrubbed / copied, 1),
    }


def _plant(tree: Path, megabytes: int, random: Random) -> None:
    """Half of the files are real source code, and half are as dense as media."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    source = b"".join(path.read_bytes() for path in modules)
    tree.mkdir()
    for number in range(megabytes * 1_000_000 // FILE_BYTES // 2):
        start = random.randrange(len(source) - FILE_BYTES)
        (tree / f"{number}.js").write_bytes(source[start : start + FILE_BYTES])
        (tree / f"{number}.ogg").write_bytes(b"OggS\0" + random.randbytes(FILE_BYTES - 5))


def _best_seconds(work: Callable[[], object], output: Path) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
        shutil.rmtree(output, ignore_errors=True)
    return min(times)
