from pathlib import Path

import pytest

from tests.services.programs import PROJECT


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder beside the checkout with the API contract, real cases and the leak corpus."""
    folder = PROJECT.parent / "shared"
    if not folder.is_dir():
        pytest.fail(f"The conformance tests read {folder}, which does not exist.", pytrace=False)
    return folder
