"""Stages a static build: the files that are served in review, scrubbed."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.interfaces import BuildHost
from jobs.redaction.scrubber import Scrubber
from jobs.release.files import StagedFiles
from jobs.release.integrity import NewHashes, list_new_hashes, update_hashes
from models.common.digests import file_sha256, listing_sha256
from models.common.refusals import InvalidInput, TooLarge
from models.formats.builds import Build, Opener, describe_build, select_build
from models.rules.reports import Fate


@dataclass(frozen=True)
class StagedBuild:
    folder: Path
    digest: str
    manifest: StagedFiles


def stage_build(
    build: Build, open_file: Opener, target: Path, manifest: StagedFiles
) -> StagedBuild:
    for name, reason in build.left_out.items():
        manifest.withhold(name, reason)
    new_hashes = NewHashes()
    for name, path in build.files.items():
        with open_file(path) as source:
            if manifest.scrub(name, path, source, target / name) is Fate.REDACTED:
                new_hashes |= list_new_hashes(name, source, target / name)
    copies = {file.path: target / file.path for file in manifest.files}
    update_hashes(copies, new_hashes, manifest)
    digest = listing_sha256({name: file_sha256(copy) for name, copy in copies.items()})
    return StagedBuild(target, digest, manifest)


def stage_folder(folder: Path, target: Path, *, host: BuildHost, scrubber: Scrubber) -> StagedBuild:
    """Stage a plain folder's regular files, and refuse a build that `host` would not take."""

    def open_file(path: str) -> BinaryIO:
        return (folder / path).open("rb")

    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    build = select_build({name: name for name in (p.relative_to(folder).as_posix() for p in paths)})
    manifest = StagedFiles("build", scrubber)
    staged = stage_build(build, open_file, target, manifest)
    for note in describe_build(build, open_file):
        manifest.note(note)
    if not manifest.files:
        raise InvalidInput("The build holds no file that can be released.")
    check_within_limits(manifest.find_breaches(host))
    return staged


def check_within_limits(breaches: Iterable[str]) -> None:
    if breaches := list(breaches):
        raise TooLarge("The release is past a host's limits, so nothing was sent.", breaches)
