"""Run records and trees."""

import io
import json
import tarfile
import uuid

GAME_FILES = {
    "implementation/README.md": "# Rally\n",
    "implementation/src/game.js": "play();\n",
    "implementation/dist/index.html": '<!doctype html><script src="/assets/game.js"></script>',
    "implementation/dist/assets/game.js": "play();\n",
    "events.jsonl": '{"timestamp": "2026-07-01T10:00:01Z", "type": "start"}\n',
}


def make_record(
    id=None,
    *,
    case="rally",
    version="v1.0.0",
    variant="base",
    model="sample/one",
    harness="codex",
    state="completed",
    detail=None,
    finished="2026-07-01T10:30:00Z",
    cost=0.5,
    seconds=60.0,
    tokens=1000,
    validation=None,
):
    return {
        "id": id or str(uuid.uuid4()),
        "startedAt": "2026-01-01T00:00:00Z",
        "finishedAt": finished,
        "subject": {
            "testCaseSlug": case,
            "testCaseVersion": version,
            "variant": variant,
            "harnessSlug": harness,
            "modelId": model,
        },
        "tooling": {},
        "environment": {"os": "linux", "containerImage": "sample"},
        "metrics": {
            "runTimeSeconds": seconds,
            "tokens": {"output": tokens},
            "cost": {"comparable": cost},
        },
        "validation": {"loaded": True, "checks": [], **(validation or {})},
        "links": {},
        "status": {"state": state, "detail": detail},
    }


def make_tar(files) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def write_run_folder(parent, record, files=GAME_FILES):
    folder = parent / record["id"]
    for path, content in {"run-record.json": json.dumps(record), **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
