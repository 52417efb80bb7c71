"""Prepares all that a run releases, on the worker's disk. Nothing here reaches a host."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from jobs.context import WorkerContext
from jobs.failures import scrub_for_storage
from jobs.release.builds import StagedBuild, stage_build
from jobs.release.discovery import Discovery, discover
from jobs.release.earlier_redactions import (
    check_nothing_forgotten,
    list_kept_back,
    recover_imported_secrets,
    recover_secrets,
    recover_untracked_secrets,
)
from jobs.release.files import StagedFiles
from jobs.release.source import SourceStager, StagedSource
from jobs.snapshot.files import stage_files
from models.common.enums import TaskKind
from models.common.refusals import ArtifactsMissing, NeverPublishable
from models.formats.builds import select_build
from models.publishing.progress import TaskInput
from models.rules.publishing import check_has_source, describe_missing_build
from models.rules.reports import (
    ExposedKey,
    ReleasedFile,
    ReleaseReport,
    WithheldFiles,
    describe_foreign_links,
)
from models.stores.inspection import inspect_tree
from models.stores.local_tree import LocalTree
from models.stores.trees import Tree
from models.tables.runs import Run, RunTree

_DROPPED_LISTED = 100


@dataclass
class StagedRelease:
    keys: tuple[ExposedKey, ...]
    selection_version: int
    source: StagedSource | None = None
    build: StagedBuild | None = None
    manifests: list[StagedFiles] = field(default_factory=list)
    breaches: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def report(self, repository: str | None, *, with_files: bool = False) -> ReleaseReport:
        manifests = self.manifests
        return ReleaseReport(
            repository=repository,
            source_file_count=len(self.source.manifest.files) if self.source else 0,
            build_file_count=len(self.build.manifest.files) if self.build else 0,
            redacted=tuple(found for each in manifests for found in each.redacted),
            withheld=tuple(found for each in manifests for found in each.withheld),
            keys_to_rotate=self.keys,
            breaches=tuple(self.breaches),
            notes=(*(note for each in manifests for note in each.notes), *self.notes),
            files=tuple(file for each in manifests for file in each.files) if with_files else (),
            selection_version=self.selection_version,
        )


def stage(context: WorkerContext, inputs: TaskInput, folder: Path) -> StagedRelease:
    run, stored = inputs.run, inputs.tree
    if context.scrubber.holds_secret(run.id):
        raise NeverPublishable(
            "The run's id looks like a key, and it would be public. Report it under another id."
        )
    opened = Tree.open(context.cabinet.artifacts, stored.key).local() if stored else nullcontext()
    with opened as tree, ExitStack() as stack:
        if inputs.kind is not TaskKind.PREVIEW and run.policy_version == 0:
            recover_secrets(context, inputs, tree, folder)
        if inputs.kind is TaskKind.PUBLISH and tree and not run.published:
            recover_untracked_secrets(context, inputs, tree, folder)
        if inputs.origin and tree and not inputs.is_imported:
            recover_imported_secrets(context, inputs, tree)
        source = None
        if tree and inputs.scope.details and inputs.scope.repository and not inputs.is_renewal:
            source = stack.enter_context(closing(SourceStager(tree, folder / "source")))
            source.begin()
        discovery = discover(context.cabinet.db, context.scrubber, inputs, tree)
        staged = StagedRelease(discovery.list_keys(context.scrubber), inputs.selection_version)
        if stored and tree and inputs.scope.details:
            _add_files(staged, context, inputs, stored, tree, discovery, source, folder)
        else:
            staged.notes.append("Only the run's identity, state and metrics are released.")
    staged.notes += discovery.list_notes()
    if inputs.origin:
        staged.notes += describe_foreign_links(
            map(discovery.scrubber.scrub_text, inputs.origin.links)
        )
    return staged


def _add_files(
    staged: StagedRelease,
    context: WorkerContext,
    inputs: TaskInput,
    stored: RunTree,
    tree: LocalTree,
    discovery: Discovery,
    source: SourceStager | None,
    folder: Path,
) -> None:
    check_nothing_forgotten(inputs, discovery)
    kept_back = list_kept_back(inputs, discovery)

    as_first_released = inputs.selection_version == 0

    def manifest(exit: str) -> StagedFiles:
        withheld = WithheldFiles(kept_back, exit)
        staged.manifests.append(
            StagedFiles(exit, discovery.scrubber, discovery.is_clean, withheld, discovery.aliases)
        )
        return staged.manifests[-1]

    if source:
        committed = manifest("repository")
        staged.source = source.finish(inputs.run, committed, as_first_released=as_first_released)
        size = sum(file.stat().st_size for file in staged.source.commit.pack_files)
        staged.breaches += committed.find_breaches(context.hosts.source, pack_bytes=size)
    if inputs.scope.build and stored.build_root:
        chosen = select_build(tree.listing.build_folder(), as_first_released=as_first_released)
        build = stage_build(chosen, tree.open, folder / "build", manifest("build"))
        staged.breaches += build.manifest.find_breaches(context.hosts.builds)
        staged.build = build if build.manifest.files else None
    if inputs.is_renewal:
        return
    if not inputs.is_imported:
        _check_source(inputs.run, tree, staged.source)
    notes = _describe_tree(inputs, stored, tree)
    staged.notes += (scrub_for_storage(note, discovery.scrubber) for note in notes)

    # The snapshot's own job publishes these. They are staged here only for the report.
    details = manifest("snapshot")
    (folder / "details").mkdir()
    files = stage_files(
        context.cabinet.artifacts,
        discovery.scrubber,
        stored,
        folder / "details",
        kept_back,
        inputs.selection_version,
    )
    details.files += (ReleasedFile(details.exit, *entry) for entry in files.sizes.items())
    details.notes += (f"Left out of the snapshot: {omission}" for omission in files.omissions)
    for verdict in (*discovery.texts, *dict.fromkeys(files.verdicts)):
        details.add_verdict(verdict)


def _check_source(run: Run, tree: LocalTree, source: StagedSource | None) -> None:
    """Refuse to release nothing. A run that is released stays so, and can still be redacted."""
    if run.published and not run.imported:
        return
    check_has_source(run.state, has_source=tree.listing.has_source)
    if source and not source.manifest.files:
        raise ArtifactsMissing(
            "The repository would be empty, since each file in implementation/ is ignored or "
            "withheld.",
            [*source.manifest.notes, *(f"{f.path}: {f.reason}" for f in source.manifest.withheld)],
        )


def _describe_tree(inputs: TaskInput, stored: RunTree, tree: LocalTree) -> Iterator[str]:
    """Yield what the driver and the reviewers were told, but for what the findings say better."""
    for path, why in stored.dropped[:_DROPPED_LISTED]:
        yield f"Dropped at upload: {path} ({why})"
    if len(stored.dropped) > _DROPPED_LISTED:
        yield f"Dropped at upload: {len(stored.dropped) - _DROPPED_LISTED:,} more"
    notes = inspect_tree(tree, dropped=())
    yield from (stored.notes or notes).upload
    if inputs.scope.build:
        yield from notes.build
        yield from describe_missing_build(inputs.run.state, inputs.run.test_type, stored.build_root)
