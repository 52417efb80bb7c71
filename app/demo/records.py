"""A sample run's record and event stream."""

from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from app.demo.roster import ROSTER, Entry
from models.rules.cases import CaseSpec
from models.vocabulary import RunState

_FIRST_START = datetime(2026, 9, 1, 9, tzinfo=UTC)


def build_record(entry: Entry, case: CaseSpec, validation: dict[str, Any]) -> dict[str, Any]:
    started = _FIRST_START + timedelta(hours=11 * ROSTER.index(entry))
    metrics = _metrics(entry)
    return {
        "id": entry.id,
        "sampleData": True,
        "startedAt": _stamp(started),
        "finishedAt": _stamp(started + timedelta(seconds=metrics["runTimeSeconds"])),
        "subject": {
            "testCaseSlug": entry.case,
            "testCaseVersion": entry.version,
            "testType": case.test_type.value,
            "variant": entry.variant,
            "harnessSlug": entry.maker.harness,
            "harnessVersion": "sample",
            "orchestratorSlug": "one-shot",
            "modelId": entry.maker.model_id,
        },
        "tooling": {"testCabinetCommit": None},
        "environment": {
            "os": "linux",
            "containerImage": "sample:data",
            "authMode": "subscription" if entry.maker.harness == "claude" else "apiKey",
        },
        "metrics": metrics,
        "validation": {"loaded": True, "checks": [], "proofs": [], **validation},
        "links": {"sourceRepo": None, "playableBuild": None},
        "status": {"state": str(entry.state), "detail": entry.detail},
    }


def build_events(record: dict[str, Any], files: list[str], key: str | None) -> list[dict[str, Any]]:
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


def _metrics(entry: Entry) -> dict[str, Any]:
    effort = entry.maker.appetite * Random(entry.name).uniform(0.8, 1.25)
    output = int(24_000 * effort)
    cost = entry.maker.price and round(entry.maker.price * output / 1e6, 4)
    return {
        "runTimeSeconds": 3600.0 if entry.state == RunState.TIMED_OUT else round(540 * effort, 0),
        "tokens": {"uncachedInput": 3 * output, "cachedInput": 21 * output, "output": output},
        "cost": {"comparable": cost, "actual": cost},
    }


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"
