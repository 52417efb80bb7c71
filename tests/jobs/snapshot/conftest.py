import pytest


@pytest.fixture
def store():
    return "folder"


@pytest.fixture
def overrides(store, request):
    if store == "folder":
        return {}
    server = request.getfixturevalue("s3_server")
    return {
        "r2_bucket": server.create_bucket(),
        "r2_endpoint": server.endpoint,
        "r2_access_key_id": server.access_key_id,
        "r2_secret_access_key": server.secret_access_key,
    }
