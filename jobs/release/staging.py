"""Prepares all that a run releases, on the worker's disk. Nothing here reaches a host."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from jobs.context import WorkerContext
from jobs.failures import scrub_for_storage
from jobs.redaction.scrubber import Scrubber
from jobs.release.builds import StagedBuild, stage_build
from jobs.release.discovery import Discovery, discover
from jobs.release.earlier import (
    check_nothing_forgotten,
    list_kept_back,
    recover_secrets,
    recover_untracked_secrets,
)
from jobs.release.files import StagedFiles
from jobs.release.source import StagedSource, names_under, stage_source
from jobs.snapshot.files import stage_files
from models.common.enums import TaskKind
from models.common.refusals import NeverPublishable
from models.formats.run_directory import IMPLEMENTATION
from models.publishing.progress import TaskInput
from models.rules.reports import ExposedKey, ReleasedFile, ReleaseReport, WithheldFiles
from models.stores.packing import Dropped
from models.stores.trees import LocalTree, Tree
from models.tables.runs import RunTree

_DROPPED_LISTED = 100


@dataclass
class StagedRelease:
    keys: tuple[ExposedKey, ...]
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
        )


def stage(context: WorkerContext, inputs: TaskInput, folder: Path) -> StagedRelease:
    run, stored = inputs.run, inputs.tree
    if context.scrubber.holds_secret(run.id):
        raise NeverPublishable(
            "The run's id looks like a key, and it would be public. Report it under another id."
        )
    opened = Tree.open(context.cabinet.artifacts, stored.key).local() if stored else nullcontext()
    with opened as tree:
        if inputs.kind is not TaskKind.PREVIEW and run.policy_version == 0:
            recover_secrets(context, inputs, tree, folder)
        if inputs.kind is TaskKind.PUBLISH and tree and not run.published:
            recover_untracked_secrets(context, inputs, tree, folder)
        discovery = discover(context.cabinet.db, context.scrubber, inputs, tree)
        staged = StagedRelease(discovery.list_keys(context.scrubber))
        if stored and tree and inputs.scope.details:
            _add_files(staged, context, inputs, stored, tree, discovery, folder)
        else:
            staged.notes.append("Only the run's identity, state and metrics are released.")
    staged.notes += discovery.list_notes()
    return staged


def _add_files(
    staged: StagedRelease,
    context: WorkerContext,
    inputs: TaskInput,
    stored: RunTree,
    tree: LocalTree,
    discovery: Discovery,
    folder: Path,
) -> None:
    check_nothing_forgotten(inputs, discovery)
    kept_back = list_kept_back(inputs, discovery)

    def manifest(exit: str, root: str = "") -> StagedFiles:
        def is_clean(name: str) -> bool:
            return discovery.is_clean(root + name)

        staged.manifests.append(
            StagedFiles(exit, discovery.scrubber, is_clean, WithheldFiles(kept_back, exit))
        )
        return staged.manifests[-1]

    staged.notes += _describe_dropped(discovery.scrubber, stored.dropped)
    is_renewal = inputs.kind is None
    if inputs.scope.repository and not is_renewal:
        source = manifest("repository", IMPLEMENTATION)
        staged.source = stage_source(inputs.run, tree, folder / "source", source)
        size = sum(file.stat().st_size for file in staged.source.commit.pack_files)
        staged.breaches += source.find_breaches(context.hosts.source, pack_bytes=size)
    if inputs.scope.build and stored.build_root:
        root = f"{stored.build_root}/"
        build = stage_build(
            names_under(tree, root),
            lambda name: tree.open(root + name),
            folder / "build",
            manifest=manifest("build", root),
            host=context.hosts.builds,
        )
        staged.breaches += build.manifest.find_breaches(context.hosts.builds)
        staged.build = build if build.manifest.files else None
    if is_renewal:
        return

    # The snapshot's own job publishes these. They are staged here only for the report.
    details = manifest("snapshot")
    (folder / "details").mkdir()
    files = stage_files(
        context.cabinet.artifacts, discovery.scrubber, stored, folder / "details", kept_back
    )
    details.files += (ReleasedFile(details.exit, *entry) for entry in files.sizes.items())
    details.notes += (f"Left out of the snapshot: {omission}" for omission in files.omissions)
    for verdict in (*discovery.texts, *dict.fromkeys(files.verdicts)):
        details.add_verdict(verdict)


def _describe_dropped(scrubber: Scrubber, dropped: tuple[Dropped, ...]) -> list[str]:
    notes = [f"Dropped at upload: {path} ({why})" for path, why in dropped[:_DROPPED_LISTED]]
    if len(dropped) > _DROPPED_LISTED:
        notes.append(f"Dropped at upload: {len(dropped) - _DROPPED_LISTED:,} more")
    return [scrub_for_storage(note, scrubber) for note in notes]
