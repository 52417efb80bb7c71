import gzip
import hashlib
import io
import os
import subprocess
import tarfile
import tempfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.common import limits
from models.common.refusals import TooLarge
from models.stores.buckets import MissingObject, StoreError
from models.stores.folder_bucket import FolderBucket
from models.stores.tar_reader import BadArchive
from models.stores.trees import Tree, delete_tree, store_tree, tree_objects
from tests.support.archives import file, link, tar
from tests.support.reading import read_stored
from tests.support.runs import make_tar

FILES = {"README.md": b"# Game", "empty": b"", f"src/{'long ' * 30}/模型 é.js": b"x" * 700}
fuzz = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.fixture
def folder(tmp_path):
    return FolderBucket(tmp_path / "bucket")


def store(bucket, archive):
    return store_tree(bucket, io.BytesIO(archive))


def contents(bucket, stored):
    tree = Tree.open(bucket, stored.key)
    return {path: read_stored(tree, path) for path in tree.files}


def test_a_tar_of_the_runs_folder_gives_the_tree_of_its_contents(folder):
    files = {"run-record.json": b"{}", "implementation/dist/index.html": b"<p>"}

    stored = store(folder, make_tar({f"./run-1/{path}": data for path, data in files.items()}))

    assert contents(folder, stored) == files
    assert stored.digest == store(folder, make_tar(files)).digest


@pytest.mark.parametrize(
    "paths",
    [
        ["implementation/run-record.json", "implementation/implementation/a.js"],
        ["a/implementation/a.js", "events.jsonl"],
        ["src/a.js"],
    ],
)
def test_no_other_top_folder_is_taken_off(folder, paths):
    assert store(folder, make_tar(dict.fromkeys(paths, b""))).paths == tuple(sorted(paths))


def test_a_tree_reads_back_until_it_is_deleted(bucket):
    stored = store(bucket, gzip.compress(make_tar(FILES)))
    tree = Tree.open(bucket, stored.key)

    assert contents(bucket, stored) == FILES
    assert (stored.file_count, stored.size, stored.paths) == (3, 706, tuple(sorted(FILES)))
    assert tree.files["README.md"].sha256 == hashlib.sha256(b"# Game").hexdigest()
    assert b"".join(tree.stream("README.md", 2, 99)) == b"Game"
    assert {found.key for found in bucket.list("")} == set(tree_objects(stored.key))

    delete_tree(bucket, stored.key)

    assert list(bucket.list("")) == []
    with pytest.raises(MissingObject):
        Tree.open(bucket, stored.key)


def test_a_local_file_seeks_within_its_own_bytes(bucket):
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("inner", "found")
    files = {"a": b"before", "b.zip": zipped.getvalue(), "c": b"after"}

    with Tree.open(bucket, store(bucket, make_tar(files)).key).local() as tree:
        assert {path: tree.open(path).read() for path in tree.files} == files
        assert tree.open("a").read(100) == b"before"
        assert zipfile.ZipFile(tree.open("b.zip")).read("inner") == b"found"


def test_the_tar_command_is_understood(folder, tmp_path):
    run = tmp_path / "run"
    for path, data in (FILES | {"game/.git/config": b"[core]"}).items():
        (run / path).parent.mkdir(parents=True, exist_ok=True)
        (run / path).write_bytes(data)
    (run / "README.md").chmod(0o755)
    (run / "copy.js").hardlink_to(run / max(FILES))
    command = ["tar", "-czf", "-", "."]

    stored = store(folder, subprocess.check_output(command, cwd=run))

    assert contents(folder, stored) == FILES | {"copy.js": b"x" * 700}
    files = Tree.open(folder, stored.key).files
    assert [path for path, entry in files.items() if entry.executable] == ["README.md"]


def test_a_source_may_yield_one_byte_at_a_time(folder):
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(1)

    stored = store_tree(folder, Trickle(gzip.compress(make_tar(FILES))))

    assert contents(folder, stored) == FILES


def test_the_digest_covers_paths_and_bytes_alone(folder):
    def digest(*members):
        return store(folder, tar(*members)).digest

    plain = digest(file("a", b"1"), file("b", b"2"))

    assert plain == digest(file("./b", b"2", mtime=9, mode=0o755), link("l", "a"), file("a", b"1"))
    assert plain != digest(file("a", b"2"), file("b", b"1"))
    assert plain != digest(file("a", b"1"), file("c", b"2"))


def test_what_is_no_usable_file_is_dropped_and_reported(folder):
    archive = tar(
        file("kept", b"old"),
        file("kept", b"new"),
        link("inside", "kept"),
        link("outside", "../../elsewhere"),
        link("dangling", "../elsewhere", tarfile.LNKTYPE),
        file("pipe", type=tarfile.FIFOTYPE),
        file("caf\udce9", b"latin"),
        file("n" * 256),
        file("module/.GIT", b"gitdir: elsewhere"),
    )

    stored = store(folder, archive)

    assert contents(folder, stored) == {"kept": b"new"}
    assert dict(stored.dropped) == {
        "inside": "symbolic link outside implementation/",
        "outside": "symbolic link outside implementation/",
        "dangling": "hard link to a file that is not in the tree",
        "pipe": "not a regular file",
        "caf\\xe9": "name is not UTF-8",
        "n" * 256: "no file system takes this name",
    }


WHOLE = tar(file("a", b"1"), file("b", b"2"))
REFUSED = {
    "parent": (tar(file("ok"), file("dist/../../x")), "leads out"),
    "absolute": (tar(file("/x")), "leads out"),
    "backslash": (tar(file("..\\x")), "leads out"),
    "folder": (tar(file("../x", type=tarfile.DIRTYPE)), "leads out"),
    "clash": (tar(file("a/b"), file("a.txt"), file("a")), "'a' is both a file and the folder"),
    "sparse": (tar(file("a", pax_headers={"GNU.sparse.size": "9"})), "sparse"),
    "nothing": (b"", "ends early"),
    "no tar": (b"not a tar " * 200, "not a whole tar"),
    "cut in a file": (WHOLE[:512], "ends early"),
    "cut between files": (WHOLE[:1024], "ends early"),
    "cut before the end marker": (WHOLE[:2048], "ends early"),
    "blanked header": (WHOLE[:1024] + bytes(512) + WHOLE[1536:], "data follows"),
    "cut gzip": (gzip.compress(WHOLE)[:-3], "not a whole tar"),
    "gzip checksum": (gzip.compress(WHOLE)[:-8] + bytes(8), "CRC"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_archive_is_refused_and_leaves_nothing(folder, case):
    archive, cause = REFUSED[case]

    with pytest.raises(BadArchive, match=cause):
        store(folder, archive)

    assert list(folder.list("")) == []


@pytest.mark.parametrize(
    ("limit", "value", "archive"),
    [
        ("UPLOAD_BYTES", 1000, WHOLE),
        ("UNPACKED_BYTES", 20_000, gzip.compress(tar(file("zeros", bytes(30_000))))),
        ("UNPACKED_BYTES", 20_000, gzip.compress(WHOLE + bytes(30_000))),
        ("UNPACKED_BYTES", 20_000, tar(file("a", bytes(15_000)), link("b", "a", tarfile.LNKTYPE))),
        ("TREE_FILES", 1, WHOLE),
        ("TAR_HEADERS", 1, tar(file(".git/a"), file(".git/b"))),
        ("PATH_BYTES", 100, make_tar(FILES)),
        ("TREE_PATH_BYTES", 100, make_tar(FILES)),
        ("TAR_EXTENDED_BYTES", 100, make_tar(FILES)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_archive_past_a_limit_is_too_large(folder, monkeypatch, limit, value, archive):
    store(folder, archive)
    monkeypatch.setattr(limits, limit, value)

    with pytest.raises(TooLarge):
        store(folder, archive)


@pytest.mark.parametrize("kind", [tarfile.REGTYPE, tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME])
def test_a_huge_size_is_refused_from_its_header(folder, kind):
    info, _ = file("huge", size=7 * limits.GIB, type=kind)

    with pytest.raises(TooLarge):
        store(folder, info.tobuf())


def test_memory_does_not_grow_with_a_files_size(folder):
    archive = gzip.compress(tar(file("big", bytes(32 * limits.MIB))), compresslevel=1)

    tracemalloc.start()
    stored = store(folder, archive)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert stored.size == 32 * limits.MIB
    assert peak < 4 * limits.MIB


def test_a_damaged_pack_is_never_read_as_a_shorter_file(folder):
    tree = Tree.open(folder, store(folder, tar(file("a", b"whole"))).key)
    os.truncate(folder.root / tree_objects(tree.key)[0], 2)

    with pytest.raises(StoreError, match="cut short"):
        read_stored(tree, "a")
    with pytest.raises(StoreError, match="cut short"), tree.local():
        pass


names = st.text(st.characters(codec="utf-8", exclude_characters="\0/\\."), min_size=1, max_size=50)
paths = st.lists(names, min_size=1, max_size=3).map(lambda parts: "/".join(parts) + ".js")


@fuzz
@given(
    files=st.dictionaries(paths, st.binary(max_size=600), max_size=4),
    format=st.sampled_from([tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]),
)
def test_any_files_read_back_as_packed(files, format):
    archive = tar(*(file(path, data) for path, data in files.items()), format=format)

    with tempfile.TemporaryDirectory() as root:
        bucket = FolderBucket(Path(root))
        assert contents(bucket, store(bucket, archive)) == files


SEED = tar(*(file(*item) for item in FILES.items()), link("l", "empty", tarfile.LNKTYPE))[:5120]


@pytest.mark.slow
@settings(fuzz, max_examples=300)
@given(
    edits=st.lists(st.tuples(st.integers(0, len(SEED) - 1), st.integers(0, 255)), max_size=8),
    compressed=st.booleans(),
)
def test_a_damaged_archive_is_stored_whole_or_refused(edits, compressed):
    archive = bytearray(gzip.compress(SEED, mtime=0) if compressed else SEED)
    for position, value in edits:
        archive[position % len(archive)] = value
    if not compressed:
        mend_checksums(archive)

    with tempfile.TemporaryDirectory() as root:
        bucket = FolderBucket(Path(root))
        try:
            stored = store(bucket, archive)
        except (BadArchive, TooLarge):
            assert list(bucket.list("")) == []
        else:
            assert sum(map(len, contents(bucket, stored).values())) == stored.size
            assert not any({"", ".", ".."} & set(path.split("/")) for path in stored.paths)


def mend_checksums(archive: bytearray) -> None:
    """Let damage to a header get past its checksum."""
    for start in range(0, len(SEED), 512):
        if SEED[start + 257 : start + 262] == b"ustar":
            archive[start + 148 : start + 156] = b" " * 8
            archive[start + 148 : start + 155] = b"%06o\0" % sum(archive[start : start + 512])
