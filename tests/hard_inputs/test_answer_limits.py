"""What is small to ask for and large to answer, under the same cap and on both databases."""

import base64
import json

import pytest

from models.common import limits
from models.runs.reporting import report_run
from tests.support.capped_server import capped_server
from tests.support.runs import make_record

pytestmark = pytest.mark.slow

LARGE = "a" * (7 * limits.MIB)


@pytest.fixture(scope="module")
def server(tmp_path_factory, shared_database_url):
    with capped_server(tmp_path_factory.mktemp("capped"), shared_database_url) as capped:
        factory = capped.factory
        report_run(factory.db, make_record("large") | {"extra": LARGE}, by=factory.caller())
        factory.upload("large", {"events.jsonl": f'{{"text": "{LARGE}"}}\n' * 3})
        for number in range(4):
            factory.review("large", by=f"reviewer-{number}")
        yield capped


def of_large_run(selection):
    return f'{{ run(id: "large") {{ {selection} }} }}'


# Only the executor answers `disagreements`.
@pytest.mark.parametrize("beside", ["id", "disagreements { title }"])
@pytest.mark.parametrize("shape", ["copies", "nested"])
def test_an_answer_past_its_limit_is_refused(server, beside, shape):
    # PostgreSQL would write all 99 copies, slowly, in a process that is not under the cap.
    count = 99 if server.factory.db.is_sqlite or beside != "id" else 10
    copies = " ".join(f"copy{n}: record" for n in range(count))

    nested = "reviews { run { reviews { run { record } } } }"
    selection = copies if shape == "copies" else nested
    refusal = server.api.refusal(of_large_run(f"{selection} {beside}"))

    assert refusal["code"] == "TOO_LARGE", refusal
    assert f"{limits.ANSWER_BYTES:,}" in refusal["message"]


@pytest.mark.parametrize("beside", ["id", "disagreements { title }"])
def test_an_answer_just_within_its_limit_is_whole(server, beside):
    selection = (
        f"a: record b: record c: record d: record e: record reviews {{ run {{ record }} }} {beside}"
    )

    run = server.api.one(of_large_run(selection))

    records = [*map(run.get, "abcde"), *(review["run"]["record"] for review in run["reviews"])]
    assert [record["extra"] == LARGE for record in records] == [True] * 9


def test_large_events_come_in_short_pages_and_count_towards_the_answer(server):
    def page(offset):
        selection = f"artifacts {{ events(offset: {offset}) {{ events hasMore }} }}"
        found = server.api.one(of_large_run(selection))["artifacts"]["events"]
        return len(found["events"]), found["hasMore"]

    copies = " ".join(f"copy{n}: events {{ events }}" for n in range(40))

    assert [page(0), page(2)] == [(2, True), (1, False)]
    assert server.api.refusal(of_large_run(f"artifacts {{ {copies} }}"))["code"] == "TOO_LARGE"


@pytest.mark.parametrize(
    "key",
    [
        ["LATEST", 2**63],
        ["LATEST", -(2**70)],
        ["NEWEST", "9999-12-31T23:59:59-12:00", "a"],
        ["NEWEST", "0001-01-01T00:00:00+12:00", "a"],
        ["NEWEST", "2026-01-01T00:00:00Z", "\0"],
        ["BEST_SCORE", 10**400, "a"],
    ],
    ids=lambda key: ascii(key)[:60],
)
def test_a_cursor_out_of_range_is_refused_by_name(server, key):
    lists = {"LATEST": "auditLog(", "NEWEST": "runs(", "BEST_SCORE": "runs(orderBy: BEST_SCORE "}
    query = f"query ($c: String) {{ {lists[key[0]]} after: $c) {{ nodes {{ id }} }} }}"
    cursor = base64.urlsafe_b64encode(json.dumps(key).encode()).decode()

    assert server.api.refusal(query, c=cursor)["code"] == "INVALID_INPUT", key
