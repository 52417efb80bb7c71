"""Asks GraphQL questions in this process, with no server."""

import asyncio
import json

from resolvers.engine.api import Api, Request
from resolvers.schema import schema


class LocalApi:
    """Asks one Api in this process, by the planner and by Strawberry's executor alone."""

    def __init__(self, cabinet):
        self.api = Api(schema, cabinet)
        self.loop = asyncio.new_event_loop()
        self.asked = self.executed = 0
        self._execute = self.api.execute
        self.api.execute = self._counted

    @property
    def planned(self):
        return self.asked - self.executed

    def answer(self, query, variables=None, token=None):
        [answer] = self.answer_all([(query, variables, token)])
        return answer

    def answer_all(self, requests):
        async def at_once():
            answers = (
                self.api.answer(Request(query, None, given or {}, token))
                for query, given, token in requests
            )
            return await asyncio.gather(*answers)

        self.asked += len(requests)
        return [json.loads(each) for each in self.loop.run_until_complete(at_once())]

    def execute(self, query, variables=None, token=None):
        return json.loads(self._execute(Request(query, None, variables or {}, token)))

    def compare(self, query, variables=None, token=None):
        answer, executed = (
            self.answer(query, variables, token),
            self.execute(query, variables, token),
        )
        assert answer == executed
        assert _keys(answer) == _keys(executed)
        for error in answer.get("errors", ()):
            assert error["extensions"]["status"] < 500
        return answer

    def close(self):
        self.api.close()
        self.loop.close()

    def _counted(self, *request):
        self.executed += 1
        return self._execute(*request)


def _keys(value):
    """The order of keys, and which values are booleans: neither counts in Python's equality."""
    if isinstance(value, dict):
        return [(key, _keys(each)) for key, each in value.items()]
    return [_keys(each) for each in value] if isinstance(value, list) else type(value) is bool
