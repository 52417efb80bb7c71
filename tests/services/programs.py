"""Finds the programs that tests need. Run as a module, it installs those that are missing."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).parents[2]
TOOLS = PROJECT / ".tools"
CONDA_PREFIX = TOOLS / "conda"
WRANGLER_PACKAGE = "wrangler@4.86.0"
WRANGLER_PREFIX = TOOLS / WRANGLER_PACKAGE.replace("@", "-")
AXE = PROJECT / "node_modules/axe-core/axe.min.js"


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

    def find(self) -> Path | None:
        search = os.pathsep.join([*os.get_exec_path(), str(CONDA_PREFIX / "bin")])
        for command in self.commands:
            if found := shutil.which(command, path=search):
                return Path(found)
        matches = (path for pattern in self.off_path for path in Path("/").glob(pattern))
        return max(matches, default=None)

    def require(self) -> Path:
        if found := self.find():
            return found
        raise MissingProgram(
            f"The tests need {self.commands[0]}. Run scripts/test, or install it with "
            f"`sudo apt-get install {' '.join(self.apt)}` or `brew install {self.brew}`."
        )

    def install(self) -> None:
        for commands in self._installers():
            if self.find():
                return
            for command in commands:
                subprocess.run(command, check=False, stdin=subprocess.DEVNULL)
        self.require()

    def _installers(self) -> Iterator[list[list[str]]]:
        if os.geteuid() == 0 and shutil.which("apt-get"):
            install = ["apt-get", "install", "-qy", "--no-install-recommends", *self.apt]
            yield [["apt-get", "update", "-q"], ["env", "DEBIAN_FRONTEND=noninteractive", *install]]
        conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
        if conda and self.conda:
            verb = "install" if (CONDA_PREFIX / "conda-meta").exists() else "create"
            channel = ["--override-channels", "-c", "conda-forge"]
            yield [[conda, verb, "-qy", "-p", str(CONDA_PREFIX), *channel, self.conda]]
        if shutil.which("brew"):
            yield [["brew", "install", self.brew]]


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
REDIS = Program(
    commands=("redis-server",), apt=("redis-server",), conda="redis-server", brew="redis"
)
NGINX = Program(
    commands=("nginx",), apt=("nginx",), conda="nginx", brew="nginx", off_path=("usr/sbin/nginx",)
)
NPM = Program(commands=("npm",), apt=("nodejs", "npm"), conda="nodejs", brew="node")
CHROMIUM = Program(
    commands=("chromium", "chromium-browser", "google-chrome"),
    apt=("chromium",),
    brew="google-chrome",
    off_path=("Applications/Google Chrome.app/Contents/MacOS/Google Chrome",),
)
# Takes the place of Playwright's own list, which turns storage partitioning off. Without that
# feature, a Chromium that blocks third-party cookies denies a framed build its localStorage.
CHROMIUM_ARGUMENTS = ["--disable-features=HttpsUpgrades,MediaRouter,OptimizationHints,Translate"]


def require_wrangler() -> Path:
    return _require_file(WRANGLER_PREFIX / "node_modules/.bin/wrangler", WRANGLER_PACKAGE)


def require_axe() -> Path:
    return _require_file(AXE, "axe-core")


def _require_file(path: Path, package: str) -> Path:
    if not path.exists():
        raise MissingProgram(f"The tests need {package}. Run scripts/test, which installs it.")
    return path


def install_everything() -> None:
    for program in (INITDB, REDIS, NGINX, NPM, CHROMIUM):
        program.install()
    npm = [str(NPM.require()), "--no-audit", "--no-fund", "--ignore-scripts"]
    if not (WRANGLER_PREFIX / "node_modules/.bin/wrangler").exists():
        WRANGLER_PREFIX.mkdir(parents=True, exist_ok=True)
        subprocess.run([*npm, "install", "--prefix", WRANGLER_PREFIX, WRANGLER_PACKAGE], check=True)
    if not AXE.exists():
        subprocess.run([*npm, "ci", "--include=dev"], cwd=PROJECT, check=True)


if __name__ == "__main__":
    try:
        install_everything()
    except (MissingProgram, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
