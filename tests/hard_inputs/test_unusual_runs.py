"""Inputs that have broken other evaluation tools, on every surface and both databases."""

import csv
import io
import json
import re
from collections import Counter
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest

from app.console.requests import URLS
from app.gallery.paths import case_path, model_path, run_path
from models.snapshot.reader import open_snapshot
from tests.support import unusual_runs as sample
from tests.support.gallery import links_in
from tests.support.operations import REVIEW
from tests.support.reading import published_events
from tests.support.runs import make_record, write_run_folder
from tests.support.unusual_runs import MODELS, NEWEST_FIRST, READABLE, RECORDS, TOKENS

pytestmark = pytest.mark.slow

# The first two tie: a whole point against three thirds. A cost that is unknown is in no median.
BOARD = [(1, MODELS[1], 0.5, 0.5), (1, MODELS[0], 0.5, 2), (3, MODELS[2], 1 / 6, None)]
CHEAPEST_FIRST = ["odd-later", "odd-text", "odd-tokens", "odd-unknown", "odd-half"]
FINISHED = {
    "odd-tokens": datetime(2026, 7, 1, 10, tzinfo=UTC),
    "odd-text": datetime(2026, 7, 1, 10, 0, 0, 123456, tzinfo=UTC),
    "odd-half": datetime(2026, 7, 1, 11, tzinfo=UTC),
}


@pytest.fixture(scope="module")
def unusual(tmp_path_factory, shared_database_url, far_zone):
    with sample.unusual_cabinet(tmp_path_factory.mktemp("odd"), shared_database_url) as opened:
        yield opened


@pytest.fixture
def tcab(command, unusual, monkeypatch):
    monkeypatch.setenv("TCAB_BACKEND_URL", unusual.api.url)
    monkeypatch.setenv("TCAB_TOKEN", unusual.api.token)
    return command


def board_of(entries):
    return [(each["rank"], each["modelId"], each["score"], each["medianCost"]) for each in entries]


def in_order_of_mention(names, page):
    return sorted((name for name in names if name in page), key=page.index)


def row_with(text, page):
    [row] = [row for row in re.findall("<tr.*?</tr>", page, re.DOTALL) if text in row]
    return re.sub(r"<.*?>|\s+", " ", row, flags=re.DOTALL).split()


# Only the executor answers `disagreements`.
@pytest.mark.parametrize("beside", ["", "disagreements { title }"])
def test_graphql_returns_each_run_as_it_was_sent_and_in_order(unusual, beside):
    fields = "id record finishedAt metrics { cost outputTokens } reviews { writeup }"
    data = unusual.api.data(f"""{{
      newest: runs {{ nodes {{ {fields} {beside} }} }}
      cheapest: runs(orderBy: LOWEST_COST) {{ nodes {{ id }} }}
    }}""")

    runs = {run["id"]: run for run in data["newest"]["nodes"]}
    assert list(runs) == NEWEST_FIRST
    assert [run["id"] for run in data["cheapest"]["nodes"]] == CHEAPEST_FIRST
    assert {key: run["record"] for key, run in runs.items()} == RECORDS
    assert {key: datetime.fromisoformat(runs[key]["finishedAt"]) for key in FINISHED} == FINISHED
    assert runs["odd-tokens"]["metrics"] == {"cost": 2, "outputTokens": TOKENS}
    assert runs["odd-unknown"]["metrics"] == {"cost": None, "outputTokens": None}
    assert [run["reviews"] for run in runs.values()] == [[{"writeup": READABLE}]] * len(RECORDS)


def test_graphql_has_a_board_for_each_version_and_a_repository_for_each_run(unusual):
    entries = "entries { rank modelId score medianCost }"
    data = unusual.api.data(f"""{{
      first: leaderboard(slug: "odd", version: "v1.0.0") {{ {entries} }}
      second: leaderboard(slug: "odd") {{ {entries} }}
      models {{ id }}
      runs(first: 10) {{ nodes {{ sourceRepo artifacts {{ events {{ events }} }} }} }}
    }}""")

    assert board_of(data["first"]["entries"]) == BOARD
    assert board_of(data["second"]["entries"]) == [(1, MODELS[3], 0.5, 0)]
    assert sorted(model["id"] for model in data["models"]) == sorted(MODELS)
    runs = data["runs"]["nodes"]
    names = {run["sourceRepo"].rpartition("/")[2].removesuffix(".git") for run in runs}
    assert [bool(re.fullmatch("[a-z0-9-]{1,100}", name)) for name in names] == [True] * len(RECORDS)
    assert runs[0]["artifacts"]["events"]["events"] == [sample.EVENT]


def test_what_was_sent_twice_at_once_had_one_effect(unusual):
    log = unusual.api.one('{ auditLog(runId: "odd-text") { nodes { action } } }')["nodes"]

    actions = "RUN_REPORTED TREE_UPLOADED REVIEW_SUBMITTED PUBLISH_REQUESTED RUN_PUBLISHED"
    assert Counter(entry["action"] for entry in log) == Counter(actions.split())


WRONG_FIELDS = [
    *(("cost", cost, "metrics.cost.comparable") for cost in ("NaN", "Infinity", "1e999", "-0.01")),
    ("finished", '"2026-07-01T10:00:00"', "finishedAt"),
    *(("id", f'"{run_id}"', "id") for run_id in ("../a", "a/b", "-a")),
]


@pytest.mark.parametrize(("argument", "spelling", "field"), WRONG_FIELDS)
def test_a_wrong_field_is_refused_by_name_through_graphql_and_the_cli(
    unusual, tcab, working_dir, argument, spelling, field
):
    folder = write_run_folder(working_dir, make_record("wrong"))
    text = json.dumps(make_record(**{argument: "?"})).replace('"?"', spelling)
    (folder / "run-record.json").write_text(text)
    body = f'{{"query": "{sample.REPORT}", "variables": {{"record": {text}}}}}'

    [error] = unusual.api.http.post("/graphql", content=body, headers=unusual.api.headers).json()[
        "errors"
    ]

    assert [each.partition(":")[0] for each in error["extensions"]["details"]] == [field]
    assert f" {field}: " in tcab("report", folder, status=1).err
    assert unusual.api.one("{ runs { totalCount } }") == {"totalCount": len(RECORDS)}


@pytest.mark.parametrize("character", ["\0", "\ud83d"], ids=ascii)
def test_a_writeup_that_no_database_holds_is_refused_by_name(unusual, character):
    review = sample.review_passing([], f"a{character}b")

    refusal = unusual.api.refusal(REVIEW, id="odd-text", review=review)

    assert refusal["code"] == "INVALID_INPUT"
    assert f"writeup holds the character U+{ord(character):04X}" in refusal["message"]


def test_a_draft_with_any_text_comes_back(unusual):
    save = 'mutation ($draft: JSON) { saveDraft(runId: "odd-text", draft: $draft) { myDraft } }'
    draft = {sample.UNSTORABLE: [sample.UNSTORABLE, "\1", 2**70]}

    assert unusual.api.one(save, draft=draft) == {"myDraft": draft}


def test_the_cli_lists_and_exports_exact_figures(tcab):
    listed = {run["id"]: run for run in tcab("runs", "--json").json}
    exported = {run["id"]: run for run in csv.DictReader(io.StringIO(tcab("runs", "--csv").out))}
    table = tcab("runs", "--order", "lowest_cost").out

    assert list(listed) == list(exported) == NEWEST_FIRST
    assert [listed[key]["outputTokens"] for key in ("odd-tokens", "odd-unknown")] == [TOKENS, None]
    assert (float(exported["odd-later"]["cost"]), exported["odd-unknown"]["cost"]) == (0, "")
    assert exported["odd-tokens"]["outputTokens"] == str(TOKENS)
    assert in_order_of_mention(RECORDS, table) == CHEAPEST_FIRST
    assert board_of(tcab("leaderboard", "odd", "--version", "v1.0.0", "--json").json) == BOARD


@pytest.mark.parametrize("model", MODELS)
def test_the_cli_selects_each_model_exactly(tcab, model):
    assert {run["modelId"] for run in tcab("runs", "--model", model, "--json").json} == {model}


def test_the_snapshot_has_the_same_figures_and_verifies(unusual, tcab):
    with open_snapshot(unusual.cabinet.links.snapshot) as snapshot:
        runs = {entry.id: snapshot.run(entry) for entry in snapshot.runs()}
        boards = [
            [(row.rank, row.model_id, row.score, row.median_cost) for row in variant.leaderboard]
            for entry in snapshot.cases()
            if entry.slug == "odd"
            for variant in snapshot.case(entry).variants
        ]
        [event] = published_events(snapshot, runs["odd-text"])

    assert list(runs) == NEWEST_FIRST
    assert boards == [BOARD, [(1, MODELS[3], 0.5, 0)]]
    assert {key: runs[key].finished_at for key in FINISHED} == FINISHED
    assert runs["odd-tokens"].metrics.tokens.output == TOKENS
    assert runs["odd-unknown"].metrics.cost.comparable is None
    assert event["message"] == f"nul \0 half \ufffd {READABLE}"
    assert [(each.reviewer, each.writeup) for each in runs["odd-text"].reviews] == [
        (sample.CLOSED, READABLE)
    ]
    assert tcab("verify", unusual.cabinet.links.snapshot, "--json").json["runs"] == len(RECORDS)


@pytest.fixture(params=["console", "gallery"])
def pages(request, unusual):
    """The addresses of one site's pages, by what they show."""
    if request.param == "console":
        root, run, model = unusual.api.url, URLS.run, URLS.model
        lists = {"runs": "/", "models": "/models", "board": URLS.case("odd", "v1.0.0")}
    else:
        root, run, model = unusual.cabinet.links.gallery, run_path, model_path
        lists = {"runs": "runs/", "models": "models/", "board": case_path("odd", "v1.0.0", "base")}
    paths = lists | {key: run(key) for key in RECORDS} | {key: model(key) for key in MODELS}
    return {name: urljoin(root, path) for name, path in paths.items()}


def test_pages_show_the_same_figures(unusual, pages):
    shown = {name: unusual.fetch(url) for name, url in pages.items()}

    assert all(run_id in shown["runs"] for run_id in RECORDS)
    assert "5,000,000,000" in shown["odd-tokens"]
    assert "$0" not in shown["odd-unknown"]
    assert READABLE in shown["odd-text"]
    assert sample.CLOSED in shown["odd-text"]
    board = re.search("<table.*?</table>", shown["board"], re.DOTALL)[0]
    assert [row_with(model, board)[0] for model in MODELS[:3]] == ["1", "1", "3"]
    assert MODELS[3] not in board
    linked = {urljoin(pages["models"], link) for link in links_in(shown["models"].encode())}
    for model in MODELS:
        assert pages[model] in linked
        assert in_order_of_mention(MODELS, shown[model]) == [model]


def test_every_tab_of_the_console_shows_a_run_with_unstorable_text(unusual):
    tabs = ("reviews", "events", "record", "release", "history", "review")

    shown = {tab: unusual.fetch(URLS.run("odd-text", tab)) for tab in tabs}

    assert all(READABLE in shown[tab] for tab in ("reviews", "events"))
    assert in_order_of_mention(RECORDS, unusual.fetch("/")) == NEWEST_FIRST
    assert str(TOKENS) in unusual.fetch("/export/runs.csv")
