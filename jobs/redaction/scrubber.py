"""The one scrubber behind every public exit, the logs and stored errors."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Self

from jobs.redaction.verdicts import Fate, FileVerdict

__all__ = ["MARKER", "Fate", "FileVerdict", "Scrubber"]

MARKER = "[REDACTED]"
_SHAPES = r"(?<![\w-])sk-(?=[\w-]*[A-Za-z0-9]{24})(?!x{20})[\w-]+|AIza[\w-]{35}|gh[pousr]_\w{36}"


class Scrubber:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        exact = [re.escape(secret) for secret in secrets if len(secret) >= 12]
        self._pattern = re.compile("|".join([*exact, _SHAPES]), re.ASCII)

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str] = os.environ, also: Iterable[str] = ()
    ) -> Self:
        named = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$")
        return cls([*(value for name, value in environ.items() if named.search(name)), *also])

    def holds_secret(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def scrub_text(self, text: str) -> str:
        return self._pattern.sub(MARKER, text)

    def scrub_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.scrub_json(key): self.scrub_json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.scrub_json(item) for item in value]
        return self.scrub_text(value) if isinstance(value, str) else value

    def scrub_file(self, name: str, source: BinaryIO, target: Path) -> FileVerdict:
        if self.holds_secret(name):
            return FileVerdict(self.scrub_text(name), Fate.WITHHELD, ("key",), 1, "key in path")
        text, count = self._pattern.subn(MARKER, source.read().decode("latin-1"))
        if count and "\0" in text:
            return FileVerdict(name, Fate.WITHHELD, ("key",), count, "key in a binary")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text.encode("latin-1"))
        if count:
            return FileVerdict(name, Fate.REDACTED, ("key",), count)
        return FileVerdict(name, Fate.CLEAN)

    def scrub_tree(self, source: Path, target: Path) -> list[FileVerdict]:
        verdicts = []
        for path in sorted(source.rglob("*")):
            if path.is_file() and not path.is_symlink():
                name = path.relative_to(source).as_posix()
                with path.open("rb") as file:
                    verdicts.append(self.scrub_file(name, file, target / name))
        return verdicts
