"""The accounts that an import makes for the authors of its reviews.

An author is found again only by what an import noted, and never by name, so no review is ever filed
under an account that somebody else has.
"""

import unicodedata
from collections.abc import Iterator, Mapping
from itertools import count

from sqlmodel import Session, col, select

from models.accounts.accounts import USERNAME_CHARACTERS, add_account
from models.accounts.audit import audit
from models.common.enums import AuditAction, Role
from models.common.limits import batched
from models.rules.access import Caller
from models.tables.accounts import Account

_AT_ONCE = 1_000
_NAMELESS = "Reviewer"


def find_authors(session: Session, authors: Mapping[str, str]) -> dict[str, int]:
    """Return the id of each author's account, leaving out those who have none yet."""
    known = select(Account.imported_as, Account.id)
    return {
        str(author): account_id
        for batch in batched(authors, _AT_ONCE)
        for author, account_id in session.exec(known.where(col(Account.imported_as).in_(batch)))
    }


def add_author(session: Session, author: str, display_name: str, *, by: Caller) -> Account:
    """Make a reviewer's account with no token, under the first free form of the display name."""
    names = list_usernames(display_name)
    while not (account := add_account(session, next(names), Role.REVIEWER, imported_as=author)):
        pass
    audit(session, AuditAction.ACCOUNT_CREATED, by=by, detail=f"{account.username} (imported)")
    return account


def list_usernames(display_name: str) -> Iterator[str]:
    """Yield the name without what cannot be seen or typed, and then `Name (2)`, `Name (3)`..."""
    visible = "".join(each for each in display_name if each.isprintable() or each.isspace())
    name = " ".join(unicodedata.normalize("NFC", visible).split()) or _NAMELESS
    for number in count(1):
        ending = f" ({number})" if number > 1 else ""
        yield name[: USERNAME_CHARACTERS - len(ending)].rstrip() + ending
