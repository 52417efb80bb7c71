"""A loopback HTTP server whose named operations can be made to fail, stall or wait."""

import json
import re
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: Message
    body: bytes
    operation: str | None = None

    @property
    def params(self):
        return dict(parse_qsl(self.query))

    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    """Takes the place of the next `times` answers. With `after`, the request still has effect.

    It takes only requests whose path or body holds the text `about`.
    """

    operation: str
    times: float
    after: bool
    about: str
    reply: Reply | None = None
    arrived: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def wait(self, seconds=120):
        assert self.arrived.wait(seconds), f"No {self.operation} request came."

    def release(self):
        self.released.set()

    def takes(self, request):
        is_about = self.about in request.path or self.about.encode() in request.body
        return self.times > 0 and self.operation in (request.operation, "*") and is_about


class StandIn:
    """`routes` are (method, path pattern, operation). An operation is a method of that name."""

    routes = ()

    def __init__(self):
        self.requests = []
        self.lock = threading.RLock()
        self._faults = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.heal()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, operation, status, *, times=1, after=False, message=None, headers=None):
        """Answer with `status`. The operation `*` is any, and `times` may be `math.inf`."""
        reply = self.refuse(status, message)
        reply.headers |= headers or {}
        return self._add(Fault(operation, times, after, "", reply))

    def hold(self, operation, *, times=1, after=False, about=""):
        """Keep the request waiting until `.release()`."""
        return self._add(Fault(operation, times, after, about))

    def stall(self, operation, *, times=1, after=False, about=""):
        """Stay silent, so that the client times out. Unless `after`, the request has no effect."""
        fault = Fault(operation, times, after, about, self.refuse(504, None))
        return self._add(fault, held=True)

    def heal(self):
        with self.lock:
            faults, self._faults = self._faults, []
        for fault in faults:
            fault.release()

    def count(self, operation):
        return sum(request.operation == operation for request in self.requests)

    def refuse(self, status, message):
        raise NotImplementedError

    def is_authorized(self, request):
        raise NotImplementedError

    def answer(self, request):
        arguments = self._route(request)
        self.requests.append(request)
        fault = self._take_fault(request)
        if fault is None:
            return self._perform(request, arguments)
        reply = self._perform(request, arguments) if fault.after else None
        fault.arrived.set()
        fault.released.wait()
        return fault.reply or reply or self._perform(request, arguments)

    def _add(self, fault, held=False):
        if fault.reply and not held:
            fault.release()
        with self.lock:
            self._faults.append(fault)
        return fault

    def _route(self, request):
        for method, pattern, operation in self.routes:
            if method == request.method and (found := re.fullmatch(pattern, request.path)):
                request.operation = operation
                return found.groups()
        return ()

    def _take_fault(self, request):
        with self.lock:
            for fault in self._faults:
                if fault.takes(request):
                    fault.times -= 1
                    return fault
        return None

    def _perform(self, request, arguments):
        if request.operation is None:
            return self.refuse(404, None)
        if not self.is_authorized(request):
            return self.refuse(401, None)
        return getattr(self, request.operation)(request, *arguments)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def respond(self):
        url = urlsplit(self.path)
        request = Request(self.command, unquote(url.path), url.query, self.headers, self._body())
        reply = self.server.stand_in.answer(request)
        body, headers = reply.body, reply.headers
        if not isinstance(body, bytes):
            body, headers = (
                json.dumps(body).encode(),
                {"Content-Type": "application/json"} | headers,
            )
        self.send_response(reply.status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        """`requests` is the log."""

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self._read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            chunks.append(self._read(size + 2)[:-2])
        self._read(2)
        return b"".join(chunks)

    def _read(self, size):
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionResetError
        return data
