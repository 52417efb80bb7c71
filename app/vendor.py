"""Where pages find third-party browser libraries.

The build copies them into static/vendor/. An install that had no npm lacks them, and its pages
load the same pinned files from a CDN.
"""

import json
from pathlib import Path
from typing import NamedTuple

CDN_ORIGIN = "https://cdn.jsdelivr.net"
STATIC_DIR = Path(__file__).with_name("static")
VENDOR_DIR = STATIC_DIR / "vendor"
PINNED: dict[str, dict[str, str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())


class VendorFile(NamedTuple):
    url: str
    integrity: str


def vendor_file(name: str, static_url: str = "/static/") -> VendorFile:
    """Locate a library's file. `name` is a key of vendor.json: the package, then a path in it."""
    pin = PINNED[name]
    if (VENDOR_DIR / name).is_file():
        return VendorFile(f"{static_url}vendor/{name}", pin["integrity"])
    package, _, path = name.partition("/")
    return VendorFile(f"{CDN_ORIGIN}/npm/{package}@{pin['version']}/{path}", pin["integrity"])


def three_import_map(static_url: str = "/static/") -> dict[str, dict[str, str]]:
    """Return the import map for three.js. A relative `static_url` must start with a dot."""
    main = vendor_file("three/build/three.module.js", static_url).url
    addons = main.removesuffix("build/three.module.js") + "examples/jsm/"
    return {
        "imports": {"three": main, "three/addons/": addons},
        "integrity": dict(
            vendor_file(name, static_url) for name in PINNED if name.startswith("three/")
        ),
    }
