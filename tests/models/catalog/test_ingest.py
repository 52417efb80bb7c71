import json
import shutil
from functools import partial

import pytest

from models.catalog.ingest import ingest_catalog
from models.formats.lockfile import LOCKFILE
from models.stores.buckets import StoreError
from models.tables.catalog import (
    BoardEntry,
    Case,
    CaseVersion,
    ReferenceBuild,
    ReferenceSheet,
    Variant,
)
from models.tables.publishing import SnapshotChange
from models.tables.reviews import Review
from models.tables.runs import Run
from tests.support.catalog import GAME, write_version
from tests.support.together import together

HEAVIER = GAME.replace('"Points are counted"\nweight = 2', '"Points are counted"\nweight = 8')
ERRATUM = """
[[erratum]]
id = "unclear"
title = "The tally was not specified"
body = "It leaves the score."
review = "tally"
exclude_from_score = true
"""


@pytest.fixture
def ingest(cabinet):
    return partial(ingest_catalog, cabinet)


def weights(factory):
    return {row.slug: row.total_weight for row in factory.rows(Variant) if row.case_slug == "rally"}


def test_an_ingest_that_finds_nothing_new_changes_nothing(factory, ingest):
    factory.published()
    before = len(factory.rows(SnapshotChange))

    assert ingest().versions == 5
    assert len(factory.rows(SnapshotChange)) == before


def test_a_bad_manifest_is_reported_and_its_version_kept(factory, ingest, checkout):
    write_version(checkout, "rally", "name = ")
    write_version(checkout, "other", GAME.replace('"rally"', '"other"'))

    [problem] = ingest().problems

    assert problem.startswith("test-cases/rally/v1.0.0/test-case.toml")
    assert {"rally", "other"} <= {case.slug for case in factory.rows(Case)}


def test_a_version_outlives_its_folder_only_with_runs(factory, ingest, checkout):
    run_id = factory.report()
    for slug in ("rally", "gem"):
        shutil.rmtree(checkout / "test-cases" / slug)

    report = ingest()

    assert (report.problems, len(report.notes)) == ([], 1)
    assert report.notes[0].startswith("The checkout no longer has rally.")
    assert {row.slug for row in factory.rows(Case)} == {"rally", "ledger", "skirmish", "sieve"}
    factory.review(run_id)
    assert factory.run(run_id).score == 1


def test_a_missing_checkout_prunes_nothing(factory, ingest, checkout):
    shutil.rmtree(checkout)

    assert "TCAB_BACKEND_CHECKOUT" in ingest().problems[0]
    assert len(factory.rows(CaseVersion)) == 5


def test_a_checklist_may_change_until_its_version_has_a_review(factory, ingest, checkout):
    run_id = factory.report()
    write_version(checkout, "rally", HEAVIER)
    assert (ingest().problems, weights(factory)) == ([], {"base": 10, "duel": 12})
    factory.review(run_id, fail=["tally"])

    write_version(checkout, "rally", GAME.replace('name = "Rally"', 'name = "Renamed"'))
    problems = ingest().problems

    assert len(problems) == 2
    assert all("weights" in each and "test-cases/rally/v1.0.0" in each for each in problems)
    assert (weights(factory), factory.run(run_id).score) == ({"base": 10, "duel": 12}, 0.2)
    assert factory.row(Case, "rally").name == "Renamed"


def test_a_reviewed_checklist_may_be_reworded(factory, ingest, checkout):
    run_id = factory.published()
    write_version(checkout, "rally", GAME.replace("The ball is served", "Serving works"))

    assert ingest().problems == []
    assert (
        factory.row(Variant, factory.run(run_id).variant_id).rubric.points[0].title
        == "Serving works"
    )


def test_a_type_may_change_until_a_run_is_published(factory, ingest, checkout):
    manifest = 'slug = "sieve"\nname = "Sieve"\ntype = "{}"\n[[variant]]\nslug = "base"\n'
    run_id = factory.report(case="sieve")
    write_version(checkout, "sieve", manifest.format("end-to-end"))
    assert (ingest().problems, factory.run(run_id).ready) == ([], False)
    factory.published(case="sieve", state="hung")

    write_version(checkout, "sieve", manifest.format("performance"))

    assert "its type" in ingest().problems[0]
    assert not factory.run(run_id).ready


def test_an_erratum_rescores_reviews_runs_and_board_together(factory, ingest, checkout):
    run_id = factory.published(model="a", fail=["tally"])
    factory.published(model="b", fail=["serve"])
    errata = checkout / "test-cases/rally/v1.0.0/errata.toml"

    def figures():
        [review] = [each for each in factory.rows(Review) if each.run_id == run_id]
        board = {row.model_id: (row.rank, row.score) for row in factory.rows(BoardEntry)}
        return review.score, factory.run(run_id).score, board

    before, marks = figures(), len(factory.rows(SnapshotChange))
    errata.write_text(ERRATUM)
    assert ingest().problems == []

    assert figures() == (1, 1, {"a": (1, 1), "b": (2, 0.5)})
    assert run_id in [change.subject for change in factory.rows(SnapshotChange)[marks:]]
    errata.unlink()
    ingest()
    assert figures() == before == (0.5, 0.5, {"a": (2, 0.5), "b": (1, 0.75)})


def test_runs_reported_during_ingests_all_find_their_case(factory, ingest, checkout):
    factory.token("driver")
    write_version(checkout, "rally", GAME, "v2.0.0")

    def report_some():
        for _ in range(4):
            factory.report(version="v2.0.0", files=None)

    together([ingest, ingest, report_some, report_some, report_some])

    assert [run.variant_id is not None for run in factory.rows(Run)] == [True] * 12


def test_reference_builds_follow_the_lockfile_for_this_environment(factory, ingest, checkout):
    lockfile = checkout / LOCKFILE

    def stored(**local):
        if local:
            elsewhere = {"rally": {"v1.0.0": {"base": "https://staging.example"}}}
            here = {"rally": {"v1.0.0": local}, "absent": {"v1.0.0": {"base": "https://a.example"}}}
            lockfile.write_text(json.dumps({"local": here, "staging": elsewhere}))
        problems = ingest().problems
        rows = factory.rows(ReferenceBuild)
        return {row.variant: row.url for row in rows if row.slug == "rally"}, len(problems)

    both = {"base": "https://1.example", "duel": "https://2.example"}
    assert stored(**both) == (both, 0)
    assert stored(duel="https://3.example") == ({"duel": "https://3.example"}, 0)
    lockfile.write_text("{ torn")
    assert stored() == ({"duel": "https://3.example"}, 1)
    lockfile.unlink()
    assert stored() == ({"duel": "https://3.example"}, 0)


def test_reference_sheets_follow_the_bucket_unless_it_cannot_be_listed(
    factory, ingest, monkeypatch
):
    bucket, prefix = factory.cabinet.public, "media/references/gem/v1.0.0/base/frames/"
    for name in ("0.png", "10.png", "2.png", "3.actions.json", "x.png"):
        bucket.put(prefix + name, b"", content_type="image/png")
    ingest()
    assert [row.frames for row in factory.rows(ReferenceSheet)] == [(0, 2, 10)]
    bucket.delete([stored.key for stored in bucket.list(prefix)])

    def fail(_):
        raise StoreError("No answer.")

    with monkeypatch.context() as patch:
        patch.setattr(bucket, "list", fail)
        assert "No answer." in ingest().problems[0]
    assert len(factory.rows(ReferenceSheet)) == 1
    ingest()
    assert factory.rows(ReferenceSheet) == []
