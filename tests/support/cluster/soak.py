"""Takes publishes through a cluster whose workers are killed at random, and prints its figures."""

import argparse
import json
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cluster.deployment import Cluster
from tests.support.cluster.operator import ASSET, GAME, SOURCE_ONLY, STATISTIC, TIMED_OUT
from tests.support.cluster.promises import find_broken_promises

WORKERS = 4
LEASE_SECONDS = 10
SECONDS_BETWEEN_KILLS = (2, 16)
MIX = [GAME] * 3 + [TIMED_OUT] + [ASSET, SOURCE_ONLY, STATISTIC] * 2

_LEAST_SECONDS = 120
_SECONDS_PER_PUBLISH = 3


def soak(cluster, publishes, chance):
    operator, workers = cluster.operator, cluster.workers
    run_ids = [operator.report(MIX[number % len(MIX)]) for number in range(publishes)]
    workers.scale_to(WORKERS)
    began = time.monotonic()
    deadline = began + _LEAST_SECONDS + publishes * _SECONDS_PER_PUBLISH
    operator.publish(*run_ids)
    kills = _kill_until_settled(cluster, chance, deadline)
    seconds = time.monotonic() - began
    broken = find_broken_promises(cluster)
    publications = [operator.publication(run_id) for run_id in run_ids]
    return {
        "publishes": publishes,
        "workers": WORKERS,
        "kills": kills,
        "attempts": sum(each["attempts"] for each in publications),
        "failures": sum(each["status"] == "FAILED" for each in publications),
        "repositories": len(cluster.github.repositories),
        "deployments": len(cluster.cloudflare.deployments),
        "snapshots_read": cluster.reader.snapshots_read,
        "seconds": round(seconds, 1),
        "broken_promises": broken,
    }


def _kill_until_settled(cluster, chance, deadline):
    kills, workers = 0, cluster.workers
    while True:
        kill_at = time.monotonic() + chance.uniform(*SECONDS_BETWEEN_KILLS)
        while time.monotonic() < kill_at:
            if cluster.is_settled() or time.monotonic() > deadline:
                return kills
            time.sleep(0.25)
        workers.kill(chance.choice(workers.running))
        kills += 1
        workers.add(1)


def main():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("publishes", nargs="?", type=int, default=500, help="default: 500")
    publishes = parser.parse_args().publishes
    if publishes < 1:
        parser.error("publishes must be 1 or more")
    # Leaves through the `with` blocks, which stop every process.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit("The soak was stopped."))
    with (
        tempfile.TemporaryDirectory(prefix="tcab-soak-") as folder,
        Cluster(Path(folder), TCAB_LEASE_SECONDS=LEASE_SECONDS) as cluster,
    ):
        figures = soak(cluster, publishes, random.Random())
    print(json.dumps(figures, indent=2))
    sys.exit(bool(figures["broken_promises"]))


if __name__ == "__main__":
    main()
