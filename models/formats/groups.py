"""Reads a checkout's groups of test cases. A bad group is reported, and the others are taken."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from models.common.refusals import InvalidInput, printable, quoted, suggestion
from models.formats.manifests import LARGEST_WHOLE, Line, Slug, Table, Text
from models.formats.rubrics import check_distinct, with_positions
from models.formats.toml_files import read_toml
from models.rules.statistics.groups import Group

GROUPS = "test-case-groups"
GROUP_FILE = "test-case-group.toml"


class _GroupTable(Table):
    slug: Slug
    name: Line
    summary: Text | None = None
    rank: Annotated[int, Field(strict=True, ge=-LARGEST_WHOLE, le=LARGEST_WHOLE)] | None = None
    cases: list[Slug]


@dataclass
class Groups:
    """`skipped` names the folders that were not taken, whose stored groups must be kept.

    It is None if the folder of groups could not be listed, in which case all must be kept.
    """

    groups: list[Group] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: set[str] | None = field(default_factory=set)


def read_groups(checkout: Path, known_cases: Collection[str]) -> Groups:
    try:
        folders = sorted(each for each in (checkout / GROUPS).iterdir() if each.is_dir())
    except FileNotFoundError:
        return Groups()
    except OSError as error:
        return Groups([], [f"{GROUPS}: cannot be listed: {error.strerror}"], None)
    groups, problems = [], {}
    for folder in folders:
        if not folder.name.startswith("."):
            try:
                groups.append(_read_group(folder, known_cases))
            except InvalidInput as refusal:
                problems[folder.name.lower()] = printable(refusal.message)
    return Groups(groups, list(problems.values()), set(problems))


def _read_group(folder: Path, known_cases: Collection[str]) -> Group:
    name = f"{GROUPS}/{folder.name}/{GROUP_FILE}"
    if folder.is_symlink() or (folder / GROUP_FILE).is_symlink():
        raise InvalidInput(f"{name}: is reached through a link, which is not followed")
    table, place = read_toml(folder / GROUP_FILE, name, _GroupTable)
    if table.slug != folder.name:
        raise (place / "slug").fault(f"must be its folder's name, but is {quoted(table.slug)}")
    if not table.cases:
        raise (place / "cases").fault("is empty; list the slugs of the group's cases")
    cases = with_positions(table.cases, place / "cases")
    check_distinct(cases)
    for slug, at in cases:
        if slug not in known_cases:
            raise at.fault(f"{quoted(slug)} is not a case; {suggestion(slug, known_cases)}")
    return Group(table.slug, table.name, table.summary or None, table.rank, tuple(table.cases))
