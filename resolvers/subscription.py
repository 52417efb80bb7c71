"""The subscription that follows publications as they progress."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import closing
from functools import partial

import strawberry

from models.publishing.requests import PublicationWatch
from resolvers.engine.context import Info
from resolvers.engine.nodes import event
from resolvers.types.publishing import Publication, parse_serial_id

_POLL_SECONDS = 0.1


@strawberry.type(description="Over a WebSocket at /graphql, by graphql-transport-ws or graphql-ws.")
class Subscription:
    @strawberry.subscription(  # type: ignore[untyped-decorator]
        description="Sends each publication as it stands, then again when its status, step or "
        "attempts change. Ends once all have ended. Refusal: NOT_FOUND."
    )
    async def publication_progress(
        self, info: Info, ids: list[strawberry.ID]
    ) -> AsyncGenerator[Publication, None]:
        watch = PublicationWatch([parse_serial_id(each) for each in ids])

        def poll() -> list[int]:
            with closing(info.context.renewed()) as context:
                return context.read(watch.poll)

        while watch.pending:
            for changed in await asyncio.to_thread(poll):
                yield event(Publication, changed, partial(watch.mark_sent, task_id=changed))
            await asyncio.sleep(_POLL_SECONDS if watch.pending else 0)
