from contextlib import ExitStack, closing

import pytest

from models.cabinet import Cabinet
from models.config.settings import Settings


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups/first"


@pytest.fixture
def target(tmp_path, checkout):
    """The settings of an embedded cabinet that does not exist yet."""
    return Settings(data_dir=tmp_path / "target", backend_checkout=checkout, snapshot_coalesce_ms=0)


@pytest.fixture
def open_cabinet():
    with ExitStack() as stack:
        yield lambda settings: stack.enter_context(closing(Cabinet.open(settings)))
