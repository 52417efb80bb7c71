"""A run's private files."""

from datetime import datetime
from typing import Any

import strawberry
from strawberry.scalars import JSON

from models.config.links import Links
from models.formats.media import Media as StoredMedia
from models.rules.access import ReadPolicy
from models.runs.event_pages import read_event_page
from models.tables import runs
from resolvers.engine.context import Info
from resolvers.engine.fields import attribute, column, python_field, sql_field
from resolvers.engine.nodes import TableType, key_of
from resolvers.engine.sources import Computed, Row, Source, lookup
from resolvers.scalars import BigInt


@strawberry.type(description="An entry of the upload that was not kept, such as a link to outside.")
class DroppedEntry:
    path: str = attribute("Its path in the run directory.")
    reason: str = attribute("Why it was not kept.")


@strawberry.type(description="A proof, a validator's output, or a produced asset.")
class Media:
    group: str = attribute("`proof`, `validation` or `asset`.")
    name: str = attribute("Its logical file name, such as `regenerated-2.png`.")
    kind: str = attribute("`image`, `video`, `audio`, `model` or `data`.")
    label: str = attribute("For people.")
    url: str = attribute(
        "Where the artifact service serves it, unscrubbed. A `?key=` lasts 12 to 18 hours."
    )
    proof_id: str | None = attribute("The proof that it is, if any.")
    verdict_id: str | None = attribute("The checklist point that it was recorded for, if any.")
    index: int | None = attribute("Its frame index, or its place in a list.")
    part: str | None = attribute("The voxel part that it belongs to, if any.")


@strawberry.type(description="A stretch of a run's event stream.")
class EventPage:
    events: list[JSON] = attribute("In the order in which they happened, unscrubbed.")
    has_more: bool = attribute("Whether more follow.")


@strawberry.type(description="The uploaded run directory. It is private, and not scrubbed.")
class Artifacts(TableType):
    table = runs.RunTree

    uploaded_at: datetime = column("uploaded_at", "When it was uploaded.")
    digest: str = column("digest", "SHA-256 over its paths and bytes.")
    file_count: int = column("file_count", "Files that were kept.")
    size: BigInt = column("size", "Their bytes in all.")
    imported: bool = column("imported", "Whether they are only an imported run's events and media.")

    @sql_field("Entries that were not kept.")
    def dropped(tree: Row) -> Source[list[DroppedEntry]]:
        return Computed(list, [tree.dropped])

    @sql_field("What was left out of the upload or cannot be read in it, besides `dropped`.")
    def notes(tree: Row) -> Source[list[str]]:
        return Computed(lambda notes: list(notes.upload) if notes else [], [tree.notes])

    @sql_field(
        "Why its build may play worse here than where it was made, or differently in public. "
        "Show them to a reviewer before they judge."
    )
    def build_notes(tree: Row) -> Source[list[str]]:
        return Computed(lambda notes: list(notes.build) if notes else [], [tree.notes])

    @sql_field("The whole directory as a gzipped tar. A `?key=` in the URL lasts 12 to 18 hours.")
    def archive_url(tree: Row, links: Links, read_policy: ReadPolicy) -> Source[str]:
        def locate(run_id: str, access_key: str) -> str:
            return links.artifact(run_id, "archive.tar.gz", read_policy.file_key(access_key))

        return Computed(locate, _access(tree))

    @sql_field("What pages show of it.", cost=10)
    def media(tree: Row, links: Links, read_policy: ReadPolicy) -> Source[list[Media]]:
        def locate(run_id: str, access_key: str, media: list[StoredMedia]) -> list[dict[str, Any]]:
            key = read_policy.file_key(access_key)
            return [
                {**vars(each), "url": links.artifact(run_id, f"{each.group}/{each.name}", key)}
                for each in media
            ]

        return Computed(locate, [*_access(tree), tree.media])

    @python_field(
        "Up to `first` events (at most 500), after skipping `offset`. "
        "A page ends early once it holds 8 MiB.",
        cost=20_000,
    )
    def events(self, info: Info, first: int = 100, offset: int = 0) -> EventPage:
        context = info.context
        events, has_more = read_event_page(
            context.cabinet, key_of(self), first, offset, context.count_answer
        )
        return EventPage(events=[JSON(event) for event in events], has_more=has_more)


def _access(tree: Row) -> list[Any]:
    return [tree.run_id, lookup(runs.RunReport, "access_key", run_id=tree.run_id)]
