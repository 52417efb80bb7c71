"""The console's pages by address, and what becomes of one that is refused."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from app.console import catalog, downloads, publishing, reviewing, run_list, runs, sign_in, team
from app.console.policy import page_headers
from app.console.urls import URLS
from app.console.visit import Visit
from models.cabinet import Cabinet
from models.refusals import NotFound, Unauthenticated
from resolvers.engine.api import Api
from resolvers.engine.errors import explain_exception

Handler = Callable[[Visit], Awaitable[Response]]

PAGES: dict[str, Handler] = {
    "/": run_list.show_runs,
    "/runs": run_list.show_runs,
    "/runs/{id}": runs.show_run,
    "/runs/{id}/reviews": runs.show_reviews,
    "/runs/{id}/events": runs.show_events,
    "/runs/{id}/record": runs.show_record,
    "/runs/{id}/release": runs.show_release,
    "/runs/{id}/history": runs.show_history,
    "/runs/{id}/review": reviewing.show_review,
    "/compare": runs.show_comparison,
    "/queue": reviewing.show_queue,
    "/queue/{id}": reviewing.show_blind_review,
    "/failures": publishing.show_failures,
    "/publications": publishing.show_publications,
    "/cases": catalog.show_cases,
    "/cases/{slug}": catalog.show_case,
    "/models": catalog.show_models,
    "/models/{id:path}": catalog.show_model,
    "/export/runs.{format}": downloads.send_runs,
    "/export/leaderboard.{format}": downloads.send_leaderboard,
    "/accounts": team.show_accounts,
    "/audit": team.show_audit_log,
    "/sign-in": sign_in.show_form,
}
FORMS: dict[str, Handler] = {"/sign-in": sign_in.sign_in, "/sign-out": sign_in.sign_out}


class Console:
    def __init__(self, cabinet: Cabinet, api: Api) -> None:
        self._cabinet, self._api = cabinet, api
        self._headers = page_headers(cabinet.links)

    def routes(self) -> list[Route]:
        return [
            *(self._route(path, handler, "GET") for path, handler in PAGES.items()),
            *(self._route(path, handler, "POST") for path, handler in FORMS.items()),
        ]

    async def show_missing(self, request: Request, _: Exception) -> Response:
        return await self._answer(request, _refuse_unknown_address)

    def _route(self, path: str, handler: Handler, method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            return await self._answer(request, handler)

        return Route(path, endpoint, methods=[method])

    async def _answer(self, request: Request, handler: Handler) -> Response:
        visit = Visit(request, self._cabinet, self._api)
        try:
            await visit.identify()
            response = await handler(visit)
        except Exception as exception:
            response = await _show_refusal(visit, exception)
        response.headers.update(self._headers)
        return response


async def _refuse_unknown_address(_: Visit) -> Response:
    raise NotFound("The console has no page at this address.")


async def _show_refusal(visit: Visit, exception: Exception) -> Response:
    error = explain_exception(exception)
    about = error.extensions or {}
    if about["code"] == Unauthenticated.code:
        return RedirectResponse(URLS.to("/sign-in", next=visit.here), 303)
    return await visit.page(
        "console/refusal.html",
        about["status"],
        status=about["status"],
        message=error.message,
        details=about.get("details", ()),
    )
