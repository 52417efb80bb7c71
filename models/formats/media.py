"""The files of a run that pages show, named alike in the artifact service and the snapshot."""

import posixpath
import re
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Literal

from models.common.enums import CaseType
from models.formats.media_types import MediaKind, media_kind
from models.formats.run_directory import IMPLEMENTATION, is_clutter, spellings
from models.formats.validation import Json, debug_scripts, entries, find_word, section

MediaGroup = Literal["proof", "validation", "asset"]

_VALIDATION_OUTPUT = re.compile(r"implementation/\.tcab/validation/([^/]+?)__([^/]+)\.\w+")
# What a run was seeded with, or installed, is not its work.
_NOT_PRODUCED = re.compile(r"/(\.|(node_modules|specs|references?)/)")
_ASSET_DATA = re.compile(r"[/.](actions|rig|layers|system)\.json$")
# Together they stay within the longest name that a tree keeps.
_STEM_BYTES, _EXTENSION_BYTES = 200, 32


@dataclass(frozen=True)
class Media:
    """`name` is one path segment, unique in its group. `path` is in the run directory."""

    group: MediaGroup
    name: str
    path: str
    kind: MediaKind
    label: str
    proof_id: str | None = None
    verdict_id: str | None = None
    index: int | None = None
    part: str | None = None


@dataclass(frozen=True)
class _AssetFile:
    """A file that a record names. `path` is unchecked, and relative to implementation/."""

    path: object
    stem: str
    label: str
    index: int | None = None
    part: str | None = None


def list_media(
    record: Json,
    paths: Collection[str],
    test_type: CaseType | None = None,
    other_names: Mapping[str, str] = {},
) -> list[Media]:
    """List the media among `paths`, the files of the run directory. No record makes this fail.

    `test_type` is the catalog's, if it knows the case. `other_names` gives the file for each
    further path by which the record may name it, such as that of a link.
    """
    names = {**other_names, **{path: path for path in paths}}
    files = {name: path for name, path in names.items() if _is_showable(path)}
    validation = section(record, "validation")
    assets = list(_described_assets(validation, files))
    if is_asset(record, test_type):
        described = {asset.path for asset in assets}
        others = {name: path for name, path in files.items() if path not in described}
        assets += _other_assets(validation, others, bool(assets))
    return _with_unique_names(chain(_proofs(validation, files), _outputs(record, files), assets))


def imported_path(group: MediaGroup, name: str, taken: Container[str]) -> str:
    """Return a free path in an imported tree for a file of another cabinet's snapshot."""
    stem, extension = posixpath.splitext(_safe_name(name))
    stem = stem.encode()[:_STEM_BYTES].decode(errors="ignore") or "_"
    extension = extension.encode()[:_EXTENSION_BYTES].decode(errors="ignore")
    paths = (f"{group}/{stem}{f'~{n}' if n > 1 else ''}{extension}" for n in count(1))
    return next(path for path in paths if path not in taken)


def list_imported_media(record: Json, paths: Iterable[str]) -> list[Media]:
    """List the media of an imported tree, with what the record says of each logical name."""
    validation = section(record, "validation")
    proofs = {
        find_word(each, "id"): find_word(each, "name") for each in entries(validation, "proofs")
    }
    outputs = _declared_outputs(record)
    assets = {asset.stem: asset for asset in _described_files(validation)}
    listed = []
    for path in paths:
        group, _, name = path.partition("/")
        stem = posixpath.splitext(name)[0]
        if group == "proof":
            listed.append(
                replace(_media("proof", stem, path, proofs.get(stem) or stem), proof_id=stem)
            )
        elif group == "validation":
            verdict_id, label = outputs.get(stem, (stem.partition("__")[0], None))
            listed.append(
                replace(_media("validation", stem, path, label or stem), verdict_id=verdict_id)
            )
        elif group == "asset":
            asset = assets.get(stem) or assets.get(_twin(stem)) or _AssetFile(path, stem, name)
            listed.append(_asset_media(asset, path))
    return _with_unique_names(listed)


def is_asset(record: Json, test_type: CaseType | None) -> bool:
    return CaseType.ASSET_GENERATION in (test_type, section(record, "subject").get("testType"))


def find_media(media: Iterable[Media], group: str, name: str) -> Media | None:
    """Look a logical name up. `mesh.glb` and `mesh-0.glb` both find an asset's first mesh."""
    named = {entry.name: entry for entry in media if entry.group == group}
    stem, extension = posixpath.splitext(name)
    return named.get(name) or (named.get(_twin(stem) + extension) if group == "asset" else None)


def _twin(stem: str) -> str:
    return stem.removesuffix("-0") if stem.endswith("-0") else f"{stem}-0"


def _is_showable(path: str) -> bool:
    is_hidden = is_clutter(path) or not {"..", ".git"}.isdisjoint(path.lower().split("/"))
    return path.startswith(IMPLEMENTATION) and not is_hidden


def _find_file(relative: object, files: Mapping[str, str]) -> str | None:
    if not isinstance(relative, str) or relative.startswith("/"):
        return None
    return files.get(IMPLEMENTATION + posixpath.normpath(relative.replace("\\", "/")))


def _media(group: MediaGroup, stem: str, path: str, label: str) -> Media:
    name = _safe_name(stem + posixpath.splitext(path)[1].lower())
    return Media(group, name, path, media_kind(path), label)


def _safe_name(name: str) -> str:
    return re.sub(r"^\.|[^\w .+@()-]", "_", name)


def _asset_media(asset: _AssetFile, path: str) -> Media:
    media = _media("asset", asset.stem, path, asset.label)
    return replace(media, index=asset.index, part=asset.part)


def _proofs(validation: Json, files: Mapping[str, str]) -> Iterator[Media]:
    for proof in entries(validation, "proofs"):
        proof_id, path = find_word(proof, "id"), _find_file(proof.get("dest"), files)
        if proof_id and path:
            label = find_word(proof, "name") or proof_id
            yield replace(_media("proof", proof_id, path, label), proof_id=proof_id)


def _declared_outputs(record: Json) -> dict[str, tuple[str, str | None]]:
    """Return the verdict id and the label of each validator's output, by its name's stem."""
    return {
        f"{verdict_id}__{find_word(output, 'id')}": (verdict_id, find_word(output, "name"))
        for verdict_id, script in debug_scripts(record)
        for output in entries(script, "outputs")
    }


def _outputs(record: Json, files: Mapping[str, str]) -> Iterator[Media]:
    declared = _declared_outputs(record)
    for name, path in sorted(files.items()):
        # A file whose accents macOS split off is listed under its usual spelling alone.
        if (found := _VALIDATION_OUTPUT.fullmatch(name)) and not _is_respelled(name, files):
            stem = f"{found[1]}__{found[2]}"
            verdict_id, label = declared.get(stem, (found[1], None))
            yield replace(
                _media("validation", stem, path, label or found[2]), verdict_id=verdict_id
            )


def _is_respelled(name: str, files: Mapping[str, str]) -> bool:
    usual = spellings(name)[1]
    return usual != name and files.get(usual) == files[name]


def _described_assets(validation: Json, files: Mapping[str, str]) -> Iterator[Media]:
    for asset in _described_files(validation):
        if path := _find_file(asset.path, files):
            yield _asset_media(asset, path)


def _other_assets(
    validation: Json, files: Mapping[str, str], any_described: bool
) -> Iterator[Media]:
    """List an asset run's other files, which no repository would show.

    Take the files that `validation` mentions; where it names none at all, those that look made.
    """
    paths = {path for text in _mentioned_strings(validation) if (path := _find_file(text, files))}
    if not (paths or any_described):
        paths = {path for path in files.values() if _looks_produced(path)}
    for path in sorted(paths):
        relative = path.removeprefix(IMPLEMENTATION)
        yield _media("asset", posixpath.splitext(relative)[0].replace("/", "-"), path, relative)


def _looks_produced(path: str) -> bool:
    is_asset = media_kind(path) != "data" or _ASSET_DATA.search(path)
    return bool(is_asset) and not _NOT_PRODUCED.search(path)


def _with_unique_names(media: Iterable[Media]) -> list[Media]:
    """Drop repeats, and number a different file whose name is taken. No name holds `~` before."""
    listed: list[Media] = []
    paths_by_name: dict[tuple[str, str], set[str]] = {}
    for entry in media:
        paths = paths_by_name.setdefault((entry.group, entry.name), set())
        if entry.path not in paths:
            paths.add(entry.path)
            stem, extension = posixpath.splitext(entry.name)
            numbered = replace(entry, name=f"{stem}~{len(paths)}{extension}")
            listed.append(numbered if len(paths) > 1 else entry)
    return listed


# The record's key, the logical name's stem, and the label.
_FRAME_FILES = (
    ("regeneratedImage", "regenerated", "Regenerated image"),
    ("previewImage", "preview", "Preview"),
    ("actionsLog", "actions", "Action log"),
)
_PART_FILES = (
    ("mesh", "mesh", "Mesh"),
    ("previewImage", "preview", "Preview"),
    ("opsLog", "actions", "Action log"),
)
# The same, after the key of the section in `validation`.
_SINGLE_FILES = (
    ("adversarial", "replayJson", "replay", "Replay"),
    ("particle", "system", "system", "Particle system"),
    ("particle", "preview", "preview", "Preview"),
    ("audio", "clip", "clip", "Clip"),
    ("audio", "midi", "score", "Score"),
    ("audio", "preview", "preview", "Preview"),
)
# The same, after the keys of the section and of its list.
_LISTED_FILES = (
    ("adversarial", "replays", "replayJson", "replay", "Replay"),
    ("performance", "cases", "scenarioJson", "scenario", "Scenario"),
    ("ui", "elements", "image", "element", "Element"),
    ("material", "maps", "image", "map", "Map"),
)
_NOT_ASSETS = {"install", "build", "checks", "proofs", "debugScripts", "detail"}


def _described_files(validation: Json) -> Iterator[_AssetFile]:
    yield from _frames(section(validation, "asset"))
    yield from _parts(section(validation, "voxel"))
    for kind, key, stem, label in _SINGLE_FILES:
        yield _AssetFile(section(validation, kind).get(key), stem, label)
    for kind, listed, key, stem, label in _LISTED_FILES:
        for position, entry in enumerate(entries(section(validation, kind), listed)):
            title = f"{label} {find_word(entry, 'name') or position}"
            yield _AssetFile(entry.get(key), f"{stem}-{position}", title, position)


def _mentioned_strings(validation: Json) -> Iterator[str]:
    """Yield every string that could be an asset's path, whatever kind of asset it is."""
    pending = [value for key, value in validation.items() if key not in _NOT_ASSETS]
    for value in pending:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)


def _frames(asset: Json) -> Iterator[_AssetFile]:
    frames = entries(asset, "frames")
    is_sheet = len(frames) > 1 or bool(asset.get("sheet"))
    for position, frame in enumerate(frames):
        given = frame.get("index")
        index = given if type(given) is int and 0 <= given < 2**31 else position
        for key, stem, label in _FRAME_FILES:
            if is_sheet:
                yield _AssetFile(
                    frame.get(key), f"{stem}-{index}", f"{label}, frame {index}", index
                )
            else:
                yield _AssetFile(frame.get(key), stem, label, index)


def _parts(voxel: Json) -> Iterator[_AssetFile]:
    parts = entries(voxel, "parts")
    is_rigged = len(parts) > 1 or bool(voxel.get("rig") or voxel.get("model"))
    for position, part in enumerate(parts):
        name = find_word(part, "name")
        for key, stem, label in _PART_FILES:
            if is_rigged:
                stem, label = f"{stem}-{position}", f"{label}, {name or position}"
            yield _AssetFile(part.get(key), stem, label, position, name)
    if voxel:
        yield _AssetFile("rig.json", "rig", "Rig")
