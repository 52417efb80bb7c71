"""Whole releases through real workers, git and wrangler."""

import math

import pytest

from jobs.hosts.embedded import EmbeddedBuilds
from jobs.hosts.github import GitHub
from models.common.clock import now
from models.common.enums import PublicationStatus, SurfaceState
from models.common.limits import MIB
from models.database.shared_values import set_shared_value
from models.publishing import requests
from models.publishing.run_secrets import redact_run
from models.snapshot.reader import Snapshot
from models.tables.publishing import ReleaseTask, Surface
from models.tables.runs import RunSecret
from tests.support.released import (
    clone,
    drain_restaging,
    forget_secrets,
    make_key,
    queue_publish,
    read_folder,
)
from tests.support.runs import GAME_FILES
from tests.support.workers import drain, is_idle, running_workers, skip_waits, wait_until

SOURCE_ONLY = {"implementation/README.md": "# Rally\n"}


def withdraw(factory, run_id):
    task_id = requests.request_withdrawal(factory.db, run_id, "A mistake.", by=factory.caller())
    drain(factory.cabinet)
    return factory.row(ReleaseTask, task_id)


def test_run_is_published_republished_and_withdrawn(
    cabinet, factory, github, cloudflare, tmp_path, monkeypatch
):
    key, unknown = make_key(), "plain-" + make_key()[-24:]
    files = GAME_FILES | {
        "implementation/dist/config.js": f"use('{key}', '{unknown}')",
        "implementation/dist/_worker.js": "export default {}",
        "implementation/dist/_redirects": "/* /elsewhere",
        "implementation/dist/node_modules/a.js": "",
        "implementation/.gitignore": "node_modules\n",
    }
    (cabinet.settings.data_dir.parent / "wrangler.toml").write_text("not [ toml")
    run_id, task_id = queue_publish(factory, files=files)
    drain(cabinet)

    first, task = factory.run(run_id), factory.row(ReleaseTask, task_id)
    assert task.error is None
    [repository], [deployment] = github.repositories.values(), cloudflare.of_branch(run_id)
    assert first.playable_build == repository.homepage == deployment.alias
    assert not repository.pushed_with_actions
    redacted = f"use('[REDACTED]', '{unknown}')".encode()
    assert clone(first.source_repo, tmp_path / "first")["dist/config.js"] == redacted
    assert deployment.files.keys() == {"index.html", "assets/game.js", "config.js"}
    assert deployment.files["config.js"] == redacted
    assert deployment.form.keys() == {"branch", "commit_message", "commit_hash", "commit_dirty"}
    withheld = {finding.path for finding in task.report.withheld}
    assert withheld == {"_worker.js", "_redirects", "node_modules/a.js"}

    factory.request_publish(run_id)
    drain(cabinet)
    assert (repository.pushes, github.count("update"), cloudflare.count("create")) == (1, 1, 1)

    monkeypatch.setenv("SAMPLE_API_KEY", unknown)
    deletion = cloudflare.hold("delete")
    factory.request_publish(run_id)
    with running_workers(cabinet):
        deletion.wait()
        linked = Snapshot(cabinet.public.stream).find_run(run_id).links.playable_build
        assert linked == factory.run(run_id).playable_build == first.playable_build
        assert cloudflare.files_at(linked)["config.js"] == b"use('[REDACTED]', '[REDACTED]')"
        deletion.release()
        wait_until(lambda: is_idle(cabinet.db))
    assert [each.alias for each in cloudflare.of_branch(run_id) if each != deployment] == [linked]
    assert deployment.id not in cloudflare.deployments
    assert unknown.encode() not in clone(first.source_repo, tmp_path / "second")["dist/config.js"]

    assert withdraw(factory, run_id).status is PublicationStatus.SUCCEEDED
    assert [each.private for each in github.repositories.values()] == [True, True]
    assert cloudflare.deployments == {}
    sent = [f"{each.path}?{each.query}" for each in github.requests + cloudflare.requests]
    assert not [url for url in sent if github.token in url or cloudflare.token in url]


def test_withdrawal_cleans_up_after_a_publish_that_failed_halfway(
    cabinet, factory, github, cloudflare
):
    cloudflare.fail("list", 403)
    run_id, task_id = queue_publish(factory)
    drain(cabinet)
    failed = factory.row(ReleaseTask, task_id)
    assert (failed.status, failed.step, failed.attempts) == (PublicationStatus.FAILED, "deploy", 1)
    assert "CLOUDFLARE_API_TOKEN" in failed.error
    assert not factory.run(run_id).published
    cloudflare.add_deployment(run_id, status="active")

    withdrawal = withdraw(factory, run_id)

    assert github.repositories[withdrawal.report.repository].private
    assert cloudflare.deployments == {}


def test_repository_whose_description_was_edited_is_withdrawn_and_turns_public_again(
    cabinet, factory, github, tmp_path
):
    run_id, _ = queue_publish(factory, files=SOURCE_ONLY)
    drain(cabinet)
    [repository] = github.repositories.values()
    repository.description = "A fine game of tennis"

    withdraw(factory, run_id)
    assert repository.private

    factory.request_publish(run_id)
    github.fail("update", 500, after=True)
    drain(cabinet, patient=False)

    assert clone(factory.run(run_id).source_repo, tmp_path / "clone") == {"README.md": b"# Rally\n"}
    assert len(github.repositories) == 1


def test_lost_answer_is_retried_and_makes_no_second_repository(cabinet, factory, github):
    run_id, task_id = queue_publish(factory, files=SOURCE_ONLY)
    for operation in ("create", "receive"):
        github.fail(operation, 500, after=True)

    drain(cabinet, patient=False)

    [repository] = github.repositories.values()
    assert (repository.pushes, repository.private) == (1, False)
    assert factory.row(ReleaseTask, task_id).attempts == 3
    assert factory.run(run_id).published


def test_rate_limit_holds_every_worker_and_uses_up_no_retry(cabinet, factory, github):
    github.fail("create", 403, headers={"Retry-After": "3000"})
    _, first = queue_publish(factory, files=SOURCE_ONLY)
    with running_workers(cabinet):
        assert "rate limit" in wait_until(lambda: factory.row(ReleaseTask, first).error)
    asked = len(github.requests)

    _, second = queue_publish(factory, files=SOURCE_ONLY)
    hung, _ = queue_publish(factory, state="hung")
    with running_workers(cabinet):
        assert "rate limit" in wait_until(lambda: factory.row(ReleaseTask, second).error)
        wait_until(lambda: factory.run(hung).published)
        assert len(github.requests) == asked
        with cabinet.db.write() as session:
            set_shared_value(session, "rate-limit:GitHub", now().isoformat())
        skip_waits(cabinet.db)
        wait_until(lambda: is_idle(cabinet.db))

    ended = [factory.row(ReleaseTask, each) for each in (first, second)]
    assert {(each.status, each.attempts) for each in ended} == {(PublicationStatus.SUCCEEDED, 1)}


def test_error_that_echoes_the_token_is_stored_and_logged_without_it(
    cabinet, factory, github, capsys, caplog
):
    for operation in ("get", "create"):
        github.fail(operation, 401, times=math.inf, message=f"Bad credentials: {github.token}")
    _, task_id = queue_publish(factory)

    with running_workers(cabinet):
        [stuck] = wait_until(lambda: [each for each in factory.rows(Surface) if each.stuck])

    error = factory.row(ReleaseTask, task_id).error + stuck.error
    assert error.count("Bad credentials: [REDACTED]") == 2
    assert github.token not in error + "".join(capsys.readouterr()) + caplog.text


def test_file_past_a_limit_is_previewed_and_stops_the_release_before_anything_leaves(
    cabinet, factory, github, cloudflare
):
    files = GAME_FILES | {"implementation/dist/film.webm": bytes(25 * MIB + 1)}
    run_id, publication = queue_publish(factory, files=files)
    preview = requests.request_preview(cabinet.db, run_id, by=factory.caller())

    drain(cabinet)

    [breach] = factory.row(ReleaseTask, preview).report.breaches
    assert "film.webm" in breach
    failed = factory.row(ReleaseTask, publication)
    assert (failed.status, failed.step) == (PublicationStatus.FAILED, "stage")
    assert breach in failed.error
    assert {each.method for each in github.requests + cloudflare.requests} == {"GET"}


def test_what_an_older_release_took_out_is_learned_from_its_repository(
    cabinet, factory, github, monkeypatch
):
    secret = make_key()[-24:]
    with monkeypatch.context() as patch:
        patch.setenv("LEAKED_TOKEN", secret)
        run_id, _ = queue_publish(factory, files={"implementation/a.js": f"use({secret})"})
        drain(cabinet)
    first = factory.run(run_id)
    forget_secrets(factory)

    drain_restaging(factory)

    assert [row.value for row in factory.rows(RunSecret)] == [secret]
    assert (factory.run(run_id), github.count("receive")) == (first, 1)


def publish_source_with(factory, secret, **more_files):
    files = {"implementation/a.js": f"use({secret})"} | more_files
    run_id, _ = queue_publish(factory, files=files)
    drain(factory.cabinet)
    return factory.run(run_id)


def end_creation_throttle(cabinet, github):
    github.creations_left = math.inf
    with cabinet.db.write() as session:
        set_shared_value(session, f"rate-limit:{GitHub.creation_limit}", now().isoformat())
    skip_waits(cabinet.db)


def test_the_creation_throttle_holds_only_creation(cabinet, factory, github):
    withdrawn, kept = (publish_source_with(factory, "nothing") for _ in range(2))
    github.creations_left = 0
    _, first = queue_publish(factory, files=SOURCE_ONLY)
    with running_workers(cabinet):
        assert "rate limit" in wait_until(lambda: factory.row(ReleaseTask, first).error)
        _, second = queue_publish(factory, files=SOURCE_ONLY)
        assert "rate limit" in wait_until(lambda: factory.row(ReleaseTask, second).error)
        others = (
            requests.request_withdrawal(factory.db, withdrawn.id, "Wrong.", by=factory.caller()),
            factory.request_publish(kept.id),
        )
        wait_until(lambda: all(factory.row(ReleaseTask, each).finished_at for each in others))
        assert (github.count("create"), factory.row(ReleaseTask, second).step) == (3, None)

        end_creation_throttle(cabinet, github)
        wait_until(lambda: is_idle(cabinet.db))

    ended = [factory.row(ReleaseTask, each) for each in (first, second, *others)]
    assert {(each.status, each.attempts) for each in ended} == {(PublicationStatus.SUCCEEDED, 1)}


@pytest.mark.parametrize("cut_after", ["update", "create", "receive"])
def test_a_redacted_commit_cannot_be_fetched_by_its_id_wherever_the_release_is_cut_short(
    cabinet, factory, github, tmp_path, cut_after
):
    secret = make_key()[-24:]
    first = publish_source_with(factory, secret)
    github.fail(cut_after, 500, after=True, times=2)

    redact_run(factory.db, first.id, [secret], by=factory.caller())
    drain(cabinet, patient=False)

    old, new = sorted(github.repositories.values(), key=lambda each: each.id)
    assert [each.serves(first.commit_id) for each in (old, new)] == [False, False]
    assert factory.run(first.id).source_repo == first.source_repo
    assert clone(first.source_repo, tmp_path / "clone") == {"a.js": b"use([REDACTED])"}
    assert {each.state for each in factory.rows(Surface)} == {SurfaceState.PUBLIC}


def test_a_redaction_takes_all_down_while_its_new_repository_waits(
    cabinet, factory, github, settings, monkeypatch
):
    monkeypatch.setattr("jobs.context.Pages", EmbeddedBuilds)
    secret = make_key()[-24:]
    first = publish_source_with(factory, secret, **{"implementation/dist/a.js": secret})
    [old] = github.repositories.values()
    github.creations_left = 0

    redact_run(factory.db, first.id, [secret], by=factory.caller())
    with running_workers(cabinet):
        wait_until(lambda: any("rate limit" in (t.error or "") for t in factory.rows(ReleaseTask)))
        [build] = (settings.public_dir / "builds").iterdir()
        assert (old.private, read_folder(build)) == (True, {"a.js": b"[REDACTED]"})
        assert Snapshot(cabinet.public.stream).find_run(first.id).links.source_repo is None

        end_creation_throttle(cabinet, github)
        wait_until(lambda: is_idle(cabinet.db))

    last = factory.run(first.id)
    assert last.source_repo == first.source_repo
    assert [each.serves(last.commit_id) for each in github.repositories.values()] == [False, True]
