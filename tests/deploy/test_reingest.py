import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.catalog import write_catalog
from tests.support.deploy_files import DEPLOY, PROJECT
from tests.support.released import run_git

pytestmark = pytest.mark.slow

SCRIPT = PROJECT / "scripts/reingest-cluster.sh"
NAME = '{ testCase(slug: "rally") { name } }'


def run(*command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path} | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def commit(repository, *options):
    author = ("-c", "user.name=sample-author", "-c", "user.email=author@example.com")
    run_git("-C", repository, "add", "--all")
    run_git("-C", repository, *author, "commit", "--quiet", "--message=Change", *options)


def rename_the_case(origin, name, *options):
    manifest = next(origin.glob("test-cases/**/rally/*/test-case.toml"))
    manifest.write_text(re.sub(r'name = ".*"', f'name = "{name}"', manifest.read_text(), count=1))
    commit(origin, *options)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def origin(tmp_path):
    origin = write_catalog(tmp_path / "origin")
    run_git("init", "--quiet", "--initial-branch=staging", origin)
    commit(origin)
    return origin


@pytest.fixture
def clone(origin, tmp_path):
    variables = {
        "TCAB_BACKEND_CHECKOUT": tmp_path / "the checkout",
        "CATALOG_REPOSITORY": origin.as_uri(),
        "CATALOG_BRANCH": "staging",
    }
    return lambda: run(DEPLOY / "clone-catalog.sh", **variables).check_returncode()


@pytest.fixture
def checkout(clone, tmp_path):
    (tmp_path / "the checkout.partial/of-a-killed-clone").mkdir(parents=True)
    clone()
    return tmp_path / "the checkout"


@pytest.fixture
def reingest(served, factory, checkout):
    variables = {"TCAB_BACKEND_URL": served.links.console, "TCAB_BACKEND_CHECKOUT": checkout}
    return lambda by="operator": run(SCRIPT, "here", TCAB_TOKEN=factory.token(by), **variables)


def test_a_new_commit_reaches_the_api_by_the_script_alone(reingest, origin, clone, checkout, api):
    rename_the_case(origin, "Renamed")
    head = run_git("-C", origin, "rev-parse", "HEAD")
    clone()
    assert run_git("-C", checkout, "rev-parse", "HEAD") != head

    done = reingest()

    assert done.returncode == 0, done.stderr
    assert f"The checkout is at {head[:7].decode()}" in done.stdout
    assert api.one(NAME) == {"name": "Renamed"}


def test_a_refused_ingest_and_a_rewritten_history_fail_the_script(reingest, origin, api):
    before = api.one(NAME)

    refused = reingest(by="reviewer")
    rename_the_case(origin, "Rewritten", "--amend")
    diverged = reingest()

    assert (refused.returncode, "FORBIDDEN" in refused.stderr) == (1, True)
    assert diverged.returncode != 0
    assert "fast-forward" in diverged.stderr
    assert api.one(NAME) == before


@pytest.mark.parametrize(("where", "token"), [("here", ""), ("here", "a'b"), ("there", "a")])
def test_a_wrong_call_gets_the_usage(where, token):
    done = run(SCRIPT, where, TCAB_TOKEN=token)

    assert (done.returncode, done.stderr.startswith("Usage:")) == (2, True)
