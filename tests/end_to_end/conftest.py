import pytest
from filelock import FileLock

from tests.support.wheel import install_wheel


@pytest.fixture(scope="session")
def installed_tcab(tmp_path_factory, request):
    """Installed once, also where several processes share the tests."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if hasattr(request.config, "workerinput") else base) / "installed"
    with FileLock(folder.with_suffix(".lock")):
        program = folder / "tcab"
        if not program.exists():
            program.symlink_to(install_wheel(folder))
    return program
