"""The scrubbed copies of a run's events and media. Nothing in a run's tree can make this fail."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import structlog

from jobs.redaction.scrubber import Fate, FileVerdict, Scrubber
from models.common import limits
from models.common.digests import file_sha256
from models.formats.events import read_events
from models.formats.media import Media
from models.formats.run_directory import EVENTS_NAME
from models.rules.reports import Finding, WithheldFiles
from models.snapshot.documents import Events, MediaFile, Stored, encode, media_key, safe_extension
from models.stores.buckets import Bucket, StoreError
from models.stores.links import find_aliases
from models.stores.trees import Tree
from models.tables.runs import RunTree

log = structlog.get_logger()


@dataclass
class RunFiles:
    """`copies` is by key, `sizes` by path in the run. `retry` says that a read failed."""

    events: Events | None = None
    media: dict[Media, MediaFile] = field(default_factory=dict)
    copies: dict[str, Path] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    verdicts: list[FileVerdict] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)
    retry: bool = False


def stage_files(
    artifacts: Bucket,
    scrubber: Scrubber,
    tree: RunTree,
    folder: Path,
    withheld: Iterable[Finding],
    selection_version: int,
) -> RunFiles:
    """Write into `folder` what the snapshot publishes of the run's files, but for `withheld`."""
    staging = _FileStager(scrubber, tree.run_id, folder, WithheldFiles(withheld, "snapshot"))
    # A store that failed once is not waited for again, file after file.
    with staging.skipping_on_error("The run's files"):
        opened = Tree.open(artifacts, tree.key)
        if EVENTS_NAME in opened.files:
            with staging.skipping_on_error(EVENTS_NAME, but=StoreError):
                staging.add_events(opened, utf8_lines_only=selection_version == 0)
        aliases = find_aliases(opened.listing)
        for media in staging.within_limits(opened, tree.media):
            with staging.skipping_on_error(f"{media.group}/{media.name}", but=StoreError):
                staging.add_media(opened, media, aliases.get(media.path, ()))
    return staging.files


class _FileStager:
    def __init__(
        self, scrubber: Scrubber, run_id: str, folder: Path, withheld: WithheldFiles
    ) -> None:
        self.files = RunFiles()
        self._withheld = withheld
        self._scrubber = scrubber
        self._run_id = run_id
        self._copy = folder / "copy"

    @contextmanager
    def skipping_on_error(self, what: str, but: type[Exception] | tuple[()] = ()) -> Iterator[None]:
        try:
            yield
        except but:
            raise
        except Exception as error:
            cause = self._scrubber.scrub_text(f"{what}: {error!r}")
            log.warning("snapshot left files out", run=self._run_id, cause=cause)
            self.files.omissions.append(self._scrubber.scrub_text(f"{what}: could not be read."))
            self.files.retry = True

    def within_limits(self, tree: Tree, listed: tuple[Media, ...]) -> list[Media]:
        kept: list[Media] = []
        room = limits.SNAPSHOT_MEDIA_BYTES
        for media in listed:
            size = tree.files[media.path].size
            if size <= room and len(kept) < limits.SNAPSHOT_MEDIA_FILES:
                kept.append(media)
                room -= size
        if left_out := len(listed) - len(kept):
            self.files.omissions.append(f"{left_out:,} media files: past the limits for one run.")
        return kept

    def add_events(self, tree: Tree, *, utf8_lines_only: bool) -> None:
        head = b"".join(tree.stream(EVENTS_NAME, 0, limits.SNAPSHOT_EVENTS_BYTES))
        if len(head) < tree.files[EVENTS_NAME].size:
            self.files.omissions.append(f"{EVENTS_NAME}: cut after {len(head):,} bytes.")
        count = 0
        with self._copy.open("wb") as copy:
            events = read_events(io.BytesIO(head), utf8_lines_only=utf8_lines_only)
            for event in self._scrubber.scrub_events(events):
                copy.write(encode(event))
                count += 1
        self.files.events = Events(**dict(self._keep(EVENTS_NAME, ".jsonl")), count=count)

    def add_media(self, tree: Tree, media: Media, aliases: Iterable[str]) -> None:
        self.files.verdicts.append(verdict := self._scrub(tree, media.path, aliases))
        if verdict.fate is Fate.WITHHELD:
            self.files.omissions.append(f"{verdict.path}: withheld, as {verdict.reason}.")
            return
        extension = safe_extension(media.path)
        names = [media.name, media.label, media.proof_id, media.verdict_id, media.part]
        name, label, proof_id, verdict_id, part = self._scrubber.scrub_json(names)
        self.files.media[media] = MediaFile(
            **dict(self._keep(media.path, extension)),
            file=name,
            kind="data" if extension == ".bin" else media.kind,
            label=label,
            id=proof_id,
            verdict_id=verdict_id,
            index=media.index,
            part=part,
        )

    def _scrub(self, tree: Tree, path: str, aliases: Iterable[str]) -> FileVerdict:
        if kept := self._withheld.find(path):
            return FileVerdict(kept.path, Fate.WITHHELD, kept.kinds, kept.count, kept.reason)
        with tempfile.TemporaryFile(dir=self._copy.parent) as source:
            source.writelines(tree.stream(path))
            source.seek(0)
            return self._scrubber.scrub_file(path, source, self._copy, aliases)

    def _keep(self, path: str, extension: str) -> Stored:
        digest = file_sha256(self._copy)
        key = media_key(self._run_id, digest, extension)
        self.files.copies[key] = self._copy.replace(self._copy.with_name(Path(key).name))
        self.files.sizes[path] = self.files.copies[key].stat().st_size
        return Stored(key=key, sha256=digest, size=self.files.sizes[path])
