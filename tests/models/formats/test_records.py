import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from models.common import limits
from models.common.enums import RunState
from models.common.refusals import InvalidInput, TooLarge
from models.formats.records import parse_record
from models.formats.text_files import load_record
from tests.support.sample_files import RECORD, as_editors_save, record_with


def parsed(changes):
    return parse_record(record_with(changes))


def wrong_fields(changes):
    with pytest.raises(InvalidInput) as refusal:
        parsed(changes)
    fields = [detail.partition(": ")[0] for detail in refusal.value.details]
    assert fields[0] in refusal.value.message
    refusal.value.message.encode()  # Fails on a lone surrogate, as an HTTP answer would.
    return fields


def test_a_record_gives_what_lists_sort_by():
    run = parse_record(RECORD)

    assert (run.id, run.state) == ("3f2a9c10-run", RunState.COMPLETED)
    assert (run.case_slug, run.case_version, run.variant) == ("maze", "v1.0.0", "base")
    assert (run.harness, run.model_id) == ("goose", "sample/café-1")
    assert (run.finished_at - run.started_at).seconds == run.run_time_seconds == 300
    assert (run.cost, run.output_tokens, run.correct, run.fuel) == (0.25, 70, None, None)


def test_text_keeps_unknown_fields_key_order_nul_and_lone_surrogates():
    record = record_with({"zeta": {"\ud800": "a\0b 🙂 שלום"}, "alpha": 10**30})

    text = parse_record(record).text

    assert text.isascii()
    assert list(json.loads(text).items()) == list(record.items())


def test_digest_ignores_key_order_and_number_spelling_but_no_value():
    digest = parse_record(RECORD).digest

    assert parse_record(dict(reversed(RECORD.items()))).digest == digest
    assert parsed({"metrics.runTimeSeconds": 300}).digest == digest
    assert parsed({"validation.loaded": 1}).digest != digest
    assert parsed({"extra": None}).digest != digest


@pytest.mark.parametrize(
    ("word", "state"), [("Timed_Out ", RunState.TIMED_OUT), ("failed", RunState.UNRECOGNIZED)]
)
def test_states(word, state):
    assert parsed({"status.state": word}).state is state


@pytest.mark.parametrize(
    "time", ["2026-03-04T13:35:00+05:30", "2026-03-04t08:05:00z", "2026-03-04T08:05:00.000000001Z"]
)
def test_spellings_of_one_instant_agree(time):
    finished = parsed({"finishedAt": time}).finished_at

    assert (finished, finished.tzinfo) == (datetime(2026, 3, 4, 8, 5, tzinfo=UTC), UTC)


@pytest.mark.parametrize("model", ["acme/m-1.5:free", "Acme/M 1.5", "模型", "m" * 200])
def test_model_ids_are_kept_exactly(model):
    assert parsed({"subject.modelId": model}).model_id == model


def test_large_counts_are_exact_and_unknown_ones_are_none():
    assert parsed({"metrics.tokens.output": 2**63 - 1}).output_tokens == 2**63 - 1
    assert parsed({"metrics.tokens.output": 5e9}).output_tokens == 5_000_000_000
    unknown = parsed({"metrics.tokens": ..., "metrics.cost.comparable": None})
    assert (unknown.output_tokens, unknown.cost) == (None, None)


def test_only_a_correct_run_has_fuel():
    results = [
        parsed({"validation.performance": {"correct": correct, "totalFuel": 9}})
        for correct in (True, False)
    ]

    assert [(run.correct, run.fuel) for run in results] == [(True, 9), (False, None)]


def test_parts_that_are_only_shown_never_lose_a_run():
    run = parsed({"status.detail": "a\0b\ud800", "validation.proofs": 7, "environment.os": []})

    assert json.loads(run.text)["status"]["detail"] == "a\0b\ud800"


WRONG_VALUES = {
    "id": ["../x", "a/b", "-rf", ".x", "a..b", "a.lock", "a.", "HEAD", "a b", "a\n", "x" * 129, 7],
    "startedAt": ["2026-03-04T08:00:00", "2026-03-04", "soon", 1, "0001-01-01T00:00:00+05:30"],
    "subject.modelId": ["", " ", "a\0", "a\nb", "\ud800", "m" * 257, None, ...],
    "metrics.cost.comparable": [float("nan"), float("inf"), -0.01, "1", True, 1e308],
    "metrics.cost.actual": [-1],
    "metrics.tokens.output": [2**63, 1.5, -1, False, 10**400],
    "validation.performance.correct": ["true"],
    "status": ["completed", ...],
    "links": [...],
}


@pytest.mark.parametrize(
    ("field", "value"),
    [(field, value) for field, values in WRONG_VALUES.items() for value in values],
    ids=lambda value: ascii(value)[:40],
)
def test_a_wrong_value_is_refused_by_its_path(field, value):
    assert set(wrong_fields({field: value})) == {field}


def test_every_wrong_field_is_named_at_once():
    changes = {"id": "", "status.state": ..., "extra": [{"\ud800": float("-inf")}]}

    assert wrong_fields(changes) == ["extra[0]['\\ud800']", "id", "status.state"]


def test_a_record_must_be_an_object():
    with pytest.raises(InvalidInput, match="must be a JSON object"):
        parse_record([RECORD])


def test_size_and_nesting_are_limited():
    nested = []
    for _ in range(5000):
        nested = [nested]

    with pytest.raises(TooLarge, match="nested"):
        parsed({"extra": nested})
    with pytest.raises(TooLarge, match="nested"):
        load_record(b"[" * 100_000, "run-record.json")
    with pytest.raises(TooLarge, match="larger"):
        parsed({"extra": "x" * limits.RECORD_BYTES})


@as_editors_save
def test_a_record_file_loads_however_it_was_saved(save):
    text = json.dumps(RECORD, indent=2, ensure_ascii=False)

    assert load_record(save(text), "run-record.json") == RECORD


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "r.json:1: the file is empty"),
        (b'{\n"a": 1,\n"b":', "r.json:3: the JSON is cut short"),
        (b'{\n"a": 1,}', "r.json:2: not valid JSON: remove the comma"),
        (b"{\n// why\n}", "r.json:2: not valid JSON: remove this comment"),
        ("{\n“a”: 1}".encode(), "r.json:2: not valid JSON at '“a”: 1}'"),
        (b'{\n"a": "caf\xe9"}', "r.json:2: this is not UTF-8"),
        (b'{"id": "a", "id": "b"}', "r.json: the key 'id' is given twice"),
        (b'{"cost": {"actual": 1e999}}', "r.json: cost.actual: must be a finite number"),
        (b"[]", "r.json: must hold one JSON object"),
    ],
)
def test_a_damaged_record_file_is_refused_with_its_place(data, message):
    with pytest.raises(InvalidInput) as refusal:
        load_record(data, "r.json")

    assert refusal.value.message.startswith(message)


def test_the_readers_that_the_cli_uses_do_not_import_pydantic():
    script = "import sys, models.formats.text_files, models.formats.writeups; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "models.formats.writeups" in modules
    assert "pydantic" not in modules
