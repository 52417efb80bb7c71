"""Uvicorn's HTTP/1.1, with the head and the body of a response in one packet.

Each packet costs a system call here, and wakes the client once more.
"""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_LONGEST_HELD = 16 * 1024


class HttpProtocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, JoiningTransport(transport)))


class JoiningTransport:
    """Holds short writes back until the event loop's next turn, and then sends them together.

    Longer ones go at once, so that the transport can tell a fast writer to wait for its client.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._soon = asyncio.get_running_loop().call_soon
        self._held: list[bytes] = []
        self._held_bytes = 0
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        self._held.append(data)
        self._held_bytes += len(data)
        if self._held_bytes > _LONGEST_HELD:
            self._flush()
        elif len(self._held) == 1:
            self._soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        held, self._held, self._held_bytes = self._held, [], 0
        if held and not self.is_closing():
            self._transport.writelines(held)
