"""The console's pages by address, their security headers, and the page for an error."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from app.console import (
    accounts,
    catalog,
    coverage,
    model_comparison,
    reviewing,
    run_lists,
    run_pages,
)
from app.console.requests import URLS, PageRequest
from app.pages.viewers import script_sources
from models.cabinet import Cabinet
from models.common.refusals import ApiRefusal, NotFound, Unauthenticated
from models.config.links import Links
from models.config.settings import origin_of
from resolvers.engine.api import Api
from resolvers.engine.errors import explain_exception

Handler = Callable[[PageRequest], Awaitable[Response]]

PAGES: dict[str, Handler] = {
    "/": run_lists.show_runs,
    "/runs": run_lists.show_runs,
    "/runs/{id}": run_pages.show_run,
    **{f"/runs/{{id}}/{tab}": partial(run_pages.show_tab, tab=tab) for tab in run_pages.TABS},
    "/runs/{id}/review": reviewing.show_review,
    "/compare": run_pages.show_comparison,
    "/compare/models": model_comparison.show_model_comparison,
    "/queue": reviewing.show_queue,
    "/queue/{id}": partial(reviewing.show_review, blind=True),
    "/failures": run_lists.show_failures,
    "/publications": run_lists.show_publications,
    "/surfaces": run_lists.show_surfaces,
    "/cases": catalog.show_cases,
    "/cases/{slug}": catalog.show_case,
    "/models": catalog.show_models,
    "/models/{id:path}": catalog.show_model,
    "/coverage": coverage.show_coverage,
    "/export/coverage.{format}": coverage.send_coverage,
    "/export/runs.{format}": run_lists.send_runs,
    "/export/leaderboard.{format}": run_lists.send_leaderboard,
    "/accounts": accounts.show_accounts,
    "/audit": accounts.show_audit_log,
    "/sign-in": accounts.show_sign_in,
}
FORMS: dict[str, Handler] = {"/sign-in": accounts.sign_in, "/sign-out": accounts.sign_out}


class Console:
    def __init__(self, cabinet: Cabinet, api: Api) -> None:
        self._cabinet, self._api = cabinet, api
        self._headers = _page_headers(cabinet.links)

    def routes(self) -> list[Route]:
        return [
            Route(path, partial(self._answer, handler=handler), methods=[method])
            for method, handlers in (("GET", PAGES), ("POST", FORMS))
            for path, handler in handlers.items()
        ]

    async def show_missing(self, http: Request, _: Exception) -> Response:
        return await self._answer(http, _refuse_unknown_address)

    async def _answer(self, http: Request, handler: Handler) -> Response:
        request = PageRequest(http, self._cabinet, self._api)
        try:
            await request.identify()
            response = await handler(request)
        except Exception as exception:
            response = await _show_refusal(request, exception)
        response.headers.update(self._headers)
        return response


async def _refuse_unknown_address(_: PageRequest) -> Response:
    raise NotFound("The console has no page at this address.")


async def _show_refusal(request: PageRequest, exception: Exception) -> Response:
    error = explain_exception(exception)
    about = error.extensions or {}
    if about["code"] == Unauthenticated.code:
        return RedirectResponse(URLS.to("/sign-in", next=request.here), 303)
    return await request.render(
        "console/refusal.html",
        about["status"],
        status=about["status"],
        lines=ApiRefusal(error.message, about).lines,
    )


def _page_headers(links: Links) -> dict[str, str]:
    """Return the headers that let a page load nothing but our own files and builds."""
    artifacts = origin_of(links.artifacts)
    snapshot = origin_of(links.snapshot) if links.snapshot else ""
    policy = {
        "default-src": "'none'",
        "script-src": f"'self' {script_sources('/static/')}",
        "style-src": "'self'",
        "img-src": f"'self' {artifacts} {snapshot}",
        "media-src": artifacts,
        "connect-src": f"'self' {artifacts}",
        # A reference build is wherever the catalog's lockfile says, so any secure host may be one.
        "frame-src": f"{origin_of(links.build('*'))} https:",
        "form-action": "'self'",
        "base-uri": "'none'",
        "frame-ancestors": "'none'",
    }
    return {
        "Content-Security-Policy": "; ".join(f"{name} {rule}" for name, rule in policy.items()),
        "Cache-Control": "no-store",
        "Cross-Origin-Opener-Policy": "same-origin",
        # With "no-referrer", a form would be sent with the Origin "null", which the guard refuses.
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
