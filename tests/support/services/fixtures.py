"""The pytest plugin: real servers and programs, a clean environment, and no skipping."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from tests.support.services import programs
from tests.support.services.postgres import Postgres
from tests.support.services.redis import RedisServer
from tests.support.services.s3 import S3Server

DEVELOPERS_OWN = ("TCAB_", "AWS_", "CLOUDFLARE_", "GH_", "GITHUB_TOKEN", "PG")


def pytest_configure() -> None:
    for name in [name for name in os.environ if name.startswith(DEVELOPERS_OWN)]:
        del os.environ[name]
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["AWS_CONFIG_FILE"] = os.environ["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report() -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    return _fail_if_skipped((yield))


def _fail_if_skipped(report):
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Tests may not be skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)  # pytest would not count it as a failure.
    return report


@pytest.fixture(scope="session")
def postgres() -> Iterator[Postgres]:
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres: Postgres) -> Iterator[str]:
    url = postgres.create_database()
    yield url
    postgres.drop_database(url)


@pytest.fixture(scope="session")
def redis_server() -> Iterator[RedisServer]:
    with RedisServer() as server:
        yield server


@pytest.fixture(scope="session")
def s3_server() -> Iterator[S3Server]:
    with S3Server() as server:
        yield server


@pytest.fixture(scope="session")
def wrangler() -> Path:
    return programs.require_wrangler()


@pytest.fixture(scope="session")
def chromium() -> Path:
    return programs.CHROMIUM.require()


@pytest.fixture(scope="session")
def node() -> Path:
    return programs.require_node_with_packages()


@pytest.fixture(scope="session")
def firefox() -> Path:
    return programs.FIREFOX.require()


@pytest.fixture(scope="session")
def nginx() -> Path:
    return programs.NGINX.require()


@pytest.fixture(scope="session")
def axe_source() -> str:
    return programs.require_axe().read_text(encoding="utf-8")
