import pytest

from app.references.publishing import ReferencePublisher, select_references
from models.common.enums import Environment
from tests.support.catalog import write_version
from tests.support.standins.cloudflare import CloudflareStandIn

SITE = """
slug = "orbit"
name = "Orbit"
[build]
install = "echo installed > installed.txt"
build = "sh build.sh"
[[variant]]
slug = "base"
reference_implementation = "reference-impl/base"
[[variant]]
slug = "two-player-split-screen"
reference_implementation = "reference-impl/two"
[[variant]]
slug = "bare"
"""
BUILD = "mkdir dist && cat index.html installed.txt > dist/index.html\n"

SHEET = """
slug = "spark"
name = "Spark"
type = "asset-generation"
asset_kind = "sprite-sheet"
[canvas]
width = 4
height = 4
[tool]
binary = "{binary}"
preview = "frames/{{frame}}.png"
[output]
actions = "frames/{{frame}}.actions.json"
[[variant]]
slug = "base"
reference_implementation = "reference impl"
"""
DRAW = """
. "$TCAB_REFERENCE_DIR/palette.sh"
dot() { draw-sheet set-pixel --frame "$1" --x=$(($1 + 1)) --y 0 --color "$ink"; }
"""


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def cloudflare():
    with CloudflareStandIn(["test-cabinet-references", "test-cabinet-references-staging"]) as api:
        yield api


@pytest.fixture
def write_site(checkout):
    """Write the game `orbit`, in a folder of another name. Two of its variants have a reference."""

    def write(version="v1.2.0", *, base=BUILD, two=BUILD):
        folder = write_version(checkout, "moons", SITE, version)
        for name, script in {"base": base, "two": two}.items():
            source = folder / "reference-impl" / name
            source.mkdir(parents=True, exist_ok=True)
            (source / "index.html").write_text(f"{name} {version}\n")
            (source / "build.sh").write_text(script)
        return folder

    return write


@pytest.fixture
def write_sheet(checkout):
    """Write the sheet `spark`. In its script, `dot N` draws a red pixel in frame N."""

    def write(script, frames=(0, 1), binary="draw-sheet"):
        declared = "".join(f"[[sheet.frame]]\nindex = {index}\n" for index in frames)
        folder = write_version(checkout, "spark", SHEET.format(binary=binary) + declared)
        source = folder / "reference impl"
        source.mkdir(exist_ok=True)
        (source / "palette.sh").write_text("ink='#ff0000'\n")
        (source / "draw.sh").write_text(DRAW + script)
        return folder

    return write


@pytest.fixture
def publish(settings):
    """Publish a case's first reference in this process."""

    def publish(slug, env="local", *, changes=None, **options):
        changed = settings.model_copy(update=changes)
        publisher = ReferencePublisher(changed, Environment(env), **options)
        return publisher.publish(select_references(settings.backend_checkout, slug)[0])

    return publish
