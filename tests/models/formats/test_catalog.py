from fractions import Fraction

import pytest

from models.common.enums import CaseType
from models.common.refusals import NotFound
from models.formats.catalog import read_catalog
from models.rules.cases import BuildCommands, Canvas, DrawingTool, Erratum, Proof, SheetSequence
from tests.support.sample_files import MANIFEST, as_editors_save, write_version

CHECKLIST = """
[[domain]]
id = "single-player"

[[review_item]]
id = "walls"
title = "Walls"
weight = 2
domain = "single-player"

[[review_item]]
id = "keys"
weight = 1
sub_items = [{ id = "up", title = "Up" }, { id = "left", weight = 5 }, { id = "down" }]
"""
CATEGORIES = """
[review]
format = 2
[[review.categories]]
id = "moves"
items = [{ id = "walk" }, { id = "run", weight = 3, description = "Hold shift." }]
"""


def only_case(checkout):
    catalog = read_catalog(checkout)
    assert catalog.problems == []
    [case] = catalog.cases
    return case


def weights(variant):
    return {point.id: point.weight for point in variant.rubric.points}


def test_sub_items_share_their_items_weight_exactly(tmp_path):
    write_version(tmp_path, MANIFEST + CHECKLIST)

    [variant] = only_case(tmp_path).variants

    third = Fraction(1, 3)
    assert weights(variant) == {
        "walls": 2,
        "keys.up": third,
        "keys.left": third,
        "keys.down": third,
    }


def test_a_variant_adds_to_its_case(tmp_path):
    variant = """
        slug = "base"
        reference_implementation = './reference\\base/'
        domain = [{ id = "versus", name = "Two players" }]
        proof = [{ id = "title-screen", dest = "proof/title.png" }]
        [[review_item]]
        id = "race"
        weight = 4
        [[review_item.sub_item]]
        id = "start"
    """
    write_version(tmp_path, MANIFEST + CHECKLIST, files={"variants/base.toml": variant})

    [base] = only_case(tmp_path).variants

    assert [domain.name for domain in base.rubric.domains] == ["Single Player", "Two players"]
    assert (base.rubric.total_weight, weights(base)["race.start"]) == (7, 4)
    assert base.proofs == (Proof("title-screen", "Title Screen", "proof/title.png"),)
    assert base.reference_implementation == "reference/base"


def test_a_variant_appends_to_a_category_and_each_point_has_its_own_weight(tmp_path):
    variant = 'slug = "base"\n[[review.categories]]\nid = "moves"\nitems = [{ id = "jump" }]'
    write_version(tmp_path, MANIFEST + CATEGORIES, files={"variants/base.toml": variant})

    [base] = only_case(tmp_path).variants

    assert [item.id for item in base.rubric.checklist] == ["moves"]
    assert weights(base) == {"moves.walk": 1, "moves.run": 3, "moves.jump": 1}
    assert base.rubric.points[1].text == "Hold shift."


def test_the_older_layout_takes_its_slug_from_the_folder(tmp_path):
    manifest = 'name = "Tiles"\n[[variant]]\nslug = "b"\n[[variant]]\nslug = "a"'
    write_version(tmp_path, manifest, folder="2048/v1.0.0")

    case = only_case(tmp_path)

    assert (case.slug, case.test_type, case.build) == ("2048", CaseType.END_TO_END, None)
    assert [variant.slug for variant in case.variants] == ["b", "a"]
    assert [domain.id for domain in case.variants[0].rubric.domains] == ["overall"]


def test_a_performance_case_has_nothing_to_review(tmp_path):
    write_version(tmp_path, MANIFEST + 'type = "performance"\n[build]\nbuild = "make"')

    case = only_case(tmp_path)

    assert (case.variants[0].rubric.domains, case.build) == ((), BuildCommands(None, "make"))


def test_a_sprite_is_frame_zero_and_a_sheet_declares_its_frames(tmp_path):
    sprite = f"""{MANIFEST}
        type = "asset-generation"
        canvas = {{ width = 8, height = 4 }}
        tool = {{ binary = "draw", preview = "a.png" }}
        output = {{ actions = "a.json" }}
    """
    sheet = """
        asset_kind = "sprite-sheet"
        sheet.frame = [{ index = 0 }, { index = 2 }]
        sheet.sequence = [{ slug = "idle", frames = [2, 0], fps = 7.5 }]
    """
    write_version(tmp_path, sprite)
    write_version(tmp_path, sprite + sheet, folder="maze/v2.0.0")

    first, second = read_catalog(tmp_path).cases

    assert (first.profile.asset_kind, first.profile.frames) == ("sprite", (0,))
    assert (first.profile.canvas, first.tool) == (
        Canvas(8, 4),
        DrawingTool("draw", "a.png", "a.json"),
    )
    assert second.profile.frames == (0, 2)
    assert second.profile.sequences == (SheetSequence("idle", "Idle", (2, 0), 7.5),)


def test_a_description_is_read_and_an_absent_changelog_is_no_problem(tmp_path):
    manifest = MANIFEST + 'description = "à propos.md"\nchangelog = "changes.md"'
    write_version(tmp_path, manifest, files={"à propos.md": "\ufeff# Maze\r\nFind the exit."})

    profile = only_case(tmp_path).profile

    assert (profile.description, profile.changelog) == ("# Maze\nFind the exit.", None)


def test_errata_name_items_in_any_letter_case(tmp_path):
    errata = """
        [[erratum]]
        id = "e1"
        title = "Unfair"
        body = "Nobody could pass."
        date = 2026-03-04
        severity = "Major"
        review = "Keys.Up"
        exclude_from_score = true
    """
    write_version(tmp_path, MANIFEST + CHECKLIST, files={"errata.toml": errata})

    assert only_case(tmp_path).profile.errata == (
        Erratum(
            *("e1", "Unfair", "Nobody could pass.", "major", "2026-03-04"),
            review="keys.up",
            exclude_from_score=True,
        ),
    )


def test_folders_of_one_slug_merge_in_version_order_and_others_are_passed_over(tmp_path):
    for folder in ("games/easy/labyrinth/v1.10.0", "maze/v1.9.0", ".attic/maze/v0.1.0"):
        write_version(tmp_path, folder=folder)
    write_version(tmp_path, "not = toml", folder="maze/v1.9.0/workspace/inner/v3.0.0")

    catalog = read_catalog(tmp_path)

    assert catalog.problems == []
    assert [(case.version, case.folder) for case in catalog.cases] == [
        ("v1.9.0", "test-cases/maze/v1.9.0"),
        ("v1.10.0", "test-cases/games/easy/labyrinth/v1.10.0"),
    ]


@as_editors_save
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, save):
    write_version(tmp_path, MANIFEST + CHECKLIST)
    clean = only_case(tmp_path)

    write_version(tmp_path, save(MANIFEST + CHECKLIST))

    assert only_case(tmp_path) == clean


def test_letter_case_spaces_and_quotes_give_the_clean_result(tmp_path):
    write_version(tmp_path, MANIFEST + 'type = "full-stack"\nexperimental = true' + CHECKLIST)
    clean = only_case(tmp_path)
    typed = CHECKLIST.replace("weight = 2", 'Weight = "2"').replace('"walls"', '" walls "')
    typed = typed.replace("[[domain]]", "[[Domain]]").replace('n = "single', 'n = "Single')
    head = MANIFEST.replace('"maze"', '"Maze"') + 'TYPE = " Full-Stack"\nexperimental = "true"'

    write_version(tmp_path, head + typed, files={"variants/base.toml": 'slug = "BASE"'})

    assert only_case(tmp_path) == clean


def test_a_folder_without_test_cases_is_not_a_checkout(tmp_path):
    with pytest.raises(NotFound, match="no test-cases/"):
        read_catalog(tmp_path)
