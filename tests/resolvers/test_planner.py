"""The planner gives the answer that Strawberry's own executor gives."""

import json
import math
import sys
from contextlib import closing
from random import Random

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from models import job_queue
from models.common.enums import ReviewStanding
from models.publishing import progress, requests
from models.reviews import drafts
from models.reviews.submission import set_review_standing
from models.rules.reports import Finding, ReleaseReport
from models.tables.catalog import ReferenceBuild, ReferenceSheet
from resolvers.engine.sql import JSON_DIALECTS
from resolvers.schema import schema
from tests.support.local_api import LocalApi
from tests.support.random_documents import DocumentMaker
from tests.support.runs import GAME_FILES

pytestmark = pytest.mark.slow

ODD = 'Acme/M "1.5" \\ 模型 😀 \'; %s {0} \x01'
RUN_IDS = ["a", "b", "c", "d", "e", "f", "g"]
SAMPLES = {
    "id": [*RUN_IDS, "a", "a", "1", "2", "sample/one", "nothing", "\0"],
    "ids": RUN_IDS,
    "runId": RUN_IDS,
    "slug": ["rally", "rally", "rally", "gem", "sieve", "nothing", ODD],
    "caseSlug": ["rally", "gem", ODD],
    "version": ["v1.0.0", "v1.0.0", "v9"],
    "caseVersion": ["v1.0.0"],
    "variant": ["base", "duel"],
    "variantSlug": ["base", "duel"],
    "modelId": ["sample/one", ODD[:-2]],
    "harness": ["codex", "pi"],
    "group": ["nothing"],
    "a": ["sample/one", "nothing"],
    "b": [ODD[:-2], "sample/two"],
    "first": [0, 1, 2, 3, 5, 8, -1, 501],
    "offset": [0, 1],
}


@pytest.fixture(scope="module")
def filled(serve_shared):
    """A few runs that between them have every kind of value. No test changes them."""
    factory = serve_shared().factory
    proof = {"proofs": [{"id": "title", "dest": "proof/title.png", "present": True}]}
    scripts = {"debugScripts": [{"itemId": "serve", "ran": True, "verdicts": [{"pass": False}]}]}
    files = {**GAME_FILES, "implementation/proof/title.png": b"png"}
    factory.report("a", files=files, cost=1 / 3, tokens=2**62, validation=proof | scripts)
    factory.review("a", fail=["bounce.top"], writeup=ODD)
    factory.review("a", fail=["tally"], by="operator")
    factory.review("a", fail=["serve"], by="operator")
    factory.mark_published("a", source_repo="source:a", playable_build="https://a.example/")
    factory.published("b", model=ODD[:-2], cost=1e-7, finished="2026-07-01T10:30:00.250+05:30")
    factory.published("c", cost=None, tokens=None, seconds=1e18, detail="\0\ud800\x01")
    factory.published(
        "d", case="sieve", validation={"performance": {"correct": True, "totalFuel": 7}}
    )
    factory.report("e", case="unknown", files=None, state="failed", harness="pi")
    factory.published("f", state="hung", model="sample/two")
    factory.review(factory.report("g", variant="duel"))
    set_review_standing(
        factory.db, "g", "reviewer", ReviewStanding.EXCLUDED, ODD, by=factory.caller()
    )
    drafts.save_draft(factory.db, "g", {"text": "\0\ud800"}, by=factory.caller())
    requests.request_withdrawal(factory.db, "c", ODD, by=factory.caller())
    lease = factory.claim(requests.request_preview(factory.db, "a", by=factory.caller()))
    report = ReleaseReport("name", redacted=(Finding("build", ODD, ("key",), 2),))
    progress.complete_task(factory.db, lease, report=report)
    job_queue.offer_jobs(factory.db, lease_seconds=1)
    with factory.db.write() as session:
        identity = {"slug": "rally", "version": "v1.0.0", "variant": "base"}
        session.add(ReferenceBuild(**identity, url="https://reference.example"))
        session.add(ReferenceSheet(**identity, frames=(0, 2)))
    return factory


@pytest.fixture
def filled_api(filled):
    with closing(LocalApi(filled.cabinet)) as api:
        yield api


def test_any_document_gets_the_executors_answer(filled, filled_api):
    cursors = [
        filled_api.answer(f"{{ runs(first: 2, orderBy: {order}) {{ pageInfo {{ endCursor }} }} }}")
        for order in ("NEWEST", "NEWEST", "BEST_SCORE", "LOWEST_COST")
    ]
    after = [each["data"]["runs"]["pageInfo"]["endCursor"] for each in cursors]
    tokens = [None, filled.token("reviewer"), filled.token(), filled.token()]
    asked = []

    @settings(
        max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(st.randoms(use_true_random=True))
    def check(random):
        maker = DocumentMaker(schema._schema, random, {**SAMPLES, "after": [*after, "junk"]})
        query = maker.query()
        for _ in range(2):
            asked.append(filled_api.compare(query, maker.values(), random.choice(tokens)))

    check()
    assert min(filled_api.planned, sum("errors" not in each for each in asked)) > len(asked) / 2
    assert any("errors" in answer for answer in asked)


def _every_field(kind, depth):
    """All fields without required arguments, as deep as `depth`."""
    parts = []
    for name, field in kind.fields.items():
        inner = field.type
        while hasattr(inner, "of_type"):
            inner = inner.of_type
        if name in ("disagreements", "agreement", "passRates", "ranking", "events"):
            continue
        if not hasattr(inner, "fields"):
            parts.append(name)
        elif depth and name != "run":
            parts.append(name + _every_field(inner, depth - 1))
    return "{" + (" ".join(parts) or "__typename") + "}"


@pytest.mark.parametrize(
    ("root", "kind"),
    [
        ("runs(first: 7) { nodes %s }", "Run"),
        ('run(id: "a") { variant %s }', "Variant"),
        ('run(id: "a") { preview %s }', "Preview"),
        ("models %s", "Model"),
        ("accounts %s", "Account"),
        ("auditLog %s", "AuditConnection"),
    ],
)
def test_every_declared_field_is_planned(filled, filled_api, root, kind):
    query = "{" + root % _every_field(schema._schema.type_map[kind], 2) + "}"

    answer = filled_api.compare(query, token=filled.token())

    assert "errors" not in answer
    assert filled_api.planned == 1


def test_a_cached_plan_follows_its_directives(filled_api):
    query = 'query ($on: Boolean!) { run(id: "a") { id state @include(if: $on) } }'

    answers = [filled_api.answer(query, {"on": on})["data"]["run"] for on in (True, False, True)]

    assert [list(each) for each in answers] == [["id", "state"], ["id"], ["id", "state"]]


def test_queries_that_differ_in_their_strings_share_one_plan(filled_api):
    query = """query ($id: ID = "%s") { # run(id: "%s"
      one: run(id: $id) { id } two: run(id: "%s") { id }
      runs(filter: {ids: ["%s"]}) { nodes { id } } }"""
    plans = filled_api.api._plan_cache._plans

    answers = [
        filled_api.answer(query % (a, "", b, c))["data"] for a, b, c in ("abc", "gfe", "#0'")
    ]

    assert answers == [
        {"one": {"id": "a"}, "two": {"id": "b"}, "runs": {"nodes": [{"id": "c"}]}},
        {"one": {"id": "g"}, "two": {"id": "f"}, "runs": {"nodes": [{"id": "e"}]}},
        {"one": None, "two": None, "runs": {"nodes": []}},
    ]
    assert (len(plans), filled_api.planned) == (1, 3)


def test_a_shared_plan_hides_no_error_and_misreads_no_string(filled_api):
    twice = "{ run(id: %s) { id } run(id: %s) { state } }"
    queries = [
        twice % pair for pair in [('"a"', '"a"'), ('"a"', '"b"'), ('"a"', '"a'), ('""', '""')]
    ]
    queries += [twice % (each, each) for each in (r'"\u0061"', '"""a"""', '"0"')]
    queries += ['{ runs(after: "junk") { nodes { id } } }', '{ runs(first: "text") { a } }']

    answers = [filled_api.compare(query) for query in queries]

    assert ["errors" in each for each in answers] == [0, 1, 1, 0, 0, 0, 0, 1, 1]
    assert [each["data"] for each in answers[4:6]] == [answers[0]["data"]] * 2


def test_variables_of_a_known_shape_are_still_checked(filled_api):
    query = """query ($filter: RunFilter = {harness: "pi"}, $first: Int! = 9, $id: ID = "a") {
      runs(filter: $filter, first: $first) { nodes { id } } run(id: $id) { id } }"""
    filters = [{"harness": "pi"}, {"harness": "HUNG"}, {"harness": 1}, {"states": "HUNG"}]
    filters += [{"states": ["hung"]}, {"ids": "a"}, {"ids": [1]}, {"published": 1}, {}, [], None]
    others = [{"first": each} for each in (1, True, 1.0, 1.5, "1", None)]
    others += [{"id": each} for each in ("b", 1, None, {"a": "b"})]

    answers = [
        filled_api.compare(query, each) for each in [{}, *({"filter": f} for f in filters), *others]
    ]

    assert sum("errors" in answer for answer in answers) == 10


def test_an_object_may_have_more_fields_than_a_sql_call_has_arguments(filled_api):
    fields = " ".join(f"a{n}: metrics {{ cost outputTokens }} id state" for n in range(100))

    answer = filled_api.compare(f'{{ run(id: "a") {{ {fields} }} }}')

    assert (len(answer["data"]["run"]), filled_api.planned) == (102, 1)


@pytest.mark.parametrize("depth", range(1, 8))
def test_deep_nesting_is_answered_by_one_path_or_the_other(filled_api, depth):
    inner = (
        "reviewBuild finishedAt artifacts { media { url } } variant { referenceSheet { frames } }"
    )
    for _ in range(depth // 2):
        inner = f"reviews {{ run {{ {inner} }} }}"
    root = (
        "runs(first: 1, orderBy: BEST_SCORE) { nodes { %s } }"
        if depth % 2
        else 'run(id: "a") { %s }'
    )

    assert "errors" not in filled_api.compare("{" + root % inner + "}")


@pytest.mark.parametrize("depth", range(1, 6))
def test_nesting_that_is_both_deep_and_wide_is_answered(filled_api, depth):
    inner = " ".join(f"a{n}: score" for n in range(95))
    inner += " reviewBuild variant { referenceSheet { frames } }"
    for level in range(depth):
        inner = (
            f"publication {{ run {{ {inner} }} }}" if level else f"reviews {{ run {{ {inner} }} }}"
        )

    assert "errors" not in filled_api.compare(f'{{ run(id: "a") {{ {inner} }} }}')


def test_every_float_is_written_exactly(cabinet):
    random = Random(1)
    short = [round(random.uniform(-2, 2) * 10**n, n) for n in range(12) for _ in range(50)]
    short += [round(random.uniform(-2, 2) * 1e5, 9) for _ in range(500)]
    beside = [math.nextafter(each, toward) for each in short for toward in (-math.inf, math.inf)]
    floats = [None, 0.0, 1e-9, 1e5, 0.1 + 0.2, 5e-324, sys.float_info.max, *short, *beside]
    table = sa.Table(
        "floats", sa.MetaData(), sa.Column("place", sa.Integer), sa.Column("x", sa.Double)
    )
    json_sql = JSON_DIALECTS[cabinet.db.engine.dialect.name]
    [written] = json_sql.value(table.c.x)

    with cabinet.db.engine.connect() as connection:
        table.create(connection)
        connection.execute(table.insert(), [{"place": n, "x": x} for n, x in enumerate(floats)])
        texts = connection.scalars(
            sa.select(written).select_from(table).order_by(table.c.place)
        ).all()

    assert list(map(json.loads, texts)) == floats


def test_the_executors_statements_do_not_grow_with_the_page(factory, local_api):
    for _ in range(12):
        factory.review(factory.published(), by="reviewer-2", fail=["serve"])
    query = """query ($first: Int!) { runs(first: $first) { totalCount nodes {
      id variant { slug } reviews { reviewer { username } } disagreements { title } } } }"""
    statements = []
    sa.event.listen(factory.db.engine, "before_cursor_execute", lambda *_: statements.append(1))

    def count(first):
        statements.clear()
        assert len(local_api.answer(query, {"first": first})["data"]["runs"]["nodes"]) == first
        return len(statements)

    assert count(2) == count(12) > 0


def test_the_caches_are_bounded(local_api):
    cache = local_api.api._plan_cache
    for n in range(600):
        cache.prepare(f"query q{n} {{ __schema {{ description }} }} #{'x' * 1000}", None, {})

    assert len(cache._parsed) < 600
    assert len(cache._plans) < 600


def test_reads_go_on_after_postgresql_drops_its_connections(factory, local_api, database):
    factory.report()
    query = "{ runs { totalCount } }"
    before = local_api.answer(query)
    if database == "postgresql":
        with factory.db.write() as session:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            session.exec(
                sa.text(
                    f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
                )
            )

    assert local_api.answer(query) == before == {"data": {"runs": {"totalCount": 1}}}
