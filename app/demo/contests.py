"""Sample runs of the performance and adversarial cases. Their results are made up."""

import json
from pathlib import Path
from typing import Any

from app.demo import flaws
from app.demo.roster import Entry

_EMPTY_MODULE = b"\0asm\x01\0\0\0"


def make_engine(tree: Path, entry: Entry) -> dict[str, Any]:
    _write_module(tree)
    correct = flaws.WRONG_ANSWER not in entry.flaws
    sizes = {"small": 1_200_000, "medium": 46_000_000, "large": 910_000_000}
    fuel = {size: int(cost * entry.maker.appetite) for size, cost in sizes.items()}
    cases = [
        {
            "input": f"cases/{size}.json",
            "correct": correct or size != "large",
            "overCeiling": False,
            "fuel": fuel[size],
            "firstMismatchTick": None if correct or size != "large" else 4096,
        }
        for size in sizes
    ]
    return {
        "performance": {
            "correct": correct,
            "totalFuel": sum(fuel.values()) if correct else None,
            "fuelLimit": 5_000_000_000,
            "moduleWasm": "module.wasm",
            "cases": cases,
        }
    }


def make_controller(tree: Path, entry: Entry) -> dict[str, Any]:
    _write_module(tree)
    lost = flaws.LOST_MATCH in entry.flaws
    holders = ["red"] * (45 if lost else 78)
    holders += ["blue"] * (100 - len(holders))
    (tree / "replay.json").write_text(json.dumps({"sampleData": True, "holderByTick": holders}))
    return {
        "adversarial": {
            "outcome": "loss" if lost else "win",
            "opponent": "sample-baseline",
            "submissionTeam": "red",
            "winner": "blue" if lost else "red",
            "redScore": holders.count("red"),
            "blueScore": holders.count("blue"),
            "ended": "tick-limit",
            "ticks": len(holders),
            "replayJson": "replay.json",
            "controllerModule": "module.wasm",
        }
    }


def _write_module(tree: Path) -> None:
    (tree / "module.wat").write_text(";; Sample data: an empty module.\n(module)\n")
    (tree / "module.wasm").write_bytes(_EMPTY_MODULE)
