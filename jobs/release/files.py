"""The account that staging keeps of one exit: what leaves, what changed, and what stays."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO

from jobs.failures import scrub_for_storage
from jobs.hosts.interfaces import Host
from jobs.lease import check_lease
from jobs.redaction.scrubber import Fate, FileVerdict, Scrubber
from jobs.redaction.streams import size_of
from models.common.limits import MIB
from models.rules.reports import Finding, ReleasedFile, WithheldFiles

_BREACHES_LISTED = 20


@dataclass
class StagedFiles:
    """`is_clean` tells, by their paths, the files that passed this scrubber already."""

    exit: str
    scrubber: Scrubber
    is_clean: Callable[[str], bool] = lambda _: False
    kept_back: WithheldFiles | None = None
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    files: list[ReleasedFile] = field(default_factory=list)
    redacted: list[Finding] = field(default_factory=list)
    withheld: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def scrub(self, name: str, origin: str | None, source: BinaryIO, target: Path | None) -> Fate:
        """Write the releasable copy to `target`, unless the file is withheld.

        A file that is known to be clean may have no `target`, and is then only listed.

        `origin` is the path of the file that has these bytes. The file is judged by that, so a
        link cannot give a file of credentials a harmless name.
        """
        check_lease()
        if finding := self.kept_back and self.kept_back.find(name):
            self.withheld.append(finding)
            return Fate.WITHHELD
        if not (origin or "").endswith(name) and self.scrubber.holds_secret(name):
            self.withhold(name, "its path holds a key")
            return Fate.WITHHELD
        if origin and self.is_clean(origin):
            fate = Fate.CLEAN
            if target:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(source, copy, MIB)
        else:
            path = origin or ""
            verdict = self.scrubber.scrub_file(path, source, target, self.aliases.get(path, ()))
            self.add_verdict(replace(verdict, path=self.scrubber.scrub_text(name)))
            fate = verdict.fate
        if fate is not Fate.WITHHELD:
            size = target.stat().st_size if target else size_of(source)
            self.files.append(ReleasedFile(self.exit, name, size))
        return fate

    def add_verdict(self, verdict: FileVerdict) -> None:
        if verdict.fate is not Fate.CLEAN:
            findings = self.withheld if verdict.fate is Fate.WITHHELD else self.redacted
            findings.append(
                Finding(self.exit, verdict.path, verdict.kinds, verdict.count, verdict.reason)
            )

    def withhold(self, name: str, reason: str) -> None:
        self.withheld.append(Finding(self.exit, self.scrubber.scrub_text(name), reason=reason))

    def note(self, text: str) -> None:
        self.notes.append(scrub_for_storage(text, self.scrubber))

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
