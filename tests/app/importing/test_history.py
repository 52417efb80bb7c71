"""A whole history is imported, amended and aliased, and its snapshot verifies after each step."""

import json
from itertools import product

import pytest

from app.gallery.build import build_gallery
from models.common.enums import RunState
from models.rules.publishing import PUBLISHABLE_STATES
from tests.support.catalog import CASE_OF_TYPE
from tests.support.original_snapshot import make_document, make_review, write_original
from tests.support.runs import write_run_folder
from tests.support.snapshots import sync_snapshot

MODELS = ("acme/m-1", "openrouter/acme/m-1", "acme/m-1 ")
JUDGEMENTS = {
    "rally": {"fail": ["serve"]},
    "ledger": {"domain": "overall", "points": ["works"]},
    "skirmish": {"domain": "overall", "points": ["works"]},
    "gem": {"domain": "overall", "points": []},
}


def history():
    for number, (case, state) in enumerate(product(CASE_OF_TYPE.values(), RunState)):
        is_reviewed = state is RunState.COMPLETED and case in JUDGEMENTS
        yield make_document(
            f"{case}-{state}",
            case=case,
            state=state,
            model=MODELS[number % len(MODELS)],
            validation={"performance": {"correct": True, "totalFuel": 7}}
            if case == "sieve"
            else {},
            reviews=[make_review(name, **JUDGEMENTS[case]) for name in "AB" if is_reviewed],
        )
    yield make_document("mistyped", model="acme/m-l", cost=500)


@pytest.mark.slow
def test_a_history_is_imported_amended_and_aliased(tcab, api, cabinet, checkout, tmp_path):
    def verified_rings():
        snapshot = sync_snapshot(cabinet)
        assert tcab("verify", cabinet.public.root, "--json").json["runs"] == published
        rings = {ring.model_id: ring.run_count for ring in snapshot.models()}
        assert [model["id"] for model in api.data("{ models { id } }")["models"]] == list(rings)
        return rings

    documents = list(history())
    published = len(CASE_OF_TYPE) * len(PUBLISHABLE_STATES) + 1
    source = write_original(tmp_path / "original", documents)

    result = tcab("import", source, "--json", status=1).json

    assert [each for each in result["refused"] if each["code"] != "NEVER_PUBLISHABLE"] == []
    assert (result["imported"], len(result["refused"])) == (published, len(documents) - published)
    imported = verified_rings()
    assert list(imported) == ["acme/m-1", "acme/m-l", "openrouter/acme/m-1"]

    corrected = tmp_path / "corrected.json"
    corrected.write_text(json.dumps(make_document("mistyped", model=MODELS[1])["record"]))
    assert "Amended mistyped." in tcab("amend", corrected, "--reason", "An <l> for a 1.").out

    assert verified_rings() == {MODELS[0]: imported[MODELS[0]], MODELS[1]: imported[MODELS[1]] + 1}
    assert "Nothing changed" in tcab("amend", corrected, "--reason", "Again.").out
    assert tcab("import", source, "--json", status=1).json["unchanged"] == published
    assert (
        "the amended one stays"
        in tcab("report", write_run_folder(tmp_path, documents[-1]["record"])).err
    )

    aliases = f'[[model]]\nid = "{MODELS[0]}"\nname = "M-1"\naliases = ["{MODELS[1]}"]\n'
    (checkout / "models.toml").write_text(aliases)
    tcab("ingest")

    assert verified_rings() == {MODELS[0]: published}
    build_gallery(sync_snapshot(cabinet), tmp_path / "gallery")
    assert "An &lt;l&gt; for a 1." in (tmp_path / "gallery/runs/mistyped/index.html").read_text()
