"""A real server that the kernel stops if it takes too much memory or processor time."""

import json
import re
import resource
import socket
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from models.cabinet import Cabinet
from models.common import limits
from models.config.settings import Settings
from tests.support.api import Client
from tests.support.catalog import write_catalog
from tests.support.factory import Factory
from tests.support.processes import Process, Tcab

SPARE_BYTES = 1 * limits.GIB
PROCESSOR_SECONDS = 90


@dataclass
class CappedServer:
    process: Process
    api: Client
    factory: Factory
    checkout: Path

    def upload(self, run_id, content):
        url = f"{self.process.artifacts_url}/runs/{run_id}/artifacts"
        return self.api.http.post(url, content=content, headers=self.api.headers)

    def begin_post(self, url, length, start=b""):
        return begin_post(url, length, start, token=self.api.token)


def begin_post(url, length, start=b"", *, token=""):
    """A connection that has announced `length` bytes, and sent only `start`."""
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    head = (
        f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: close\r\n"
        f"Authorization: Bearer {token}\r\nContent-Length: {length}\r\n\r\n"
    )
    connection.sendall(head.encode() + start)
    return connection


def read_answer(connection):
    with connection, connection.makefile("rb") as answer:
        return json.loads(answer.read().partition(b"\r\n\r\n")[2])


def memory_of(process, figure):
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(re.search(rf"{figure}:\s*(\d+)", status)[1]) * limits.KIB


@contextmanager
def capped_server(folder, database_url):
    """It may take `SPARE_BYTES` more than it has once it is ready."""
    checkout = write_catalog(folder / "checkout")
    tcab = Tcab(folder, TCAB_BACKEND_CHECKOUT=checkout, TCAB_BACKEND_DATABASE_URL=database_url)
    settings = Settings(data_dir=folder / "data", backend_database_url=database_url)
    with tcab.serve() as process, closing(Cabinet.open(settings)) as cabinet:
        caps = {
            resource.RLIMIT_DATA: memory_of(process, "VmData") + SPARE_BYTES,
            resource.RLIMIT_CPU: PROCESSOR_SECONDS,
        }
        for kind, most in caps.items():
            resource.prlimit(process.popen.pid, kind, (most, most))
        factory = Factory(cabinet)
        api = Client(process.url, factory.token())
        with closing(api.http):
            yield CappedServer(process, api, factory, checkout)
        assert httpx.get(f"{process.url}/readyz", verify=False).text == "ok"
