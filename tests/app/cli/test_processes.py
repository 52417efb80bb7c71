"""What only a real process shows."""

import signal

import httpx
import pytest

from tests.support.capped_server import begin_post
from tests.support.processes import Tcab
from tests.support.services.server import is_listening
from tests.support.workers import wait_until
from tests.support.writeups import WRITEUP

pytestmark = pytest.mark.slow

SERVER_LIBRARIES = {"sqlalchemy", "strawberry", "starlette", "boto3", "structlog", "httpx", "rich"}


def imported_by(tcab, *arguments, **variables):
    lines = tcab.run(*arguments, PYTHONPROFILEIMPORTTIME=1, **variables).stderr.splitlines()
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}


def test_help_and_review_import_no_heavy_library(tmp_path, served, factory):
    tcab = Tcab(tmp_path / "machine", TCAB_BACKEND_URL=served.links.console)
    (tcab.folder / "writeup.md").write_text(WRITEUP)
    run_id = factory.report()

    by_help = imported_by(tcab, "--help")
    by_review = imported_by(tcab, "review", run_id, TCAB_TOKEN=factory.token())

    assert "typer" in by_help & by_review
    # Typer itself converts arguments with pydantic.
    assert not by_help & {*SERVER_LIBRARIES, "pydantic"}
    assert not by_review & SERVER_LIBRARIES


def test_a_second_ctrl_c_ends_a_stopping_server_at_once(tmp_path, checkout):
    with (
        Tcab(tmp_path, TCAB_BACKEND_CHECKOUT=checkout).serve() as server,
        begin_post(f"{server.url}/graphql", 100),
    ):
        assert httpx.get(f"{server.url}/healthz").is_success  # So the stalled request was taken.
        server.popen.send_signal(signal.SIGINT)
        wait_until(lambda: not is_listening(httpx.URL(server.url).port))

        assert server.stop(signal.SIGINT) == -signal.SIGINT
        assert "Traceback" not in server.stderr


def test_worker_with_no_redis_stops_with_the_missing_names(tmp_path):
    done = Tcab(tmp_path).run("worker", status=1)

    assert done.stderr.startswith("INVALID_INPUT: The settings are incomplete.\n")
    assert "  - A worker needs TCAB_REDIS_URL.\n" in done.stderr


def test_worker_stops_cleanly_on_sigterm(tmp_path, postgres_url, redis_server, s3_server, dead_url):
    unused = "unused-in-this-test"
    tcab = Tcab(
        tmp_path,
        TCAB_BACKEND_DATABASE_URL=postgres_url,
        TCAB_REDIS_URL=redis_server.url,
        TCAB_ARTIFACTS_ROOT=tmp_path / "artifacts",
        TCAB_R2_BUCKET=s3_server.create_bucket(),
        TCAB_R2_ENDPOINT=s3_server.endpoint,
        TCAB_R2_ACCESS_KEY_ID=s3_server.access_key_id,
        TCAB_R2_SECRET_ACCESS_KEY=s3_server.secret_access_key,
        **dict.fromkeys(["TCAB_GITHUB_API_URL", "CLOUDFLARE_API_BASE_URL"], dead_url),
        **dict.fromkeys(["TCAB_GITHUB_ORG", "TCAB_PAGES_PROJECT", "GH_TOKEN"], unused),
        **dict.fromkeys(["CLOUDFLARE_API_TOKEN", "CLOUDFLARE_ACCOUNT_ID"], unused),
    )

    with tcab.worker() as worker:
        assert worker.stop() == 0, worker.stderr
