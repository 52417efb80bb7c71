"""The scrubber beside Kingfisher: their speed on real libraries, and what each of them flags."""

import base64
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from jobs.redaction.scrubber import Fate, Scrubber
from tests.support.keys import ALNUM, HEX, SHAPES, UPPER, draw, make_jwt, make_key

TOOLS = Path(__file__).parents[2] / ".tools/scrub"
LIBRARY_FOLDER = TOOLS / "libraries"
KINGFISHER = "kingfisher-bin==2.14.0"
LIBRARIES = ("phaser@4.3.0", "three@0.188.0", "pixi.js@8.23.0")


def measure(rounds: int = 3) -> dict[str, object]:
    """Time both sides in turns. Neither writes a copy, and ours knows four secrets by value."""
    install()
    scrubber = Scrubber(draw(ALNUM, 40, 100 + seed) for seed in range(4))
    libraries = LIBRARY_FOLDER
    seconds: dict[str, list[float]] = {}
    processor_seconds: dict[str, list[float]] = {}
    flagged = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(rounds):
            # Kingfisher compiles its rules on its first run, and keeps them for later ones.
            cache = Path(scratch, f"rules-{number}")
            sides: dict[str, Callable[[Path], set[str]]] = {
                "ours": lambda tree: _ours(scrubber, tree),
                "kingfisher_first_run": lambda tree, cache=cache: scan_with_kingfisher(tree, cache),
                "kingfisher_rules_cached": lambda tree, cache=cache: scan_with_kingfisher(
                    tree, cache
                ),
            }
            for side, scan in sides.items():
                started, spent = time.perf_counter(), _processor_time()
                flagged[side] = len(scan(libraries))
                seconds.setdefault(side, []).append(round(time.perf_counter() - started, 2))
                processor_seconds.setdefault(side, []).append(round(_processor_time() - spent, 2))
        planted = Path(scratch, "planted")
        _plant(planted)
        graded = {
            "ours": _grade(_ours(scrubber, planted)),
            "kingfisher": _grade(scan_with_kingfisher(planted, cache)),
        }
    ours = statistics.median(seconds["ours"])
    return {
        "megabytes": sum(path.stat().st_size for path in _files(libraries)) // 1_000_000,
        "seconds": seconds,
        "processor_seconds": processor_seconds,
        "times_ours": {side: round(statistics.median(s) / ours, 1) for side, s in seconds.items()},
        "library_files_flagged": flagged,
        "planted": graded,
    }


def _processor_time() -> float:
    """Return the seconds that this process and its children have spent on all cores."""
    return sum(os.times()[:4])


def install() -> None:
    if not (TOOLS / "kingfisher").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", TOOLS]
        subprocess.run([*pip, KINGFISHER], check=True, stdout=2)
    for library in LIBRARIES:
        if not (folder := LIBRARY_FOLDER / library).exists():
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(["npm", "pack", "-s", library], cwd=scratch, check=True, stdout=2)
                with tarfile.open(next(Path(scratch).iterdir())) as package:
                    package.extractall(folder, filter="data")


def _files(tree: Path) -> list[Path]:
    return [Path(folder, name) for folder, _, names in os.walk(tree) for name in names]


def _ours(scrubber: Scrubber, tree: Path) -> set[str]:
    flagged = set()
    for path in _files(tree):
        with path.open("rb") as file:
            if scrubber.scrub_file(path.name, file, None).fate is not Fate.CLEAN:
                flagged.add(path.name)
    return flagged


def scan_with_kingfisher(tree: Path, cache: Path) -> set[str]:
    report = cache.with_suffix(".json")
    command = [TOOLS / "kingfisher/bin/kingfisher", "scan", tree, "--no-validate"]
    options = ["--no-update-check", "--no-dedup", "--rule-cache-dir", cache, "-f", "json"]
    result = subprocess.run([*command, *options, "-o", report], capture_output=True, check=False)
    # It exits with 200 when it has found something.
    if result.returncode not in (0, 200):
        raise RuntimeError(f"Kingfisher failed: {result.stderr.decode()}")
    findings = json.JSONDecoder().raw_decode(report.read_text())[0]["findings"]
    return {Path(each["finding"]["path"]).name for each in findings}


def _samples() -> dict[str, list[str]]:
    """Return texts by group. Each holds one secret, but for the look-alikes."""
    key, value, digest = make_key("sk-ant-api03-")[:-2] + "AA", draw(ALNUM, 32), draw(HEX, 32)
    return {
        "shapes": [f"saw {make_key(prefix, seed)} here" for seed, prefix in enumerate(SHAPES)],
        "context": [
            *(f"MISTRAL_API_KEY={value}", f'{{"apiKey": "{value}"}}', f"client_secret: {value}"),
            *(f"Authorization: Bearer {value}", f"tool --token {value}", f"saw {make_jwt()}"),
            *(f"DATABASE_URL=postgres://app:{value}@db/app", f"<password>{value}</password>"),
        ],
        "disguised": [
            f"\x1b[01;31m\x1b[K{key[:6]}\x1b[m\x1b[K{key[6:]}",
            json.dumps(f"\x1b[31m{key[:6]}\x1b[0m{key[6:]}"),
            f"word\x1b[1C{key}",
            f"{key[:20]}\n{key[20:40]}\n{key[40:60]}\n{key[60:80]}\n{key[80:100]}\n{key[100:]}",
            key.replace("-", "%2D"),
            f'atob("{base64.b64encode(key.encode()).decode()}")',
        ],
        "look-alikes": [
            *('STORAGE_KEY = "high-scores-v2"', 'JUMP_KEY = "ArrowUp"', f'{{"key": "{digest}"}}'),
            *(f'cacheKey = "{digest}"', f'publicKey = "{value}"', "API_KEY=sk-your-key-here"),
            f"{draw(ALNUM, 60, 1)}/AKIA{draw(UPPER, 16)}+{draw(ALNUM, 60, 2)}",
            "postgres://postgres:postgres@db/app",
        ],
    }


def _plant(tree: Path) -> None:
    tree.mkdir()
    for group, texts in _samples().items():
        for number, text in enumerate(texts):
            (tree / f"{group}.{number}.txt").write_text(text + "\n")


def _grade(flagged: set[str]) -> dict[str, str]:
    return {
        group: f"{sum(name.startswith(group) for name in flagged)} of {len(texts)} flagged"
        for group, texts in _samples().items()
    }
