import pytest

from tests.support.cluster.deployment import Cluster
from tests.support.cluster.promises import find_broken_promises
from tests.support.workers import wait_until


@pytest.fixture(scope="package")
def shared_cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder, TCAB_SNAPSHOT_COALESCE_MS=0, TCAB_WORKER_THREADS=12) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """One for all scenarios, since starting it takes longer than most of them."""
    yield shared_cluster
    shared_cluster.heal()
    for worker in shared_cluster.workers.started[-3:]:
        print(f"{worker.data_dir}:\n{worker.stderr[-10_000:]}")


@pytest.fixture
def operator(cluster):
    return cluster.operator


@pytest.fixture
def settle(cluster):
    """Wait until all work is done, and check every promise. Unless `patient`, skip backoffs."""

    def settle(*, patient=True):
        wait_until(lambda: cluster.is_settled() or (not patient and cluster.skip_waits()))
        assert find_broken_promises(cluster) == []

    return settle
