"""Chooses the tests that `--fast` runs, and the number of processes that share the tests."""

import os

import pytest

PROGRAM_FIXTURES = {
    "postgres",
    "redis_server",
    "s3_server",
    "nginx",
    "chromium",
    "node",
    "firefox",
    "axe_source",
    "wrangler",
    "shared_cluster",
}
# A fixture that is given one of these as its parameter asks for the server only when it runs.
SERVER_PARAMETERS = ("postgresql", "s3", "chromium", "firefox")


def pytest_addoption(parser):
    parser.addoption(
        "--fast", action="store_true", help="Leave out tests that need a program or are slow."
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: --fast leaves this test out.")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Most tests wait for a server or a worker some of the time, which would leave a core idle."""
    return min(os.cpu_count() + (1 if config.getoption("fast") else 2), 12)


def is_fast(test):
    parameters = test.callspec.params.values() if hasattr(test, "callspec") else ()
    return not (
        test.get_closest_marker("slow")
        or PROGRAM_FIXTURES.intersection(test.fixturenames)
        or any(value in SERVER_PARAMETERS for value in parameters)
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("fast"):
        config.hook.pytest_deselected(items=[test for test in items if not is_fast(test)])
        items[:] = filter(is_fast, items)


@pytest.fixture(autouse=True)
def _fast_tests_need_no_program(request):
    """Keeps `--fast` true, also on a machine that has every program."""
    was_fast = is_fast(request.node)
    yield
    if was_fast and (used := PROGRAM_FIXTURES.intersection(request.fixturenames)):
        pytest.fail(f"--fast cannot tell that this test uses {sorted(used)}. Mark it as slow.")
