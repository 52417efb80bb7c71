import pytest
from markupsafe import escape

from app.pages import charts, records
from app.pages.formatting import duration, moment, money, number, percent
from app.pages.markdown import render_markdown
from app.pages.views import Board, BoardEntry


@pytest.mark.parametrize(
    ("word", "value", "expected"),
    [
        (percent, 1, "100%"),
        (percent, 0.99999, "99.9%"),
        (percent, 0.00001, "0.1%"),
        (percent, 0, "0%"),
        (money, None, "Unknown"),
        (money, 0, "$0.00"),
        (money, 0.0042, "$0.0042"),
        (money, 1e-9, "<$0.0001"),
        (money, 1234.5, "$1,234.50"),
        (duration, 2.5, "2.5s"),
        (duration, 59.7, "1m 00s"),
        (duration, 3725, "1h 02m"),
        (number, 2**63 + 1, "9,223,372,036,854,775,809"),
        (number, 100.0, "100"),
        (number, 1 / 3, "0.33"),
        (number, "7", "Unknown"),
        (moment, "2026-07-01T02:00:00+05:30", "30 Jun 2026, 20:30 UTC"),
    ],
)
def test_figures_read_as_what_they_are(word, value, expected):
    assert word(value) == expected


def test_a_writeup_keeps_its_formatting_below_the_headings_of_the_page():
    html = render_markdown("# Verdict\n\n~~Bad~~ [good](https://example.com) <b>x</b>")

    assert "<h4>Verdict</h4>" in html
    assert "<s>Bad</s>" in html
    assert 'href="https://example.com" rel="noopener noreferrer nofollow ugc"' in html
    assert "&lt;b&gt;x&lt;/b&gt;" in html


@pytest.mark.parametrize(
    "text",
    [
        f"[a]: https://example.com/{'a' * 46_000}\n\n<b>" + "[a]" * 15_600,
        f'[a]: b "{"a" * 4000}"\n\n<b>' + "[a]" * 1000,
        "|<b>" * 256 + "|\n" + "|-" * 256 + "|\n" + "a\n" * 256,
    ],
    ids=["address", "title", "short rows"],
)
def test_markdown_that_would_multiply_is_shown_as_it_was_written(text):
    html = render_markdown(text)

    assert len(html) < 3 * len(text)
    assert "shown as it was written" in html
    assert escape(text) in html


def test_a_link_that_is_cited_in_every_row_of_a_table_is_formatted():
    rows = "| The ball leaves the field | [proof] |\n" * 500
    text = f"| Fault | Seen in |\n|-|-|\n{rows}\n[proof]: https://example.com/{'a' * 200}"

    assert render_markdown(text).count("<td><a href") == 500


def board_of(*figures, name="m"):
    unknown = dict.fromkeys(BoardEntry.model_fields) | {"run_count": 1, "failure_count": 0}
    entries = [
        unknown | {"model_id": f"{name}{n}", "median_cost": cost, "score": score}
        for n, (cost, score) in enumerate(figures)
    ]
    return Board(measure="SCORE", entries=entries)


def test_the_plot_places_known_costs_and_names_the_unknown():
    plot = charts.plot(board_of((4, 1), (1, 0.25), (None, 0.5), (2, None)))

    assert [(dot.x, dot.y) for dot in plot.dots] == [(100, 0), (25, 75)]
    assert plot.unpriced == ["m2"]


@pytest.mark.parametrize("cost", [0, 1e-12, 0.3, 1.7e308])
def test_any_cost_lies_inside_the_plot(cost):
    [dot] = charts.plot(board_of((cost, 1))).dots

    assert 0 <= dot.x <= 100


def test_names_on_the_plot_never_overlap():
    plot = charts.plot(board_of((1.7, 0.9), (2, 0.89), (1.4, 0.88), (4, 0.1), name="sample/m"))

    sides = {name.text: name.end > name.x for name in plot.names}
    assert sides == {"sample/m1": True, "sample/m2": False, "sample/m3": False}


def test_models_that_would_hide_each_other_share_a_dot():
    plot = charts.plot(board_of((2, 0.9), (2, 0.9), (4, 0.5), (3.95, 0.49), (4, 0.48)))

    assert [len(dot.entries) for dot in plot.dots] == [2, 3]
    assert [name.text for name in plot.names] == ["m0 and m1", "m2 and 2 others"]


def test_a_script_whose_precondition_was_unmet_neither_passes_nor_fails():
    failing = {"itemId": "serve", "ran": True, "verdicts": [{"pass": False}]}
    scripts = [failing, failing | {"preconditionUnmet": True}]

    checks = records.checks({"validation": {"debugScripts": scripts}})

    assert [check.passed for check in checks[-2:]] == [False, None]
