import hashlib

import pytest

from models.formats.git_index import BadIndex, read_index_paths, write_index
from tests.support.released import git_index, run_git

NAMES = ["a", "src/" + "long/" * 40 + "é.js", "src/z", *("x" * length for length in range(1, 9))]


@pytest.mark.parametrize(
    ("options", "init"),
    [
        ((), ()),
        (("--skip-worktree", "a"), ()),
        (("--index-version", "4"), ()),
        ((), ("--object-format=sha256",)),
    ],
)
def test_the_indexes_that_git_writes_are_read(tmp_path, options, init):
    assert list(read_index_paths(git_index(tmp_path, NAMES, *options, init=init))) == NAMES


def test_a_split_index_is_refused_with_its_remedy(tmp_path):
    with pytest.raises(BadIndex, match="no-split-index"):
        list(read_index_paths(git_index(tmp_path, NAMES, "--split-index")))


def test_git_reads_a_written_index(tmp_path):
    run_git("init", "--quiet", tmp_path)
    (tmp_path / ".git/index").write_bytes(write_index(NAMES))

    assert run_git("-C", tmp_path, "ls-files", "-z").decode().split("\0")[:-1] == NAMES


def test_an_index_that_is_cut_is_refused_even_with_a_true_checksum():
    body = write_index(NAMES[:3])[:-20]

    for length in range(len(body) - 40):
        with pytest.raises(BadIndex):
            list(read_index_paths(body[:length] + hashlib.sha1(body[:length]).digest()))
