"""The main job through `tcab`, on a small tree and on a large one, and the demo's start."""

import os
import tempfile
import time
from pathlib import Path

from scripts.benchmarks.memory import megabytes
from tests.cli.writeups import WRITEUP
from tests.support.catalog import write_catalog
from tests.support.processes import Tcab
from tests.support.runs import make_record, write_run_folder

FILE_BYTES = 1_000_000


def measure(large_megabytes: int = 1_000) -> dict:
    """Half of the large tree is text in the source, and half random bytes in the build."""
    with tempfile.TemporaryDirectory() as scratch:
        tcab = Tcab(write_catalog(Path(scratch)))
        tcab.variables["TCAB_TOKEN"] = tcab.create_account("operator")
        figures = {"demo_ready_seconds": _demo_seconds(tcab)}
        with tcab.serve() as server:
            at_rest = megabytes(server.popen.pid)
            for name, size in (("small", 0), ("large", large_megabytes)):
                folder = write_run_folder(tcab.folder, make_record(name))
                _fill(folder / "implementation", size)
                (folder / "writeup.md").write_text(WRITEUP)
                figures[name] = {
                    "report_seconds": _seconds(lambda at=folder: tcab.run("report", at)),
                    "publish_seconds": _seconds(lambda at=folder: tcab.run("publish", at)),
                    "server_mb_over_rest": megabytes(server.popen.pid, "VmHWM") - at_rest,
                }
        return figures


def _fill(tree: Path, size_megabytes: int) -> None:
    for n in range(size_megabytes // 2):
        (tree / f"src/part-{n}.js").write_text(f"advance({n}, paddle.x);\n" * (FILE_BYTES // 24))
        (tree / f"dist/assets/part-{n}.bin").write_bytes(b"\0" + os.urandom(FILE_BYTES))


def _demo_seconds(tcab: Tcab) -> float:
    started = time.perf_counter()
    with tcab.start("demo") as demo:
        demo.wait_for("sign-in?link=")
        ready = time.perf_counter()
        demo.stop()
    return round(ready - started, 1)


def _seconds(action) -> float:
    started = time.perf_counter()
    action()
    return round(time.perf_counter() - started, 2)
