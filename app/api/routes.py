"""The routes beside the GraphQL endpoint: health checks, GraphiQL and the catalog."""

from html import escape

import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from app.api.guard import refusal_response
from app.api.own_queries import query_for
from app.api.sockets import SocketEndpoint
from app.vendor import CDN_ORIGIN, STATIC_DIR, vendor_file
from models.cabinet import Cabinet
from models.common.refusals import NotFound, Refusal, Unavailable
from resolvers.engine.api import Api

_CASES = """{
  testCases {
    slug name
    versions {
      version folderName name summary testType assetKind difficulty tags experimental
      variants { slug name }
    }
  }
}"""
_VERSIONS = """
query ($slug: String!) {
  testCase(slug: $slug) {
    versions {
      slug version name summary testType assetKind experimental
      sequences { slug name frames fps }
      variants {
        slug name description totalWeight referenceBuild referenceSheet { frames }
        domains { id: domainId name description }
        checklist { id: itemId title text weight verdictIds }
      }
    }
  }
}"""


_POLICY = (
    f"default-src 'self'; script-src 'self' {CDN_ORIGIN}; font-src data:; img-src data:; "
    f"style-src 'unsafe-inline' 'self' {CDN_ORIGIN}; frame-ancestors 'none'"
)


def api_routes(cabinet: Cabinet, api: Api) -> list[BaseRoute]:
    async def list_cases(request: Request) -> Response:
        try:
            return JSONResponse(await query_for(request, api, _CASES))
        except Refusal as refusal:
            return refusal_response(refusal)

    async def show_version(request: Request) -> Response:
        slug, wanted = request.path_params["slug"], request.path_params["version"]
        try:
            data = await query_for(request, api, _VERSIONS, slug=slug)
        except Refusal as refusal:
            return refusal_response(refusal)
        for version in data["testCase"]["versions"] if data["testCase"] else ():
            if version["version"] == wanted:
                return JSONResponse(version)
        return refusal_response(NotFound(f"The catalog has no {slug} {wanted}."))

    # The server listens only once it has migrated and ingested, so this asks for the database.
    def show_readiness(_: Request) -> Response:
        try:
            cabinet.db.check_room()
            with cabinet.db.read() as session:
                session.scalar(sa.select(1))
        except Unavailable as refusal:
            return PlainTextResponse(refusal.message, 503)
        except sa.exc.SQLAlchemyError:
            return PlainTextResponse("The database does not answer.", 503)
        return PlainTextResponse("ok")

    return [
        Route("/healthz", _show_health),
        Route("/readyz", show_readiness),
        # No POST gets this far. It is named so that a 405 lists it.
        Route("/graphql", show_graphiql, methods=["GET", "POST"]),
        WebSocketRoute("/graphql", SocketEndpoint(api)),
        Route("/test-cases", list_cases),
        Route("/test-cases/{slug}/versions/{version}", show_version),
        Mount("/static", StaticFiles(directory=STATIC_DIR)),
    ]


async def _show_health(_: Request) -> Response:
    return PlainTextResponse("ok")


def show_graphiql(_: Request) -> Response:
    def source(attribute: str, name: str) -> str:
        url, integrity = vendor_file(name)
        return f'{attribute}="{escape(url)}" integrity="{integrity}" crossorigin="anonymous"'

    examples = (STATIC_DIR / "examples.graphql").read_text(encoding="utf-8")
    page = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>GraphiQL · The Test Cabinet</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" {source("href", "graphiql/graphiql.min.css")}>
<body style="margin: 0">
<div id="graphiql" style="height: 100vh" data-examples="{escape(examples)}"></div>
<script {source("src", "react/umd/react.production.min.js")}></script>
<script {source("src", "react-dom/umd/react-dom.production.min.js")}></script>
<script {source("src", "graphiql/graphiql.min.js")}></script>
<script src="/static/graphiql.js"></script>
"""
    return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})
