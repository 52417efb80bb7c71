"""Joining writes keeps their order, loses none, and does not hide a full buffer."""

import asyncio
import socket

from app.api.http_protocol import JoiningTransport


async def connect():
    ours, theirs = socket.socketpair()
    transport, _ = await asyncio.get_running_loop().create_connection(asyncio.Protocol, sock=ours)
    return JoiningTransport(transport), theirs


def test_short_writes_arrive_in_order_even_if_the_connection_is_closed_at_once():
    async def exchange():
        transport, client = await connect()
        transport.write(b"head ")
        transport.write(b"body")
        transport.close()
        with client:
            return client.recv(100)

    assert asyncio.run(exchange()) == b"head body"


def test_a_writer_that_never_pauses_fills_the_transports_own_buffer():
    async def write_unread():
        transport, client = await connect()
        with client:
            for _ in range(10_000):
                transport.write(bytes(1_000))
            waiting = transport.get_write_buffer_size()
            transport.abort()
        return waiting

    assert asyncio.run(write_unread()) > 5_000_000
