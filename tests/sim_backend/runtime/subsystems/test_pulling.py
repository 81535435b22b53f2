import math

import numpy as np
import pytest
from inspection import InspectedSimulation

from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.runtime.subsystems.pulling import Pulling


@pytest.fixture
def sim():
    with InspectedSimulation() as sim:
        yield sim


def cube(mass, edge):
    return f'<scene><body name="b" mass="{mass}" inertia="{mass * edge**2 / 6}"/></scene>'


@pytest.mark.parametrize(("mass", "edge"), [(1e-4, 0.005), (1, 0.1), (5000, 2)])
def test_a_body_of_any_mass_comes_to_hang_from_the_pointer_by_its_corner(sim, write, mass, edge):
    sim.load(write("cube.xml", cube(mass, edge)))
    corner = (edge / 2,) * 3
    sim.subsystem(Pulling).pull("b", corner, (1.0, 2.0, 0.0))
    sim.advance(8)
    held = np.array(sim.world.motion("b").pose.apply(corner))
    assert held[[0, 2]] == pytest.approx((1, 0), abs=2e-3)
    assert STANDARD_GRAVITY / 20**2 <= 2 - held[1] < 0.06
    assert np.linalg.norm(sim.get("b.vel")) < 0.01


def test_a_light_link_drags_the_heavy_cart_that_carries_it(sim, write):
    sim.load(write("cart.xml", """<scene><gravity accel="0"/>
        <body name="cart" mass="20" inertia="2"><connector name="c"/></body>
        <body name="flag" mass="0.05" inertia="1e-4"><connector name="c" trn="-0.1 0 0"/></body>
        <hinge sock="cart/c" plug="flag/c"/></scene>"""))  # fmt: skip
    sim.subsystem(Pulling).pull("flag", (0.1, 0.0, 0.0), (1.0, 0.3, 0.0))
    sim.advance(10)
    assert math.dist(sim.get("cart.trn"), (1, 0.3, 0)) < 0.25


@pytest.mark.parametrize("robot", ["lbr3", "iiwa"])
def test_a_driven_arm_takes_a_hard_pull_without_shaking(sim, robot):
    sim.load(robot)
    sim.advance(0.5)
    hand = sim.model.bodies[-1].path
    start = sim.get(f"{hand}.trn")
    sim.subsystem(Pulling).pull(hand, (0.0, 0.0, 0.0), tuple(start + np.array((0.3, 0.3, 0.3))))
    sim.advance(3)
    weight = STANDARD_GRAVITY * sim.get(f"{robot}.mass")
    assert np.linalg.norm(sim.world.pulls[hand].force) > weight / 2
    assert (sim.get(f"{hand}.trn") - start).sum() > 0
    assert max(abs(sim.get(f"{axis}.vel")) for axis in sim.model.axis) < 0.05
