"""Builds tar archives entry by entry, odd ones included."""

import io
import tarfile

Member = tuple[tarfile.TarInfo, bytes]


def file(name: str, data: bytes = b"", **attributes) -> Member:
    info = tarfile.TarInfo(name)
    for attribute, value in {"size": len(data), **attributes}.items():
        setattr(info, attribute, value)
    return info, data


def link(name: str, target: str, kind: bytes = tarfile.SYMTYPE) -> Member:
    return file(name, type=kind, linkname=target)


def tar(*members: Member, format: int = tarfile.PAX_FORMAT) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=format) as archive:
        for info, data in members:
            archive.addfile(info, io.BytesIO(data))
    return output.getvalue()
