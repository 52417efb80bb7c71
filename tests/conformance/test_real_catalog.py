"""The readers against The Test Cabinet's own manifests and lockfile."""

import json
import re
import shutil

import pytest

from models.common.enums import CaseType
from models.formats.catalog import read_catalog
from models.formats.lockfile import LOCKFILE, read_reference_builds, record_reference_build


@pytest.fixture
def cases(shared):
    catalog = read_catalog(shared / "real")
    assert catalog.problems == []
    return {(case.slug, case.version): case for case in catalog.cases}


def totals(case):
    return {variant.slug: variant.rubric.total_weight for variant in case.variants}


def test_every_manifest_is_taken(shared, cases):
    assert len(cases) == len(list((shared / "real").rglob("test-case.toml")))


def test_both_checklist_formats_reach_their_totals(cases):
    assert totals(cases["pong", "v1.1.1"]) == {"base": 16, "multi": 20, "gyre": 17}
    assert totals(cases["cascade", "v2.0.0"]) == {"draw-three": 45, "draw-one": 45}


def test_the_older_layout_joins_the_case_that_has_its_slug(cases):
    older = cases["pong", "v1.0.0"]

    assert totals(older) == {"base": 0, "frenzy": 0, "multi": 0}
    assert [domain.id for domain in older.variants[0].rubric.domains] == ["overall"]


def test_asset_and_performance_cases(cases):
    sprite, sheet, voxel, engine = (
        cases[slug, "v1.0.0"] for slug in ("foray-nest", "coin-spin", "sunfront-aegis", "lattice")
    )

    assert (sprite.profile.asset_kind, sprite.profile.frames) == ("sprite", (0,))
    assert (sheet.tool.binary, sheet.profile.frames) == ("draw-sheet", (0, 1, 2, 3, 4, 5))
    assert (voxel.profile.asset_kind, len(voxel.variants)) == ("voxel-animation", 3)
    assert (engine.test_type, engine.variants[0].rubric.domains) == (CaseType.PERFORMANCE, ())
    assert totals(cases["lattice-source", "v1.0.0"]) == {"base": 14}


def test_rebuilding_the_lockfile_entry_by_entry_gives_its_bytes(shared, tmp_path):
    original = (shared / "real" / LOCKFILE).read_bytes()
    (tmp_path / LOCKFILE).parent.mkdir()

    for env in json.loads(original):
        for key, url in reversed(read_reference_builds(shared / "real", env).items()):
            record_reference_build(tmp_path, env, *key, url)

    assert (tmp_path / LOCKFILE).read_bytes() == original


def test_the_real_cases_are_the_same_with_the_keys_of_later_revisions(shared, cases, tmp_path):
    checkout = shutil.copytree(shared / "real", tmp_path / "real", copy_function=shutil.copyfile)
    tables = 0
    for path in checkout.rglob("*.toml"):
        text, found = re.subn(
            r"(?m)^(reference_implementation = )(.*)",
            r'\1{ simple-2d = "engines/simple-2d", none = \2 }',
            path.read_text(),
        )
        tables += found
        text = re.sub(r"(?m)^weight = .*", '\\g<0>\ndomains = ["a"]\nfailure_cap = "broken"', text)
        if path.name == "test-case.toml":
            later = '[[engine]]\nslug = "simple-2d"\n[workspaces]\nnone = "w"\n[toolchain]\na = "b"'
            text = f'engines = ["none", "simple-2d"]\n{text}\n{later}'
        path.write_text(text)

    catalog = read_catalog(checkout)

    assert (tables, catalog.problems, catalog.cases) == (6, [], list(cases.values()))
