"""One model against another: the console's page, the gallery's and `tcab compare`."""

import pytest
from playwright.sync_api import expect

from app.console.requests import URLS
from app.gallery.build import build_gallery
from models.common.enums import Rating
from tests.support.planted_scripts import SCRIPT
from tests.support.snapshot_changes import PNG, withdraw
from tests.support.snapshots import sync_snapshot
from tests.support.web import serving

# A name that every JavaScript object has.
OTHER = "constructor"


@pytest.fixture
def database():
    return "sqlite"


def read_comparison(page):
    expect(page.locator(".comparison")).to_have_count(2)
    return [" ".join(text.split()) for text in page.locator(".comparison").all_inner_texts()]


def test_every_site_shows_the_same_comparison_and_the_gallery_plays_both_games(
    factory, cabinet, served, tcab, open_page, tmp_path, check_accessible
):
    builds, out = tmp_path / "builds", tmp_path / "site"
    builds.mkdir()
    # Without the pages' policy, which would hide a lapse in escaping.
    page = open_page(bypass_csp=True)
    with serving(builds) as elsewhere, serving(tmp_path) as url:
        for name, model, failed in [
            ("worse", SCRIPT, ["tally", "serve"]),
            ("left", SCRIPT, []),
            ("right", OTHER, ["serve"]),
            ("gone", OTHER, []),
        ]:
            (builds / f"{name}.html").write_text(f"<link rel=icon href=data:,><p>{name}")
            factory.review(factory.report(name, model=model), fail=failed)
            factory.mark_published(name, playable_build=f"{elsewhere}{name}.html")
        for model, rating in ((SCRIPT, Rating.BROKEN), (OTHER, Rating.GREAT)):
            files = {"implementation/gem.png": PNG}
            factory.published(model=model, case="gem", rating=rating, files=files, validation={})
            factory.published(model=model, variant="duel")
        factory.published(model="loner", case="ledger")
        build_gallery(sync_snapshot(cabinet), out)
        withdraw(factory, "gone")
        build_gallery(sync_snapshot(cabinet), out)

        for a, b in ((OTHER, SCRIPT), (SCRIPT, OTHER)):
            page.goto(served.links.console + URLS.compare(a, b))
            in_console = read_comparison(page)
            page.goto(f"{url}site/compare/")
            page.get_by_label("Model A").select_option(a)
            page.get_by_label("Model B").select_option(b)
            assert read_comparison(page) == in_console
        finding = " ".join(tcab("compare", SCRIPT, OTHER).out.splitlines()[:2])
        assert finding.startswith("It is too close to call on the one case that both ran.")
        assert finding in in_console[0]
        assert "Points are counted Rally · base · v1.0.0 50% 2 runs 100% 1 run" in in_console[0]
        check_accessible(page)

        assert page.locator("iframe, .planted").count() == 0
        for game, name in zip(page.locator(".game").all(), ("left", "right"), strict=True):
            game.get_by_role("button", name="Play the build").click()
            expect(game.frame_locator("iframe").locator("p")).to_have_text(name)
            assert "allow-top-navigation" not in game.locator("iframe").get_attribute("sandbox")

        page.locator("[name=play]").select_option(label="gem · base · v1.0.0")
        page.reload()
        expect(page.locator(".game img")).to_have_count(2)
        page.get_by_label("Model B").select_option("loner")
        expect(page.get_by_text("They have no case in common")).to_be_visible()
        page.get_by_label("Model B").select_option(OTHER)
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.locator(".versus td").first.bounding_box()["width"] > 160
        page.get_by_role("link", name="Points are counted").click()
        rates = page.get_by_role("row", name="Points are counted").locator("td")
        expect(rates).to_have_text(["100%", "50%"])
        page.get_by_role("link", name="2 runs").click()
        expect(page.locator(".exhibit")).to_have_count(2)
        page.close()  # Before its servers, from which it may still be loading an icon.
