import pytest

from tests.support.gallery import links_in, site_files
from tests.support.snapshot_changes import PNG, with_proofs
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving

pytestmark = pytest.mark.slow


@pytest.fixture
def snapshot_folder(factory, cabinet):
    factory.published(**with_proofs({"a.png": PNG}))
    sync_snapshot(cabinet)
    return cabinet.settings.public_dir / "snapshot"


def test_the_configured_snapshot_a_folder_and_a_url_give_one_site(
    command, working_dir, snapshot_folder
):
    with serving(snapshot_folder.parent) as url:
        sources = [[], ["--snapshot", str(snapshot_folder)], ["--snapshot", f"{url}snapshot"]]
        ran = [command("gallery", "build", f"{n}/site", *each) for n, each in enumerate(sources)]

    first, second, third = (site_files(working_dir / f"{n}/site") for n in range(3))
    assert first == second == third
    assert PNG in first.values()
    assert f"1 run: {len(first)} files written, 0 removed." in ran[0].out
    again = command("gallery", "build", "0/site", "--json").json
    assert again == {"folder": "0/site", "runs": 1, "written": 0, "removed": 0, "loopbackLinks": 0}
    assert ran[0].err == ""


def test_links_that_work_on_this_machine_alone_are_counted(command, factory, cabinet):
    for links in [
        {"source_repo": "source:game", "playable_build": "build:game"},
        {"source_repo": "https://code.example.org/game"},
    ]:
        run_id = factory.report()
        factory.review(run_id)
        factory.mark_published(run_id, **links)
    sync_snapshot(cabinet)

    first = command("gallery", "build", "site", "--media-url", "http://localhost:1/")
    again = command("gallery", "build", "site", "--media-url", "http://localhost:1/", "--json")

    assert "dead for everybody else: 2 of 3." in first.err
    assert "Nobody else can load the media" in first.err
    assert (again.err, again.json["loopbackLinks"]) == (first.err, 2)


def test_a_missing_snapshot_is_named_and_nothing_is_written(command, working_dir):
    ran = command("gallery", "build", "site", "--snapshot", "nowhere", status=1)

    assert "at nowhere cannot be read. index.json: is missing" in ran.err
    assert "`tcab serve`" in command("gallery", "build", "site", status=1).err
    assert list(working_dir.iterdir()) == []


def test_a_damaged_ledger_is_explained(command, working_dir, snapshot_folder):
    (working_dir / "site/.gallery").mkdir(parents=True)
    (working_dir / "site/.gallery/ledger.sqlite3").write_text("no database" * 100)

    ran = command("gallery", "build", "site", status=1)

    assert "Build in a new folder" in ran.err


@pytest.mark.parametrize(
    ("public_url", "options", "is_linked"),
    [
        ("https://snapshot.example.org/a", [], True),
        ("", ["--media-url", "https://snapshot.example.org/a/"], True),
        ("https://snapshot.example.org/a", ["--copy-media"], False),
        ("https://me:word@snapshot.example.org/a", [], False),
    ],
)
def test_media_with_a_public_url_is_linked_and_not_copied(
    command, working_dir, snapshot_folder, monkeypatch, public_url, options, is_linked
):
    command("gallery", "build", "site")
    monkeypatch.setenv("TCAB_SNAPSHOT_PUBLIC_URL", public_url)

    command("gallery", "build", "site", *options)

    files, base = site_files(working_dir / "site"), "https://snapshot.example.org/a/"
    [picture] = snapshot_folder.glob("media/**/*.png")
    link = base + picture.relative_to(snapshot_folder).as_posix()
    assert (PNG not in files.values(), link in links_in(files["index.html"])) == (is_linked,) * 2


def test_a_media_url_that_is_no_web_address_is_refused(command, working_dir, snapshot_folder):
    ran = command("gallery", "build", "site", "--media-url", "snapshot.example.org", status=1)

    assert "--media-url" in ran.err
    assert list(working_dir.iterdir()) == []
