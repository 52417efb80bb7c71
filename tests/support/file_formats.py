"""Puts a text into each kind of file that the scrubber has to look inside."""

import base64
import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from urllib.parse import quote

import brotli
from PIL import Image, PngImagePlugin


def text(secret):
    return f"// Zoë 開始\r\nconst key = '{secret}';\n" + "tick();\n" * 30


def zipped(content, name="a.txt"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def tarred(content):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        entry = tarfile.TarInfo("a")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def png(content, *, international=False):
    notes, buffer = PngImagePlugin.PngInfo(), io.BytesIO()
    add = notes.add_itxt if international else notes.add_text
    add("Comment", content.decode("ascii", "ignore"), zip=True)
    Image.new("RGB", (2, 2)).save(buffer, "PNG", pnginfo=notes)
    return buffer.getvalue()


def uri(content):
    return b'url("data:text/plain;base64,' + base64.b64encode(content) + b'")'


def gzipped(content):
    return gzip.compress(content, mtime=0)


CONTAINERS = {
    "a.zip": zipped,
    "nested.zip": lambda data: zipped(zipped(gzipped(data))),
    "a.tar": tarred,
    "a.tgz": lambda data: gzipped(tarred(gzipped(data))),
    "a.bz2": bz2.compress,
    "a.xz": lzma.compress,
    "a.dat": zlib.compress,
    "a.png": png,
    "international.png": lambda data: png(data, international=True),
    "with-zip.png": lambda data: png(b"") + zipped(data),
    "a.woff2": lambda data: b"wOF2\0\1\0\0" + data,
    "wide.wasm": lambda data: b"\0asm\1\0\0\0\1" + data.decode().encode("utf-16-le"),
    "binary.gz": lambda data: gzipped(bytes(64) + data),
    "binary-uri.css": lambda data: uri(png(data)),
}
TEXTS = {
    "uri.css": uri,
    "nested-uri.css": lambda data: uri(uri(data)),
    "quoted-uri.css": lambda data: b"data:text/css," + quote(uri(data)[:-2], safe="").encode(),
    "percent-uri.css": lambda data: b"data:," + quote(data, safe="[]").encode(),
    "stray-nul.js": lambda data: data + b"'\0'",
    "cut.txt": lambda data: data.decode().encode("utf-16") + b"x",
    **{
        f"{encoding}.txt": lambda data, encoding=encoding: data.decode().encode(encoding)
        for encoding in ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
    },
}
PACKED = {
    "a.js.gz": (gzipped, gzip.decompress),
    "members.gz": (lambda data: gzipped(data[:45]) + gzipped(data[45:]), gzip.decompress),
    "a.js.br": (brotli.compress, brotli.decompress),
    "unnamed": (brotli.compress, brotli.decompress),
    "a.gz.br": (
        lambda data: brotli.compress(gzipped(data)),
        lambda data: gzip.decompress(brotli.decompress(data)),
    ),
}
ALL = CONTAINERS | TEXTS | {name: pack for name, (pack, _) in PACKED.items()}
