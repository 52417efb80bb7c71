"""A year of published builds under Pages' retention, in simulated time."""

import gc
import logging
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from email.message import Message
from pathlib import Path
from unittest import mock

import httpx
import orjson
import structlog
from sqlmodel import col, select

from jobs.hosts import wrangler
from models.config.settings import Settings
from models.snapshot.reader import Snapshot
from models.tables.runs import Run
from tests.support.released import queue_publish
from tests.support.services.programs import require_wrangler
from tests.support.simulation import Simulation
from tests.support.standins.cloudflare import PROJECT, CloudflareStandIn
from tests.support.standins.server import Request

_MODELS = 50


def measure(builds: int = 1_000, days: int = 365) -> dict:
    """All builds are published on the first day, so that all come due together."""
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    gc.set_threshold(20_000, 20, 20)
    with tempfile.TemporaryDirectory() as scratch:
        of_wrangler = count_wrangler_requests(Path(scratch))
        with Simulation(Path(scratch)) as world:
            _skip_sockets_and_pushes(world.start())
            figures = simulate(world, builds, days, of_wrangler)
    return figures | {"of_wrangler": of_wrangler, "processor_seconds": round(time.process_time())}


def simulate(
    world: Simulation, builds: int, days: int, of_wrangler: int = 0, keep: int = 100
) -> dict:
    for number in range(builds):
        queue_publish(world.factory, model=f"sample/{number % _MODELS}")
        if number % 20 == 19:
            world.work(seconds=60)
    world.work(seconds=60)
    _take_requests(world, of_wrangler)
    links, daily = _Links(world), []
    for day in range(1, days + 1):
        world.clock.advance(days=1)
        world.cloudflare.expire(keep)
        # Before the workers' turn, which is when a link that was renewed too late would be dead.
        links.check()
        world.work()
        daily.append(_take_requests(world, of_wrangler))
        print(f"Day {day}: {links.dead} dead so far, {dict(daily[-1])}", file=sys.stderr)
    links.check()
    return {
        "links_checked": links.checked,
        "dead_links": links.dead,
        "renewals": sum(day["uploads"] for day in daily),
        "deployments_left": len(world.cloudflare.deployments),
        **{name: _summarize([day[name] for day in daily]) for name in daily[0]},
    }


def count_wrangler_requests(folder: Path) -> int:
    """Count the requests of the real wrangler for one upload of files that are new to the host."""
    (build := folder / "build").mkdir()
    (build / "index.html").write_text("<!doctype html>")
    path = f"{require_wrangler().parent}{os.pathsep}{os.environ['PATH']}"
    with (
        CloudflareStandIn() as cloudflare,
        mock.patch.dict(os.environ, cloudflare.environment, PATH=path),
    ):
        settings = Settings(data_dir=folder / "wrangler")
        wrangler.upload(settings, build, {"project-name": PROJECT, "branch": "sample"})
        return len(cloudflare.requests)


def _skip_sockets_and_pushes(world: Simulation) -> None:
    """Hand each request straight to its stand-in, and push no commit. Both only save time."""
    hosts = {httpx.URL(each.url).port: each for each in (world.github, world.cloudflare)}

    def answer(_: object, sent: httpx.Request) -> httpx.Response:
        headers = Message()
        if "Authorization" in sent.headers:
            headers["Authorization"] = sent.headers["Authorization"]
        request = Request(sent.method, sent.url.path, sent.url.query.decode(), headers, sent.read())
        reply = hosts[sent.url.port].answer(request)
        body = reply.body if isinstance(reply.body, bytes) else orjson.dumps(reply.body)
        return httpx.Response(reply.status, headers=reply.headers, content=body)

    world.enter_context(mock.patch.object(httpx.HTTPTransport, "handle_request", answer))
    world.enter_context(mock.patch.object(world.context.hosts.source, "push"))


class _Links:
    """Asks the stand-in for each build's link in the database, the snapshot and on GitHub."""

    def __init__(self, world: Simulation) -> None:
        self.checked = self.dead = 0
        self._world = world
        self._snapshot_id, self._in_snapshot = "", []

    def check(self) -> None:
        world = self._world
        snapshot = Snapshot(world.cabinet.public.stream)
        if snapshot.index.snapshot_id != self._snapshot_id:
            self._snapshot_id = snapshot.index.snapshot_id
            self._in_snapshot = [entry.links.playable_build for entry in snapshot.runs()]
        with world.db.read() as session:
            stored = session.exec(select(Run.playable_build).where(col(Run.published))).all()
        homepages = [each.homepage for each in world.github.repositories.values()]
        links = [*stored, *self._in_snapshot, *homepages]
        self.checked += len(links)
        self.dead += sum(world.cloudflare.files_at(link) is None for link in links)


def _take_requests(world: Simulation, of_wrangler: int) -> Counter:
    visits, uploads = world.cloudflare.count("visit"), world.uploads
    counts = Counter(
        github=len(world.github.requests),
        pages_api=len(world.cloudflare.requests) - visits + uploads * of_wrangler,
        visits=visits,
        uploads=uploads,
    )
    world.github.requests.clear()
    world.cloudflare.requests.clear()
    world.uploads = 0
    return counts


def _summarize(counts: list[int]) -> dict:
    mean, median = round(statistics.mean(counts)), statistics.median_low(counts)
    return {"mean": mean, "median": median, "most": max(counts)}
