import pytest


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0}
