"""`tcab import`, which brings in the published runs of the original Test Cabinet."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Annotated

import typer

from app.cli.client import Backend, Node
from app.cli.terminal import AsJson, fail, print_json, print_line, print_refusal, print_status
from app.importing.batches import (
    BATCH_RUNS,
    Listing,
    PackedRun,
    in_batches,
    list_runs,
    pack_batch,
    pack_run,
    settle_names,
)
from app.importing.source import Source, open_source
from app.pages.formatting import counted
from models.common.enums import Role
from models.common.limits import batched
from models.common.refusals import ApiRefusal, Refusal
from models.formats.records import is_run_id

_STORED = """query ($ids: [ID!], $first: Int!) {
  runs(filter: {ids: $ids}, first: $first) { nodes { id } }
}"""
_READS_AT_ONCE = 8
# Each run that is read ahead may hold a gigabyte of media on the disk.
_READ_AHEAD = 32


def import_runs(
    source: Annotated[str, typer.Argument(help="The folder or URL that holds index.json.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Read and check everything, and store nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring in the runs of the original Test Cabinet's public snapshot, as published runs.

    A run that cannot be taken is named, the rest go on, and the exit status is 1.
    It is safe to repeat, and a repeat finishes an import that was interrupted.
    """
    backend = Backend.from_environment()
    backend.require_role(Role.OPERATOR)
    with open_source(source) as opened:
        try:
            listing = list_runs(opened)
        except Refusal as refusal:
            print_refusal(refusal)
            fail("Nothing was imported. SOURCE is the folder or URL that holds index.json.")
        summary = _import_listed(backend, opened, listing, dry_run=dry_run)
    if as_json:
        print_json(summary.as_json(dry_run))
    else:
        print_line(*summary.lines(dry_run))
    if summary.refused:
        raise typer.Exit(1)


def _import_listed(
    backend: Backend, source: Source, listing: Listing, *, dry_run: bool
) -> "_Summary":
    url, summary, total = backend.query("{ importUrl }"), _Summary(), len(listing.runs)
    if listing.declared_count not in (None, total):
        print_status(f"index.json counts {listing.declared_count:,} runs, but lists {total:,}.")

    def send(batch: list[PackedRun]) -> None:
        is_last = summary.count + len(batch) == total
        query = "?dryRun" if dry_run else "" if is_last else "?more"
        _send(backend, url + query, batch, summary, dry_run=dry_run)
        print_status(f"Read {summary.count:,} of {counted(total, 'run')}.")

    try:
        # The next batch is read while the backend stores this one.
        with ThreadPoolExecutor(1) as sender:
            sending = sender.submit(lambda: None)
            for batch in in_batches(_pack_runs(backend, source, listing)):
                sending.result()
                sending = sender.submit(send, batch)
            sending.result()
    except Refusal as refusal:
        print_refusal(refusal)
        fail(*summary.lines(dry_run), "The import stopped early. Run it again to finish it.")
    return summary


def _pack_runs(backend: Backend, source: Source, listing: Listing) -> Iterator[PackedRun]:
    """Read a few runs at a time. The media of a run that the cabinet has is not read again."""
    names: dict[str, str] = {}

    def pack(listed: Node) -> PackedRun:
        is_stored = str(listed.get("id")) in stored
        return pack_run(source, listing.runs_prefix, listed, with_files=not is_stored)

    with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
        for page in batched(listing.runs, BATCH_RUNS):
            ids = [each["id"] for each in page if is_run_id(each.get("id"))]
            stored = {
                run["id"] for run in backend.query(_STORED, ids=ids, first=BATCH_RUNS)["nodes"]
            }
            for few in batched(page, _READ_AHEAD):
                for run in pool.map(pack, few):
                    settle_names(run, names)
                    yield run


@dataclass
class _Summary:
    imported: int = 0
    unchanged: int = 0
    refused: list[Node] = field(default_factory=list)
    left_out: list[Node] = field(default_factory=list)
    authors: dict[str, Node] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return self.imported + self.unchanged + len(self.refused)

    def add(self, run: PackedRun) -> None:
        if run.refusal:
            print_refusal(run.refusal, about=run.id)
            self.refused.append(
                {"id": run.id, "message": run.refusal.message, **run.refusal.extensions}
            )
        elif run.is_new:
            self.imported += 1
            print_status(*(f"{run.id}: media left out: {cause}" for cause in run.left_out))
            self.left_out += ({"id": run.id, "cause": cause} for cause in run.left_out)
        else:
            self.unchanged += 1

    def as_json(self, dry_run: bool) -> Node:
        return {
            "dryRun": dry_run,
            "imported": self.imported,
            "unchanged": self.unchanged,
            "refused": self.refused,
            "mediaLeftOut": self.left_out,
            "accounts": list(self.authors.values()),
        }

    def lines(self, dry_run: bool) -> Iterator[str]:
        yield (
            f"{'Would import' if dry_run else 'Imported'} {counted(self.imported, 'run')}. "
            f"Already here: {self.unchanged:,}. Not taken: {len(self.refused):,}. "
            f"Media files left out: {len(self.left_out):,}."
        )
        if not self.authors:
            return
        made = "Would make" if dry_run else "Made"
        yield f"{made} {counted(len(self.authors), 'account')} with no token, for the authors:"
        for each in self.authors.values():
            name, username = each["displayName"], each["username"]
            yield f"  {name}" if username in (None, name) else f"  {username}, for {name}"
        if not dry_run:
            yield "`tcab account link NAME` hands an account to its person."


def _send(
    backend: Backend, url: str, batch: list[PackedRun], summary: _Summary, *, dry_run: bool
) -> None:
    sent = [run for run in batch if not run.refusal]
    if sent:
        answer = backend.upload(url, *pack_batch(sent, with_files=not dry_run), holds="runs")
        for run, result in zip(sent, answer["runs"], strict=True):
            run.is_new = result["outcome"] == "imported"
            run.refusal = (error := result["error"]) and ApiRefusal(error["message"], error)
        for each in answer["authors"]:
            summary.authors[each.pop("author")] = each
    for run in batch:
        summary.add(run)
        if run.files:
            run.files.close()
