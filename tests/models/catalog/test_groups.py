import shutil

import pytest

from models.catalog.ingest import ingest_catalog
from models.figures.standings import find_groups
from models.formats.groups import read_groups
from tests.support.catalog import write_group


def test_groups_follow_the_checkout_and_a_bad_one_stays_as_it_was(cabinet, checkout):
    def ingest():
        problems = ingest_catalog(cabinet).problems
        with cabinet.db.read() as session:
            return problems, [(group.slug, *group.cases) for group in find_groups(session)]

    gone = write_group(checkout, "art", ["gem"])
    write_group(checkout, "games", ["rally"], "rank = 2")
    write_group(checkout, "tools", ["ledger"], "rank = 1")
    assert ingest() == ([], [("tools", "ledger"), ("games", "rally"), ("art", "gem")])

    shutil.rmtree(gone.parent)
    write_group(checkout, "games", ["raly"])
    write_group(checkout, "tools", ["ledger", "sieve"], "rank = 3")
    [problem], groups = ingest()

    assert problem.startswith("test-case-groups/games/test-case-group.toml")
    assert "did you mean 'rally'?" in problem
    assert groups == [("games", "rally"), ("tools", "ledger", "sieve")]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('slug = "bad"\nname = "Bad"\ncases = ["rally", "Rally"]', "declared twice"),
        ('slug = "bad"\nname = "Bad"\ncases = []', "is empty"),
        ('slug = "good"\nname = "Bad"\ncases = ["rally"]', "its folder's name"),
        ('slug = "bad"\ncases = ["rally"]', "name"),
        ('slug = "bad"\nname = "Bad"\nrank = true\ncases = ["rally"]', "rank"),
        ("slug = ", "not valid TOML"),
        (None, "test-case-group.toml"),
    ],
)
def test_a_bad_group_is_reported_and_the_others_are_taken(tmp_path, text, named):
    write_group(tmp_path, "good", ["rally"])
    path = write_group(tmp_path, "bad", [])
    path.write_text(text) if text else path.unlink()

    found = read_groups(tmp_path, ["rally"])

    [problem] = found.problems
    assert named in problem
    assert [group.slug for group in found.groups] == ["good"]
