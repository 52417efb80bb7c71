"""Installs and starts PostGraphile, the peer."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.processes import Process
from tests.support.services.server import free_port

HERE = Path(__file__).parent
FOLDER = HERE.parents[2] / ".tools/peer"
VERSION = "5.1.5"


def install() -> Path:
    """Return a Node of version 22 or later, with PostGraphile installed beside the script."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    node = FOLDER / "node/bin/node"
    if not node.exists():
        micromamba = ["micromamba", "create", "-qy", "-p", "./node", "-c", "conda-forge"]
        subprocess.run([*micromamba, "nodejs=22"], cwd=FOLDER, check=True, stdout=2)
    if not (FOLDER / "node_modules/postgraphile").exists():
        (FOLDER / "package.json").write_text('{"private": true}')
        npm = [node.with_name("npm"), "install", "--ignore-scripts", f"postgraphile@{VERSION}"]
        path = {"PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(npm, cwd=FOLDER, env=os.environ | path, check=True, stdout=2)
    shutil.copy(HERE / "server.mjs", FOLDER)
    return node


@contextmanager
def serving(database_url: str, scratch: Path) -> Iterator[str]:
    node, port = install(), free_port()
    with psycopg.connect(database_url) as connection:
        connection.execute("DROP FUNCTION IF EXISTS submit_review")
        connection.execute((HERE / "review.sql").read_text())
    command = [node, "--no-warnings", FOLDER / "server.mjs", database_url, str(port)]
    process = Process(command, scratch, dict.fromkeys(["NODE_ENV", "GRAPHILE_ENV"], "production"))
    try:
        process.wait_for("Ready.")
        yield f"http://127.0.0.1:{port}"
    finally:
        process.close()
