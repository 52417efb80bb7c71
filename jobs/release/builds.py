"""Stages a static build: scrubbed, and without what a host would run or obey."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.interfaces import BuildHost
from jobs.redaction.scrubber import Scrubber
from jobs.release.files import StagedFiles
from models.common.digests import file_sha256, listing_sha256
from models.common.refusals import InvalidInput, TooLarge

# Withheld on every host, so that a build behaves alike wherever it is released.
_SPECIAL_AT_ROOT = {
    "_worker.js": "a host would run it as server code",
    "functions": "a host would run it as server code",
    "_routes.json": "a host would obey it as configuration",
    "_headers": "a host would obey it as configuration",
    "_redirects": "a host would obey it as configuration",
}


@dataclass(frozen=True)
class StagedBuild:
    folder: Path
    digest: str
    manifest: StagedFiles


def stage_build(
    names: Iterable[str],
    open_file: Callable[[str], BinaryIO],
    target: Path,
    *,
    manifest: StagedFiles,
    host: BuildHost,
) -> StagedBuild:
    digests = {}
    for name in manifest.within_depth(sorted(names)):
        if reason := _why_withheld(name, host):
            manifest.withhold(name, reason)
            continue
        with open_file(name) as source:
            if manifest.scrub(name, source, target / name):
                digests[name] = file_sha256(target / name)
    if not any(file.path == "index.html" for file in manifest.files):
        manifest.notes.append("The build has no index.html, so its link opens no page.")
    return StagedBuild(target, listing_sha256(digests), manifest)


def stage_folder(folder: Path, target: Path, *, host: BuildHost, scrubber: Scrubber) -> StagedBuild:
    """Stage a plain folder's regular files, and refuse a build that `host` would not take."""
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    names = [path.relative_to(folder).as_posix() for path in paths]
    manifest = StagedFiles("build", scrubber)
    build = stage_build(
        names, lambda name: (folder / name).open("rb"), target, manifest=manifest, host=host
    )
    if not build.manifest.files:
        raise InvalidInput("The build holds no file that can be released.")
    check_within_limits(build.manifest.find_breaches(host))
    return build


def check_within_limits(breaches: Iterable[str]) -> None:
    if breaches := list(breaches):
        raise TooLarge("The release is past a host's limits, so nothing was sent.", breaches)


def _why_withheld(name: str, host: BuildHost) -> str | None:
    parts = name.split("/")
    if ".git" in parts or not host.limits.skipped_names.isdisjoint(parts):
        return f"{host.name} does not serve this name"
    # In lower case, since the worker's file system may ignore case.
    return _SPECIAL_AT_ROOT.get(parts[0].lower())
