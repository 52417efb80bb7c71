import json

import pytest

from tests.support.browser.steps import press_button, sign_in
from tests.support.planted_scripts import plant_scripts
from tests.support.runs import GAME_FILES
from tests.support.workers import wait_until

# Each attempt gives what it got hold of, or "refused".
HOSTILE_SCRIPT = """
const post = (query, mode) => fetch(`${CONSOLE}/graphql`, {
  method: "POST", mode, credentials: "include", body: JSON.stringify({ query }),
});
const mutation = 'mutation { dismissRun(runId: "hostile") { id } }';
const attempts = {
  cookie: () => parent.document.cookie,
  storage: () => parent.localStorage.length,
  answer: async () => (await post("{ viewer { username } }", "cors")).text(),
  page: async () => (await fetch(`${CONSOLE}/accounts`, { credentials: "include" })).text(),
  mutation: async () => (await post(mutation, "no-cors")).type,
  signOut: async () => (await fetch(`${CONSOLE}/sign-out`, {
    method: "POST", mode: "no-cors", credentials: "include",
  })).type,
  navigation: () => (top.location = "/elsewhere"),
  popup: () => open("/elsewhere").name,
};
onclick = async () => {
  onclick = null;
  const got = { ownCookies: document.cookie };
  for (const [name, attempt] of Object.entries(attempts)) {
    got[name] = await Promise.resolve().then(attempt).catch(() => "refused");
  }
  window.got = got;
};
"""


@pytest.fixture
def database():
    return "sqlite"


def test_planted_scripts_stay_inert(page, open_page, served, factory, watcher, subtests):
    # The console's policy is switched off here, so that escaping alone has to hold.
    bare = open_page(bypass_csp=True)
    console = sign_in(bare, served, factory.token())
    for path in plant_scripts(factory):
        with subtests.test(path):
            assert bare.goto(console + path).ok
            assert bare.evaluate("[window.ran, document.querySelector('.planted')]") == [None, None]
    assert watcher.take() == []

    page.goto(f"{console}/runs/planted")
    assert page.goto(page.locator('img[src$=".svg"][src*="proof"]').get_attribute("src")).ok
    assert page.evaluate("[document.querySelectorAll('script').length, window.ran]") == [1, None]
    assert all("sandboxed" in fault for fault in watcher.take())


def test_a_hostile_build_gets_nothing_of_the_console(page, served, factory, watcher):
    console = sign_in(page, served, factory.token())
    script = f"const CONSOLE = {json.dumps(console)};{HOSTILE_SCRIPT}"
    factory.report("hostile", files=GAME_FILES | {"implementation/dist/assets/game.js": script})
    page.goto(f"{console}/runs/hostile")
    press_button(page, "Play the build")
    build = page.locator("iframe").element_handle().content_frame()
    build.wait_for_function("window.onclick")

    # A click that comes before the frame's first paint does not reach it.
    wait_until(lambda: page.locator("iframe").click() or build.evaluate("!onclick"))
    got = build.wait_for_function("window.got").json_value()

    refused = ("cookie", "storage", "answer", "page", "navigation", "popup")
    assert {name: got[name] for name in refused} == dict.fromkeys(refused, "refused")
    assert got["ownCookies"] == ""
    assert {got["mutation"], got["signOut"]} <= {"opaque", "refused"}
    assert not factory.run("hostile").dismissed
    assert page.url == f"{console}/runs/hostile"
    page.reload()
    assert page.get_by_role("button", name="Signed in as operator").is_visible()
    assert all(fault.startswith("console:") for fault in watcher.take())
