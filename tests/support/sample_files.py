"""Small files of each kind, and the ways in which editors save them."""

import json
from pathlib import Path

import pytest

RECORD = {
    "id": "3f2a9c10-run",
    "startedAt": "2026-03-04T08:00:00Z",
    "finishedAt": "2026-03-04T08:05:00Z",
    "subject": {
        "testCaseSlug": "maze",
        "testCaseVersion": "v1.0.0",
        "variant": "base",
        "harnessSlug": "goose",
        "modelId": "sample/café-1",
    },
    "tooling": {},
    "environment": {"os": "linux"},
    "metrics": {"runTimeSeconds": 300.0, "tokens": {"output": 70}, "cost": {"comparable": 0.25}},
    "validation": {"loaded": True},
    "links": {},
    "status": {"state": "completed"},
}

MANIFEST = """\
slug = "maze"
name = "Maze"
variants = ["variants/base.toml"]
"""

as_editors_save = pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.encode("utf-8-sig"), id="bom"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), id="notepad"),
        pytest.param(lambda text: f"\n \n{text}\n\n".encode(), id="blank-lines"),
        pytest.param(lambda text: text.rstrip().encode(), id="no-final-newline"),
        pytest.param(lambda text: text.replace("\n", " \t\n").encode(), id="trailing-spaces"),
    ],
)


def record_with(changes):
    """Return the sample record with values set by dotted path. `...` removes a key."""
    record = json.loads(json.dumps(RECORD))
    for path, value in changes.items():
        *parents, key = path.split(".")
        parent = record
        for step in parents:
            parent = parent.setdefault(step, {})
        if value is ...:
            del parent[key]
        else:
            parent[key] = value
    return record


def write_version(checkout: Path, manifest=MANIFEST, *, folder="maze/v1.0.0", files=None) -> Path:
    version = checkout / "test-cases" / folder
    contents = {"test-case.toml": manifest, "variants/base.toml": 'slug = "base"\n'}
    for name, content in (contents | (files or {})).items():
        (version / name).parent.mkdir(parents=True, exist_ok=True)
        (version / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return version
