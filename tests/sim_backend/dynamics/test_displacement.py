"""A body displaces the union of its shapes, however they overlap."""

import math

import numpy as np
import pytest
import trimesh
from mechanics import G
from scipy.spatial.transform import Rotation
from scipy.stats import qmc

WATER = '<fluid density="1000" level="0"/>'
DEEP = '<fluid density="1000"/>'
POST = '<body name="post" dynamical="false"><connector name="c"/></body><fixjoint name="j" sock="post/c" plug="b/c"/>'
CUBE, BALL, ROD = 'box size="1"', 'sphere radius="0.3"', 'cylinder radius="0.3" height="2"'


def body(*shapes, mass=100, more=""):
    """Return a body of shapes, each given as its element and the attributes of its connector."""
    parts = "".join(
        f'<connector name="c{k}" {place}/><{shape} name="s{k}"/><attach connector="c{k}" shape="s{k}"/>'
        for k, (shape, place) in enumerate(shapes)
    )
    return f'<body name="b" mass="{mass}" inertia="{mass / 6}" {more}><connector name="c"/>{parts}</body>'


def load_on_post(scene, fluid, shapes, gravity=True):
    """Return the force of the fluid on a body that is held at the origin, and its moment about there."""
    sim = scene(fluid + body(*shapes) + POST, gravity)
    sim.advance(0.1)
    return np.subtract((0, 100 * G * gravity, 0), sim.get("j.force")), -np.array(sim.get("j.torque"))


def displaced(scene, *shapes):
    return load_on_post(scene, DEEP, shapes)[0][1] / (1000 * G)


@pytest.mark.parametrize(
    ("shapes", "volume", "tolerance"),
    [
        ([(CUBE, ""), (CUBE, "")], 1, 1e-6),
        ([(CUBE, 'rot="33deg@x"'), (CUBE, 'rot="123deg@x"')] * 2, 1, 1e-6),
        ([(BALL, ""), (CUBE, "")], 1, 1e-6),
        ([(CUBE, ""), (CUBE, 'trn="1 0 0"')], 2, 1e-6),
        ([(CUBE, ""), (CUBE, 'trn="0.25 0 0"'), (CUBE, 'trn="0.5 0 0"')], 1.5, 1e-6),
        ([(BALL, 'trn="0.5 0 0"'), (CUBE, "")], 1 + 2 / 3 * math.pi * 0.3**3, 1e-6),
        ([(BALL, ""), (BALL, 'rot="50deg@x"')], 4 / 3 * math.pi * 0.3**3, 5e-3),
        ([(ROD, ""), (ROD, 'rot="90deg@y"')], 4 * math.pi * 0.3**2 - 16 / 3 * 0.3**3, 1e-4),
    ],
    ids=["coincident", "turned", "buried", "flush", "three deep", "half sunk", "two spheres", "Steinmetz"],
)
def test_a_shared_volume_is_displaced_once(scene, shapes, volume, tolerance):
    assert displaced(scene, *shapes) == pytest.approx(volume, rel=tolerance)


def test_a_raft_of_overlapping_planks_rights_itself_and_floats_at_the_draught_of_one_slab(scene):
    planks = [('box size="1.5 0.4 3"', 'trn="-0.25 0 0"'), ('box size="1 0.4 3"', 'trn="0.5 0 0"')]
    sim = scene(WATER + body(*planks, mass=300 * 2 * 0.4 * 3, more='rot="30deg@z*20deg@x"'))
    sim.advance(40)
    assert Rotation.from_quat(sim.get("b.rot"), scalar_first=True).apply((0, 1, 0)) == pytest.approx(
        (0, 1, 0), abs=1e-3
    )
    assert sim.get("b.trn[1]") == pytest.approx(0.4 * (0.5 - 0.3), rel=0.002)


@pytest.mark.parametrize(("flow", "area"), [("2 0 0", 1), ("0 0 2", 1.5)])
def test_overlapping_cubes_have_the_drag_of_the_bar_that_they_form(scene, flow, area):
    cubes = [(CUBE, 'trn="-0.25 0 0"'), (CUBE, 'trn="0.25 0 0"'), (CUBE, ""), (BALL, "")]
    force, moment = load_on_post(scene, f'<fluid density="1000" velocity="{flow}"/>', cubes, gravity=False)
    assert np.linalg.norm(force) == pytest.approx(0.5 * 1000 * 1.05 * area * 2**2, rel=1e-4)
    assert moment == pytest.approx((0, 0, 0), abs=0.1)


def test_buried_shapes_add_no_mass(scene):
    volume = 4 / 3 * math.pi * 0.3**3
    sim = scene(DEEP + body(('box size="0.3"', ""), (BALL, ""), (BALL, ""), mass=200 * volume))
    sim.step()
    assert sim.get("b.vel[1]") / sim.time == pytest.approx(G * (1000 - 200) / (200 + 500), rel=0.01)


@pytest.mark.parametrize("collides", [True, False])
def test_a_concave_mesh_displaces_its_own_volume(scene, tmp_path, collides):
    ring = trimesh.creation.torus(1, 0.4)
    ring.export(tmp_path / "ring.stl")
    mesh = f'mesh filename="ring.stl" convex="false" collision="{str(collides).lower()}"'
    assert displaced(scene, (mesh, ""), (mesh, "")) == pytest.approx(ring.volume, rel=1e-4)


def test_a_mesh_displaces_its_sealed_cavity_and_its_overlapping_shells_once(scene, tmp_path):
    cube, cavity = trimesh.creation.box((1, 1, 1)), trimesh.creation.box((0.2, 0.2, 0.2))
    cavity.invert()
    trimesh.util.concatenate([cube, cavity, cube.copy().apply_translation((0.5, 0.5, 0.5))]).export(tmp_path / "m.stl")
    assert displaced(scene, ('mesh filename="m.stl" convex="false"', "")) == pytest.approx(2 - 0.5**3, rel=1e-5)


def random_shape(chance):
    """Return a shape's element, and a function that tells which points in its frame lie inside it."""
    (radius, half), size = chance.uniform(0.2, 0.45, 2), chance.uniform(0.3, 1, 3)
    return [
        ('box size="{} {} {}"'.format(*size), lambda p: (abs(p) < size / 2).all(axis=1)),
        (f'sphere radius="{radius}"', lambda p: np.linalg.norm(p, axis=1) < radius),
        (
            f'cylinder radius="{radius}" height="{2 * half}"',
            lambda p: (np.hypot(p[:, 0], p[:, 1]) < radius) & (abs(p[:, 2]) < half),
        ),
        (
            f'capsule radius="{radius}" height="{2 * half}"',
            lambda p: np.linalg.norm(p - p.clip(-half, half) * (0, 0, 1), axis=1) < radius,
        ),
    ][chance.integers(4)]


@pytest.mark.parametrize("seed", range(6))
def test_buoyancy_and_its_centre_are_those_of_the_wet_points_in_any_shape(scene, seed):
    chance = np.random.default_rng(seed)
    points = 2.6 * qmc.Sobol(3, scramble=False).random_base2(18) - 1.3
    level, shapes, inside = chance.uniform(-0.2, 0.4), [], np.zeros(len(points), dtype=bool)
    for _ in range(6):
        (shape, holds), trn, angles = random_shape(chance), chance.uniform(-0.4, 0.4, 3), chance.uniform(0, 180, 2)
        shapes.append((shape, 'trn="{} {} {}" rot="{}deg@x*{}deg@y"'.format(*trn, *angles)))
        inside |= holds(Rotation.from_euler("XY", angles, degrees=True).apply(points - trn, inverse=True))
    wet = points[inside & (points[:, 1] < level)]
    force, moment = load_on_post(scene, f'<fluid density="1000" level="{level}"/>', shapes)
    assert force[1] == pytest.approx(1000 * G * 2.6**3 * len(wet) / len(points), rel=0.01)
    assert np.array([moment[2], -moment[0]]) / force[1] == pytest.approx(wet.mean(axis=0)[[0, 2]], abs=0.004)
