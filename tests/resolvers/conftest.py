import pytest

from tests.support.local_api import LocalApi


@pytest.fixture
def local_api(cabinet):
    local_api = LocalApi(cabinet)
    yield local_api
    local_api.close()
