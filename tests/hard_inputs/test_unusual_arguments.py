"""No text or number in any argument or address is an error of ours."""

from urllib.parse import quote

import graphql
import pytest

from app.console.routes import PAGES
from resolvers.schema import schema

pytestmark = pytest.mark.slow

TEXTS = ["", "\0", "\ud800", "' OR 1=1 %s {0} $1 ?", "9" * 30, "-1", "٣", "é" * 5000]
NUMBERS = [-1, 0, 2**31 - 1]
PARAMETERS = {
    "/": "model state after",
    "/audit": "after",
    "/cases/rally": "version variant tab",
    "/compare": "run",
    "/export/leaderboard.csv": "case version",
    "/export/runs.json": "model",
    "/failures": "after",
    "/models": "id",
    "/queue": "case",
    "/queue/a": "done",
    "/runs/a/events": "offset",
    "/sign-in": "link next",
}


@pytest.fixture
def run_id(factory):
    return factory.published("a")


def spellings(kind, usual):
    """The values to try for an argument of this type, the first of which is a usual one."""
    kind = graphql.get_nullable_type(kind)
    if graphql.is_list_type(kind):
        return [[each] for each in spellings(kind.of_type, usual)]
    if graphql.is_enum_type(kind):
        return [next(iter(kind.values))]
    if graphql.is_input_object_type(kind):
        return list(one_odd_at_a_time(kind.fields))
    return {"Int": [1, *NUMBERS], "Boolean": [False]}.get(kind.name, [usual, *TEXTS])


def one_odd_at_a_time(arguments):
    known = {"username": "reviewer", "reviewer": "reviewer", "slug": "rally", "domain": "solo"}
    values = {name: spellings(each.type, known.get(name, "a")) for name, each in arguments.items()}
    needed = [name for name, each in arguments.items() if graphql.is_non_null_type(each.type)]
    usual = {name: values[name][0] for name in needed}
    yield usual
    yield from (usual | {name: odd} for name in values for odd in values[name][1:])


def document(operation, name, field):
    declared = " ".join(f"${key}: {each.type}" for key, each in field.args.items())
    passed = " ".join(f"{key}: ${key}" for key in field.args)
    returned = graphql.get_named_type(field.type)
    inner = "{ nodes { id } }" if returned.name.endswith("Connection") else "{ __typename }"
    return f"{operation} ({declared}) {{ {name}({passed}) {inner * hasattr(returned, 'fields')} }}"


def test_no_argument_of_any_field_is_an_error_of_ours(api_as, run_id):
    api, core = api_as(), schema._schema
    roots = {"query": core.query_type, "mutation": core.mutation_type}
    requests = [
        (document(operation, name, field), variables)
        for operation, root in roots.items()
        for name, field in root.fields.items()
        if field.args
        for variables in one_odd_at_a_time(field.args)
    ]

    failed, answered = [], 0
    for query, variables in requests:
        errors = api.ask(query, **variables).get("errors", ())
        answered += not errors
        if any(error["extensions"]["status"] >= 500 for error in errors):
            failed.append((query, ascii(variables)[:200]))

    assert failed == []
    assert answered > 50


@pytest.mark.parametrize("database", ["sqlite"])
def test_no_address_is_an_error_of_ours(api_as, served, run_id):
    api = api_as()
    odd = ["%00", "%ED%A0%80", "9" * 30, "-1", quote("{{ é")]
    pages = [path.replace(":path", "") for path in PAGES if "{" in path]
    files = ["/runs/{id}/events.jsonl", "/runs/a/proof/{id}", "/public/snapshot/{id}"]
    files += ["/public/gallery/{id}", "/public/source/{id}.git/info/refs?service=git-upload-pack"]
    paths = [*pages, "/test-cases/{slug}/versions/v1", "/static/{id}"]
    paths += [served.links.artifacts + path for path in files]
    urls = {path.format(id=text, slug=text, format=text) for path in paths for text in odd[:3]}
    urls |= {
        f"{path}?{name}={text}"
        for path, names in PARAMETERS.items()
        for name in names.split()
        for text in odd
    }

    statuses = {url: api.http.get(url, headers=api.headers).status_code for url in sorted(urls)}

    assert [url for url, status in statuses.items() if status >= 500] == []
    assert {200, 404, 422} <= set(statuses.values())
