"""Passes requests on to the real S3 server, so that they can be made to fail, stall or wait."""

import base64
import hashlib
import threading

import httpx

from tests.support.standins.server import Reply, StandIn

_CODES = {
    400: "MissingContentMD5",
    403: "AccessDenied",
    429: "TooManyRequests",
    500: "InternalError",
}
_NOT_PASSED_ON = ("connection", "content-length", "date", "expect", "host", "server")


class S3Gate(StandIn):
    """Requests pass one at a time, since moto's conditional writes are not atomic.

    Whoever holds `turn` sees the bucket as it is at one moment.
    """

    routes = (
        ("GET", r"/[^/]+/index\.json", "read_index"),
        ("PUT", r"/[^/]+/index\.json", "switch"),
        ("GET", r"/[^/]+/?", "list"),
        ("POST", r"/[^/]+/?", "delete"),
        ("GET", r"/[^/]+/.+", "read"),
        ("HEAD", r"/[^/]+/.+", "exists"),
        ("PUT", r"/[^/]+/.+", "put"),
    )

    def __init__(self, endpoint):
        super().__init__()
        self.turn = threading.Lock()
        self._server_client = httpx.Client(base_url=endpoint, trust_env=False, timeout=60)

    def __exit__(self, *_):
        super().__exit__()
        self._server_client.close()

    def refuse(self, status, message):
        error = f"<Error><Code>{_CODES.get(status, 'Unknown')}</Code></Error>"
        return Reply(status, error.encode(), {"Content-Type": "application/xml"})

    def is_authorized(self, request):
        return True

    def read(self, request):
        with self.turn:
            answer = self._server_client.request(
                request.method,
                f"{request.path}?{request.query}",
                content=request.body,
                headers=_passed_on(request.headers),
            )
        return Reply(answer.status_code, answer.content, _passed_on(answer.headers))

    def delete(self, request):
        """Some services refuse a batch delete that has only a newer checksum. moto takes it."""
        digest = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        if request.headers["Content-MD5"] != digest:
            return self.refuse(400, None)
        return self.read(request)

    read_index = switch = list = exists = put = read


def _passed_on(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _NOT_PASSED_ON}
