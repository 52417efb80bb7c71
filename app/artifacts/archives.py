"""Writes a stored tree as a tar while it is being sent."""

import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from models.formats.tar_writer import tar_chunks
from models.stores.buckets import CHUNK_BYTES
from models.stores.trees import Tree

GZIP_FORMAT = 16 + zlib.MAX_WBITS


def tree_chunks(tree: Tree, prefix: str, modified_at: datetime) -> Iterator[bytes]:
    def describe(path: str) -> tarfile.TarInfo:
        header = tarfile.TarInfo(prefix + path)
        header.size, header.mtime = tree.files[path].size, int(modified_at.timestamp())
        header.mode = 0o755 if tree.files[path].executable else 0o644
        return header

    def read(header: tarfile.TarInfo) -> Iterator[bytes]:
        with local.open(header.name.removeprefix(prefix)) as file:
            yield from iter(partial(file.read, CHUNK_BYTES), b"")

    with tree.local() as local:
        yield from tar_chunks(map(describe, tree.files), read)


def gzip_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=GZIP_FORMAT)
    for chunk in chunks:
        yield compressor.compress(chunk)
    yield compressor.flush()
