"""A small disk that a test can fill."""

import shutil
import subprocess
from contextlib import contextmanager, suppress
from unittest import mock


@contextmanager
def mounted_tmpfs(folder, size):
    """Yield whether `folder` is now a disk of `size` bytes. Not every user may mount one."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
    is_mounted = subprocess.run(mount, capture_output=True, check=False).returncode == 0
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def small_disk(folder, size):
    """Mount a disk at `folder`. Where that is not allowed, only report one to this process."""
    usage = shutil.disk_usage(folder)

    def measure(_):
        used = sum(_size_of(file) for file in folder.rglob("*"))
        return usage._replace(total=size, used=used, free=max(0, size - used))

    with mounted_tmpfs(folder, size) as is_mounted:
        if is_mounted:
            yield
        else:
            with mock.patch("shutil.disk_usage", measure):
                yield


def fill_disk(file):
    """Grow `file` until its disk has no byte left, as another program might."""
    # A server that writes at the same time may take the last bytes first.
    with suppress(OSError), file.open("ab") as filler:
        filler.write(bytes(shutil.disk_usage(file.parent).free))


def _size_of(file):
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
