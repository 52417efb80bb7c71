"""Finds the account that a token belongs to, without leaving the event loop."""

import orjson
import sqlalchemy as sa

from models.accounts.accounts import digest_of, select_caller
from models.common.clock import now
from models.common.enums import Role
from models.rules.access import Caller
from resolvers.engine.response_cache import SqlRunner
from resolvers.engine.sources import Bindings, Deferred
from resolvers.engine.sql import JSON_DIALECTS, compile_statement, or_null


class TokenLookup:
    """Nothing is cached, so revoking acts at once."""

    def __init__(self, runner: SqlRunner, dialect: sa.Dialect) -> None:
        json_sql = JSON_DIALECTS[dialect.name]
        query = select_caller(
            Deferred(lambda given: digest_of(given.variables["token"])), Deferred(lambda _: now())
        )
        values = [part for each in query.selected_columns for part in (",", *json_sql.value(each))]
        found = query.with_only_columns(json_sql.join(["[", *values[1:], "]"])).scalar_subquery()
        self._statement = compile_statement(sa.select(or_null(found)), dialect)
        self._runner = runner

    async def find(self, token: str | None) -> Caller | None:
        if not token:
            return None
        values = self._statement.bind(Bindings({"token": token}, None))
        match orjson.loads(await self._runner.fetch(self._statement.sql, values)):
            case [account_id, username, role, token_id]:
                return Caller(account_id, username, Role[role], token_id)
        return None
