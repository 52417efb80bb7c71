"""What later revisions of the catalog hold is taken or named, and a case has several names."""

import pytest

from models.catalog.ingest import ingest_catalog
from models.formats.catalog import read_catalog
from models.reviews.queue import claim_next_run
from tests.support.catalog import GAME, write_version

RENAMED = GAME.replace('"rally"', '"volley"')


@pytest.mark.parametrize(
    ("table", "chosen"),
    [('{ flat = "a", none = "b" }', "b"), ('{ flat = "a", deep = "b" }', "a"), ("{}", None)],
)
def test_a_reference_may_be_a_table_of_engines(tmp_path, table, chosen):
    variant = f'[[variant]]\nslug = "base"\nreference_implementation = {table}'
    write_version(tmp_path, "maze", f'name = "Maze"\n{variant}')

    [case] = read_catalog(tmp_path).cases

    assert case.variants[0].reference_implementation == chosen


@pytest.mark.parametrize("database", ["sqlite"])
def test_game_jams_are_named_and_do_not_fail_the_command(tcab, checkout):
    jams = ["test-cases/stray/v1.0.0/game-jam.toml", "game-jams/tiny/v1.0.0/game-jam.toml"]
    for jam in jams:
        (checkout / jam).parent.mkdir(parents=True)
        (checkout / jam).write_text('name = "Jam"')

    ran = tcab("ingest", "--json")

    assert [line.partition(":")[0] for line in ran.json["problems"]] == jams
    assert ran.json["passedOver"] == ran.json["problems"]


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("how", ["in place", "in a new version", "with its folder"])
def test_a_renamed_slug_is_named_for_as_long_as_it_has_runs(cabinet, factory, checkout, how):
    factory.report(files=None)
    write_version(checkout, "rally", RENAMED, "v2.0.0" if how == "in a new version" else "v1.0.0")
    if how == "with its folder":
        (checkout / "test-cases/rally").rename(checkout / "test-cases/volley")

    first, again = ingest_catalog(cabinet), ingest_catalog(cabinet)

    [line] = first.problems
    assert "the slug is now volley, and the runs of rally (1) stay under that slug" in line
    assert again.passed_over == [line]


def test_a_broken_manifest_is_not_taken_for_a_rename(cabinet, factory, checkout):
    factory.report(files=None)
    write_version(checkout, "rally", "name = ")

    report = ingest_catalog(cabinet)

    assert (len(report.faults), report.passed_over, report.notes) == (1, [], [])


@pytest.mark.slow
def test_a_folders_name_stands_for_its_slug_in_any_letter_case(tcab, api, factory, checkout):
    (checkout / "test-cases/rally").rename(checkout / "test-cases/Carom")
    # A slug wins over a folder of the same name.
    (checkout / "test-cases/sieve").rename(checkout / "test-cases/RALLY")
    tcab("ingest")
    run_id = factory.published()

    for name in ("carom", "CAROM", "Rally"):
        assert tcab("leaderboard", name, "--json").json[0]["slug"] == "rally"
        assert [run["id"] for run in tcab("runs", "--case", name, "--json").json] == [run_id]
        assert api.http.get(f"/test-cases/{name}/versions/v1.0.0").json()["slug"] == "rally"
        assert claim_next_run(factory.db, by=factory.caller(), case_slug=name) == run_id
    assert "rally v1.0.0 duel" in tcab("leaderboard", "carom", "--variant", "x", status=1).err
    listed = api.http.get("/test-cases").json()["testCases"]
    assert [case["slug"] for case in listed] == ["gem", "ledger", "rally", "sieve", "skirmish"]
    assert listed[2]["versions"][0]["folderName"] == "carom"

    stray = factory.report(case="carom", files=None)

    assert [run["id"] for run in tcab("runs", "--case", "Carom", "--json").json] == [stray]
    assert "the runs of carom (1) stay under that slug" in tcab("ingest").err
