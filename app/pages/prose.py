"""Markdown that anybody may have written, as HTML that can neither run nor load anything."""

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

# An image would tell its host who reads the page, so it is left as a link.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable("image")
_CLEANER = nh3.Cleaner(
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow ugc",
)
_PAGE_HEADING_LEVELS = 3


def render_markdown(text: str) -> Markup:
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + _PAGE_HEADING_LEVELS)}"
    return Markup(_CLEANER.clean(_PARSER.renderer.render(tokens, _PARSER.options, {})))
