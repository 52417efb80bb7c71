"""Trees as people pack them: on macOS and Windows, with links, and with their git."""

import io
import tarfile

import pytest

from models.common.refusals import TooLarge
from models.formats.git_index import write_index
from models.stores.folder_bucket import FolderBucket
from models.stores.tree_media import list_tree_media
from models.stores.trees import Tree, store_tree
from tests.support.archives import file, link, tar
from tests.support.runs import GAME_FILES, make_tar


@pytest.fixture
def store(tmp_path):
    bucket = FolderBucket(tmp_path / "bucket")

    def store(archive):
        stored = store_tree(bucket, io.BytesIO(archive))
        assert Tree.open(bucket, stored.key).listing == stored.listing
        return stored

    return store


def implementation(files=(), links=()):
    return tar(
        *(file(f"implementation/{name}", data) for name, data in dict(files).items()),
        *(link(f"implementation/{name}", target) for name, target in dict(links).items()),
    )


CLUTTER = ["._run1", "run1/.DS_Store", "run1/implementation/._shot.png", "__MACOSX/run1/a"]


@pytest.mark.parametrize(
    "files",
    [
        dict.fromkeys(CLUTTER, "") | {f"run1/{path}": data for path, data in GAME_FILES.items()},
        {path.replace("/", "\\"): data for path, data in GAME_FILES.items()},
        {"run1\\": ""} | {"run1/" + p.replace("/", "\\"): data for p, data in GAME_FILES.items()},
    ],
    ids=["macOS", "Windows", "mixed"],
)
def test_a_tar_from_any_system_gives_the_clean_tars_tree(store, files):
    clean, stored = store(make_tar(GAME_FILES)), store(make_tar(files))

    assert (stored.digest, stored.paths, stored.dropped) == (clean.digest, clean.paths, ())
    assert ("implementation/._shot.png" in "".join(stored.notes.upload)) == ("._run1" in files)


def test_only_the_runs_own_index_says_what_is_tracked(store):
    files = {"run1/implementation/a": "", "run1/implementation/sub/b": ""}
    files["run1/implementation/.git/index"] = write_index(["a", "gone", "../events.jsonl"])
    files["run1/implementation/sub/.git/index"] = write_index(["b", "sub/b"])

    stored = store(make_tar(files | {"run1/events.jsonl": ""}))

    assert stored.listing.tracked == {"implementation/a"}
    assert not [path for path in stored.paths if ".git" in path]


def test_tracked_files_that_were_not_sent_are_named(store):
    absent = [f"node_modules/p/{number:02}.js" for number in range(12)]
    index = write_index([*absent, "a", "module", ".DS_Store", "leaves"])
    files = {".git/index": index} | dict.fromkeys(["a", "module/b", ".DS_Store"], b"")

    note = store(implementation(files, {"leaves": "/"})).notes.upload[0]

    named = ", ".join(f"implementation/{name}" for name in absent[:10])
    assert note.endswith(f"not in the repository either: {named} and 2 more.")


def test_a_damaged_index_is_named_and_the_tree_is_kept(store):
    stored = store(implementation({"a": b"", ".git/index": write_index(["a"])[:-1]}))

    assert stored.listing.tracked == set()
    assert "index was not read, since it is damaged" in stored.notes.upload[0]


@pytest.mark.parametrize(
    ("target", "outcome"),
    [
        ("../a", "implementation/a"),
        ("./../to-art/b", "implementation/art/b"),
        ("../to-art/../a", "implementation/a"),
        ("..\\art\\", "implementation/art"),
        ("..", "implementation"),
        ("../../raw.jsonl", "leads out"),
        ("../../implementation/a", "leads out"),
        ("../to-top/../raw.jsonl", "leads out"),
        ("/implementation/a", "leads out"),
        ("../.git/config", "to nothing"),
        ("missing", "to nothing"),
        ("link", "circle"),
        ("", "no target"),
    ],
)
def test_a_link_is_kept_only_if_it_ends_inside_the_implementation(store, target, outcome):
    links = {"to-art": "art", "to-top": ".", "src/link": target}

    stored = store(implementation({"a": b"", "art/b": b"", ".git/config": b""}, links))

    path = "implementation/src/link"
    assert stored.listing.links.get(path) == outcome or outcome in dict(stored.dropped)[path]


def test_a_later_entry_replaces_a_link_or_a_file(store):
    a, b, c = (f"implementation/{name}" for name in "abc")

    stored = store(
        tar(file(a), link(b, "a"), file(b), file(c), link(c, "a"), link(a, a, tarfile.LNKTYPE))
    )

    assert (stored.paths, stored.listing.links) == ((a, b), {c: a})


def test_a_build_gets_copies_of_released_files_alone_and_the_digest_covers_them(store):
    files = {".gitignore": b"dist\n.env\n*.bin", ".git/index": write_index(["art/kept.bin"])}
    files |= dict.fromkeys(["dist/index.html", "art/a", "art/kept.bin", "art/.env", ".env"], b"")
    links = {"dist/art": "../art", "dist/env": "../.env", "dist/home.html": "index.html"}

    stored = store(implementation(files, links))

    assert list(stored.listing.build.files) == ["art/a", "art/kept.bin", "home.html", "index.html"]
    assert [path for path, _ in stored.dropped] == [
        f"implementation/dist/{n}" for n in ("art", "env")
    ]
    assert "implementation/dist/env" in stored.notes.build[0]
    plain = store(implementation(files)).digest
    assert stored.digest != plain == store(implementation(files, {"other": "art"})).digest


def test_the_builds_folder_may_be_a_link_and_a_circle_in_it_ends(store):
    stored = store(implementation({"site/index.html": b""}, {"out": "site", "site/again": "."}))

    assert stored.listing.build_root == "implementation/out"
    assert list(stored.listing.build.files) == ["again/index.html", "index.html"]


def test_a_composed_name_takes_the_place_of_no_file_or_folder(store):
    names = ["e\u0301", "\u00e9", "a\u0301", "\u00e1/x", "o\u0301/x", "\u00f3", "u\u0301/x"]

    build = store(implementation({f"dist/{name}": b"" for name in names})).listing.build

    own = {name: f"implementation/dist/{name}" for name in names}
    assert build.files == own | {"\u00fa/x": own["u\u0301/x"]}


def test_media_are_found_through_links_to_released_files_and_by_their_usual_spelling(store):
    files = dict.fromkeys(["art/a.png", "art/e\u0301.png", "out/v__\u0061\u0301.png", ".env"], b"")
    links = {"to-a.png": "art/a.png", "to-art": "art", "to-env": ".env"}
    links[".tcab/validation"] = "../out"
    dests = ["to-a.png", "to-art/a.png", "art/\u00e9.png", "to-art/\u00e9.png", "to-env"]
    proofs = [{"id": f"p{number}", "dest": dest} for number, dest in enumerate(dests)]
    listing = store(implementation(files | {".gitignore": b".env"}, links)).listing

    media = list_tree_media({"validation": {"proofs": proofs}}, listing, None)

    assert [(each.name, each.path.removeprefix("implementation/")) for each in media] == [
        ("p0.png", "art/a.png"),
        ("p1.png", "art/a.png"),
        ("p2.png", "art/e\u0301.png"),
        ("p3.png", "art/e\u0301.png"),
        ("v__\u00e1.png", "out/v__a\u0301.png"),
    ]


def test_links_that_multiply_a_build_are_refused(store, monkeypatch):
    monkeypatch.setattr("models.common.limits.TREE_FILES", 1000)

    with pytest.raises(TooLarge, match="links in its build"):
        store(implementation({"dist/a": b""}, {f"dist/{n}": "." for n in range(30)}))


def test_links_that_give_too_many_paths_are_refused(store, monkeypatch):
    monkeypatch.setattr("models.common.limits.ALIAS_PATH_BYTES", 500)

    with pytest.raises(TooLarge, match="paths that links give"):
        store(implementation({"a": b""}, {str(n): "." for n in range(30)}))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"functions/math.js": b""}, "server code: functions/math.js"),
        ({"lib/node_modules/a.js": b""}, "does not serve this name: lib/node_modules/a.js"),
        ({"app.js.br": b""}, "app.js.br only in compressed form"),
        ({"b/game.js.gz": b"", "index.html": b'url + "/game.js.gz"'}, "asks for b/game.js.gz"),
        ({"a.cjs": b"", "index.html": b"<script src=a.cjs>"}, "no browser runs that"),
        ({"index.html": b"<script src=node_modules/a.js>"}, "asks for node_modules/a.js."),
        ({"index.html": b'{"three": "../node_modules/t.js"}'}, "asks for node_modules/t.js."),
        ({"_headers": b"/*\n  Cross-Origin-Embedder-Policy: require-corp"}, "SharedArrayBuffer"),
    ],
)
def test_what_keeps_a_build_from_playing_is_noted(store, files, words):
    sound = {"index.html": b'<script src="a.js">', "a.js": b"", "a.js.gz": b"", "map.json.gz": b""}

    sound["bundle.html"] = b'// node_modules/a.js\n({"node_modules/a.js"() {}})'

    def notes(files):
        return store(implementation({f"dist/{name}": files[name] for name in files})).notes.build

    assert notes(sound) == ()
    assert words in notes(sound | files)[-1]
