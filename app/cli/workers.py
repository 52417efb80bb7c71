"""The commands that need a worker's settings: `tcab worker` and `tcab snapshot rebuild`."""

from app.cli.local import local_cabinet, start_process, stop_signal
from app.cli.terminal import AsJson, fail, print_line, print_result, print_status
from jobs.snapshot.rebuild import rebuild_snapshot
from jobs.worker.workers import Workers
from models.config.settings import check_worker_settings
from models.snapshot.reader import BrokenSnapshot, Snapshot


def worker() -> None:
    """Run the workers of a deployment. SIGTERM lets the work in hand finish first."""
    settings = start_process()
    check_worker_settings(settings)
    with local_cabinet(settings) as cabinet, stop_signal() as stop:
        workers = Workers(cabinet)
        workers.start()
        print_line("Worker ready.")
        stop.wait()
        workers.stop()


def rebuild(as_json: AsJson = False) -> None:
    """Write every document of the public snapshot afresh. Run it with the workers' settings."""
    try:
        with local_cabinet() as cabinet:
            rebuild_snapshot(cabinet, say=print_status)
            index = Snapshot(cabinet.public.stream).index
    except BrokenSnapshot as error:
        fail(str(error))
    line = f"Rebuilt snapshot {index.snapshot_id}. Runs: {index.run_count:,}."
    print_result({"snapshotId": index.snapshot_id, "runs": index.run_count}, line, as_json=as_json)
