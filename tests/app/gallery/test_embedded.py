from urllib.parse import urljoin

import httpx
import pytest

from app.gallery.paths import run_path
from app.server import running
from models.common.enums import PublicationStatus
from models.config.settings import Bind
from models.publishing.requests import request_withdrawal
from models.tables.publishing import ReleaseTask
from tests.support.gallery import links_in
from tests.support.released import queue_publish, read_folder
from tests.support.snapshot_changes import PNG, with_proofs, withdraw
from tests.support.snapshots import sync_snapshot
from tests.support.workers import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def workers():
    return True


@pytest.fixture
def overrides():
    return {"snapshot_coalesce_ms": 0, "lease_seconds": 6}


def get(url):
    return httpx.get(url, trust_env=False)


def test_the_served_gallery_follows_a_publish_and_a_withdrawal(factory, served):
    run_id, _ = queue_publish(factory, **with_proofs({"a.png": PNG}))
    url = served.links.gallery + run_path(run_id)

    wait_until(lambda: run_id in get(served.links.gallery).text)

    proof = next(link for link in links_in(get(url).content) if link.endswith(".png"))
    assert get(urljoin(url, proof)).content == PNG
    assert not (served.settings.public_dir / "gallery/media").exists()

    task_id = request_withdrawal(factory.db, run_id, "A mistake.", by=factory.caller())
    wait_until(lambda: factory.row(ReleaseTask, task_id).status is PublicationStatus.SUCCEEDED)

    gallery = read_folder(served.settings.public_dir / "gallery")
    assert [path for path, data in gallery.items() if run_id.encode() in data] == []
    assert get(url).status_code == 404
    assert "withdrawn" in get(url).text


def test_a_start_catches_up_with_a_snapshot_that_no_gallery_followed(factory, settings):
    any_port = dict.fromkeys(["backend_bind", "artifacts_bind"], Bind("127.0.0.1", 0))
    gone = factory.published()
    with running(settings.model_copy(update=any_port)) as first:
        wait_until(lambda: gone in get(first.links.gallery).text)
    withdraw(factory, gone)
    added = factory.published()
    # On the same ports the snapshot is current, so only the start can have the gallery built.
    with running(first.settings, workers=False) as second:
        index = sync_snapshot(second).index

    with running(first.settings) as third:
        wait_until(lambda: added in get(third.links.gallery).text)
        wait_until(lambda: get(third.links.gallery + run_path(gone)).status_code == 404)
        assert sync_snapshot(third).index == index
