"""Learns what a release under policy 0 took out of a run, by comparing it with the stored run."""

import gzip
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict

from jobs.redaction.scrubber import Scrubber
from models.cabinet import Cabinet
from models.formats.events import read_events
from models.formats.run_directory import EVENTS_NAME
from models.publishing.run_secrets import Secrets
from models.rules.reports import MARKER
from models.snapshot.reader import MissingFromSnapshot, Snapshot
from models.stores.buckets import ChunkReader, MissingObject
from models.stores.trees import Tree
from models.tables.reviews import Review
from models.tables.runs import RunTree


def as_secrets(values: Iterable[str], scrubber: Scrubber) -> Secrets:
    """Keep the values that `scrubber` would not take out whole by itself."""
    missed = (value for value in values if scrubber.scrub_text(value) != MARKER)
    return dict.fromkeys(missed, "earlier-redaction")


def recover_from_snapshot(
    cabinet: Cabinet,
    run_id: str,
    record: object,
    reviews: Mapping[str, Review],
    stored: RunTree | None,
) -> Iterator[str]:
    """Yield what the markers in the run's public documents and media stand for."""
    with suppress(MissingFromSnapshot, MissingObject):
        snapshot = Snapshot(cabinet.public.stream)
        if (entry := snapshot.find_run(run_id)) is None:
            return
        public = snapshot.run(entry)
        yield from find_replaced(record, public.record)
        for shown in public.reviews:
            if review := reviews.get(shown.reviewer):
                yield from find_replaced(asdict(review.assessment), asdict(shown.assessment))
        if stored is None:
            return
        tree = Tree.open(cabinet.artifacts, stored.key)
        if public.events and MARKER.encode() in (lines := snapshot.read(public.events)):
            events = read_events(io.BufferedReader(ChunkReader(tree.stream(EVENTS_NAME))))
            for event, line in zip(events, lines.splitlines(), strict=False):
                yield from find_replaced(event, json.loads(line))
        paths = {media.name: media.path for media in stored.media}
        for file in public.media:
            if file.file in paths and file.sha256 != tree.files[paths[file.file]].sha256:
                private = b"".join(tree.stream(paths[file.file]))
                yield from find_replaced(private, snapshot.read(file))


def find_replaced(private: object, public: object) -> Iterator[str]:
    """Yield each stretch of `private` in whose place its scrubbed copy `public` has a marker."""
    match private, public:
        case bytes(before), bytes(after) if before[:2] == after[:2] == b"\x1f\x8b":
            yield from find_replaced(gzip.decompress(before), gzip.decompress(after))
        case bytes(before), bytes(after):
            yield from _align(before.decode(errors="replace"), after.decode(errors="replace"))
        case str(before), str(after):
            yield from _align(before, after)
        case dict(before), dict(after):
            for key in before.keys() & after.keys():
                yield from find_replaced(before[key], after[key])
            changed = [key for key in before if key not in after]
            yield from find_replaced(changed, [key for key in after if key not in before])
        case [*before], [*after]:
            for pair in zip(before, after, strict=False):
                yield from find_replaced(*pair)


def _align(private: str, public: str) -> list[str]:
    """Return nothing where the two differ by more than the markers."""
    first, *rest = public.split(MARKER)
    if not (rest and private.startswith(first) and private.endswith(rest[-1])):
        return []
    replaced, position = [], len(first)
    for kept in filter(None, rest[:-1]):
        # No secret is shorter than this, and a short stretch between two may also occur in one.
        if (end := private.find(kept, position + len(MARKER))) < 0:
            return []
        replaced.append(private[position:end])
        position = end + len(kept)
    replaced.append(private[position : len(private) - len(rest[-1])])
    return [value for value in replaced if value not in public]
