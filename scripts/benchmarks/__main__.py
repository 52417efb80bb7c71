"""Run a benchmark. docs/performance.md has the current figures."""

import argparse
import importlib
import json
from pprint import pp

NAMES = (
    "api",
    "neighbours",
    "publish",
    "scale",
    "memory",
    "story",
    "snapshot",
    "standings",
    "gallery",
    "phone",
    "scrub",
    "cli",
    "growth",
    "year",
    "import",
)

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument("name", choices=NAMES)
parser.add_argument(
    "options", nargs="*", metavar="NAME=VALUE", help="of its measure(), as runs=1000"
)
parser.add_argument("--json", action="store_true", help="print one JSON object")
arguments = parser.parse_intermixed_args()

pairs = (option.partition("=")[::2] for option in arguments.options)
options = {name: int(value) if value.isdecimal() else value for name, value in pairs}
figures = importlib.import_module(f"scripts.benchmarks.{arguments.name}").measure(**options)
print(json.dumps(figures, indent=2)) if arguments.json else pp(figures, width=100)
