"""The rig mathematics, against values worked out by hand."""

from math import pi

import pytest

from tests.support.browser.viewer_pages import joint, key, write_page
from tests.support.web import serving

POSE = """async ([json, values, part, point]) => {
  const { Vector3 } = await import("three");
  const { readRig } = await import("./static/viewers/rig-file.js");
  const { jointValues, partMatrices } = await import("./static/viewers/rig.js");
  const rig = readRig(json);
  const worlds = partMatrices(rig, jointValues(rig, null, 0, new Map(Object.entries(values))));
  return new Vector3(...point).applyMatrix4(worlds.get(part)).toArray();
}"""
VALUES = """async ([json, times, held]) => {
  const { readRig } = await import("./static/viewers/rig-file.js");
  const { jointValues } = await import("./static/viewers/rig.js");
  const rig = readRig(json);
  const callers = new Map(Object.entries(held));
  const [first] = rig.animations;
  return times.map((time) => Object.fromEntries(jointValues(rig, first, time, callers)));
}"""
FAULT = """async (json) => {
  const { readRig } = await import("./static/viewers/rig-file.js");
  try { readRig(json); } catch (error) { return error.message; }
}"""
QUARTER = pi / 2
BODY = [{"name": "body", "pivot": [50, 60, 70]}]


@pytest.fixture(scope="module")
def rig_page(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    write_page(folder)
    with serving(folder) as url, browser.new_page() as page:
        page.goto(url)
        yield page


def animation(keys, *, looping=False, name="j", **more):
    tracks = [{"joint": name, "keyframes": keys}]
    return {"name": name, "periodMs": 1000, "looping": looping, "tracks": tracks, **more}


@pytest.mark.parametrize(
    ("joints", "point", "expected"),
    [
        pytest.param([], [1, 2, 3], [1, 2, 3], id="a part's pivot moves nothing"),
        pytest.param([joint(axis="x", rest=QUARTER)], [0, 0, 1], [0, 1, 0], id="x lifts the nose"),
        pytest.param([joint(axis="y", rest=QUARTER)], [0, 0, 1], [1, 0, 0], id="y is right-handed"),
        pytest.param([joint(axis="z", rest=QUARTER)], [1, 0, 0], [0, 1, 0], id="z is right-handed"),
        pytest.param([joint(rest=QUARTER, pivot=[2, 0, 3])], [2, 5, 4], [3, 5, 3], id="pivot"),
        pytest.param(
            [joint(kind="translation", axis="x", rest=4, pivot=[9, 9, 9])],
            [1, 1, 1],
            [5, 1, 1],
            id="a slide along x is not negated",
        ),
        pytest.param(
            [joint(rest=QUARTER, offset=[0, 0, 10])], [0, 0, 1], [1, 0, 10], id="offset comes last"
        ),
        pytest.param(
            [joint(orient=[QUARTER, QUARTER, QUARTER])],
            [1, 2, 3],
            # x: (1, 3, -2); then y: (-2, 3, -1); then z.
            [-3, -2, -1],
            id="orient is x, then y, then z",
        ),
        pytest.param(
            [joint(rest=QUARTER, orient=[0, 0, QUARTER], pivot=[1, 1, 1])],
            [1, 1, 2],
            [1, 2, 1],
            id="orient follows the motion, about the pivot",
        ),
        pytest.param(
            [joint(kind="translation", axis="z", rest=2, orient=[0, QUARTER, 0], pivot=[1, 0, 0])],
            [1, 0, 0],
            [3, 0, 0],
            id="orient turns a slide",
        ),
        pytest.param(
            [joint(rest=QUARTER), joint("k", kind="translation", axis="z", rest=2)],
            [0, 0, 0],
            [2, 0, 0],
            id="joints multiply in order",
        ),
        pytest.param(
            [joint(kind="translation", rest=9, max=3)], [0, 0, 0], [0, 3, 0], id="rest is clamped"
        ),
    ],
)
def test_a_joint_moves_a_point(rig_page, joints, point, expected):
    rig = {"parts": BODY, "joints": joints}

    assert rig_page.evaluate(POSE, [rig, {}, "body", point]) == pytest.approx(expected, abs=1e-9)


def test_a_child_moves_within_its_parent_in_any_order_of_parts(rig_page):
    rig = {
        "parts": [{"name": "__proto__", "parent": "body"}, *BODY],
        "joints": [joint("pitch", part="__proto__", axis="x", pivot=[0, 0, 2]), joint("yaw")],
    }

    moved = rig_page.evaluate(
        POSE, [rig, {"pitch": QUARTER, "yaw": QUARTER}, "__proto__", [0, 0, 3]]
    )

    assert moved == pytest.approx([2, 1, 0], abs=1e-9)


# A Bézier at its middle is (a + 3b + 3c + d) / 8, and at a quarter (27a + 27b + 9c + d) / 64.
@pytest.mark.parametrize(
    ("keys", "looping", "expected"),
    [
        pytest.param(
            [key(0, 1, "constant"), key(500, 5), key(1000, 7)],
            False,
            {0: 1, 499: 1, 500: 5, 750: 6},
            id="interp governs the segment after its key",
        ),
        pytest.param(
            [key(800, 8), key(200, 2)],
            False,
            {0: 2, 350: 3.5, 900: 8, 1350: 8},
            id="the ends hold",
        ),
        pytest.param(
            [key(200, 2), key(800, 8)],
            True,
            {900: 6.5, 1000: 5, 100: 3.5, 2350: 3.5, -650: 3.5},
            id="a loop runs from its last key to its first",
        ),
        pytest.param(
            [key(200, 2), key(800, 8, "constant")], True, {100: 8, 900: 8}, id="a constant seam"
        ),
        pytest.param([key(0, 0), key(1000, 8)], True, {875: 7, 1000: 0}, id="a full turn"),
        pytest.param([key(300, 4, "bezier")], True, {0: 4, 700: 4}, id="one key"),
        pytest.param([key(0, 0, "ease-in"), key(1000, 8)], False, {657.5: 4}, id="ease-in"),
        pytest.param([key(0, 0, "ease-out"), key(1000, 8)], False, {342.5: 4}, id="ease-out"),
        pytest.param(
            [key(0, 0, "ease-in-out"), key(1000, 8)],
            False,
            {274.375: 1.25, 500: 4},
            id="ease-in-out",
        ),
        pytest.param(
            [key(0, 0, "bezier", outHandle=[100, 8]), key(1000, 8, inHandle=[-500, -4])],
            False,
            {350: 5.5},
            id="handles",
        ),
        pytest.param(
            [key(0, 0, "bezier"), key(300, 6, "bezier"), key(600, 0)],
            False,
            # The control values are 0, 2, 6, 6 and then 6, 6, 2, 0.
            {150: 3.75, 450: 3.75},
            id="absent handles follow the neighbours",
        ),
        pytest.param(
            [key(0, 0, "bezier"), key(500, 8, "bezier")],
            True,
            # Both neighbours of each key have one value, so the controls are 0, 0, 8, 8.
            {125: 1.25, 625: 6.75},
            id="neighbours wrap in a loop",
        ),
        pytest.param(
            [key(0, -20), key(1000, 20)], False, {100: -10, 600: 4, 900: 10}, id="clamped"
        ),
    ],
)
def test_a_track_gives_a_value(rig_page, keys, looping, expected):
    rig = {"parts": BODY, "joints": [joint()], "animations": [animation(keys, looping=looping)]}

    values = rig_page.evaluate(VALUES, [rig, list(expected), {}])

    assert [each["j"] for each in values] == pytest.approx(list(expected.values()), abs=1e-6)


def test_the_idle_plays_under_an_animation_and_the_caller_over_it(rig_page):
    idle = animation([key(0, 0), key(1000, 4)], name="idle", looping=True, autoPlay=True)
    idle["tracks"].append({"joint": "j", "keyframes": [key(0, -1)]})
    unplayed = animation([key(0, 9)], name="still")
    rig = {
        "parts": BODY,
        "joints": [joint(), joint("idle"), joint("still", rest=2)],
        "animations": [animation([key(0, 7)]), idle, unplayed],
    }

    assert rig_page.evaluate(VALUES, [rig, [1500], {}]) == [{"j": 7, "idle": 2, "still": 2}]
    assert rig_page.evaluate(VALUES, [rig, [1500], {"j": 99}])[0]["j"] == 10


@pytest.mark.parametrize(
    ("rig", "fault"),
    [
        ([], "It must be an object."),
        ({"parts": BODY * 2}, "Two parts have the same name."),
        ({"parts": BODY * 1001}, "parts must be a list of at most 1000."),
        ({"parts": [{"name": "a", "parent": "a"}]}, "The parents of a are missing, or form a"),
        ({"joints": [joint()]}, "The joint j names no part"),
        ({"joints": [joint(axis="w")]}, "joints[0].axis must be one of x, y, z."),
        ({"joints": [joint(min=11)]}, "joints[0].max must be at least min."),
        ({"joints": [joint(pivot=[0, "1", 2])]}, "joints[0].pivot must be 3 numbers."),
        ({"animations": [animation([key(0, None)])]}, "tracks[0].keyframes[0].value must be a"),
        ({"animations": [animation([key(0, 0, "toString")])]}, "interp must be one of"),
    ],
)
def test_a_broken_rig_is_refused_by_name(rig_page, rig, fault):
    assert fault in rig_page.evaluate(FAULT, rig)
