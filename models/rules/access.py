"""Who may do what: roles, the policy on reads, and the expiring keys of private files."""

import hmac
import re
from dataclasses import dataclass

from models.common.clock import now
from models.common.enums import Role
from models.common.refusals import Forbidden, Unauthenticated

_PERIOD_SECONDS = 6 * 3600
_PERIODS_A_KEY_LASTS = 3
# The expiry, then the signature. It is spelled like a token so that the scrubber removes it.
_FILE_KEY = re.compile(r"tcab_([0-9a-f]{10})[0-9a-f]{40}")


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


@dataclass(frozen=True)
class ReadPolicy:
    """What `TCAB_READS` means, for the API and the artifact service alike."""

    needs_account: bool

    def only_reporter(self, caller: Caller | None) -> int | None:
        """Return the account whose runs alone the caller may read, or None for every run.

        Raises Unauthenticated if the caller may read nothing.
        """
        if not self.needs_account:
            return None
        caller = require_caller(caller)
        return caller.id if caller.role is Role.DRIVER else None

    def file_key(self, access_key: str) -> str | None:
        """Return the `?key=` for a run's files, or None where they need none.

        `access_key` is the run's own secret, which never leaves the database.
        """
        return _sign(access_key, file_key_expiry()) if self.needs_account else None


def file_key_expiry() -> int:
    """Return the Unix time at which a key made now expires, which is 12 to 18 hours away.

    It moves in steps, so that a URL stays the same for long enough to be cached.
    """
    return (int(now().timestamp()) // _PERIOD_SECONDS + _PERIODS_A_KEY_LASTS) * _PERIOD_SECONDS


def is_valid_file_key(key: str, access_key: str) -> bool:
    if not (match := _FILE_KEY.fullmatch(key)):
        return False
    expiry = int(match[1], 16)
    return now().timestamp() < expiry and hmac.compare_digest(key, _sign(access_key, expiry))


def _sign(access_key: str, expiry: int) -> str:
    signature = hmac.digest(access_key.encode(), b"%d" % expiry, "sha256")
    return f"tcab_{expiry:010x}{signature[:20].hex()}"
