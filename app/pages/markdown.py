"""Turns Markdown that anybody may have written into HTML that is safe and in proportion to it.

Two constructs let a short text make a huge page. A reference link repeats its address at each use,
and a table fills its short rows with empty cells. Both have a budget that grows with the text.
"""

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

_PAGE_HEADING_LEVELS = 3
_BLOCK_TOKENS_PER_CHARACTER = 2
_LINK_CHARACTERS_PER_CHARACTER = 10
# A shorter text has the budget of one of this length.
_LEAST_CHARACTERS = 1000

_UNFORMATTED = Markup(
    '<p class="hint">This is shown as it was written, because its links or tables would make it '
    'many times as long.</p><p class="verbatim">{}</p>'
)


class _OutOfProportion(Exception):
    """The HTML would be far larger than its Markdown."""


class _BoundedTokens(list[Token]):
    """Stops the parser as soon as it has made too many blocks, before they fill the memory."""

    def __init__(self, most: int) -> None:
        self._most = most

    def append(self, token: Token) -> None:
        if len(self) >= self._most:
            raise _OutOfProportion
        super().append(token)


def _budget(state: StateCore, per_character: int) -> int:
    return per_character * max(len(state.src), _LEAST_CHARACTERS)


def _bound_blocks(state: StateCore) -> None:
    state.tokens = _BoundedTokens(_budget(state, _BLOCK_TOKENS_PER_CHARACTER))


def _bound_links(state: StateCore) -> None:
    inline = (child for token in state.tokens for child in token.children or ())
    characters = sum(len(str(value)) for token in inline for value in token.attrs.values())
    if characters > _budget(state, _LINK_CHARACTERS_PER_CHARACTER):
        raise _OutOfProportion


def _lower_headings(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + _PAGE_HEADING_LEVELS)}"


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# An image would tell its host who reads the page, so it is left as a link.
_PARSER.disable("image")
_PARSER.core.ruler.before("block", "bound_blocks", _bound_blocks)
_PARSER.core.ruler.push("bound_links", _bound_links)
_PARSER.core.ruler.push("lower_headings", _lower_headings)
_CLEANER = nh3.Cleaner(
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    set_tag_attribute_values={"pre": {"tabindex": "0"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow ugc",
)


def render_markdown(text: str) -> Markup:
    """Return HTML that cannot run or load anything."""
    try:
        return Markup(_CLEANER.clean(_PARSER.render(text)))
    except _OutOfProportion:
        return _UNFORMATTED.format(text)
