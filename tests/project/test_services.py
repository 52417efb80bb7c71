import os
import subprocess
import sys
from dataclasses import replace

import psycopg
import pytest
import redis

from tests.support.services.programs import PROJECT, MissingProgram, Program, install


def test_a_database_copies_its_template(postgres, postgres_url):
    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 7 AS value")

    with psycopg.connect(postgres.create_database(template=postgres_url)) as connection:
        assert connection.execute("SELECT value FROM kept").fetchall() == [(7,)]


def test_redis_comes_back_empty_on_its_port(redis_server):
    client = redis.Redis.from_url(redis_server.url)
    client.set("hint", 1)

    redis_server.restart()

    assert redis.Redis.from_url(redis_server.url).get("hint") is None


def test_all_missing_and_outdated_programs_are_named_at_once(tmp_path, monkeypatch):
    for name, version in (("tcab-old", "v18.20.4"), ("tcab-new", "v20.0.1")):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    absent = Program(commands=("tcab-absent",), apt=("absent-deb",), brew="absent")
    old, new = (replace(absent, commands=(f"tcab-{n}",), least_version=20) for n in ("old", "new"))

    with pytest.raises(MissingProgram) as missing:
        install([absent, new, old])

    _, first, second = str(missing.value).splitlines()
    assert "tcab-absent: `sudo apt-get install absent-deb`" in first
    assert "tcab-old 20 or later" in second


@pytest.mark.slow
def test_skips_fail_and_the_developers_settings_are_hidden(tmp_path):
    (tmp_path / "test_sample.py").write_text(
        "import os, pytest\n"
        "def test_skipped(): pytest.skip('no server')\n"
        "@pytest.mark.xfail\n"
        "def test_expected_to_fail(): assert False\n"
        "def test_clean(): assert not {'TCAB_ENV', 'GH_TOKEN'} & set(os.environ)\n"
    )

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.support.services.fixtures"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PROJECT), "TCAB_ENV": "prod", "GH_TOKEN": "mine"},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 1
    assert "2 failed, 1 passed" in result.stdout
