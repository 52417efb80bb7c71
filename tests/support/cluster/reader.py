"""An outsider who verifies the public snapshot over and over while it is being written."""

import threading
import time
import traceback

from models.snapshot.documents import INDEX_KEY
from models.snapshot.reader import Snapshot
from models.snapshot.verify import verify_snapshot
from models.stores.buckets import MissingObject

_LEAST_REST_SECONDS = 0.2


class Reader:
    """`objects` is the whole bucket at the last look. `faults` gathers what any look found."""

    def __init__(self, bucket, gate, runs):
        self.objects = {}
        self.snapshots_read = 0
        self.faults = []
        self._bucket, self._gate, self._runs = bucket, gate, runs
        self._looking = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._poll, name="reader")

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._thread.join()

    def look(self):
        with self._looking:
            before, self.objects = self.objects, self._download()
            if self.objects != before and INDEX_KEY in self.objects | before:
                self.snapshots_read += self.objects.get(INDEX_KEY) != before.get(INDEX_KEY)
                self._verify()

    def open_snapshot(self):
        objects = self.objects

        def fetch(key):
            if key not in objects:
                raise MissingObject(key)
            yield objects[key]

        return Snapshot(fetch)

    def _poll(self):
        rest_seconds = 0
        while not self._stopped.wait(rest_seconds):
            began = time.monotonic()
            try:
                self.look()
            except Exception:
                self.faults.append(traceback.format_exc())
            # However large the snapshot grows, most of the processor is left to the workers.
            rest_seconds = max(_LEAST_REST_SECONDS, 4 * (time.monotonic() - began))

    def _download(self):
        """All but the index is named by its content, so it is downloaded once."""
        known = self.objects | {INDEX_KEY: None}
        with self._gate.turn:
            keys = [stored.key for stored in self._bucket.list("")]
            return {key: known.get(key) or self._bucket.read(key) for key in keys}

    def _verify(self):
        snapshot = self.open_snapshot()
        faults = verify_snapshot(snapshot).faults
        self.faults += faults
        for entry in [] if faults else snapshot.runs():
            kind, links = self._runs[entry.id].kind, entry.links
            if (bool(links.source_repo), bool(links.playable_build)) != kind.releases:
                self.faults.append(f"{entry.id}, {kind.state}, was public with the links {links}.")
