"""Finds a token's account on the event loop. Nothing is kept, so revoking is immediate."""

import orjson
import sqlalchemy as sa

from models.accounts.accounts import digest_of, select_caller
from models.common.clock import now
from models.common.enums import Role
from models.rules.access import Caller
from resolvers.engine.answers import Reader
from resolvers.engine.readings import Bindings, Late
from resolvers.engine.spelling import SPELLINGS, or_null
from resolvers.engine.statements import compile_statement


class Viewers:
    def __init__(self, reader: Reader, dialect: sa.Dialect) -> None:
        spelling = SPELLINGS[dialect.name]
        query = select_caller(
            Late(lambda given: digest_of(given.variables["token"])), Late(lambda _: now())
        )
        values = [part for each in query.selected_columns for part in (",", *spelling.value(each))]
        found = query.with_only_columns(spelling.join(["[", *values[1:], "]"])).scalar_subquery()
        self._statement = compile_statement(
            sa.select(or_null(found)), dialect, spelling.placeholder
        )
        self._reader = reader

    async def find(self, token: str | None) -> Caller | None:
        if not token:
            return None
        values = self._statement.bind(Bindings({"token": token}, None))
        match orjson.loads(await self._reader.fetch(self._statement.sql, values)):
            case [account_id, username, role, token_id]:
                return Caller(account_id, username, Role[role], token_id)
        return None
