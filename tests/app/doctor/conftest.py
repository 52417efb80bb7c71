import shutil

import pytest

from models.common.limits import GIB
from tests.support.outside import outside_variables


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def set_free_bytes(monkeypatch, tmp_path):
    usage = shutil.disk_usage(tmp_path)
    return lambda free: monkeypatch.setattr(
        shutil, "disk_usage", lambda _: usage._replace(free=free)
    )


@pytest.fixture
def doctor(command, checkout, set_free_bytes, monkeypatch):
    """Returns `{check: "status: message"}`. Keyword arguments are variables; "" unsets one."""
    monkeypatch.setenv("TCAB_BACKEND_CHECKOUT", str(checkout))
    set_free_bytes(100 * GIB)

    def run(role="server", *, status=0, **variables):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            report = command("doctor", "--role", role, "--json", status=status).json
        assert report["healthy"] == (status == 0)
        return {each["check"]: "{status}: {message}".format(**each) for each in report["checks"]}

    return run


@pytest.fixture
def deployment(github, cloudflare, s3_server, wrangler, redis_server, postgres_url):
    """A worker's variables."""
    stores = {"TCAB_BACKEND_DATABASE_URL": postgres_url, "TCAB_REDIS_URL": redis_server.url}
    return outside_variables(github, cloudflare, s3_server, wrangler) | stores
