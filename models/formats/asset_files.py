"""Which files a record names for each kind of asset, and what they are called in public."""

from collections.abc import Iterator
from dataclasses import dataclass

from models.formats.validation import Json, entries, find_word, section


@dataclass(frozen=True)
class AssetFile:
    """`path` is as the record gives it: relative to implementation/, if it is a path at all."""

    path: object
    stem: str
    label: str
    index: int | None = None
    part: str | None = None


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


def described_files(validation: Json) -> Iterator[AssetFile]:
    yield from _frames(section(validation, "asset"))
    yield from _parts(section(validation, "voxel"))
    for kind, key, stem, label in _SINGLE_FILES:
        yield AssetFile(section(validation, kind).get(key), stem, label)
    for kind, listed, key, stem, label in _LISTED_FILES:
        for position, entry in enumerate(entries(section(validation, kind), listed)):
            title = f"{label} {find_word(entry, 'name') or position}"
            yield AssetFile(entry.get(key), f"{stem}-{position}", title, position)


def mentioned_strings(validation: Json) -> Iterator[str]:
    """Yield every string that could be an asset's path, whatever kind of asset it is."""
    pending = [value for key, value in validation.items() if key not in _NOT_ASSETS]
    for value in pending:
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending.extend(value.values() if isinstance(value, dict) else value)


def _frames(asset: Json) -> Iterator[AssetFile]:
    frames = entries(asset, "frames")
    is_sheet = len(frames) > 1 or bool(asset.get("sheet"))
    for position, frame in enumerate(frames):
        given = frame.get("index")
        index = given if type(given) is int and 0 <= given < 2**31 else position
        for key, stem, label in _FRAME_FILES:
            if is_sheet:
                yield AssetFile(frame.get(key), f"{stem}-{index}", f"{label}, frame {index}", index)
            else:
                yield AssetFile(frame.get(key), stem, label, index)


def _parts(voxel: Json) -> Iterator[AssetFile]:
    parts = entries(voxel, "parts")
    is_rigged = len(parts) > 1 or bool(voxel.get("rig") or voxel.get("model"))
    for position, part in enumerate(parts):
        name = find_word(part, "name")
        for key, stem, label in _PART_FILES:
            if is_rigged:
                stem, label = f"{stem}-{position}", f"{label}, {name or position}"
            yield AssetFile(part.get(key), stem, label, position, name)
    if voxel:
        yield AssetFile("rig.json", "rig", "Rig")
