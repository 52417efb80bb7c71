"""A worker whose own token is wrong publishes nothing, fails nothing, and does its other work."""

import math
from dataclasses import replace

from pydantic import SecretStr

from models.common.enums import PublicationStatus
from models.publishing.requests import request_withdrawal
from models.snapshot.reader import Snapshot
from models.tables.publishing import ReleaseTask
from tests.support.released import make_key, queue_publish
from tests.support.workers import drain, is_idle, running_workers, wait_until

SOURCE_ONLY = {"implementation/README.md": "# Rally\n"}


def with_wrong(cabinet, token):
    settings = cabinet.settings.model_copy(update={token: SecretStr(make_key())})
    return replace(cabinet, settings=settings)


def wait_for_hold(factory, task_id):
    task = wait_until(lambda: (task := factory.row(ReleaseTask, task_id)).error and task)
    assert task.status is PublicationStatus.QUEUED
    return task.error


def test_a_sound_worker_finishes_what_one_with_a_wrong_token_handed_back(cabinet, factory, github):
    run_id, task_id = queue_publish(factory, files=SOURCE_ONLY)

    with running_workers(with_wrong(cabinet, "github_token")):
        assert "GH_TOKEN" in wait_for_hold(factory, task_id)
        assert github.repositories == {}
        drain(cabinet, patient=False)

    assert (factory.run(run_id).published, factory.row(ReleaseTask, task_id).attempts) == (True, 1)


def test_snapshots_and_removals_from_the_other_host_go_on(cabinet, factory, github):
    public, _ = queue_publish(factory, files=SOURCE_ONLY)
    drain(cabinet)
    _, held = queue_publish(factory)

    with running_workers(with_wrong(cabinet, "cloudflare_api_token")):
        assert "CLOUDFLARE_API_TOKEN" in wait_for_hold(factory, held)
        request_withdrawal(cabinet.db, public, "A mistake.", by=factory.caller())
        [repository] = github.repositories.values()
        wait_until(lambda: repository.private)
        wait_until(lambda: Snapshot(cabinet.public.stream).index.run_count == 0)


def test_a_publication_that_waits_does_not_hold_up_its_runs_withdrawal(cabinet, factory):
    run_id, task_id = queue_publish(factory, files=SOURCE_ONLY)

    with running_workers(with_wrong(cabinet, "github_token")):
        wait_for_hold(factory, task_id)
        withdrawal = request_withdrawal(cabinet.db, run_id, "A mistake.", by=factory.caller())
        wait_until(
            lambda: factory.row(ReleaseTask, withdrawal).status is PublicationStatus.SUCCEEDED
        )


def test_a_worker_resumes_once_the_host_takes_its_token(cabinet, factory, github):
    github.fail("*", 401, times=math.inf, message=f"Bad credentials: {github.token}")
    run_id, task_id = queue_publish(factory, files=SOURCE_ONLY)

    with running_workers(cabinet):
        assert "Bad credentials: [REDACTED]" in wait_for_hold(factory, task_id)
        github.heal()
        wait_until(lambda: is_idle(cabinet.db))

    assert factory.run(run_id).published
