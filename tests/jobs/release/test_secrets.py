"""No secret of a run reaches the repository, the build, the snapshot or the gallery."""

import base64
import json
import re
import secrets
import string
import threading

import pytest

from jobs.hosts.embedded import EmbeddedSource
from jobs.hosts.interfaces import HostRefusal
from models.common.enums import PublicationStatus
from models.publishing import requests
from models.publishing.run_secrets import redact_run
from models.rules.reports import ExposedKey
from models.runs.dismissal import dismiss_run, restore_run
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.tables.accounts import AuditEntry
from models.tables.publishing import ReleaseTask
from models.tables.runs import Run, RunReport
from tests.support.released import (
    build_path,
    drain_restaging,
    forget_secrets,
    make_key,
    queue_publish,
    read_folder,
    repository_path,
    run_git,
)
from tests.support.runs import GAME_FILES, make_record
from tests.support.snapshots import sync_snapshot
from tests.support.workers import drain, is_idle, running_workers, wait_until

pytestmark = pytest.mark.slow

REDACT = (
    "mutation ($id: ID!, $secrets: [String!]!) { redactRun(runId: $id, secrets: $secrets) {id}}"
)
REPORT = "mutation ($record: JSON!, $s: [String!]) { reportRun(record: $record, secrets: $s) {id}}"
on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgresql"])


@pytest.fixture
def database():
    return "sqlite"


def random_text(length=32):
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(length))


def make_jwt():
    parts = [b'{"alg":"RS256","typ":"JWT"}', json.dumps({"sub": random_text()}).encode()]
    parts.append(secrets.token_bytes(48))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


def as_events(*texts):
    return "".join(json.dumps({"type": "output", "text": text}) + "\n" for text in texts)


def at_every_exit(text):
    """The arguments of a run that has `text` in its source, build, events, media and record."""
    files = {
        "implementation/notes.txt": text,
        "implementation/dist/notes.txt": text,
        "implementation/.tcab/validation/serve__log.txt": text,
        "events.jsonl": as_events(text),
    }
    return {"files": GAME_FILES | files, "detail": text}


def read_public(settings):
    """All that anybody can fetch, git's objects unpacked, as one text."""
    found = [name.encode() + data for name, data in read_folder(settings.public_dir).items()]
    for repository in settings.public_dir.glob("source/*"):
        found.append(run_git("-C", repository, "cat-file", "--batch-all-objects", "--batch"))
    return b"\n".join(found).decode(errors="replace")


def assert_gone(settings, secret):
    """Not even 16 characters of it are left, once colours and line breaks are taken out."""
    public = re.sub(r"(\x1b|\\u001b)\[[0-9;]*[A-Za-z]|\\n|\n", "", read_public(settings))
    assert "play();" in public
    pieces = {secret[start : start + 16] for start in range(max(1, len(secret) - 15))}
    assert [piece for piece in pieces if piece in public] == []


def latest_publication(factory):
    return max(factory.rows(ReleaseTask), key=lambda task: task.id)


@pytest.mark.parametrize(
    ("form", "make_secret"),
    [
        ("TCAB_TOKEN=tcab_{}", lambda: secrets.token_hex(24)),
        ("MISTRAL_API_KEY={}", random_text),
        ("DATABASE_URL=postgres://app:{}@db", lambda: random_text(20)),
        ("Signed in with {}.", make_jwt),
        ("\x1b[1Cxai-{}", lambda: random_text(80)),
    ],
    ids=["our token", "named value", "password in a URL", "JWT", "after a control code"],
)
def test_a_secret_that_nobody_declared_leaves_by_no_exit(publish, cabinet, form, make_secret):
    secret = make_secret()

    _, publication = publish(**at_every_exit(form.format(secret)))

    assert_gone(cabinet.settings, secret[-48:])
    assert {found.exit for found in publication.report.redacted} == {
        "repository",
        "build",
        "snapshot",
    }


@pytest.mark.parametrize(
    "spell",
    [
        lambda key: f"\x1b[01;31m\x1b[K{key[:6]}\x1b[m\x1b[K{key[6:]}",
        lambda key: f"{'x' * 22} {key[:57]}\n{key[57:]}",
    ],
    ids=["coloured by grep", "wrapped"],
)
def test_a_key_that_the_worker_knows_is_found_in_pieces(publish, cabinet, monkeypatch, spell):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := make_key())

    publish(**at_every_exit(spell(key)))

    assert_gone(cabinet.settings, key[13:])


def test_a_key_streamed_in_events_is_redacted(publish, cabinet, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key := make_key())
    events = as_events(*(key[start : start + 6] for start in range(0, len(key), 6)))

    run, publication = publish(files=GAME_FILES | {"events.jsonl": events})

    snapshot = Snapshot(cabinet.public.stream)
    lines = snapshot.read(snapshot.run(snapshot.find_run(run.id)).events).splitlines()
    joined = "".join(json.loads(line)["text"] for line in lines)
    assert (len(lines), joined.replace("[REDACTED]", "")) == (events.count("\n"), "")
    assert [found.path for found in publication.report.redacted] == ["events.jsonl"]


def test_a_credential_file_is_withheld_and_its_secrets_are_known_everywhere(publish, cabinet):
    refresh = random_text(40)
    auth = json.dumps({"tokens": {"id_token": make_jwt(), "refresh_token": refresh}})
    run = at_every_exit(f"use({refresh})")
    run["files"] |= {f"implementation/{at}.codex/auth.json": auth for at in ("", "dist/")}

    _, publication = publish(**run)

    assert_gone(cabinet.settings, refresh)
    assert "id_token" not in read_public(cabinet.settings)
    assert {found.exit for found in publication.report.withheld} == {"repository", "build"}


@on_both_databases
@pytest.mark.parametrize("place", ["implementation/.env", "raw.jsonl"])
def test_a_secret_in_a_file_that_stays_private_is_known_everywhere(publish, cabinet, place):
    secret = random_text()
    run = at_every_exit(f"use({secret})")
    run["files"] |= {place: f"MISTRAL_API_KEY={secret}", "implementation/.gitignore": ".env"}

    _, publication = publish(**run)

    assert_gone(cabinet.settings, secret)
    [key] = publication.report.keys_to_rotate
    assert {place, "implementation/dist/notes.txt", "run-record.json"} <= set(key.places)


@pytest.mark.parametrize("path", [None, "archive.tar.gz", "raw.jsonl"])
def test_another_runs_private_address_is_redacted(cabinet, factory, path):
    other = factory.row(RunReport, factory.report("the-private-run-of-another"))
    address = cabinet.links.build(other.build_label)
    if path:
        address = f"{cabinet.links.artifacts}/runs/{other.run_id}/{path}"
    run_id = factory.report(**at_every_exit(address))
    factory.review(run_id, writeup=f"Compare [this]({address}).")
    factory.request_publish(run_id)

    drain(cabinet)

    assert_gone(cabinet.settings, other.run_id if path else other.build_label)
    report = latest_publication(factory).report
    assert "review by reviewer" in [found.path for found in report.redacted]
    assert report.keys_to_rotate == ()


def test_a_key_stays_redacted_once_the_workers_no_longer_have_it(
    publish, cabinet, factory, monkeypatch
):
    secret = random_text()
    run, _ = publish(**at_every_exit(f"use({secret})"))
    with monkeypatch.context() as patch:
        patch.setenv("LEAKED_TOKEN", secret)
        factory.request_publish(run.id)
        drain(cabinet)

    factory.review(run.id, by="reviewer-2")
    factory.request_publish(run.id)
    drain(cabinet)

    assert_gone(cabinet.settings, secret)


@on_both_databases
def test_a_drivers_secrets_are_redacted_and_named_by_their_shape(cabinet, factory, api_as):
    password, key, unused = "hunter2 hunter2", make_key(), random_text()
    run = at_every_exit(f"Log in with {password}.")
    record = make_record(detail=run["detail"])
    api_as("driver").one(REPORT, record=record, s=[password])
    api_as("driver").one(REPORT, record=record, s=[key, unused])
    factory.upload(record["id"], run["files"] | {"raw.jsonl": key[40:70]})
    factory.review(record["id"], writeup=f"It asks for {password}.")
    factory.request_publish(record["id"])

    drain(cabinet)

    assert_gone(cabinet.settings, password)
    anthropic, given = latest_publication(factory).report.keys_to_rotate
    assert anthropic == ExposedKey("anthropic-key", ("raw.jsonl",))
    assert (given.kind, "review by reviewer" in given.places) == ("driver-secret", True)


@pytest.mark.parametrize(
    ("secret", "fault"),
    [
        ("hunter2", "8 to"),
        (" ", "8 to"),
        ("hunter\0two", "U+0000"),
        ("sample/one", "always public"),
    ],
)
def test_a_secret_that_cannot_be_redacted_is_refused_unquoted(factory, api_as, secret, fault):
    refusal = api_as("driver").refusal(REPORT, record=make_record(), s=[random_text(), secret])

    assert (refusal["code"], factory.rows(Run)) == ("INVALID_INPUT", [])
    assert re.search(rf"secrets\[1\]: .*{re.escape(fault)}", refusal["message"])
    assert "hunter" not in str(refusal)


@on_both_databases
def test_redacting_releases_the_run_again_and_purges_the_earlier_objects(
    publish, cabinet, factory, api_as
):
    secret = random_text()
    run, _ = publish(**at_every_exit(f"use({secret})"))
    factory.review(run.id, by="reviewer-2", writeup=f"It prints {secret}.")
    drain(cabinet)
    assert secret in read_public(cabinet.settings)

    api_as().one(REDACT, id=run.id, secrets=[f"{secret}\n"])
    drain(cabinet)

    assert_gone(cabinet.settings, secret)
    assert verify_snapshot(Snapshot(cabinet.public.stream)).faults == []
    assert factory.run(run.id).published_at == run.published_at
    assert latest_publication(factory).status is PublicationStatus.SUCCEEDED


def test_the_report_says_when_a_redacted_value_is_nowhere_in_the_run(publish, cabinet, factory):
    run, _ = publish()

    redact_run(factory.db, run.id, [random_text()], by=factory.caller())
    drain(cabinet)

    assert factory.run(run.id) == run
    assert "does not hold 1." in latest_publication(factory).report.notes[-1]


def test_a_secret_that_arrives_during_a_publication_never_turns_public(
    cabinet, factory, monkeypatch
):
    claim, arrived, go_on = EmbeddedSource.claim, threading.Event(), threading.Event()
    secret, pushed = random_text(), []

    def claim_slowly(*arguments):
        arrived.set()
        go_on.wait()
        return claim(*arguments)

    monkeypatch.setattr(EmbeddedSource, "claim", claim_slowly)
    run_id, _ = queue_publish(factory, **at_every_exit(f"use({secret})"))
    with running_workers(cabinet, after_snapshot=lambda: pushed.append(factory.run(run_id))):
        wait_until(arrived.is_set)
        redact_run(factory.db, run_id, [secret], by=factory.caller())
        go_on.set()
        wait_until(lambda: is_idle(cabinet.db))

    assert_gone(cabinet.settings, secret)
    assert (
        len({run.commit_id for run in pushed if run.published})
        == len(factory.rows(ReleaseTask))
        == 1
    )


def test_a_secret_that_a_later_review_names_leaves_the_whole_run(publish, cabinet, factory):
    secret = random_text()
    run, _ = publish(**at_every_exit(f"use({secret})"))

    factory.review(run.id, by="reviewer-2", writeup=f"It has `MISTRAL_API_KEY={secret}` built in.")
    drain(cabinet)

    assert_gone(cabinet.settings, secret)
    assert "review by reviewer-2" in [f.path for f in latest_publication(factory).report.redacted]


@on_both_databases
def test_no_reason_or_report_shows_a_secret(cabinet, factory):
    secret = random_text()
    run_id = factory.report(files=GAME_FILES | {f"implementation/{secret}.txt": ""})
    requests.request_preview(factory.db, run_id, by=factory.caller())
    drain(cabinet)
    dismiss_run(factory.db, run_id, f"It holds {secret}.", by=factory.caller())

    redact_run(factory.db, run_id, [secret], by=factory.caller())
    assert secret not in factory.run(run_id).dismissal_reason
    restore_run(factory.db, run_id, by=factory.caller())
    factory.review(run_id)
    factory.request_publish(run_id)
    drain(cabinet)
    requests.request_withdrawal(factory.db, run_id, f"It held {secret}.", by=factory.caller())
    drain(cabinet)

    shown = repr([factory.rows(table) for table in (AuditEntry, ReleaseTask, Run)])
    assert secret not in shown
    assert shown.count("It held [REDACTED].") == 3


def test_an_error_shows_no_secret_of_its_run(cabinet, factory, monkeypatch):
    def refuse(*_):
        raise HostRefusal(f"The push holds {secret}.")

    monkeypatch.setattr(EmbeddedSource, "push", refuse)
    _, publication = queue_publish(factory, secrets=[secret := random_text()])

    drain(cabinet)

    assert factory.row(ReleaseTask, publication).error == "The push holds [REDACTED]."


@on_both_databases
def test_older_releases_are_replaced_only_where_they_differ(publish, cabinet, factory, monkeypatch):
    secret = random_text()
    clean, _ = publish()
    leaky, _ = publish(**at_every_exit(f"use({secret})"))
    written = (build_path(cabinet.settings, clean) / "index.html").stat().st_mtime_ns
    forget_secrets(factory)
    monkeypatch.setenv("NEWLY_KNOWN_TOKEN", secret)

    drain_restaging(factory)

    assert_gone(cabinet.settings, secret)
    assert factory.run(clean.id) == clean
    assert (build_path(cabinet.settings, clean) / "index.html").stat().st_mtime_ns == written
    assert factory.run(leaky.id).commit_id != leaky.commit_id


@pytest.mark.parametrize(
    "place", [*sorted(at_every_exit("")["files"].keys() - GAME_FILES.keys()), None]
)
def test_what_an_older_release_took_out_by_value_stays_out(
    publish, cabinet, factory, monkeypatch, place
):
    secret = random_text()
    text = f"use({secret}, {secret}) and then stop"
    files = {place: text} if place else {"events.jsonl": as_events("start", text)}
    with monkeypatch.context() as patch:
        patch.setenv("LEAKED_TOKEN", secret)
        run, _ = publish(files=GAME_FILES | files | {"implementation/.gitignore": "dist\n.tcab"})
    forget_secrets(factory)

    factory.review(run.id, by="reviewer-2")
    sync_snapshot(cabinet)
    assert_gone(cabinet.settings, secret)
    drain_restaging(factory)

    assert_gone(cabinet.settings, secret)
    assert factory.run(run.id).commit_id == run.commit_id
    assert factory.run(run.id).build_digest == run.build_digest
    assert "use([REDACTED], [REDACTED])" in read_public(cabinet.settings)


def test_staging_again_releases_no_file_that_was_not_public(publish, cabinet, factory, monkeypatch):
    secret = random_text()
    binary = b"\x89PNG\0" + secret.encode()
    files = {
        "implementation/dist/save.dat": binary,
        f"implementation/dist/{secret}.txt": "named",
        "implementation/.tcab/validation/serve__shot.png": binary,
    }
    with monkeypatch.context() as patch:
        patch.setenv("LEAKED_TOKEN", secret)
        run, first = publish(files=GAME_FILES | files)
    forget_secrets(factory)

    drain_restaging(factory)
    factory.request_publish(run.id)
    drain(cabinet)

    assert_gone(cabinet.settings, secret)
    assert factory.run(run.id) == run
    assert repository_path(cabinet.settings, run).exists()
    withheld = latest_publication(factory).report.withheld
    assert [f.path for f in withheld] == [f.path for f in first.report.withheld]


@pytest.mark.parametrize("place", ["implementation/a.js", "events.jsonl"])
def test_a_value_that_cannot_be_learned_again_stops_the_publication(
    publish, cabinet, factory, monkeypatch, place
):
    secret = random_text()
    with monkeypatch.context() as patch:
        patch.setenv("LEAKED_TOKEN", secret)
        run, _ = publish(files=GAME_FILES | {place: as_events(f"use({secret})")})
    requests.request_withdrawal(factory.db, run.id, "A mistake.", by=factory.caller())
    drain(cabinet)
    forget_secrets(factory)

    refused = factory.request_publish(run.id)
    drain(cabinet)
    assert "tcab redact" in factory.row(ReleaseTask, refused).error
    assert not factory.run(run.id).published
    redact_run(factory.db, run.id, [secret], by=factory.caller())
    factory.request_publish(run.id)
    drain(cabinet)

    assert_gone(cabinet.settings, secret)
