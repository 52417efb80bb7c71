"""Installs into the running environment what it lacks: the project, and with --dev its tools.

It changes nothing when all is there, so it is quick, and safe beside a running `tcab`.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
CONSTRAINTS = "constraints.txt"
PIN = re.compile(r"^([\w.-]+)==([^\s;]+)", re.MULTILINE)
NAME = re.compile(r"[\w.-]+")


def installed_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def unmet(requirements: list[str]) -> list[str]:
    """Return the requirements that are missing, and whatever differs from constraints.txt."""
    pins = PIN.findall((PROJECT / CONSTRAINTS).read_text())
    drifted = [name for name, pin in pins if installed_version(name) not in (None, pin)]
    return drifted + [text for text in requirements if not installed_version(NAME.match(text)[0])]


def is_installed_from_here(project: dict) -> bool:
    if installed_version(project["name"]) != project["version"]:
        return False
    found = metadata.distribution(project["name"])
    commands = {entry.name: entry.value for entry in found.entry_points}
    origin = found.read_text("direct_url.json") or ""
    return commands == project["scripts"] and f'"{PROJECT.as_uri()}"' in origin


def install(*arguments: str) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    uv = ["uv", "pip", "install", "--compile-bytecode", "--python", sys.executable]
    command = [*(uv if shutil.which("uv") else pip), "-q", "-c", CONSTRAINTS, *arguments]
    if subprocess.run(command, cwd=PROJECT, stdout=sys.stderr).returncode:
        sys.exit("The install failed for the reason above. It is safe to run this again.")


def main() -> None:
    config = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    project = config["project"]
    tools = config["dependency-groups"]["dev"] if "--dev" in sys.argv else []
    fcntl.flock(os.open(sys.prefix, os.O_RDONLY), fcntl.LOCK_EX)
    if missing := unmet(project["dependencies"] + tools):
        print(f"Installing dependencies into {sys.prefix}", file=sys.stderr)
        install(*missing)
    if not is_installed_from_here(project):
        print("Installing tcab", file=sys.stderr)
        install("--no-deps", "--editable", ".")


if __name__ == "__main__":
    main()
