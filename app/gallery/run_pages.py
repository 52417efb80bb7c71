"""Each run's page with its files, and the paged lists of runs."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from app.gallery import shapes
from app.gallery.output import Copy, Files
from app.gallery.paging import Page, paginate
from app.gallery.paths import root_from, run_path
from app.gallery.run_index import Cover, Listed
from app.gallery.site import Site
from app.viewers import is_playable
from jobs.snapshot.reader import BrokenSnapshot
from models import limits
from models.formats.snapshot import Events, MediaFile, RunDocument, Stored
from models.formats.snapshot_layout import inert_extension, media_key

EVENTS_SHOWN = 100
_COVER_BYTES = 2 * limits.MIB


def keep_run(site: Site, run: Listed) -> None:
    site.output.keep(run_path(run.id), site.stamp([run]), partial(_run_files, site, run))


def keep_list(site: Site, path: str, runs: Sequence[Listed], *, of: shapes.Shape | None) -> None:
    """`runs` are oldest first. `of` has the name and path of the case or model that they share."""

    def make(page: Page) -> Files:
        cards = [site.card(run.id) for run in page.runs]
        return site.page(page.path, "runs", page=page, runs=cards, newest=path, of=of)

    for page in paginate(path, runs):
        stamp = site.stamp(page.runs, page.newer, page.older, of)
        site.output.keep(page.path, stamp, partial(make, page))


def _run_files(site: Site, listed: Listed) -> Files:
    entry = site.runs.entry(listed.id)
    run, path = site.snapshot.run(entry), run_path(listed.id)
    copies: dict[str, bytes | Copy] = {}

    def place(stored: Stored) -> str:
        """Where the object is found from the gallery's root."""
        if site.snapshot_url:
            return site.snapshot_url + stored.key
        # The snapshot's own key is not trusted to be this run's, or to be inert.
        is_log = isinstance(stored, Events)
        key = media_key(
            listed.id, stored.sha256, ".jsonl" if is_log else inert_extension(stored.key)
        )
        copies[key] = partial(site.snapshot.stream, stored)
        return key

    def locate(stored: Stored) -> str:
        return root_from(path) + place(stored)

    variant = site.setting(listed.slug, listed.version, listed.variant).shape
    shape = shapes.run(run, variant, locate)
    cover = _choose_cover(run, shape["artifacts"]["media"])
    site.runs.set_cover(listed.id, Cover(place(cover), _fit(run, variant)) if cover else None)
    page = site.page(
        path,
        "run",
        run=shape,
        build=shape["playableBuild"],
        omissions=run.omissions,
        events=_first_events(site, run.events) if run.events else [],
        event_count=run.events and run.events.count,
        events_url=run.events and locate(run.events),
    )
    return copies | page


def _choose_cover(run: RunDocument, media: list[shapes.Shape]) -> MediaFile | None:
    """A drawing's first frame, else the largest picture, which tends to show the most."""
    images = [
        file
        for file, shape in zip(run.media, media, strict=True)
        if file.kind == "image" and is_playable(shape) and file.size <= _COVER_BYTES
    ]
    frames = (file for file in images if file.file.startswith("regenerated"))
    return next(frames, max(images, key=lambda file: file.size, default=None))


def _fit(run: RunDocument, variant: shapes.Shape) -> str:
    """A screenshot may be cropped, but not an asset."""
    if not run.asset_media:
        return "cropped"
    return "whole pixels" if variant["caseVersion"]["canvas"] else "whole"


def _first_events(site: Site, events: Events) -> list[Any]:
    if events.size > limits.SNAPSHOT_DOCUMENT_BYTES:
        raise BrokenSnapshot(events.key, f"is too large to read, at {events.size:,} bytes")
    lines = site.snapshot.read(events).split(b"\n", EVENTS_SHOWN)[:EVENTS_SHOWN]
    try:
        return [json.loads(line) for line in lines if line]
    except (ValueError, RecursionError):
        raise BrokenSnapshot(events.key, "holds a line that is not JSON") from None
