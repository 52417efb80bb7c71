"""Clients that do not take their answers cannot fill the server's memory."""

import asyncio

from app.api.large_answers import PIECE_BYTES, LargeAnswers
from models.common import limits

ANSWER = bytes(range(256)) * (10 * PIECE_BYTES // 256)


class Client:
    def __init__(self, pieces):
        self.allowed = asyncio.Semaphore(pieces)
        self.body, self.is_whole = b"", False

    async def take(self, message):
        await self.allowed.acquire()
        self.body += message.get("body", b"")
        self.is_whole = not message.get("more_body")


def test_the_client_that_has_stalled_longest_is_cut_off_to_make_room(monkeypatch):
    monkeypatch.setattr(limits, "UNSENT_ANSWER_BYTES", 2 * len(ANSWER))

    async def serve():
        answers = LargeAnswers()
        slow, stalled, quick = Client(0), Client(0), Client(100)
        first, second = (asyncio.create_task(answers.send(ANSWER, c.take)) for c in (slow, stalled))
        await asyncio.sleep(0)
        slow.allowed.release()
        while not slow.body:
            await asyncio.sleep(0)
        await answers.send(ANSWER, quick.take)
        await second
        for _ in range(100):
            slow.allowed.release()
        await first
        return [(each.is_whole, each.body == ANSWER) for each in (slow, stalled, quick)]

    assert asyncio.run(serve()) == [(True, True), (False, False), (True, True)]
