import pytest
from graphql import get_introspection_query

from models.common import limits
from models.reviews import comparison
from resolvers.schema import schema
from tests.support.operations import PAST_A_LIMIT

COUNT = {"query": "{ runs { totalCount } }"}


@pytest.fixture
def database():
    return "sqlite"


def test_the_exported_schema_is_current(pytestconfig):
    exported = (pytestconfig.rootpath / "schema.graphql").read_text(encoding="utf-8")

    assert exported == f"{schema}\n", "Run scripts/export-schema."


def test_every_type_and_field_is_described():
    kinds = [kind for name, kind in schema._schema.type_map.items() if not name.startswith("__")]
    parts = {kind.name: kind for kind in kinds} | {
        f"{kind.name}.{name}": field
        for kind in kinds
        for name, field in getattr(kind, "fields", {}).items()
    }

    assert [name for name, part in parts.items() if not part.description] == []


def test_probes_graphiql_and_introspection_answer(api):
    assert [api.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert "reportRun" in api.http.get("/graphql").text
    assert api.one(get_introspection_query())["queryType"]["name"] == "Query"


def test_a_case_version_is_served_as_json(api):
    version = api.http.get("/test-cases/rally/versions/v1.0.0").json()

    assert [(v["slug"], v["referenceBuild"], v["referenceSheet"]) for v in version["variants"]] == [
        ("base", None, None),
        ("duel", None, None),
    ]
    for path in ("rally/versions/v9", "nothing/versions/v1.0.0"):
        assert api.http.get(f"/test-cases/{path}").status_code == 404


@pytest.mark.parametrize("overrides", [{"allowed_origins": "https://tools.example"}])
def test_only_our_hosts_and_origins_are_answered(api):
    def post(**headers):
        return api.http.post("/graphql", json=COUNT, headers=headers)

    for origin in (
        "http://r1.localhost:8790",
        "http://127.0.0.1:8790",
        "null",
        "https://a.example",
    ):
        assert post(origin=origin).status_code == 403
    assert post(host="rebound.example").status_code == 403
    assert post(host="r1.localhost:8787").status_code == 403
    assert post(origin=api.url).status_code == post(host="localhost:1").status_code == 200
    allowed = post(origin="https://tools.example")
    assert allowed.headers["access-control-allow-origin"] == "https://tools.example"


def test_a_malformed_request_is_told_why(api):
    bodies = [
        b"",
        b"{",
        b"[]",
        b'{"query": 1}',
        b'{"query": "{a}", "variables": []}',
        b"\xff\xfe\xfd",
    ]
    for body in bodies:
        [error] = api.http.post("/graphql", content=body).json()["errors"]
        assert error["extensions"]["code"] == "INVALID_INPUT"
    queries = ["", "{", "{ nothing }", "query a { __typename } query b { __typename }"]
    queries += ["query ($id: ID!) { run(id: $id) { id } }", "{ ...f } fragment f on Query { ...f }"]
    queries += [
        'subscription { publicationProgress(ids: ["1"]) { id } }',
        '{ run(id: "\ud800") { id } }',
    ]
    for query in queries:
        assert api.refusal(query)["code"] == "INVALID_INPUT", query


def test_a_query_past_a_limit_is_refused(api):
    for name, query in PAST_A_LIMIT.items():
        refusal = api.refusal(query)

        assert (refusal["code"], refusal["status"]) == ("TOO_LARGE", 413), (name, refusal)


def test_a_body_past_a_limit_is_refused(api):
    for body in (b" " * (limits.REQUEST_BYTES + 1), b"[" * 100_000):
        assert api.http.post("/graphql", content=body).status_code == 413


def test_an_unexpected_error_shows_an_id_and_no_internals(api, factory, monkeypatch):
    def explode(*_):
        raise KeyError("/secret/path")

    monkeypatch.setattr(comparison, "find_disagreements", explode)

    refusal = api.refusal(f'{{ run(id: "{factory.report()}") {{ disagreements {{ id }} }} }}')

    assert (refusal["code"], refusal["status"]) == ("INTERNAL", 500)
    assert refusal["id"] in refusal["message"]
    assert "secret" not in str(refusal)
