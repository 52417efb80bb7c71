"""A web server that is not the backend, or that stands in front of it."""

from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from types import SimpleNamespace

from tests.support.web import answering


@contextmanager
def web_server(answer):
    """`answer(request, body)` returns a status, headers and a body. `.requests` keeps them all."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            requests.append(self)
            sent = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, body = answer(self, sent)
            self.send_response(status)
            for name, value in {**headers, "content-length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with answering(Handler) as url:
        yield SimpleNamespace(url=url, requests=requests)
