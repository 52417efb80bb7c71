"""A client of a served cabinet."""

import json

import httpx


class Client:
    def __init__(self, url, token=None):
        self.url = url
        self.http = httpx.Client(base_url=url, verify=False, timeout=60)
        self.token = token

    def as_(self, token):
        other = Client.__new__(Client)
        other.url, other.http, other.token = self.url, self.http, token
        return other

    @property
    def headers(self):
        return {"authorization": f"Bearer {self.token}"} if self.token else {}

    def ask(self, query, **variables):
        """The whole response."""
        body = json.dumps({"query": query, "variables": variables})
        return self.http.post("/graphql", content=body, headers=self.headers).json()

    def data(self, query, **variables):
        answer = self.ask(query, **variables)
        assert "errors" not in answer, answer["errors"]
        return answer["data"]

    def one(self, query, **variables):
        """The value of the one root field."""
        [value] = self.data(query, **variables).values()
        return value

    def refusal(self, query, **variables):
        """The one error's extensions, with its `message`."""
        [error] = self.ask(query, **variables)["errors"]
        return {"message": error["message"], **error["extensions"]}
