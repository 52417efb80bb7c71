"""Valid documents that few clients send."""

import threading
from contextlib import closing

import pytest

from models.common import limits
from resolvers.engine.planner import Planner
from tests.support.local_api import LocalApi
from tests.support.runs import GAME_FILES

DOCUMENTS = [
    ('query ($a: ID!) { runs(filter: {ids: [$a, "b"]}) { nodes { id } } }', {"a": "a"}),
    ("query ($h: String) { runs(filter: {harness: $h}) { totalCount } }", {}),
    ("query ($h: String) { runs(filter: {harness: $h}) { totalCount } }", {"h": None}),
    ("query ($s: [RunState!]) { runs(filter: {states: $s}) { totalCount } }", {"s": "HUNG"}),
    ('{ runs(filter: {ids: "a", states: COMPLETED}) { nodes { id } } }', {}),
    ("{ __typename @skip(if: true) }", {}),
    ('{ run(id: "a") { metrics { cost @skip(if: true) } reviews { id: score } } }', {}),
    ('{ run(id: "a") { reviews { verdicts { verdictId @skip(if: true) } } } }', {}),
    ('{ run(id: "a") { id } run(id: "a") { variant { domains { __typename } } } }', {}),
    ('{ run(id: "b") { variant { slug } artifacts { size } publishBlocker { __typename } } }', {}),
    ("{ runs(first: 0) { nodes { id } pageInfo { hasNextPage endCursor } } }", {}),
    ("{ runs(first: 1, orderBy: LOWEST_COST) { pageInfo { endCursor } } }", {}),
]


@pytest.fixture(scope="module")
def two_runs(serve_shared):
    factory = serve_shared().factory
    factory.review(factory.report("a", files=GAME_FILES, cost=0.0))
    factory.report("b", case="unknown", files=None, state="hung")
    return factory.cabinet


@pytest.mark.parametrize(("query", "variables"), DOCUMENTS)
def test_both_paths_answer_them_alike(two_runs, query, variables):
    with closing(LocalApi(two_runs)) as local_api:
        assert "errors" not in local_api.compare(query, variables)
        assert local_api.planned == 1


@pytest.mark.parametrize("name", ["nothing", "9" * 30])
def test_an_id_that_no_publication_can_have_gives_null(local_api, name):
    query = "query ($id: ID!) { a: publication(id: $id) { id } b: publication(id: %s) { id } }"

    answer = local_api.compare(query % f'"{name}"', {"id": name})

    assert answer == {"data": {"a": None, "b": None}}


def test_a_mutations_input_is_free_of_shape_in_a_fragment_too(factory, local_api):
    query = """mutation ($id: ID!, $draft: JSON) { ...save }
      fragment save on Mutation { saveDraft(runId: $id, draft: $draft) { myDraft } }"""
    draft = list(range(limits.BATCH_RUNS + 1))

    answer = local_api.answer(query, {"id": factory.report(), "draft": draft}, factory.token())

    assert answer == {"data": {"saveDraft": {"myDraft": draft}}}


@pytest.mark.parametrize("database", ["postgresql"])
def test_a_query_may_have_more_values_than_one_statement_binds(factory, local_api):
    ids = [factory.report(), *map(str, range(limits.BATCH_RUNS - 1))]
    pages = " ".join(f"a{n}: runs(filter: {{ids: $ids}}) {{ nodes {{ id }} }}" for n in range(66))

    answer = local_api.answer(f"query ($ids: [ID!]) {{ {pages} }}", {"ids": ids})

    assert answer == {"data": {f"a{n}": {"nodes": [{"id": ids[0]}]} for n in range(66)}}


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
def test_long_documents_do_not_fill_the_memory_with_plans(local_api):
    cache = local_api.api._plan_cache
    for n in range(20):
        cache.prepare(f"query q{n} {{ __typename }} #{'x' * 200_000}", None, {})

    assert len(cache._plans) < 10


@pytest.mark.parametrize("database", ["sqlite"])
def test_a_new_shape_of_a_known_document_is_planned_off_the_event_loop(local_api, monkeypatch):
    plan, threads = Planner.plan, []

    def noted(*arguments):
        threads.append(threading.current_thread())
        return plan(*arguments)

    monkeypatch.setattr(Planner, "plan", noted)

    for first in (1, 2, 2):
        local_api.answer("query ($n: Int!) { runs(first: $n) { nodes { id } } }", {"n": first})

    assert len(threads) == 2
    assert threading.current_thread() not in threads
