"""Working folders. Each is locked while in use, so a killed worker's can be told from the rest."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from models.common.disk import locked_folder
from models.config.settings import Settings


@contextmanager
def scratch_folder(settings: Settings) -> Iterator[Path]:
    """An empty, private folder on the disk of the public folder, removed afterwards."""
    root = _root(settings)
    with ExitStack() as stack:
        # Keeps a sweep from finding the new folder before it is locked.
        with locked_folder(root, fcntl.LOCK_SH):
            folder = Path(tempfile.mkdtemp(dir=root))
            stack.enter_context(locked_folder(folder, fcntl.LOCK_EX))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def sweep_scratch(settings: Settings) -> None:
    root = _root(settings)
    with locked_folder(root, fcntl.LOCK_EX):
        folders = list(root.iterdir())
    for folder in folders:
        in_use_or_gone = suppress(BlockingIOError, FileNotFoundError)
        with in_use_or_gone, locked_folder(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(folder, ignore_errors=True)


def _root(settings: Settings) -> Path:
    root = settings.data_dir / "scratch"
    root.mkdir(parents=True, exist_ok=True, mode=0o700)
    return root
