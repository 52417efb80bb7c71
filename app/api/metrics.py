"""`GET /metrics`. It needs no token, so it holds counts and ages and never a name."""

from collections.abc import Iterator

from prometheus_client import Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from models.common.enums import SurfaceKind
from models.database.connection import Database
from models.publishing.metrics import QueueMetrics, SurfaceMetrics, read_queue_metrics

_BOUNDS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


class Metrics:
    """Durations are this process's own. The queue's figures are the same from every process."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._process = ProcessCollector(registry=None)
        self._requests = Histogram(
            "tcab_request_seconds",
            "This process's answers on the API's port.",
            ["route"],
            buckets=_BOUNDS_SECONDS,
            registry=None,
        )
        self.operations, self.pages = map(self._requests.labels, ("graphql", "other"))
        self.route = Route("/metrics", self._show)

    def collect(self) -> Iterator[Metric]:
        yield from self._process.collect()
        yield from self._requests.collect()
        try:
            figures = read_queue_metrics(self._db)
        except SQLAlchemyError:
            figures = None
        yield GaugeMetricFamily("tcab_database_up", "1 if it answered.", figures is not None)
        if figures:
            yield from _describe_jobs(figures)
            yield from _describe_results(figures)
            yield from _describe_surfaces(figures.surfaces)

    def _show(self, _: Request) -> Response:
        return Response(generate_latest(self), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _describe_jobs(figures: QueueMetrics) -> Iterator[Metric]:
    labels = ["kind", "state"]
    depth = GaugeMetricFamily("tcab_queue_jobs", "Jobs that are not done.", labels=labels)
    age = GaugeMetricFamily("tcab_queue_age_seconds", "Age of the oldest job.", labels=labels)
    for (kind, state), backlog in figures.jobs.items():
        depth.add_metric([kind.value, state], backlog.size)
        age.add_metric([kind.value, state], backlog.age_seconds)
    yield from (depth, age)


def _describe_results(figures: QueueMetrics) -> Iterator[Metric]:
    publications = GaugeMetricFamily(
        "tcab_publications", "Runs by the status of their latest publication.", labels=["status"]
    )
    for status, count in figures.publications.items():
        publications.add_metric([status.value], count)
    yield publications
    yield GaugeMetricFamily("tcab_published_runs", "Runs that are public.", figures.published_runs)
    changes, lag_seconds = figures.snapshot
    yield GaugeMetricFamily("tcab_snapshot_changes", "Changes that the snapshot lacks.", changes)
    yield GaugeMetricFamily("tcab_snapshot_lag_seconds", "Age of the oldest one.", lag_seconds)


def _describe_surfaces(figures: SurfaceMetrics) -> Iterator[Metric]:
    for name, meaning, counts in (
        ("tcab_removals_pending", "Surfaces that should be gone and may not be.", figures.removing),
        ("tcab_removals_stuck", "Removals that were refused or are overdue.", figures.stuck),
        ("tcab_surfaces_missing", "Surfaces that somebody deleted or hid.", figures.missing),
        ("tcab_surfaces_untracked", "Public surfaces with no publication.", figures.untracked),
        ("tcab_renewals_failing", "Surfaces whose last renewal failed.", figures.failing_renewals),
    ):
        gauge = GaugeMetricFamily(name, meaning, labels=["kind"])
        for kind in SurfaceKind:
            gauge.add_metric([kind.value], counts[kind])
        yield gauge
