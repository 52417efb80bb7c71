import io
import json
from random import Random

import pytest

from models.common import limits
from models.formats.events import read_events, survey_events
from tests.support.sample_files import as_editors_save

START = b'{"type": "start"}\n'


def events(data):
    return list(read_events(io.BytesIO(data)))


def gap(first, last):
    return {"timestamp": None, "type": "unreadable_lines", "firstLine": first, "lastLine": last}


@as_editors_save
def test_events_read_the_same_however_they_were_saved(save):
    text = '{"type": "a\u2028🙂"}\n\n{"type": "\\u0000\\ud800"}\n'

    assert events(save(text)) == [{"type": "a\u2028🙂"}, {"type": "\0\ud800"}]


def test_a_last_line_torn_at_any_byte_is_dropped():
    line = '{"a": {"b": [1.5e3, true, null]}, "c": "} é \\u00e9 \\" x"}'.encode()

    for length in range(len(line)):
        assert events(START + line[:length]) == [{"type": "start"}], line[:length]


@pytest.mark.parametrize(
    "line", [b"Killed", b"[1]", b'{"a": 1,}', b'{"a": 1},', b'{"a":' * 70 + b"1" + b"}" * 70]
)
def test_a_whole_line_that_is_no_event_leaves_a_mark_even_at_the_end(line):
    assert events(START + line) == [{"type": "start"}, gap(2, 2)]


def test_a_stretch_of_bad_lines_is_one_event_without_their_text():
    data = b'{"torn": "secr\n\n' + b"[" * 100_000 + b"\n" + START + b'{"torn\n' + START

    assert events(data) == [gap(1, 3), {"type": "start"}, gap(5, 5), {"type": "start"}]


def test_numbers_that_json_lacks_become_null_and_stray_bytes_are_replaced():
    data = b'{"n": [NaN, -Infinity, 1e999, 0.5], "text": "caf\xe9"}'

    assert events(data) == [{"n": [None, None, None, 0.5], "text": "caf\ufffd"}]


def test_an_overlong_line_is_passed_over(monkeypatch):
    monkeypatch.setattr(limits, "EVENT_CHARACTERS", 20)

    assert events(b'{"a": "' + b"x" * 99 + b'"}\n' + START) == [gap(1, 1), {"type": "start"}]


def test_the_source_is_streamed_and_left_open():
    source = io.BytesIO(START * 10_000)
    reader = read_events(source)

    assert next(reader) == {"type": "start"}
    reader.close()

    assert source.tell() < len(START) * 10_000


MANY = [{"type": "say", "text": f"é🙂 ], {{ {number}", "more": [{}]} for number in range(3000)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MANY, ensure_ascii=False),
        json.dumps(MANY, indent=2).replace("\n", "\r\n"),
        "\n".join(map(json.dumps, MANY)),
        f"{json.dumps(MANY[:-1])}\n{json.dumps(MANY[-1])}\n",
    ],
    ids=["array", "indented", "lines", "appended"],
)
def test_an_array_and_utf16_are_read(text, encoding):
    assert events(text.encode(encoding)) == MANY


def test_an_array_that_is_cut_at_any_byte_keeps_its_whole_events():
    start, rest = b'[{"type": "start"},', b' {"a": {"b": [1.5e3, true]}, "c": "} \\" x"}'

    for length in range(len(rest)):
        assert events(start + rest[:length]) == [{"type": "start"}], rest[:length]


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (START + b"Killed\n" + START, "line 2 cannot be read, since the text is not valid JSON."),
        (b"7\n\nx\n", "lines 1 to 3 cannot be read. In the first, the JSON is not an object."),
        (START + b'{"torn', "line 2 cannot be read, since the JSON is cut short."),
        (
            START + "{}".encode("utf-16-le"),
            "line 2 cannot be read, since the text holds NUL characters, as UTF-16 does.",
        ),
        (
            b'[{},\n{"a": oops},\n{}\n]\n',
            "lines 2 to 4 cannot be read. In the first, the text is not valid JSON.",
        ),
    ],
)
def test_unreadable_events_are_named_with_their_cause(data, note):
    assert survey_events(io.BytesIO(data))[0] == [f"events.jsonl: {note}"]


@pytest.mark.parametrize("seed", range(20))
def test_reading_on_from_a_bookmark_gives_the_rest_of_the_events(seed, monkeypatch):
    monkeypatch.setattr("models.formats.events._BOOKMARK_BYTES", 30)
    random = Random(seed)
    lines = ['{"text": "é模\u2028\x0c"}', '{"n": 1}', '{"n": 2}', "", "junk", '{"cut": ', "[{}]"]
    ends = ["\n", "\n", "\r\n", "\r"]
    body = "".join(random.choice(lines) + random.choice(ends) for _ in range(200))
    data = ("\ufeff" * (seed % 2) + "{}\n" + body).encode()
    whole = list(read_events(io.BytesIO(data)))

    _, bookmarks = survey_events(io.BytesIO(data))

    assert len(bookmarks) > 5
    for each in bookmarks:
        rest = read_events(io.BytesIO(data[each.offset :]), after=each)
        assert list(rest) == whole[each.events :], each
