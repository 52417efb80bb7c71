"""A page that holds only a viewer, and the makings of a rig."""

import json
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader

from app.gallery.site import APP_DIR
from app.pages import viewers
from app.pages.views import Media
from models.common.enums import CaseType
from models.formats.media import list_media

# It has no policy, so a request that the viewer should not make would be seen.
_PAGE = """{% import "viewers/viewers.html" as viewers %}<!doctype html>
<link rel="icon" href="data:,">{{ viewers.head("static/") }}
{{ viewers.asset(media, record, none) }}"""


def write_page(folder, files=None, validation=None):
    """Show an asset run that has these files in `implementation/`."""
    tree = {f"implementation/{name}": data for name, data in (files or {}).items()}
    (folder / "implementation").mkdir()
    for path, data in tree.items():
        (folder / path).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    (folder / "static").symlink_to(APP_DIR / "static")
    record = {"validation": validation}
    listed = list_media(record, tree, CaseType.ASSET_GENERATION)
    media = [Media(**vars(each), url=quote(each.path)) for each in listed]
    environment = Environment(loader=FileSystemLoader(APP_DIR / "templates"), autoescape=True)
    environment.globals.update(viewers.GLOBALS)
    page = environment.from_string(_PAGE).render(media=media, record=record)
    (folder / "index.html").write_text(page)


def joint(name="j", **fields):
    usual = {"part": "body", "kind": "rotation", "axis": "y", "pivot": [0, 0, 0], "drive": "auto"}
    return {"name": name, "min": -10, "max": 10, "rest": 0, **usual, **fields}


def key(time_ms, value, interp="linear", **handles):
    return {"tMs": time_ms, "value": value, "interp": interp, **handles}
