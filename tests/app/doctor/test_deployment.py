import json
import math
import secrets

import httpx
import psycopg
import pytest

from tests.support.services.postgres import PgBouncer
from tests.support.standins.s3_gate import S3Gate

NO_CREDENTIALS = {"GH_TOKEN": "", "CLOUDFLARE_API_TOKEN": ""}


def refuse_writes(s3_server, bucket):
    denial = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:PutObject",
        "Resource": f"arn:aws:s3:::{bucket}/*",
    }
    policy = {"Version": "2012-10-17", "Statement": [denial]}
    httpx.put(f"{s3_server.endpoint}/{bucket}?policy", json=policy).raise_for_status()


def test_a_sound_worker_passes_and_leaves_nothing_behind(
    doctor, deployment, github, cloudflare, s3_server, postgres_url, tmp_path
):
    found = doctor("worker", **deployment, TCAB_SITE_DEPLOY_HOOK_URL=f"{github.url}/hook")

    assert {line.partition(":")[0] for line in found.values()} == {"ok"}
    assert found.keys() >= {"redis", "git", "github", "wrangler", "pages", "deploy hook"}
    assert [len(github.requests), len(cloudflare.requests)] == [2, 1]
    assert list(s3_server.open_bucket(deployment["TCAB_R2_BUCKET"]).list("")) == []
    with psycopg.connect(postgres_url) as connection:
        assert connection.execute("SELECT relname FROM pg_stat_user_tables").fetchall() == []
    assert not (tmp_path / "data").exists()


def test_a_server_should_only_list_the_public_bucket_and_hold_no_credential(
    doctor, deployment, github, cloudflare, s3_server
):
    found = doctor(**deployment)
    assert "read-only key" in found["public bucket"]
    assert found["credentials"].startswith("warning: Only workers need GH_TOKEN")

    refuse_writes(s3_server, deployment["TCAB_R2_BUCKET"])
    found = doctor(**deployment | NO_CREDENTIALS)

    assert {line.partition(":")[0] for line in found.values()} == {"ok"}
    assert list(s3_server.open_bucket(deployment["TCAB_ARTIFACTS_BUCKET"]).list("")) == []
    assert github.requests == cloudflare.requests == []


def test_every_broken_service_is_named_at_once_and_no_secret_is_shown(
    doctor, deployment, github, s3_server, dead_url, subtests
):
    password, address = secrets.token_hex(4), dead_url.removeprefix("http://")
    github.fail("*", 401, times=math.inf, message=f"Bad: {github.token} {password}")
    refuse_writes(s3_server, deployment["TCAB_R2_BUCKET"])
    broken = {
        "TCAB_BACKEND_DATABASE_URL": f"postgresql://tcab:{password}@{address}/tcab",
        "TCAB_REDIS_URL": f"redis://:{password}/x@{address}",
        "TCAB_ARTIFACTS_BUCKET": "absent",
        "TCAB_PAGES_PROJECT": "absent",
        "PATH": "absent",
    }
    mends = {
        "database": "TCAB_BACKEND_DATABASE_URL",
        "redis": "Percent-encode the password",
        "artifacts": "Create the bucket",
        "public bucket": "may read and write",
        "github": "GH_TOKEN is valid",
        "pages": "the project exists",
        "wrangler": "on the worker's PATH",
    }

    found = doctor("worker", status=1, **deployment | broken)

    for check, mend in mends.items():
        with subtests.test(check):
            assert found[check].startswith("fault")
            assert mend in found[check]
    assert password not in json.dumps(found)
    assert github.token not in json.dumps(found)


def test_a_dead_redis_and_a_read_only_database_are_faults(doctor, postgres_url, dead_url):
    with psycopg.connect(postgres_url) as connection:
        name = connection.info.dbname
        connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")

    found = doctor(
        "worker",
        status=1,
        TCAB_BACKEND_DATABASE_URL=postgres_url,
        TCAB_REDIS_URL=dead_url.replace("http", "redis"),
    )

    assert "Check that Redis is running" in found["redis"]
    assert "may not create tables" in found["database"]
    assert "TCAB_GITHUB_ORG" in found["settings"]


def test_a_public_bucket_that_refuses_deletes_is_a_fault(doctor, deployment, s3_server):
    with S3Gate(s3_server.endpoint) as gate:
        gate.fail("delete", 403)

        found = doctor("worker", status=1, **deployment | {"TCAB_R2_ENDPOINT": gate.url})

    assert found["public bucket"].startswith("fault: Could not delete")


@pytest.mark.parametrize(
    ("mode", "status", "finding"),
    [
        ("session", 0, "ok: empty"),
        ("transaction", 1, "pool_mode = session"),
        ("statement", 1, "statement pooling mode"),
    ],
)
def test_a_pool_mode_that_cannot_work_is_named(
    doctor, postgres, postgres_url, mode, status, finding
):
    with PgBouncer(postgres, mode) as pooler:
        found = doctor(status=status, TCAB_BACKEND_DATABASE_URL=pooler.url(postgres_url))

    assert finding in found["database"]
