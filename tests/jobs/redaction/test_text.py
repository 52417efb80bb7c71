import base64
import json
from urllib.parse import quote
from uuid import UUID

import pytest

from jobs.redaction.scrubber import Scrubber
from models.rules.reports import MARKER
from tests.support.keys import ALNUM, HEX, KEY, SCRUBBER, SHAPES, URL_SAFE, VALUE, draw, make_key

scrub = SCRUBBER.scrub_text


@pytest.mark.parametrize("prefix", SHAPES)
def test_providers_keys_are_replaced_whole(prefix):
    for seed in range(100):
        assert scrub(f'k = "{make_key(prefix, seed)}";') == f'k = "{MARKER}";', seed


@pytest.mark.parametrize("body", ["A" * 40, "a1B2" * 10, ALNUM, "1234567890" * 3, "abcdefghij" * 4])
@pytest.mark.parametrize("prefix", ["sk-ant-api03-", "sk-"])
def test_typed_keys_are_replaced(prefix, body):
    assert scrub(prefix + body) == MARKER


@pytest.mark.parametrize(
    "before",
    [
        *(r"\n", r"\x22", r"\u0022", r"\042", "%20", "%3D", "%2520", "&quot;", "\x1b[1;32m"),
        *(r"\u001b[0m", "API_KEY_", "KEY=", "reply-", "密钥", "\0", "\ud800", "\x003"),
    ],
)
def test_key_is_found_after(before):
    assert scrub(f"{before}{KEY} end") == f"{before}{MARKER} end"


@pytest.mark.parametrize("before", ["tool -k", "apiKey", "`n", "%s", "called on a None value"])
@pytest.mark.parametrize("key", [KEY, f"sk-{draw(HEX, 32)}", make_key("AIza"), make_key("ghp_")])
def test_whole_key_is_found_glued_to_text(before, key):
    assert scrub(f"{before}{key} end") == f"{before}{MARKER} end"


@pytest.mark.parametrize("frame", ["<!--{}-->", "_{}_", "__{}__", "{}_backup", "{}--see above"])
@pytest.mark.parametrize("prefix", ["sk-ant-api03-", "sk-proj-", "sk-", "AIza", "ghp_"])
def test_marks_around_a_key_are_kept(frame, prefix):
    key = make_key(prefix)[:-2] + "AA"

    assert scrub(frame.format(key)) == frame.format(MARKER)


@pytest.mark.parametrize("first", SHAPES)
def test_directly_joined_keys_all_go(first):
    for seed, second in enumerate(SHAPES):
        joined = make_key(first, seed) + make_key(second, seed + 1)

        assert scrub(f"({joined})").replace(MARKER, "") == "()", second


@pytest.mark.parametrize("prefix", ["AIza", "ghp_", "AKIA"])
def test_long_chain_of_keys_goes(prefix):
    joined = "".join(make_key(prefix, seed) for seed in range(50))

    assert scrub(joined).replace(MARKER, "") == ""


def test_short_key_with_a_long_prefix_is_replaced():
    for seed in range(1000):
        assert scrub(f"sk-ant-api03-{draw(URL_SAFE, 32, seed)}") == MARKER, seed


@pytest.mark.parametrize(
    "alphabet", [ALNUM, URL_SAFE, HEX, ALNUM[:26], ALNUM[:52], ALNUM[26:]], ids=range(6)
)
def test_short_random_keys_are_not_taken_for_words(alphabet):
    keys = [f"sk-{draw(alphabet, 20 + seed % 21, seed)}" for seed in range(1000)]

    assert [key for key in keys if scrub(key) != MARKER] == []


def test_key_made_of_a_uuid_is_replaced():
    for seed in range(100):
        assert scrub(f"sk-lf-{UUID(draw(HEX, 32, seed))}") == MARKER, seed


@pytest.mark.parametrize(
    "written",
    [
        VALUE,
        quote(VALUE),
        quote(VALUE, safe=""),
        quote(quote(VALUE, safe="")),
        VALUE.replace("/", r"\/").replace("+", r"\u002B"),
        base64.b64encode(VALUE.encode()).decode(),
        KEY.replace("-", "%2D"),
        "".join(f"\\u{ord(character):04x}" for character in KEY),
        r"\u0000".join(KEY),
    ],
    ids=range(9),
)
def test_encoded_secret_is_replaced(written):
    assert scrub(f'"{written}"') == f'"{MARKER}"'


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_known_value_is_replaced_inside_other_base64(user):
    header = base64.b64encode((user + VALUE).encode()).decode()

    kept, marker, rest = scrub(f"Basic {header}").partition(MARKER)

    assert (marker, rest) == (MARKER, "")
    assert len(kept) <= len("Basic ") + 6


@pytest.mark.parametrize("line_break", ["\n", "\r\n", r"\n"])
def test_private_key_block_is_replaced(line_break):
    label = "RSA PRIVATE KEY-----"
    lines = [draw(ALNUM + "+/", 64, seed) for seed in range(20)]
    block = line_break.join([f"-----BEGIN {label}", *lines, "abc=", f"-----END {label}"])

    assert scrub(f"<{block}>") == f"<{MARKER}>"


def test_labelled_aws_secret_keeps_its_label():
    assert (
        scrub(f"aws_secret_access_key = {draw(ALNUM, 40)}") == f"aws_secret_access_key = {MARKER}"
    )


@pytest.mark.parametrize(
    "text",
    [
        "task-queue-entry-highlighted-row",
        f"disk-{draw(HEX, 32)}",
        f"task-admin-{draw(HEX, 40)}",
        ".sk-chase-dot{animation:sk-chaseDotBeforeAnimation2 2s}",
        "sk-sprite-1920x1080-2x-rgba8888",
        "sk-btn-lg-xl-2xl-px4 sk-gfx-hud-fx-v2-x86-64",
        "sk-proj-projectileTrailRendererSettings",
        "sk-admin-dashboardSidebarNavigationItem",
        "sk-ant-colonySimulationWorker",
        "sk-proj-" + "particleEmitterConfigurationPanel" * 3,
        "sk-toggleable__label-arrow sk-estimator-id-12",
        f"sk-SK-{draw(HEX, 20)}.js",
        f"locales/sk-{draw(HEX, 20)}.js",
        *(f"{word}-{draw(ALNUM, 48)}" for word in ("mask", "tsk", "Kiosk", "zendesk", "Minsk")),
        f"{draw(ALNUM, 30, 1)}X{KEY}",
        f"{draw(ALNUM, 30, 1)}X{make_key('AIza')}",
        "sk-ant-api03-" + "x" * 95,
        "sk-proj-REPLACE_WITH_YOUR_OWN_KEY",
        "sk-ant-api03-YourAnthropicKeyGoesHere",
        "ghp_" + "X" * 36,
        f"task_{draw(HEX, 48)}",
        "tvly-dev-yourTavilyApiKeyGoesRightHere",
        "sk_car_steeringWheelRotationSpeed",
        f"{draw(ALNUM, 30)}/{make_key('ABSK')}",
        "hf_computeHeightFieldNormalsForTerrain",
        "npm_package_dependencies_vite_plugin_checker",
        f"{draw(ALNUM, 30)}_sk-{draw(URL_SAFE, 60, 1)}",
        'pem.startsWith("-----BEGIN ' + 'PRIVATE KEY-----")',
    ],
)
def test_look_alike_is_kept(text):
    assert not SCRUBBER.holds_secret(text)


def test_json_keys_that_collide_keep_their_values():
    record = {KEY: 1, make_key("ghp_"): [KEY, None], MARKER: 3}

    assert SCRUBBER.scrub_json(record) == {
        f"{MARKER} (2)": 1,
        f"{MARKER} (3)": [MARKER, None],
        MARKER: 3,
    }


def test_binary_data_uri_in_a_string_is_emptied():
    payload = base64.b64encode(b"\0\1\2" + KEY.encode()).decode()

    assert scrub(f"data:image/png;base64,{payload} x") == f"data:image/png;base64,{MARKER} x"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("OPENAI_API_KEY", "{}", "plain-test-value"),
        ("R2_SECRET_ACCESS_KEY", "{}", "/" + draw(ALNUM, 39)),
        ("PGPASSWORD", "{}\n", 'back\\slash"and-é'),
        ("GATEWAY_KEY", "{}", draw(HEX, 32)),
        ("TCAB_REDIS_URL", "redis://:{}@localhost/0", "long-enough-password"),
    ],
)
def test_credentials_come_from_the_environment(name, value, secret):
    scrubber = Scrubber.from_environment({name: value.format(secret)})

    assert scrubber.scrub_text(f"({secret})") == f"({MARKER})"
    assert scrubber.scrub_text(json.dumps(secret)) == f'"{MARKER}"'


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SSH_KEY_PATH", "/home/runner/.ssh/id_ed25519"),
        ("SIGNING_KEY", "./assets/signing.pem"),
        ("STORAGE_KEY", "leaderboard-position"),
        ("GH_TOKEN", "short-value"),
        ("OPENAI_API_KEY", "your-api-key-here"),
        ("GIT_COMMIT", draw(HEX, 40)),
    ],
)
def test_innocent_variables_damage_nothing(name, value):
    assert not Scrubber.from_environment({name: value}).holds_secret(value)
