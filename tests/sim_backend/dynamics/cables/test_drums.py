"""A cable that is wound on a drum keeps the tension that it was wound with, in one layer or in several."""

import math

import numpy as np
import pytest
from cable_scenes import G
from flat_scenes import YOUNG, clamp, frame, locked, scene

DOWN, AXLE, DRUM = (0, 0, -1), (0, 1, 0), 0.02


def reel(section, thickness, width, mass=1.0, length=0.5):
    """Return a drum on a driven hinge, with flanges `width` apart, and a load that hangs from it on a cable."""
    radius, flange = DRUM + thickness / 2, width / 2 + 0.005
    parts = {"drum": (0, "barrel"), "left": (flange, "flange"), "right": (-flange, "flange")}
    return scene(
        f'<cylinder name="barrel" radius="{DRUM}" height="0.1"/><cylinder name="flange" radius="0.06" height="0.01"/>'
        '<body name="stand" dynamical="false" trn="0 0 1"><connector name="c" rot="90deg@x"/></body>'
        '<body name="reel" mass="1" inertia="0.001" trn="0 0 1">'
        + "".join(f'<connector name="{name}" trn="0 {y} 0" rot="90deg@x"/>' for name, (y, _) in parts.items())
        + f'<connector name="c" trn="{radius} 0 0" rot="{frame(DOWN, AXLE)}"/></body>'
        + "".join(f'<attach connector="reel/{name}" shape="{shape}" pmat="p"/>' for name, (_, shape) in parts.items())
        + '<hinge name="motor" sock="stand/c" plug="reel/drum" damper="50"/>'
        + clamp("load", (radius, 0, 1 - length), DOWN, AXLE, f'mass="{mass}" inertia="0.001" linear_damping="3"')
        + f'<cable name="line" material="m" pmat="p" {section}>{locked("reel")}{locked("load")}</cable>'
    )


def wind(sim, turns):
    """Wind at a turn a second, and return the greatest tension of each step once the start has died away."""
    sim.advance(0.2)
    peaks = []
    for step in range(round(240 * turns) + 20):
        sim.set("motor.targetvel", math.tau * min(step / 40, 1))
        sim.step()
        peaks.append(sim.get("line.tension").max())
    return np.array(peaks[120:])


def layers(sim, thickness, count):
    """Return the height in thicknesses of the middle of each layer, across the drum from the cable's end."""
    x, _, z = (sim.cables.strand("line").points["x"] - (0, 0, 1)).T
    angles = np.unwrap(np.arctan2(-z, x))
    return np.interp(angles[0] + np.pi * np.arange(1, 2 * count, 2), angles, np.hypot(x, z) - DRUM) / thickness


def test_the_first_turn_of_a_strap_does_not_creep_round_its_drum(sim, write):
    sim.load(write("s.xml", reel('size="0.02 0.001"', 0.001, 0.03, length=0.25)))
    wind(sim, 0.9)
    tension = sim.get("line.tension")
    assert tension == pytest.approx(tension[-1], rel=0.15)


def test_a_strap_winds_in_layers_of_its_thickness_that_do_not_tighten(sim, write):
    sim.load(write("s.xml", reel('size="0.02 0.002"', 0.002, 0.05)))
    assert wind(sim, 2.8).max() < 1.7 * G  # Damping adds to the load, and so does the step at the strap's end.
    assert layers(sim, 0.002, 3) == pytest.approx([0.5, 1.5, 2.5], abs=0.06)
    assert np.abs(sim.get("line.points")[:, 1]).max() < 0.002
    assert not sim.notices


@pytest.mark.parametrize("segments", ["", 'segment_length="0.003"'])
def test_a_round_cable_does_on_a_drum_of_seven_diameters(sim, write, segments):
    sim.load(write("s.xml", reel(f'radius="0.003" {segments}', 0.006, 0.00606, length=0.45)))
    assert wind(sim, 1.9).max() < 2 * G  # An error of 0.02% in its length would double the tension.
    assert layers(sim, 0.006, 2) == pytest.approx([0.5, 1.5], abs=0.06)
    assert not sim.notices


@pytest.mark.parametrize(
    ("section", "thickness", "second_moment"),
    [('radius="0.003"', 0.006, math.pi * 0.003**4 / 4), ('size="0.006 0.004"', 0.004, 0.006 * 0.004**3 / 12)],
)
def test_the_motor_lifts_the_load_and_bends_the_cable_at_the_outer_layer(sim, write, section, thickness, second_moment):
    sim.load(write("s.xml", reel(section, thickness, 0.00606, mass=3, length=0.4)))
    assert wind(sim, 1.5).max() < 2 * 3 * G  # It does not catch on the flanges, which it clears by 0.03 mm.
    torques, pulls, radius = [], [], DRUM + 1.5 * thickness
    for _ in range(24):
        sim.step()
        torques.append(sim.get("motor.effort"))
        pulls.append(np.linalg.norm(sim.cables.strand("line").anchor_loads[1, :3]))
    assert np.mean(torques) == pytest.approx(np.mean(pulls) * radius + YOUNG * second_moment / (2 * radius), rel=0.03)
