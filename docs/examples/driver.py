"""Report a finished run over plain HTTP, with nothing but Python's standard library.

TCAB_BACKEND_URL=http://127.0.0.1:8787 TCAB_TOKEN=... python3 driver.py RUN_DIR [NAME...]

Each NAME is a variable that holds a key which the run was given, so that it is never published.
"""

import json
import os
import sys
import tarfile
import tempfile
import urllib.error
import urllib.request
from pathlib import Path

BACKEND = (os.environ.get("TCAB_BACKEND_URL") or "http://127.0.0.1:8787").rstrip("/")
GIT_INDEX = "implementation/.git/index"
REPORT = """mutation ($record: JSON!, $secrets: [String!]) {
  reportRun(record: $record, secrets: $secrets) { id uploadUrl }
}"""


def post(url, body, content_type):
    """The API and the artifact service refuse in one shape, so one reader serves both."""
    request = urllib.request.Request(url, body, {"Content-Type": content_type})
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['TCAB_TOKEN']}")
    try:
        response = urllib.request.urlopen(request, timeout=300)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        answer = json.load(response)
    for error in answer.get("errors", []):
        sys.exit(f"{error['extensions']['code']}: {error['message']}")
    return answer


def keep(entry):
    path = Path(entry.name)
    return None if path.name in ("node_modules", ".git") or path == Path("writeup.md") else entry


def report(folder, secrets):
    record = json.loads((folder / "run-record.json").read_bytes())
    variables = {"record": record, "secrets": secrets}
    request = json.dumps({"query": REPORT, "variables": variables}).encode()
    answer = post(f"{BACKEND}/graphql", request, "application/json")
    run = answer["data"]["reportRun"]

    with tempfile.TemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w:gz") as tar:
            tar.add(folder.resolve(), arcname=".", filter=keep)
            # Git's index has the files that the run tracked released, even if they are ignored.
            if (folder / GIT_INDEX).is_file():
                tar.add(folder / GIT_INDEX, arcname=GIT_INDEX)
        archive.seek(0)
        tree = post(run["uploadUrl"], archive, "application/gzip")
    print(f"Reported {run['id']} with {tree['fileCount']} files.")
    for note in tree["notes"]:
        print(note)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not os.environ.get("TCAB_TOKEN"):
        sys.exit(__doc__)
    report(Path(sys.argv[1]), [os.environ[name] for name in sys.argv[2:]])
