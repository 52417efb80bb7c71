"""What a release, or its preview, says of itself. It never holds a secret."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A file that was rewritten or withheld. `exit` is `repository`, `build` or `snapshot`."""

    exit: str
    path: str
    kinds: tuple[str, ...] = ()
    count: int = 0
    reason: str | None = None


@dataclass(frozen=True)
class ReleasedFile:
    exit: str
    path: str
    size: int


@dataclass(frozen=True)
class ReleaseReport:
    """`files` is filled for a preview alone. `breaches` are host limits that stop the release."""

    repository: str | None = None
    source_file_count: int = 0
    build_file_count: int = 0
    redacted: tuple[Finding, ...] = ()
    withheld: tuple[Finding, ...] = ()
    breaches: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files: tuple[ReleasedFile, ...] = ()


@dataclass(frozen=True)
class Release:
    """Where a run went. The links are as `models.links` stores them."""

    source_repo: str | None = None
    playable_build: str | None = None
    commit_id: str | None = None
    build_digest: str | None = None
