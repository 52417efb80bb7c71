"""The `tcab worker` processes. Each has a folder of its own, so no disk is shared."""

from contextlib import ExitStack

from tests.support.processes import Tcab

SHORT_LEASE = {"TCAB_LEASE_SECONDS": 4}
"""For scenarios that wait for a lease, an offer or a request to time out."""


class WorkerProcesses:
    """`running` are the live workers, and `started` all that ever were."""

    def __init__(self, folder, variables):
        self.running, self.started = [], []
        self._folder, self._variables = folder, variables
        self._stack = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def scale_to(self, count, **variables):
        """Have just `count` workers with these settings. Those that fit are kept."""
        fitting = [worker for worker in self.running if worker.variables == variables]
        for worker in {*self.running} - {*fitting[:count]}:
            self.kill(worker)
        return self.add(count - len(self.running), **variables)

    def add(self, count, **variables):
        for _ in range(count):
            tcab = Tcab(self._folder / f"worker-{len(self.started)}", **self._variables | variables)
            worker = self._stack.enter_context(tcab.start("worker"))
            worker.variables, worker.data_dir = variables, tcab.variables["TCAB_DATA_DIR"]
            self.running.append(worker)
            self.started.append(worker)
        for worker in self.running:
            worker.wait_for("Worker ready.")
        return [*self.running]

    def kill(self, worker):
        self.running.remove(worker)
        worker.kill()

    def await_exit(self, worker):
        self.running.remove(worker)
        return worker.wait()
