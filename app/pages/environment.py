"""The Jinja environment that the console and the gallery share."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from app import viewers
from app.pages import charts, records, wording
from app.pages.prose import render_markdown
from app.pages.urls import Urls
from models.rules.text import made_storable

TEMPLATES_DIR = Path(__file__).parents[1] / "templates"


def render(template: str, *, urls: Urls, **context: object) -> str:
    """The page, always encodable: a record's NUL or lone surrogate is shown as U+FFFD."""
    return made_storable(_environment().get_template(template).render(urls=urls, **context))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES_DIR),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(wording.FILTERS, markdown=render_markdown)
    environment.tests["sample"] = lambda model_id: model_id.startswith("sample/")
    environment.globals.update(viewers.GLOBALS, charts=charts, records=records)
    return environment
