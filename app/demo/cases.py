"""The sample catalog."""

import shutil
from pathlib import Path

SAMPLE_CHECKOUT = Path(__file__).with_name("catalog")


def write_sample_catalog(checkout: Path) -> Path:
    """Make `checkout` a copy of the sample catalog that may be changed, and return it."""
    return shutil.copytree(SAMPLE_CHECKOUT, checkout, dirs_exist_ok=True)
