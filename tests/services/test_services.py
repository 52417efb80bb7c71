import os
import subprocess
import sys

import psycopg
import pytest
import redis

from tests.services.programs import PROJECT, MissingProgram, Program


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


def test_a_missing_program_says_what_to_install():
    program = Program(commands=("tcab-absent",), apt=("absent-deb",), brew="absent")

    with pytest.raises(MissingProgram, match="apt-get install absent-deb"):
        program.require()


def test_skips_fail_and_the_developers_settings_are_hidden(tmp_path):
    (tmp_path / "test_sample.py").write_text(
        "import os, pytest\n"
        "def test_skipped(): pytest.skip('no server')\n"
        "@pytest.mark.xfail\n"
        "def test_expected_to_fail(): assert False\n"
        "def test_clean(): assert not {'TCAB_ENV', 'GH_TOKEN'} & set(os.environ)\n"
    )

    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.services.fixtures"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(PROJECT), "TCAB_ENV": "prod", "GH_TOKEN": "mine"},
        capture_output=True,
        text=True,
    )

    assert result.returncode == 1
    assert "2 failed, 1 passed" in result.stdout
