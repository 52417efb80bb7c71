"""Secrets that are known by value, and what a scrubber notes of those that it meets."""

import base64
import json
import string
import textwrap
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jobs.redaction.scrubber import Scrubber
from models.rules.reports import MARKER
from tests.support.keys import ALNUM, HEX, SHAPES, URL_SAFE, draw, make_jwt, make_key

quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)
PLAIN = Scrubber()
SECRET = draw(ALNUM, 40, 7)
CODES = [
    *("\x1b[01;31m\x1b[K", "\x1b[m", "\x1b[1C", "\x1b[38:2::1:2:3m", "\x1b[?25l", "\x1b[2 q"),
    *("\x1b(B", "\x1b7", "\x1b]0;title\x07", "\x1b]8;;file:///a\x1b\\", "\x9b0m"),
]
SPELLINGS = {
    "raw": str,
    "json": lambda text: json.dumps(text)[1:-1],
    "json-twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "python": lambda text: repr(text)[1:-1],
    "octal": lambda text: text.replace("\\", "\\\\").replace("\x1b", r"\033"),
    "caret": lambda text: text.replace("\x1b", "^[").replace("\x07", "^G"),
}
WRAPS = ["\n", "\r\n", "\r", "\n    ", " \\\n  ", " │\n│ ", "  |\n| ", "\n> "]

seeds = st.integers(0, 10_000)
shaped = st.builds(make_key, st.sampled_from(list(SHAPES)), seeds)
shapeless = st.builds(
    draw,
    st.sampled_from([ALNUM, HEX, URL_SAFE, ALNUM + "+/", ALNUM + "!#$%&*@^"]),
    st.integers(8, 90),
    seeds,
)
spellings = st.sampled_from(list(SPELLINGS.values()))


def knowing(secret):
    return PLAIN.knowing({secret: "given"})


def cut(text, width):
    return [text[at : at + width] for at in range(0, len(text), width)]


def streamed(text, width):
    for number, piece in enumerate(cut(text, width)):
        yield {"timestamp": f"10:{number}", "id": f"e{number}", "type": "delta", "d": {"t": piece}}
        yield {"type": "tool", "d": {"t": "ran the tests"}, "note": "ok"}


@quick
@given(shaped | shapeless, st.integers(1, 80), st.sampled_from(CODES + WRAPS), spellings)
def test_known_key_goes_however_it_is_coloured_or_wrapped(secret, width, between, spell):
    scrubber = knowing(secret)

    scrubbed = scrubber.scrub_text(spell(f"it is ( {between.join(cut(secret, width))} ) now"))

    assert MARKER in scrubbed
    assert [
        piece for piece in cut(secret, 4) if len(piece.strip("-_")) == 4 and piece in scrubbed
    ] == []
    assert scrubbed.startswith("it is ( ")
    assert scrubbed.endswith(" ) now")
    assert scrubber.found == {secret: "given"}


@quick
@given(st.sampled_from([ALNUM, HEX, URL_SAFE, ALNUM + "+/"]), seeds, st.integers(0, 48))
def test_any_sixteen_characters_of_the_random_part_go(alphabet, seed, start):
    body = draw(alphabet, 64, seed)
    scrubber = knowing(f"sk-ant-api03-{body}")

    assert scrubber.scrub_text(f"({body[start : start + 16]})") == f"({MARKER})"
    assert list(scrubber.found) == [f"sk-ant-api03-{body}"]
    assert not scrubber.holds_secret(f"({body[start : start + 15]})")


@quick
@given(shaped, st.integers(5, 80), st.sampled_from(CODES), spellings)
@example(make_key("sk-ant-api03-"), 5, CODES[9], SPELLINGS["caret"])
def test_shape_is_matched_through_control_codes(key, width, code, spell):
    scrubber = PLAIN.knowing({})

    scrubbed = scrubber.scrub_text(spell(f"word{code}{code.join(cut(key, width))} end"))

    # A last few characters that read as a word are taken for the text after the key.
    (noted,) = scrubber.found
    assert key.startswith(noted)
    assert len(key) - len(noted) < 8
    assert scrubbed.startswith(spell(f"word{code}") + MARKER)


@quick
@given(shaped | shapeless, st.integers(1, 30))
def test_known_key_goes_from_consecutive_events(secret, width):
    events = list(streamed(f"it is ( {secret} ) now", width))

    scrubbed = list(knowing(secret).scrub_events(events))

    assert "".join(event["d"]["t"] for event in scrubbed[::2]) == f"it is ( {MARKER} ) now"
    assert scrubbed[1::2] == events[1::2]
    assert events == list(streamed(f"it is ( {secret} ) now", width))


@pytest.mark.parametrize(
    ("frame", "secret"),
    [("{}", make_key("sk-ant-api03-")), ("{}", make_jwt()), ("MISTRAL_API_KEY={}", SECRET)],
    ids=["shape", "jwt", "name"],
)
def test_streamed_secret_is_found_and_noted_without_being_known(frame, secret):
    scrubber = PLAIN.knowing({})

    events = list(scrubber.scrub_events(streamed(f"use {frame.format(secret)} now", 6)))

    assert "".join(event["d"]["t"] for event in events[::2]) == f"use {frame.format(MARKER)} now"
    assert list(scrubber.found) == [secret]
    assert scrubber.kinds.total() == 1


@pytest.mark.parametrize("width", [1, 6, 16, 50, 500])
@pytest.mark.parametrize("secret", [SECRET, make_key("sk-ant-api03-")], ids=["known", "shape"])
def test_secret_goes_from_output_that_is_streamed_in_base64(secret, width):
    scrubber = knowing(SECRET)
    chunks = map(base64.b64encode, cut(f"✓ use {secret} now".encode(), width))

    events = scrubber.scrub_events({"type": "delta", "chunk": each.decode()} for each in chunks)

    output = b"".join(base64.b64decode(event["chunk"], validate=True) for event in events)
    assert output.decode() == f"✓ use {MARKER} now"
    assert list(scrubber.found) == [secret]


def test_secret_is_found_across_the_edge_of_a_window_of_events(monkeypatch):
    monkeypatch.setattr("jobs.redaction.events._WINDOW_EVENTS", 64)
    events = streamed(f"{SECRET} and then " * 30, 6)

    scrubbed = list(knowing(SECRET).scrub_events(events))

    assert "".join(event["d"]["t"] for event in scrubbed[::2]) == f"{MARKER} and then " * 30


@pytest.mark.parametrize(
    "after", ["The end", "DEBUG=1", draw(HEX, 40), make_key("ghp_")], ids=range(4)
)
def test_what_follows_a_whole_key_is_no_part_of_it(after):
    key = make_key("xai-")
    scrubber, rest = PLAIN.knowing({}), PLAIN.scrub_text(after)

    events = list(scrubber.scrub_events([{"text": key}, {"text": after}]))

    assert events == [{"text": MARKER}, {"text": rest}]
    assert scrubber.scrub_text(f"{key}\n{after}") == f"{MARKER}\n{rest}"
    assert set(scrubber.found) - {after} == {key}


@pytest.mark.parametrize("wrap", WRAPS)
def test_wrapped_key_is_noted_whole_without_being_known(wrap):
    key, scrubber = make_key("sk-ant-api03-"), PLAIN.knowing({})

    scrubbed = scrubber.scrub_text(wrap.join(cut(f"the key is {key}", 50)) + "\nDone.")

    assert scrubbed == f"the key is {MARKER}\nDone."
    assert scrubber.found == {key: "anthropic-key"}


@pytest.mark.parametrize(
    "secret", ["hunter22", "p@$$w0rd!", "!@#$%^&*", "пароль-секрет", 'a "b" \\n c%41', "two words"]
)
@pytest.mark.parametrize("spell", [str, quote, SPELLINGS["json"]])
def test_password_of_any_kind_goes(secret, spell):
    assert knowing(secret).scrub_text(f"({spell(secret)})") == f"({MARKER})"


def key_block(seed):
    der = bytes.fromhex(
        "308204bd020100300d06092a864886f70d0101010500048204a7308204a30201000282010100"
    )
    body = base64.b64encode(der + bytes.fromhex(draw(HEX, 600, seed))).decode()
    label = "PRIVATE KEY-----"
    return "\n".join([f"-----BEGIN {label}", *textwrap.wrap(body, 64), f"-----END {label}"])


@pytest.mark.parametrize(
    ("secret", "shared"),
    [
        (make_key("sk-ant-api03-"), make_key("sk-ant-api03-")[:20]),
        (make_jwt(), make_jwt().partition(".")[0]),
        (key_block(0), key_block(0)[:27]),
        (key_block(0), key_block(0)[28:76]),
        (
            f"https://hooks.example.com/services/deploy/{SECRET}",
            "https://hooks.example.com/services/",
        ),
        (f"production-database-{SECRET}", "production-database-url"),
        ("correct horse battery staple", "correct horse battery"),
        (f"test-{string.ascii_lowercase}", string.ascii_lowercase),
        ("dragon-slayer", "dragon.slayer"),
    ],
    ids=range(9),
)
def test_what_a_secret_shares_with_other_text_stays(secret, shared):
    assert not knowing(secret).holds_secret(shared)
    assert knowing(secret).scrub_text(secret) == MARKER


def test_line_of_a_key_block_goes():
    scrubber = PLAIN.knowing({})
    scrubber.scrub_text(json.dumps(key_block(1)))

    assert scrubber.found == {key_block(1): "private-key"}
    assert PLAIN.knowing(scrubber.found).scrub_text(key_block(1).split("\n")[3]) == MARKER


def test_each_of_a_thousand_secrets_goes():
    secrets = [draw(ALNUM, 40, seed) for seed in range(1000)]
    scrubber = PLAIN.knowing(dict.fromkeys(secrets, "given"))

    scrubbed = scrubber.scrub_text(" ; ".join(secret[9:25] for secret in secrets))

    assert scrubbed == " ; ".join([MARKER] * 1000)
    assert (list(scrubber.found), scrubber.kinds) == (secrets, {"given": 1000})


def test_piece_is_noted_as_the_secret_that_it_comes_from():
    scrubber = knowing(SECRET)

    scrubber.scrub_text(f"API_KEY={SECRET[:14]}")

    assert scrubber.found == {SECRET: "given"}


def test_threads_share_a_scrubber():
    scrubber, text = Scrubber([SECRET]), f"a key, {SECRET}; " * 200

    with ThreadPoolExecutor(4) as pool:
        results = set(pool.map(scrubber.scrub_text, [text] * 8))

    assert results == {text.replace(SECRET, MARKER)}


def test_only_a_scrubber_for_a_run_keeps_notes():
    first = knowing(SECRET)
    first.scrub_text(SECRET)
    PLAIN.scrub_text(make_key("ghp_"))

    assert (PLAIN.found, PLAIN.kinds, first.knowing({}).found) == ({}, {}, {})
    assert first.knowing({}).holds_secret(SECRET)
    assert not PLAIN.holds_secret(SECRET)
