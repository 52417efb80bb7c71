"""Keeps a new release from showing what the run's earlier release took out.

A release under policy 0 remembered no secret, so what it replaced is learned from the public copy.
The same goes for a release whose record was lost in a restore, and for an imported run, which the
original cabinet redacted.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from jobs.context import WorkerContext
from jobs.hosts.git import try_git
from jobs.hosts.interfaces import BRANCH
from jobs.release.discovery import Discovery
from jobs.release.integrity import without_hashes
from jobs.snapshot.recovery import as_secrets, find_replaced, recover_from_snapshot
from models.common.enums import SurfaceKind, TaskKind
from models.common.limits import RECORD_BYTES
from models.common.refusals import Conflict, Refusal
from models.formats.events import read_events
from models.formats.run_directory import EVENTS_NAME, IMPLEMENTATION, RECORD_NAME, spellings
from models.formats.text_files import load_record
from models.publishing.progress import TaskInput
from models.publishing.run_secrets import FROM_OPERATOR, remember_secrets
from models.publishing.surfaces import UNKNOWN_AGE, find_surface
from models.rules.publishing import find_owner
from models.rules.reports import MARKER, Finding
from models.stores.local_tree import LocalTree
from models.stores.trees import Tree

_KNOWN_BY_VALUE = ("environment:", "known-value")
_FORGOTTEN = (
    "An earlier release took a value out of these files that the cabinet does not know, so nothing "
    "was sent. Find it in the run's private files, give it to `tcab redact`, and publish again."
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


def recover_untracked_secrets(
    context: WorkerContext, inputs: TaskInput, tree: LocalTree, folder: Path
) -> None:
    """Remember what was redacted from a repository or a build that was found untracked."""
    db, run_id = context.cabinet.db, inputs.run.id
    copies: list[Iterator[tuple[str, bytes]]] = []
    repository = find_surface(db, run_id, SurfaceKind.REPOSITORY)
    if repository and repository.name and repository.created_at == UNKNOWN_AGE:
        copies.append(_read_marked_source(context, repository.name, folder / "untracked.git"))
    build = find_surface(db, run_id, SurfaceKind.BUILD)
    if build and build.created_at == UNKNOWN_AGE and inputs.tree and inputs.tree.build_root:
        copies.append(_read_marked_build(context, run_id, inputs.tree.build_root))
    values: set[str] = set()
    paths = {name: path for path in tree.files for name in spellings(path)} if copies else {}
    for name, public in chain(*copies):
        if path := name if name in tree.files else paths.get(name):
            with tree.open(path) as private:
                values.update(find_replaced(*map(without_hashes, (private.read(), public))))
    if values:
        remember_secrets(db, run_id, as_secrets(values, context.scrubber), is_staging=True)


def recover_imported_secrets(context: WorkerContext, inputs: TaskInput, upload: LocalTree) -> None:
    """Remember what the markers in an imported record and its events stand for in the upload."""
    values: set[str] = set()
    if RECORD_NAME in upload.files:
        texts = (each.earlier_record for each in inputs.amendments)
        imported_record = next(map(json.loads, texts), inputs.record)
        with upload.open(RECORD_NAME) as file, suppress(Refusal):
            record = load_record(file.read(RECORD_BYTES + 1), RECORD_NAME)
            values.update(find_replaced(record, imported_record))
    if inputs.origin and inputs.origin.tree_key and EVENTS_NAME in upload.files:
        with Tree.open(context.cabinet.artifacts, inputs.origin.tree_key).local() as imported:
            if EVENTS_NAME in imported.files:
                with upload.open(EVENTS_NAME) as private, imported.open(EVENTS_NAME) as public:
                    for pair in zip(read_events(private), read_events(public), strict=False):
                        values.update(find_replaced(*pair))
    secrets = as_secrets(values, context.scrubber)
    is_staging = inputs.kind is TaskKind.PUBLISH
    remember_secrets(context.cabinet.db, inputs.run.id, secrets, is_staging=is_staging)


def _read_marked_source(
    context: WorkerContext, name: str, git_dir: Path
) -> Iterator[tuple[str, bytes]]:
    """Yield each file of the repository that has a marker, with its path in the run's tree."""
    context.hosts.source.fetch(name, git_dir)
    if git_dir.exists():
        listed = try_git(git_dir, "grep", "-lzF", MARKER, BRANCH).stdout.decode(errors="replace")
        for blob in filter(None, listed.split("\0")):
            public = try_git(git_dir, "cat-file", "blob", blob).stdout
            yield IMPLEMENTATION + blob.removeprefix(f"{BRANCH}:"), public


def _read_marked_build(
    context: WorkerContext, run_id: str, build_root: str
) -> Iterator[tuple[str, bytes]]:
    """Do the same for the run's newest deployment."""
    host = context.hosts.builds
    marked = ((find_owner(each.mark), each) for each in host.list_all([run_id]))
    deployments = [each for owner, each in marked if owner and owner.run_id == run_id]
    if newest := max(deployments, key=lambda each: each.created_at, default=None):
        for path in host.list_files(newest):
            if (public := host.read(newest.url, path)) and MARKER.encode() in public:
                yield f"{build_root}/{path}", public


def check_nothing_forgotten(inputs: TaskInput, discovery: Discovery) -> None:
    """Refuse to show a value that the earlier release knew only from a worker's environment."""
    redacted = inputs.earlier.redacted if inputs.earlier else ()
    if forgotten := [each for each in redacted if _is_forgotten(inputs, discovery, each)]:
        raise Conflict(
            _FORGOTTEN, [f"{f.exit}: {f.path} ({', '.join(f.kinds)})" for f in forgotten]
        )


def list_kept_back(inputs: TaskInput, discovery: Discovery) -> list[Finding]:
    """Return the files that stay withheld, whatever the scrubber makes of them now."""
    withheld = inputs.earlier.withheld if inputs.earlier else ()
    return [f for f in withheld if inputs.only_removes or _is_forgotten(inputs, discovery, f)]


def _is_forgotten(inputs: TaskInput, discovery: Discovery, earlier: Finding) -> bool:
    remembered = set(discovery.known.values())
    if not any(kind.startswith(_KNOWN_BY_VALUE) for kind in set(earlier.kinds) - remembered):
        return False
    texts = {text.path: text for text in discovery.texts if earlier.exit == "snapshot"}
    found = texts.get(earlier.path) or discovery.files.get(_path_in_tree(inputs, earlier))
    return found is None or (found.count < earlier.count and FROM_OPERATOR not in found.kinds)


def _recover_from_hosts(
    context: WorkerContext, inputs: TaskInput, tree: LocalTree, git_dir: Path
) -> Iterator[str]:
    run, redacted = inputs.run, inputs.earlier.redacted if inputs.earlier else ()
    repository = find_surface(context.cabinet.db, run.id, SurfaceKind.REPOSITORY)
    if repository and repository.name and any(finding.exit == "repository" for finding in redacted):
        context.hosts.source.fetch(repository.name, git_dir)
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
