"""The commands that read a public snapshot: `tcab verify`, `export` and `gallery build`."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from app.cli.terminal import AsJson, fail, print_json, print_line, print_result, print_status
from app.edition import citation
from app.edition.folder import check_tables, is_edition, write_edition
from app.gallery.build import build_gallery, list_release_links
from app.gallery.output import LEDGER_FOLDER
from app.pages.formatting import counted
from models.cabinet import open_public_bucket
from models.config.settings import is_localhost_or_ip, is_loopback_url, load_settings
from models.snapshot.documents import INDEX_KEY
from models.snapshot.reader import BrokenSnapshot, Snapshot, open_snapshot
from models.snapshot.verify import verify_current_snapshot
from models.stores.buckets import StoreError

_FAULTS_SHOWN = 50
_PLAIN_URL = re.compile(r"https?://[\w.-]+(:\d+)?(/[^\s?#]*)?")

_Location = Annotated[
    str | None,
    typer.Option(help="The folder or URL that holds index.json. Default: the configured one."),
]


def verify(
    snapshot: Annotated[str, typer.Argument(help="The folder or URL that holds index.json.")],
    as_json: AsJson = False,
) -> None:
    """Check a snapshot's digests, and recompute every score, rating, rank, ring and standing."""
    try:
        with open_snapshot(snapshot) as opened:
            found = verify_current_snapshot(opened)
            folder = Path(snapshot.removesuffix(INDEX_KEY))
            if not found.faults and is_edition(folder):
                found.faults += check_tables(opened, folder)
        index = found.index
        about = {"snapshotId": index.snapshot_id, "runs": index.run_count, "objects": found.objects}
        faults, unchecked = found.faults, found.unchecked
    except BrokenSnapshot as error:
        about, faults, unchecked = {}, [str(error)], []
    if as_json:
        print_json({"verified": not faults, **about, "faults": faults, "unchecked": unchecked})
    elif not faults:
        print_line(
            "Snapshot {snapshotId} is sound. Runs: {runs:,}. Objects: {objects:,}.".format(**about)
        )
        for line in unchecked:
            print_line(line)
    if faults:
        fail(*faults[:_FAULTS_SHOWN], f"{snapshot} did not verify. Faults: {len(faults):,}.")


def export(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.", file_okay=False)],
    snapshot: _Location = None,
    as_json: AsJson = False,
) -> None:
    """Write an edition to cite: a verified copy of a snapshot, with CSV tables and a citation."""
    with _reading(snapshot) as opened:
        written = write_edition(opened, out)
    if faults := written.verification.faults:
        summary = f"The snapshot did not verify, so nothing was written. Faults: {len(faults):,}."
        fail(*faults[:_FAULTS_SHOWN], summary)
    print_status(*(f"{key} is no longer in the snapshot." for key in written.missing))
    with open_snapshot(out) as edition:
        index, runs = edition.index, edition.runs()
    _warn_of_loopback([link for run in runs for _, link in run.links if link])
    cited = citation.sentence(index)
    about = {"snapshotId": index.snapshot_id, "runs": index.run_count, "citation": cited}
    line = f"{out} holds {counted(index.run_count, 'run')}. Cite it as:"
    print_result({"folder": str(out), **about}, line, cited, as_json=as_json)


def build(
    out: Annotated[Path, typer.Argument(help="The folder to build in.", file_okay=False)],
    snapshot: _Location = None,
    media_url: Annotated[
        str | None,
        typer.Option(
            help="The snapshot's public URL, where pages link to its media. "
            "Default: that of --snapshot, or else TCAB_SNAPSHOT_PUBLIC_URL."
        ),
    ] = None,
    copy_media: Annotated[
        bool, typer.Option("--copy-media", help="Copy the media, even if it has a public URL.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make the public static site from a snapshot. A rebuild rewrites only what changed."""
    if media_url and not _PLAIN_URL.fullmatch(media_url):
        fail("--media-url must start with http:// or https://, and have no password or query.")
    public_url = None if copy_media else media_url or _find_public_url(snapshot)
    media_root = public_url and public_url.removesuffix(INDEX_KEY).rstrip("/") + "/"
    try:
        with _reading(snapshot) as opened:
            counts = build_gallery(opened, out, snapshot_url=media_root)
            links = list_release_links(opened, out)
    except sqlite3.Error as error:
        ledger = out / LEDGER_FOLDER
        fail(f"The ledger in {ledger} cannot be used ({error}). Build in a new folder.")
    count = opened.index.run_count
    runs, files = counted(count, "run"), counted(counts.written, "file")
    line = f"{out} shows {runs}: {files} written, {counts.removed:,} removed."
    local = _warn_of_loopback(links)
    if media_root and is_loopback_url(media_root):
        print_status(f"Nobody else can load the media at {media_root}. Use --copy-media.")
    result = {"folder": str(out), "runs": count, **asdict(counts), "loopbackLinks": local}
    print_result(result, line, as_json=as_json)


@contextmanager
def _reading(snapshot: str | None) -> Iterator[Snapshot]:
    """Open the named snapshot or else the configured one, and fail if the block cannot read it."""
    try:
        with (
            open_snapshot(snapshot)
            if snapshot
            else nullcontext(Snapshot(open_public_bucket(load_settings()).stream))
        ) as opened:
            yield opened
    except (BrokenSnapshot, StoreError) as error:
        if snapshot:
            fail(f"The snapshot at {snapshot} cannot be read. {error}")
        advice = "Use the settings of `tcab serve`, or name a folder or URL with --snapshot."
        fail(f"The configured snapshot cannot be read. {error}", advice)


def _warn_of_loopback(links: list[str]) -> int:
    """Say how many of the links work on this machine alone, and return that number."""
    local = list(filter(is_loopback_url, links))
    if local:
        print_status(
            f"Links to sources and builds at a loopback address, such as {local[0]}, will be dead "
            f"for everybody else: {len(local):,} of {len(links):,}.",
            "Set TCAB_ARTIFACTS_PUBLIC_URL and TCAB_BUILDS_DOMAIN on the server, or publish to "
            "outside hosts.",
        )
    return len(local)


def _find_public_url(snapshot: str | None) -> str | None:
    """Return the snapshot's URL, unless it holds a password or may lead elsewhere for a visitor."""
    url = snapshot or load_settings().snapshot_public_url
    if url and _PLAIN_URL.fullmatch(url) and not is_localhost_or_ip(urlsplit(url).hostname or ""):
        return url
    return None
