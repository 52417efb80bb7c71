"""A whole release, graded by the leak corpus."""

import pytest

from models.tables.publishing import ReleaseTask
from tests.support.released import build_path, clone, queue_publish, read_folder, repository_path
from tests.support.workers import drain


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("seed", [0, 1, 2])
def test_cloned_repository_and_deployed_build_are_graded_clean(
    corpus, cabinet, factory, tmp_path, monkeypatch, seed
):
    manifest = corpus.plant(tmp_path / "run/implementation", seed)
    for name, value in manifest.env.items():
        monkeypatch.setenv(name, value)
    run_id, task_id = queue_publish(factory, files=read_folder(tmp_path / "run"))

    drain(cabinet)

    run = factory.run(run_id)
    clone(repository_path(cabinet.settings, run), tmp_path / "clone")
    source = corpus.check(tmp_path / "clone", manifest)
    build = corpus.check(build_path(cabinet.settings, run), manifest, under="dist")
    assert source.ok, source.to_json()
    assert build.ok, build.to_json()
    report = repr(factory.row(ReleaseTask, task_id).report)
    assert not [key.case for key in manifest.planted if key.random_part in report]
