"""Builds the wheel, and installs it where the checkout cannot be imported."""

import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.support.services.programs import PROJECT


def install_wheel(folder):
    """Return the installed `tcab`. It sees the wheel's declared dependencies, and no others."""
    _run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=PROJECT)
    [wheel] = folder.glob("*.whl")
    home = folder / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    offline = ("--offline", "--no-cache", "--no-config", "--no-deps")
    _run(find_uv_bin(), "pip", "install", *offline, "--python", python, wheel, cwd=folder)

    site = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    [project] = metadata.distributions(path=[str(site)])
    _link_dependencies(project, site, extras={""}, seen=set())
    return home / "bin/tcab"


def _link_dependencies(distribution, site, *, extras, seen):
    """Linking them from this environment takes no time and no network."""
    for wanted in map(Requirement, distribution.requires or ()):
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in extras)
        if not applies or (key := (wanted.name, *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        found = metadata.distribution(wanted.name)
        for name in {
            line.split(",")[0].split("/")[0] for line in found.read_text("RECORD").split()
        }:
            if not (site / name).exists():
                (site / name).symlink_to(found.locate_file(name))
        _link_dependencies(found, site, extras={"", *wanted.extras}, seen=seen)


def _run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
