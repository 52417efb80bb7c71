"""What each role may do. An operator may do everything."""

from dataclasses import dataclass

from models.refusals import Forbidden, Unauthenticated
from models.vocabulary import Role


@dataclass(frozen=True)
class Caller:
    """The account behind a valid token."""

    id: int
    username: str
    role: Role
    token_id: int


def require_caller(caller: Caller | None) -> Caller:
    if caller is None:
        raise Unauthenticated(
            "This needs a valid bearer token. An operator makes one with `tcab account create`."
        )
    return caller


def may_act(held: Role, needed: Role) -> bool:
    return held in (needed, Role.OPERATOR)


def may_report(caller: Caller, *, reported_by: int | None) -> bool:
    """Say whether the caller may report a stored run again, or upload its files."""
    return caller.role is Role.OPERATOR or caller.id == reported_by


def require_role(caller: Caller | None, role: Role) -> Caller:
    caller = require_caller(caller)
    if not may_act(caller.role, role):
        raise Forbidden(f"This needs the {role} role, and {caller.username} is a {caller.role}.")
    return caller
