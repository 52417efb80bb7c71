"""Copies the browser libraries of package-lock.json into app/static/vendor/.

With --pin it first records their versions and hashes in app/vendor.json.
"""

import base64
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
PINS = PROJECT / "app/vendor.json"
VENDOR_DIR = PROJECT / "app/static/vendor"
NPM_SECONDS = 300
FILES = [
    "graphiql/graphiql.min.css",
    "graphiql/graphiql.min.js",
    "react/umd/react.production.min.js",
    "react-dom/umd/react-dom.production.min.js",
    "three/build/three.core.js",
    "three/build/three.module.js",
    "three/examples/jsm/controls/OrbitControls.js",
    "three/examples/jsm/loaders/GLTFLoader.js",
    "three/examples/jsm/utils/BufferGeometryUtils.js",
    "three/examples/jsm/utils/SkeletonUtils.js",
]
LICENSES = sorted({f"{name.partition('/')[0]}/LICENSE" for name in FILES})


def integrity(path: Path) -> str:
    return "sha384-" + base64.b64encode(hashlib.sha384(path.read_bytes()).digest()).decode()


def is_current() -> bool:
    return all(
        (VENDOR_DIR / name).is_file() and integrity(VENDOR_DIR / name) == pin["integrity"]
        for name, pin in json.loads(PINS.read_bytes()).items()
    )


def fetch() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name in ("package.json", "package-lock.json"):
            shutil.copy(PROJECT / name, folder)
        command = ["npm", "ci", "--ignore-scripts", "--omit=dev", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=folder, check=True, timeout=NPM_SECONDS, stdout=sys.stderr)
        shutil.rmtree(VENDOR_DIR, ignore_errors=True)
        for name in LICENSES + FILES:
            (VENDOR_DIR / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path(folder, "node_modules", name), VENDOR_DIR / name)


def pin() -> None:
    versions = json.loads((PROJECT / "package.json").read_bytes())["dependencies"]
    pins = {
        name: {
            "version": versions[name.partition("/")[0]],
            "integrity": integrity(VENDOR_DIR / name),
        }
        for name in FILES
    }
    PINS.write_text(json.dumps(pins, indent=2) + "\n")


if __name__ == "__main__":
    try:
        if "--pin" in sys.argv:
            fetch()
            pin()
        elif not is_current():
            fetch()
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"Could not fetch the browser libraries with npm: {error}")
