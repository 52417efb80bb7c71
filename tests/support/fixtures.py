"""A cabinet for each test, on each database."""

import shutil
from contextlib import ExitStack, closing, contextmanager

import pytest

from app.api.guard import SESSION_COOKIE
from app.server import running
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.config.settings import Bind, Settings
from models.database.connection import Database
from models.migrations.upgrade import migrate
from tests.support.api import Client
from tests.support.catalog import write_catalog
from tests.support.factory import Factory
from tests.support.standins.cloudflare import CloudflareStandIn
from tests.support.standins.github import GitHubStandIn

ANY_PORTS = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))


def _migrated(url):
    db = Database(url)
    migrate(db)
    db.close()
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "cabinet.sqlite3"
    _migrated(f"sqlite:///{path}")
    return path


@pytest.fixture(scope="session")
def postgres_template(postgres):
    return _migrated(postgres.create_database())


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    """Override this in a module whose tests have nothing to do with the database."""
    return request.param


@contextmanager
def _migrated_database(database, request, folder):
    if database == "sqlite":
        template = request.getfixturevalue("sqlite_template")
        yield f"sqlite:///{shutil.copy(template, folder)}"
    else:
        postgres = request.getfixturevalue("postgres")
        url = postgres.create_database(template=request.getfixturevalue("postgres_template"))
        yield url
        postgres.drop_database(url)


@pytest.fixture
def database_url(database, request, tmp_path):
    """A migrated, empty database."""
    with _migrated_database(database, request, tmp_path) as url:
        yield url


@pytest.fixture
def checkout(tmp_path):
    return write_catalog(tmp_path / "checkout")


@pytest.fixture
def overrides():
    """Override this to change settings."""
    return {}


@pytest.fixture
def settings(tmp_path, checkout, database_url, overrides):
    usual = {
        "data_dir": tmp_path / "data",
        "backend_checkout": checkout,
        "backend_database_url": database_url,
    }
    return Settings(**usual | overrides)


@pytest.fixture
def cabinet(settings):
    """A cabinet that has ingested tests/support/catalog.py."""
    cabinet = Cabinet.open(settings)
    assert ingest_catalog(cabinet).problems == []
    yield cabinet
    cabinet.close()


@pytest.fixture
def factory(cabinet):
    return Factory(cabinet)


@pytest.fixture
def workers():
    """Override this with True to have `served` run the workers."""
    return False


@pytest.fixture
def served(cabinet, workers):
    """`cabinet`, served on free ports. It is a second Cabinet, whose links name those ports."""
    with running(cabinet.settings.model_copy(update=ANY_PORTS), workers=workers) as live:
        yield live


@pytest.fixture
def api(served):
    """A client with no token."""
    client = Client(served.settings.backend_bind.url)
    yield client
    client.http.close()


@pytest.fixture
def api_as(api, factory):
    """`api_as("reviewer-2")` is a client with that account's token."""
    return lambda username="operator": api.as_(factory.token(username))


class SharedCabinet:
    """A served cabinet for all the cases of a parametrized test. It has no workers."""

    def __init__(self, cabinet):
        self.factory = Factory(cabinet)
        self.api = Client(cabinet.settings.backend_bind.url)

    def api_as(self, username="operator"):
        return self.api.as_(self.factory.token(username))

    def get(self, path, by="operator"):
        """The answer to the browser of the account `by`, or to one with no session."""
        session = {"cookie": f"{SESSION_COOKIE}={self.factory.token(by)}"} if by else {}
        return self.api.http.get(path, headers=session)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared_database(request):
    """What `database` is, for fixtures that last as long as their module."""
    return request.param


@pytest.fixture(scope="module")
def shared_database_url(shared_database, request, tmp_path_factory):
    with _migrated_database(shared_database, request, tmp_path_factory.mktemp("database")) as url:
        yield url


@pytest.fixture(scope="module")
def serve_shared(shared_database, request, tmp_path_factory):
    """`serve_shared(**overrides)` is a new `SharedCabinet`, which lasts as long as the module."""
    if shared_database == "postgresql":
        # Asked for now, so that pytest stops the server only after these cabinets.
        request.getfixturevalue("postgres_template")

    def serve(**overrides):
        folder = tmp_path_factory.mktemp("shared")
        url = stack.enter_context(_migrated_database(shared_database, request, folder))
        settings = Settings(
            data_dir=folder / "data",
            backend_checkout=write_catalog(folder / "checkout"),
            backend_database_url=url,
            **ANY_PORTS | overrides,
        )
        shared = SharedCabinet(stack.enter_context(running(settings, workers=False)))
        stack.enter_context(closing(shared.api.http))
        return shared

    with ExitStack() as stack:
        yield serve


@pytest.fixture(scope="module")
def empty_cabinet(serve_shared):
    """For cases that store no run."""
    return serve_shared()


@pytest.fixture
def github(tmp_path):
    with GitHubStandIn(tmp_path / "github") as stand_in:
        yield stand_in


@pytest.fixture
def cloudflare():
    with CloudflareStandIn() as stand_in:
        yield stand_in
