"""How long `tcab --help` and a whole `tcab review` take, beside `python -c pass`."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.catalog import write_catalog
from tests.support.processes import Tcab
from tests.support.runs import make_record, write_run_folder
from tests.support.writeups import WRITEUP

ROUNDS = 21


def measure() -> dict:
    """Medians of interleaved rounds, with bytecode cached. Each review is a new revision."""
    with tempfile.TemporaryDirectory() as scratch:
        tcab = Tcab(write_catalog(Path(scratch)))
        tcab.variables["TCAB_TOKEN"] = tcab.create_account("operator")
        commands = {
            "python": [sys.executable, "-c", "pass"],
            "help": [tcab.program, "--help"],
            "review": [tcab.program, "review", "run-1"],
        }
        seconds: dict[str, list[float]] = {name: [] for name in commands}
        with tcab.serve():
            tcab.run("report", write_run_folder(tcab.folder, make_record("run-1")))
            for number in range(1 + ROUNDS):
                (tcab.folder / "writeup.md").write_text(f"{WRITEUP}Round {number}.\n")
                for name, command in commands.items():
                    seconds[name].append(_time(tcab, command))
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    return {
        name: {"ms": round(median * 1000, 1), "ratio": round(median / medians["python"], 1)}
        for name, median in medians.items()
    }


def _time(tcab: Tcab, command: list) -> float:
    environment, started = tcab.environment(), time.perf_counter()
    subprocess.run(command, cwd=tcab.folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
