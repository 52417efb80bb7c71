"""Writes an edition's folder from a snapshot, and checks the tables of one that was written."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pydantic import AliasPath, BaseModel, Field, ValidationError

from app.edition import citation
from app.edition.tables import TABLES, all_rows
from app.exports import csv_lines, to_csv
from app.pages.rendering import render
from models.common.digests import file_sha256
from models.common.refusals import Conflict, quoted
from models.snapshot.documents import INDEX_KEY, Index
from models.snapshot.reader import Fetch, Snapshot
from models.snapshot.verify import Verification, verify_current_snapshot
from models.stores.folder_bucket import FolderBucket

PACKAGE = "datapackage.json"

_Columns = Mapping[str, Sequence[str]]


@dataclass
class Export:
    """With a fault in `verification`, nothing was written.

    `missing` has the keys of the reference frames that the snapshot names but no longer holds.
    """

    verification: Verification
    missing: list[str]


def write_edition(snapshot: Snapshot, folder: Path) -> Export:
    """Fill a new or empty folder. It has an `index.json` only once it is whole."""
    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty, and an edition never changes. Name a new folder.")
    is_new, staging = not folder.exists(), folder / ".partial"
    staging.mkdir(parents=True)
    try:
        # The verifier reads every object, so the copy holds exactly what was verified.
        source = Snapshot(lambda key: _fetch_and_copy(snapshot.fetch, key, staging))
        export = Export(verify_current_snapshot(source), missing=[])
        if not export.verification.faults:
            copy = Snapshot(FolderBucket(staging).stream)
            export.missing = [
                key for key in _reference_keys(copy) if source.find_reference_file(key) is None
            ]
            _write_tables(copy, staging)
            _write_descriptions(copy.index, export.missing, staging)
            for path in sorted(staging.iterdir(), key=lambda path: path.name == INDEX_KEY):
                path.rename(folder / path.name)
        return export
    finally:
        shutil.rmtree(staging)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def check_tables(snapshot: Snapshot, folder: Path) -> list[str]:
    """Return the faults in the tables of an edition whose snapshot is sound."""
    try:
        package = _Package.model_validate_json((folder / PACKAGE).read_bytes())
    except (OSError, ValidationError):
        return [f"{PACKAGE}: is missing or does not describe an edition's tables"]
    if package.id != snapshot.index.snapshot_id:
        return [f"{PACKAGE}: describes another snapshot, {quoted(package.id)}"]
    columns = {table.name: table.columns for table in package.resources}
    for name, listed in columns.items():
        if name not in TABLES or not TABLES[name].columns.keys() >= set(listed):
            return [
                f"{PACKAGE}: this version of tcab does not know all of the table {quoted(name)}"
            ]
    expected = {name: hashlib.sha256() for name in columns}
    for name, text in _table_texts(snapshot, columns):
        expected[name].update(text)
    return [
        f"{_table_path(name)}: is missing or does not say what the snapshot says"
        for name, digest in expected.items()
        if _find_digest(folder / _table_path(name)) != digest.hexdigest()
    ]


def is_edition(folder: Path) -> bool:
    return (folder / PACKAGE).exists() or (folder / _table_path("runs")).exists()


def _fetch_and_copy(fetch: Fetch, key: str, folder: Path) -> Iterator[bytes]:
    if key == INDEX_KEY:
        # The check starts over, and what it has read so far may have been withdrawn.
        shutil.rmtree(folder)
    chunks = fetch(key)
    first = next(chunks, b"")  # A missing object raises here, and leaves no empty file.
    (folder / key).parent.mkdir(parents=True, exist_ok=True)
    with (folder / key).open("wb") as file:
        for chunk in chain([first], chunks):
            file.write(chunk)
            yield chunk


def _reference_keys(snapshot: Snapshot) -> Iterator[str]:
    for entry in snapshot.cases():
        for variant in snapshot.case(entry).variants:
            for frame in variant.reference_sheet.files if variant.reference_sheet else ():
                yield from (frame.image_key, frame.actions_key)


def _table_path(name: str) -> str:
    return f"tables/{name}.csv"


def _table_texts(snapshot: Snapshot, columns: _Columns) -> Iterator[tuple[str, bytes]]:
    for name, listed in columns.items():
        yield name, to_csv(listed, []).encode()
    for name, rows in all_rows(snapshot):
        if name in columns:
            yield name, csv_lines(columns[name], rows).encode()


def _write_tables(snapshot: Snapshot, folder: Path) -> None:
    (folder / "tables").mkdir(exist_ok=True)
    with ExitStack() as stack:
        files = {
            name: stack.enter_context((folder / _table_path(name)).open("wb")) for name in TABLES
        }
        for name, text in _table_texts(
            snapshot, {name: [*TABLES[name].columns] for name in TABLES}
        ):
            files[name].write(text)


def _write_descriptions(index: Index, missing: list[str], folder: Path) -> None:
    resources = [
        {
            "name": name,
            "path": _table_path(name),
            "description": table.description,
            "schema": {
                "fields": [{"name": key, **each._asdict()} for key, each in table.columns.items()]
            },
        }
        for name, table in TABLES.items()
    ]
    package = {"name": "the-test-cabinet", "id": index.snapshot_id, "resources": resources}
    texts = {
        PACKAGE: json.dumps(package, indent=2) + "\n",
        "CITATION.cff": citation.citation_file(index),
        "CITATION.bib": citation.bibtex(index),
        "README.md": render(
            "edition/README.md",
            citation=citation.sentence(index),
            tables=TABLES,
            missing=len(missing),
        ),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _find_digest(path: Path) -> str | None:
    with suppress(OSError):
        return file_sha256(path)
    return None


class _Field(BaseModel):
    name: str


class _Resource(BaseModel):
    name: str
    fields: list[_Field] = Field(validation_alias=AliasPath("schema", "fields"))

    @property
    def columns(self) -> list[str]:
        return [field.name for field in self.fields]


class _Package(BaseModel):
    """What the check reads of datapackage.json."""

    id: str
    resources: list[_Resource]
