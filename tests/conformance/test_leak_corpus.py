"""The scrubber alone, graded by the leak corpus."""

import pytest

from jobs.redaction.scrubber import Scrubber


@pytest.mark.parametrize("seed", range(12))
def test_scrubbed_tree_is_graded_clean(corpus, tmp_path, seed):
    manifest = corpus.plant(tmp_path / "tree", seed)

    verdicts = Scrubber.from_environment(manifest.env).scrub_tree(
        tmp_path / "tree", tmp_path / "released"
    )

    result = corpus.check(tmp_path / "released", manifest)
    assert result.ok, result.to_json()
    assert not [key.case for key in manifest.planted if key.random_part in repr(verdicts)]


def test_unscrubbed_tree_is_graded_as_leaking_every_key(corpus, tmp_path):
    manifest = corpus.plant(tmp_path, 0)

    assert len(corpus.check(tmp_path, manifest).leaks) == len(manifest.planted)
