"""Buoyancy, drag and added mass on bodies."""

import math

import numpy as np
import pytest
from mechanics import MACHINES, G
from scipy.spatial.transform import Rotation

WATER = '<fluid density="1000" level="0"/>'


def floater(shape, density, more=""):
    return f"""<body name="b" auto_mass="true" {more}><connector name="c"/><{shape} name="s"/>
      <pmat name="p" density="{density}"/><attach connector="c" shape="s" pmat="p"/></body>"""


@pytest.mark.parametrize("size", [0.02, 1, 20])
def test_a_raft_rights_itself_and_floats_at_its_draught(scene, size):
    sim = scene(WATER + floater(f'box size="{2 * size} {0.4 * size} {3 * size}"', 300, 'rot="40deg@z*20deg@x"'))
    sim.advance(40 * size**0.5)
    up = Rotation.from_quat(sim.get("b.rot"), scalar_first=True).apply((0, 1, 0))
    assert up == pytest.approx((0, 1, 0), abs=1e-3)
    assert sim.get("b.trn[1]") == pytest.approx(0.4 * size * (0.5 - 0.3), rel=0.002)


@pytest.mark.parametrize(
    "shape", ['sphere radius="0.3"', 'cylinder radius="0.3" height="2"', 'capsule radius="0.3" height="2"']
)
def test_a_round_shape_of_half_the_density_floats_half_under(scene, shape):
    sim = scene(WATER + floater(shape, 500, 'trn="0 0.2 0" rot="90deg@y"'))
    sim.advance(20)
    assert sim.get("b.trn[1]") == pytest.approx(0, abs=1e-3)


def test_a_sphere_floats_at_the_depth_of_its_cap(scene):
    sim = scene(WATER + floater('sphere radius="1"', 1000 * 0.5**2 * (3 - 0.5) / 4))
    sim.advance(30)
    assert sim.get("b.trn[1]") == pytest.approx(0.5, abs=1e-3)


@pytest.mark.parametrize("density", [1, 500, 7800])
def test_a_sphere_starts_with_half_its_displacement_as_added_mass_and_ends_at_terminal_speed(scene, density):
    sim = scene('<fluid density="1000"/>' + floater('sphere radius="0.1"', density))
    sim.step()
    assert sim.get("b.vel[1]") / sim.time == pytest.approx(G * (1000 - density) / (density + 500), rel=0.01)
    sim.advance(8)
    terminal = math.sqrt(8 * 0.1 * G * abs(density - 1000) / (3 * 0.47 * 1000))
    assert abs(sim.get("b.vel[1]")) == pytest.approx(terminal, rel=0.01)


def test_wind_presses_on_a_sign(scene):
    post = (
        '<body name="post" dynamical="false"><connector name="c"/></body><fixjoint name="j" sock="post/c" plug="b/c"/>'
    )
    sim = scene('<fluid density="1.2" velocity="20 0 0"/>' + floater('box size="0.02 1 2"', 2700) + post, gravity=False)
    sim.advance(0.1)
    assert np.abs(sim.get("j.force")).max() == pytest.approx(0.5 * 1.2 * 1.05 * 2 * 20**2, rel=0.001)


def test_a_fluid_can_leave_bodies_alone(scene):
    sim = scene('<fluid density="1000" bodies="false"/>' + floater('sphere radius="0.1"', 500))
    sim.advance(1)
    assert sim.get("b.vel[1]") == pytest.approx(-G)


def test_the_moored_buoy_stays_up(sim):
    sim.load(MACHINES / "buoy.xml")
    tensions = [sim.advance(0.1) or sim.get("line.tension")[-1] for _ in range(600)]
    assert np.mean(tensions) == pytest.approx(4770, rel=0.01)
    assert sim.get("buoy.trn[2]") > 10.4
