"""A small catalog with one case of each test type."""

from pathlib import Path

# Those of `GAME`'s base variant.
VERDICT_IDS = ("serve", "bounce.top", "bounce.bottom", "bounce.side", "tally")

GAME = """
slug = "rally"
name = "Rally"
[build]
install = "true"
build = "true"

[[variant]]
slug = "base"

[[variant]]
slug = "duel"
[[variant.domain]]
id = "versus"
description = "Two players."
[[variant.review_item]]
id = "second-paddle"
title = "A second paddle"
weight = 2

[[domain]]
id = "solo"
description = "One player."

[[proof]]
id = "title"
dest = "proof/title.png"

[[review_item]]
id = "serve"
title = "The ball is served"
weight = 1

[[review_item]]
id = "bounce"
title = "The ball bounces"
weight = 1
sub_items = [
  { id = "top", title = "Top" },
  { id = "bottom", title = "Bottom" },
  { id = "side", title = "Side" },
]

[[review_item]]
id = "tally"
title = "Points are counted"
weight = 2
"""

_PLAIN = 'slug = "{slug}"\nname = "{slug}"\ntype = "{type}"\n[[variant]]\nslug = "base"\n'
_ONE_ITEM = '[[review_item]]\nid = "works"\ntitle = "It works"\nweight = 1\n'
_SPRITE = '[canvas]\nwidth = 4\nheight = 4\n[tool]\nbinary = "draw"\npreview = "canvas.png"\n'

CASE_OF_TYPE = {
    "end-to-end": "rally",
    "full-stack": "ledger",
    "adversarial": "skirmish",
    "asset-generation": "gem",
    "performance": "sieve",
}


def write_version(checkout, slug, manifest, version="v1.0.0") -> Path:
    folder = checkout / "test-cases" / slug / version
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "test-case.toml").write_text(manifest)
    return folder


def write_group(checkout, slug, cases, more="") -> Path:
    path = checkout / "test-case-groups" / slug / "test-case-group.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'slug = "{slug}"\nname = "{slug.title()}"\ncases = {cases}\n{more}')
    return path


def write_catalog(checkout) -> Path:
    """rally's `base` totals 4 over the domain `solo`; `duel` totals 6 and adds `versus`."""
    write_version(checkout, "rally", GAME)
    extras = {
        "full-stack": _ONE_ITEM,
        "adversarial": _ONE_ITEM,
        "asset-generation": _SPRITE + '[output]\nactions = "actions.json"\n',
        "performance": "",
    }
    for kind, extra in extras.items():
        slug = CASE_OF_TYPE[kind]
        write_version(checkout, slug, _PLAIN.format(slug=slug, type=kind) + extra)
    return checkout
