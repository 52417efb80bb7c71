"""What a release asks of the hosts of source and builds, and how they refuse.

Every call is safe to repeat. An error gives the cause and what to do, and has yet to be scrubbed.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Protocol

from models.rules.publishing import Owner

BRANCH = "main"


@dataclass(frozen=True)
class HostLimits:
    file_bytes: int | None = None
    file_count: int | None = None
    pack_bytes: int | None = None


@dataclass(frozen=True)
class Commit:
    """The only commit of the bare repository `git_dir`, which holds it in one pack."""

    git_dir: Path
    id: str

    @property
    def pack_files(self) -> list[Path]:
        """git finds a pack by its index, so that comes last."""
        return sorted(self.git_dir.glob("objects/pack/*"), key=lambda file: file.suffix == ".idx")


@dataclass(frozen=True)
class Repository:
    """A repository as its host shows it. Its `id` outlasts a renaming, and is never reused."""

    id: str
    name: str
    description: str | None


@dataclass(frozen=True)
class RepositoryInfo:
    """What a run's repository says of itself, and which one the run is known to have got.

    The id is unknown if the name comes from a snapshot or from version 0.1.0.
    """

    owner: Owner
    description: str
    noted_name: str | None = None
    noted_id: str | None = None

    def owns(self, found: Repository) -> bool:
        is_noted = found.id == self.noted_id if self.noted_id else found.name == self.noted_name
        return self.owner.owns(found.description, is_noted=is_noted)


@dataclass(frozen=True)
class Deployment:
    """One upload of a build, which never changes. `digest` is the start of its content's digest.

    `alias` is the branch's own address, while that leads here. `mark` says whose it is.
    """

    id: str
    branch: str
    url: str
    created_at: datetime
    digest: str | None = None
    alias: str | None = None
    mark: str | None = None

    @property
    def links(self) -> tuple[str, ...]:
        return (self.url, self.alias) if self.alias else (self.url,)


class Host(Protocol):
    name: str
    limits: HostLimits

    def check(self) -> str:
        """Say what was found in order, or raise a HostError. Changes nothing."""

    def close(self) -> None: ...


class SourceHost(Host, Protocol):
    creation_limit: str
    """The name of the rate limit that holds only the creation of repositories."""

    def claim(self, name: str, listing: RepositoryInfo, commit: Commit) -> str | None:
        """Create or find the run's repository, and return its id. None if the name is another's.

        A host that cannot forget an earlier commit hides that repository, and makes a new one.
        """

    def push(self, name: str, commit: Commit) -> None:
        """Make `commit` all that the repository holds."""

    def fetch(self, name: str, git_dir: Path) -> None:
        """Copy the repository into the new bare repository `git_dir`, if it is there."""

    def present(self, name: str, listing: RepositoryInfo, *, homepage: str | None) -> str:
        """Make the repository public, and return its link."""

    def withdraw(self, name: str, listing: RepositoryInfo) -> bool:
        """Take the repository from public view. False if the run never had one of that name."""

    def is_public(self, name: str, listing: RepositoryInfo) -> bool:
        """Tell whether the run has a public repository of that name."""

    def list_public(self) -> Iterator[Repository]:
        """Yield every public repository, whoever made it."""


class BuildHost(Host, Protocol):
    retention: timedelta | None
    """How long the host keeps a deployment, or None if it does so for ever."""

    def alias_of(self, branch: str) -> str | None:
        """Return the name of the branch's alias, which other branches may want too."""

    def deploy(
        self, folder: Path, *, branch: str, digest: str, mark: str, reuse_since: datetime | None
    ) -> Deployment:
        """Deploy `folder`, unless the branch has had the same content since `reuse_since`."""

    def find(self, branches: Collection[str], *, since: datetime | None = None) -> list[Deployment]:
        """Return the deployments of these branches, which have none from before `since`."""

    def list_all(self, branches: Collection[str]) -> Iterator[Deployment]:
        """Yield every deployment. A host that keeps no branch names yields those of `branches`."""

    def delete(self, deployment: Deployment) -> None: ...

    def list_files(self, deployment: Deployment) -> list[str]: ...

    def answers(self, link: str) -> bool:
        """Tell whether a visitor finds a site at `link`."""

    def read(self, link: str, path: str) -> bytes | None:
        """Return a file of the deployment at `link`, or None if it is gone."""


class HostError(Exception):
    """A failure that may pass."""


class HostRefusal(HostError):
    """A failure that trying again will not mend."""


class NotPermitted(HostRefusal):
    """A 403 or a 404, which a repository may also give for some seconds after its creation."""


class RateLimited(HostError):
    """A limit whose end the host did not state `grows` each time that it comes back."""

    def __init__(self, host: str, seconds: float, *, grows: bool = False) -> None:
        super().__init__(waiting_for(host))
        self.host = host
        self.seconds = seconds
        self.grows = grows


def waiting_for(host: str) -> str:
    return f"Waiting for {host}'s rate limit to pass. The work resumes by itself."
