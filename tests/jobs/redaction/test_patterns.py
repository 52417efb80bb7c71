"""Before 3.11.5, as on Debian 12, Python's `re` mismatches a possessive repeat of a group."""

import importlib
import pkgutil
import re
from dataclasses import is_dataclass

import jobs.redaction

POSSESSIVE_GROUP = re.compile(rb"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value.pattern if isinstance(value.pattern, bytes) else value.pattern.encode()
    elif isinstance(value, tuple | list):
        for each in value:
            yield from patterns_in(each)
    elif isinstance(value, dict):
        yield from patterns_in([each for name, each in value.items() if name != "__builtins__"])
    elif is_dataclass(value) and not isinstance(value, type):
        yield from patterns_in(vars(value))


def test_groups_are_atomic_and_never_possessive():
    modules = pkgutil.iter_modules(jobs.redaction.__path__, "jobs.redaction.")
    patterns = list(patterns_in([vars(importlib.import_module(each.name)) for each in modules]))

    assert any(b"PRIVATE KEY" in pattern for pattern in patterns)
    assert [pattern for pattern in patterns if POSSESSIVE_GROUP.search(pattern)] == []
