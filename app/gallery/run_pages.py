"""The gallery's page for each run, and its lists of runs."""

import io
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from app.gallery import snapshot_views
from app.gallery.covers import choose_cover, cover_fit
from app.gallery.downloads import keep_rows
from app.gallery.output import Cover, Files, IndexedRun, LazyFile
from app.gallery.pass_rates import keep_run_tally
from app.gallery.paths import RunListPage, from_root, paginate, root_from, run_path
from app.gallery.site import Site
from models.common import limits
from models.snapshot import documents as public
from models.snapshot.documents import media_key, safe_extension
from models.snapshot.reader import BrokenSnapshot

_EVENTS_SHOWN = 100
_EVENT_BYTES_SHOWN = 100 * limits.KIB


def group_runs(
    runs: Sequence[IndexedRun], key: Callable[[IndexedRun], object]
) -> dict[object, list[IndexedRun]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def update_run_list(
    site: Site, runs: Sequence[IndexedRun], path: str, name: str = "", parent: str = ""
) -> None:
    """List runs, given oldest first: all, or those of `name`, whose page is `parent`."""
    of = {"name": name, "path": parent} if parent else None

    def make(page: RunListPage) -> Files:
        cards = [site.card(run.id) for run in page.runs]
        return site.page(page.path, "runs", page=page, runs=cards, newest=path, of=of)

    for page in paginate(path, runs):
        stamp = site.stamp(page.runs, page.newer, page.older, of)
        site.output.update(page.path, stamp, partial(make, page))


def run_files(site: Site, listed: IndexedRun) -> Files:
    entry = site.runs.entry(listed.id)
    run, path = site.snapshot.run(entry), run_path(listed.id)
    copies: dict[str, bytes | LazyFile] = {}

    def place(stored: public.Stored) -> str:
        """Return the object's URL as the gallery's root links to it, and plan any copy."""
        if site.snapshot_url:
            return site.snapshot_url + stored.key
        # The snapshot's own key is not trusted to be this run's, or to be inert.
        is_log = isinstance(stored, public.Events)
        key = media_key(
            listed.id, stored.sha256, ".jsonl" if is_log else safe_extension(stored.key)
        )
        copies[key] = partial(site.snapshot.stream, stored)
        return key

    def locate(stored: public.Stored) -> str:
        return from_root(root_from(path), place(stored))

    variant = site.variant(listed.slug, listed.version, listed.variant)
    view, cover = snapshot_views.run_page(run, variant, locate), choose_cover(run)
    keep_rows(site, listed, run)
    keep_run_tally(site, listed, run)
    shown = Cover(place(cover), cover_fit(run, variant), cover.size) if cover else None
    site.runs.set_cover(listed.id, shown)
    page = site.page(
        path,
        "run",
        run=view,
        build=view.playable_build,
        omissions=run.omissions,
        events=_first_events(site, run.events) if run.events else [],
        event_count=run.events and run.events.count,
        events_url=run.events and locate(run.events),
    )
    return copies | page


def _first_events(site: Site, events: public.Events) -> list[Any]:
    """Return the events that a page shows, which end with the one that fills its share of bytes."""
    if events.size > limits.SNAPSHOT_DOCUMENT_BYTES:
        raise BrokenSnapshot(events.key, f"is too large to read, at {events.size:,} bytes")
    lines = io.BytesIO(site.snapshot.read(events)).readlines(_EVENT_BYTES_SHOWN)[:_EVENTS_SHOWN]
    try:
        return [json.loads(line) for line in lines if line.strip()]
    except (ValueError, RecursionError):
        raise BrokenSnapshot(events.key, "holds a line that is not JSON") from None
