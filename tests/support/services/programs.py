"""Finds the programs that tests need. Run as a module, it installs those that are missing."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[3]
TOOLS = PROJECT / ".tools"
CONDA_PREFIX = TOOLS / "conda"
WRANGLER_PACKAGE = "wrangler@4.86.0"
WRANGLER_PREFIX = TOOLS / WRANGLER_PACKAGE.replace("@", "-")
NODE_MODULES = PROJECT / "node_modules"
AXE = NODE_MODULES / "axe-core/axe.min.js"


class MissingProgram(Exception):
    """A program that tests need is not installed."""


@dataclass(frozen=True, kw_only=True)
class Program:
    commands: tuple[str, ...]
    apt: tuple[str, ...]
    conda: str | None = None
    brew: str
    off_path: tuple[str, ...] = ()
    """Patterns for where packages put the command when they leave it off the PATH."""
    least_version: int | None = None

    def __str__(self) -> str:
        name = self.commands[0]
        return f"{name} {self.least_version} or later" if self.least_version else name

    def find(self) -> Path | None:
        search = os.pathsep.join([str(CONDA_PREFIX / "bin"), *os.get_exec_path()])
        for command in self.commands:
            if (found := shutil.which(command, path=search)) and self._is_recent(found):
                return Path(found)
        matches = (path for pattern in self.off_path for path in Path("/").glob(pattern))
        return max(matches, default=None)

    def require(self) -> Path:
        if found := self.find():
            return found
        raise MissingProgram(f"The tests need {self}. Run scripts/test, which installs it.")

    def _is_recent(self, command: str) -> bool:
        if self.least_version is None:
            return True
        version = subprocess.run([command, "--version"], capture_output=True, text=True).stdout
        return int(re.findall(r"\d+", f"{version} 0")[0]) >= self.least_version


def install(programs: Sequence[Program]) -> None:
    """Try each package manager on what is still missing, and then name all that is left."""
    for installer in (_with_apt, _with_conda, _with_brew):
        if not (programs := _missing(programs)):
            return
        for command in installer(programs):
            subprocess.run(command, check=False, stdin=subprocess.DEVNULL)
    if not (programs := _missing(programs)):
        return
    advice = [
        f"  {each}: "
        + (
            f"from its makers, as apt's may be too old; or `brew install {each.brew}`"
            if each.least_version
            else f"`sudo apt-get install {' '.join(each.apt)}` or `brew install {each.brew}`"
        )
        for each in programs
    ]
    raise MissingProgram("\n".join(["Install what the tests need, and run this again:", *advice]))


def _missing(programs: Sequence[Program]) -> list[Program]:
    return [program for program in programs if not program.find()]


def _with_apt(programs: Sequence[Program]) -> Iterator[list[str]]:
    if os.geteuid() == 0 and shutil.which("apt-get"):
        quietly = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qy"]
        packages = [package for each in programs for package in each.apt]
        yield [*quietly, "update"]
        yield [*quietly, "install", "--no-install-recommends", *packages]


def _with_conda(programs: Sequence[Program]) -> Iterator[list[str]]:
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if conda and (packages := [each.conda for each in programs if each.conda]):
        verb = "install" if (CONDA_PREFIX / "conda-meta").exists() else "create"
        channel = ["--override-channels", "-c", "conda-forge"]
        yield [conda, verb, "-y", "-p", str(CONDA_PREFIX), *channel, *packages]


def _with_brew(programs: Sequence[Program]) -> Iterator[list[str]]:
    if shutil.which("brew"):
        yield ["brew", "install", *dict.fromkeys(each.brew for each in programs)]


INITDB = Program(
    commands=("initdb",),
    apt=("postgresql",),
    conda="postgresql",
    brew="postgresql@17",
    off_path=(
        "usr/lib/postgresql/*/bin/initdb",
        "usr/pgsql-*/bin/initdb",
        "opt/homebrew/opt/postgresql@*/bin/initdb",
        "usr/local/opt/postgresql@*/bin/initdb",
    ),
)
PGBOUNCER = Program(
    commands=("pgbouncer",), apt=("pgbouncer",), brew="pgbouncer", off_path=("usr/sbin/pgbouncer",)
)
REDIS = Program(
    commands=("redis-server",), apt=("redis-server",), conda="redis-server", brew="redis"
)
NGINX = Program(
    commands=("nginx",), apt=("nginx",), conda="nginx", brew="nginx", off_path=("usr/sbin/nginx",)
)
# wrangler does not start on Debian 12's own Node.
NODE = Program(commands=("node",), apt=("nodejs",), conda="nodejs", brew="node", least_version=20)
NPM = Program(commands=("npm",), apt=("npm",), conda="nodejs", brew="node")
CHROMIUM = Program(
    commands=("chromium", "chromium-browser", "google-chrome"),
    apt=("chromium", "libatomic1"),  # Playwright's driver links the second.
    brew="google-chrome",
    off_path=("Applications/Google Chrome.app/Contents/MacOS/Google Chrome",),
)
FIREFOX = Program(
    commands=("firefox-esr", "firefox"),
    apt=("firefox-esr",),
    brew="firefox",
    off_path=("Applications/Firefox.app/Contents/MacOS/firefox",),
)
# Takes the place of Playwright's own list, which turns storage partitioning off. Without that
# feature, a Chromium that blocks third-party cookies denies a framed build its localStorage.
CHROMIUM_ARGUMENTS = ["--disable-features=HttpsUpgrades,MediaRouter,OptimizationHints,Translate"]


def require_wrangler() -> Path:
    return _require_file(WRANGLER_PREFIX / "node_modules/.bin/wrangler", WRANGLER_PACKAGE)


def require_axe() -> Path:
    return _require_file(AXE, "axe-core")


def require_node_with_packages() -> Path:
    for package in _dev_packages():
        _require_file(NODE_MODULES / package, package)
    return NODE.require()


def _dev_packages() -> list[str]:
    return list(json.loads((PROJECT / "package.json").read_bytes())["devDependencies"])


def _require_file(path: Path, package: str) -> Path:
    if not path.exists():
        raise MissingProgram(f"The tests need {package}. Run scripts/test, which installs it.")
    return path


def install_everything() -> None:
    install([INITDB, PGBOUNCER, REDIS, NGINX, NODE, NPM, CHROMIUM, FIREFOX])
    npm = [str(NPM.require()), "--no-audit", "--no-fund", "--ignore-scripts"]
    if not (WRANGLER_PREFIX / "node_modules/.bin/wrangler").exists():
        WRANGLER_PREFIX.mkdir(parents=True, exist_ok=True)
        subprocess.run([*npm, "install", "--prefix", WRANGLER_PREFIX, WRANGLER_PACKAGE], check=True)
    if not all((NODE_MODULES / package).exists() for package in _dev_packages()):
        subprocess.run([*npm, "ci", "--include=dev"], cwd=PROJECT, check=True)


if __name__ == "__main__":
    try:
        install_everything()
    except (MissingProgram, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
