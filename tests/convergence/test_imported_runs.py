"""An imported run's links are another cabinet's, whatever happens to the run here."""

import json

import pytest

from models.common.refusals import Refusal
from models.runs.reporting import report_run
from models.runs.uploads import sweep_unused_trees
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.tables.runs import RunImport
from tests.support.original_snapshot import (
    PUBLISHED_AT,
    foreign_links,
    import_documents,
    make_document,
    make_review,
)
from tests.support.released import make_key
from tests.support.runs import GAME_FILES, make_record
from tests.support.simulation import SECRET
from tests.support.snapshots import public_objects

pytestmark = pytest.mark.slow

LINKS = foreign_links("old")
NOTES = '{ run(id: "old") { withdrawal { report { notes } } } }'


def imported(world, **fields):
    assert import_documents(world.factory, make_document("old", **fields)) == {"old": "imported"}
    world.work()


def shown_links(world):
    assert verify_snapshot(Snapshot(world.cabinet.public.stream)).faults == []
    state, shown = world.state("old"), world.snapshot_runs()["old"].links.model_dump()
    assert {name: state[name] for name in shown} == shown
    return shown


def public_text(world):
    return b"".join(public_objects(world.cabinet).values()).decode()


def hosted(world):
    return [*world.github.repositories, *world.cloudflare.of_branch("old")]


def test_its_links_are_never_renewed_compared_or_removed(world):
    imported(world)
    world.clock.advance(days=40)
    assert world.reconcile() == set()
    assert shown_links(world) == LINKS

    world.do("withdraw", "old")
    world.work()

    assert (world.visibility("old"), world.snapshot_runs()) == ("WITHDRAWN", {})
    assert [each["kind"] for each in world.state("old")["surfaces"]] == ["SNAPSHOT"]
    notes = " ".join(world.ask(NOTES)["withdrawal"]["report"]["notes"])
    assert all(link in notes for link in LINKS.values())

    world.do("publish", "old")
    world.work()

    assert shown_links(world) == LINKS
    assert world.snapshot_runs()["old"].published_at.isoformat() == PUBLISHED_AT
    assert hosted(world) == []


def test_its_secrets_are_discovered_and_can_be_redacted(world):
    key, password = make_key(), "x9Kq2mZp7Lw4Rt8v"
    links = LINKS | {"playableBuild": f"https://old.builds.example/?key={key}"}
    events = [{"type": "shell", "text": f"DB_PASSWORD={password}"}]
    reviews = [make_review(writeup=f"It prints {password} and {SECRET}.")]
    imported(world, detail=key, reviews=reviews, document={"events": events, "links": links})

    assert key not in public_text(world)
    assert password not in public_text(world)
    assert SECRET in public_text(world)
    assert world.snapshot_runs()["old"].links.model_dump() == LINKS | {"playableBuild": None}
    found = world.ask('{ run(id: "old") { publication { report { keysToRotate { kind } } } } }')
    assert len(found["publication"]["report"]["keysToRotate"]) == 2

    world.factory.upload("old", GAME_FILES)
    world.do("redact", "old")
    world.work()

    assert world.state("old")["publication"]["status"] == "SUCCEEDED"
    assert SECRET not in public_text(world)
    assert hosted(world) == []


def test_an_upload_becomes_its_release_only_once_that_is_published(world):
    events = [{"type": "start", "text": "It has [REDACTED]."}]
    imported(world, detail="[REDACTED] was refused", document={"events": events})
    record = make_record("old", detail=f"{SECRET} was refused")
    files = GAME_FILES | {
        "run-record.json": json.dumps(record),
        "events.jsonl": json.dumps({"type": "uploaded", "text": "It has another-plain-value."}),
        "implementation/dist/config.js": f"use({SECRET}, another-plain-value)",
    }
    with pytest.raises(Refusal, match="Another record"):
        report_run(world.db, make_record("old", cost=9), by=world.factory.caller())
    report_run(world.db, record, by=world.factory.caller())
    world.factory.upload("old", GAME_FILES | {"implementation/wrong.txt": ""})
    world.factory.upload("old", files)
    world.factory.review("old")
    world.clock.advance(days=2)
    sweep_unused_trees(world.cabinet)
    world.restore(world.back_up())
    world.work()

    assert shown_links(world) == LINKS
    assert '"type":"start"' in public_text(world)
    assert "uploaded" not in public_text(world)

    world.cloudflare.next_statuses = ["failure"] * 8
    world.do("publish", "old")
    world.work(seconds=3600)

    assert world.state("old")["publication"]["status"] == "FAILED"
    assert (world.reachable("old"), shown_links(world)) == ({"SNAPSHOT"}, LINKS)

    world.do("publish", "old")
    world.work()

    assert world.reachable("old") == {"REPOSITORY", "BUILD", "SNAPSHOT"}
    assert set(shown_links(world).values()).isdisjoint([None, *LINKS.values()])
    assert world.snapshot_runs()["old"].published_at.isoformat() == PUBLISHED_AT
    assert "uploaded" in public_text(world)
    build = world.cloudflare.files_at(shown_links(world)["playableBuild"])
    assert build["config.js"] == b"use([REDACTED], [REDACTED])"

    for action in ("withdraw", "dismiss", "prune"):
        world.do(action, "old")
        world.work()

    assert (world.reachable("old"), world.visibility("old")) == (set(), "WITHDRAWN")
    assert list(world.cabinet.artifacts.list("")) == []
    assert world.factory.row(RunImport, "old").links == list(LINKS.values())


def test_a_restore_takes_no_imported_link_for_its_own(world):
    imported(world, detail=SECRET)
    backup = world.back_up()
    world.do("redact", "old")
    import_documents(world.factory, make_document("later"))
    world.work()

    assert world.restore(backup).untracked == []
    assert import_documents(world.factory, make_document("later")) == {"later": "CONFLICT"}
    world.work()

    assert list(world.snapshot_runs()) == ["old"]
    assert shown_links(world) == LINKS
    assert world.factory.run("old").playable_build is None
    assert SECRET not in public_text(world)
    assert (world.worklist(), hosted(world)) == (set(), [])
    assert import_documents(world.factory, make_document("later")) == {"later": "imported"}
    world.work()
    assert sorted(world.snapshot_runs()) == ["later", "old"]
    assert (world.worklist(), world.visibility("later")) == (set(), "PUBLIC")
