"""The operators' pages: accounts and the audit log."""

from datetime import datetime

from starlette.responses import Response

from app.console.visit import Data, Visit
from models.clock import now
from models.vocabulary import Role

_ACCOUNTS = """{
  accounts { username role createdAt closed tokens { id kind createdAt expiresAt revokedAt } }
}"""
_AUDIT_LOG = """query ($runId: ID, $after: String) {
  auditLog(runId: $runId, first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { at action runId detail account { username } }
  }
}"""


async def show_accounts(visit: Visit) -> Response:
    visit.require(Role.OPERATOR)
    accounts = (await visit.ask(_ACCOUNTS))["accounts"]
    for account in accounts:
        account["tokens"] = [token for token in account["tokens"] if _is_live(token)]
    return await visit.page("console/accounts.html", accounts=accounts)


async def show_audit_log(visit: Visit) -> Response:
    return await visit.page("console/audit.html", log=await read_audit_log(visit, None))


async def read_audit_log(visit: Visit, run_id: str | None) -> Data:
    visit.require(Role.OPERATOR)
    after = visit.parameter("after")
    log = (await visit.ask(_AUDIT_LOG, runId=run_id, after=after))["auditLog"]
    return {**log, "isFirst": after is None}


def _is_live(token: Data) -> bool:
    expiry = token["expiresAt"]
    return not token["revokedAt"] and (not expiry or datetime.fromisoformat(expiry) > now())
