"""How long the gallery's pages take on a slow phone, in a small cabinet and in a large one."""

import io
import json
import statistics
import tempfile
from contextlib import closing
from pathlib import Path
from random import Random

from PIL import Image
from playwright.sync_api import sync_playwright

from app.demo.roster import SAMPLE_CHECKOUT
from app.demo.runs import write_sample_runs
from app.gallery.build import EmbeddedGallery
from app.gallery.paths import case_path, model_path, run_path
from app.server import running
from models.cabinet import Cabinet
from models.catalog.ingest import ingest_catalog
from models.config.settings import Settings
from models.runs.reporting import report_run
from scripts.benchmarks.snapshot import CASES, MODELS, open_cabinet, seed_published
from tests.support.factory import Factory
from tests.support.fixtures import ANY_PORTS
from tests.support.released import read_folder
from tests.support.services.programs import CHROMIUM, CHROMIUM_ARGUMENTS
from tests.support.snapshot_changes import with_proofs
from tests.support.snapshots import sync_snapshot

PHONE = {"viewport": {"width": 390, "height": 844}, "device_scale_factor": 2, "is_mobile": True}
# Lighthouse's "slow 4G": 1.6 Mbit/s down, 150 ms a request, and a processor 4 times as slow.
NETWORK = {
    "offline": False,
    "latency": 150,
    "downloadThroughput": 200_000,
    "uploadThroughput": 93_750,
}
SLOWDOWN = 4
LISTS = {"home": "", "cases": "cases/", "models": "models/", "runs": "runs/", "data": "data/"}

_IN_VIEW_IS_LOADED = """() =>
  performance.getEntriesByName("first-contentful-paint").length &&
  !document.querySelector("tcab-voxel:not([data-ready])") &&
  [...document.images].every((image) => image.complete || image.y > innerHeight)
"""
_FIGURES = """() => ({
  first_paint_ms: performance.getEntriesByName("first-contentful-paint")[0].startTime,
  ready_ms: performance.now(),
  kilobytes: performance.getEntries().reduce((sum, it) => sum + (it.transferSize ?? 0) / 1000, 0),
})"""


def measure(runs: int = 10_000, rounds: int = 3) -> dict:
    """A page is ready once it, the pictures in view and any 3D model have loaded, with no cache."""
    with tempfile.TemporaryDirectory() as name:
        sites = {"small": _small(Path(name, "small")), "large": _large(Path(name, "large"), runs)}
        return {size: _visit(*site, rounds) for size, site in sites.items()}


def _small(folder: Path) -> tuple[Settings, dict[str, str]]:
    """The demo's published runs."""
    samples = write_sample_runs(folder / "runs")
    settings = Settings(data_dir=folder / "data", backend_checkout=SAMPLE_CHECKOUT)
    with closing(Cabinet.open(settings)) as cabinet:
        ingest_catalog(cabinet)
        factory = Factory(cabinet)
        for run in (run for run in samples.values() if run.plan.publish):
            report_run(cabinet.db, run.record, by=factory.caller("driver"))
            factory.upload(run.id, read_folder(run.folder))
            if run.plan.reviews:
                factory.review(run.id)
            factory.mark_published(run.id)
    shown = {name: run_path(samples[name].id) for name in ("game-flawless", "voxel-animation")}
    return settings, LISTS | {"board": case_path("brickline")} | shown


def _large(folder: Path, runs: int) -> tuple[Settings, dict[str, str]]:
    """The newest runs have a full-HD screenshot, and 100 events of 20 kB each."""
    words = (Path(__file__).parents[2] / "docs/architecture.md").read_text().split()
    outputs = (" ".join(Random(number).choices(words, k=3_000)) for number in range(100))
    events = "".join(json.dumps({"type": "command", "output": text}) + "\n" for text in outputs)
    with closing(open_cabinet(folder, None)) as cabinet:
        factory = Factory(cabinet)
        seed_published(factory, runs)
        for number in range(24):
            files = with_proofs({"play.png": _screenshot(number)}, **{"events.jsonl": events})
            newest = factory.published(case=CASES[number % 12], model=MODELS[number], **files)
    pages = {"board": case_path(CASES[0]), "model": model_path(MODELS[0]), "run": run_path(newest)}
    return cabinet.settings, LISTS | pages


def _screenshot(seed: int) -> bytes:
    """Coloured blocks and soft shapes, which make a PNG of about a megabyte."""
    blocks = Image.frombytes("RGB", (32, 18), Random(seed).randbytes(32 * 18 * 3))
    blocks.resize((1920, 1080), Image.Resampling.BICUBIC).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _visit(settings: Settings, pages: dict[str, str], rounds: int) -> dict:
    with (
        running(settings.model_copy(update=ANY_PORTS), workers=False) as cabinet,
        sync_playwright() as playwright,
    ):
        sync_snapshot(cabinet)
        EmbeddedGallery(cabinet).refresh()
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM.require(), args=CHROMIUM_ARGUMENTS
        )
        figures = {}
        for name, path in pages.items():
            loads = [_load(browser, cabinet.links.gallery + path) for _ in range(rounds)]
            figures[name] = {
                key: round(statistics.median(each[key] for each in loads)) for key in loads[0]
            }
        return figures


def _load(browser, url: str) -> dict:
    with browser.new_context(**PHONE, reduced_motion="reduce") as context:
        context.set_default_timeout(300_000)
        page = context.new_page()
        session = context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", NETWORK)
        session.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
        page.goto(url, wait_until="domcontentloaded")
        page.wait_for_function(_IN_VIEW_IS_LOADED, polling=50)
        return page.evaluate(_FIGURES)
