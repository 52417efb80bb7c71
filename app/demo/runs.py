"""Writes the sample runs as the directories that a driver reports."""

import json
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from app.demo import contests, games, sounds, sprites, voxels
from app.demo.cases import SAMPLE_CHECKOUT
from app.demo.records import build_events, build_record
from app.demo.reviews import REVIEWERS, review_input
from app.demo.roster import ROSTER, Entry
from models.formats.catalog import read_catalog
from models.formats.run_directory import EVENTS_NAME, IMPLEMENTATION, RECORD_NAME
from models.rules.cases import CaseSpec, VariantSpec
from models.vocabulary import RunState

_WITH_WORK = (RunState.COMPLETED, RunState.TIMED_OUT, RunState.CATASTROPHIC)
_MAKERS = {
    "lighthouse": voxels.make_lighthouse,
    "survey-rover": voxels.make_rover,
    "victory-chime": sounds.make_chime,
    "sandpile": contests.make_engine,
    "hill-keeper": contests.make_controller,
}


@dataclass(frozen=True)
class SampleRun:
    entry: Entry
    variant: VariantSpec
    folder: Path
    record: dict[str, Any]
    planted_key: str | None

    @property
    def id(self) -> str:
        return self.entry.id

    def review(self, *, lenient: bool = False) -> dict[str, Any]:
        """A complete and true `ReviewInput`, also for a run that comes with none."""
        return review_input(self.entry, self.variant.rubric, lenient=lenient)

    @property
    def reviews(self) -> dict[str, dict[str, Any]]:
        """The reviews that come with the run, by username."""
        names = REVIEWERS[: self.entry.reviews]
        return {name: self.review(lenient=name != names[0]) for name in names}


def write_sample_runs(folder: Path, only: Collection[str] | None = None) -> dict[str, SampleRun]:
    """Write every run of the roster, or those named, to `folder/<id>/`; return them by name."""
    cases = {(case.slug, case.version): case for case in read_catalog(SAMPLE_CHECKOUT).cases}
    entries = {entry.name: entry for entry in ROSTER}
    chosen = [entries[name] for name in (entries if only is None else only)]
    return {e.name: _write_run(folder / e.id, e, cases[e.case, e.version]) for e in chosen}


def _write_run(folder: Path, entry: Entry, case: CaseSpec) -> SampleRun:
    [variant] = [variant for variant in case.variants if variant.slug == entry.variant]
    tree = folder / IMPLEMENTATION
    tree.mkdir(parents=True)
    (tree / "README.md").write_text(_readme(entry, case))
    record = build_record(entry, case, _write_work(tree, entry, case, variant))
    key = f"sk-proj-{secrets.token_hex(24)}" if entry.leaks_key else None
    if key:
        games.plant_key(tree, key)
    files = sorted(path.relative_to(tree).as_posix() for path in tree.rglob("*") if path.is_file())
    events = build_events(record, [name for name in files if not name.startswith("dist/")], key)
    (folder / RECORD_NAME).write_text(json.dumps(record, indent=2) + "\n")
    (folder / EVENTS_NAME).write_text("".join(f"{json.dumps(event)}\n" for event in events))
    return SampleRun(entry, variant, folder, record, key)


def _write_work(tree: Path, entry: Entry, case: CaseSpec, variant: VariantSpec) -> dict[str, Any]:
    if entry.state not in _WITH_WORK:
        return {"loaded": False}
    if case.slug in _MAKERS:
        return _MAKERS[case.slug](tree, entry)
    if case.tool:
        return sprites.make_sprite(tree, entry, case)
    return games.make_game(tree, entry, variant)


def _readme(entry: Entry, case: CaseSpec) -> str:
    build = f"\nBuild it with `{case.build.build}`.\n" if case.build else ""
    return (
        f"# {case.profile.name}\n\n"
        f"Sample data. `{entry.maker.model_id}` is a made-up model: this run never took place.\n"
        f"{build}"
    )
