"""A whole cabinet on the sample data, in a folder that lasts as long as it does."""

import os
import socket
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.demo.cases import write_sample_catalog
from app.demo.loading import SampleTeam
from app.demo.runs import SampleRun, write_sample_runs
from app.server import running
from jobs.references.publishing import ReferencePublisher
from jobs.references.selection import select_references
from models.cabinet import Cabinet
from models.refusals import InvalidInput
from models.settings import Bind, Settings, load_settings
from models.vocabulary import Environment

_HONOURED = ("TCAB_BACKEND_BIND", "TCAB_ARTIFACTS_BIND", "TCAB_READS")


@dataclass(frozen=True)
class Showroom:
    cabinet: Cabinet
    team: SampleTeam
    runs: dict[str, SampleRun]


def read_demo_settings() -> dict[str, object]:
    """Forget all of this process's settings but where to listen, and return those."""
    for name in list(os.environ):
        if name.upper().startswith(("TCAB_", "CLOUDFLARE_")) and name not in _HONOURED:
            del os.environ[name]
    given = load_settings()
    binds = {"backend_bind": given.backend_bind, "artifacts_bind": given.artifacts_bind}
    return {
        name: bind if name in given.model_fields_set else or_any_port(bind)
        for name, bind in binds.items()
    }


@contextmanager
def open_showroom(**overrides: object) -> Iterator[Showroom]:
    """Serve the sample data. The releases are queued, and finish a few seconds later."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tcab-demo-")))
        checkout = write_sample_catalog(folder / "checkout")
        settings = load_settings(data_dir=folder / "data", backend_checkout=checkout, **overrides)
        # Drawing starts a process for each stroke, so it goes on beside the rest.
        aside = stack.enter_context(ThreadPoolExecutor(1))
        sheet = aside.submit(_publish_reference, settings, "slime-hop")
        cabinet = stack.enter_context(running(settings))
        team = SampleTeam(cabinet)
        runs = write_sample_runs(folder / "runs")
        for run in runs.values():
            team.load(run)
        _publish_reference(cabinet.settings, "brickline")
        sheet.result()
        team.ingest()
        team.publish(run for run in runs.values() if run.entry.publish)
        yield Showroom(cabinet, team, runs)


def or_any_port(bind: Bind) -> Bind:
    try:
        socket.create_server(bind).close()
    except OSError:
        return bind._replace(port=0)
    return bind


def _publish_reference(settings: Settings, slug: str) -> None:
    for reference in select_references(settings.backend_checkout, slug):
        if error := ReferencePublisher(settings, Environment.LOCAL).publish(reference).error:
            raise InvalidInput(f"The reference of {slug} was not published.", [error])
