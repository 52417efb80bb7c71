import httpx
import pytest

from app.api.guard import SESSION_COOKIE


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture(scope="module")
def shared_database():
    return "sqlite"


@pytest.fixture
def visitor(served):
    """A browser with no session, which follows no redirect."""
    with httpx.Client(base_url=served.settings.backend_bind.url, verify=False, timeout=60) as http:
        yield http


@pytest.fixture
def get(visitor, factory):
    """`get(path, by="reviewer")` is the answer to that account's browser."""

    def get(path, by="operator"):
        return visitor.get(path, headers={"cookie": f"{SESSION_COOKIE}={factory.token(by)}"})

    return get
