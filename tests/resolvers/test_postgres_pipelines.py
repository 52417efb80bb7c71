"""Every exchange with PostgreSQL comes to an end, however its connection breaks."""

import asyncio
import os
import signal
import socket
from contextlib import closing

import pytest
import uvloop

from models.database.connection import connect_postgres
from resolvers.engine import postgres_pipelines
from resolvers.engine.postgres_pipelines import Exchange, PipelinePool

pytestmark = pytest.mark.parametrize("database", ["postgresql"])


@pytest.fixture
def connections():
    return []


@pytest.fixture
def run(cabinet, connections):
    """Run `use(pool)` on the kind of loop that the server has."""

    def connect():
        connections.append(connect_postgres(cabinet.db.engine, {}))
        return connections[-1]

    async def with_pool(use):
        with closing(PipelinePool(connect)) as pool:
            async with asyncio.timeout(60):
                return await use(pool)

    return lambda use: uvloop.run(with_pool(use))


def ask(pool):
    """Send at once. The future gets the id of the process that answers, or the error."""
    answer = asyncio.Future()

    def on_end(outcome):
        is_error = isinstance(outcome, Exception)
        answer.set_result(outcome if is_error else int(outcome[0].get_value(0, 0)))

    pool.send(Exchange("SELECT pg_backend_pid()", [[]], on_end))
    return answer


def test_a_silent_connection_is_given_up_and_replaced(run, monkeypatch):
    async def use(pool):
        frozen = await ask(pool)
        os.kill(frozen, signal.SIGSTOP)
        try:
            with monkeypatch.context() as patch:
                patch.setattr(postgres_pipelines, "SILENCE_SECONDS", 0.05)
                assert isinstance(await ask(pool), TimeoutError)
            return frozen, await ask(pool)
        finally:
            os.kill(frozen, signal.SIGCONT)

    frozen, other = run(use)

    assert isinstance(other, int)
    assert other != frozen


def test_a_descriptor_that_libpq_gave_up_is_left_to_its_next_owner(run, connections):
    async def use(pool):
        await ask(pool)
        descriptor = connections[0].pgconn.socket
        near, far = socket.socketpair()
        connections[0].pgconn.finish()  # As libpq does by itself, when it meets a reset.
        with near, far:
            client = os.dup2(near.fileno(), descriptor)
            is_readable, loop = asyncio.Event(), asyncio.get_running_loop()
            answer = ask(pool)
            loop.add_reader(client, is_readable.set)
            assert isinstance(await answer, int)
            far.send(b"A request.")
            await is_readable.wait()
            loop.remove_reader(client)
            os.close(client)

    run(use)


def test_a_closed_pool_opens_no_connection(run, connections):
    async def use(pool):
        pool.close()
        await asyncio.wait([ask(pool)], timeout=0.3)

    run(use)

    assert connections == []
