"""Tension resists the twist of a flat cable, and twist shortens it. The theory is Biot's."""

import math

import numpy as np
import pytest
from cable_scenes import G, frequency
from flat_scenes import YOUNG, clamp, flat, locked, scene

LENGTH, DOWN, WIDE = 0.5, (0, 0, -1), (0, 1, 0)


def hung(size, load):
    ends = clamp("top", (0, 0, 2), DOWN, WIDE) + clamp("load", (0, 0, 2 - LENGTH), DOWN, WIDE, load)
    return scene(ends + flat("strap", size, locked("top") + locked("load")))


def theory(width, thickness, mass):
    """Return a loaded strap's torque per radian, and the part of its GJ that each newton adds, by Roark's J."""
    torsion = width * thickness**3 / 3 * (1 - 0.63 * thickness / width)
    per_newton = (width**2 + thickness**2) / 12 - torsion / (width * thickness)
    return (YOUNG / 2.6 * torsion + mass * G * per_newton) / LENGTH, per_newton


@pytest.mark.parametrize("seed", range(4))
def test_a_loaded_strap_resists_a_torque_and_lifts_its_load(sim, write, seed):
    random = np.random.default_rng(seed)
    width, thickness, mass = random.uniform(0.02, 0.05), random.uniform(0.001, 0.004), random.uniform(1, 5)
    load = f'mass="{mass}" inertia="2e-5" linear_damping="30" angular_damping="20"'
    sim.load(write("s.xml", hung((width, thickness), load)))
    sim.advance(0.4)
    rate, per_newton = theory(width, thickness, mass + sim.get("strap.mass") / 2)
    before = sim.get("strap.points")[-1, 2]
    sim.set("load.torque", (0, 0, rate))
    sim.advance(1.2)
    assert abs(sim.get("strap.twist").mean()) == pytest.approx(1 / LENGTH, rel=0.01)
    assert abs(sim.get("strap.twist_torque")) == pytest.approx(rate, rel=0.01)
    assert sim.get("strap.points")[-1, 2] - before == pytest.approx(per_newton / (2 * LENGTH), rel=0.02)


def test_a_load_spins_to_and_fro_on_a_strap_as_on_a_bifilar_pendulum(sim, write):
    sim.load(write("s.xml", hung((0.05, 0.002), 'mass="3" inertia="2e-4"')))
    sim.advance(0.3)
    sim.set("load.angvel", (0, 0, 3))
    spins = []
    for _ in range(400):
        sim.step()
        spins.append(sim.get("load.angvel")[2])
    inertia = 2e-4 + sim.get("strap.mass") * 0.05**2 / 36  # A third of the strap's own counts.
    rate = theory(0.05, 0.002, 3 + sim.get("strap.mass") / 2)[0]
    assert frequency(np.array(spins)) == pytest.approx(math.sqrt(rate / inertia) / math.tau, rel=0.01)
