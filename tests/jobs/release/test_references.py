"""Reference builds outlive the 30 days for which Pages keeps a deployment."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from jobs.release.references import PAGES_PROJECTS
from models.catalog.ingest import ingest_catalog
from models.common.clock import now
from models.common.digests import listing_sha256, sha256
from models.formats.lockfile import record_reference_build
from models.publishing.reconciliation import request_reconciliation
from models.snapshot.reader import Snapshot
from models.tables.catalog import ReferenceBuild
from models.tables.publishing import Reconciliation, Surface
from tests.support.workers import drain

BRANCH = "rally-v1-0-0-base"
SITE = {"index.html": b"<p>Rally", "assets/game.js": b"play();"}


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def overrides(github, cloudflare, wrangler, monkeypatch):
    for name, value in (github.environment | cloudflare.environment).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(wrangler.parent), prepend=":")
    cloudflare.projects.add(PAGES_PROJECTS["prod"])
    return {"env": "prod", "snapshot_coalesce_ms": 0}


@pytest.fixture
def deploy(cloudflare):
    def deploy(days_ago, files=SITE):
        digest = listing_sha256({path: sha256(data) for path, data in files.items()})
        form = {"commit_hash": digest[:40], "commit_message": BRANCH}
        at = now() - timedelta(days=days_ago)
        project = PAGES_PROJECTS["prod"]
        return cloudflare.add_deployment(BRANCH, project, files=files, form=form, created_on=at)

    return deploy


def lock(cabinet, deployment):
    checkout = cabinet.settings.backend_checkout
    record_reference_build(checkout, "prod", "rally", "v1.0.0", "base", deployment.url)
    ingest_catalog(cabinet)
    drain(cabinet)


def reconcile(factory, *, dry_run=False):
    asked = request_reconciliation(factory.db, dry_run, by=factory.caller())
    drain(factory.cabinet)
    return factory.row(Reconciliation, asked)


def linked(cabinet):
    snapshot = Snapshot(cabinet.public.stream)
    [entry] = [case for case in snapshot.cases() if case.slug == "rally"]
    return snapshot.case(entry).variants[0].reference_build


def test_a_reference_is_renewed_and_found_again_from_its_lockfile(
    cabinet, factory, cloudflare, deploy
):
    superseded, current, not_ingested = deploy(25, {"a": b""}), deploy(21), deploy(1, {"b": b""})
    lock(cabinet, current)
    assert [each.found for each in reconcile(factory, dry_run=True).differences] == [
        (superseded.url,)
    ]
    assert len(cloudflare.deployments) == 3

    assert reconcile(factory).error is None

    renewed = linked(cabinet)
    assert (renewed != current.url, cloudflare.files_at(renewed)) == (True, SITE)
    assert cloudflare.of_branch(BRANCH)[:-1] == [current, not_ingested]
    ingest_catalog(cabinet)
    assert factory.rows(ReferenceBuild)[0].url == renewed

    del cloudflare.deployments[current.id]
    with factory.db.write() as session:
        session.exec(sa.delete(ReferenceBuild))
    ingest_catalog(cabinet)
    reconcile(factory)
    assert (linked(cabinet), cloudflare.count("create")) == (renewed, 1)
    assert not_ingested.id in cloudflare.deployments


@pytest.mark.parametrize("fault", ["is gone", "is not what was deployed"])
def test_a_reference_that_cannot_be_renewed_is_on_the_worklist(
    cabinet, factory, cloudflare, deploy, fault
):
    lock(cabinet, broken := deploy(21))
    broken.files = {"index.html": b"<p>Another"}
    if fault == "is gone":
        del cloudflare.deployments[broken.id]

    assert fault in reconcile(factory).error

    [listed] = factory.rows(Surface)
    assert (listed.run_id, fault in listed.error) == ("reference rally v1.0.0 base", True)
    lock(cabinet, deploy(0))
    assert (reconcile(factory).error, factory.rows(Surface)) == (None, [])
    assert cloudflare.count("create") == 0
