"""Builds a reference: a site with its case's `[build]` commands, or frames with its `draw.sh`."""

import os
import shlex
import shutil
import signal
import subprocess
import sysconfig
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from app.drawing.canvas import Workspace, read_log
from jobs.redaction.known import find_credentials
from models.common.limits import KIB
from models.formats.media_types import media_type
from models.formats.run_directory import BUILD_ROOTS
from models.rules.cases import BuildCommands, CaseSpec, DrawingTool
from models.stores.buckets import Bucket

_SHOWN_BYTES = 4 * KIB


_OUTPUTS = [Path(root).name for root in BUILD_ROOTS]
_RELEASE_SETTINGS = ("TCAB_", "CLOUDFLARE_", "CF_", "WRANGLER_", "GH_", "GITHUB_", "AWS_")


SCRIPT = "draw.sh"


class ReferenceFailed(Exception):
    """One variant's reference could not be made. The message is not scrubbed yet."""


def run_shell(
    name: str, arguments: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: float
) -> str:
    """Run `sh` with `arguments`, and return its last output. Nothing that it started survives."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            ["/bin/sh", *arguments],
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
            fault = f"exited with status {status}" if status else None
        except subprocess.TimeoutExpired:
            fault = f"was stopped at its time limit of {seconds:g} s"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if output.seek(max(output.tell() - _SHOWN_BYTES, 0)):
            output.readline()  # The scrubber would not know a key that was cut in two.
        last_output = output.read().decode(errors="replace").strip()
    if fault:
        raise ReferenceFailed(f"{name} {fault}.\n{last_output}".strip())
    return last_output


def build_site(commands: BuildCommands | None, source: Path, copy: Path, *, seconds: float) -> Path:
    """Build a copy of `source`, and return the folder that holds the site."""
    if not commands:
        raise ReferenceFailed("The manifest has no [build] table.")
    if not source.is_dir():
        raise ReferenceFailed(f"{source} is not a folder.")

    def left_out(folder: str, _: list[str]) -> list[str]:
        # What an earlier build left in the checkout must not be taken for this one's output.
        return [".git", "node_modules", *(_OUTPUTS if Path(folder) == source else ())]

    shutil.copytree(source, copy, symlinks=True, ignore=left_out)
    # Toolchains need variables that we cannot foresee, so only credentials are taken out.
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(_RELEASE_SETTINGS) and not find_credentials({name: value})
    }
    for step, command in (("install", commands.install), ("build", commands.build)):
        if command:
            name = f"The {step} command `{command}`"
            run_shell(name, ["-c", command], cwd=copy, env=env, seconds=seconds)
    for root in _OUTPUTS:
        if not (copy / root).is_symlink() and any((copy / root).glob("*")):
            return copy / root
    raise ReferenceFailed(f"The build left no files in any of {', '.join(_OUTPUTS)}.")


def seed_workspace(root: Path, case: CaseSpec) -> Workspace:
    canvas, tool = case.profile.canvas, _require_tool(case)
    if not (canvas and case.profile.frames):
        raise ReferenceFailed("Only a sprite or a sheet, with its [canvas], has frames to draw.")
    workspace = Workspace(
        root,
        canvas.width,
        canvas.height,
        canvas.background,
        tool.actions,
        tool.preview,
        () if case.profile.asset_kind == "sprite" else case.profile.frames,
    )
    if len(set(map(workspace.log_path, workspace.indices))) < len(workspace.indices):
        raise ReferenceFailed("A sheet's [output] actions must hold {frame}.")
    if len(set(map(workspace.image_path, workspace.indices))) < len(workspace.indices):
        raise ReferenceFailed("A sheet's [tool] preview must hold {frame}.")
    workspace.seed()
    return workspace


def draw_frames(
    case: CaseSpec, source: Path, scratch: Path, *, bin_dir: Path | None, seconds: float
) -> Path:
    """Run the script, and return a folder with `<n>.png` and `<n>.actions.json` of every frame."""
    if not (source / SCRIPT).is_file():
        raise ReferenceFailed(f"{source / SCRIPT} does not exist.")
    workspace = seed_workspace(scratch / "workspace", case)
    blank = workspace.image_path(workspace.indices[0]).read_bytes()
    failed_call = scratch / "failed-call"
    _install_tool(_find_binary(_require_tool(case).binary, bin_dir), scratch / "bin", failed_call)
    env = {
        "PATH": os.pathsep.join([str(scratch / "bin"), *os.get_exec_path()]),
        "HOME": str(scratch),
        "TCAB_REFERENCE_DIR": str(source),
    }
    output = run_shell(SCRIPT, [str(source / SCRIPT)], cwd=workspace.root, env=env, seconds=seconds)
    if failed_call.exists():
        call = failed_call.read_text(errors="replace").strip()
        raise ReferenceFailed(f"{SCRIPT} went on after a call failed: {call}\n{output}".strip())
    return _collect_frames(workspace, blank, scratch / "frames")


def upload_frames(frames: Path, bucket: Bucket, prefix: str) -> None:
    """Make the objects under `prefix` equal to the folder.

    Ingest counts the images, so an image arrives after its log and leaves before it.
    """
    paths = sorted(frames.iterdir(), key=lambda path: path.suffix == ".png")
    for path in paths:
        kind = media_type(path.name)
        bucket.put_file(prefix + path.name, path, content_type=kind, cache_control="no-cache")
    stale = {stored.key for stored in bucket.list(prefix)} - {prefix + path.name for path in paths}
    bucket.delete(sorted(stale, key=lambda key: not key.endswith(".png")))


def _require_tool(case: CaseSpec) -> DrawingTool:
    if not case.tool:
        raise ReferenceFailed("A script reference needs [tool] and [output] in the manifest.")
    return case.tool


def _find_binary(name: str, bin_dir: Path | None) -> Path:
    """Prefer the case's own binary to ours, wherever ours is on the PATH."""
    ours = sysconfig.get_path("scripts")
    others = [folder for folder in os.get_exec_path() if folder != ours]
    folders = [*([str(bin_dir)] if bin_dir else []), *others, ours]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return Path(found).absolute()
    raise ReferenceFailed(
        f"The drawing binary {name} is not installed. Put it on PATH or in TCAB_ASSET_BIN_DIR."
    )


def _install_tool(binary: Path, folder: Path, failed_call: Path) -> None:
    """Wrap the binary, since a script without `set -e` would hide a call that drew nothing."""
    folder.mkdir()
    wrapper = folder / binary.name
    wrapper.write_text(
        f'#!/bin/sh\n{shlex.quote(str(binary))} "$@" && exit\n'
        f'status=$?\necho "${{0##*/}} $*" > {shlex.quote(str(failed_call))}\nexit $status\n'
    )
    wrapper.chmod(0o755)


def _collect_frames(workspace: Workspace, blank: bytes, frames: Path) -> Path:
    frames.mkdir()
    for index in workspace.indices:
        image, log = workspace.image_path(index), workspace.log_path(index)
        if not (image.is_file() and log.is_file()):
            raise ReferenceFailed(f"Frame {index} lacks its image or its log.")
        # A binary with layers can draw a frame and leave its log empty.
        if not read_log(log) and image.read_bytes() == blank:
            raise ReferenceFailed(f"{SCRIPT} drew nothing in frame {index}.")
        with Image.open(image, formats=["PNG"]) as drawn:
            if drawn.size != (workspace.width, workspace.height):
                raise ReferenceFailed(f"Frame {index} is not the size of the canvas.")
        shutil.copyfile(image, frames / f"{index}.png")
        shutil.copyfile(log, frames / f"{index}.actions.json")
    return frames
