import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_each_rule_names_a_test_that_exists():
    lines = (DOCS / "rules.md").read_text(encoding="utf-8").splitlines()
    rows = [line for line in lines if line.startswith("| ") and line != "| Rule | Test |"]

    def names_a_test(row):
        named = re.search(r"\[`(test_\w+)`\]\((.+)\) \|$", row)
        return named and f"\ndef {named[1]}(" in (DOCS / named[2]).read_text(encoding="utf-8")

    assert rows
    assert [row for row in rows if not names_a_test(row)] == []
