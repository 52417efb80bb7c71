"""The sample runs, read as the cabinet reads a driver's."""

import json
import struct
import wave

import pytest

from app.demo.roster import SAMPLE_CHECKOUT
from app.demo.runs import write_sample_runs
from models.common.enums import RunState
from models.formats.catalog import read_catalog
from models.formats.records import parse_record


def files_holding(folder, text):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)) for path in paths if text.encode() in path.read_bytes()}


def read_glb(path):
    data = path.read_bytes()
    magic, version, length, text_length = struct.unpack_from("<4sIII", data)
    assert (magic, version, length) == (b"glTF", 2, len(data))
    document, binary = json.loads(data[20 : 20 + text_length]), data[28 + text_length :]
    views = [binary[v["byteOffset"] :][: v["byteLength"]] for v in document["bufferViews"]]
    positions, normals = (list(struct.iter_unpack("<3f", view)) for view in views[:2])
    return positions, normals, list(struct.iter_unpack("<3I", views[3]))


def enclosed_volume(positions, triangles):
    total = 0
    for triangle in triangles:
        (a, b, c), (d, e, f), (g, h, i) = (positions[corner] for corner in triangle)
        total += a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return total / 6


def test_catalog_is_clean_and_every_version_has_a_run(samples):
    catalog = read_catalog(SAMPLE_CHECKOUT)

    assert catalog.problems == []
    assert {(case.slug, case.version) for case in catalog.cases} == {
        (run.plan.case, run.plan.version) for run in samples.values()
    }


def test_records_are_valid_and_cover_every_state(samples):
    records = [json.loads((run.folder / "run-record.json").read_text()) for run in samples.values()]
    assert {parse_record(record).state for record in records} == set(RunState)


def test_every_run_and_review_says_that_it_is_sample_data(samples, subtests):
    for run in samples.values():
        with subtests.test(run.plan.name):
            assert run.record["subject"]["modelId"].startswith("sample/")
            assert {"events.jsonl", "implementation/README.md"} <= files_holding(
                run.folder, "Sample"
            )
            for review in run.reviews.values():
                assert "Model-labelled sample data" in review["writeup"]


def test_planted_key_is_new_each_time_and_lies_in_source_build_and_events(samples, tmp_path):
    run = samples["game-planted-key"]
    again = write_sample_runs(tmp_path, ["game-planted-key"])["game-planted-key"]

    assert again.planted_key != run.planted_key
    assert files_holding(run.folder, run.planted_key) == {
        "events.jsonl",
        "implementation/src/assets/main.js",
        "implementation/dist/assets/main.js",
    }


@pytest.mark.parametrize("name", ["voxel-model", "voxel-animation"])
def test_each_mesh_faces_outward_and_encloses_exactly_its_voxels(samples, name):
    run = samples[name]

    for part in run.record["validation"]["voxel"]["parts"]:
        positions, normals, triangles = read_glb(run.folder / "implementation" / part["mesh"])
        assert len(normals) == len(positions)
        assert enclosed_volume(positions, triangles) == part["voxelCount"]


def test_rig_animates_its_own_joints_within_their_ranges(samples):
    rig = json.loads((samples["voxel-animation"].folder / "implementation/rig.json").read_text())
    joints = {joint["name"]: joint for joint in rig["joints"]}

    assert {joint["part"] for joint in rig["joints"]} == {part["name"] for part in rig["parts"]}
    assert [name for name in joints if joints[name]["drive"] == "caller"] == [
        "camera-yaw",
        "camera-pitch",
    ]
    for track in (track for animation in rig["animations"] for track in animation["tracks"]):
        joint = joints[track["joint"]]
        assert all(joint["min"] <= key["value"] <= joint["max"] for key in track["keyframes"])


def test_chime_is_audible_and_does_not_clip(samples):
    with wave.open(str(samples["audio"].folder / "implementation/clip.wav")) as clip:
        levels = memoryview(clip.readframes(clip.getnframes())).cast("h")
    assert 10_000 < max(levels) < 32_767
