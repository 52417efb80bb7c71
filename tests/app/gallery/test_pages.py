import hashlib
import json
from urllib.parse import unquote, urljoin

import pytest

from app.gallery.build import build_gallery
from app.gallery.paths import model_path, run_path, segment
from models.catalog.ingest import ingest_catalog
from models.config.links import reference_frames_prefix
from models.formats.lockfile import LOCKFILE
from models.snapshot.documents import RunDocument, RunLinks
from models.snapshot.reader import BrokenSnapshot, Snapshot
from tests.support.catalog import CASE_OF_TYPE, GAME, write_group, write_version
from tests.support.gallery import links_in, site_files, words_in
from tests.support.snapshot_changes import PNG, with_proofs
from tests.support.snapshots import sync_snapshot

pytestmark = pytest.mark.slow

MODELS = ["acme/m-1.5:free", "Acme/M 1.5", "acme/m 1.5", "模型", "m" * 200]
FRAMES = reference_frames_prefix("gem", "v1.0.0", "base")


def crawl(files):
    """The files that links lead to from the front page, with the gallery under a sub-path."""
    root = "https://host.invalid/some/where/"
    reached = ["index.html"]
    for page in (path for path in reached if path.endswith(".html")):
        for link in links_in(files[page]):
            url = unquote(urljoin(root + page, link).partition("#")[0].partition("?")[0])
            path = url.removeprefix(root) + ("index.html" if url.endswith("/") else "")
            assert path in files, f"{page} links to {link}"
            if path not in reached:
                reached.append(path)
    return set(reached)


def put_frames(cabinet, image):
    cabinet.public.put(f"{FRAMES}0.png", image, content_type="image/png")
    cabinet.public.put(f"{FRAMES}0.actions.json", b"[]", content_type="application/json")


def test_every_link_works_under_a_sub_path_and_every_page_has_one(
    factory, cabinet, build, out, short_pages
):
    runs = [factory.published(model=model, **with_proofs({"a b.png": PNG})) for model in MODELS]
    runs += [factory.published(case=case) for case in CASE_OF_TYPE.values()]
    runs += [factory.published(state=state) for state in ("hung", "catastrophic", "timed_out")]
    runs += [
        factory.published("Run-1"),
        factory.published("run-1"),
        factory.published("index.html"),
    ]
    put_frames(cabinet, PNG)
    write_group(cabinet.settings.backend_checkout, "games", ["rally"])
    ingest_catalog(cabinet)

    build()

    files = site_files(out)
    unreached = {path for path in files.keys() - crawl(files) if not path.startswith("static/")}
    # The comparison's script fetches a file for each model.
    fetched = {f"compare/{segment(model)}.json" for model in (*MODELS, "sample/one")}
    assert unreached == {"404.html", *fetched}
    assert all(path == path.lower() for path in files if not path.startswith("static/"))
    for run_id in runs:
        assert f">{run_id}<" in files[f"{run_path(run_id)}index.html"].decode()
    for model in MODELS:
        assert f"<title>{model} ·" in files[f"{model_path(model)}index.html"].decode()


def test_an_empty_snapshot_gives_a_whole_site(build, out):
    build()

    files = site_files(out)
    assert "cases/rally/v1.0.0/duel/about/index.html" in crawl(files)
    assert b"Nothing is published yet" in files["index.html"]


def test_an_unpublished_run_is_nowhere(factory, build, out):
    factory.published()
    private = factory.report(model="private/model")
    factory.review(private)

    build()

    assert not any(private.encode() in data for data in site_files(out).values())


def test_a_case_shows_the_best_run_of_each_model_in_the_boards_order(factory, build, out):
    factory.published("weak-only", model="weak", fail=["tally"])
    factory.published("strong-best", model="strong")
    factory.published("strong-worst", model="strong", fail=["serve"])
    factory.published("failed", model="strong", state="timed_out")

    build()

    links = links_in((out / "cases/rally/index.html").read_bytes())
    shown = [link.split("/")[-2] for link in links if link.startswith("../../runs/")]
    assert shown == ["runs", "strong-best", "weak-only"]


def test_a_case_opens_with_its_newest_board_that_has_runs(factory, cabinet, checkout, build, out):
    for version in ("v2.0.0", "v3.0.0"):
        write_version(checkout, "rally", GAME, version)
    ingest_catalog(cabinet)
    factory.published(model="old")
    build()
    for state in ("completed", "hung"):
        factory.published(model="new", version="v2.0.0", variant="duel", state=state)

    build()

    case, cards = (words_in(out / f"cases/{at}index.html") for at in ("rally/", ""))
    assert "See 2 runs" in case
    assert "1 of 1 new" in case
    assert "Rally 2 runs" in cards
    assert "1 of 1 new" in cards


def test_the_pickers_keep_the_open_tab_where_there_is_one(cabinet, checkout, build, out):
    builds = {"local": {"rally": {"v1.0.0": {"base": "https://reference.invalid/"}}}}
    (checkout / LOCKFILE).write_text(json.dumps(builds))
    ingest_catalog(cabinet)

    build()

    for tab, wanted in {"about": "duel/about/", "reference": "duel/"}.items():
        links = links_in((out / f"cases/rally/v1.0.0/base/{tab}/index.html").read_bytes())
        assert [link.partition("v1.0.0/")[2] for link in links if "duel" in link] == [wanted]


def test_a_reference_build_is_framed_at_once_with_no_caveat(cabinet, checkout, build, out):
    builds = {"local": {"rally": {"v1.0.0": {"base": "https://reference.invalid/"}}}}
    (checkout / LOCKFILE).write_text(json.dumps(builds))
    ingest_catalog(cabinet)

    build()

    page = (out / "cases/rally/v1.0.0/base/reference/index.html").read_text()
    assert '<iframe src="https://reference.invalid/"' in page.partition("</template>")[2]
    assert "unedited" not in page.lower()
    assert not (out / "cases/rally/v1.0.0/duel/reference").exists()


def test_a_reference_that_was_redrawn_or_removed_is_followed(cabinet, build, out):
    copy = out / "cases/gem/v1.0.0/base/reference/0.png"
    put_frames(cabinet, PNG)
    ingest_catalog(cabinet)
    build()

    put_frames(cabinet, PNG + b"redrawn")
    build()
    assert copy.read_bytes() == PNG + b"redrawn"

    cabinet.public.delete([f"{FRAMES}0.png"])
    build()
    assert not copy.parent.exists()


@pytest.mark.parametrize("junk", [None, "text", 2**70, [[]], {"frames": [7], "sequences": 1}])
def test_no_record_stops_a_build(factory, build, out, junk):
    sequences = [{"frames": junk, "fps": 5}, {"frames": [0], "fps": junk, "name": junk}, junk]
    frames = [{"index": junk, "regeneratedImage": "a.png", "previewImage": junk}]
    validation = {
        "asset": {"frames": frames, "sheet": {"sequences": sequences}},
        "voxel": {"parts": [{"name": junk, "mesh": "a.glb"}], "rig": junk},
        "adversarial": junk,
        "debugScripts": junk,
    }
    files = {
        "implementation/a.png": PNG,
        "implementation/a.glb": b"",
        "events.jsonl": '{"type": "\\u0000\\ud800"}\n[1]\n{"torn',
    }
    run_id = factory.published(case="gem", validation=validation, files=files, detail="\0\ud800")

    build()

    assert 'class="viewer-pixels"' in (out / run_path(run_id) / "index.html").read_text()


def test_a_page_shows_fewer_events_where_they_are_long(factory, build, out):
    events = (json.dumps({"type": "command", "output": "word " * 8_000}) + "\n") * 10
    run_id = factory.published(**with_proofs({}, **{"events.jsonl": events}))

    build()

    assert "the first 3 of 10" in words_in(out / run_path(run_id) / "index.html")


def test_a_strangers_snapshot_gets_no_script_into_the_site(factory, cabinet, out):
    script = b"<script>alert(1)</script>"
    digest = hashlib.sha256(script).hexdigest()
    key = f"media/runs/a/{digest}.html"
    cabinet.public.put(key, script, content_type="text/html")
    factory.published(**with_proofs({"a.png": PNG}))
    sync_snapshot(cabinet)

    class Strangers(Snapshot):
        def run(self, entry) -> RunDocument:
            run = super().run(entry)
            stored = {"key": key, "sha256": digest, "size": len(script)}
            links = RunLinks(source_repo="javascript:alert(1)", playable_build="javascript:0")
            proofs = (run.proof_media[0].model_copy(update=stored),)
            return run.model_copy(update={"links": links, "proof_media": proofs})

    build_gallery(Strangers(cabinet.public.stream), out)

    files = site_files(out)
    assert [path[-4:] for path, data in files.items() if data == script] == [".bin"]
    assert not any(b"javascript:" in files[path] for path in files if path.endswith(".html"))


def test_damaged_media_is_named_and_never_copied(factory, cabinet, out):
    factory.published(**with_proofs({"a.png": PNG}))
    snapshot = sync_snapshot(cabinet)
    [proof] = snapshot.run(snapshot.runs()[0]).proof_media
    cabinet.public.put(proof.key, PNG[:-1], content_type="image/png")

    with pytest.raises(BrokenSnapshot, match=proof.key):
        build_gallery(snapshot, out)

    assert list(out.glob("media/**/*.png")) == []


def test_the_standings_and_a_board_have_a_page_for_each_switch(factory, build, out):
    factory.published(model="flaky", harness="one")
    factory.published(model="flaky", harness="two", state="hung")
    factory.published(model="sure", fail=["serve"])

    build()

    def words(path):
        return words_in(out / path / "index.html")

    for plain, switched in [("models", "standings"), ["cases/rally/v1.0.0/base"] * 2]:
        assert "1 of 2 flaky 100%" in words(plain)
        assert "2 of 2 flaky 50%" in words(f"{switched}/failures-as-zero")
        assert "3 of 3 flaky in two 0%" in words(f"{switched}/by-harness/failures-as-zero")
    assert "2 of 2 Cases with a checklist 75%" in words("models/sure").partition("Reliability")[0]


def test_a_row_of_the_standings_leads_to_the_boards_behind_its_score(factory, build, out):
    factory.published(model="some")
    factory.published(model="some", case="sieve")
    factory.published(model="other", variant="duel")

    build()

    assert "../models/some/#score" in links_in(site_files(out)["models/index.html"])
    page = out / "models/some/index.html"
    counted, _, others = words_in(page).partition("behind its score")[2].partition("Other results")
    assert 'id="score"' in page.read_text()
    assert "100%" in counted
    assert "duel · v1.0.0 No published run, so it is estimated" in counted
    assert ("sieve" in counted, "sieve" in others) == (False, True)


def test_pass_rates_say_how_many_models_a_phone_has_to_scroll_to(factory, build, out):
    for model in "abc":
        factory.published(model=model)

    build()

    assert "sideways for all 3 models" in words_in(out / "cases/rally/v1.0.0/base/items/index.html")


def test_standings_of_failures_alone_say_why_nobody_has_a_score(factory, build, out):
    factory.published(state="hung")

    build()

    words = words_in(out / "models/index.html")
    assert "Every published run of these cases failed" in words
    assert "A rank needs" not in words
