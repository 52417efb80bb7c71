"""The hosts under `public/`. Things are prepared in scratch, and come and go by one rename."""

import errno
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from jobs.hosts.git import check_git, init_bare
from jobs.hosts.interfaces import (
    BRANCH,
    Commit,
    Deployment,
    HostError,
    HostLimits,
    Repository,
    RepositoryInfo,
)
from jobs.lease import check_lease
from jobs.scratch import scratch_folder
from models.common.digests import fingerprint
from models.common.disk import is_writable_folder, nearest_existing, sync_path
from models.config.links import EMBEDDED_BUILD, EMBEDDED_SOURCE
from models.config.settings import Settings
from models.rules.publishing import Owner, hyphenate

_DIGEST_DIGITS = 12


class _PublicFolder:
    name = "the public folder"
    limits = HostLimits()

    def __init__(self, settings: Settings, subfolder: str) -> None:
        self._settings = settings
        self._root = settings.public_dir / subfolder

    def check(self) -> str:
        if not is_writable_folder(nearest := nearest_existing(self._root)):
            raise HostError(f"{nearest} is not a folder that this user can write to.")
        return f"{self._root} is writable"

    def close(self) -> None:
        """A folder holds nothing open."""

    def _add(self, prepared: Path, target: Path) -> None:
        """Move the folder `prepared` in, durably, unless `target` is there already."""
        for path in (*prepared.rglob("*"), prepared):
            sync_path(path)
        self._root.mkdir(parents=True, exist_ok=True)
        check_lease()
        try:
            prepared.rename(target)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        sync_path(self._root)

    def _remove(self, target: Path) -> None:
        with scratch_folder(self._settings) as scratch, suppress(FileNotFoundError):
            check_lease()
            target.rename(scratch / "removed")
            sync_path(self._root)


class EmbeddedSource(_PublicFolder):
    """Bare repositories, written without git, whose lock files would outlive a kill."""

    creation_limit = _PublicFolder.name

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, "source")

    def check(self) -> str:
        return f"{super().check()}; {check_git()}"

    def claim(self, name: str, listing: RepositoryInfo, commit: Commit) -> str | None:
        if not self._path(name).exists():
            with scratch_folder(self._settings) as scratch:
                prepared = scratch / "new.git"
                init_bare(prepared)
                (prepared / "description").write_text(listing.description, encoding="utf-8")
                self._add(prepared, self._path(name))
        return name if self.is_public(name, listing) else None

    def push(self, name: str, commit: Commit) -> None:
        packs = self._path(name) / "objects/pack"
        wanted = commit.pack_files
        for file in wanted:
            if not (packs / file.name).exists():
                self._put(packs / file.name, file)
        self._put_text(self._path(name) / "refs/heads" / BRANCH, f"{commit.id}\n")
        for superseded in {*packs.iterdir()} - {packs / file.name for file in wanted}:
            superseded.unlink(missing_ok=True)

    def fetch(self, name: str, git_dir: Path) -> None:
        if self._path(name).exists():
            shutil.copytree(self._path(name), git_dir)

    def present(self, name: str, listing: RepositoryInfo, *, homepage: str | None) -> str:
        self._put_text(self._path(name) / "description", listing.description)
        return EMBEDDED_SOURCE + name

    def withdraw(self, name: str, listing: RepositoryInfo) -> bool:
        if found := self.is_public(name, listing):
            self._remove(self._path(name))
        return found

    def is_public(self, name: str, listing: RepositoryInfo) -> bool:
        description = self._path(name) / "description"
        return description.exists() and listing.owns(_read_repository(description))

    def list_public(self) -> Iterator[Repository]:
        return map(_read_repository, self._root.glob("*.git/description"))

    def _path(self, name: str) -> Path:
        return self._root / f"{name}.git"

    def _put_text(self, target: Path, text: str) -> None:
        if not target.exists() or target.read_text("utf-8") != text:
            with scratch_folder(self._settings) as scratch:
                (scratch / "text").write_text(text, encoding="utf-8")
                self._put(target, scratch / "text")

    def _put(self, target: Path, source: Path) -> None:
        with scratch_folder(self._settings) as scratch:
            copy = Path(shutil.copyfile(source, scratch / "copy"))
            sync_path(copy)
            check_lease()
            copy.replace(target)
            sync_path(target.parent)


class EmbeddedBuilds(_PublicFolder):
    """One folder for each deployment, named by its project, branch and content."""

    retention: timedelta | None = None

    def __init__(self, settings: Settings, project: str) -> None:
        super().__init__(settings, "builds")
        self._project = project

    def alias_of(self, branch: str) -> None:
        """A folder never expires, so its own link serves."""

    def deploy(
        self, folder: Path, *, branch: str, digest: str, mark: str, reuse_since: datetime | None
    ) -> Deployment:
        target = self._root / (self._label_start(branch) + digest[:_DIGEST_DIGITS])
        if not target.exists():
            with scratch_folder(self._settings) as scratch:
                self._add(shutil.copytree(folder, scratch / "build"), target)
        return _describe(target, branch)

    def find(self, branches: Collection[str], *, since: datetime | None = None) -> list[Deployment]:
        return list(self.list_all(branches))

    def list_all(self, branches: Collection[str]) -> Iterator[Deployment]:
        by_start = {self._label_start(branch): branch for branch in branches}
        for folder in self._root.glob("*"):
            if branch := by_start.get(folder.name.rpartition("-")[0] + "-"):
                yield _describe(folder, branch)

    def delete(self, deployment: Deployment) -> None:
        self._remove(self._root / deployment.id)

    def list_files(self, deployment: Deployment) -> list[str]:
        folder = self._root / deployment.id
        return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]

    def answers(self, link: str) -> bool:
        return (self._root / link.removeprefix(EMBEDDED_BUILD)).is_dir()

    def read(self, link: str, path: str) -> bytes | None:
        file = self._root / link.removeprefix(EMBEDDED_BUILD) / path
        return file.read_bytes() if file.is_file() else None

    def _label_start(self, branch: str) -> str:
        return hyphenate(f"{branch[:24]}-{fingerprint(f'{self._project}/{branch}', 16)}") + "-"


def _read_repository(description: Path) -> Repository:
    """Nobody else makes repositories here, so the name serves as the id."""
    name = description.parent.stem
    return Repository(name, name, description.read_text("utf-8"))


def _describe(folder: Path, branch: str) -> Deployment:
    return Deployment(
        id=folder.name,
        branch=branch,
        url=EMBEDDED_BUILD + folder.name,
        created_at=datetime.fromtimestamp(folder.stat().st_mtime, UTC),
        digest=folder.name.rpartition("-")[2],
        mark=Owner(branch, None).mark,
    )
