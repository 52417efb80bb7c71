"""A whole publish of real libraries, beside Kingfisher and git by hand."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from scripts.benchmarks.scrub import LIBRARY_FOLDER, install, scan_with_kingfisher
from tests.support.catalog import write_catalog
from tests.support.processes import Tcab
from tests.support.runs import make_record, write_run_folder
from tests.support.writeups import WRITEUP

_GIT = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_NAME": "Sample" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "sample@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def measure(rounds: int = 3) -> dict:
    """Seconds, in turns. Both sides push to a repository on the same disk."""
    install()
    seconds: dict[str, list[float]] = {"report": [], "publish": [], "by_hand": []}
    with tempfile.TemporaryDirectory() as scratch:
        tcab = Tcab(write_catalog(Path(scratch)))
        tcab.variables["TCAB_TOKEN"] = tcab.create_account("operator")
        rules = Path(scratch, "rules")
        scan_with_kingfisher(write_catalog(Path(scratch, "small")), rules)  # It compiles its rules.
        with tcab.serve():
            for number in range(rounds):
                folder = write_run_folder(tcab.folder, make_record(f"libraries-{number}"))
                shutil.copytree(LIBRARY_FOLDER, folder / "implementation/vendor")
                (folder / "writeup.md").write_text(WRITEUP)
                seconds["report"].append(_time(tcab.run, "report", folder))
                seconds["publish"].append(_time(tcab.run, "publish", folder))
                seconds["by_hand"].append(_time(_publish_by_hand, folder, rules))
                shutil.rmtree(folder)
    ratio = statistics.median(seconds["by_hand"]) / statistics.median(seconds["publish"])
    return {"seconds": seconds, "times_as_fast": round(ratio, 1)}


def _publish_by_hand(folder: Path, rules: Path) -> None:
    source, remote = folder / "implementation", folder / "remote.git"
    scan_with_kingfisher(source, rules)
    for command in (
        ["init", "-q", "--bare", remote],
        ["init", "-q"],
        ["add", "-A"],
        ["-c", "gc.auto=0", "commit", "-qm", "Publish"],
        ["push", "-q", remote, "HEAD:refs/heads/main"],
    ):
        subprocess.run(["git", *command], cwd=source, env=_GIT, check=True, capture_output=True)


def _time(action, *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return round(time.perf_counter() - started, 2)
