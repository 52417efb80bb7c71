"""The examples in docs/formats.md fit each other, as a reader who copies them expects."""

import re

from tests.support.services.programs import PROJECT


def test_example_writeup_reviews_a_run_of_the_example_case(tcab, factory, checkout, working_dir):
    page = (PROJECT / "docs/formats.md").read_text(encoding="utf-8")
    _, writeup, manifest, variant, errata, *_ = re.findall(r"(?s)```\w*\n(.*?)```", page)
    version = checkout / "test-cases/games/maze/v1.0.0"
    (version / "variants").mkdir(parents=True)
    files = {"test-case.toml": manifest, "variants/base.toml": variant, "errata.toml": errata}
    for name, text in files.items():
        (version / name).write_text(text)
    (working_dir / "writeup.md").write_text(writeup)
    tcab("ingest")
    factory.report("run-1", case="maze")

    assert tcab("review", "run-1", "--json").json["score"] == 0.8
