import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from models.common.refusals import InvalidInput
from models.formats.lockfile import LOCKFILE, read_reference_builds, record_reference_build
from tests.support.sample_files import as_editors_save

URL = "https://maze.example"
BUILDS = {
    "prod": {"maze": {"v1": {"base": URL}}},
    "staging": {"maze": {"v1": {"base": "https://staging.example"}}},
}


def canonical(builds):
    return json.dumps(builds, indent=2, sort_keys=True) + "\n"


@pytest.fixture
def lockfile(tmp_path):
    (tmp_path / LOCKFILE).parent.mkdir()
    return tmp_path / LOCKFILE


def test_a_missing_file_differs_from_an_environment_without_builds(tmp_path, lockfile):
    assert read_reference_builds(tmp_path, "prod") is None
    lockfile.write_text(canonical(BUILDS))
    assert read_reference_builds(tmp_path, "local") == {}


@as_editors_save
def test_only_the_environments_own_urls_are_read(tmp_path, lockfile, save):
    lockfile.write_bytes(save(canonical(BUILDS)))

    assert read_reference_builds(tmp_path, "prod") == {("maze", "v1", "base"): URL}


def test_keys_match_in_any_letter_case(tmp_path, lockfile):
    lockfile.write_text('{"Prod": {"MAZE ": {"v1": {"Base": "https://old.example"}}}}')

    record_reference_build(tmp_path, "prod", "maze", "v1", "base", URL)

    assert read_reference_builds(tmp_path, "prod") == {("maze", "v1", "base"): URL}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (URL, "javascript:alert(1)", ":5: 'base' must be an http(s) URL"),
        (f'"{URL}"', "null", ":5: 'base' must be an http(s) URL"),
        ('"prod"', '"production"', ":2: 'production' is not 'prod'; did you mean that?"),
        ('"staging"', '"PROD"', ":9: 'PROD' is given twice"),
        (
            '"v1": {',
            '"v0": [], "v1": {',
            ":4: 'v0' must hold an object with a key for each variant",
        ),
    ],
)
def test_a_wrong_entry_is_refused_with_its_line(tmp_path, lockfile, old, new, fault):
    lockfile.write_text(canonical(BUILDS).replace(old, new))

    with pytest.raises(InvalidInput, match=re.escape(f"{LOCKFILE}{fault}")):
        read_reference_builds(tmp_path, "prod")


@pytest.mark.parametrize("damaged", [b"", b"<<<<<<< HEAD\n{}", b'{"prod": []}', b'{"\xe9": 1}'])
def test_a_damaged_file_is_never_overwritten(tmp_path, lockfile, damaged):
    lockfile.write_bytes(damaged)

    with pytest.raises(InvalidInput, match=LOCKFILE.name):
        record_reference_build(tmp_path, "prod", "maze", "v1", "base", URL)

    assert lockfile.read_bytes() == damaged


def test_simultaneous_writers_all_land_in_sorted_order_and_leave_nothing_else(tmp_path, lockfile):
    keys = [(e, s, v, b) for e in ("staging", "prod") for s in "bac" for v in "21" for b in "yx"]
    expected = {}
    for env, slug, version, variant in keys:
        expected.setdefault(env, {}).setdefault(slug, {}).setdefault(version, {})[variant] = URL

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: record_reference_build(tmp_path, *key, URL), keys))

    assert lockfile.read_text() == canonical(expected)
    assert list(lockfile.parent.iterdir()) == [lockfile]


def test_an_edit_keeps_every_other_byte_and_the_files_mode(tmp_path, lockfile):
    head = '\ufeff{\r\n\t"z": {"caf\\u00e9" : "é"},\r\n\t"prod": {"maze": {"v1": {"base" :  '
    lockfile.write_bytes(f'{head}"https://old.example"}}}}}}\r\n}}'.encode())
    lockfile.chmod(0o640)

    record_reference_build(tmp_path, "prod", "maze", "v1", "base", URL)

    assert lockfile.read_bytes() == f'{head}"{URL}"}}}}}}\r\n}}'.encode()
    assert lockfile.stat().st_mode & 0o777 == 0o640


def test_a_new_entry_follows_the_files_indent_and_line_ends(tmp_path, lockfile):
    def saved(builds):
        return json.dumps(builds, indent="\t").replace("\n", "\r\n").encode("utf-8-sig")

    lockfile.write_bytes(saved({"prod": {}, "staging": BUILDS["staging"]}))

    record_reference_build(tmp_path, "prod", "maze", "v1", "base", URL)

    assert lockfile.read_bytes() == saved(BUILDS)
