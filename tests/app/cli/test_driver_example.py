import subprocess
import sys

import pytest

from models.tables.runs import RunSecret, RunTree
from tests.support.runs import GAME_FILES, make_record, write_run_folder
from tests.support.services.programs import PROJECT

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("overrides", [{}, {"reads": "accounts"}])
def test_documented_driver_stores_the_same_tree_as_tcab_report(tcab, factory, served, working_dir):
    def drive(token):
        return subprocess.run(
            [sys.executable, "-S", PROJECT / "docs/examples/driver.py", folder, "GIVEN"],
            env={
                "TCAB_BACKEND_URL": f"{served.links.console}/",
                "TCAB_TOKEN": token,
                "GIVEN": "correct horse",
            },
            capture_output=True,
            text=True,
            check=False,
        )

    left_out = {"implementation/node_modules/x.js": "", "writeup.md": "Later."}
    folder = write_run_folder(working_dir, make_record("run-1"), GAME_FILES | left_out)

    refused, done = drive(factory.token("reviewer")), drive(factory.token("driver"))

    assert "python3 driver.py RUN_DIR" in drive("").stderr
    assert (refused.returncode, refused.stderr[:10]) == (1, "FORBIDDEN:")
    assert (done.returncode, done.stdout) == (0, "Reported run-1 with 6 files.\n")
    assert [row.value for row in factory.rows(RunSecret)] == ["correct horse"]
    digest = factory.row(RunTree, "run-1").digest
    assert "(driver)" in tcab("login", input=factory.token("driver"), by=None).out
    assert tcab("report", folder, "--json", by=None).json[0]["digest"] == digest
