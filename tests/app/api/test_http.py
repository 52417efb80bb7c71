import pytest
from graphql import get_introspection_query, is_object_type

from models.common import limits
from models.reviews import comparison
from resolvers.engine.fields import SQL_FIELD
from resolvers.engine.nodes import TableType
from resolvers.engine.sources import row_of
from resolvers.schema import schema
from tests.support.operations import PAST_A_LIMIT

COUNT = {"query": "{ runs { totalCount } }"}
GRAPHQL_JSON = "application/graphql-response+json"


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="module")
def shared_database():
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


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, kind in schema._schema.type_map.items()
        if is_object_type(kind) and {"id", "_id"} & kind.fields.keys()
    ],
)
def test_every_id_is_its_tables_key_since_clients_cache_objects_by_it(name):
    definition = schema.get_type_by_name(name)
    assert issubclass(definition.origin, TableType), "Give the field another name, as `verdictId`."
    row = row_of(definition.origin.table)

    source = definition.get_field("id").metadata[SQL_FIELD].read(row)

    assert list(row.id.table.primary_key) == [source.expression]


def test_probes_graphiql_and_introspection_answer(api):
    assert [api.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert "reportRun" in api.http.get("/graphql").text
    assert api.one(get_introspection_query())["queryType"]["name"] == "Query"


def test_another_method_is_told_which_to_use(empty_cabinet):
    answer = empty_cabinet.api.http.put("/graphql", json=COUNT)

    assert answer.status_code == 405
    assert {*answer.headers["allow"].split(", ")} == {"GET", "HEAD", "POST"}


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_request_that_offers_http_2_keeps_its_body(empty_cabinet, is_chunked):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": ""}
    body = b'{"query": "{ __typename }"}'

    for _ in range(2):
        content = iter([body[:5], body[5:]]) if is_chunked else body
        answer = empty_cabinet.api.http.post("/graphql", content=content, headers=offer)
        assert answer.json() == {"data": {"__typename": "Query"}}


def test_a_case_version_is_served_as_json(api):
    version = api.http.get("/test-cases/rally/versions/v1.0.0").json()

    assert [(v["slug"], v["referenceBuild"], v["referenceSheet"]) for v in version["variants"]] == [
        ("base", None, None),
        ("duel", None, None),
    ]


@pytest.mark.parametrize("path", ["rally/versions/v9", "nothing/versions/v1.0.0"])
def test_an_unknown_case_version_is_not_found(empty_cabinet, path):
    assert empty_cabinet.api.http.get(f"/test-cases/{path}").status_code == 404


@pytest.fixture(scope="module")
def with_allowed_origin(serve_shared):
    return serve_shared(allowed_origins="https://tools.example").api


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("origin", "http://r1.localhost:8790"),
        ("origin", "http://127.0.0.1:8790"),
        ("origin", "null"),
        ("origin", "https://a.example"),
        ("host", "rebound.example"),
        ("host", "r1.localhost:8787"),
    ],
)
def test_only_our_hosts_and_origins_are_answered(with_allowed_origin, header, value):
    http, headers = with_allowed_origin.http, {header: value}

    assert http.post("/graphql", json=COUNT, headers=headers).status_code == 403
    assert http.get("/graphql", params=COUNT, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("site", "origin", "status"),
    [
        ("same-origin", {}, 200),
        ("same-site", {}, 403),
        ("cross-site", {}, 403),
        ("cross-site", {"origin": "https://tools.example"}, 200),
    ],
)
def test_another_page_cannot_embed_a_query(with_allowed_origin, site, origin, status):
    headers = {"sec-fetch-site": site, **origin}

    answer = with_allowed_origin.http.get("/graphql", params=COUNT, headers=headers)

    assert answer.status_code == status


def test_a_get_runs_a_query_and_never_a_mutation(empty_cabinet):
    api = empty_cabinet.api_as()
    query = """query Read { accounts { username } }
    mutation Write { createAccount(username: "by-get", role: DRIVER) { secret } }"""

    def get(name):
        parameters = {"query": query, "operationName": name}
        return api.http.get("/graphql", params=parameters, headers=api.headers)

    refused = get("Write")

    assert (refused.status_code, refused.headers["allow"]) == (405, "POST")
    assert get("Read").json() == {"data": {"accounts": [{"username": "operator"}]}}


@pytest.mark.parametrize(
    ("query", "status", "has_data"),
    [
        ("{ nothing }", 400, False),
        ("mutation ($id: ID!) { skipRun(runId: $id) { id } }", 400, False),
        ("{ " + "__typename " * (limits.QUERY_FIELDS + 1) + "}", 413, False),
        ('mutation { skipRun(runId: "a") { id } }', 200, True),
    ],
    ids=["unknown field", "missing variable", "past a limit", "refused mutation"],
)
@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "application/json"),
        (f"application/json, {GRAPHQL_JSON}; q=0.5", "application/json"),
        (f"{GRAPHQL_JSON},application/json;q=0.9", GRAPHQL_JSON),
    ],
)
def test_an_error_of_the_whole_request_has_no_data_and_its_status_if_asked(
    empty_cabinet, query, status, has_data, accept, media_type
):
    http = empty_cabinet.api.http

    answer = http.post("/graphql", json={"query": query}, headers={"accept": accept})

    assert answer.headers["content-type"] == media_type
    assert answer.status_code == (status if media_type == GRAPHQL_JSON else 200)
    assert ("data" in answer.json()) == has_data


def test_our_own_and_the_allowed_origins_are_answered(with_allowed_origin):
    api = with_allowed_origin

    def post(**headers):
        return api.http.post("/graphql", json=COUNT, headers=headers)

    assert post(origin=api.url).status_code == post(host="localhost:1").status_code == 200
    allowed = post(origin="https://tools.example")
    assert allowed.headers["access-control-allow-origin"] == "https://tools.example"


@pytest.mark.parametrize(
    "body",
    [b"", b"{", b"[]", b'{"query": 1}', b'{"query": "{a}", "variables": []}', b"\xff\xfe\xfd"],
)
def test_a_malformed_request_is_told_why(empty_cabinet, body):
    [error] = empty_cabinet.api.http.post("/graphql", content=body).json()["errors"]

    assert error["extensions"]["code"] == "INVALID_INPUT"


@pytest.mark.parametrize(
    "query",
    [
        "",
        "{",
        "{ nothing }",
        "query a { __typename } query b { __typename }",
        "query ($id: ID!) { run(id: $id) { id } }",
        "{ ...f } fragment f on Query { ...f }",
        'subscription { publicationProgress(ids: ["1"]) { id } }',
        '{ run(id: "\ud800") { id } }',
    ],
    ids=ascii,
)
def test_a_malformed_query_is_told_why(empty_cabinet, query):
    assert empty_cabinet.api.refusal(query)["code"] == "INVALID_INPUT"


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_query_past_a_limit_is_refused(empty_cabinet, name):
    refusal = empty_cabinet.api.refusal(PAST_A_LIMIT[name])

    assert (refusal["code"], refusal["status"]) == ("TOO_LARGE", 413), refusal


@pytest.mark.parametrize(("byte", "count"), [(b" ", limits.REQUEST_BYTES + 1), (b"[", 100_000)])
def test_a_body_past_a_limit_is_refused(empty_cabinet, byte, count):
    api = empty_cabinet.api_as()

    assert api.http.post("/graphql", content=byte * count, headers=api.headers).status_code == 413


def test_an_unexpected_error_shows_an_id_and_no_internals(api, factory, monkeypatch):
    def explode(*_):
        raise KeyError("/secret/path")

    monkeypatch.setattr(comparison, "find_disagreements", explode)

    refusal = api.refusal(f'{{ run(id: "{factory.report()}") {{ disagreements {{ title }} }} }}')

    assert (refusal["code"], refusal["status"]) == ("INTERNAL", 500)
    assert refusal["id"] in refusal["message"]
    assert "secret" not in str(refusal)


@pytest.mark.parametrize("overrides", [{"reads": "accounts"}])
def test_a_kept_introspection_is_still_only_for_those_who_may_read(api, api_as):
    query = "query ($name: String!) { __type(name: $name) { name } }"

    names = [api_as().one(query, name=name)["name"] for name in ("Run", "Review", "Run")]

    assert names == ["Run", "Review", "Run"]
    assert api.refusal(query, name="Run")["code"] == "UNAUTHENTICATED"
