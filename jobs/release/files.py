"""The account that staging keeps of one exit: what leaves, what changed, and what stays."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from jobs.hosts.interfaces import Host
from jobs.lease import check_lease
from jobs.redaction.scrubber import Fate, FileVerdict, Scrubber
from models.common.limits import MIB
from models.rules.reports import Finding, ReleasedFile, WithheldFiles

FOLDER_DEPTH = 100
"""Python's own tools for folders recurse, and fail at some hundreds."""

_BREACHES_LISTED = 20


@dataclass
class StagedFiles:
    """`is_clean` tells the files that passed this scrubber already, and are only copied."""

    exit: str
    scrubber: Scrubber
    is_clean: Callable[[str], bool] = lambda _: False
    kept_back: WithheldFiles | None = None
    files: list[ReleasedFile] = field(default_factory=list)
    redacted: list[Finding] = field(default_factory=list)
    withheld: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def scrub(self, name: str, source: BinaryIO, target: Path) -> bool:
        """Write the releasable copy to `target`. False if the file is withheld."""
        check_lease()
        if finding := self.kept_back and self.kept_back.find(name):
            self.withheld.append(finding)
            return False
        if self.is_clean(name):
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as copy:
                shutil.copyfileobj(source, copy, MIB)
        else:
            self.add_verdict(verdict := self.scrubber.scrub_file(name, source, target))
            if verdict.fate is Fate.WITHHELD:
                return False
        self.files.append(ReleasedFile(self.exit, name, target.stat().st_size))
        return True

    def add_verdict(self, verdict: FileVerdict) -> None:
        if verdict.fate is not Fate.CLEAN:
            findings = self.withheld if verdict.fate is Fate.WITHHELD else self.redacted
            findings.append(
                Finding(self.exit, verdict.path, verdict.kinds, verdict.count, verdict.reason)
            )

    def withhold(self, name: str, reason: str) -> None:
        self.withheld.append(Finding(self.exit, self.scrubber.scrub_text(name), reason=reason))

    def within_depth(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            if name.count("/") > FOLDER_DEPTH:
                self.withhold(name, f"it lies more than {FOLDER_DEPTH} folders deep")
            else:
                yield name

    def find_breaches(self, host: Host, *, pack_bytes: int = 0) -> list[str]:
        limits = host.limits
        breaches = [
            f"{file.path} in the {self.exit} has {file.size:,} bytes. "
            f"{host.name} takes files of up to {limits.file_bytes // MIB} MiB."
            for file in self.files
            if limits.file_bytes and file.size > limits.file_bytes
        ][:_BREACHES_LISTED]
        if limits.file_count and len(self.files) > limits.file_count:
            breaches.append(
                f"The {self.exit} has {len(self.files):,} files. "
                f"{host.name} takes up to {limits.file_count:,}."
            )
        if limits.pack_bytes and pack_bytes > limits.pack_bytes:
            breaches.append(
                f"The {self.exit} packs to {pack_bytes:,} bytes. "
                f"{host.name} takes up to {limits.pack_bytes // MIB:,} MiB at once."
            )
        return breaches
