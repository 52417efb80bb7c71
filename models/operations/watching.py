"""Following publications as they move."""

from collections.abc import Sequence

from sqlmodel import col, select

from models.database import Database
from models.refusals import NotFound
from models.rules.batches import check_batch
from models.tables.work import Errand
from models.vocabulary import LIVE, ErrandKind


class PublicationWatch:
    """Tells which of some publications have moved since it last looked."""

    def __init__(self, db: Database, ids: Sequence[int]) -> None:
        check_batch("ids", ids)
        self._db = db
        self.pending: dict[int, object] = dict.fromkeys(ids)

    def poll(self) -> list[int]:
        query = select(Errand.id, Errand.status, Errand.step, Errand.attempts).where(
            col(Errand.id).in_(self.pending), Errand.kind == ErrandKind.PUBLISH
        )
        with self._db.read() as session:
            found = {row[0]: row for row in session.exec(query)}
        if unknown := self.pending.keys() - found.keys():
            raise NotFound(f"There is no publication {min(unknown)}.")
        moved = [key for key, seen in self.pending.items() if found[key] != seen]
        self.pending = {key: row for key, row in found.items() if row[1] in LIVE}
        return moved
