"""Taking a run off the worklists, and freeing its files."""

from collections.abc import Sequence

from models.accounts.audit import audit, without_secrets
from models.cabinet import Cabinet
from models.common.enums import LIVE, AuditAction
from models.common.limits import check_batch
from models.common.refusals import Conflict
from models.database.connection import Database
from models.database.locks import lock_run
from models.figures.scores import refresh_worklists
from models.rules.access import Caller
from models.rules.reviewing import check_prose
from models.runs.uploads import sweep_unused_trees
from models.stores.trees import delete_tree
from models.tables.runs import RunImport, RunTree


def dismiss_run(db: Database, run_id: str, reason: str | None, *, by: Caller) -> None:
    if reason is not None:
        check_prose("reason", reason)
    with db.write() as session:
        run = lock_run(session, run_id)
        if run.published or run.publication_status in LIVE:
            raise Conflict(f"Run {run.id} is public, or about to be. Withdraw it first.")
        if not run.dismissed:
            reason = without_secrets(session, run.id, reason)
            run.dismissed, run.dismissal_reason = True, reason
            refresh_worklists(run)
            audit(session, AuditAction.RUN_DISMISSED, by=by, run_id=run.id, detail=reason)


def restore_run(db: Database, run_id: str, *, by: Caller) -> None:
    with db.write() as session:
        run = lock_run(session, run_id)
        if run.dismissed:
            run.dismissed, run.dismissal_reason = False, None
            refresh_worklists(run)
            audit(session, AuditAction.RUN_RESTORED, by=by, run_id=run.id)


def prune_runs(cabinet: Cabinet, run_ids: Sequence[str], *, by: Caller) -> None:
    """Delete dismissed runs' files. The digest stays, so the same files can be uploaded again."""
    check_batch("runIds", run_ids)
    with cabinet.db.write() as session:
        runs = [lock_run(session, run_id) for run_id in sorted(set(run_ids))]
        if kept := [f"{run.id}: not dismissed" for run in runs if not run.dismissed]:
            raise Conflict("Only dismissed runs can be pruned, so none was.", kept)
        keys = {tree.key for run in runs if (tree := session.get(RunTree, run.id))}
        for run in runs:
            if (origin := session.get(RunImport, run.id)) and origin.tree_key:
                keys.add(origin.tree_key)
                origin.tree_key = None
            if run.has_tree:
                run.has_tree = run.has_build = False
                audit(session, AuditAction.TREE_PRUNED, by=by, run_id=run.id)
    for key in keys:
        delete_tree(cabinet.artifacts, key)
    sweep_unused_trees(cabinet)
