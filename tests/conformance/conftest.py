import importlib.util
import sys
from pathlib import Path

import pytest

from tests.support.services.programs import PROJECT


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder beside the checkout with the API contract, real cases and the leak corpus."""
    folder = PROJECT.parent / "shared"
    if not folder.is_dir():
        pytest.fail(f"The conformance tests read {folder}, which does not exist.", pytrace=False)
    return folder


@pytest.fixture
def corpus(shared, monkeypatch):
    return _load(shared / "leak_corpus.py", monkeypatch)


@pytest.fixture
def campaigns(shared, monkeypatch):
    return _load(shared / "campaigns.py", monkeypatch)


def _load(path, monkeypatch):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    spec.loader.exec_module(module)
    return module
