import pytest

from models.tables.publishing import ReleaseTask
from tests.support.released import queue_publish
from tests.support.workers import drain


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0}


@pytest.fixture
def publish(cabinet, factory):
    """Publish a new run with real workers, and return it with its task."""

    def publish(id=None, **fields):
        run_id, task_id = queue_publish(factory, id, **fields)
        drain(cabinet)
        return factory.run(run_id), factory.row(ReleaseTask, task_id)

    return publish
