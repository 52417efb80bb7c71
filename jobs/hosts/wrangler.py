"""Cloudflare's `wrangler`, run where it can find no configuration, functions or other secrets."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from jobs.hosts.api import UNSTATED_WAIT_SECONDS
from jobs.hosts.interfaces import HostError, HostRefusal, RateLimited
from jobs.hosts.programs import ProgramResult, error_output, run_program
from jobs.scratch import scratch_folder
from models.config.settings import Settings

HOST = "Cloudflare Pages"
ADVICE = (
    "Check that CLOUDFLARE_API_TOKEN may edit Pages in the account CLOUDFLARE_ACCOUNT_ID, and "
    "that the project exists there."
)

_RATE_LIMITED = re.compile(r"\[code: (971|10429)\]|429 Too Many Requests")
_REFUSED = re.compile(r"\[code: (10000|9106|9109|8000007)\]|40[13] (Unauthorized|Forbidden)")


def upload(settings: Settings, folder: Path, options: Mapping[str, str]) -> str:
    """Deploy `folder`, and return the deployment's id. It may be unfinished even so."""
    flags = [f"--{name}={value}" for name, value in {**options, "commit-dirty": "false"}.items()]
    with scratch_folder(settings) as scratch:
        outcome = _run(settings, scratch, "pages", "deploy", folder, *flags)
        if outcome.returncode:
            raise _failure(error_output(outcome))
        output = scratch / "output.jsonl"
        for entry in map(json.loads, output.read_bytes().splitlines() if output.exists() else []):
            if entry["type"] == "pages-deploy-detailed":
                return str(entry["deployment_id"])
    raise HostError("wrangler did not say what it deployed. Check the disk, and that it is 4.x.")


def check_wrangler(settings: Settings) -> str:
    with scratch_folder(settings) as scratch:
        outcome = _run(settings, scratch, "--version")
    if outcome.returncode:
        raise HostRefusal(f"wrangler does not start. Install it again.\n{error_output(outcome)}")
    return f"wrangler {outcome.stdout.decode().strip()}"


def _run(settings: Settings, scratch: Path, *arguments: str | Path) -> ProgramResult:
    # wrangler searches upward for a configuration, and this one ends the search.
    (scratch / "wrangler.json").write_text("{}")
    (scratch / "empty").mkdir()
    token = settings.cloudflare_api_token
    environment = {
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "CI": "true",
        "NO_COLOR": "1",
        "GIT_CEILING_DIRECTORIES": str(scratch),
        "CLOUDFLARE_API_TOKEN": token.get_secret_value().strip() if token else "",
        "CLOUDFLARE_ACCOUNT_ID": settings.cloudflare_account_id or "",
        "CLOUDFLARE_API_BASE_URL": settings.cloudflare_api_base_url,
        "WRANGLER_OUTPUT_FILE_PATH": str(scratch / "output.jsonl"),
        "WRANGLER_CACHE_DIR": str(scratch / "cache"),
        "WRANGLER_SEND_METRICS": "false",
        "WRANGLER_SEND_ERROR_REPORTS": "false",
        "WRANGLER_HIDE_BANNER": "true",
    }
    return run_program(["wrangler", *arguments], cwd=scratch / "empty", environment=environment)


def _failure(said: str) -> HostError:
    if _RATE_LIMITED.search(said):
        return RateLimited(HOST, UNSTATED_WAIT_SECONDS)
    if _REFUSED.search(said):
        return HostRefusal(f"{HOST} refused the deployment. {ADVICE}\n{said}")
    return HostError(f"wrangler failed. Check the network and Cloudflare's status page.\n{said}")
