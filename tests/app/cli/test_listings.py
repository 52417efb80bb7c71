import csv
import io

import pytest

from app.exports import BOARD_COLUMNS, RUN_COLUMNS, to_csv
from models.common import limits


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_each_filter_and_order_reaches_the_api(tcab, factory):
    factory.published("public", fail=["tally"], cost=3, finished="2026-07-05T00:00:00Z")
    factory.review(
        factory.report("ready", cost=2, model="sample/two", finished="2026-07-04T00:00:00Z")
    )
    factory.report("duel", variant="duel", cost=None, harness="pi", finished="2026-07-03T00:00:00Z")
    factory.report("hung", state="hung", case="gem", cost=1, finished="2026-07-02T00:00:00Z")
    tcab("dismiss", "hung")
    expected = {
        "": "public ready duel hung",
        "--limit 2": "public ready",
        "--order best_score --limit 2": "ready public",
        "--order lowest_cost": "hung ready public duel",
        "--id duel --id hung": "duel hung",
        "--case gem": "hung",
        "--version v2.0.0": "",
        "--variant duel": "duel",
        "--model sample/two": "ready",
        "--harness pi": "duel",
        "--state hung --state timed_out": "hung",
        "--published": "public",
        "--unpublished --reviewed": "ready",
        "--unreviewed --not-dismissed": "duel",
        "--dismissed": "hung",
        "--ready": "ready",
        "--publish-failed": "",
        "--needs-my-review --unpublished": "ready duel",
    }

    found = {
        options: " ".join(run["id"] for run in tcab("runs", *options.split(), "--json").json)
        for options in expected
    }

    assert found == expected


def test_runs_and_the_audit_log_are_paged_to_their_end(tcab, factory, monkeypatch):
    run_ids = sorted(factory.report(files=None) for _ in range(7))
    monkeypatch.setattr(limits, "PAGE_SIZE", 3)

    listed = read_csv(tcab("runs", "--csv").out)
    entries = tcab("audit", "--json").json

    assert sorted(row["id"] for row in listed) == run_ids
    assert sorted(e["runId"] for e in entries if e["action"] == "RUN_REPORTED") == run_ids
    _, line = tcab("audit", "--run", run_ids[0]).out.splitlines()
    assert line.split()[1:4] == ["driver", "run_reported", run_ids[0]]


def test_exports_keep_large_numbers_and_leave_the_unknown_empty(tcab, factory):
    factory.report("run-1", model="=模型", cost=None, tokens=5_000_000_000)

    [row] = read_csv(tcab("runs", "--csv").out)
    [exact] = tcab("runs", "--json").json

    assert list(row) == list(exact) == RUN_COLUMNS
    assert (row["modelId"], row["cost"], row["outputTokens"]) == ("'=模型", "", "5000000000")
    assert (exact["modelId"], exact["cost"], exact["outputTokens"]) == ("=模型", None, 5 * 10**9)
    assert "$" not in tcab("runs").out


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((f"{sign}SUM(A1)", f"'{sign}SUM(A1)") for sign in "=+-@＝"),
        (" =1", "' =1"),
        ("\t=1\r\n\x1b", "'\t'=1\n\ufffd"),
        ('Faults:\r\n\n - one\n"=2', "Faults:\n\n' - one\n'\"=2"),
        ("a;=1", "a;'=1"),
        ('acme/m-1.5,"free"', 'acme/m-1.5,"free"'),
        (-1.5, "-1.5"),
    ],
)
def test_text_never_becomes_a_formula(text, cell):
    assert read_csv(to_csv(["a"], [{"a": text}])) == [{"a": cell}]


def test_users_text_cannot_steer_the_terminal(tcab, factory):
    factory.report("run-1", model="[red]模型[/red]\u202e")
    tcab("dismiss", "run-1", "--reason", "\x1b[2J\x9b1m\nforged")

    assert "[red]模型[/red]\\u202e" in tcab("runs").out
    assert "\\x1b[2J\\x9b1m\\nforged" in tcab("audit").out
    assert "no run \\x1b[2J." in tcab("review", "\x1b[2J", status=1).err


def test_standings_are_a_table_or_an_export_under_either_switch(tcab, factory):
    factory.published(model="flaky")
    factory.published(model="flaky", state="hung")
    factory.published(model="sure", fail=["serve"])

    _, *lines = tcab("standings", by=None).out.splitlines()
    switches = ("--failures-as-zero", "--by-harness", "--csv")

    assert [line.split()[:3] for line in lines] == [["1", "flaky", "100%"], ["2", "sure", "75%"]]
    for command in (["standings"], ["leaderboard", "rally"]):
        rows = read_csv(tcab(*command, *switches).out)
        assert [(row["modelId"], row["harness"], row["score"]) for row in rows] == [
            ("sure", "codex", "0.75"),
            ("flaky", "codex", "0.5"),
        ]


def test_models_that_only_failed_are_told_how_to_be_counted(tcab, factory):
    factory.published(model="a", state="hung")
    factory.published(model="b", state="hung")

    assert tcab("standings").out.endswith("failed. Try with --failures-as-zero.\n")
    assert "both have a published completed run" in tcab("compare", "a", "b").out
    assert "BEST RUN" not in tcab("compare", "a", "b", "--failures-as-zero").out
    counted = tcab("standings", "--failures-as-zero", "--by-harness").err
    assert "From rally v1.0.0." in counted
    assert "--case CASE --version V --harness HARNESS" in counted


def test_leaderboard_is_a_table_or_an_export(tcab, factory):
    factory.published(model="sample/best")
    factory.published(model="sample/half", fail=["tally"])
    factory.published(model="sample/half", fail=["tally"])
    factory.published(model="sample/hung", state="hung")
    factory.published(
        case="sieve", validation={"performance": {"correct": True, "totalFuel": 1234}}
    )

    title, _, *lines = tcab("leaderboard", "rally", by=None).out.splitlines()
    rows = read_csv(tcab("leaderboard", "rally", "--csv").out)

    assert title == "rally v1.0.0 base"
    assert [line.split()[:3] for line in lines] == [
        ["1", "sample/best", "100%"],
        ["2", "sample/half", "50%"],
        ["-", "sample/hung", "-"],
    ]
    assert list(rows[0]) == BOARD_COLUMNS
    assert [(row["score"] and float(row["score"]), row["runCount"]) for row in rows] == [
        (1, "1"),
        (0.5, "2"),
        ("", "0"),
    ]
    assert "1,234" in tcab("leaderboard", "sieve").out
    assert tcab("leaderboard", "rally", "--variant", "duel", "--json").json == []
    assert "NOT_FOUND" in tcab("leaderboard", "rally", "--version", "v9", status=1).err
