import time

import pytest


@pytest.fixture(scope="module")
def far_zone():
    """This process, and so a server in it, keeps local time at UTC+12:45."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "FAR-12:45")
        time.tzset()
        yield
    time.tzset()
