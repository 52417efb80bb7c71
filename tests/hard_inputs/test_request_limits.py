"""Each limit at its real value, against a server under a cap on memory and processor time."""

import gzip
import json
import tarfile
from contextlib import ExitStack

import pytest

from app.api import bodies
from app.artifacts.run_files import UPLOADS_AT_ONCE
from models.common import limits
from models.tables.runs import Run
from tests.support.capped_server import begin_post, capped_server, memory_of, read_answer
from tests.support.catalog import CASE_OF_TYPE, write_version
from tests.support.operations import PAST_A_LIMIT, REVIEW, review_input
from tests.support.runs import GAME_FILES, make_record, make_tar

pytestmark = pytest.mark.slow

REPORT = "mutation ($record: JSON!) { reportRun(record: $record) { id } }"
DRAFT = 'mutation ($draft: JSON) { saveDraft(runId: "a", draft: $draft) { id } }'
LIST = "query ($ids: [ID!]) { runs(filter: {ids: $ids}) { totalCount } }"
TOO_MANY = ["a"] * (limits.BATCH_RUNS + 1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """These limits are met before any database is, so one will do."""
    folder = tmp_path_factory.mktemp("capped")
    with capped_server(folder, f"sqlite:///{folder}/cabinet.sqlite3") as capped:
        capped.factory.report("a")
        yield capped


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def report(extra):
    return REPORT, {"record": make_record("b") | {"extra": extra}}


def review(**changes):
    return REVIEW, {"id": "a", "review": review_input() | changes}


def long_note():
    first, *others = review_input()["verdicts"]
    return review(verdicts=[first | {"note": "a" * (limits.NOTE_CHARACTERS + 1)}, *others])


def batch(name):
    return f"mutation ($ids: [ID!]!) {{ {name}(runIds: $ids) {{ id }} }}", {"ids": TOO_MANY}


def literal(query):
    return query, {}


REQUESTS = {
    "body": (lambda: report("a" * limits.REQUEST_BYTES), limits.REQUEST_BYTES),
    "tiny values": (lambda: report([[]] * 4_000_000), limits.REQUEST_VALUES),
    "tokens": (lambda: literal("{" + "a " * limits.QUERY_TOKENS + "}"), limits.QUERY_TOKENS),
    "deep variables": (lambda: (LIST, {"ids": nested(700)}), limits.RECORD_DEPTH),
    "page": (lambda: literal("{ runs(first: 501) { totalCount } }"), limits.PAGE_SIZE),
    "page of events": (
        lambda: literal('{ run(id: "a") { artifacts { events(first: 501) { hasMore } } } }'),
        limits.PAGE_SIZE,
    ),
    "ids as variables": (lambda: (LIST, {"ids": TOO_MANY}), limits.BATCH_RUNS),
    "ids as literals": (
        lambda: literal(f"{{ runs(filter: {{ids: {json.dumps(TOO_MANY)}}}) {{ totalCount }} }}"),
        limits.BATCH_RUNS,
    ),
    "publish": (lambda: batch("publishRuns"), limits.BATCH_RUNS),
    "prune": (lambda: batch("pruneRuns"), limits.BATCH_RUNS),
    "record": (lambda: report("a" * limits.RECORD_BYTES), limits.RECORD_BYTES),
    "deep record": (lambda: report(nested(700)), limits.RECORD_DEPTH),
    "writeup": (
        lambda: review(writeup="a" * (limits.WRITEUP_CHARACTERS + 1)),
        limits.WRITEUP_CHARACTERS,
    ),
    "note": (long_note, limits.NOTE_CHARACTERS),
    "reason": (
        lambda: literal(f'mutation {{ dismissRun(runId: "a", reason: "{"a" * 4001}") {{ id }} }}'),
        limits.NOTE_CHARACTERS,
    ),
    "draft": (lambda: (DRAFT, {"draft": "a" * limits.DRAFT_BYTES}), limits.DRAFT_BYTES),
    "deep draft": (
        lambda: (DRAFT, {"draft": nested(limits.RECORD_DEPTH + 1)}),
        limits.RECORD_DEPTH,
    ),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_a_request_past_a_limit_is_told_the_limit_and_stores_nothing(server, name):
    make, limit = REQUESTS[name]
    query, variables = make()

    refusal = server.api.refusal(query, **variables)

    assert (refusal["code"], refusal["status"]) == ("TOO_LARGE", 413), refusal
    assert f"{limit:,}" in refusal["message"]
    [run] = server.factory.rows(Run)
    assert (run.review_count, run.dismissed, run.publication_status) == (0, False, None)


def test_a_draft_at_both_of_its_limits_is_kept(server):
    deep = nested(limits.RECORD_DEPTH - 1)
    room = limits.DRAFT_BYTES - len(f'{{"deep":{deep},"text":""}}')

    assert server.api.one(DRAFT, draft={"deep": deep, "text": "a" * room}) == {"id": "a"}


def test_the_costliest_queries_are_refused_within_the_cap(server):
    codes = {name: server.api.refusal(query)["code"] for name, query in PAST_A_LIMIT.items()}

    assert codes == dict.fromkeys(PAST_A_LIMIT, "TOO_LARGE")


def test_an_error_does_not_grow_with_its_request(server, subtests):
    huge = "x" * 2_000_000
    unknown = [{"id": f"point-{n}", "outcome": "PASS"} for n in range(5000)]
    requests = [
        review(verdicts=unknown),
        review(verdicts=[{"id": "serve", "outcome": huge}] * 4),
        review(verdicts=[{}] * 5000),
        review(**{huge: 1}),
        review(verdicts=[{"id": huge, "outcome": "PASS", "note": "\0"}]),
        ("mutation ($name: String!) { closeAccount(username: $name) { role } }", {"name": huge}),
        ("query ($f: RunFilter) { runs(filter: $f) { totalCount } }", {"f": {huge: 1}}),
    ]

    answers = [server.api.ask(query, **variables) for query, variables in requests]

    for number, answer in enumerate(answers):
        with subtests.test(request=number):
            assert len(json.dumps(answer)) < 100_000
            assert all(error["extensions"]["status"] < 500 for error in answer["errors"])
    details = answers[0]["errors"][0]["extensions"]["details"]
    assert (details[0], details[-1]) == ("missing verdict: serve", "and 4,005 more")


def header(name, kind=tarfile.REGTYPE, size=0):
    entry = tarfile.TarInfo(name)
    entry.type, entry.size = kind, size
    return entry.tobuf(tarfile.GNU_FORMAT)


def repeated(block, times):
    """Gzip files that are joined are one gzip file, so a bomb is cheap to make."""
    return gzip.compress(block * 100) * (times // 100 + 1)


def linked_copies():
    link = tarfile.TarInfo("copy")
    link.type, link.linkname = tarfile.LNKTYPE, "a"
    return header("a", size=limits.MIB) + bytes(limits.MIB) + link.tobuf() * 5000


def commented_folders():
    folder = tarfile.TarInfo("a")
    folder.type, folder.pax_headers = tarfile.DIRTYPE, {"comment": "a" * 100_000}
    return repeated(folder.tobuf(), limits.TAR_EXTENDED_BYTES // 100_000)


LONG_PATH = "/".join(["a" * 200] * 10)
ARCHIVES = {
    "announced size": (lambda: header("a", size=limits.UNPACKED_BYTES + 1), limits.UNPACKED_BYTES),
    "hard links": (linked_copies, limits.UNPACKED_BYTES),
    "files": (lambda: repeated(header("a", tarfile.SYMTYPE), limits.TREE_FILES), limits.TREE_FILES),
    "one path": (lambda: header(LONG_PATH * 2), limits.PATH_BYTES),
    "all paths": (lambda: repeated(header(LONG_PATH), 9000), limits.TREE_PATH_BYTES),
    "headers": (
        lambda: repeated(header("a", tarfile.DIRTYPE), limits.TAR_HEADERS),
        limits.TAR_HEADERS,
    ),
    "one extended header": (
        lambda: header("a", tarfile.XHDTYPE, limits.TAR_ONE_EXTENDED_BYTES + 1),
        limits.TAR_ONE_EXTENDED_BYTES,
    ),
    "all extended headers": (commented_folders, limits.TAR_EXTENDED_BYTES),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_upload_past_a_limit_is_told_the_limit_and_keeps_the_earlier_tree(server, name):
    make, limit = ARCHIVES[name]

    answer = server.upload("a", make())

    assert answer.status_code == 413
    assert f"{limit:,}" in answer.json()["errors"][0]["message"]
    kept = server.api.one('{ run(id: "a") { artifacts { fileCount } } }')
    assert kept == {"artifacts": {"fileCount": len(GAME_FILES)}}


def tables(header, count):
    return "".join(f"[[{header}\n".replace("#", str(number)) for number in range(count))


def test_an_ingest_names_each_manifest_past_a_limit_and_takes_the_rest(server, subtests):
    variants, domains = 'variant]]\nslug = "v#"', 'domain]]\nid = "d#"'
    manifests = {
        "bytes": ("#" * limits.MANIFEST_BYTES, limits.MANIFEST_BYTES),
        "dots": (tables("a" + ".a" * 62 + ".a#]]", 30_000), limits.MANIFEST_DOTS),
        "entries": (tables(variants, 100) + tables(domains, 20_000), limits.VERSION_ENTRIES),
        "header": ("[" + "'a' . " * 50_000 + "a]", limits.MANIFEST_KEY_PARTS),
        "inline": ("a = {b = 1, " + '"a".' * 50_000 + "a = 1}", limits.MANIFEST_KEY_PARTS),
        "key": ("a." * 100_000 + "a = 1", limits.MANIFEST_KEY_PARTS),
        "variants": (tables(variants, 101), limits.VERSION_VARIANTS),
    }
    for slug, (text, _) in manifests.items():
        write_version(server.checkout, slug, f'name = "Large"\n{text}')

    report = server.api.one("mutation { ingestCatalog { versions problems } }")

    assert report["versions"] == len(CASE_OF_TYPE)
    for (slug, (_, limit)), problem in zip(manifests.items(), report["problems"], strict=True):
        with subtests.test(slug):
            assert problem.startswith(f"test-cases/{slug}/")
            assert f"than {limit:,} " in problem


def test_an_upload_that_announces_too_much_is_refused_unread(server):
    url = f"{server.process.artifacts_url}/runs/a/artifacts"

    [error] = read_answer(server.begin_post(url, limits.UPLOAD_BYTES + 1))["errors"]

    assert f"{limits.UPLOAD_BYTES:,}" in error["message"]


def test_stalled_uploads_hold_up_no_read_and_all_end_well(server):
    url, tar = f"{server.process.artifacts_url}/runs/a", make_tar(GAME_FILES)
    count = 3 * UPLOADS_AT_ONCE
    stalled = [server.begin_post(f"{url}/artifacts", len(tar), tar[:700]) for _ in range(count)]

    assert server.api.http.get(f"{url}/events.jsonl").text == GAME_FILES["events.jsonl"]
    assert server.api.one(LIST, ids=["a"]) == {"totalCount": 1}

    for connection in stalled:
        connection.sendall(tar[700:])
    assert {read_answer(each)["fileCount"] for each in stalled} == {len(GAME_FILES)}


def test_many_unfinished_large_requests_fill_no_memory_and_hold_up_no_other(server):
    url, nearly_all = f"{server.process.url}/graphql", bytes(limits.REQUEST_BYTES - 1)
    before = memory_of(server.process, "VmRSS")
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(server.begin_post(url, limits.REQUEST_BYTES, nearly_all))

        assert memory_of(server.process, "VmRSS") - before < 4 * limits.REQUEST_BYTES
        assert server.api.one(LIST, ids=["a"]) == {"totalCount": 1}
        assert server.api.one(LIST, ids=["a" * limits.MIB]) == {"totalCount": 0}


def test_a_large_request_with_no_token_is_refused_before_it_has_arrived(server):
    start = bytes(limits.ANONYMOUS_REQUEST_BYTES + 1)

    answer = read_answer(begin_post(f"{server.process.url}/graphql", limits.REQUEST_BYTES, start))

    [error] = answer["errors"]
    assert error["extensions"]["code"] == "UNAUTHENTICATED"
    assert f"{limits.ANONYMOUS_REQUEST_BYTES:,}" in error["message"]


@pytest.mark.parametrize("over", [0, 1])
def test_values_are_counted_exactly(server, over):
    # The object, the query, the variables, `a`, `b` and its two items are seven values.
    odd = {'a,[{"\\': ',[{"\\' * 1000, "b": [{}, []]}
    variables = odd | {"c": [0] * (limits.REQUEST_VALUES - 8 + over)}

    answer = server.api.ask("{ __typename }", **variables)

    assert [each["extensions"]["code"] for each in answer.get("errors", ())] == ["TOO_LARGE"] * over


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize(
    "validation",
    [
        {"detail": "," * 1_500_000},
        {
            "checks": [{"view": "a", "name": "b", "reached": True, "similarity": 1, "detail": None}]
            * 45_000
        },
    ],
    ids=["commas", "checks"],
)
def test_a_record_within_its_size_is_taken(api_as, validation):
    assert api_as().one(REPORT, record=make_record("b", validation=validation)) == {"id": "b"}


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_large_request_that_stalls_is_given_up(api_as, monkeypatch):
    api = api_as()
    monkeypatch.setattr(bodies, "LARGE_BODY_SECONDS", 0.01)
    start = bytes(limits.ANONYMOUS_REQUEST_BYTES + 1)

    answer = read_answer(begin_post(f"{api.url}/graphql", limits.MIB, start, token=api.token))

    assert "seconds to arrive" in answer["errors"][0]["message"]
