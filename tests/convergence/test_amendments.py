"""What an amendment changes, in the cabinet and in public."""

import pytest

from models.common.refusals import Refusal
from models.runs.reporting import report_run
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from tests.support.released import make_key
from tests.support.runs import GAME_FILES, make_record
from tests.support.simulation import SECRET
from tests.support.snapshots import public_objects

pytestmark = pytest.mark.slow

AMEND = """mutation ($record: JSON!, $reason: String!) {
  amendRun(record: $record, reason: $reason) { record amendments { reason earlierRecord } }
}"""
AUDIT = '{ auditLog(runId: "one") { nodes { action detail } } }'


def amend(world, reason="A typing error.", **fields):
    return world.ask(AMEND, record=make_record("one", **fields), reason=reason)


def public_run(world):
    world.work()
    snapshot = Snapshot(world.cabinet.public.stream)
    assert verify_snapshot(snapshot).faults == []
    return snapshot.run(snapshot.find_run("one"))


def test_all_that_is_public_follows_and_the_earlier_record_stays_private(world):
    files = GAME_FILES | {"implementation/proof/title.png": "a picture"}
    world.factory.report(
        "one", state="timed_out", model="sample/typo", files=files, secrets=[SECRET]
    )
    world.do("publish", "one")
    links, key = public_run(world).links, make_key()
    proofs = {"proofs": [{"id": "title", "dest": "proof/title.png"}]}
    fields = {"state": "timed_out", "variant": "duel", "validation": proofs, "detail": key}

    run = amend(world, f"Not {SECRET}, nor {key}.", **fields)

    original = make_record("one", state="timed_out", model="sample/typo")
    assert [each["earlierRecord"] for each in run["amendments"]] == [original]
    assert [each["id"] for each in world.ask("{ models { id } }")] == ["sample/one"]
    public = public_run(world)
    assert [each.reason for each in public.amendments] == ["Not [REDACTED], nor [REDACTED]."]
    assert (public.subject.variant, public.links) == ("duel", links)
    assert [each.file for each in public.proof_media] == ["title.png"]
    shown = b"".join(public_objects(world.cabinet).values()).decode()
    assert not [text for text in ("sample/typo", key, SECRET) if text in shown]
    assert "by sample/one" in world.public_repositories("one")[0].description
    [logged] = [e["detail"] for e in world.ask(AUDIT)["nodes"] if e["action"] == "RUN_AMENDED"]
    assert logged == (
        "subject.variant, subject.modelId, validation.proofs, status.detail: "
        "Not [REDACTED], nor [REDACTED]."
    )

    report_run(world.db, original, by=world.factory.caller("driver"))
    again = amend(world, **fields)
    assert (again["record"], len(again["amendments"])) == (run["record"], 1)
    world.do("publish", "one")
    assert public_run(world).links.source_repo == links.source_repo
    assert len(world.public_repositories("one")) == 1

    world.do("withdraw", "one")
    world.work()
    world.do("publish", "one")
    assert "sample-one" in public_run(world).links.source_repo
    assert len(world.public_repositories("one")) == 1


def test_a_repository_loses_its_earlier_name_only_if_that_holds_a_secret(world):
    world.factory.report("one", state="timed_out", model=SECRET, files=GAME_FILES)
    world.do("publish", "one")
    world.work()
    amend(world, state="timed_out")
    world.work()
    assert "sample-one" not in public_run(world).links.source_repo

    world.do("redact", "one")

    assert "sample-one" in public_run(world).links.source_repo
    assert len(world.public_repositories("one")) == 1


def test_a_change_that_reviews_or_a_release_rest_on_is_refused_by_name(world, subtests):
    def refused(cause, **fields):
        with subtests.test(cause), pytest.raises(Refusal, match=cause):
            amend(world, **fields)

    refused("There is no run one")
    world.published("one")
    refused("status.state: cannot change from timed_out to hung", state="hung")
    refused("subject.testCaseSlug.*no such variant", state="timed_out", case="lost")
    refused("subject.testCaseSlug.*another type", state="timed_out", case="gem")
    refused("reason must not be empty", state="timed_out", cost=2, reason=" ")
    world.do("redact", "one")
    refused("one of the run's secrets", state="timed_out", model=SECRET)
    world.do("withdraw", "one")
    refused("status.state", state="hung")
    world.work()

    assert len(amend(world)["amendments"]) == 1
    world.factory.review("one")
    refused("subject.variant: cannot change from 'base' to 'duel'.*has reviews", variant="duel")
    refused("subject.testCaseVersion", version="v2.0.0")
    world.do("publish", "one")
    amend(world, cost=2)
    assert (public_run(world).state, public_run(world).metrics.cost.comparable) == ("completed", 2)


def test_a_restore_does_not_publish_a_record_that_was_corrected_since(world):
    world.published("one")
    backup = world.back_up()
    amend(world, state="timed_out", cost=2)
    world.work()

    assert list(world.restore(backup).withdrawn) == ["one"]
