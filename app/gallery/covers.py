"""The picture on a run's card, and the small copy that stands in for a heavy one.

A copy costs a download and a file, of which a site on Pages has 20,000. So only the runs that
visitors meet first get one, and their number does not grow with the list of runs.
"""

import io
from collections.abc import Iterable
from functools import partial

from PIL import Image

from app.gallery.output import Files, IndexedRun
from app.gallery.paths import run_path
from app.gallery.site import Site
from app.pages import views
from app.pages.viewers import is_playable
from models.common import limits
from models.snapshot import documents as public

_COVER_BYTES = 2 * limits.MIB
_LIGHT_BYTES = 48 * limits.KIB
_THUMBNAIL_SIZE = (640, 640)
_MOST_PIXELS = 4096 * 4096


def choose_cover(run: public.RunDocument) -> public.MediaFile | None:
    """Choose a drawing's first frame, or else the largest picture, which tends to show the most."""
    images = [
        file
        for file in run.media
        if file.kind == "image" and is_playable(file.kind, file.file) and file.size <= _COVER_BYTES
    ]
    frames = (file for file in images if file.file.startswith("regenerated"))
    return next(frames, max(images, key=lambda file: file.size, default=None))


def cover_fit(run: public.RunDocument, variant: views.RunVariant) -> str:
    """Return the cover's CSS classes. A screenshot may be cropped, but an asset is shown whole."""
    if not run.asset_media:
        return "cropped"
    return "whole pixels" if variant.case_version.canvas else "whole"


def update_thumbnails(site: Site, runs: Iterable[IndexedRun]) -> None:
    """Make the copies for these runs, which their cards then show."""
    for run in runs:
        if (cover := site.runs.find_cover(run.id)) and cover.size > _LIGHT_BYTES:
            path = f"{run_path(run.id)}cover.webp"
            site.output.update(path, site.stamp([run]), partial(_thumbnail, site, run.id, path))
            site.thumbnails[run.id] = cover._replace(url=path)


def _thumbnail(site: Site, run_id: str, path: str) -> Files:
    cover = choose_cover(site.snapshot.run(site.runs.entry(run_id)))
    return {path: _shrink(site.snapshot.read(cover))} if cover else {}


def _shrink(picture: bytes) -> bytes:
    """Return a small WebP copy, or the picture itself if it cannot be read cheaply."""
    try:
        image = Image.open(io.BytesIO(picture), formats=("PNG", "JPEG", "GIF", "WEBP"))
        if image.width * image.height > _MOST_PIXELS:
            return picture
        small = image.convert("RGBA" if image.has_transparency_data else "RGB")
        small.thumbnail(_THUMBNAIL_SIZE)
        small.save(file := io.BytesIO(), "WEBP")
    except Exception:  # Pillow raises errors of many kinds for a damaged file.
        return picture
    return file.getvalue()
