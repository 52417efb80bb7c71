"""Foresees what the snapshot will redact or withhold of a run's record, events and media."""

import json
from collections.abc import Iterable
from pathlib import Path

from jobs.redaction.scrubber import FileVerdict, Scrubber
from jobs.release.manifest import Manifest
from jobs.snapshot.files import stage_files
from models.formats.events import read_events
from models.formats.run_directory import EVENTS_NAME, RECORD_NAME
from models.rules.reports import ReleasedFile
from models.stores.buckets import Bucket
from models.stores.trees import LocalTree
from models.tables.runs import RunTree


def inspect_details(
    record: object,
    stored: RunTree,
    tree: LocalTree,
    folder: Path,
    *,
    artifacts: Bucket,
    scrubber: Scrubber,
) -> Manifest:
    folder.mkdir()
    files = stage_files(artifacts, scrubber, stored, folder)
    manifest = Manifest("snapshot", scrubber)
    manifest.files += (ReleasedFile(manifest.exit, *entry) for entry in files.sizes.items())
    manifest.notes += (f"Left out of the snapshot: {omission}" for omission in files.omissions)
    manifest.add_verdict(_inspect_json(scrubber, RECORD_NAME, [record], folder))
    if EVENTS_NAME in tree.files:
        with tree.open(EVENTS_NAME) as events:
            manifest.add_verdict(_inspect_json(scrubber, EVENTS_NAME, read_events(events), folder))
    for verdict in dict.fromkeys(files.verdicts):
        manifest.add_verdict(verdict)
    return manifest


def _inspect_json(
    scrubber: Scrubber, name: str, values: Iterable[object], folder: Path
) -> FileVerdict:
    """Count the keys in parsed values, which the snapshot scrubs without keeping an account."""
    with (folder / "values").open("w+b") as lines:
        lines.writelines(f"{json.dumps(value)}\n".encode() for value in values)
        lines.seek(0)
        return scrubber.scrub_file(name, lines, folder / "scrubbed")
