import pytest

from models.stores.folder_bucket import FolderBucket


@pytest.fixture(params=["folder", "s3"])
def bucket(request, tmp_path):
    if request.param == "folder":
        return FolderBucket(tmp_path / "bucket")
    server = request.getfixturevalue("s3_server")
    return server.open_bucket(server.create_bucket())
