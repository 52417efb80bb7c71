"""Following publications as they move."""

from collections.abc import Sequence

from sqlmodel import Session, col, select

from models.refusals import NotFound
from models.rules.batches import check_batch
from models.tables.work import Errand
from models.vocabulary import LIVE, ErrandKind


class PublicationWatch:
    """Tells which of some publications have moved since it last looked."""

    def __init__(self, ids: Sequence[int]) -> None:
        check_batch("ids", ids)
        self.pending: dict[int, object] = dict.fromkeys(ids)

    def poll(self, session: Session) -> list[int]:
        query = select(Errand.id, Errand.status, Errand.step, Errand.attempts).where(
            col(Errand.id).in_(self.pending), Errand.kind == ErrandKind.PUBLISH
        )
        found = {row[0]: row for row in session.exec(query)}
        if unknown := self.pending.keys() - found.keys():
            raise NotFound(f"There is no publication {min(unknown)}.")
        moved = [key for key, seen in self.pending.items() if found[key] != seen]
        self.pending = {key: row for key, row in found.items() if row[1] in LIVE}
        return moved
