"""Sample runs of the two games: the correct source, with each of the run's flaws edited in."""

import shutil
from pathlib import Path
from typing import Any

from app.demo import flaws
from app.demo.cases import SAMPLE_CHECKOUT
from app.demo.proofs import draw_proof
from app.demo.roster import Entry
from models.rules.cases import VariantSpec

_BRICKLINE = SAMPLE_CHECKOUT / "test-cases/end-to-end/easy/brickline/v1.1.0"
_SOURCES = {
    "brickline": _BRICKLINE / "reference-impl/base",
    "glowgrid": Path(__file__).with_name("glowgrid"),
}
_RUSH_CLOCK = ('data-time-limit="0"', 'data-time-limit="60"')
_AUTOMATED_ITEMS = ("paddle", "pause")


def make_game(tree: Path, entry: Entry, variant: VariantSpec) -> dict[str, Any]:
    """Write the source, its build and its proofs, and return the record's `validation`."""
    shutil.copytree(_SOURCES[entry.case], tree, dirs_exist_ok=True)
    (tree / ".gitignore").write_text("dist/\n")
    edits = [flaw.edit for flaw in entry.flaws if flaw.edit]
    for old, new in [*edits, _RUSH_CLOCK] if entry.variant == "rush" else edits:
        _edit_source(tree / "src", old, new)
    built = flaws.SYNTAX_ERROR not in entry.flaws
    if built:
        shutil.copytree(tree / "src", tree / "dist")
        for proof in variant.proofs:
            draw_proof(tree / proof.dest, proof.id, entry.flaws)
    return {
        "loaded": built,
        "build": {"command": "sh build.sh", "succeeded": built, "detail": None},
        "proofs": [
            {"id": p.id, "name": p.name, "kind": "image", "dest": p.dest, "present": built}
            for p in variant.proofs
        ],
        **({"debugScripts": _debug_scripts(entry, variant)} if entry.automated_checks else {}),
    }


def plant_key(tree: Path, key: str) -> None:
    """Leave `key` in the source and the build, as a model that dumped its environment would."""
    for folder in ("src", "dist"):
        with (tree / folder / "assets/main.js").open("a") as script:
            script.write(f'\nconst DEBUG_ENVIRONMENT = {{ PROVIDER_API_KEY: "{key}" }};\n')


def _edit_source(source: Path, old: str, new: str) -> None:
    [path] = [path for path in source.rglob("*.*") if old in path.read_text("utf-8")]
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def _debug_scripts(entry: Entry, variant: VariantSpec) -> list[dict[str, Any]]:
    failed = {flaw.verdict for flaw in entry.flaws}
    return [
        {
            "itemId": item.id,
            "subItemId": point.id.partition(".")[2] or None,
            "title": point.title,
            "script": f"validation/{point.id}.mjs",
            "ran": True,
            "verdicts": [
                {
                    "id": point.id,
                    "pass": point.id not in failed,
                    "assertions": [{"label": point.title, "pass": point.id not in failed}],
                }
            ],
            "outputs": [],
        }
        for item in variant.rubric.checklist
        if item.id in _AUTOMATED_ITEMS
        for point in item.points
    ]
