"""The artifact service on a real socket. One listener serves each test's cabinet in turn."""

import socket
import threading

import httpx
import pytest
import uvicorn

from app.artifacts.service import ArtifactService
from models.runs.reporting import find_run_files
from models.tables.runs import RunReport


class Listener:
    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self.socket.getsockname()[1]
        self.app = None

    async def __call__(self, scope, receive, send):
        await self.app(scope, receive, send)


class Service(httpx.Client):
    """A client that reaches every host name at the listener, as wildcard DNS would."""

    def __init__(self, port, factory):
        super().__init__(base_url=f"http://127.0.0.1:{port}", trust_env=False, verify=False)
        self.factory = factory
        self.links = factory.cabinet.links

    def send(self, request, **options):
        request.url = request.url.copy_with(
            scheme="http", host="127.0.0.1", port=self.base_url.port
        )
        return super().send(request, **options)

    def bearer(self, username):
        return {"Authorization": f"Bearer {self.factory.token(username)}"}

    def upload(self, run_id, content):
        return self.post(self.links.upload(run_id), content=content, headers=self.bearer("driver"))

    def build_url(self, run_id):
        return self.links.build(self.factory.row(RunReport, run_id).build_label)

    def file_url(self, run_id, path):
        access_key = find_run_files(self.factory.db, run_id).access_key
        return self.links.artifact(
            run_id, path, self.factory.cabinet.read_policy.file_key(access_key)
        )


@pytest.fixture(scope="package")
def listener():
    listener = Listener()
    server = uvicorn.Server(uvicorn.Config(listener, lifespan="off", log_config=None))
    thread = threading.Thread(target=server.run, args=([listener.socket],))
    thread.start()
    yield listener
    server.should_exit = True
    thread.join()


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def more_settings():
    return {}


@pytest.fixture
def overrides(listener, more_settings):
    return {"artifacts_bind": f"127.0.0.1:{listener.port}"} | more_settings


@pytest.fixture
def service(listener, cabinet, factory):
    listener.app = ArtifactService(cabinet)
    with Service(listener.port, factory) as client:
        yield client
