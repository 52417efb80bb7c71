"""Writes a stored tree as a tar while it is being sent."""

import tarfile
import zlib
from collections.abc import Iterator
from datetime import datetime

from models.stores.buckets import CHUNK_BYTES
from models.stores.trees import Tree

GZIP_FORMAT = 16 + zlib.MAX_WBITS


def tar_chunks(tree: Tree, prefix: str, modified_at: datetime) -> Iterator[bytes]:
    # Gathered, since each chunk costs a trip to a worker thread.
    chunk = bytearray()
    for piece in _pieces(tree, prefix, int(modified_at.timestamp())):
        chunk += piece
        if len(chunk) >= CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def gzip_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=GZIP_FORMAT)
    for chunk in chunks:
        yield compressor.compress(chunk)
    yield compressor.flush()


def _pieces(tree: Tree, prefix: str, mtime: int) -> Iterator[bytes]:
    with tree.local() as local:
        for path, entry in tree.files.items():
            header = tarfile.TarInfo(prefix + path)
            header.size, header.mtime = entry.size, mtime
            header.mode = 0o755 if entry.executable else 0o644
            yield header.tobuf(encoding="utf-8")
            with local.open(path) as file:
                while piece := file.read(CHUNK_BYTES):
                    yield piece
            yield bytes(-entry.size % tarfile.BLOCKSIZE)
    yield bytes(2 * tarfile.BLOCKSIZE)
