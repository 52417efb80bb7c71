"""Stores the checkout's groups of test cases."""

from pathlib import Path

from sqlmodel import Session, select

from models.formats.groups import read_groups
from models.tables.catalog import Case, CaseGroup


def store_groups(session: Session, checkout: Path) -> list[str]:
    """Make the stored groups those of the checkout, and return what is wrong with its files.

    A group whose file is at fault stays as it was. The caller holds the catalog's lock.
    """
    found = read_groups(checkout, session.exec(select(Case.slug).order_by(Case.slug)).all())
    new = {group.slug: group for group in found.groups}
    for row in session.exec(select(CaseGroup)).all():
        if row.slug in new:
            row.sqlmodel_update(vars(new.pop(row.slug)))
        elif found.skipped is not None and row.slug not in found.skipped:
            session.delete(row)
    session.add_all(CaseGroup(**vars(group)) for group in new.values())
    return found.problems
