import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.gallery.paths import PAGE_RUNS, paginate, segment

AWKWARD = [
    *("acme/m-1.5:free", "Acme/M 1.5", "acme/m 1.5", "acme-m-1.5", "模型", "模", "é", "e\u0301"),
    *("m" * 200, "m" * 201, "Run-1", "run-1", "run-1.", "run-1\n", ".", "..", "../x", ".git"),
    *("con", "nul.txt", "index", "index.html", "page_1", "%2e", "a\\b", " "),
]


def is_safe(name):
    return re.fullmatch(r"[a-z0-9]([a-z0-9._-]{0,78}[a-z0-9])?", name) and ".." not in name


def test_awkward_names_get_safe_folders_that_differ():
    folders = [segment(name) for name in AWKWARD]
    folders += [segment(folder) for folder in folders if "_" in folder]

    assert all(map(is_safe, folders))
    assert len(set(folders)) == len(folders)
    assert {"con", "nul.txt", "index", "index.html", "page_1"}.isdisjoint(folders)


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_name_gets_a_safe_folder_of_its_own(name):
    assert is_safe(segment(name))
    assert segment(name) != segment(name.swapcase()) or name == name.swapcase()


def test_a_plain_name_is_its_own_folder():
    assert segment("7c1e04aa-52d0-4b7e") == "7c1e04aa-52d0-4b7e"
    assert segment("v1.10.0") == "v1.10.0"


@pytest.mark.parametrize("count", [0, 1, PAGE_RUNS, 2 * PAGE_RUNS - 1, 2 * PAGE_RUNS, 250])
def test_following_older_shows_every_run_once_newest_first(count):
    pages = {page.path: page for page in paginate("runs/", range(count))}

    seen, newer, path = [], None, "runs/"
    while path:
        page = pages.pop(path)
        assert page.newer == newer
        assert len(page.runs) < 2 * PAGE_RUNS
        seen += page.runs
        newer, path = path, page.older

    assert (seen, pages) == (list(range(count))[::-1], {})
