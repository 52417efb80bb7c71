"""Renders the templates that the console and the gallery share."""

import html
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from pydantic.alias_generators import to_snake

from app.pages import charts, formatting, records, viewers
from app.pages.markdown import render_markdown
from models.common.clock import now
from models.common.refusals import replace_unstorable
from models.rules.publishing import STATISTIC_ONLY, STUCK_AFTER

TEMPLATES_DIR = Path(__file__).parents[1] / "templates"

_snake_name = cache(to_snake)


def render(template: str, **context: object) -> str:
    """Return the page's HTML. A NUL or a lone surrogate from a record is shown as U+FFFD.

    Shared templates link through `urls`: the console's `ConsoleUrls` or a gallery's `RelativeUrls`.
    """
    return replace_unstorable(_environment().get_template(template).render(**context))


class _Environment(Environment):
    """Lets a template read `modelId` alike from an answer of the API and from a view model."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        name = _snake_name(attribute)
        return super().getattr(obj, name if hasattr(obj, name) else attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        # Filters such as `selectattr` come this way.
        is_field = isinstance(argument, str) and not isinstance(obj, dict)
        return self.getattr(obj, argument) if is_field else super().getitem(obj, argument)


@cache
def _environment() -> Environment:
    environment = _Environment(
        loader=FileSystemLoader(TEMPLATES_DIR),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(formatting.FILTERS, markdown=render_markdown, message=render_message)
    environment.tests["statistic_only"] = lambda state: state.lower() in STATISTIC_ONLY
    environment.tests["sample"] = lambda model_id: model_id.startswith("sample/")
    environment.tests["stuck"] = _is_stuck
    environment.globals.update(viewers.GLOBALS, charts=charts, records=records)
    return environment


def _is_stuck(removal: dict[str, Any]) -> bool:
    """Only a worker sets `stuck`, so a removal that none has tried is judged by its age."""
    return removal["stuck"] or now() > datetime.fromisoformat(removal["changedAt"]) + STUCK_AFTER


def render_message(text: str) -> Markup:
    """Turn an error or a refusal into HTML, with what it has between backticks shown as code."""
    escaped = html.escape(formatting.without_ansi(text))
    return Markup(re.sub("`([^`\n]+)`", r"<code>\1</code>", escaped))
