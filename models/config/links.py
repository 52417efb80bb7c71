"""Every URL that the backend hands out.

The embedded hosts' links are stored as `source:<name>` and `build:<label>` and resolved when they
are read, so that they stay right when the server moves to another address.
"""

from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from models.config.settings import Settings

EMBEDDED_SOURCE = "source:"
EMBEDDED_BUILD = "build:"
REFERENCES_PREFIX = "media/references/"


@dataclass(frozen=True)
class Links:
    console: str
    artifacts: str
    builds_scheme: str
    builds_domain: str
    snapshot: str | None
    gallery: str | None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        console = settings.public_url or settings.backend_bind.url
        artifacts = settings.artifacts_public_url or settings.artifacts_bind.url
        embedded = not settings.uses_outside_hosts
        return cls(
            console=console,
            artifacts=artifacts,
            builds_scheme=console.partition(":")[0] if settings.builds_domain else "http",
            builds_domain=settings.builds_domain or f"localhost:{settings.artifacts_bind.port}",
            snapshot=f"{artifacts}/public/snapshot" if embedded else settings.snapshot_public_url,
            gallery=f"{artifacts}/public/gallery/" if embedded else None,
        )

    def build(self, label: str) -> str:
        """Return a build's origin.

        Its label is a `RunReport.build_label`, or the name of a build in `public/builds/`.
        """
        return f"{self.builds_scheme}://{label}.{self.builds_domain}/"

    def upload(self, run_id: str) -> str:
        return f"{self.artifacts}/runs/{run_id}/artifacts"

    def imports(self) -> str:
        return f"{self.artifacts}/imports"

    def artifact(self, run_id: str, path: str, key: str | None) -> str:
        """Return a private file's URL. `key`, from `ReadPolicy.file_key`, stands in for a token."""
        query = f"?key={key}" if key else ""
        return f"{self.artifacts}/runs/{run_id}/{quote(path)}{query}"

    def public(self, stored: str | None) -> str | None:
        """Resolve a stored source or build link. An outside host's URL is returned as it is."""
        if stored and stored.startswith(EMBEDDED_SOURCE):
            return f"{self.artifacts}/public/source/{stored.removeprefix(EMBEDDED_SOURCE)}.git"
        if stored and stored.startswith(EMBEDDED_BUILD):
            return self.build(stored.removeprefix(EMBEDDED_BUILD))
        return stored

    def sign_in(self, secret: str) -> str:
        return f"{self.console}/sign-in?link={secret}"


def reference_frames_prefix(slug: str, version: str, variant: str) -> str:
    """Return where a script reference's `<n>.png` and `<n>.actions.json` lie in the bucket."""
    return f"{REFERENCES_PREFIX}{slug}/{version}/{variant}/frames/"
