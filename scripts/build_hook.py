"""Puts the browser libraries into the wheel, where npm is there to fetch them."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class VendorHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if subprocess.run([sys.executable, "scripts/vendor_files.py"], cwd=self.root).returncode:
            self.app.display_warning("GraphiQL and three.js will be loaded from a CDN.")
