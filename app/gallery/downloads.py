"""The tables that the gallery offers, and their page.

A run's rows are kept in the ledger when its page is made, so a rebuild reads no other run again.
A large table comes in parts, in the order of publication, so a publish rewrites only the last.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from app.edition import citation
from app.edition.tables import RUN_TABLES, TABLES, run_rows, summary_rows
from app.exports import csv_lines, to_csv
from app.gallery.output import Files, IndexedRun
from app.gallery.paths import DATA_PATH, run_path
from app.gallery.site import Site
from models.common import limits
from models.snapshot.documents import RunDocument

# Pages takes no file of more than 25 MiB.
PART_BYTES = 20 * limits.MIB


class TableFile(NamedTuple):
    name: str
    size: int


def keep_rows(site: Site, listed: IndexedRun, run: RunDocument) -> None:
    variant = site.variant(listed.slug, listed.version, listed.variant)
    points = (point for item in variant.checklist for point in item.points)
    for table, rows in run_rows(run, points).items():
        text = csv_lines([*TABLES[table].columns], rows).encode()
        site.output.keep_lines(run_path(listed.id), table, text)


def update_downloads(site: Site, runs: Sequence[IndexedRun]) -> None:
    """`runs` are all of them, oldest first, and their pages are up to date."""
    units = {run_path(run.id): run for run in runs}
    offered = {table: list(_update_parts(site, table, units)) for table in RUN_TABLES}

    def make() -> Files:
        cases = [case for versions in site.cases.values() for case in versions]
        files = {}
        for table, rows in summary_rows(site.snapshot, cases).items():
            text = files[f"{DATA_PATH}{table}.csv"] = to_csv(
                [*TABLES[table].columns], rows
            ).encode()
            offered[table] = [TableFile(f"{table}.csv", len(text))]
        cited = {"citation": citation.sentence(index), "bibtex": citation.bibtex(index)}
        return files | site.page(DATA_PATH, "data", tables=TABLES, offered=offered, **cited)

    index = site.snapshot.index
    site.output.update(DATA_PATH, site.stamp([], index.snapshot_id, index.generated_at), make)


def _update_parts(site: Site, table: str, runs: dict[str, IndexedRun]) -> Iterator[TableFile]:
    """`runs` are by the name of their unit."""
    header, sizes = to_csv([*TABLES[table].columns], []).encode(), site.output.line_sizes(table)
    parts: list[list[str]] = [[]]
    filled = 0
    for unit in runs:
        if filled and filled + sizes[unit] > PART_BYTES:
            parts.append([])
            filled = 0
        parts[-1].append(unit)
        filled += sizes[unit]

    def make(path: str, units: list[str]) -> Files:
        return {path: header + site.output.read_lines(table, units)}

    for number, units in enumerate(parts, 1):
        # A first part is never named like the whole, which a program might take it for.
        name = f"{table}-{number}.csv" if parts[1:] else f"{table}.csv"
        path, stamp = DATA_PATH + name, site.stamp(map(runs.__getitem__, units))
        site.output.update(path, stamp, partial(make, path, units))
        yield TableFile(name, len(header) + sum(map(sizes.__getitem__, units)))
