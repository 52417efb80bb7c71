"""The names in a run's directory. The CLI imports this, so it needs nothing else."""

RECORD_NAME = "run-record.json"
EVENTS_NAME = "events.jsonl"
RAW_LOG_NAME = "raw.jsonl"
WRITEUP_NAME = "writeup.md"
IMPLEMENTATION = "implementation/"
BUILD_ROOTS = tuple(IMPLEMENTATION + folder for folder in ("dist", "build", "out"))
