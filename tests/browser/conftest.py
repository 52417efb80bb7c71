"""Chromium, and pages that fail their test on a console error or an outside request."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser.watching import Watcher
from tests.support.services.programs import CHROMIUM_ARGUMENTS

SERIOUS_FINDINGS = """async () => {
  const { violations } = await axe.run({ iframes: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}"""


# Playwright's event loop occupies the thread, so it has to end before other packages' tests.
@pytest.fixture(scope="package")
def browser(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)
        yield browser
        browser.close()


@pytest.fixture
def watcher():
    """A test that means to cause an error takes it with `watcher.take()`."""
    watcher = Watcher()
    yield watcher
    assert watcher.take() == []


@pytest.fixture
def open_page(browser, watcher):
    """`open_page(**context_options)` is a page with cookies and storage of its own."""
    contexts = []

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        context.set_default_timeout(20_000)
        watcher.watch(context)
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def check_accessible(axe_source):
    """`check_accessible(page)` fails on a serious or critical axe finding."""

    def check(page):
        page.evaluate(axe_source)
        assert page.evaluate(SERIOUS_FINDINGS) == [], page.url

    return check
