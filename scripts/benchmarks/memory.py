"""An API process's memory under a long load. It reads /proc, so it needs Linux."""

from scripts.benchmarks.api import load, seeded
from tests.support.capped_server import memory_of
from tests.support.processes import Process


def megabytes(process: Process, figure: str = "VmRSS") -> int:
    return round(memory_of(process, figure) / 1e6)


def measure(runs: int = 100_000, minutes: int = 10) -> dict:
    """Each minute is 40 s of `browse`, 10 s of `run` and 10 s of `review`, with the cache on."""
    with seeded(runs) as cabinet, cabinet.serving(cached=True) as server:
        at_rest, each_minute, requests = megabytes(server), [], 0
        for _ in range(minutes):
            for name, seconds in (("browse", 40), ("run", 10), ("review", 10)):
                sent = cabinet.workloads.make(name, 30_000)
                requests += load(server.url, sent, "ours", seconds)["requests"]
            each_minute.append(megabytes(server))
        return {
            "requests": requests,
            "at_rest_mb": at_rest,
            "each_minute_mb": each_minute,
            "peak_mb": megabytes(server, "VmHWM"),
        }
