"""Writes the sample runs as a driver's folders, with their records, events and reviews."""

import json
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from app.demo import assets, programs, voxels
from app.demo.flaws import Flaw
from app.demo.roster import ROSTER, SAMPLE_CHECKOUT, RunPlan
from models.common.enums import Rating, RunState
from models.formats.catalog import read_catalog
from models.formats.run_directory import EVENTS_NAME, IMPLEMENTATION, RECORD_NAME
from models.rules.cases import CaseSpec, VariantSpec
from models.rules.scoring import worst_rating

_WITH_WORK = (RunState.COMPLETED, RunState.TIMED_OUT, RunState.CATASTROPHIC)
_WRITERS = {
    "lighthouse": voxels.make_lighthouse,
    "survey-rover": voxels.make_rover,
    "victory-chime": assets.make_chime,
    "sandpile": programs.make_engine,
    "hill-keeper": programs.make_controller,
}

_FIRST_START = datetime(2026, 9, 1, 9, tzinfo=UTC)

REVIEWERS = ("sample-reviewer-1", "sample-reviewer-2")
LABEL = "*Model-labelled sample data.*"

_SUBJECTS = {
    "brickline": "A brick breaker that loads at once and is played with the keyboard.",
    "glowgrid": "A four by four grid of lamps, played with the keyboard or the mouse.",
    "potion": "A round, corked flask with a dark outline.",
    "slime-hop": "A green slime in four frames.",
    "lighthouse": "A lighthouse and its keeper's hut on a rocky island.",
    "survey-rover": "A four-wheeled rover with a dish, a scoop and a camera on a mast.",
    "victory-chime": "Four bell-like notes that ring out cleanly.",
    "hill-keeper": "The controller plays the whole match without forfeiting.",
}


@dataclass(frozen=True)
class SampleRun:
    plan: RunPlan
    variant: VariantSpec
    folder: Path
    record: dict[str, Any]
    planted_key: str | None

    @property
    def id(self) -> str:
        return self.plan.id

    def review(self, *, lenient: bool = False) -> dict[str, Any]:
        """Return a complete and true `ReviewInput`, also for a run that comes with no review."""
        plan, rubric = self.plan, self.variant.rubric
        held = [flaw for flaw in plan.flaws if not (lenient and flaw.arguable)]
        failed = {flaw.verdict for flaw in held}
        notes = {flaw.verdict: flaw.finding for flaw in plan.flaws}
        return {
            "writeup": _writeup(plan, lenient),
            "ratings": [
                {"domain": d.id, "rating": _worst(held, d.id).name} for d in rubric.domains
            ],
            "verdicts": [
                {"id": id_, "outcome": "FAIL" if id_ in failed else "PASS", "note": notes.get(id_)}
                for id_ in (point.id for point in rubric.points)
            ],
        }

    @property
    def reviews(self) -> dict[str, dict[str, Any]]:
        """Return the model-labelled reviews that come with the run, by username."""
        names = REVIEWERS[: self.plan.reviews]
        return {name: self.review(lenient=name != names[0]) for name in names}


def write_sample_runs(folder: Path, only: Collection[str] | None = None) -> dict[str, SampleRun]:
    """Write every run of the roster, or those named, to `folder/<id>/`; return them by name."""
    cases = {(case.slug, case.version): case for case in read_catalog(SAMPLE_CHECKOUT).cases}
    plans = {plan.name: plan for plan in ROSTER}
    chosen = [plans[name] for name in (plans if only is None else only)]
    return {e.name: _write_run(folder / e.id, e, cases[e.case, e.version]) for e in chosen}


def _write_run(folder: Path, plan: RunPlan, case: CaseSpec) -> SampleRun:
    [variant] = [variant for variant in case.variants if variant.slug == plan.variant]
    tree = folder / IMPLEMENTATION
    tree.mkdir(parents=True)
    notice = f"Sample data. `{plan.model.model_id}` is a made-up model: this run never took place."
    build = f"\nBuild it with `{case.build.build}`.\n" if case.build else ""
    (tree / "README.md").write_text(f"# {case.profile.name}\n\n{notice}\n{build}")
    record = _build_record(plan, case, _write_work(tree, plan, case, variant))
    key = f"sk-proj-{secrets.token_hex(24)}" if plan.leaks_key else None
    if key:
        programs.plant_key(tree, key)
    files = sorted(path.relative_to(tree).as_posix() for path in tree.rglob("*") if path.is_file())
    events = _build_events(record, [name for name in files if not name.startswith("dist/")], key)
    (folder / RECORD_NAME).write_text(json.dumps(record, indent=2) + "\n")
    (folder / EVENTS_NAME).write_text("".join(f"{json.dumps(event)}\n" for event in events))
    return SampleRun(plan, variant, folder, record, key)


def _write_work(tree: Path, plan: RunPlan, case: CaseSpec, variant: VariantSpec) -> dict[str, Any]:
    if plan.state not in _WITH_WORK:
        return {"loaded": False}
    if case.slug in _WRITERS:
        return _WRITERS[case.slug](tree, plan)
    if case.tool:
        return assets.make_sprite(tree, plan, case)
    return programs.make_game(tree, plan, variant)


def _build_record(plan: RunPlan, case: CaseSpec, validation: dict[str, Any]) -> dict[str, Any]:
    started = _FIRST_START + timedelta(hours=11 * ROSTER.index(plan))
    metrics = _metrics(plan)
    return {
        "id": plan.id,
        "sampleData": True,
        "startedAt": _stamp(started),
        "finishedAt": _stamp(started + timedelta(seconds=metrics["runTimeSeconds"])),
        "subject": {
            "testCaseSlug": plan.case,
            "testCaseVersion": plan.version,
            "testType": case.test_type.value,
            "variant": plan.variant,
            "harnessSlug": plan.model.harness,
            "harnessVersion": "sample",
            "orchestratorSlug": "one-shot",
            "modelId": plan.model.model_id,
        },
        "tooling": {"testCabinetCommit": None},
        "environment": {
            "os": "linux",
            "containerImage": "sample:data",
            "authMode": "subscription" if plan.model.harness == "claude" else "apiKey",
        },
        "metrics": metrics,
        "validation": {"loaded": True, "checks": [], "proofs": [], **validation},
        "links": {"sourceRepo": None, "playableBuild": None},
        "status": {"state": str(plan.state), "detail": plan.detail},
    }


def _build_events(
    record: dict[str, Any], files: list[str], key: str | None
) -> list[dict[str, Any]]:
    """Return events spread evenly over the run. `key` shows in the output of a command."""
    status = record["status"]
    events = [{"type": "message", "text": "Sample data: no model was called. Reading the brief."}]
    if key:
        events.append({"type": "command", "command": "env", "output": f"PROVIDER_API_KEY={key}"})
    events += [{"type": "write", "path": name} for name in files]
    if status["detail"]:
        events.append({"type": "error", "text": status["detail"]})
    else:
        events.append({"type": "message", "text": "The work is finished."})
    started = datetime.fromisoformat(record["startedAt"])
    gap = timedelta(seconds=record["metrics"]["runTimeSeconds"]) / (len(events) - 1)
    return [{"timestamp": _stamp(started + n * gap), **event} for n, event in enumerate(events)]


def _metrics(plan: RunPlan) -> dict[str, Any]:
    effort = plan.model.token_factor * Random(plan.name).uniform(0.8, 1.25)
    output = int(24_000 * effort)
    cost = plan.model.price and round(plan.model.price * output / 1e6, 4)
    return {
        "runTimeSeconds": 3600.0 if plan.state == RunState.TIMED_OUT else round(540 * effort, 0),
        "tokens": {"uncachedInput": 3 * output, "cachedInput": 21 * output, "output": output},
        "cost": {"comparable": cost, "actual": cost},
    }


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _worst(flaws: list[Flaw], domain: str) -> Rating:
    return worst_rating(flaw.rating for flaw in flaws if flaw.domain == domain) or Rating.FLAWLESS


def _writeup(plan: RunPlan, lenient: bool) -> str:
    subject = _SUBJECTS[plan.case]
    if lenient:
        findings = [flaw.finding for flaw in plan.flaws if not flaw.arguable]
        body = " ".join([subject, *(findings or ["No fault stands out against the brief."])])
    elif plan.flaws:
        faults = "\n".join(f"- {flaw.finding}" for flaw in plan.flaws)
        body = f"{subject}\n\n**Where it falls short**\n\n{faults}"
    else:
        body = f"{subject} It does **all that the brief asks**."
    return f"{body}\n\n{LABEL}"
