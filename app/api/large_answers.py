"""Sends large answers, so that slow clients hold up nobody and cannot fill the server's memory."""

import asyncio
from contextlib import suppress

import structlog
from starlette.types import Send

from models.common import limits

PIECE_BYTES = 128 * limits.KIB

log = structlog.get_logger()


class LargeAnswers:
    def __init__(self) -> None:
        # Each answer's size. The client that has taken nothing for longest comes first.
        self._unsent: dict[asyncio.Timeout, int] = {}

    async def send(self, answer: bytes, send: Send) -> None:
        """Send a response's body in pieces, between which other requests have their turn."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as sending:
                self._make_room(len(answer))
                self._unsent[sending] = len(answer)
                try:
                    for start in range(0, len(answer), PIECE_BYTES):
                        piece = answer[start : start + PIECE_BYTES]
                        await send({"type": "http.response.body", "body": piece, "more_body": True})
                        if size := self._unsent.pop(sending, 0):
                            self._unsent[sending] = size
                        await asyncio.sleep(0)
                finally:
                    self._unsent.pop(sending, None)
            await send({"type": "http.response.body"})

    def _make_room(self, size: int) -> None:
        while self._unsent and sum(self._unsent.values()) + size > limits.UNSENT_ANSWER_BYTES:
            stalest = next(iter(self._unsent))
            log.warning("slow_client_cut_off", answer_bytes=self._unsent.pop(stalest))
            stalest.reschedule(0)
