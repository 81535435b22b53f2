"""The camera against the geometry of a pinhole."""

import math
import subprocess
import sys

import numpy as np
import pytest
from sensor_scenes import CABLE, post, solid, words

from linkwork import LinkworkError

FOCAL = 60 / math.tan(math.radians(30))
CAMERA = post('<camera_sensor name="eye"/>')


def test_depth_is_along_the_view_so_a_square_wall_has_one_depth(lab):
    image = lab(CAMERA, solid("wall", 'box size="20 20 1"', 'trn="0 0 -3"', look='diffuse="1 0.4 0"')).image("eye")
    assert (image.rgb.shape, image.rgb.dtype, image.depth.shape) == ((120, 160, 3), np.uint8, (120, 160))
    assert image.depth == pytest.approx(np.full((120, 160), 2.5))
    assert image.mask("wall").all()
    assert (image.rgb == (255, 102, 0)).all()


def test_a_ball_appears_where_and_as_large_as_a_pinhole_has_it(lab):
    sim = lab(CAMERA, solid("ball", 'sphere radius="0.5"', 'trn="0 0 -2"'))
    image = sim.image("eye")
    assert image.mask("ball").sum() == pytest.approx(math.pi * (FOCAL * math.tan(math.asin(0.25))) ** 2, rel=0.01)
    assert (image.body[0, 0], image.depth[0, 0], image.names[image.body[60, 80]]) == (-1, math.inf, "ball")
    sim.set("ball.trn", (3, 2, -10))
    rows, columns = np.nonzero(sim.image("eye").mask("ball"))
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((80 + 0.3 * FOCAL, 60 - 0.2 * FOCAL), abs=0.3)


def test_the_ground_reaches_to_the_horizon_or_to_max(scene):
    cameras = '<camera_sensor name="eye"/><camera_sensor name="short" max="5"/>'
    sim = scene("<ground/>" + post(cameras, place='trn="0 1.5 0"'))
    expected = 1.5 * FOCAL / (np.arange(60) + 0.5)
    assert sim.image("eye").depth[60:, 7] == pytest.approx(expected)
    assert not sim.image("eye").mask("ground")[:60].any()
    assert sim.image("short").depth[60:, 7] == pytest.approx(np.where(expected < 5, expected, math.inf))


def test_glass_has_the_depth_and_lets_colour_through_and_a_collider_is_not_seen(lab):
    wall = solid("wall", 'box size="20 20 1"', 'trn="0 0 -3"', look='diffuse="1 0 0"')
    glass = solid("glass", 'box size="9 9 0.2"', 'trn="0 0 -2"', look='diffuse="0 0 1" alpha="0.2"')
    image = lab(CAMERA, wall, glass, solid("fence", 'box size="0.5" visual="false"', 'trn="0 0 -1"')).image("eye")
    assert (image.depth[60, 80], *image.rgb[60, 80]) == pytest.approx((1.9, 204, 0, 51))


def test_a_cable_is_in_the_picture_under_its_own_name(lab):
    nodes = '<node trn="-1 0 -1"/><node trn="1 0 -1"/>'
    image = lab(CAMERA, f'{CABLE}<cable name="rope" material="m" radius="0.05">{nodes}</cable>').image("eye")
    assert (image.mask("rope").sum(axis=0) == 2 * round(FOCAL * math.tan(math.asin(0.05)))).all()
    assert image.depth.min() == pytest.approx(0.95, abs=1e-3)


@pytest.mark.parametrize(("count", "width", "height"), [(30, 61, 43), (300, 11, 9)])
def test_each_pixel_has_the_depth_that_a_range_sensor_finds_along_its_ray(lab, count, width, height):
    random = np.random.default_rng(count)
    shapes = ('box size="0.1 0.3 3"', 'sphere radius="0.3"', 'capsule radius="0.05" height="2"')
    places = (f'trn="{words(random.normal((0, 0, -3)))}" rot="{words(random.normal(size=4))}"' for _ in range(count))
    solids = [solid(f"b{index}", shapes[index % 3], place) for index, place in enumerate(places)]
    pixels, rays = random.integers((height, width), size=(100, 2)), []
    offsets = (pixels + 0.5 - (height / 2, width / 2)) * 2 * math.tan(0.5) / height
    for index, (down, right) in enumerate(offsets):
        rays.append(f'<connector name="c{index}" normal="{right} {-down} -1"><range_sensor max="99"/></connector>')
    sim = lab(post(f'<camera_sensor name="eye" width="{width}" height="{height}" angle="1"/>', *rays), *solids)
    ranges = np.array([sim.get(f"c{index}/range_sensor.range") for index in range(100)])
    expected = np.where(ranges < 99, ranges, math.inf) / np.sqrt(1 + (offsets**2).sum(axis=1))
    assert np.isfinite(expected).sum() > 20
    assert sim.image("eye").depth[tuple(pixels.T)] == pytest.approx(expected)


def test_a_picture_belongs_to_the_caller_and_a_wrong_name_is_explained(lab):
    sim = lab(CAMERA)
    sim.image("eye").rgb[:] = 0
    assert sim.image("eye").rgb.all()
    with pytest.raises(LinkworkError, match=r'no camera sensor "eyes"\. Did you mean "eye"'):
        sim.image("eyes")


def test_a_picture_needs_no_display_and_no_graphics_or_compiler_is_imported(write, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    file = write("scene.xml", f"<scene><ground/>{CAMERA}</scene>")
    script = (
        "import sys, linkwork; sim = linkwork.Simulation(); sim.load(sys.argv[1]); print(sim.image('eye').rgb.shape);"
        "print({'vispy', 'OpenGL', 'PySide6', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, file], text=True) == "(120, 160, 3)\nset()\n"
