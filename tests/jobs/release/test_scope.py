"""What each state and test type releases."""

import pytest

from models.common.refusals import NeverPublishable
from models.snapshot.reader import Snapshot
from models.tables.publishing import ReleaseTask
from tests.support.catalog import CASE_OF_TYPE
from tests.support.reading import published_events
from tests.support.released import build_path, queue_publish, repository_path, run_git
from tests.support.workers import drain

pytestmark = pytest.mark.slow

# state: (repository, build, events)
RELEASED = {
    "completed": (True, True, True),
    "timed_out": (True, True, True),
    "catastrophic": (True, False, True),
    "harness_error": (False, False, False),
    "hung": (False, False, False),
    "limit_exceeded": (False, False, False),
}


@pytest.fixture
def database():
    return "sqlite"


@pytest.mark.parametrize("test_type", CASE_OF_TYPE)
def test_each_state_releases_what_it_should_and_no_more(cabinet, factory, test_type, subtests):
    case, settings = CASE_OF_TYPE[test_type], cabinet.settings
    tasks = dict(queue_publish(factory, state, state=state, case=case) for state in RELEASED)
    for state in ("infrastructure", "canceled", "unheard_of"):
        with pytest.raises(NeverPublishable):
            queue_publish(factory, state, state=state, case=case)

    drain(cabinet)

    snapshot, expected = Snapshot(cabinet.public.stream), set()
    assert {entry.id for entry in snapshot.runs()} == set(RELEASED)
    for state, (repository, build, events) in RELEASED.items():
        with subtests.test(state):
            run, has_code = factory.run(state), test_type != "asset-generation"
            assert factory.row(ReleaseTask, tasks[state]).error is None
            assert run.published
            assert bool(run.source_repo) == (repository and has_code), state
            assert bool(run.playable_build) == (build and has_code), state
            assert (
                bool(list(published_events(snapshot, snapshot.run(snapshot.find_run(state)))))
                == events
            ), state
            if run.source_repo:
                expected.add(path := repository_path(settings, run))
                assert run_git("-C", path, "rev-list", "HEAD").decode().split() == [run.commit_id]
            if run.playable_build:
                expected.add(path := build_path(settings, run))
                assert (path / "assets/game.js").read_text() == "play();\n"
    assert {
        *settings.public_dir.glob("source/*"),
        *settings.public_dir.glob("builds/*"),
    } == expected
