import io
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image

from app.gallery.build import build_gallery
from app.gallery.output import BuildCounts
from models.catalog.ingest import ingest_catalog
from models.common.refusals import Conflict
from models.snapshot.reader import Snapshot
from tests.support.catalog import GAME, write_version
from tests.support.gallery import links_in, read_table, site_files
from tests.support.released import read_folder
from tests.support.snapshot_changes import PNG, neighbours, with_proofs, withdraw
from tests.support.snapshots import sync_snapshot

pytestmark = pytest.mark.slow


def identities(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_ino, path.stat().st_mtime_ns)
        for path in files
    }


def mentions(folder, run_id):
    named = [path for path in folder.rglob("*") if run_id in path.name]
    return named + [path for path, data in read_folder(folder).items() if run_id.encode() in data]


def test_a_rebuild_of_the_same_snapshot_touches_nothing(factory, build, out):
    factory.published(**with_proofs({"a.png": PNG}))
    build()
    before = identities(out)

    assert build() == BuildCounts(written=0, removed=0)
    assert identities(out) == before


def test_a_publish_reads_one_run_and_leaves_old_pages_alone(
    factory, cabinet, build, out, short_pages
):
    for number in range(8):
        factory.published(f"old-{number}", case="ledger", model="one")
    factory.published("other", case="rally", model="two")
    build()
    before = identities(out)
    factory.published("newest", case="ledger", model="one")
    sync_snapshot(cabinet)
    fetch = Mock(wraps=cabinet.public.stream)

    build_gallery(Snapshot(fetch), out)

    changed = {path for path, now in identities(out).items() if now != before.get(path)}
    pages = {path.removesuffix("index.html") for path in changed if path.endswith(".html")}
    assert pages == {
        *(
            "",
            "cases/",
            "data/",
            "models/",
            "runs/",
            "runs/newest/",
            "runs/page_3/",
            "runs/page_4/",
        ),
        *("cases/ledger/", "cases/ledger/v1.0.0/base/", "cases/ledger/v1.0.0/base/runs/"),
        *("cases/ledger/v1.0.0/base/items/", "cases/ledger/v1.0.0/base/models/one/"),
        *("models/one/", "models/one/runs/", "models/two/", "compare/"),
        *(
            page + switched
            for page in ("standings/", "cases/ledger/v1.0.0/base/")
            for switched in ("by-harness/", "failures-as-zero/", "by-harness/failures-as-zero/")
        ),
    }
    read = [cabinet.public.read(call.args[0]) for call in fetch.call_args_list]
    assert sum(b'"publishedAt"' in document for document in read) == 2, "Its own, and its shard."


def test_a_withdrawn_run_is_named_by_no_file(factory, build, out, short_pages):
    gone, neighbour = neighbours(2)
    factory.published(gone, model="only/here", **with_proofs({"a.png": PNG}))
    for run_id in [neighbour, None, None, None, None]:
        factory.published(run_id)
    build()
    assert len(mentions(out, gone)) > 5

    withdraw(factory, gone)
    build()

    assert mentions(out, gone) == mentions(out, "only-here") == []
    assert PNG not in site_files(out).values()
    assert (out / "runs" / neighbour / "index.html").exists()


def test_large_tables_come_in_parts_and_a_publish_rewrites_the_last(
    factory, build, out, monkeypatch
):
    monkeypatch.setattr("app.gallery.downloads.PART_BYTES", 600)
    run_ids = [factory.published() for _ in range(3)]
    build()
    before = identities(out)
    run_ids.append(factory.published())

    build()

    parts = [read_table(out / f"data/runs-{number}.csv") for number in (1, 2)]
    assert [[row["id"] for row in part] for part in parts] == [run_ids[:2], run_ids[2:]]
    assert identities(out)["data/runs-1.csv"] == before["data/runs-1.csv"]
    assert not (out / "data/runs.csv").exists()


def test_a_writeup_that_was_replaced_is_in_no_file(factory, build, out):
    run_id = factory.published()
    factory.review(run_id, writeup="taken-back " * 2000)
    build()
    assert "data/reviews.csv" in mentions(out, "taken-back")

    factory.review(run_id)
    build()

    assert mentions(out, "taken-back") == []


def test_heavy_covers_are_shrunk_only_for_the_runs_that_are_met_first(
    factory, build, out, tmp_path, monkeypatch
):
    for name in ("PAGE_RUNS", "_LATEST_RUNS_SHOWN"):
        monkeypatch.setattr(f"app.gallery.build.{name}", 1)
    Image.effect_noise((900, 300), 50).save(file := io.BytesIO(), "PNG")
    heavy = file.getvalue()
    factory.published("old", fail=["tally"], **with_proofs({"a.png": heavy}))
    build()
    assert Image.open(out / "runs/old/cover.webp").size == (640, 213)
    assert "./runs/old/cover.webp" in links_in((out / "index.html").read_bytes())

    factory.published("damaged", **with_proofs({"a.png": heavy[:-999]}))
    factory.published("light", **with_proofs({"a.png": PNG}))
    build()

    assert read_folder(out / "runs/damaged")["cover.webp"] == heavy[:-999]
    assert list(out.glob("runs/*/cover.webp")) == [out / "runs/damaged/cover.webp"]
    build(tmp_path / "fresh")
    assert site_files(out) == site_files(tmp_path / "fresh")


def test_rebuilding_gives_what_a_first_build_gives(
    factory, cabinet, checkout, build, out, tmp_path, short_pages
):
    first, second, *_ = [factory.published(**with_proofs({"a.png": PNG})) for _ in range(5)]

    def catalog(manifest, version):
        write_version(checkout, "rally", manifest, version)
        assert ingest_catalog(cabinet).problems == []

    changes = [
        lambda: factory.review(second, by="reviewer-2", fail=["serve"]),
        lambda: catalog(GAME.replace('"Rally"', '"Renamed"'), "v1.0.0"),
        lambda: catalog(GAME, "v2.0.0"),
        lambda: factory.published(model="other", state="hung"),
        lambda: withdraw(factory, first),
    ]
    build()
    for step, change in enumerate(changes):
        before = site_files(out)
        change()
        build()
        build(tmp_path / f"fresh-{step}")
        assert before != site_files(out) == site_files(tmp_path / f"fresh-{step}")


def test_files_of_others_are_kept(factory, build, out):
    run_id = factory.published()
    out.mkdir()
    (out / "CNAME").write_text("mine")
    build()
    (out / "runs" / run_id / "notes.txt").write_text("mine too")

    withdraw(factory, run_id)
    build()

    assert (out / "CNAME").read_text() == "mine"
    assert read_folder(out / "runs" / run_id) == {"notes.txt": b"mine too"}


def test_a_file_of_others_in_the_way_is_named_and_kept(factory, build, out):
    factory.published()
    out.mkdir()
    (out / "index.html").write_text("mine")

    for _ in range(2):
        with pytest.raises(Conflict, match=r"site/index\.html was not written by the gallery"):
            build()

    assert (out / "index.html").read_text() == "mine"


def test_deleted_files_come_back(factory, build, out):
    factory.published(**with_proofs({"a.png": PNG}))
    build()
    whole = site_files(out)
    for path in [*out.glob("media/**/*.png"), out / "static/icon.svg"]:
        path.unlink()

    assert build().written == 2
    assert site_files(out) == whole


@pytest.mark.parametrize("moves", [1, 3, 8])
def test_a_build_that_died_leaves_nothing_behind(factory, build, out, tmp_path, monkeypatch, moves):
    factory.published()
    build()
    run_id = factory.published(**with_proofs({"a.png": PNG}))
    snapshot = sync_snapshot(factory.cabinet)
    countdown, replace = iter(range(moves - 1)), Path.replace

    def replace_and_die(source, target):
        replace(source, target)
        if next(countdown, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Path, "replace", replace_and_die)
        build_gallery(snapshot, out)
    withdraw(factory, run_id)
    build()

    build(tmp_path / "fresh")
    assert site_files(out) == site_files(tmp_path / "fresh")
    assert mentions(out, run_id) == []
