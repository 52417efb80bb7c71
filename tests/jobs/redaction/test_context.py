"""What is secret because of where it stands, and what only seems to be."""

import base64
import io
import json
import zipfile
from urllib.parse import quote
from uuid import UUID

import pytest

from jobs.redaction.scrubber import Fate, Scrubber
from models.rules.reports import MARKER
from tests.support.keys import ALNUM, HEX, KEY, UPPER, draw, make_jwt, make_key

RANDOM = draw(ALNUM, 32, 3)
HASH = draw(HEX, 32, 4)
LABEL = "r" + draw(HEX, 24)
RUN = str(UUID(draw(HEX, 32, 5)))


@pytest.fixture
def scrubber():
    return Scrubber(artifacts_url="https://cabinet.example/files").knowing({})


@pytest.mark.parametrize("value", [RANDOM, HASH], ids=["mixed", "hex"])
@pytest.mark.parametrize(
    "frame",
    [
        *("MISTRAL_API_KEY=§\nA=1", "export GATEWAY_KEY='§'", "KEY = §", "PGPASSWORD=§ psql"),
        *("ENV API_TOKEN §", "${API_KEY:-§}", '$env:HF_TOKEN = "§"', "DB_PASS=§", "GH_PAT=§"),
        *("client_secret: §", "api_key: >-\n  §", "- name: API_KEY\n  value: §", "api.key=§"),
        *('{"apiKey":"§"}', r'"{\"refresh_token\": \"§\"}"', r'"A=1\nAPI_KEY=§\nB=2"'),
        *('{"name": "API_KEY", "value": "§"}', 'apiToken := "§"', "'secret' => '§',"),
        *('const mistralKey: string = "§";', 'const API_KEY: &\'static str = "§";'),
        *('api_key: Optional[str] = "§"', 'var apiKey string = "§"', 'SECRET_KEY = b"§"'),
        *('env["API_KEY"] = "§"', 'process.env.API_KEY || "§"', 'getenv("API_KEY", "§")'),
        *("Authorization: Bearer §", "-H 'x-api-key: §'", 'set("Authorization", `Bearer §`)'),
        *("Cookie: theme=dark; sid=§; a=b", "tool --api-key § -v", "tool --token=§"),
        *("/v1?key=§&q=1", "?a=1&access_token=§", "%3Fapi_key%3D§%26q", "Server=db;Password=§;A=b"),
        *("<apiKey>§</apiKey>", '<add key="ApiKey" value="§"/>', "&quot;auth&quot;:&quot;§&quot;"),
        *("<key>API_KEY</key>\n\t<string>§</string>", "The API key is `§`.", "login a password §"),
        *("\x1b[31mAPI_KEY\x1b[0m=\x1b[1m§\x1b[0m", "postgres://app:§@db/x", "redis://:§@db"),
        *("curl -u admin:§ a", 'password = """§"""'),
        *("SOME_SERVICE_KEY=§", 'A=1\nX_TOKEN="§"', "  - X_TOKEN=§", "  X_SECRET: §"),
        *('process.env.X_KEY ?? "§"', 'os.environ.get("X_TOKEN", "§")', "PRIVATE_KEY=§;"),
        *('1→const MISTRAL_API_KEY =\n     2→  "§";', '+const MISTRAL_API_KEY =\n+  "§";'),
        *(r'"const apiKey =\n\t\"§\";"', r'"1\u2192apiKey =\n  2\u2192  \"§\""'),
        *('Authorization:"Bearer ".concat("§")', 'Authorization:"Bearer "+"§"', '`Bearer ${"§"}`'),
        *("Authorization: Key §", "Authorization: Client-ID §", "api_key=SecretStr('§')"),
        "redis-server --requirepass § --save",
        *("https://§@github.com/a/b", r"postgres:\/\/app:§@db"),
    ],
)
def test_random_value_after_a_telling_name_goes_and_is_noted(scrubber, frame, value):
    assert scrubber.scrub_text(frame.replace("§", value)) == frame.replace("§", MARKER)
    assert list(scrubber.found) == [value]


@pytest.mark.parametrize(
    "frame",
    [
        *('{"token":"§"}', '"gold_key":"§"', "path-key: §", 'const HIGH_SCORE_KEY = "§";'),
        *('doorKey="§"', 'playerKey: "§"', "entityKey = '§'", 'playerToken = "§"', 'token := "§"'),
        *('const weatherKey: string = "§";', 'let a=1,BEST_KEY="§"', 'doorSecret: "§"'),
    ],
)
def test_weak_name_takes_a_long_mixed_value_but_no_digest_or_id(scrubber, frame):
    kept = [frame.replace("§", each) for each in (HASH, HASH.upper(), RUN, RANDOM[:21])]

    assert list(map(scrubber.scrub_text, kept)) == kept
    assert scrubber.scrub_text(frame.replace("§", RANDOM)) == frame.replace("§", MARKER)
    assert list(scrubber.found) == [RANDOM]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("MISTRAL_API_KEY", "named-secret:MISTRAL_API_KEY"),
        ("tool --api-key", "named-secret:api-key"),
        (f"{draw(ALNUM, 16)}_API_KEY", "named-secret"),
        ("sunshine_password", "named-secret"),
        ("VERY_" * 10 + "API_KEY", "named-secret"),
    ],
)
def test_kind_gives_the_name_if_that_is_harmless(name, kind):
    scrubber = Scrubber().knowing({"sunshine": "given"})

    scrubber.scrub_text(f"{name}={RANDOM}")

    assert scrubber.found[RANDOM] == kind


@pytest.mark.parametrize(
    "frame", ["DB_PASSWORD=§\nA=1", 'password: "§",', "mysql://root:§@db:3306"]
)
def test_password_with_symbols_goes_whole(scrubber, frame):
    password = f"{RANDOM[:5]}!{RANDOM[5:9]}@7#{RANDOM[9:14]}*"

    assert scrubber.scrub_text(frame.replace("§", password)) == frame.replace("§", MARKER)
    assert list(scrubber.found) == [password]


@pytest.mark.parametrize(
    "document",
    [
        *('{"apiKey": "§"}', '{"env": [{"name": "API_KEY", "value": "§"}]}', '{"tokens": ["§"]}'),
        *('{"Authorization": "Bearer §"}', '["tool", "--api-key", "§"]', '{"Cookie": "sid=§"}'),
        '{"secret": {"value": "§"}}',
    ],
)
def test_name_counts_in_parsed_json(scrubber, document):
    leaky, clean = (json.loads(document.replace("§", each)) for each in (RANDOM, MARKER))

    assert scrubber.scrub_json(leaky) == clean
    (kind,) = scrubber.kinds.elements()
    assert scrubber.found == {RANDOM: kind}
    assert kind.removeprefix("named-secret:") in document


@pytest.mark.parametrize(
    ("secret", "kind"), [(make_jwt(), "jwt"), (f"tcab_{draw(HEX, 48)}", "cabinet-token")]
)
def test_token_goes_without_a_name(scrubber, secret, kind):
    assert scrubber.scrub_text(f"got {secret}.") == f"got {MARKER}."
    assert scrubber.found == {secret: kind}


def test_secret_is_noted_decoded(scrubber):
    login, env = (base64.b64encode(text.encode()) for text in (f"a:{RANDOM}", f"API_KEY={HASH}"))

    scrubber.scrub_text(f"Authorization: Basic {login.decode()} ; atob('{env.decode()}')")

    assert set(scrubber.found) == {RANDOM, HASH}


@pytest.mark.parametrize(
    "password", ["Tiger-Maple-Harbor-42", "Summer2024!", "a-long-row-of-plain-words"]
)
def test_distinctive_password_in_a_url_is_noted(scrubber, password):
    assert scrubber.scrub_text(f"postgres://app:{password}@db") == f"postgres://app:{MARKER}@db"
    assert scrubber.found == {password: "url-password"}


def test_hex_key_in_a_credential_file_is_noted_but_no_id(scrubber):
    content = json.dumps({"mistral": {"type": "api", "key": HASH, "user": draw(HEX, 32)}})

    scrubber.scrub_file("opencode/auth.json", io.BytesIO(content.encode()), None)

    assert list(scrubber.found) == [HASH]


def test_password_that_is_a_word_goes_but_is_not_searched_for(scrubber):
    assert scrubber.scrub_text("amqp://app:sunshine@mq") == f"amqp://app:{MARKER}@mq"
    assert scrubber.found == {}


@pytest.mark.parametrize(
    "text",
    [
        *('STORAGE_KEY = "high-scores-v2"', 'JUMP_KEY = "ArrowUp"', f'STORAGE_KEY = "{RUN}"'),
        *(f'{{"key": "{HASH}"}}', f'cacheKey: "{RANDOM}"', f'textureKey = "{RUN}"'),
        *(f'publicKey = "{RANDOM}"', f'tokenId: "{RANDOM}"', f'keyboard = "{RANDOM}"'),
        *(f'key: "media/runs/{RUN}/{HASH}.png"', f'author: "{RANDOM}"', f"API_KEY=\n{HASH}"),
        *(f'KEY = "{ALNUM}+/"', "token = parseX509Certificate2(input)", "API_KEY=${API_KEY}"),
        *(
            "const SIDE_KEY = 0xF8D626AAAF278509n;",
            "zobristKey=0x9D39247E33776D41n",
            "SECRET=0x5bd1e995",
        ),
        *(
            "{password:n.a1B2c3D4}",
            "{token:t.Xq9$kL2_pZ8a,password:a1B2c3D4}",
            "secret = e.k9Xz2Qp7Lm",
        ),
        *('pianoKeys="awsedftgyhujkolp"', 'KEYS="qwertyuiopasdfghjklzxcvbnm"', f'BEST_KEY="{RUN}"'),
        *('validKeys="wasdWASDijklIJKL"', 'SECRET_CODE="UUDDLRLRBA"', 'secret = "UUDDLRLRBA"'),
        *('answerKey="BDACCABDDCABACDB"', 'ANSWER_KEY="BDACCABDDCABACDB"', '{password:"XK7Q2M9P"}'),
        *("{ pkcs1ToRSAPrivateKey, pkixToRSAPublicKey }", f"enrtree://{draw(UPPER, 53)}@a.example"),
        '["pkcs1ToRSAPrivateKey","pkixToRSAPublicKey","pkcs1MessageToJwk"]',
        "rsync -u host:/srv/game/dist/assets .",
        *("postgres://postgres:postgres@db", "https://user:password@host", "git://a:${TOKEN}@b"),
        *("http://localhost:5173/@vite/client", 'PASSWORD = "[a-zA-Z0-9]{8,}"'),
        f"{draw(ALNUM, 40, 1)}/AKIA{draw(UPPER, 16)}+{draw(ALNUM, 40, 2)}",
        *(f"assets/{LABEL}.png", f"shader{LABEL[1:]}", f"http://pong-{HASH[:12]}.localhost:8790/"),
        *("https://github.com/a/b/actions/runs/1/artifacts", f"media/runs/{RUN}/proof/a.png"),
        *("/runs/3/asset/hero.png", "./runs/best/events.jsonl", "`/runs/${id}/raw.jsonl`"),
        *(f"https://pub.example/media/runs/{RUN}/asset/a.png", f"https://a.example/runs/{RUN}"),
    ],
)
def test_what_a_game_or_a_public_link_holds_is_kept(scrubber, text):
    assert scrubber.scrub_text(text) == text


def test_key_in_a_path_is_no_part_of_a_base64_asset(scrubber):
    frame = f"https://s3.example/{draw(HEX, 64)}/§/a"

    assert scrubber.scrub_text(frame.replace("§", make_key("AKIA"))) == frame.replace("§", MARKER)


@pytest.mark.parametrize(
    "spell", [str, lambda url: quote(url, safe=""), lambda url: url.replace("/", r"\/")]
)
@pytest.mark.parametrize(
    ("address", "noted"),
    [
        *(
            (f"http://{LABEL}.localhost:8790", LABEL),
            (f"{LABEL}.play.example", LABEL),
            (LABEL, LABEL),
            (f"HTTP://{LABEL.upper()}.LOCALHOST:8790", LABEL),
        ),
        (f"http://127.0.0.1:8790/runs/{RUN}/archive.tar.gz", None),
        (f"https://cabinet.example/files/runs/{RUN}/tree.tar", None),
        (f"localhost:8790/runs/7/proof/win.png?key={HASH}", HASH),
        (f"/runs/{RUN}/events.jsonl?key=tcab_{HASH}", f"tcab_{HASH}"),
        *((f"/runs/{RUN}/raw.jsonl", None), ("../../runs/run-1/validation/a__b.png", None)),
    ],
)
def test_private_address_goes(scrubber, address, noted, spell):
    assert scrubber.scrub_text(f"See [it]({spell(address)}).") == f"See [it]({MARKER})."
    assert list(scrubber.found) == ([noted] if noted else [])


@pytest.mark.parametrize(
    "name",
    [
        *(".codex/auth.json", "home/.claude/.credentials.json", ".local/share/opencode/auth.json"),
        *(".local/share/kilo/auth.json", ".pi/agent/auth.json", ".cline/data/secrets.json"),
        *(".config/goose/secrets.yaml", ".gemini/oauth_creds.json", ".git-credentials", "a/.netrc"),
        *(".pypirc", ".ssh/deploy", ".docker/config.json", ".aws/credentials", ".kube/config"),
    ],
)
def test_credential_file_is_withheld_and_its_secrets_are_noted(scrubber, tmp_path, name):
    content = json.dumps({"refresh": RANDOM, "id_token": make_jwt(), "account": RUN}).encode()

    verdict = scrubber.scrub_file(name, io.BytesIO(content), tmp_path / "out")

    assert (verdict.fate, verdict.reason) == (Fate.WITHHELD, "it is a file of credentials")
    assert set(scrubber.found) == {RANDOM, make_jwt()}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content", "fate"),
    [
        (".npmrc", "save-exact=true\n//npm.example/:_authToken=${NPM_TOKEN}\n", Fate.CLEAN),
        (".npmrc", "//npm.example/:_authToken=short\n", Fate.WITHHELD),
        ("src/auth.json", "{}", Fate.CLEAN),
        (".ssh/id_rsa.pub", "ssh-rsa AAAA", Fate.CLEAN),
    ],
)
def test_file_of_settings_is_withheld_only_if_it_logs_in(scrubber, name, content, fate):
    assert scrubber.scrub_file(name, io.BytesIO(content.encode()), None).fate is fate


def test_every_secret_of_a_withheld_archive_is_noted(scrubber):
    keys, archive = [make_key("ghp_", seed) for seed in range(3)], io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("a.wasm", f"\0asm\1\0{keys[0]}\0{keys[1]}\0")
        members.writestr("b.txt", keys[2])

    assert scrubber.scrub_file(f"{KEY}.zip", archive, None).fate is Fate.WITHHELD
    assert set(scrubber.found) == {KEY, *keys}
