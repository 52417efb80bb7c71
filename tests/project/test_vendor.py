import json
import subprocess
import sys

import pytest

from app import vendor
from tests.support.services.programs import PROJECT


@pytest.mark.slow
def test_the_pins_match_the_package_lock_and_the_copied_files(subtests):
    packages = json.loads((PROJECT / "package-lock.json").read_bytes())["packages"]

    for name, pin in vendor.PINNED.items():
        with subtests.test(name):
            assert pin["version"] == packages[f"node_modules/{name.partition('/')[0]}"]["version"]
            assert vendor.vendor_file(name) == (f"/static/vendor/{name}", pin["integrity"])
    # With no npm on its PATH, the script succeeds only if every hash already matches.
    check = [sys.executable, PROJECT / "scripts/vendor_files.py"]
    assert subprocess.run(check, env={"PATH": "/nonexistent"}).returncode == 0


def test_without_the_copies_pages_get_pinned_cdn_files(monkeypatch, tmp_path):
    monkeypatch.setattr(vendor, "VENDOR_DIR", tmp_path)

    url, integrity = vendor.vendor_file("react/umd/react.production.min.js")
    import_map = vendor.three_import_map()

    assert url == "https://cdn.jsdelivr.net/npm/react@18.3.1/umd/react.production.min.js"
    assert integrity.startswith("sha384-")
    loader = import_map["imports"]["three/addons/"] + "loaders/GLTFLoader.js"
    assert {import_map["imports"]["three"], loader} < set(import_map["integrity"])
