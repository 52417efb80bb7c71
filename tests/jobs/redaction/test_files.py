import base64
import gzip
import io
import tracemalloc
from random import Random

import pytest

from jobs.redaction.scrubber import Fate, FileVerdict, Scrubber
from jobs.redaction.streams import CHUNK_BYTES
from models.common.limits import MIB
from models.rules.reports import MARKER
from tests.support.file_formats import (
    ALL,
    CONTAINERS,
    PACKED,
    TEXTS,
    gzipped,
    text,
    uri,
)
from tests.support.keys import ALNUM, KEY, SCRUBBER, VALUE, draw, release

either_secret = pytest.mark.parametrize("secret", [KEY, VALUE], ids=["shaped", "known"])


@pytest.mark.parametrize("name", ALL)
def test_clean_file_keeps_its_bytes(tmp_path, name):
    content = ALL[name](text("sk-wave-rect-stretch-delay").encode())

    assert release(tmp_path, name, content) == (FileVerdict(name, Fate.CLEAN), content)


@either_secret
@pytest.mark.parametrize("name", CONTAINERS)
def test_container_with_a_key_is_withheld(tmp_path, name, secret):
    verdict, _ = release(tmp_path, name, CONTAINERS[name](text(secret).encode()))

    assert verdict.fate is Fate.WITHHELD
    assert "holds a key" in verdict.reason
    assert list(tmp_path.iterdir()) == []


@either_secret
@pytest.mark.parametrize("name", TEXTS)
def test_text_changes_only_in_its_key(tmp_path, name, secret):
    verdict, released = release(tmp_path, name, TEXTS[name](text(secret).encode()))

    assert released == TEXTS[name](text(MARKER).encode())
    assert (verdict.fate, verdict.count) == (Fate.REDACTED, 1)


@pytest.mark.parametrize("name", PACKED)
def test_compressed_text_is_rewritten(tmp_path, name):
    pack, unpack = PACKED[name]
    padding = "tick();\n" * 100_000

    _, released = release(tmp_path, name, pack((text(KEY) + padding).encode()))

    assert unpack(released).decode() == text(MARKER) + padding


def test_gzip_header_loses_its_key(tmp_path):
    buffer = io.BytesIO()
    with gzip.GzipFile(KEY, "wb", fileobj=buffer, mtime=0) as file:
        file.write(b"level one")

    _, released = release(tmp_path, "a.gz", buffer.getvalue())

    assert KEY.encode() not in released
    assert gzip.decompress(released) == b"level one"


def test_wrapped_data_uri_is_read_across_its_lines(tmp_path):
    lines = base64.encodebytes(text(KEY).encode()).strip()

    _, released = release(tmp_path, "a.svg", b'url("data:text/plain;base64,' + lines + b'")')

    assert released == uri(text(MARKER).encode())


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "a.bz2", "a.xz", "a.js.br", "a.7z"])
def test_archive_that_cannot_be_opened_is_withheld(tmp_path, name):
    content = ALL.get(name, lambda data: b"7z\xbc\xaf\x27\x1c" + data)(draw(ALNUM, 900).encode())

    verdict, released = release(tmp_path, name, content[:-30])

    assert (verdict.reason, released) == ("it is an archive that cannot be opened", None)


def test_bomb_and_endless_nesting_are_withheld(tmp_path):
    nested = b"text"
    for _ in range(20):
        nested = gzipped(nested)

    assert "unpacks" in release(tmp_path, "a.gz", gzipped(gzipped(bytes(MIB)) * 4000))[0].reason
    assert "nested" in release(tmp_path, "b.gz", nested)[0].reason


@pytest.mark.slow
@pytest.mark.parametrize("secret", [KEY, VALUE, "sk-" + draw(ALNUM, 40_000)], ids=range(3))
def test_key_is_found_across_a_chunk_boundary(tmp_path, secret):
    for offset in range(CHUNK_BYTES - 55, CHUNK_BYTES + 3):
        before, after = b" " * offset, b" " * 20_000

        _, released = release(tmp_path, "a.js", before + secret.encode() + after)

        assert released.strip() == MARKER.encode(), offset
        assert len(released) == offset + len(MARKER) + len(after), offset


@pytest.mark.slow
def test_huge_data_uri_is_rewritten_in_little_memory(tmp_path):
    filler = b"tick(); " * (3 * MIB)
    (tmp_path / "in.js").write_bytes(uri(filler + KEY.encode()))

    tracemalloc.start()
    with (tmp_path / "in.js").open("rb") as source:
        SCRUBBER.scrub_file("in.js", source, tmp_path / "out.js")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 12 * MIB
    assert (tmp_path / "out.js").read_bytes() == uri(filler + MARKER.encode())


@pytest.mark.parametrize("encode", [bytes, base64.b64encode, base64.urlsafe_b64encode])
def test_random_data_is_kept(tmp_path, encode):
    content = encode(Random(0).randbytes(4 * MIB))

    assert release(tmp_path, "a.bin", content)[0].fate is Fate.CLEAN


def test_tree_keeps_modes_and_leaves_out_links_and_keyed_paths(tmp_path):
    source, target = tmp_path / "in", tmp_path / "out"
    (source / KEY).mkdir(parents=True)
    (source / KEY / "a.txt").write_text("clean")
    (source / "run.sh").write_text(f"echo {VALUE}")
    (source / "run.sh").chmod(0o755)
    (source / "link").symlink_to(source / "run.sh")
    (source / "loop").symlink_to(source)

    verdicts = Scrubber.from_environment({"GH_TOKEN": VALUE}).scrub_tree(source, target)

    assert verdicts == [
        FileVerdict("run.sh", Fate.REDACTED, ("environment:GH_TOKEN",), 1),
        FileVerdict(f"{MARKER}/a.txt", Fate.WITHHELD, ("sk-key",), 1, "its path holds a key"),
    ]
    assert [path.name for path in target.iterdir()] == ["run.sh"]
    assert (target / "run.sh").stat().st_mode & 0o100
