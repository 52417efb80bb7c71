"""A cabinet that `scripts/make-stored-fixture` once wrote opens whole after every migration."""

import hashlib
import io
import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from pydantic import SecretStr

from app.backup.copying import copy_tables, reflect_tables
from app.backup.restoring import restore_backup
from app.backup.writing import write_backup
from jobs.redaction.scrubber import Scrubber
from models.cabinet import Cabinet
from models.common.clock import format_timestamp, now
from models.common.enums import Role
from models.config.settings import Settings
from models.database.connection import Database
from models.formats.records import parse_record
from models.migrations.upgrade import find_migration, migrate
from models.rules.publishing import Owner
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.stores.trees import Tree, store_tree
from models.tables.accounts import Account
from models.tables.reviews import Review, ReviewProgress
from models.tables.runs import Run, RunReport, RunTree
from tests.support.factory import Factory
from tests.support.reading import read_stored
from tests.support.released import read_folder
from tests.support.runs import GAME_FILES, make_tar
from tests.support.simulation import Simulation
from tests.support.snapshots import sync_snapshot
from tests.support.tallies import stored_tallies, tallies_of_reviews
from tests.support.workers import drain

pytestmark = pytest.mark.slow

FIXTURE = Path(__file__).with_name("cabinet")
ALL_FIXTURES = sorted(FIXTURE.parent.glob("cabinet*"))
PUBLISHED = {"game", "sprite", "engine", "hung"}
PRIVATE = {"withdrawn", "waiting", "dismissed", "queued"}


on_every_fixture = pytest.mark.parametrize("folder", ALL_FIXTURES, ids=lambda path: path.name)


@pytest.fixture
def folder():
    """The oldest fixture, which goes through every migration."""
    return FIXTURE


@pytest.fixture
def published(folder):
    return PUBLISHED if folder == FIXTURE else {*PUBLISHED, "imported"}


@pytest.fixture
def old_file(folder, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite3")) as database:
        database.executescript((folder / "database.sql").read_text(encoding="utf-8"))
    return tmp_path / "old.sqlite3"


@pytest.fixture
def old_keys(old_file):
    with closing(sqlite3.connect(old_file)) as old:
        return {key for (key,) in old.execute("SELECT access_key FROM run_report")}


@pytest.fixture
def database_url(database, old_file, request):
    """The fixture's rows, at the fixture's migration."""
    if database == "sqlite":
        return f"sqlite:///{old_file}"
    url = request.getfixturevalue("postgres_url")
    with (
        closing(Database(f"sqlite:///{old_file}")) as old,
        closing(Database(url)) as new,
        old.read() as source,
    ):
        migrate(new, find_migration(source.connection()))
        with new.write() as target:
            copy_tables(source.connection(), target.connection())
    return url


@pytest.fixture
def cabinet(folder, settings):
    shutil.copytree(folder, settings.data_dir)
    with closing(Cabinet.open(settings)) as cabinet:
        yield cabinet


@pytest.fixture
def overrides(tmp_path):
    """With no checkout, the catalog that is read is the stored one."""
    return {"backend_checkout": tmp_path / "nowhere", "snapshot_coalesce_ms": 0}


@on_every_fixture
def test_the_fixture_has_rows_in_every_table_and_no_key_or_local_path(folder, old_file):
    with closing(Database(f"sqlite:///{old_file}")) as old, old.read() as session:
        tables = reflect_tables(session.connection())
        empty = [table.name for table in tables if not session.exec(table.select()).first()]
    text = b"".join(read_folder(folder).values()).decode(errors="replace")

    assert (len(tables) > 15, empty) == (True, [])
    (scrubber := Scrubber().knowing({})).scrub_text(re.sub(r"'BEARER','\w{64}'", "a digest", text))
    assert set(scrubber.kinds) == {"private-address"}
    assert not [each for each in ("/tmp/", "/home/", "/root/", "tcab_") if each in text]


@on_every_fixture
def test_every_row_record_and_tree_reads_back(factory, old_file):
    with closing(sqlite3.connect(old_file)) as old:
        counts = {
            table: old.execute(f'SELECT count(*) FROM "{table.__tablename__}"').fetchone()[0]
            for table in stored_tables(old)
        }

    assert {table: len(factory.rows(table)) for table in counts} == counts
    for report in factory.rows(RunReport):
        assert parse_record(json.loads(report.record)).digest == report.digest
    for row in factory.rows(RunTree):
        tree = Tree.open(factory.cabinet.artifacts, row.key)
        digests = [hashlib.sha256(read_stored(tree, path)).hexdigest() for path in tree.files]
        assert digests == [entry.sha256 for entry in tree.files.values()]
        assert len(digests) == row.file_count > 0
    # The same files must still give the same digest, or a reviewed run would refuse them.
    again = store_tree(factory.cabinet.artifacts, io.BytesIO(make_tar(GAME_FILES)))
    assert again.digest == factory.row(RunTree, "queued").digest


def test_runs_get_their_reporter_and_lose_the_keys_that_were_handed_out(old_keys, factory):
    [driver] = [account for account in factory.rows(Account) if account.role is Role.DRIVER]

    keys = {report.access_key for report in factory.rows(RunReport)}

    assert {run.reported_by for run in factory.rows(Run)} == {driver.id}
    assert (len(keys), keys & old_keys) == (len(PUBLISHED | PRIVATE), set())
    assert {len(key) for key in keys} == {32}


def test_its_reviews_and_its_draft_name_their_files(factory):
    digests = {tree.run_id: tree.digest for tree in factory.rows(RunTree)}
    [drafted] = [each for each in factory.rows(ReviewProgress) if each.draft]

    assert {each.tree_digest == digests[each.run_id] for each in factory.rows(Review)} == {True}
    assert (drafted.draft_revision, drafted.draft_tree_digest) == (1, digests[drafted.run_id])
    assert drafted.draft_is_guarded
    assert not any(run.preview_outdated for run in factory.rows(Run))


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_backup_from_before_the_upgrade_restores(settings, tmp_path):
    shutil.copytree(FIXTURE, settings.data_dir)
    with closing(Database(settings.database_url)) as released:
        migrate(released, "0002")
    target = Settings(data_dir=tmp_path / "target")

    about = write_backup(settings, tmp_path / "backup")
    restore_backup(target, tmp_path / "backup")

    with closing(Cabinet.open(target)) as restored:
        runs = Factory(restored).rows(Run)
    assert about.migration == "0002"
    assert {run.id for run in runs if run.reported_by} == PUBLISHED | PRIVATE


def stored_tables(old):
    names = {name for (name,) in old.execute("SELECT name FROM sqlite_master")}
    tables = [mapper.class_ for mapper in Run.__mapper__.registry.mappers]
    assert Run in tables
    return [table for table in tables if table.__tablename__ in names]


@on_every_fixture
def test_the_api_shows_its_runs_reviews_and_boards(api, factory, published):
    assert stored_tallies(factory) == tallies_of_reviews(factory) != {}
    entries = "entries { rank modelId score tier fuel failureCount }"
    data = api.data(f"""{{
      runs {{ nodes {{ id published }} }}
      game: run(id: "game") {{
        score rating metrics {{ outputTokens }} variant {{ totalWeight referenceBuild }}
        reviews {{ reviewer {{ username closed }} score revisions {{ revision }} }}
        setAsideReviews {{ standing }} artifacts {{ media {{ url }} }}
        preview {{ report {{ sourceFileCount }} }}
      }}
      rally: leaderboard(slug: "rally") {{ {entries} }}
      gem: leaderboard(slug: "gem") {{ {entries} }}
      sieve: leaderboard(slug: "sieve") {{ {entries} }}
    }}""")

    game = data.pop("game")
    runs = {run["id"]: run["published"] for run in data.pop("runs")["nodes"]}
    assert runs == dict.fromkeys(published, True) | dict.fromkeys(PRIVATE, False)
    assert {slug: [(*e.values(),) for e in board["entries"]] for slug, board in data.items()} == {
        "rally": [
            (1, "sample/one", 17 / 18, 2, None, 0),
            (None, "sample/two", None, None, None, 1),
        ],
        "gem": [(1, "sample/one", None, 3, None, 0)],
        "sieve": [(1, "sample/one", None, None, 1234, 0)],
    }
    assert (game["score"], game["rating"]) == (17 / 18, "SCUFFED")
    assert game["metrics"] == {"outputTokens": 5_000_000_000}
    assert game["variant"] == {"totalWeight": 3, "referenceBuild": "https://rally.example"}
    assert [(*r["reviewer"].values(), r["score"], r["revisions"]) for r in game["reviews"]] == [
        ("reviewer-1", False, 8 / 9, [{"revision": 1}]),
        ("reviewer-2", True, 1, []),
    ]
    assert game["setAsideReviews"] == [{"standing": "EXCLUDED"}]
    assert game["preview"]["report"]["sourceFileCount"] > 0
    [proof] = game["artifacts"]["media"]
    assert api.http.get(proof["url"]).content.startswith(b"\x89PNG")


@on_every_fixture
def test_its_snapshot_verifies_and_its_queued_work_is_done(folder, cabinet, published):
    stored = Snapshot(cabinet.public.stream)
    found = verify_snapshot(stored)
    assert found.faults == []
    assert found.unchecked == [
        "The leaderboards' intervals were not recomputed, since the snapshot does not name their "
        "method."
    ] * (folder == FIXTURE)
    assert {stored.run(entry).id for entry in stored.runs()} == published

    drain(cabinet, patient=False)

    current = Snapshot(cabinet.public.stream)
    found = verify_snapshot(current)
    assert (found.faults, found.unchecked) == ([], [])
    assert {run.id for run in current.runs()} == {*published, "queued"}
    assert [each.find_run("sprite").review_count for each in (stored, current)] == [1, 2]


@pytest.fixture
def untidy(old_file):
    """The published `hung` has space round its names, and two runs have the later states."""
    with closing(sqlite3.connect(old_file)) as old, old:
        old.executescript("""
            INSERT INTO model VALUES ('sample/one ');
            UPDATE run SET model_id = 'sample/one ', harness = ' codex' WHERE id = 'hung';
            UPDATE board_entry SET model_id = 'sample/one ' WHERE model_id = 'sample/two';
            UPDATE run_report SET record = json_set(
                record, '$.subject.modelId', 'sample/one ', '$.subject.harnessSlug', ' codex'
            ) WHERE run_id = 'hung';
            UPDATE run SET state = 'UNRECOGNIZED', ready = 0, dismissed = 0
              WHERE id IN ('waiting', 'dismissed');
            UPDATE run_report SET record = json_set(
                record, '$.status.state', iif(run_id = 'waiting', 'canceled', 'Limit_Exceeded')
            ) WHERE run_id IN ('waiting', 'dismissed');
        """)


def test_names_and_states_come_out_right_after_the_upgrade(untidy, cabinet, api):
    data = api.data("""{
      harnesses
      spaced: runs(filter: {modelId: "sample/one", ids: ["hung"]}) { nodes { reportedModelId } }
      ready: runs(filter: {ready: true, states: [LIMIT_EXCEEDED]}) { nodes { id } }
      run(id: "waiting") { state }
      models { id }
      leaderboard(slug: "rally") { entries { modelId runCount failureCount } }
      testCase(slug: "rally") { versions { folderName } }
    }""")

    assert "sample/one " not in [model["id"] for model in data.pop("models")]
    assert data == {
        "harnesses": ["codex"],
        "spaced": {"nodes": [{"reportedModelId": "sample/one"}]},
        "ready": {"nodes": [{"id": "dismissed"}]},
        "run": {"state": "CANCELED"},
        "leaderboard": {"entries": [{"modelId": "sample/one", "runCount": 1, "failureCount": 1}]},
        "testCase": {"versions": [{"folderName": "rally"}]},
    }
    assert verify_snapshot(sync_snapshot(cabinet)).faults == []


@pytest.fixture
def upgraded(database, old_file, request, tmp_path):
    """The cabinet as 0.1.0 would have left it on outside hosts, 25 days after it published.

    The withdrawal of `withdrawn` and the failed publication of `queued` left their releases public.
    """
    with Simulation(tmp_path, backend_checkout=tmp_path / "nowhere") as world:
        then = now() - timedelta(days=25)
        with closing(sqlite3.connect(old_file)) as old, old:
            old.executescript("""
                DELETE FROM job WHERE lane = 'release:queued';
                UPDATE errand SET status = 'FAILED' WHERE run_id = 'queued';
                UPDATE run SET publication_status = 'FAILED' WHERE id = 'queued';
                INSERT INTO placement VALUES ('queued', 'tcab-queued', NULL);
            """)
            deployed = "UPDATE placement SET deploying_since = ? WHERE run_id <> 'queued'"
            old.execute(deployed, [format_timestamp(then)])
            for run_id, name, since in old.execute("SELECT * FROM placement").fetchall():
                made = world.github.add_repository(name, description=Owner(run_id, None).mark)
                if since:
                    url = made.homepage = world.cloudflare.add_deployment(
                        run_id, files={"index.html": b"Old"}, created_on=then
                    ).url
                    linked = "UPDATE run SET playable_build = ? WHERE id = ? AND published"
                    old.execute(linked, [url, run_id])
        shutil.copytree(FIXTURE, world.settings.data_dir)
        url = SecretStr(request.getfixturevalue("database_url"))
        world.settings = world.settings.model_copy(update={"backend_database_url": url})
        world.start(ingest=False)
        world.factory.tokens["operator"] = world.factory.token("operator-2")
        world.clock.advance(hours=1)
        yield world


def test_what_the_release_left_public_is_removed_and_its_builds_are_renewed(upgraded):
    world = upgraded
    expected = dict.fromkeys(PUBLISHED, "PUBLIC") | dict.fromkeys(PRIVATE, "PRIVATE")
    leaving = dict.fromkeys(["withdrawn", "queued"], "REMOVING")
    assert {run_id: world.visibility(run_id) for run_id in expected} == expected | leaving
    first = world.state("game")["playableBuild"]

    def links():
        [repository] = world.public_repositories("game")
        shown = world.snapshot_runs()["game"].links.playable_build
        # The stored snapshot is from the embedded hosts, until it is first written again.
        in_snapshot = [] if ".localhost" in shown else [shown]
        return [world.state("game")["playableBuild"], repository.homepage, *in_snapshot]

    def check_links():
        assert all(map(world.cloudflare.files_at, links()))

    world.after_job = check_links
    world.work()
    world.pass_days(6)

    settled = expected | {"withdrawn": "WITHDRAWN"}
    assert {run_id: world.visibility(run_id) for run_id in expected} == settled
    assert world.reachable("withdrawn") == world.reachable("queued") == world.worklist() == set()
    [renewed] = world.cloudflare.of_branch("game")
    assert (links(), world.cloudflare.files_at(first)) == ([renewed.alias] * 3, None)
