"""A run's own secrets, which the cabinet keeps so that no later release lets one through."""

from collections.abc import Collection, Mapping, Sequence

from sqlmodel import Session, col, select

from models.accounts.audit import audit, mask_history
from models.common import limits
from models.common.digests import sha256
from models.common.enums import AuditAction, ChangeKind
from models.common.refusals import TooLarge, find_unstorable, invalid
from models.database.connection import Database
from models.database.locks import lock_run
from models.publishing.requests import release_again
from models.rules.access import Caller
from models.tables.publishing import SnapshotChange
from models.tables.runs import Run, RunSecret

Secrets = Mapping[str, str]
"""Each secret's value, with the kind under which reports name it."""

FROM_DRIVER = "driver-secret"
FROM_OPERATOR = "operator-secret"


def find_secrets(session: Session, run_ids: Collection[str]) -> dict[str, dict[str, str]]:
    """Return the secrets of each run, by its id."""
    found: dict[str, dict[str, str]] = {run_id: {} for run_id in run_ids}
    for row in session.exec(select(RunSecret).where(col(RunSecret.run_id).in_(run_ids))):
        found[row.run_id][row.value] = row.kind
    return found


def read_secrets(db: Database, run_id: str) -> Secrets:
    with db.read() as session:
        return find_secrets(session, [run_id])[run_id]


def redact_run(db: Database, run_id: str, values: Sequence[str], *, by: Caller) -> None:
    """Take these values out of all that the run releases, now and in every later release."""
    if not values:
        raise invalid("Nothing was redacted", ["secrets: give at least one"])
    with db.write() as session:
        run = lock_run(session, run_id)
        add_given_secrets(session, run, values, FROM_OPERATOR)
        # Asking again is also how an operator retries a release that failed.
        release_again(session, run)
        audit(session, AuditAction.RUN_REDACTED, by=by, run_id=run.id)


def add_given_secrets(session: Session, run: Run, values: Sequence[str], kind: str) -> None:
    """Store what a driver or an operator named. A refusal never quotes a value."""
    if len(values) > limits.RUN_SECRETS:
        raise TooLarge(f"secrets has more than {limits.RUN_SECRETS:,} items.")
    values = [value.strip() for value in values]
    faults = [
        f"secrets[{index}]: {fault}"
        for index, value in enumerate(values)
        if (fault := _find_fault(run, value))
    ]
    if faults:
        raise invalid("A secret cannot be redacted", faults)
    if _store(session, run, dict.fromkeys(values, kind)):
        release_again(session, run)


def remember_secrets(db: Database, run_id: str, found: Secrets, *, is_staging: bool) -> bool:
    """Store what a worker found in the run, and return whether any of it was new.

    A worker that `is_staging` a publication takes the new secrets out of that one itself.
    """
    with db.write() as session:
        run = lock_run(session, run_id)
        known = find_secrets(session, [run_id])[run_id]
        new = [value for value in found if value not in known and not _find_fault(run, value)]
        room = max(0, limits.RUN_SECRETS - len(known))
        is_new = _store(session, run, {value: found[value] for value in new[:room]})
        if is_new and not is_staging:
            release_again(session, run)
        return is_new


def _find_fault(run: Run, value: str) -> str | None:
    shortest, longest = limits.SHORTEST_SECRET, limits.LONGEST_SECRET
    if not shortest <= len(value) <= longest:
        return f"must have {shortest} to {longest:,} characters, and has {len(value):,}"
    if character := find_unstorable(value):
        return f"must not hold {character}"
    if is_in_names(run, value):
        return "is part of the run's id, case, harness or model, which are always public"
    return None


def is_in_names(run: Run, value: str) -> bool:
    names = (run.id, run.case_slug, run.case_version, run.variant_slug, run.harness)
    return any(value in name for name in (*names, run.model_id, run.reported_model_id))


def _store(session: Session, run: Run, secrets: Secrets) -> bool:
    known = find_secrets(session, [run.id])[run.id]
    new = {value: kind for value, kind in secrets.items() if value not in known}
    if not new:
        return False
    session.add_all(
        RunSecret(run_id=run.id, digest=sha256(value.encode()), value=value, kind=kind)
        for value, kind in new.items()
    )
    mask_history(session, run, new)
    if run.published:
        session.add(SnapshotChange(kind=ChangeKind.PURGE, subject=run.id))
    return True
