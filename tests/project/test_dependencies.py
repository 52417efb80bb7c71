"""The declared versions, and the private names of libraries that an upgrade may move."""

import inspect
import logging
import re
import tomllib
from pathlib import Path

import graphql
import pytest
import sqlalchemy as sa
from dramatiq import Worker
from dramatiq.brokers.stub import StubBroker
from packaging.requirements import Requirement
from redis import RedisError
from structlog.testing import capture_logs

from jobs.failures import OutageLog
from jobs.redaction.scrubber import Scrubber
from jobs.worker.dramatiq_internals import announce_boot, stop_taking_messages
from resolvers.engine import graphql_internals, strawberry_internals
from resolvers.engine.sqlalchemy_internals import compile_numbered
from resolvers.schema import schema

ROOT = Path(__file__).parents[2]
REQUIRED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
PINS = dict(re.findall(r"^([\w.-]+)==([^\s;]+)", (ROOT / "constraints.txt").read_text(), re.M))
EXACT = {"dramatiq", "graphql-core", "sqlalchemy", "strawberry-graphql"}


@pytest.mark.parametrize("required", [*map(Requirement, REQUIRED)], ids=lambda each: each.name)
def test_a_dependency_has_a_range_that_holds_its_pin(required):
    assert PINS[required.name] in required.specifier
    operators = {each.operator for each in required.specifier}
    assert operators == ({"=="} if required.name in EXACT else {">=", "<"})


def test_strawberry_still_exposes_its_schema_fields_and_enums():
    core = strawberry_internals.core_schema(schema)
    field = strawberry_internals.find_strawberry_field(core.query_type.fields["runs"])

    arguments = strawberry_internals.python_arguments(schema, field, {"filter": {"modelId": "m"}})

    assert arguments["filter"].model_id == "m"
    assert core.type_map["Role"].values["OPERATOR"].description == "Everything."
    assert issubclass(strawberry_internals.StrawberryExecutor, graphql.Executor)


def test_graphql_core_still_calls_the_steps_that_we_override():
    returned = []

    class Hooked(graphql_internals.ExecutorHooks):
        def after_mutation(self, key):
            returned.append(key)

        def read_mutation_result(self, key, result):
            return {"n": result["n"] + 1}

    small = graphql.build_schema("type Query { n: Int } type Mutation { add: Query }")
    request = graphql.parse("mutation { a: add { n } }")

    result = graphql.execute_sync(small, request, {"add": {"n": 1}}, executor_class=Hooked)

    assert (result.data, returned) == ({"a": {"n": 2}}, ["a"])


def test_graphql_core_still_names_its_token_limit():
    with pytest.raises(graphql.GraphQLError) as raised:
        graphql.parse("{ a b c }", max_tokens=2)

    assert graphql_internals.is_too_many_tokens(raised.value)


@pytest.mark.parametrize(
    "collect", [graphql_internals.collect_fields, graphql_internals.collect_subfields]
)
def test_graphql_core_still_collects_fields(collect):
    first = list(inspect.signature(collect).parameters)[:3]

    assert first == ["schema", "fragments", "variable_values"]


def test_sqlalchemy_still_lets_us_number_the_parameters():
    query = sa.select(sa.literal(7).label("n"), sa.literal("text").label("t"))

    sql, parameters = compile_numbered(query, sa.create_engine("sqlite://").dialect, "?")

    assert (sql, parameters) == ("SELECT 7 AS n, ?1 AS t", [("text", None)])


def test_dramatiq_still_lets_us_stop_its_threads_without_waiting():
    broker = StubBroker(middleware=[])
    broker.declare_queue("work")
    announce_boot(broker)
    pool = Worker(broker, worker_threads=2, worker_timeout=10)
    pool.start()

    threads = stop_taking_messages(pool)

    assert len(threads) == 2
    for thread in (*threads, *pool.consumers.values()):
        thread.join(10)
        assert not thread.is_alive()


@pytest.mark.parametrize(("error", "count"), [(KeyError("bug"), 1), (RedisError("away"), 0)])
def test_dramatiqs_log_is_kept_for_bugs_alone(error, count):
    with capture_logs() as logs:
        logging.getLogger("dramatiq.worker.ConsumerThread").critical("Failed.", exc_info=error)

    assert [entry["exc_info"] for entry in logs] == [error] * count


def test_a_survived_bug_logs_its_scrubbed_traceback_even_during_an_outage():
    secret = "a-secret-of-this-" + "test" * 3
    outage = OutageLog("testing", Scrubber().knowing({secret: "run-secret"}))

    with capture_logs() as logs:
        for error in (RedisError("away"), RedisError("away"), KeyError(secret), KeyError(secret)):
            with outage.survive():
                raise error

    assert ["traceback" in entry for entry in logs] == [False, True]
    assert "test_dependencies.py" in logs[1]["traceback"]
    assert secret not in repr(logs)
