"""Publications, previews and withdrawals."""

from datetime import datetime
from typing import Any

import strawberry

from models.common.enums import Discrepancy, PublicationStatus, SurfaceKind, SurfaceState, TaskKind
from models.common.refusals import NotFound
from models.publishing.surfaces import is_unsettled
from models.tables import accounts, publishing, runs
from resolvers.engine.fields import attribute, column, sql_field
from resolvers.engine.nodes import TableType
from resolvers.engine.sources import Computed, Row, Source, derive, related
from resolvers.scalars import BigInt
from resolvers.types.accounts import Account
from resolvers.types.reviews import LazyRun

_EXIT = "`repository`, `build` or `snapshot`."


def find_serial_id(text: str) -> int | None:
    """Return the number behind an ID that the database assigned."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 19 else None


def parse_serial_id(text: str) -> int:
    if (number := find_serial_id(text)) is None:
        raise NotFound(f"Nothing has the id {text[:40]!r}.")
    return number


@strawberry.type(description="A file that was rewritten or withheld. It never shows the secret.")
class Finding:
    exit: str = attribute(_EXIT)
    path: str = attribute("The file's path, itself scrubbed.")
    kinds: list[str] = attribute("What was found, such as `anthropic-key`.")
    count: int = attribute("How many secrets were replaced.")
    reason: str | None = attribute("Why the file was withheld.")


@strawberry.type(description="A secret that the run holds. Its value is never shown.")
class ExposedKey:
    kind: str = attribute("What it is, such as `anthropic-key`.")
    places: list[str] = attribute("Where in the run it was found, released or not: the first 20.")


@strawberry.type(description="A file that would leave.")
class ReleasedFile:
    exit: str = attribute(_EXIT)
    path: str = attribute("Its path there.")
    size: BigInt = attribute("In bytes, after scrubbing.")


@strawberry.type(description="What a release sent out, or what a preview found that it would.")
class ReleaseReport:
    repository: str | None = attribute("The repository's name. Null where the run gets none.")
    source_file_count: int = attribute("Files in the repository.")
    build_file_count: int = attribute("Files in the playable build.")
    redacted: list[Finding] = attribute("Files and reviews in which secrets were replaced.")
    withheld: list[Finding] = attribute("Files that were left out.")
    keys_to_rotate: list[ExposedKey] = attribute("The secrets that were found. Revoke each.")
    breaches: list[str] = attribute("Limits of a host that stop the release.")
    notes: list[str] = attribute("What else an operator should know, such as a missing README.")
    files: list[ReleasedFile] = attribute(
        "Every file that would leave. Filled for a preview alone."
    )


@strawberry.type
class _Task(TableType):
    table = publishing.ReleaseTask

    id: strawberry.ID = column("id", "Unique among publications, previews and withdrawals.")
    status: PublicationStatus = column("status", "How far it is.")
    step: str | None = column("step", "The step that is under way, or at which it failed.")
    attempts: int = column("attempts", "How often a worker began it, waits for a host aside.")
    error: str | None = column(
        "error", "Why the latest attempt ended, scrubbed. Null once it succeeded."
    )
    requested_at: datetime = column("requested_at", "When it was asked for.")
    finished_at: datetime | None = column("finished_at", "When it succeeded or failed.")
    report: ReleaseReport | None = column("report", "Null until the files are staged.", cost=50)

    @sql_field("The run that it concerns.")
    def run(task: Row) -> Source[LazyRun]:
        return related(runs.Run, id=task.run_id)

    @sql_field("The operator who asked for it.")
    def requested_by(task: Row) -> Source[Account]:
        return related(accounts.Account, id=task.requested_by)


@strawberry.type(description="One request to release a run. The run turns public once it succeeds.")
class Publication(_Task):
    only_removes: bool = column(
        "only_removes",
        "Whether the cabinet queued it itself, to take more out of a run that is public. "
        "`requestedBy` is then whoever published the run.",
    )


@strawberry.type(description="A dry run of a release, which sends nothing out.")
class Preview(_Task):
    tree_digest: str | None = column(
        "tree_digest", "The `artifacts.digest` of the files that it is about. Null until it begins."
    )


@strawberry.type(description="The removal of a run from the public hosts. Clones and forks remain.")
class Withdrawal(_Task):
    reason: str = column("reason", "As the operator gave it. It is not published.")


@strawberry.type(description="A run's repository, build or part of the snapshot.")
class Surface(TableType):
    table = publishing.Surface

    id: strawberry.ID = column("id", "Unique among surfaces.")
    run_id: str = column("run_id", "Its run's id, or `reference SLUG VERSION VARIANT`.")
    kind: SurfaceKind = column("kind", "What it is.")
    state: SurfaceState = column("state", "How it stands.")
    name: str | None = column("name", "A repository's name.")
    changed_at: datetime = column("changed_at", "When it got this state, or was last sent.")
    error: str | None = column("error", "Why the latest try to remove or renew it failed.")
    attempts: int = column("attempts", "How many tries in a row have failed, rate limits aside.")
    stuck: bool = column(
        "stuck", "Whether its host refused, or a removal has failed for 10 minutes. Tries go on."
    )

    @sql_field("Null if the cabinet does not have the run, as after a restore.")
    def run(surface: Row) -> Source[LazyRun | None]:
        return related(runs.Run, id=surface.run_id)


@strawberry.type(description="One way in which a host differed from the database.")
class Difference:
    subject: str = attribute("The run's id, or `reference SLUG VERSION VARIANT`.")
    surface: SurfaceKind = attribute("Where it differed.")
    discrepancy: Discrepancy = attribute("How it differed.")
    found: list[str] = attribute("The repositories' names or the deployments' links at the host.")


@strawberry.type(description="One comparison of the hosts with the database.")
class Reconciliation(TableType):
    table = publishing.Reconciliation

    id: strawberry.ID = column("id", "Unique among reconciliations.")
    dry_run: bool = column("dry_run", "Whether it only looks.")
    status: PublicationStatus = column("status", "FAILED if any host could not be compared.")
    error: str | None = column("error", "Why, scrubbed. The other hosts were still compared.")
    requested_at: datetime = column("requested_at", "When it was asked for.")
    finished_at: datetime | None = column("finished_at", "When it ended.")

    @sql_field("What it found. The repairs that it started go on after it has ended.", cost=50)
    def differences(reconciliation: Row) -> Source[list[Difference]]:
        return Computed(list, [reconciliation.differences])


@strawberry.type
class TaskQueries:
    @sql_field("One reconciliation. Null if there is none with this id.")
    def reconciliation(_: Any, id: strawberry.ID) -> Source[Reconciliation | None]:
        return related(publishing.Reconciliation, id=derive(find_serial_id, id))

    @sql_field(
        "The surfaces that are not as they should be, oldest first: those being removed, missing "
        "or untracked, and those that could not be renewed."
    )
    def unsettled_surfaces(_: Any) -> Source[list[Surface]]:
        rows = related(publishing.Surface, "changed_at", "id")
        return rows.also(is_unsettled(rows.row))

    @sql_field("One publication. Null if there is none with this id.")
    def publication(_: Any, id: strawberry.ID) -> Source[Publication | None]:
        return related(publishing.ReleaseTask, id=derive(find_serial_id, id), kind=TaskKind.PUBLISH)
