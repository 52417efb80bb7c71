import pytest

from app.gallery.build import build_gallery
from tests.support.snapshots import sync_snapshot


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def build(cabinet, out):
    """Brings the snapshot and then the gallery up to date."""
    return lambda folder=out: build_gallery(sync_snapshot(cabinet), folder)


@pytest.fixture
def short_pages(monkeypatch):
    monkeypatch.setattr("app.gallery.paths.PAGE_RUNS", 2)
