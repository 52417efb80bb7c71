"""Lists the runs of the original's snapshot, and packs them into batches for the backend."""

import json
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any

from app.importing.source import Source
from models.common import limits
from models.common.refusals import InvalidInput, NotFound, Refusal, TooLarge, quoted
from models.formats.media import imported_path
from models.formats.original_snapshot import RunFiles, parse_files, parse_index
from models.formats.records import is_run_id
from models.formats.run_directory import EVENTS_NAME, tar_chunks, tar_size
from models.formats.text_files import load_json, load_object
from models.formats.validation import entries, section
from models.snapshot.documents import INDEX_KEY
from models.stores.buckets import CHUNK_BYTES

BATCH_RUNS = 250
BATCH_BYTES = 64 * limits.MIB

_SPOOLED_BYTES = 256 * limits.KIB
_SENT_KEYS = ("record", "published", "reviews", "links")
_BOARD_KEYS = ("testCaseSlug", "testCaseVersion", "variant", "modelId")


@dataclass(frozen=True)
class Listing:
    """`runs` has each run's entry in the snapshot's list, whatever that holds."""

    runs: list[dict[str, Any]]
    runs_prefix: str
    declared_count: int | None


@dataclass
class PackedRun:
    """A run that is ready to be sent, unless it has a `refusal`. `files` is a tar."""

    id: str
    document: dict[str, Any] = field(default_factory=dict)
    files: IO[bytes] | None = None
    size: int = 0
    left_out: list[str] = field(default_factory=list)
    refusal: Refusal | None = None
    is_new: bool = False


def list_runs(source: Source) -> Listing:
    """List the runs by board and model, so that each entry of a board is computed only once."""
    index = parse_index(load_object(source.read(INDEX_KEY, limits.MIB), INDEX_KEY))
    listed = load_json(source.read(index.runs_key, limits.IMPORT_DOCUMENT_BYTES), index.runs_key)
    runs = listed.get("runs") if isinstance(listed, dict) else listed
    if not isinstance(runs, list):
        raise InvalidInput(f"{index.runs_key} holds no list of runs.")
    oldest_first = [run if isinstance(run, dict) else {} for run in reversed(runs)]
    oldest_first.sort(key=lambda run: [str(section(run, "subject").get(k)) for k in _BOARD_KEYS])
    return Listing(oldest_first, index.runs_prefix, index.run_count)


def pack_run(source: Source, prefix: str, listed: dict[str, Any], *, with_files: bool) -> PackedRun:
    run_id = listed.get("id")
    if not is_run_id(run_id):
        refusal = InvalidInput("The list of runs has an entry with no usable id.")
        return PackedRun(quoted(run_id), refusal=refusal)
    run, key = PackedRun(run_id), f"{prefix}{run_id}.json"
    try:
        document = load_object(source.read(key, limits.IMPORT_DOCUMENT_BYTES), key)
        if section(document, "record").get("id") != run_id:
            raise InvalidInput(f"{key} does not hold the record of this run.")
        run.document = {name: document[name] for name in _SENT_KEYS if name in document}
        run.document["publishedAt"] = listed.get("publishedAt")
        run.size = len(_encode(run.document))
        if run.size > limits.REQUEST_BYTES:
            raise TooLarge(f"Its record and reviews have more than {limits.REQUEST_BYTES:,} bytes.")
        if with_files:
            _pack_files(run, source, parse_files(document))
    except Refusal as refusal:
        run.refusal = refusal
    return run


def _pack_files(run: PackedRun, source: Source, files: RunFiles) -> None:
    """Pack the events and every media file that is there. A read that may succeed later raises."""
    with _spool() as contents:
        places: dict[str, tuple[int, int]] = {}
        if files.events is not None:
            contents.writelines(_encode(event) + b"\n" for event in files.events)
            places[EVENTS_NAME] = (0, contents.tell())
        media, room = files.media, limits.SNAPSHOT_MEDIA_BYTES
        for group, name, key in media[: limits.SNAPSHOT_MEDIA_FILES]:
            start = contents.tell()
            try:
                size = source.copy(key, contents, room)
            except (NotFound, TooLarge) as refusal:
                contents.truncate(contents.seek(start))
                run.left_out.append(refusal.message)
            else:
                places[imported_path(group, name, places)] = (start, size)
                room -= size
        if extra := len(media[limits.SNAPSHOT_MEDIA_FILES :]):
            run.left_out.append(f"{extra:,} media files are past the limit for one run.")

        def read(header: tarfile.TarInfo) -> Iterator[bytes]:
            contents.seek(places[header.name][0])
            for done in range(0, header.size, CHUNK_BYTES):
                yield contents.read(min(CHUNK_BYTES, header.size - done))

        run.files = _spool()
        for chunk in tar_chunks((_header(path, size) for path, (_, size) in places.items()), read):
            run.size += run.files.write(chunk)


def settle_names(run: PackedRun, names: dict[str, Any]) -> None:
    """Give each author the one display name under which the snapshot first showed them."""
    for review in entries(run.document, "reviews"):
        if review.get("reviewerId") and isinstance(review.get("reviewer"), str):
            review["reviewer"] = names.setdefault(repr(review["reviewerId"]), review["reviewer"])


def in_batches(runs: Iterable[PackedRun]) -> Iterator[list[PackedRun]]:
    batch: list[PackedRun] = []
    size = 0
    for run in runs:
        if batch and (len(batch) == BATCH_RUNS or size + run.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(run)
        size += run.size
    if batch:
        yield batch


def pack_batch(runs: list[PackedRun], *, with_files: bool) -> tuple[Iterator[bytes], int]:
    """Return the chunks of the batch's tar, and its size."""
    contents: dict[str, Iterable[bytes]] = {}
    headers = []
    for number, run in enumerate(runs):
        document = _encode(run.document)
        headers.append(_header(f"{number}.json", len(document)))
        contents[headers[-1].name] = [document]
        if run.files and with_files:
            headers.append(_header(f"{number}.tar", run.files.tell()))
            run.files.seek(0)
            contents[headers[-1].name] = iter(partial(run.files.read, CHUNK_BYTES), b"")
    return tar_chunks(headers, lambda header: contents[header.name]), tar_size(headers)


def _encode(value: object) -> bytes:
    try:
        return json.dumps(value, separators=(",", ":")).encode()
    except RecursionError:
        raise TooLarge("The run's document is nested too deeply.") from None


def _spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_SPOOLED_BYTES)


def _header(path: str, size: int) -> tarfile.TarInfo:
    header = tarfile.TarInfo(path)
    header.size = size
    return header
