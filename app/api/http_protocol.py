"""Uvicorn's HTTP/1.1, with two changes.

The head and the body of a response go in one packet, since each packet costs a system call and
wakes the client. And a request that offers HTTP/2, as Java's client does, keeps its body.
"""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_LONGEST_HELD = 16 * 1024


class HttpProtocol(HttpToolsProtocol):
    is_declined = False
    """Whether the current request offers an upgrade to anything but a WebSocket."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(cast(asyncio.Transport, JoiningTransport(transport)))
        self.parser = _Parser(self)

    def on_headers_complete(self) -> None:
        self.is_declined = self.parser.should_upgrade() and any(
            name == b"upgrade" and value.lower() != b"websocket" for name, value in self.headers
        )
        if not self.is_declined:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self.is_declined:
            super().on_message_complete()

    def read_again_without_upgrade(self, rest: bytes) -> None:
        """The parser stops after the head of any request that offers an upgrade."""
        version = self.parser.get_http_version().encode()
        head = [b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, version)]
        head += (b"%b: %b" % header for header in self.headers if header[0] != b"upgrade")
        self.parser = _Parser(self)
        self.parser.feed_data(b"\r\n".join([*head, b"", rest]))


class _Parser(httptools.HttpRequestParser):
    def __init__(self, protocol: HttpProtocol) -> None:
        super().__init__(protocol)
        self.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn's own has.
        self._protocol = protocol

    def feed_data(self, data: Any) -> None:
        try:
            super().feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            if not self._protocol.is_declined:
                raise
            self._protocol.read_again_without_upgrade(data[upgrade.args[0] :])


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
