import os

import pytest

from models.common import limits
from models.formats.catalog import read_catalog
from tests.support.sample_files import MANIFEST, write_version

FOLDER = "test-cases/maze/v1.0.0"
ITEM = '[[review_item]]\nid = "walls"\nweight = 1\n'
ERRATUM = '[[erratum]]\nid = "e1"\ntitle = "T"\nbody = "B"\n'


def only_problem(checkout, folder=FOLDER):
    """Return the problem, having checked that it costs one version and no more."""
    write_version(checkout, folder="maze/v9.0.0")
    catalog = read_catalog(checkout)
    assert [case.version for case in catalog.cases] == ["v9.0.0"]
    assert catalog.unreadable == {folder}
    [problem] = catalog.problems
    assert problem.isprintable()
    return problem.removeprefix(f"{folder}/")


@pytest.mark.parametrize(
    ("addition", "problem"),
    [
        ("type = end-to-end", "4: not valid TOML at column 8 of 'type = end-to-end'"),
        ('type = "perfomance"', "4: type: 'perfomance' is not known; did you mean 'performance'?"),
        ('summary = "a\\u0000"', "4: summary: must not hold a NUL"),
        ('description = "../v2/a.md"', "4: description: '../v2/a.md' must be a relative path"),
        ('changelog = "/notes.md"', "4: changelog: '/notes.md' must be a relative path"),
        ('Name = "Other"', " 'name' is given twice"),
        (ITEM.replace("1", "0"), "6: review_item[0].weight: must be greater than 0, not 0"),
        (ITEM.replace("1", "true"), "6: review_item[0].weight: must be a number, not true"),
        (ITEM.replace("1", "1.5"), "6: review_item[0].weight: must be a valid integer"),
        (ITEM.replace("weight", "wieght"), "4: review_item[0].weight: is missing (is 'wieght'"),
        (ITEM.replace("item", "items"), "4: review_items: is not read; did you mean 'review_item'"),
        (ITEM.replace("walls", "a:b"), "5: review_item[0].id: 'a:b' holds a colon"),
        (ITEM + ITEM.replace("walls", "Walls"), "8: review_item[1].id: 'Walls' is declared twice"),
        (ITEM + 'domain = "overal"', "7: review_item[0].domain: 'overal' is not declared; did"),
        (
            ITEM + 'sub_items = [{ id = "a" }]\n' + ITEM.replace("walls", "walls.a"),
            "9: review_item[1].id: 'walls.a' is declared twice",
        ),
        (
            ITEM
            + 'text = """\n[[review_item]]\n"""\n'
            + '[[review_item.sub_item]]\nid = "a"\n' * 2,
            "13: review_item[0].sub_item[1].id: 'walls.a' is declared twice",
        ),
        (ITEM + "[review]\nformat = 2", "4: review_item: cannot be mixed"),
        ("[review]\nformat = 3", "5: review.format: 3 is not known; use one of 1, 2"),
        (
            '[[sheet.sequence]]\nslug = "a"\nframes = [4]\nfps = 1',
            "6: sheet.sequence[0].frames: the sheet has no frame 4",
        ),
        ('[[variant]]\nslug = "base"', "5: variant[0].slug: 'base' is declared twice"),
        pytest.param("a = " + "[" * 5000, " is nested too deeply", id="deep"),
        pytest.param("#" * limits.MANIFEST_BYTES, " is larger than", id="large"),
    ],
)
def test_a_bad_manifest_is_reported_with_its_line(tmp_path, addition, problem):
    write_version(tmp_path, MANIFEST + addition)

    assert only_problem(tmp_path).startswith(f"test-case.toml:{problem}")


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("variants/base.toml", 'slug = "a b"', "1: slug: 'a b' is not letters and digits"),
        ("variants/base.toml", 'slug = "a"\n' + ITEM, "3: review_item[0].id: 'walls' is declared"),
        ("variants/base.toml", b'slug = "a"\nname = "caf\xe9"', "2: this is not UTF-8"),
        ("about.md", "one\ntwo\0", "2: a NUL character"),
        (
            "errata.toml",
            ERRATUM + 'review = "wall"',
            "5: erratum[0].review: 'wall' is not declared",
        ),
        (
            "errata.toml",
            ERRATUM + 'variant = "bse"',
            "5: erratum[0].variant: 'bse' is not declared",
        ),
        ("errata.toml", ERRATUM + "exclude_from_score = true", "5: erratum[0].exclude_from_score"),
        ("errata.toml", ERRATUM * 2, "6: erratum[1].id: 'e1' is declared twice"),
    ],
)
def test_a_fault_in_another_file_names_that_file(tmp_path, name, content, problem):
    write_version(tmp_path, MANIFEST + 'description = "about.md"\n' + ITEM, files={name: content})

    assert only_problem(tmp_path).startswith(f"{name}:{problem}")


def test_all_wrong_values_of_a_file_are_in_its_one_line(tmp_path):
    write_version(tmp_path, MANIFEST + 'type = "x"\nexperimental = "maybe"')

    problem = only_problem(tmp_path)

    assert "toml:4: type" in problem
    assert "toml:5: experimental" in problem


def test_a_missing_variant_file_gets_the_nearest_one(tmp_path):
    write_version(tmp_path, MANIFEST.replace("base", "bsae"))

    assert only_problem(tmp_path).endswith("did you mean 'variants/base.toml'?")


@pytest.mark.parametrize("name", ["about.md", "variants/base.toml", "errata.toml"])
def test_a_link_out_of_the_version_is_not_followed(tmp_path, name):
    (tmp_path / "outside").write_text('slug = "base"')
    link = write_version(tmp_path, MANIFEST + 'description = "about.md"') / name
    link.unlink(missing_ok=True)
    link.symlink_to(tmp_path / "outside")

    assert "links to outside the version's folder" in only_problem(tmp_path)


def test_a_linked_folder_is_reported_rather_than_passed_over(tmp_path):
    (tmp_path / "test-cases").mkdir()
    (tmp_path / "test-cases/again").symlink_to(".")

    assert "is a link to a folder" in only_problem(tmp_path, "test-cases/again")


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(write_version(tmp_path) / "errata.toml")

    assert only_problem(tmp_path) == "errata.toml: is not a file"


@pytest.mark.parametrize("folder", ["maze/v1.0.0 - Copy", "loose"])
def test_a_manifest_outside_a_version_folder_is_reported(tmp_path, folder):
    write_version(tmp_path, folder=folder)

    assert "path must be like" in only_problem(tmp_path, f"test-cases/{folder}")


def test_a_copy_that_kept_its_slug_does_not_displace_the_original(tmp_path):
    write_version(tmp_path, folder="a-copy/v9.0.0")

    problem = only_problem(tmp_path, "test-cases/a-copy/v9.0.0")

    assert "maze v9.0.0 is already declared in test-cases/maze/v9.0.0" in problem


def test_dots_in_strings_and_comments_are_no_keys(tmp_path):
    row = "x." * 2 * limits.MANIFEST_KEY_PARTS
    prose = f"a = '''\n{row}'''\nb = [\"\"\"\n{row}\"\"\"\", '{row}']  # {row}\n"
    write_version(tmp_path, MANIFEST + prose)

    assert read_catalog(tmp_path).problems == []
