"""Reads what pages show from a record and its events, whose fields may be absent or of any type."""

import json
from typing import Any, NamedTuple

from app.pages.formatting import number, percent, without_ansi
from models.common.refusals import shortened
from models.formats.validation import script_verdicts

EVENT_SUMMARY_CHARACTERS = 200
EVENT_BODY_CHARACTERS = 20_000


class Check(NamedTuple):
    name: str
    passed: bool | None
    detail: str


class Event(NamedTuple):
    time: str
    kind: str
    summary: str
    body: str


def find(value: object, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *path: str) -> str:
    found = find(value, *path)
    if found is None or isinstance(found, str):
        return without_ansi(found or "")
    return json.dumps(found, ensure_ascii=False)


def objects(value: object, *path: str) -> list[dict[str, Any]]:
    found = find(value, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def checks(record: object) -> list[Check]:
    """List the validator's checks in the order in which it runs them."""
    validation = find(record, "validation")
    steps = [
        _check(step.capitalize(), done.get("succeeded"), text(done, "command"), done)
        for step in ("install", "build")
        if isinstance(done := find(validation, step), dict)
    ]
    steps.append(_check("Loads", find(validation, "loaded"), "", validation))
    for view in objects(validation, "checks"):
        name = text(view, "name") or text(view, "view")
        steps.append(_check(f"View: {name}", view.get("reached"), _likeness(view), view))
    for proof in objects(validation, "proofs"):
        name = text(proof, "name") or text(proof, "id")
        steps.append(_check(f"Proof: {name}", proof.get("present"), "", proof))
    return steps + [_script_check(script) for script in objects(validation, "debugScripts")]


def performance_checks(record: object) -> list[Check]:
    """List a performance run's inputs, each with its verdict and the fuel that it used."""
    return [
        _performance_check(case) for case in objects(record, "validation", "performance", "cases")
    ]


def event(raw: object) -> Event:
    fields = raw if isinstance(raw, dict) else {"value": raw}
    rest = (text(fields, key) for key in fields if key not in ("timestamp", "type"))
    body = json.dumps(raw, indent=2, ensure_ascii=False)
    return Event(
        time=shortened(text(fields, "timestamp"), 40),
        kind=shortened(text(fields, "type"), 40),
        summary=shortened(" · ".join(filter(None, rest)), EVENT_SUMMARY_CHARACTERS),
        body=shortened(body, EVENT_BODY_CHARACTERS),
    )


def _check(name: str, passed: object, note: str, source: object) -> Check:
    detail = " · ".join(filter(None, [note, text(source, "detail")]))
    return Check(name, passed if isinstance(passed, bool) else None, detail)


def _script_check(script: dict[str, Any]) -> Check:
    passes = [verdict["pass"] for verdict in script_verdicts(script)]
    passed = all(passes) if passes else None
    name = text(script, "title") or text(script, "itemId")
    return _check(f"Script: {name}", passed, "", script)


def _likeness(view: dict[str, Any]) -> str:
    share = view.get("similarity")
    is_share = isinstance(share, int | float) and 0 <= share <= 1
    return f"{percent(share)} like the mockup" if is_share else ""


def _performance_check(case: dict[str, Any]) -> Check:
    notes = [f"{number(case['fuel'])} fuel"] if case.get("fuel") is not None else []
    if case.get("overCeiling"):
        notes.append("over the fuel ceiling")
    if case.get("firstMismatchTick") is not None:
        notes.append(f"first wrong at tick {number(case['firstMismatchTick'])}")
    correct = None if case.get("skipped") else case.get("correct")
    return _check(text(case, "input"), correct, ", ".join(notes), case)
