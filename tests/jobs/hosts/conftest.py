import os

import pytest


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides(github, cloudflare, wrangler, monkeypatch):
    """Both outside hosts. The short lease shortens GitHub's settling and backoff with it."""
    for name, value in (github.environment | cloudflare.environment).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(wrangler.parent), prepend=os.pathsep)
    return {"lease_seconds": 3, "snapshot_coalesce_ms": 0}
