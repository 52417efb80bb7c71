import base64
import gzip
import json
import textwrap
from random import Random
from urllib.parse import quote

import pytest

from jobs.redaction.scrubber import Fate
from jobs.redaction.streams import CHUNK_BYTES
from models.rules.reports import MARKER
from tests.support.keys import HEX, KEY, SCRUBBER, SHAPES, VALUE, draw, make_key, release

scrub = SCRUBBER.scrub_text
GOOGLE = make_key("AIza")


def standard(text):
    return base64.b64encode(text.encode()).decode()


def url_safe(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def config(secret, indent=0):
    """Its question marks give digits in which the two alphabets differ."""
    return " " * indent + json.dumps({"ask": "Why???", "key": secret, "next": "And???"})


@pytest.mark.parametrize("encode", [standard, url_safe])
@pytest.mark.parametrize("prefix", SHAPES)
@pytest.mark.parametrize("indent", range(3))
def test_encoded_config_changes_only_in_its_key(prefix, encode, indent):
    leaky, clean = (encode(config(s, indent)) for s in (make_key(prefix, indent), MARKER))

    assert scrub(f'atob("{leaky}")').replace("=", "") == f'atob("{clean}")'.replace("=", "")


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
@pytest.mark.parametrize(
    "frame",
    [
        *("Authorization: Basic {}\nHost: example", "AUTH={}\nNEXT=1", r"said:\n{}\ndone"),
        *("?auth=Basic%20{}&level=2", "/saves/load/{}?x", "token-{}", "<!--{}-->", "{}"),
    ],
)
def test_text_around_the_base64_is_kept(frame, user):
    assert scrub(frame.format(standard(user + GOOGLE))) == frame.format(standard(user + MARKER))


def test_percent_encoded_base64_stays_so():
    leaky, clean = (quote(standard(config(secret)), safe="") for secret in (KEY, MARKER))

    assert scrub(f"?state={leaky}&x") == f"?state={clean}&x"


@pytest.mark.parametrize("secret", [KEY, make_key("github_pat_"), VALUE], ids=range(3))
@pytest.mark.parametrize(("width", "line_break"), [(76, "\n"), (64, "\r\n  "), (60, r"\n")])
def test_key_is_found_wherever_a_line_break_cuts_it(secret, width, line_break):
    for indent in range(60, 120):
        env = f"# {'-' * indent}\nKEY={secret}\nDEBUG=1\n"

        scrubbed = scrub(line_break.join(textwrap.wrap(standard(env), width)))

        decoded = base64.b64decode(scrubbed.replace(line_break, ""), validate=True).decode()
        assert decoded == env.replace(secret, MARKER), indent


@pytest.mark.parametrize("label", ["base64", "base64url"])
def test_url_safe_data_uri_is_read_to_its_end(label):
    leaky, clean = (url_safe(config(secret)) for secret in (GOOGLE, MARKER))

    assert scrub(f"data:text/plain;{label},{leaky}") == f"data:text/plain;{label},{clean}"


def test_url_safe_data_uri_is_unpacked():
    packed = base64.urlsafe_b64encode(gzip.compress(config(KEY).encode(), mtime=0)).decode()

    payload = scrub(f"data:;base64url,{packed}").partition(",")[2]

    assert gzip.decompress(base64.urlsafe_b64decode(payload + "==")).decode() == config(MARKER)


def test_plain_key_in_place_of_a_payload_is_replaced():
    assert scrub(f"data:text/plain;base64,{KEY}") == f"data:text/plain;base64,{MARKER}"


def test_key_after_a_known_value_goes_too():
    leaky = standard(f"A={VALUE}\nB={GOOGLE}\n")

    assert leaky[-40:-20] not in scrub(leaky)


def test_encoded_key_is_found_across_a_chunk_boundary(tmp_path):
    for length in range(CHUNK_BYTES * 3 // 4 - 70, CHUNK_BYTES * 3 // 4 + 70, 7):
        leaky, clean = (standard(" " * length + s + " " * 20_000) for s in (GOOGLE, MARKER))

        assert release(tmp_path, "a.txt", leaky.encode())[1] == clean.encode(), length


def test_encoded_binary_with_a_key_is_withheld(tmp_path):
    module = standard(f"\0asm\1\0\0\0{GOOGLE}\0\1\2")

    assert release(tmp_path, "a.js", f'load("{module}")'.encode())[0].fate is Fate.WITHHELD


@pytest.mark.parametrize(
    "text",
    [
        standard(config("sk-your-key-here") + config("task-queue-entry-highlighted-row")),
        base64.encodebytes(b"\x28\xb5\x2f\xfd" + Random(0).randbytes(100_000)).decode(),
        "\n".join(draw(HEX, 64, seed) for seed in range(100)),
    ],
    ids=["placeholder", "wrapped-zstandard", "digests"],
)
def test_base64_without_a_key_is_kept(text):
    assert not SCRUBBER.holds_secret(text)
