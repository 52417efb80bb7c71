"""The gallery that the embedded default serves beside its snapshot."""

from app.gallery.build import build_gallery
from jobs.snapshot.reader import Snapshot
from models.cabinet import Cabinet
from models.formats.snapshot_layout import INDEX_KEY


class EmbeddedGallery:
    def __init__(self, cabinet: Cabinet) -> None:
        self._cabinet = cabinet
        self._is_repaired = False

    def refresh(self) -> None:
        """The workers call this at start and after each snapshot, until it succeeds."""
        if not self._cabinet.public.exists(INDEX_KEY):
            return
        build_gallery(
            Snapshot(self._cabinet.public.stream),
            self._cabinet.settings.public_dir / "gallery",
            snapshot_url="../snapshot/",
            repair=not self._is_repaired,
        )
        self._is_repaired = True
