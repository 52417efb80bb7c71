"""One request for a console page: who asks, what the API tells them, and the page."""

import asyncio
from dataclasses import dataclass
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from app.api.credentials import find_token
from app.console.urls import URLS
from app.pages.environment import render
from models.cabinet import Cabinet
from models.refusals import Forbidden, NotFound, Refusal, Unauthenticated
from models.rules.roles import may_act
from models.vocabulary import Role
from resolvers.engine.api import Api

Data = dict[str, Any]


@dataclass
class Visit:
    request: Request
    cabinet: Cabinet
    api: Api
    viewer: Data | None = None

    @property
    def here(self) -> str:
        """The path and query as they were sent."""
        path, query = self.request.scope["raw_path"], self.request.scope["query_string"]
        return str((path + b"?" + query if query else path).decode("latin-1"))

    def parameter(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    async def identify(self) -> None:
        try:
            self.viewer = (await self.ask("{ viewer { username role } }"))["viewer"]
        except Refusal as refusal:
            if refusal.code != Unauthenticated.code:
                raise

    def may(self, role: Role) -> bool:
        return self.viewer is not None and may_act(Role[self.viewer["role"]], role)

    def require(self, role: Role) -> None:
        if self.viewer is None:
            raise Unauthenticated("Sign in to see this page.")
        if not self.may(role):
            raise Forbidden(f"This page is for {role}s. Ask an operator if you need it.")

    async def ask(self, query: str, /, **variables: object) -> Data:
        return await self.api.data(query, variables, token=find_token(self.request))

    async def require_run(self, selection: str, run_id: str | None = None) -> Data:
        """The run that is named, or else the one in the path."""
        run_id = run_id or self.request.path_params["id"]
        answer = await self.ask(f"query ($id: ID!) {{ run(id: $id) {{ {selection} }} }}", id=run_id)
        run: Data | None = answer["run"]
        if run is None:
            raise NotFound(f"No run has the id {run_id}.")
        return run

    async def page(self, template: str, status: int = 200, /, **context: object) -> Response:
        # In a thread, since a long writeup or a large record would hold up the API.
        html = await asyncio.to_thread(
            render,
            template,
            urls=URLS,
            layout="console/layout.html",
            viewer=self.viewer,
            is_reviewer=self.may(Role.REVIEWER),
            is_operator=self.may(Role.OPERATOR),
            here=self.here,
            gallery=self.cabinet.links.gallery,
            **context,
        )
        return HTMLResponse(html, status)
