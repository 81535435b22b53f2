"""Range sensors, lidars and line sensors against geometry."""

import math

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation
from sensor_scenes import CABLE, post, solid, words

WALL = solid("wall", 'box size="0.2 20 20"', 'trn="2.1 0 0"')
DOWN = 'rot="90deg@y"'


@pytest.mark.parametrize(
    ("shape", "place", "expected"),
    [
        ('box size="1 2 3"', 'trn="3 0 0"', 2.5),
        ('box size="1"', 'trn="3 0 0" rot="45deg@z"', 3 - math.sqrt(0.5)),
        ('sphere radius="0.5"', 'trn="3 0.3 0"', 2.6),
        ('cylinder radius="0.5" height="2"', 'trn="3 0.3 0.9"', 2.6),
        ('cylinder radius="0.5" height="2"', 'trn="3 0.3 0" rot="90deg@y"', 2.0),
        ('cylinder radius="0.5" height="2"', 'trn="3 0 1.01"', 7.0),
        ('capsule radius="0.5" height="2"', 'trn="3 0 1.3"', 2.6),
        ('capsule radius="0.5" height="2"', 'trn="3 0.3 0" rot="90deg@y"', 1.6),
        ('box size="1"', 'trn="-3 0 0"', 7.0),
        ('box size="1"', 'trn="7.6 0 0"', 7.0),
        ('box size="1" collision="false"', 'trn="3 0 0"', 2.5),
        ('box size="1" visual="false"', 'trn="3 0 0"', 2.5),
    ],
)
def test_a_range_is_the_distance_to_the_surface_or_else_max(lab, shape, place, expected):
    sim = lab(post('<range_sensor name="eye" max="7"/>'), solid("thing", shape, place))
    assert sim.get("eye.range") == pytest.approx(expected, abs=1e-12)


def test_a_sensor_takes_the_pose_of_its_connector_and_follows_its_body(scene):
    mount = '<connector name="c" trn="0 0.5 0" rot="-30deg@z"/>'
    sim = scene("<ground/>" + post(mount, place='trn="0 1 0"') + '<range_sensor name="eye" connector="post/c"/>')
    assert sim.get("eye.range") == pytest.approx(3)
    sim.set("post.trn", (0, 2, 0))
    assert sim.get("eye.range") == pytest.approx(5)


def test_a_scan_starts_at_minus_half_its_angle_and_turns_counter_clockwise(lab):
    left = solid("left", 'box size="40 0.2 20"', 'trn="0 1.1 0"')
    sim = lab(post('<lidar name="scan" samples="12" angle="120deg"/>'), WALL, left)
    angles = np.radians(np.arange(-60, 60, 10))
    assert sim.get("scan.angles") == pytest.approx(angles)
    expected = np.minimum(2 / np.cos(angles), 1 / np.sin(angles).clip(1e-9))
    assert sim.get("scan.ranges") == pytest.approx(expected, abs=1e-12)
    assert sim.get("scan.ranges[6]") == pytest.approx(2)


def test_layers_are_rows_from_the_lowest_to_the_highest(lab):
    sensor = '<lidar name="scan" samples="5" layers="4" vertical_angle="90deg" max="30"/>'
    ranges = lab("<ground/>", post(sensor, place='trn="0 0 2"')).get("scan.ranges")
    expected = [2 / math.sin(math.radians(45)), 2 / math.sin(math.radians(15)), 30, 30]
    assert ranges == pytest.approx(np.repeat(expected, 5).reshape(4, 5))


def test_a_sensor_looks_out_of_its_housing_and_past_its_robot_within_min(lab, tmp_path):
    trimesh.creation.icosphere(2, 0.1).export(tmp_path / "dome.stl")
    strut = '<connector name="d" trn="0.2 0 0"/><box name="b" size="0.02"/><attach connector="d" shape="b"/>'
    sensors = '<range_sensor name="near"/><range_sensor name="far" min="0.3"/>'
    for housing in ('box size="0.2"', 'mesh filename="dome.stl"'):
        sim = lab(solid("robot", housing, "", strut, sensors), WALL)
        assert (sim.get("near.range"), sim.get("far.range")) == pytest.approx((0.19, 2))


@pytest.mark.parametrize("x", [1.9, 2.0, 2.0002])
def test_a_wall_within_min_reads_as_min_and_is_never_seen_through(lab, x):
    assert lab(post('<range_sensor name="eye" min="0.3"/>', place=f'trn="{x} 0 0"'), WALL).get("eye.range") == 0.3


@pytest.mark.parametrize("seed", range(3))
def test_scans_of_random_solids_agree_with_sphere_tracing_of_their_distance_functions(lab, seed):
    random, parts, fields = np.random.default_rng(seed), [], []
    for index in range(40):
        centre, turn = random.normal(size=3), Rotation.from_quat(random.normal(size=4))
        centre, (r, b, h) = centre / np.linalg.norm(centre) * random.uniform(1.5, 3), random.uniform(0.1, 0.5, 3)
        shape = [f'box size="{words([2 * r, 2 * b, 2 * h])}"', f'sphere radius="{r}"'][index % 2]
        if index % 4 > 1:
            shape = f'{("cylinder", "capsule")[index % 2]} radius="{r}" height="{2 * h}"'
        parts.append(solid(f"b{index}", shape, f'trn="{words(centre)}" rot="{words(np.roll(turn.as_quat(), 1))}"'))
        fields.append((index % 4, centre, turn.as_matrix(), r, b, h))

    def clearance(points):
        least = np.inf
        for kind, centre, axes, r, b, h in fields:
            x, y, z = np.abs((points - centre) @ axes).T
            box, rim = np.max([x - r, y - b, z - h], axis=0), np.hypot(x, y)
            forms = (box, np.hypot(rim, z) - r, np.maximum(rim - r, z - h), np.hypot(rim, (z - h).clip(0)) - r)
            least = np.minimum(least, forms[kind])
        return least

    sim = lab(post('<lidar name="scan" samples="40" layers="9" vertical_angle="160deg" max="5"/>'), *parts)
    directions, ranges = sim.model.sensor["post/scan"].directions(), sim.get("scan.ranges").ravel()
    hit = ranges < 5
    assert 40 < hit.sum() < 320
    assert clearance(directions * ranges[:, None])[hit] == pytest.approx(0, abs=1e-10)
    before = np.linspace(0, 1 - 1e-6, 120)[:, None, None] * directions * ranges[:, None]
    assert clearance(before.reshape(-1, 3)).min() > 0


def test_a_hollow_mesh_is_hit_on_its_triangles_and_not_on_its_hull(lab, tmp_path):
    trimesh.creation.annulus(1.0, 1.5, 1.0, sections=100).export(tmp_path / "ring.ply")
    sim = lab(post('<lidar name="scan" samples="1000"/>'), solid("ring", 'mesh filename="ring.ply"'))
    off_the_middle = sim.get("scan.angles") % (math.tau / 100) - math.pi / 100
    assert sim.get("scan.ranges") == pytest.approx(math.cos(math.pi / 100) / np.cos(off_the_middle), abs=1e-6)


@pytest.mark.parametrize(("section", "half"), [('radius="0.02"', 0.02), ('size="0.06 0.06"', 0.03)])
def test_a_ray_hits_a_cable_where_it_is_as_it_falls(lab, section, half):
    nodes = '<node trn="-0.5 0 0"/><node trn="0.5 0 0"/>'
    cable = f'{CABLE}<cable name="rope" material="m" {section} drag="0" segment_length="0.1">{nodes}</cable>'
    sim = lab(post(f'<range_sensor name="eye" trn="0.03 0 1" {DOWN}/>'), cable)
    assert sim.get("eye.range") == pytest.approx(1 - half)
    sim.advance(0.25)
    assert sim.get("eye.range") == pytest.approx(1 - half + 9.80665 * 0.25**2 / 2, abs=2e-3)


def test_a_ray_and_a_picture_see_a_wire(lab):
    ends = '<connector name="a" trn="-1 0 -1"/><connector name="b" trn="1 0 -1"/>'
    wire = '<wire name="stay" material="m" radius="0.02"><node connector="post/a"/><node connector="post/b"/></wire>'
    sim = lab(post(ends, f'<range_sensor name="eye" {DOWN}/><camera_sensor name="camera"/>'), CABLE, wire)
    assert sim.get("eye.range") == pytest.approx(0.98)
    assert sim.image("camera").mask("stay").any(axis=0).all()


def test_a_line_sensor_reads_the_luma_of_a_colour_and_a_flush_line_lies_over_the_ground(lab):
    floor = '<vmat name="green" diffuse="0 1 0"/><ground vmat="green"/>'
    tape = solid("tape", 'box size="1 0.02 0.01" collision="false"', 'trn="0 0 -0.005"', look='diffuse="0.1"')
    sim = lab(floor, tape, post(f'<line_sensor name="eye" {DOWN}/>'))
    for place, brightness in (((0, 0.009, 0.05), 0.1), ((0, 0.011, 0.05), 0.7152), ((0, 0, 0.11), 0)):
        sim.set("post.trn", place)
        assert sim.get("eye.brightness") == pytest.approx(brightness)


@pytest.mark.parametrize("carrier", ["ground", "box", "mesh"])
def test_a_line_sensor_reads_a_texture_the_way_up_that_it_is_drawn(lab, tmp_path, write, carrier):
    Image.fromarray(np.kron([[0, 51], [153, 255]], np.ones((8, 8))).astype(np.uint8)).save(tmp_path / "floor.png")
    write("sheet.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n")
    look = 'diffuse="1" texture="floor.png"'
    floors = {
        "ground": f'<vmat name="v" {look}/><ground vmat="v"/>',
        "box": solid("mat", 'box size="1 1 0.02"', 'trn="0.5 0.5 -0.01"', look=look),
        "mesh": solid("mat", 'mesh filename="sheet.obj" collision="false"', look=look),
    }
    sim = lab(floors[carrier], post(f'<line_sensor name="eye" {DOWN}/>'))
    for x, y, brightness in ((0.25, 0.75, 0), (0.75, 0.75, 0.2), (0.25, 0.25, 0.6), (0.75, 0.25, 1), (0.5, 0.25, 0.8)):
        sim.set("post.trn", (x, y, 0.05))
        assert sim.get("eye.brightness") == pytest.approx(brightness)
