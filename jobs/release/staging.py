"""Prepares all that a run releases, on the worker's disk. Nothing here reaches a host."""

from dataclasses import dataclass, field
from pathlib import Path

from jobs.release.builds import StagedBuild, stage_build
from jobs.release.details import inspect_details
from jobs.release.manifest import Manifest
from jobs.release.source import StagedSource, names_under, stage_source
from jobs.runtime.attempts import Workshop
from jobs.runtime.failures import make_safe
from models.operations.progress import Assignment
from models.refusals import NeverPublishable
from models.rules.reports import ReleaseReport
from models.stores.packing import Dropped
from models.stores.trees import LocalTree, Tree

_DROPPED_LISTED = 100


@dataclass
class Staged:
    source: StagedSource | None = None
    build: StagedBuild | None = None
    manifests: list[Manifest] = field(default_factory=list)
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
            breaches=tuple(self.breaches),
            notes=(*(note for each in manifests for note in each.notes), *self.notes),
            files=tuple(file for each in manifests for file in each.files) if with_files else (),
        )


def stage(shop: Workshop, assignment: Assignment, folder: Path) -> Staged:
    run, stored, scope = assignment.run, assignment.tree, assignment.scope
    if shop.scrubber.holds_secret(run.id):
        raise NeverPublishable(
            "The run's id looks like a key, and it would be public. Report it under another id."
        )
    if stored is None or not scope.details:
        return Staged(notes=["Only the run's identity, state and metrics are released."])
    staged = Staged(notes=_describe_dropped(shop, stored.dropped))
    with Tree.open(shop.cabinet.artifacts, stored.key).local() as tree:
        if scope.repository:
            _add_source(staged, shop, stage_source(run, tree, folder / "source", shop.scrubber))
        if scope.build and stored.build_root:
            _add_build(staged, shop, tree, f"{stored.build_root}/", folder / "build")
        staged.manifests.append(
            inspect_details(
                assignment.record,
                stored,
                tree,
                folder / "details",
                artifacts=shop.cabinet.artifacts,
                scrubber=shop.scrubber,
            )
        )
    return staged


def _add_source(staged: Staged, shop: Workshop, source: StagedSource) -> None:
    size = sum(file.stat().st_size for file in source.commit.pack_files)
    staged.source = source
    staged.manifests.append(source.manifest)
    staged.breaches += source.manifest.find_breaches(shop.hosts.source, pack_bytes=size)


def _add_build(staged: Staged, shop: Workshop, tree: LocalTree, root: str, target: Path) -> None:
    build = stage_build(
        names_under(tree, root),
        lambda name: tree.open(root + name),
        target,
        scrubber=shop.scrubber,
        host=shop.hosts.builds,
    )
    staged.manifests.append(build.manifest)
    staged.breaches += build.manifest.find_breaches(shop.hosts.builds)
    staged.build = build if build.manifest.files else None


def _describe_dropped(shop: Workshop, dropped: tuple[Dropped, ...]) -> list[str]:
    notes = [f"Dropped at upload: {path} ({why})" for path, why in dropped[:_DROPPED_LISTED]]
    if len(dropped) > _DROPPED_LISTED:
        notes.append(f"Dropped at upload: {len(dropped) - _DROPPED_LISTED:,} more")
    return [make_safe(note, shop.scrubber) for note in notes]
