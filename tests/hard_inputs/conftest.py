"""What the tests of one module share, since filling a cabinet takes seconds."""

import time

import pytest


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared_database_url(request, tmp_path_factory):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('database')}/cabinet.sqlite3"
    else:
        postgres = request.getfixturevalue("postgres")
        url = postgres.create_database(template=request.getfixturevalue("postgres_template"))
        yield url
        postgres.drop_database(url)


@pytest.fixture(scope="module")
def far_zone():
    """This process, and so a server in it, keeps local time at UTC+12:45."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "FAR-12:45")
        time.tzset()
        yield
    time.tzset()
