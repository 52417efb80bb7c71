"""Makes calls at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor


def together(calls):
    start = threading.Barrier(len(calls))

    def when_all_are_ready(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(when_all_are_ready, calls))
