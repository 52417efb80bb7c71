import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.common.enums import CaseType, Outcome
from models.formats.builds import find_build_root
from models.formats.media import Media, find_media, list_media
from models.formats.media_types import media_type
from models.formats.validation import automated_verdicts
from models.rules.checklists import Verdict


def listed(validation, *files, **options):
    return list_media({"validation": validation}, [f"implementation/{f}" for f in files], **options)


def names(media):
    return {entry.name: entry.path.removeprefix("implementation/") for entry in media}


def test_a_proof_is_named_by_its_id_and_listed_only_if_it_exists():
    proofs = [
        {"id": "title", "name": "Title menu", "dest": "./proof/écran 1.PNG"},
        {"id": "rally", "dest": "proof/rally.webm", "present": True},
    ]

    assert listed({"proofs": proofs}, "proof/écran 1.PNG") == [
        Media(
            "proof", "title.png", "implementation/proof/écran 1.PNG", "image", "Title menu", "title"
        )
    ]


@pytest.mark.parametrize("dest", ["../raw.jsonl", "a/../../raw.jsonl", ".git/config", "/a.png"])
def test_a_record_cannot_reach_outside_the_implementation(dest):
    paths = ["raw.jsonl", "implementation/.git/config", "implementation/a.png"]
    validation = {"proofs": [{"id": "p", "dest": dest}], "audio": {"clip": dest}}

    assert list_media({"validation": validation}, paths) == []


def test_names_are_single_segments_and_never_collide():
    proofs = [{"id": "../a", "dest": "1.png"}, {"id": ".._a", "dest": "2.png"}] * 2

    assert names(listed({"proofs": proofs}, "1.png", "2.png")) == {
        "_._a.png": "1.png",
        "_._a~2.png": "2.png",
    }


def test_a_scripts_output_belongs_to_its_verdict():
    script = {"itemId": "deal", "subItemId": "a__b", "outputs": [{"id": "turn", "name": "A turn"}]}

    [clip] = listed({"debugScripts": [script]}, ".tcab/validation/deal.a__b__turn.webm")

    assert (clip.group, clip.name) == ("validation", "deal.a__b__turn.webm")
    assert (clip.kind, clip.label, clip.verdict_id) == ("video", "A turn", "deal.a__b")


FRAME = {"index": 2, "regeneratedImage": "r.png", "previewImage": "p.png", "actionsLog": "a.json"}
PARTS = [{"name": "empty", "mesh": None}, {"name": "leg", "mesh": "meshes/leg.glb"}]


@pytest.mark.parametrize(
    ("validation", "expected"),
    [
        (
            {"asset": {"frames": [FRAME]}},
            {"regenerated.png": "r.png", "preview.png": "p.png", "actions.json": "a.json"},
        ),
        (
            {"asset": {"frames": [FRAME], "sheet": {"frames": [2]}}},
            {"regenerated-2.png": "r.png", "preview-2.png": "p.png", "actions-2.json": "a.json"},
        ),
        ({"voxel": {"parts": [{"mesh": "mesh.glb"}]}}, {"mesh.glb": "mesh.glb"}),
        ({"voxel": {"parts": PARTS}}, {"mesh-1.glb": "meshes/leg.glb", "rig.json": "rig.json"}),
        (
            {"adversarial": {"replayJson": "a.json", "replays": [{"replayJson": "b.json"}]}},
            {"replay.json": "a.json", "replay-0.json": "b.json"},
        ),
        (
            {"performance": {"cases": [0, {"scenarioJson": "s.json"}]}},
            {"scenario-1.json": "s.json"},
        ),
        (
            {"particle": {"system": "fx.json", "preview": "fx.gif"}},
            {"system.json": "fx.json", "preview.gif": "fx.gif"},
        ),
        (
            {"audio": {"clip": "a.wav", "midi": "a.mid"}},
            {"clip.wav": "a.wav", "score.mid": "a.mid"},
        ),
        ({"ui": {"elements": [{"image": "ok.png"}]}}, {"element-0.png": "ok.png"}),
        ({"material": {"maps": [{"image": "n.png"}]}}, {"map-0.png": "n.png"}),
        ({"font": {"faces": [{"file": "made/a.ttf"}]}}, {"made-a.ttf": "made/a.ttf"}),
    ],
)
def test_each_kind_of_asset_has_its_logical_names(validation, expected):
    assert (
        names(
            listed(validation, *expected.values(), "stray.png", test_type=CaseType.ASSET_GENERATION)
        )
        == expected
    )


def test_a_mesh_names_its_part_and_answers_with_or_without_position_zero():
    media = listed({"voxel": {"parts": PARTS[::-1]}}, "meshes/leg.glb")

    mesh = find_media(media, "asset", "mesh.glb")

    assert (mesh.name, mesh.kind, mesh.index, mesh.part) == ("mesh-0.glb", "model", 0, "leg")
    assert find_media(media, "asset", "mesh-1.glb") is None
    assert find_media(media, "proof", "mesh-0.glb") is None


def test_an_undescribed_asset_run_shows_what_it_made_but_not_what_it_was_given():
    made = ["frames/0.png", "frames/0.actions.json"]
    files = [*made, "reference/mock.png", "node_modules/a/b.png", ".cache/c.png", "package.json"]
    record = {"subject": {"testType": "asset-generation"}}

    media = list_media(record, [f"implementation/{file}" for file in files])

    assert names(media) == dict(zip(["frames-0.png", "frames-0.actions.json"], made, strict=True))
    assert listed({}, *files) == []


KEYS = (
    "proofs asset frames voxel parts debugScripts itemId verdicts outputs id dest mesh name index"
)
junk = st.recursive(
    st.sampled_from([None, True, -1, 2.5, "", "a.png", "\0\ud800/", [], {}]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(junk)
def test_malformed_validation_gives_only_existing_files_under_storable_names(value):
    entry = dict.fromkeys(KEYS.split(), value) | {"dest": "a.png", "mesh": "a.png", "ran": True}
    validation = {"proofs": [entry, value], "voxel": {"parts": [entry]}, "asset": value}
    validation["debugScripts"] = [entry, value]

    media = listed(validation, "a.png", test_type=CaseType.ASSET_GENERATION)

    assert {entry.path for entry in media} == {"implementation/a.png"}
    assert all((entry.name + entry.label).isprintable() for entry in media)
    assert automated_verdicts({"validation": validation}) == []


def test_scripts_that_ran_give_verdicts_and_a_failure_decides():
    def script(item, *passes, named=None, **more):
        verdicts = [{"id": named or item, "pass": passed} for passed in passes]
        return {"itemId": item, "ran": True, "verdicts": verdicts, **more}

    scripts = [
        script("a", True, named="b", subItemId="b"),
        script("c", True, False, True),
        script("d", False, ran=False),
        script("e", False, preconditionUnmet=True),
        script("f", "yes"),
    ]

    assert automated_verdicts({"validation": {"debugScripts": scripts}}) == [
        Verdict("a.b", Outcome.PASS),
        Verdict("c", Outcome.FAIL),
    ]


def test_the_build_is_the_first_of_dist_build_and_out():
    paths = ["implementation/out/a", "implementation/build/a", "implementation/dist.zip", "dist/a"]

    assert find_build_root(paths) == "implementation/build"
    assert find_build_root(paths[2:]) is None


def test_media_types_that_browsers_insist_on():
    expected = {
        "a.wasm": "application/wasm",
        "a.MJS": "text/javascript",
        "a.css": "text/css",
        "a.svg": "image/svg+xml",
        "a.js.map": "application/json",
        "a.woff2": "font/woff2",
        "a.js.gz": "application/gzip",
        "LICENSE": "application/octet-stream",
    }

    assert {name: media_type(name) for name in expected} == expected
