import shlex
import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from jobs.hosts.embedded import EmbeddedBuilds, EmbeddedSource
from jobs.hosts.interfaces import HostRefusal
from models.common.clock import now
from models.publishing.surfaces import read_cabinet_id
from models.rules.publishing import Owner
from models.tables.publishing import Surface

pytestmark = pytest.mark.slow


@pytest.fixture
def workers():
    return True


@pytest.fixture
def public(tcab, factory, settings):
    """Publishes run-1, and lists what one of the hosts has."""
    factory.review(factory.report("run-1"))
    tcab("publish", "run-1", "--reviewed")
    return lambda host: list(settings.public_dir.glob(f"{host}/*"))


def refuse(*_, **__):
    raise HostRefusal("The token has \x1b[31mexpired\x1b[0m.")


def test_withdraw_waits_and_says_what_cannot_be_recalled(tcab, factory, public):
    assert "CONFLICT" in tcab("withdraw", factory.report(), "--reason", "Early.", status=1).err
    assert "NOT_FOUND" in tcab("withdraw", "nobody", "--reason", "Lost.", status=1).err
    blank = tcab("withdraw", "run-1", "--reason", " ", status=1)
    assert blank.err == "INVALID_INPUT: reason must not be empty.\n"
    assert public("builds")

    ran = tcab("withdraw", "run-1", "--reason", "It holds a key.")

    assert "Clones and forks" in ran.out
    assert factory.run("run-1").visibility == "withdrawn"
    assert public("builds") == public("source") == []


def test_stuck_withdrawal_says_what_is_still_public_and_can_be_tried_again(
    tcab, public, monkeypatch
):
    [repository] = public("source")
    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedSource, "withdraw", refuse)
        stuck = tcab("withdraw", "run-1", "--reason", "A key.", "--json", status=1)

    assert f"the repository {repository.stem} of run-1: The token has expired." in stuck.err
    assert [surface["kind"] for surface in stuck.json["stillPublic"]] == ["REPOSITORY"]
    assert (stuck.json["visibility"], public("builds")) == ("REMOVING", [])
    assert tcab("withdraw", "run-1", "--reason", "A key.", "--json").json["withdrawn"]
    assert public("source") == []


def test_reconcile_puts_back_what_was_deleted_unless_it_is_a_dry_run(tcab, public):
    assert tcab("reconcile").out == "The hosts match the database.\n"
    shutil.rmtree(*public("source"))

    dry = tcab("reconcile", "--dry-run")
    assert "run-1: its repository was deleted or hidden at its host. It would be put" in dry.out
    assert public("source") == []

    assert "Repaired 1 of 1 run." in tcab("reconcile").err
    assert public("source")


@pytest.mark.parametrize("is_refused", [False, True])
def test_reconcile_waits_for_an_expired_build(tcab, factory, public, monkeypatch, is_refused):
    monkeypatch.setattr(EmbeddedBuilds, "retention", timedelta(days=30))
    if is_refused:
        monkeypatch.setattr(EmbeddedBuilds, "deploy", refuse)
    with factory.db.write() as session:
        session.exec(sa.update(Surface).values(deployed_at=now() - timedelta(days=31)))
    shutil.rmtree(*public("builds"))

    found = tcab("reconcile", "--json", status=int(is_refused)).json

    assert [each["discrepancy"] for each in found["differences"]] == ["EXPIRED"]
    assert (found["unrepaired"], len(public("builds"))) == (
        (["run-1"], 0) if is_refused else ([], 1)
    )


def test_reconcile_gives_the_command_that_takes_an_untracked_run_down(tcab, factory, public):
    [ours] = public("source")
    lost = shutil.copytree(ours, ours.with_name("tcab-lost.git"))
    (lost / "description").write_text(Owner("lost", read_cabinet_id(factory.db)).mark)

    _, *arguments = shlex.split(tcab("reconcile").out.splitlines()[-1])
    assert lost.exists()

    assert tcab(*arguments).out.startswith("Withdrew lost.")
    assert public("source") == [ours]


def test_reconcile_exits_1_if_a_host_cannot_be_compared(tcab, monkeypatch):
    monkeypatch.setattr(EmbeddedSource, "list_public", refuse)

    ran = tcab("reconcile", status=1)

    assert "Not every host could be compared:\n  The token has expired." in ran.err
    assert ran.out == ""
