import httpx
import pytest

from app.cli import progress
from models.tables.publishing import ReleaseTask
from models.tables.reviews import Review
from tests.support.proxy import web_server
from tests.support.released import make_key
from tests.support.runs import GAME_FILES, make_record, write_run_folder
from tests.support.writeups import WRITEUP

pytestmark = pytest.mark.slow


@pytest.fixture
def workers():
    return True


def is_untouched(factory):
    return factory.rows(Review) == factory.rows(ReleaseTask) == []


def test_publish_reviews_releases_and_prints_links_and_the_report(tcab, factory, working_dir, api):
    key = make_key()
    factory.report("run-1", files=GAME_FILES | {"implementation/notes.txt": key})
    (working_dir / "run-1.md").write_text(WRITEUP)

    ran = tcab("publish", "run-1")

    run = api.one('{ run(id: "run-1") { published score sourceRepo playableBuild } }')
    assert (run["published"], run["score"]) == (True, 0.5)
    assert f"source      {run['sourceRepo']}" in ran.out
    assert f"build       {run['playableBuild']}" in ran.out
    assert "redacted    repository: notes.txt (1 secret" in ran.out
    assert "[1/1] run-1: succeeded" in ran.err
    assert key not in ran.out + ran.err


def test_runs_are_named_by_id_record_or_folder_each_with_its_writeup(tcab, factory, working_dir):
    folders = {name: write_run_folder(working_dir / "out", make_record(name)) for name in "abc"}
    both = write_run_folder(working_dir, make_record("d"))
    tcab("report", *folders.values(), both)
    factory.report("fast", case="sieve")
    writeups = {"a.md": "flawless", "out/b/writeup.md": "great", "out/c/writeup.md": "passable"}
    writeups |= {"b.md": "broken", "d.md": "scuffed", "d/writeup.md": "broken"}
    for path, rating in writeups.items():
        (working_dir / path).write_text(WRITEUP.replace("great", rating))

    ran = tcab("publish", "a", "out/b/run-record.json", "out/c", "d", "fast", "a", "--json")

    assert [(run["id"], run["published"]) for run in ran.json] == [
        (run_id, True) for run_id in [*"abcd", "fast"]
    ]
    ratings = [factory.run(run["id"]).rating for run in ran.json]
    assert ratings == ["flawless", "great", "passable", "scuffed", None]


def test_every_fault_of_a_batch_is_named_and_nothing_is_submitted(tcab, factory, working_dir):
    for run_id in ("good", "unwritten", "garbled", "partial"):
        factory.report(run_id)
    factory.report("bare", files=None)
    factory.report("ours", state="infrastructure")
    factory.report("late", state="timed_out")
    factory.report("early", case="unreleased")
    (working_dir / "good.md").write_text(WRITEUP)
    (working_dir / "garbled.md").write_text("It plays.")
    (working_dir / "partial.md").write_text(WRITEUP.replace("review.tally", "#"))
    faults = [
        ("unwritten", "REVIEW_REQUIRED"),
        ("garbled", "INVALID_INPUT"),
        ("partial", "REVIEW_INCOMPLETE"),
        ("bare", "ARTIFACTS_MISSING"),
        ("bare", "REVIEW_REQUIRED"),
        ("ours", "NEVER_PUBLISHABLE"),
        ("late", "INVALID_INPUT"),
        ("early", "CASE_UNKNOWN"),
        ("nobody", "NOT_FOUND"),
        ("lost/run-record.json", "INVALID_INPUT"),
    ]

    ran = tcab("publish", "good", *(name for name, _ in faults), status=1)

    *told, summary = (line for line in ran.err.splitlines() if not line.startswith(" "))
    assert [tuple(line.split(": ")[:2]) for line in told] == faults
    assert summary.startswith("9 of 10 runs cannot be published")
    assert "missing verdict: tally" in ran.err
    assert ran.out == ""
    assert is_untouched(factory)


def test_empty_name_does_not_mean_the_run_in_the_working_directory(
    tcab, factory, working_dir, monkeypatch
):
    monkeypatch.chdir(write_run_folder(working_dir, make_record("run-1"), {"writeup.md": WRITEUP}))
    factory.report("run-1")

    assert "NOT_FOUND" in tcab("publish", "", status=1).err
    assert is_untouched(factory)


def test_reviewer_who_may_not_publish_submits_no_review(tcab, factory, working_dir):
    factory.report("run-1")
    (working_dir / "run-1.md").write_text(WRITEUP)

    assert "FORBIDDEN" in tcab("publish", "run-1", by="reviewer", status=1).err
    assert is_untouched(factory)


def test_outdated_preview_stops_the_review_too_until_a_dry_run(tcab, factory, working_dir):
    factory.report("run-1")
    tcab("publish", "run-1", "--dry-run")
    factory.upload("run-1", GAME_FILES | {"implementation/more.txt": "More."})
    (working_dir / "run-1.md").write_text(WRITEUP)

    assert "replaced after its preview" in tcab("publish", "run-1", status=1).err
    assert factory.rows(Review) == []

    tcab("publish", "run-1", "--dry-run")
    tcab("publish", "run-1")


def test_reviewed_relies_on_others_reviews_alone(tcab, factory, working_dir):
    factory.report("run-1")
    (working_dir / "run-1.md").write_text(WRITEUP)
    assert "REVIEW_REQUIRED" in tcab("publish", "run-1", "--reviewed", status=1).err
    factory.review("run-1")

    tcab("publish", "run-1", "--reviewed")

    run = factory.run("run-1")
    assert (run.published, run.review_count, run.score) == (True, 1, 1)


def test_writeup_of_an_operator_whose_review_is_excluded_does_not_pass_the_gate(
    tcab, factory, working_dir
):
    factory.review(factory.report("run-1"), by="operator")
    tcab("exclude-review", "run-1", "--reviewer", "operator", "--reason", "Biased.")
    (working_dir / "run-1.md").write_text(WRITEUP)

    assert "REVIEW_REQUIRED" in tcab("publish", "run-1", status=1).err
    assert [review.revision for review in factory.rows(Review)] == [1]


def test_publish_failures_takes_failed_runs_alone(tcab, factory):
    failures = [factory.report(state, state=state) for state in ("catastrophic", "timed_out")]
    failures += [factory.report(each, state=each, files=None) for each in ("harness_error", "hung")]
    factory.report("completed")
    factory.report("ours", state="infrastructure")

    refused = tcab("publish-failures", *failures, "completed", "ours", status=1).err
    assert "completed: INVALID_INPUT" in refused
    assert "ours: NEVER_PUBLISHABLE" in refused
    assert is_untouched(factory)

    runs = tcab("publish-failures", *failures, "--json").json

    assert [(r["published"], bool(r["sourceRepo"]), bool(r["playableBuild"])) for r in runs] == [
        (True, True, False),
        (True, True, True),
        (True, False, False),
        (True, False, False),
    ]


def test_dry_run_shows_what_would_leave_and_sends_and_submits_nothing(
    tcab, factory, working_dir, settings
):
    key = make_key()
    leaks = {"implementation/notes.txt": key, "implementation/core.bin": f"\0\1\2\0\0{key}\0\3"}
    factory.report("run-1", files=GAME_FILES | leaks)
    factory.report("unwritten")
    factory.report("late", state="timed_out")
    (working_dir / "run-1.md").write_text(WRITEUP)

    ran = tcab("publish", "run-1", "unwritten", "--dry-run")
    [late] = tcab("publish-failures", "late", "--dry-run", "--json").json

    assert "repository  tcab-rally-codex-sample-one-run" in ran.out
    assert "file        build: index.html" in ran.out
    assert "redacted    repository: notes.txt" in ran.out
    assert "withheld    repository: core.bin" in ran.out
    assert "unwritten: REVIEW_REQUIRED" in ran.err
    assert key not in ran.out
    assert late["preview"]["report"]["files"]
    assert factory.rows(Review) == []
    assert {task.kind for task in factory.rows(ReleaseTask)} == {"preview"}
    assert not list(settings.public_dir.glob("source/*")) + list(
        settings.public_dir.glob("builds/*")
    )


def test_ready_publishes_every_completed_reviewed_run_and_no_other(tcab, factory):
    for run_id in ("first", "second", "dismissed"):
        factory.review(factory.report(run_id))
    factory.report("unreviewed")
    factory.report("late", state="timed_out")
    tcab("dismiss", "dismissed", "--reason", "A duplicate.")

    assert "Would publish first" in tcab("publish", "--ready", "--dry-run").out
    assert not factory.run("first").published
    runs = tcab("publish", "--ready", "--json").json

    assert {run["id"]: run["visibility"] for run in runs} == {"first": "PUBLIC", "second": "PUBLIC"}
    assert "Found 0 completed runs" in tcab("publish", "--ready").err
    assert "dismissed (A duplicate.)" in tcab("publish", "dismissed", "--reviewed", status=1).err


@pytest.mark.parametrize("arguments", [(), ("run-1", "--ready")])
def test_publish_needs_either_ids_or_ready(command, arguments):
    assert "either run ids or --ready" in command("publish", *arguments, status=2).err


def test_publish_finishes_behind_a_proxy_that_refuses_sockets_and_fails_for_a_while(
    tcab, factory, served, monkeypatch
):
    factory.review(factory.report("run-1"))
    outages = [502]

    def relay(request, body):
        if request.headers["upgrade"]:
            return 400, {}, b"No sockets."
        if b"attempts" in body and outages:
            return outages.pop(), {}, b"Bad gateway."
        headers = {"authorization": request.headers["authorization"]}
        answer = http.post(request.path, content=body, headers=headers)
        return answer.status_code, {}, answer.content

    with (
        httpx.Client(base_url=served.links.console, trust_env=False, verify=False) as http,
        web_server(relay) as proxy,
    ):
        monkeypatch.setenv("TCAB_BACKEND_URL", proxy.url)
        ran = tcab("publish", "run-1", "--reviewed")

    assert any(request.headers["upgrade"] for request in proxy.requests)
    assert "does not answer" in ran.err
    assert "Published run-1" in ran.out


@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_progress_comes_through_the_subscription(tcab, factory, monkeypatch):
    factory.review(factory.report("run-1"))
    monkeypatch.setattr(progress, "_poll", lambda *_: None)

    assert "[1/1] run-1: succeeded" in tcab("publish", "run-1", "--reviewed").err


def test_redact_takes_values_from_stdin_and_waits_for_the_new_release(tcab, factory, working_dir):
    notes = "correct horse, battery staple"
    factory.report("run-1", state="timed_out", files=GAME_FILES | {"implementation/a.txt": notes})

    before = tcab("redact", "run-1", input="correct horse\n")
    tcab("publish-failures", "run-1")
    after = tcab("redact", "run-1", input="\nbattery staple\r\n")
    empty = tcab("redact", "run-1", status=1)

    assert "run-1 is not public" in before.out
    assert "redacted    repository: a.txt (2 secrets" in after.out
    assert after.out.count("rotate      operator-secret, found in implementation/a.txt") == 2
    assert "at least one" in empty.err
    assert "staple" not in after.out + after.err + tcab("audit").out
