"""Each operation against its definition, written out pixel by pixel."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.drawing.canvas import DrawingError, render

WIDTH, HEIGHT = 12, 9
CANVAS = {(x, y) for x in range(WIDTH) for y in range(HEIGHT)}
RED = (255, 0, 0, 255)
HUGE = 10**30

places = st.integers(-8, 20)
lengths = st.integers(0, 20)
quick = settings(max_examples=150, deadline=None, derandomize=True)


def red(op, **fields):
    return {"op": op, **fields, "color": "#ff0000"}


def painted(*log):
    image = render(log, WIDTH, HEIGHT, "transparent")
    return {point for point in CANVAS if image.getpixel(point) == RED}


def bresenham(x, y, x1, y1):
    dx, dy = abs(x1 - x), -abs(y1 - y)
    step_x, step_y, error = (1 if x < x1 else -1), (1 if y < y1 else -1), dx + dy
    yield x, y
    while (x, y) != (x1, y1):
        doubled = 2 * error
        if doubled >= dy:
            error, x = error + dy, x + step_x
        if doubled <= dx:
            error, y = error + dx, y + step_y
        yield x, y


@quick
@given(places, places, places, places)
def test_line_is_bresenhams_with_both_ends(x0, y0, x1, y1):
    expected = CANVAS & set(bresenham(x0, y0, x1, y1))
    assert painted(red("line", x0=x0, y0=y0, x1=x1, y1=y1)) == expected


@quick
@given(places, places, lengths)
def test_circles_hold_the_pixels_within_their_radii(cx, cy, r):
    squared = {(x, y): (x - cx) ** 2 + (y - cy) ** 2 for x, y in CANVAS}
    disc = {point for point in CANVAS if squared[point] <= r**2}
    ring = {point for point in disc if r == 0 or squared[point] > (r - 1) ** 2}

    assert painted(red("fill_circle", cx=cx, cy=cy, r=r)) == disc
    assert painted(red("stroke_circle", cx=cx, cy=cy, r=r)) == ring


@quick
@given(places, places, lengths, lengths)
def test_rectangles_are_clipped_and_stroked_inside(x, y, width, height):
    box = {"x": x, "y": y, "width": width, "height": height}
    area = {(u, v) for u, v in CANVAS if x <= u < x + width and y <= v < y + height}
    edge = {(u, v) for u, v in area if u in (x, x + width - 1) or v in (y, y + height - 1)}

    assert painted(red("fill_rect", **box)) == area
    assert painted(red("stroke_rect", **box)) == edge


@quick
@given(st.sets(st.sampled_from(sorted(CANVAS))), places)
def test_mirror_copies_each_left_column_over_its_twin(dots, axis):
    log = [red("set_pixel", x=x, y=y) for x, y in dots]
    source = {x: 2 * axis - 1 - x if axis <= x < 2 * axis else x for x in range(WIDTH)}

    mirrored = painted(*log, {"op": "mirror_horizontal", "axis_x": axis})

    assert mirrored == {(x, y) for x, y in CANVAS if (source[x], y) in dots}


def test_flood_fill_does_not_cross_a_diagonal():
    wall = {"op": "line", "x0": 0, "y0": 2, "x1": 2, "y1": 0, "color": "#00000001"}
    assert painted(wall, red("flood_fill", x=0, y=0)) == {(0, 0), (1, 0), (0, 1)}


def test_flood_fill_off_the_canvas_paints_nothing():
    assert painted(red("flood_fill", x=-1, y=0)) == set()


def test_translucent_colour_replaces_the_pixel_without_blending():
    log = [red("fill_background"), {"op": "set_pixel", "x": 0, "y": 0, "color": "#0000FF80"}]
    image = render(log, 2, 1, "#ffffff")
    assert [image.getpixel((x, 0)) for x in (0, 1)] == [(0, 0, 255, 128), RED]


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (red("line", x0=-HUGE, y0=-HUGE, x1=HUGE, y1=HUGE), {(n, n) for n in range(HEIGHT)}),
        (red("fill_circle", cx=0, cy=0, r=HUGE), CANVAS),
        (red("stroke_circle", cx=HUGE, cy=0, r=HUGE), {(0, 0)} | {(1, y) for y in range(1, 9)}),
        (red("fill_rect", x=-HUGE, y=-HUGE, width=2 * HUGE, height=2 * HUGE), CANVAS),
        (red("stroke_rect", x=-HUGE, y=-HUGE, width=2 * HUGE, height=2 * HUGE), set()),
        (red("set_pixel", x=HUGE, y=-HUGE), set()),
        ({"op": "mirror_horizontal", "axis_x": HUGE}, set()),
    ],
)
def test_huge_coordinates_are_drawn_exactly(action, expected):
    assert painted(action) == expected


@pytest.mark.parametrize(
    ("action", "named"),
    [
        (red("fill_polygon"), "fill_polygon"),
        (red("set_pixel", x=1), "y must be a whole number"),
        (red("set_pixel", x=1.5, y=1), "x must be a whole number"),
        (red("set_pixel", x=1, y=1, layer="sky"), "layer"),
        (red("fill_circle", cx=1, cy=1, r=-1), "r must not be negative"),
        ({"op": "fill_background", "color": "red"}, "'red' is not a colour"),
    ],
)
def test_action_that_cannot_be_drawn_is_refused_by_name(action, named):
    with pytest.raises(DrawingError, match=named):
        painted(action)
