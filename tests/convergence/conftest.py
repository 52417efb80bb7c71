import pytest

from tests.support.simulation import Simulation


@pytest.fixture
def outside():
    """Parametrize this with False for the embedded hosts."""
    return True


@pytest.fixture
def world(tmp_path, sqlite_template, outside):
    with Simulation(tmp_path, outside=outside, template=sqlite_template) as simulation:
        yield simulation.start()
