import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from widgets.viewport.camera import Orbit

points = st.tuples(*[st.floats(-5, 5)] * 3).map(np.array)
orbits = st.builds(
    Orbit, st.sampled_from("yz"), points, st.floats(0.1, 50), st.floats(-7, 7), st.floats(-math.pi / 2, math.pi / 2)
)
pixels = st.tuples(st.floats(0, 640), st.floats(0, 400))


@given(orbits, pixels, st.floats(0.1, 100))
def test_a_point_on_a_pixels_ray_projects_onto_that_pixel(orbit, pixel, distance):
    lens = orbit.lens(640, 400)
    assert lens.project(lens.ray(*pixel).at(distance)) == pytest.approx(pixel, abs=1e-6)
    assert lens.project(lens.ray(*pixel).at(-distance)) is None


@given(orbits, pixels)
def test_the_matrix_agrees_with_the_projection_and_keeps_far_points(orbit, pixel):
    lens = orbit.lens(640, 400)
    x, y, z, w = lens.matrix(0.01) @ [*lens.ray(*pixel).at(1e5), 1]
    assert (320 * (1 + x / w), 200 * (1 - y / w)) == pytest.approx(pixel, abs=1e-6)
    assert z < w


@given(orbits)
def test_the_horizon_is_level_and_the_picture_is_not_mirrored(orbit):
    right, up, _ = orbit.axes[:, "xyz".index(orbit.up)]
    assert right == pytest.approx(0)
    assert up >= 0
    assert np.linalg.det(orbit.axes) == pytest.approx(1)


@given(orbits, pixels, st.floats(0.2, 5))
def test_zooming_keeps_the_point_under_the_pointer(orbit, pixel, factor):
    point, before = orbit.lens(640, 400).ray(*pixel).at(2.0), orbit.distance
    orbit.zoom(factor, point)
    assert orbit.lens(640, 400).project(point) == pytest.approx(pixel, abs=1e-6)
    assert orbit.distance == pytest.approx(before * factor)


@given(orbits, st.lists(points, min_size=1, max_size=12), st.integers(150, 1500))
def test_framed_points_are_all_in_the_picture(orbit, cloud, width):
    orbit.fit(np.array(cloud), width / 400, 1.2)
    assert all(orbit.lens(width, 400).sees(point) for point in cloud)


@pytest.mark.parametrize("up", "yz")
def test_look_puts_the_eye_where_it_is_told(up):
    orbit = Orbit(up)
    orbit.look((3, 2, -1), (0.5, 0.2, 0.1))
    lens = orbit.lens(640, 400)
    assert lens.eye == pytest.approx((3, 2, -1))
    assert lens.project((0.5, 0.2, 0.1)) == pytest.approx((320, 200))
