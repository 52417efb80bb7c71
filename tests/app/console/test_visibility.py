import re
from datetime import timedelta

import pytest

from models.common.clock import now
from models.publishing import progress, requests
from models.publishing.reconciliation import note_reference_troubles
from models.runs import dismissal
from tests.support.markup import Page

pytestmark = pytest.mark.slow

HIDDEN = re.compile(r"It is (private|withdrawn)|\b(Private|Withdrawn)\b")


def withdraw(factory):
    requests.request_withdrawal(factory.db, factory.published("one"), "A key.", by=factory.caller())


def withdraw_and_dismiss(factory):
    withdraw(factory)
    dismissal.dismiss_run(factory.db, "one", None, by=factory.caller())


def fail_halfway(factory):
    lease = factory.claim(factory.request_publish(factory.report("one", state="timed_out")))
    factory.mark_surface("one", "repository", "public")
    progress.fail_task(factory.db, lease, "Pages answered 403.")


def restore(factory):
    factory.mark_surface(factory.report("one"), "repository", "untracked")


def shown(get, path):
    """The page's text, without the filter that offers every visibility."""
    return re.sub("Visibility Any .*? Status Any", "", Page(get(path)).text)


@pytest.mark.parametrize(
    ("arrange", "visibility", "button"),
    [
        (withdraw, "Being removed", "Try again now"),
        (withdraw_and_dismiss, "Being removed", "Try again now"),
        (fail_halfway, "Being removed", "Withdraw"),
        (restore, "Untracked", "Withdraw"),
    ],
)
def test_no_page_calls_a_run_hidden_that_a_host_may_have(get, factory, arrange, visibility, button):
    arrange(factory)

    pages = [shown(get, path) for path in ("/runs/one", "/runs/one/release", "/", "/surfaces")]

    assert [visibility in text for text in pages] == [True] * 4
    assert [HIDDEN.findall(text) for text in pages] == [[]] * 4
    assert button in get("/runs/one").text.partition('id="publishing"')[2].partition("</section")[0]


def test_a_run_being_removed_shows_what_is_left_and_why_until_it_is_gone(get, factory):
    withdraw(factory)
    error = "GitHub said \x1b[31m401\x1b[0m. Run `tcab doctor` <b>now</b>."
    factory.mark_surface("one", "repository", "removing", name="tcab-one", stuck=True, error=error)

    stuck = get("/runs/one/release")
    factory.mark_removed("one")

    said = "Removal stuck The repository tcab-one GitHub said 401. Run tcab doctor <b>now</b>."
    assert said in Page(stuck).text
    assert "<code>tcab doctor</code>" in stuck.text
    assert "It is withdrawn" in Page(get("/runs/one/release")).text
    assert "Nothing is unsettled" in Page(get("/surfaces")).text


@pytest.mark.parametrize(
    ("state", "columns", "said"),
    [
        ("removing", {}, "Being removed The build"),
        ("removing", {"changed_at": now() - timedelta(hours=1)}, "Removal stuck The build"),
        ("missing", {}, "Missing at the host The build"),
        ("public", {"error": "Pages is down."}, "Renewal failing The build Pages is down."),
    ],
)
def test_the_worklist_says_how_a_surface_is_unsettled(get, factory, state, columns, said):
    factory.mark_surface(factory.published(), "build", state, **columns)

    text = Page(get("/surfaces")).text

    assert said in text
    assert "Unsettled at hosts 1" in text
    assert "Try again now" not in text, "It would withdraw a published run with no warning."
    assert get("/surfaces", by="reviewer").status_code == 403


def test_failed_publications_hold_what_is_taken_back_until_it_is_withdrawn(get, factory):
    fail_halfway(factory)
    assert "Being removed Failed" in shown(get, "/?list=failed")

    requests.request_withdrawal(factory.db, "one", "Given up.", by=factory.caller())

    assert "No publication has failed" in shown(get, "/?list=failed")
    assert "No failure is waiting" in shown(get, "/failures")


def test_a_harness_error_is_shown_without_its_terminal_codes(get, factory):
    factory.report("one", state="harness_error", detail="\x1b[1;31mError:\x1b[0m no token")

    assert "Error: no token" in Page(get("/failures")).text
    assert "Error: no token" in Page(get("/runs/one")).text


def test_a_reference_on_the_worklist_is_not_linked_as_a_run(get, factory):
    note_reference_troubles(factory.db, {"reference rally v1.0.0 base": "It is gone."})

    page = get("/surfaces")

    assert "reference build" in Page(page).text
    assert "/runs/reference" not in page.text
