"""The routes beside the GraphQL endpoint."""

import sqlalchemy as sa
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from app.api.credentials import find_token
from app.api.graphiql import show_graphiql
from app.api.refusals import refusal_response
from app.api.sockets import Sockets
from app.vendor import STATIC_DIR
from models.cabinet import Cabinet
from models.common.refusals import NotFound, Refusal
from resolvers.engine.api import Api

_VERSIONS = """
query ($slug: String!) {
  testCase(slug: $slug) {
    versions {
      slug version name summary testType assetKind experimental
      sequences { slug name frames fps }
      variants {
        slug name description totalWeight referenceBuild referenceSheet { frames }
        domains { id name description }
        checklist { id title text weight verdictIds }
      }
    }
  }
}"""


def api_routes(cabinet: Cabinet, api: Api) -> list[BaseRoute]:
    async def show_version(request: Request) -> Response:
        slug, wanted = request.path_params["slug"], request.path_params["version"]
        try:
            data = await api.data(_VERSIONS, {"slug": slug}, token=find_token(request))
        except Refusal as refusal:
            return refusal_response(refusal)
        for version in data["testCase"]["versions"] if data["testCase"] else ():
            if version["version"] == wanted:
                return JSONResponse(version)
        return refusal_response(NotFound(f"The catalog has no {slug} {wanted}."))

    # The server listens only once it has migrated and ingested, so this asks for the database.
    def show_readiness(_: Request) -> Response:
        try:
            with cabinet.db.read() as session:
                session.scalar(sa.select(1))
        except sa.exc.SQLAlchemyError:
            return PlainTextResponse("The database does not answer.", 503)
        return PlainTextResponse("ok")

    return [
        Route("/healthz", _show_health),
        Route("/readyz", show_readiness),
        Route("/graphql", show_graphiql),
        WebSocketRoute("/graphql", Sockets(api)),
        Route("/test-cases/{slug}/versions/{version}", show_version),
        Mount("/static", StaticFiles(directory=STATIC_DIR)),
    ]


async def _show_health(_: Request) -> Response:
    return PlainTextResponse("ok")
