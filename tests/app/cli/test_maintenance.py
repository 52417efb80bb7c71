from unittest.mock import Mock

import pytest

from app.cli import progress as cli_progress
from app.cli.client import Backend, Unreachable
from jobs.hosts.interfaces import HostRefusal
from jobs.release import publication
from models.common.enums import SurfaceKind
from models.publishing import progress, requests
from models.tables.runs import Run
from tests.support.catalog import write_version
from tests.support.workers import running_workers

pytestmark = pytest.mark.slow


def fail_publication(factory, run_id, *surfaces):
    factory.review(factory.report(run_id))
    lease = factory.claim(factory.request_publish(run_id))
    progress.begin_task(factory.db, lease)
    progress.record_step(factory.db, lease, "push")
    for kind in surfaces:
        progress.record_surface(factory.db, lease, kind)
    progress.fail_task(factory.db, lease, "The host said \x1b[31mno\x1b[0m.\nAsk it why.")


def test_ingest_exits_1_and_names_each_problem(tcab, checkout):
    assert tcab("ingest", "--json").json == {
        "versions": 5,
        "problems": [],
        "passedOver": [],
        "notes": [],
    }
    write_version(checkout, "torn", "name = ")

    ran = tcab("ingest", status=1)

    assert ran.out == "Read 5 case versions, with 1 problem.\n"
    assert "torn/v1.0.0/test-case.toml" in ran.err


def test_prune_says_what_it_will_delete_and_asks_first(tcab, factory):
    def with_files():
        return sorted(run.id for run in factory.rows(Run) if run.has_tree)

    for run_id in ("first", "second", "kept"):
        tcab("dismiss", factory.report(run_id), "--reason", "A token refresh.")
    tcab("undismiss", "kept")

    for answer in ("n\n", ""):
        asked = tcab("prune", input=answer, status=1).err
        assert "first: 5 files" in asked
        assert "Delete the files of 2 dismissed runs" in asked
    assert "kept: not a dismissed run" in tcab("prune", "first", "kept", "--yes", status=1).err
    assert with_files() == ["first", "kept", "second"]

    tcab("prune", "first", input="y\n")
    assert with_files() == ["kept", "second"]
    assert tcab("prune", "--yes", "--json").json["pruned"] == ["second"]
    assert with_files() == ["kept"]
    assert tcab("prune").out == "No dismissed run has files.\n"


def test_failed_publications_are_listed_and_retried_but_for_those_given_up(tcab, factory, served):
    for run_id in ("first", "second", "dismissed", "withdrawn"):
        fail_publication(factory, run_id)
    tcab("dismiss", "dismissed")

    with running_workers(served):
        tcab("withdraw", "withdrawn", "--reason", "Not to be published.")
        _, *lines = tcab("failed-publications").out.splitlines()
        assert "CONFLICT" in tcab("retry", "first", "withdrawn", status=1).err
        tcab("retry", "first")
        rest = tcab("retry", "--all", "--json").json

    assert sorted(" ".join(line.split()) for line in lines) == [
        f"{run_id} sample/one private push 1 The host said no. Ask it why."
        for run_id in ("first", "second")
    ]
    assert [run["id"] for run in rest] == ["second"]
    assert {run.id for run in factory.rows(Run) if run.published} == {"first", "second"}
    assert tcab("retry", "--all", "--json").json == []


def test_failure_that_is_being_taken_back_is_listed_unless_it_was_withdrawn(tcab, factory):
    for run_id in ("taken-back", "withdrawn"):
        fail_publication(factory, run_id, SurfaceKind.REPOSITORY)
    requests.request_withdrawal(factory.db, "withdrawn", "Given up.", by=factory.caller())

    listed = tcab("failed-publications", "--json").json
    _, *removing = tcab("runs", "--visibility", "removing").out.splitlines()

    assert [(run["id"], run["visibility"]) for run in listed] == [("taken-back", "REMOVING")]
    assert [line.split()[-1] for line in removing] == ["removing", "removing"]
    assert tcab("runs", "--visibility", "private", "--json").json == []
    assert "a host may have it" in tcab("redact", "withdrawn", input="correct horse").out


def test_publication_that_fails_exits_1_with_its_step_and_cause(tcab, factory, served, monkeypatch):
    factory.review(factory.report("run-1"))
    factory.report("fast", case="sieve", files={"implementation/README.md": "Fast."})
    monkeypatch.setattr(publication, "stage", Mock(side_effect=HostRefusal("git said no.")))

    with running_workers(served):
        ran = tcab("publish", "run-1", "fast", "--reviewed", status=1)

    assert "run-1 failed at the step stage:\n  git said no." in ran.err
    assert "2 of 2 publications failed" in ran.err
    assert ran.out == ""


def test_wait_for_a_backend_that_stays_away_ends(dead_url, monkeypatch):
    monkeypatch.setattr(cli_progress, "OUTAGE_SECONDS", 0)

    with pytest.raises(Unreachable) as refused:
        cli_progress.wait_for_tasks(
            Backend(dead_url, None), "publication", ["run-1"], subscribe_to=["1"]
        )

    assert "goes on without this command" in refused.value.details[0]
