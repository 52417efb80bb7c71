"""A run's life through `tcab`, on a small tree and on a large one, and the demo's start."""

import os
import tempfile
import time
from pathlib import Path

from app.demo.roster import write_sample_catalog
from scripts.benchmarks.memory import megabytes
from tests.support.catalog import write_catalog
from tests.support.processes import Tcab
from tests.support.runs import make_record, write_run_folder
from tests.support.writeups import WRITEUP

FILE_BYTES = 1_000_000


def measure(large_megabytes: int = 1_000) -> dict:
    """Seconds. Half of the large tree is text in the source, and half random bytes in the build."""
    with tempfile.TemporaryDirectory() as scratch:
        tcab = Tcab(write_catalog(Path(scratch)))
        tcab.variables["TCAB_TOKEN"] = tcab.create_account("operator")
        figures = {"demo_ready": _demo_seconds(tcab)}
        samples = {"TCAB_BACKEND_CHECKOUT": write_sample_catalog(tcab.folder / "samples")}
        with tcab.serve() as server:
            at_rest = megabytes(server)
            for name, size in (("small", 0), ("large", large_megabytes)):
                figures[name] = _life(tcab, name, size)
                figures[name]["server_mb"] = megabytes(server, "VmHWM") - at_rest
        for slug in ("brickline", "slime-hop"):
            command = ("publish-reference", "--env", "local", slug)
            figures[f"reference_{slug}"] = _seconds(tcab, *command, **samples)
        return figures


def _life(tcab: Tcab, name: str, size_megabytes: int) -> dict:
    folder = write_run_folder(tcab.folder, make_record(name))
    _fill(folder / "implementation", size_megabytes)
    (folder / "writeup.md").write_text(WRITEUP)
    backup, elsewhere = tcab.folder / f"{name}-backup", tcab.folder / f"{name}-restored"
    return {
        "report": _seconds(tcab, "report", folder),
        "publish": _seconds(tcab, "publish", folder),
        "backup": _seconds(tcab, "backup", backup),
        "restore": _seconds(tcab, "restore", backup, TCAB_DATA_DIR=elsewhere),
        "verify": _seconds(tcab, "verify", tcab.folder / "data/public/snapshot"),
        "withdraw": _seconds(tcab, "withdraw", name, "--reason", "Measured."),
    }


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


def _seconds(tcab: Tcab, *arguments: object, **variables: object) -> float:
    started = time.perf_counter()
    tcab.run(*arguments, **variables)
    return round(time.perf_counter() - started, 2)
