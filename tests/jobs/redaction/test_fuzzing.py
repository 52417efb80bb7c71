import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.redaction.scrubber import Fate
from models.rules.reports import MARKER
from tests.support.file_formats import ALL, text
from tests.support.keys import KEY, SCRUBBER, SHAPES, VALUE, make_key, release

pytestmark = pytest.mark.slow

quick = settings(max_examples=300, derandomize=True, database=None, deadline=None)
FRAGMENTS = ["sk-", "_", "-", "\\", "%2D", "&#45;", "\0", "\ud800", ";base64,", "c2st", "=", "A"]
prose = st.lists(st.text(max_size=8) | st.sampled_from(FRAGMENTS), max_size=12).map("".join)
secrets = st.just(VALUE) | st.builds(make_key, st.sampled_from(list(SHAPES)), st.integers(0, 99))


@quick
@given(prose, secrets, prose)
def test_key_goes_and_its_surroundings_stay(before, secret, after):
    scrub = SCRUBBER.scrub_text

    assert scrub(f"{before}({secret}){after}") == f"{scrub(before)}({MARKER}){scrub(after)}"


@quick
@given(
    name=st.sampled_from(list(ALL)),
    changes=st.lists(st.tuples(st.integers(0, 600), st.binary(max_size=4)), max_size=3),
)
def test_damaged_file_gets_a_verdict_that_fits_what_was_written(tmp_path_factory, name, changes):
    content = bytearray(ALL[name](text(KEY).encode()))
    for position, replacement in changes:
        position %= len(content)
        content[position : position + 1] = replacement

    verdict, released = release(tmp_path_factory.getbasetemp(), name, bytes(content))

    assert (released is None) == (verdict.fate is Fate.WITHHELD)
    assert (released == content) == (verdict.fate is Fate.CLEAN)
    assert b"'" + KEY.encode() not in (released or b"")


@pytest.mark.parametrize(
    "unit",
    [
        *("c2st", "eyJ", "key=", "://a:", "/runs/", "\x1b]", "password: ", "sk-\n"),
        "aglpat-",
        "sk-",
        "_sk-",
        "ask-",
        "hf_",
        "AIza",
        "%2D",
        ";base64,",
        "s\0k\0-\0",
        "-----BEGIN ",
    ],
)
def test_flood_of_anchors_is_kept(unit):
    assert not SCRUBBER.holds_secret(unit * 10_000)
