import re

import pytest

from models.reviews import drafts
from tests.support.runs import GAME_FILES
from tests.support.writeups import WRITEUP


def test_writeup_in_the_working_directory_becomes_the_callers_review(
    tcab, factory, working_dir, api
):
    factory.report("run-1")
    (working_dir / "writeup.md").write_bytes(
        b"\xef\xbb\xbf" + WRITEUP.replace("\n", "\r\n").encode()
    )

    ran = tcab("review", "run-1", by="reviewer-1")

    assert ran.out.splitlines() == [
        "reviewer-1's review of run-1 (revision 1): great, 50%, counted.",
        "The run has 1 counted review: great, 50%.",
    ]
    [review] = api.one('{ run(id: "run-1") { reviews { writeup verdicts { note } } } }')["reviews"]
    assert (review["writeup"], review["verdicts"][-1]["note"]) == ("It plays.", "it stops at nine")


def test_a_review_of_replaced_files_has_to_name_the_new_ones(tcab, factory, working_dir):
    drafts.save_draft(factory.db, factory.report("run-1"), "Half", by=factory.caller())
    factory.upload("run-1", GAME_FILES | {"implementation/README.md": "Changed"})
    (working_dir / "writeup.md").write_text(WRITEUP)

    [digest] = re.findall(r"[0-9a-f]{64}", tcab("review", "run-1", status=1).err)

    assert "counted" in tcab("review", "run-1", "--tree-digest", digest).out


def test_template_is_refused_until_it_is_filled_in(tcab, factory, working_dir):
    factory.report("run-1", variant="duel")
    template = tcab("review", "run-1", "--template", by=None).out
    (working_dir / "mine.md").write_text(template)
    assert "not filled in" in tcab("review", "run-1", "--writeup", "mine.md", status=1).err

    filled = re.sub(r"(?m)^(rating\..*)", r"\1flawless", template)
    (working_dir / "mine.md").write_text(re.sub(r"(?m)^(review\..*)", r"\1pass", filled) + "Good.")

    review = tcab("review", "run-1", "--writeup", "mine.md", "--json").json
    assert (review["rating"], review["score"]) == ("FLAWLESS", 1)


@pytest.mark.parametrize(
    ("fields", "writeup", "by", "told"),
    [
        ({}, None, "reviewer", "INVALID_INPUT: writeup.md: cannot be read"),
        ({}, WRITEUP.replace("great", "graet"), "reviewer", "writeup.md:2: 'graet'"),
        ({}, WRITEUP.replace("review.serve", "#"), "reviewer", "  - missing verdict: serve"),
        ({}, WRITEUP, "driver", "FORBIDDEN"),
        ({"case": "sieve"}, None, "reviewer", "NOT_REVIEWABLE"),
        ({"case": "unreleased"}, WRITEUP, "reviewer", "CASE_UNKNOWN"),
    ],
    ids=["absent", "misspelt", "incomplete", "driver", "performance", "unknown case"],
)
def test_refusal_names_its_cause_and_stores_nothing(
    tcab, factory, working_dir, fields, writeup, by, told
):
    factory.report("run-1", **fields)
    if writeup:
        (working_dir / "writeup.md").write_text(writeup)

    ran = tcab("review", "run-1", by=by, status=1)

    assert told in ran.err
    assert (ran.out, factory.run("run-1").review_count) == ("", 0)


def test_review_is_retracted_or_excluded_and_restored(tcab, factory):
    factory.review(factory.report("run-1"), by="reviewer")
    steps = [
        ("reviewer", ["retract-review", "--reason", "Played the wrong build."], "retracted", 0),
        ("reviewer", ["restore-review"], "counted", 1),
        ("operator", ["exclude-review", "--reviewer", "reviewer", "--reason", "?"], "excluded", 0),
        ("operator", ["restore-review", "--reviewer", "reviewer"], "counted", 1),
    ]

    for by, arguments, standing, count in steps:
        assert f", {standing}." in tcab(*arguments, "run-1", by=by).out
        assert factory.run("run-1").review_count == count
