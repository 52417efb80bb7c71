"""Media types by extension. The host's own table is never asked: it differs between machines."""

import mimetypes
import posixpath
from typing import Literal, get_args

MediaKind = Literal["image", "video", "audio", "model", "data"]

# A new MimeTypes holds Python's built-in table alone; these are missing or vary in it.
_TYPES = mimetypes.MimeTypes().types_map[True] | {
    ".aac": "audio/aac",
    ".apng": "image/apng",
    ".avif": "image/avif",
    ".cjs": "application/node",  # As on Cloudflare Pages, where no browser runs it.
    ".flac": "audio/flac",
    ".frag": "text/plain",
    ".glb": "model/gltf-binary",
    ".glsl": "text/plain",
    ".gltf": "model/gltf+json",
    ".gz": "application/gzip",
    ".ico": "image/x-icon",
    ".js": "text/javascript",
    ".jsonl": "application/x-ndjson",
    ".ktx2": "image/ktx2",
    ".m4a": "audio/mp4",
    ".m4v": "video/mp4",
    ".map": "application/json",
    ".md": "text/markdown",
    ".mid": "audio/midi",
    ".midi": "audio/midi",
    ".mjs": "text/javascript",
    ".mkv": "video/matroska",
    ".obj": "model/obj",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".ogv": "video/ogg",
    ".opus": "audio/ogg",
    ".otf": "font/otf",
    ".stl": "model/stl",
    ".ttf": "font/ttf",
    ".vert": "text/plain",
    ".wasm": "application/wasm",
    ".wav": "audio/wav",
    ".weba": "audio/webm",
    ".webm": "video/webm",
    ".webmanifest": "application/manifest+json",
    ".webp": "image/webp",
    ".wgsl": "text/wgsl",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".xhtml": "application/xhtml+xml",
    ".xml": "application/xml",
}
_KINDS: dict[str, MediaKind] = {kind: kind for kind in get_args(MediaKind)}


def media_type(name: str) -> str:
    """Return the type for a file name, without a charset."""
    return _TYPES.get(posixpath.splitext(name)[1].lower(), "application/octet-stream")


def media_kind(name: str) -> MediaKind:
    return _KINDS.get(media_type(name).partition("/")[0], "data")
