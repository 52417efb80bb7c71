"""What every console page works with: its request, its queries to the API, and its links."""

import asyncio
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from app.api.own_queries import query_for, wait_for_hang_up
from app.pages.rendering import render
from app.pages.views import View, selection
from models.cabinet import Cabinet
from models.common.enums import Role
from models.common.refusals import Forbidden, NotFound, Refusal, Unauthenticated, Unavailable
from models.rules.access import may_act
from models.rules.statistics.cells import DEFAULT_SWITCHES, Switches
from resolvers.engine.api import Api
from resolvers.engine.waiting import unless

Data = dict[str, Any]
V = TypeVar("V", bound=View)


class ConsoleUrls:
    """The console's addresses."""

    def to(self, path: str, /, **query: object) -> str:
        """Add a query to the path. Empty parameters are left out, and a list repeats its name."""
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        return f"{path}?{given}" if given else path

    def home(self) -> str:
        return "/"

    def static(self, path: str = "") -> str:
        return f"/static/{path}"

    def runs(self, **query: object) -> str:
        return self.to("/", **query)

    def run(self, run_id: str, tab: str | None = None, **query: object) -> str:
        path = f"/runs/{quote(run_id, safe='')}"
        return self.to(f"{path}/{tab}" if tab else path, **query)

    def blind_review(self, run_id: str) -> str:
        return f"/queue/{quote(run_id, safe='')}"

    def cases(self) -> str:
        return "/cases"

    def case(
        self,
        slug: str,
        version: str | None = None,
        variant: str | None = None,
        tab: str | None = None,
        switches: Switches = DEFAULT_SWITCHES,
    ) -> str:
        path = f"/cases/{quote(slug, safe='')}"
        return self.to(path, version=version, variant=variant, tab=tab, **self.switched(switches))

    def models(self) -> str:
        return "/models"

    def standings(self, group: str | None = None, switches: Switches = DEFAULT_SWITCHES) -> str:
        return self.to("/models", group=group, **self.switched(switches))

    def switched(self, switches: Switches) -> dict[str, object]:
        """Return the parameters that `PageRequest.switches` reads."""
        zero, split = switches
        return {"failures": zero and "zero", "by": split and "harness"}

    def compare(self, a: str | None = None, b: str | None = None) -> str:
        return self.to("/compare/models", a=a, b=b)

    def board_runs(
        self, slug: str, version: str, variant: str, model_id: str, harness: str | None = None
    ) -> str:
        board = {"case": slug, "version": version, "variant": variant}
        return self.runs(**board, model=model_id, harness=harness, status="published")

    def model_runs(self, model_id: str, harness: str | None = None) -> str:
        return self.runs(model=model_id, harness=harness, status="published")

    def model(self, model_id: str) -> str:
        # Browsers and proxies tidy these segments out of a path, however they are escaped.
        if {"", ".", ".."} & set(model_id.split("/")):
            return self.to("/models", id=model_id)
        return f"/models/{quote(model_id, safe='/:')}"


URLS = ConsoleUrls()


@dataclass
class PageRequest:
    """One request for a console page. `viewer` is the signed-in account, if there is one."""

    http: Request
    cabinet: Cabinet
    api: Api
    viewer: Data | None = None

    @property
    def here(self) -> str:
        """Return the path and query as they were sent."""
        path, query = self.http.scope["raw_path"], self.http.scope["query_string"]
        return str((path + b"?" + query if query else path).decode("latin-1"))

    @property
    def switches(self) -> Switches:
        return Switches(self.parameter("failures") == "zero", self.parameter("by") == "harness")

    def parameter(self, name: str) -> str | None:
        return self.http.query_params.get(name) or None

    async def identify(self) -> None:
        try:
            self.viewer = (await self.query("{ viewer { username role } }"))["viewer"]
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

    async def query(self, query: str, /, **variables: object) -> Data:
        return await query_for(self.http, self.api, query, **variables)

    async def require_run(self, view: type[V], more: str = "", run_id: str | None = None) -> V:
        """Read the run with this id, or else the one in the path, with `more` fields of the API."""
        run_id = run_id or self.http.path_params["id"]
        query = f"query ($id: ID!) {{ run(id: $id) {{ {selection(view)} {more} }} }}"
        if (run := (await self.query(query, id=run_id))["run"]) is None:
            raise NotFound(f"No run has the id {run_id}.")
        return view.model_validate(run)

    async def render(self, template: str, status: int = 200, /, **context: object) -> Response:
        # In a thread, since a long writeup or a large record would hold up the API.
        rendering = asyncio.to_thread(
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
        try:
            return HTMLResponse(await unless(wait_for_hang_up(self.http), rendering), status)
        except Unavailable as client_left:
            return Response(status_code=client_left.status)
