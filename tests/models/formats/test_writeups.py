import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.common import limits
from models.common.enums import Outcome, Rating
from models.common.refusals import InvalidInput, TooLarge
from models.formats.writeups import parse_writeup, writeup_template
from models.rules.checklists import (
    Assessment,
    Domain,
    DomainRating,
    Point,
    ReviewItem,
    Rubric,
    Verdict,
)
from tests.support.sample_files import as_editors_save

RUBRIC = Rubric(
    (Domain("solo", "Solo", "One player.\n---\nrating.solo: great"),),
    (
        ReviewItem("walls", "Walls", (Point("walls", "Walls", Fraction(1)),)),
        ReviewItem("keys", "Keys", (Point("keys.Up", "Up", Fraction(1), "It moves: north."),)),
    ),
)
CLEAN = """\
---
rating.solo: great
review.walls: pass
review.keys.Up: fail sticks at 0:03
---
Good fun.
"""
EXPECTED = Assessment(
    "Good fun.",
    (DomainRating("solo", Rating.GREAT),),
    (Verdict("walls", Outcome.PASS), Verdict("keys.Up", Outcome.FAIL, "sticks at 0:03")),
)
quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)


def parse(text, rubric=None):
    return parse_writeup(text.encode(), "w.md", rubric)


def faults(text, rubric=None):
    with pytest.raises(InvalidInput) as refusal:
        parse(text, rubric)
    return refusal.value.details


@as_editors_save
def test_a_writeup_reads_the_same_however_it_was_saved(save):
    assert parse_writeup(save(CLEAN), "w.md") == EXPECTED


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("rating.solo: great", "  Rating.SOLO :\tGREAT"),
        ("rating.solo: great", "\"rating.solo\": 'great'"),
        ("rating.solo: great", "rating.solo:\u00a0“Great”"),
        ("rating.solo: great", "rating.solo: great  # nearly flawless"),
        ("review.walls: pass", "review.walls:pass."),
        ("review.walls: pass", "review.walls: pass\n\n# review.walls: fail\ntitle: x"),
        ("review.walls: pass", "review.walls: pass\nreview.Walls: PASS"),
        ("keys.Up: fail sticks at 0:03", 'keys.up: "Fail sticks at 0:03"'),
        ("fail sticks", '"fail",  sticks'),
    ],
)
def test_letter_case_spaces_and_quotes_give_the_clean_result(clean, typed):
    assert parse(CLEAN.replace(clean, typed), RUBRIC) == EXPECTED


def test_notes_and_prose_are_kept_as_written():
    text = '---\nreview.a: "fail" it says "Go"\n---\nOne\u2028🙂\n\n---\nrating.b: שלום\n'

    assert parse(text) == Assessment(
        "One\u2028🙂\n\n---\nrating.b: שלום", (), (Verdict("a", Outcome.FAIL, 'it says "Go"'),)
    )


def test_every_fault_is_reported_with_its_line_and_the_nearest_value():
    lines = [
        *("", "---", "rating.solo: graet", "review.walls: pass", "review.walls: fail"),
        *("review.keys.op: passed", "review.: pass", "rating.solo great"),
        *("rating.solo: great or passable", "\u200breview.walls: pass", "---"),
    ]

    assert faults("\n".join(lines), RUBRIC) == [
        "w.md:3: 'graet' is not a rating; did you mean 'great'?",
        "w.md:5: 'walls' is 'fail' here and 'pass' on line 4",
        "w.md:6: 'keys.op' is not a verdict id of this case; did you mean 'keys.Up'?",
        "w.md:6: 'passed' is not a verdict; did you mean 'pass'?",
        "w.md:7: the verdict id before the colon is empty",
        "w.md:8: 'rating.solo great' needs a colon between the id and its value",
        "w.md:9: a rating is one word, not 'great or passable'; did you mean 'great'?",
        "w.md:10: remove the invisible characters in '\\u200breview.walls'",
        "w.md:11: the writeup is empty; write it below this line",
    ]


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b" \n", "w.md: the file is empty"),
        (b"\nGood fun.", "w.md:2: a writeup starts with a line of '---'"),
        (b"---\nrating.a: great\nGood fun.", "w.md:1: this '---' is never closed"),
        (b"---\ntitle: x\n---\nGood fun.", "w.md:1: no line like"),
        (CLEAN.encode("utf-16"), "w.md:1: this is not UTF-8"),
        (CLEAN.encode() + b"\0", "w.md:7: a NUL character"),
    ],
)
def test_a_file_that_is_no_writeup_is_refused_by_cause(data, fault):
    with pytest.raises(InvalidInput, match=re.escape(fault)):
        parse_writeup(data, "w.md")


def test_size_and_the_number_of_faults_are_limited():
    with pytest.raises(TooLarge):
        parse(CLEAN + "x" * limits.WRITEUP_FILE_BYTES)
    assert len(faults("---\n" + "review.x: y\n" * 10_000 + "---\nText")) == 100


def test_the_template_is_refused_until_it_is_filled_in():
    template = writeup_template(RUBRIC)
    filled = template.replace("solo: \n", "solo: great\n").replace("walls: \n", "walls: pass\n")
    filled = filled.replace("Up: \n", "Up: fail sticks at 0:03\n") + "Good fun."

    assert ["not filled in" in fault for fault in faults(template)] == [True, True, True, False]
    assert parse(filled, RUBRIC) == EXPECTED


FRAGMENTS = ["---", "\n", "\r\n", "rating.", "review.", "solo", ":", " ", '"', "great", "fail", "#"]
noise = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=12).map("".join)


@quick
@given(noise.map(str.encode) | st.binary(max_size=8), st.integers(0, len(CLEAN)), st.booleans())
def test_any_damage_gives_a_review_or_faults_that_name_the_file(damage, at, with_rubric):
    data = CLEAN.encode()[:at] + damage + CLEAN.encode()[at:]
    try:
        review, details = parse_writeup(data, "w.md", RUBRIC if with_rubric else None), []
    except InvalidInput as refusal:
        review, details = None, refusal.details

    assert details or (review.writeup and (review.ratings or review.verdicts))
    assert all(re.fullmatch(r"w\.md:\d+: .+", detail) for detail in details)


storable = st.text(st.characters(codec="utf-8", exclude_characters="\0\r"), max_size=30)
notes = storable.map(lambda text: text.replace("\n", " ").strip() or None)
answers = st.tuples(st.sampled_from(Outcome), notes)


@quick
@given(st.dictionaries(st.text("ab.-模", min_size=1), answers, min_size=1, max_size=4), storable)
def test_whatever_is_written_is_read_back(verdicts, prose):
    lines = [f"review.{key}: {word} {note or ''}\n" for key, (word, note) in verdicts.items()]

    review = parse(f"---\n{''.join(lines)}---\n<{prose}>")

    assert review.writeup == f"<{prose}>"
    assert review.verdicts == tuple(Verdict(key, *answer) for key, answer in verdicts.items())
