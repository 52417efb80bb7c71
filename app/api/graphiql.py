"""GraphiQL, with the example operations loaded."""

from html import escape

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from app.vendor import CDN_ORIGIN, STATIC_DIR, vendor_file

_POLICY = (
    f"default-src 'self'; script-src 'self' {CDN_ORIGIN}; font-src data:; img-src data:; "
    f"style-src 'unsafe-inline' 'self' {CDN_ORIGIN}; frame-ancestors 'none'"
)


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
