"""Cuts what every test would pay: mostly what a running cabinet loads only once."""

import gc
import ssl
from functools import cache

import pytest
import sqlalchemy as sa
import structlog


def pytest_configure():
    # Tests make many objects, and at Python's default a tenth of their time goes to collecting.
    gc.set_threshold(20_000, 20, 20)
    # Otherwise a logged error takes a second, to be drawn in colour with all its variables.
    structlog.dev.ConsoleRenderer.get_active().exception_formatter = structlog.dev.plain_traceback


@pytest.fixture(scope="session", autouse=True)
def _keep_certificates_and_compiled_sql():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))
        patch.setattr(sa, "create_engine", _sharing_compiled_sql(sa.create_engine))
        yield


def _sharing_compiled_sql(create_engine):
    """SQLAlchemy keeps compiled statements for each dialect object, so engines share that too."""
    dialects, statements = {}, {}

    def create(*arguments, **options):
        engine = create_engine(*arguments, **options)
        earlier = dialects.get(engine.driver)
        # A dialect knows its server only once its own engine has connected.
        if earlier and earlier.server_version_info:
            engine.dialect = earlier
        else:
            dialects[engine.driver] = engine.dialect
        engine.update_execution_options(compiled_cache=statements)
        return engine

    return create
