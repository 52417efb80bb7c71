import pytest

from app.demo.runs import write_sample_runs


@pytest.fixture(scope="package")
def samples(tmp_path_factory):
    return write_sample_runs(tmp_path_factory.mktemp("samples"))
