"""Keeps a new release from showing what the run's earlier release took out.

A release under policy 0 remembered no secret, so what it replaced is learned from the public copy.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from jobs.context import WorkerContext
from jobs.hosts.git import try_git
from jobs.release.discovery import Discovery
from jobs.snapshot.recovery import as_secrets, find_replaced, recover_from_snapshot
from models.formats.run_directory import IMPLEMENTATION
from models.publishing.placements import find_placement
from models.publishing.progress import TaskInput
from models.publishing.run_secrets import remember_secrets
from models.rules.reports import Finding
from models.stores.trees import LocalTree

_KNOWN_BY_VALUE = ("environment:", "known-value")
_FORGOTTEN = (
    "an earlier release took out a value that the cabinet does not know. "
    "Give that value to `tcab redact`, and publish again"
)


def recover_secrets(
    context: WorkerContext, inputs: TaskInput, tree: LocalTree | None, folder: Path
) -> None:
    """Remember each value that the public copy has a marker for, and that would now be missed."""
    run, db = inputs.run, context.cabinet.db
    values = set(
        recover_from_snapshot(context.cabinet, run.id, inputs.record, inputs.reviews, inputs.tree)
    )
    if tree is not None:
        values.update(_recover_from_hosts(context, inputs, tree, folder / "earlier.git"))
    remember_secrets(db, run.id, as_secrets(values, context.scrubber), is_staging=True)


def list_kept_back(inputs: TaskInput, discovery: Discovery) -> list[Finding]:
    """Return the files that stay withheld, whatever the scrubber makes of them now."""
    if (earlier := inputs.earlier) is None:
        return []
    kept = list(earlier.withheld) if inputs.only_removes else []
    for finding in (*earlier.withheld, *earlier.redacted):
        verdict = discovery.files.get(_path_in_tree(inputs, finding))
        is_missed = (verdict.count if verdict else 0) < finding.count
        if is_missed and any(kind.startswith(_KNOWN_BY_VALUE) for kind in finding.kinds):
            kept.append(replace(finding, reason=_FORGOTTEN))
    return kept


def _recover_from_hosts(
    context: WorkerContext, inputs: TaskInput, tree: LocalTree, git_dir: Path
) -> Iterator[str]:
    run, redacted = inputs.run, inputs.earlier.redacted if inputs.earlier else ()
    repository = find_placement(context.cabinet.db, run.id).repository
    if repository and any(finding.exit == "repository" for finding in redacted):
        context.hosts.source.fetch(repository, git_dir)
    for finding in redacted:
        public = None
        if finding.exit == "repository" and git_dir.exists():
            public = try_git(git_dir, "cat-file", "blob", f"{run.commit_id}:{finding.path}").stdout
        elif finding.exit == "build" and run.playable_build:
            public = context.hosts.builds.read(run.playable_build, finding.path)
        if public:
            with tree.open(_path_in_tree(inputs, finding)) as private:
                yield from find_replaced(private.read(), public)


def _path_in_tree(inputs: TaskInput, finding: Finding) -> str:
    build_root = inputs.tree.build_root if inputs.tree else None
    roots = {"repository": IMPLEMENTATION, "build": f"{build_root}/"}
    return roots.get(finding.exit, "") + finding.path
