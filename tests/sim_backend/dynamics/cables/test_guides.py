"""A cable slides through a guide without friction."""

import numpy as np
import pytest
from wire_scenes import element, frame, load, scene


def through_two_rings():
    nodes = [
        element("node", "a/c"),
        *(element("node", f"frame/{it}", joint="slide") for it in ("left", "right")),
        element("node", "b/c"),
    ]
    cable = f'<cable name="cord" material="rope" radius="3mm" segment_length="0.02">{"".join(nodes)}</cable>'
    bodies = frame(left="-0.3 0 0", right="0.3 0 0") + load("a", 1, "-0.3 0 -1") + load("b", 1, "0.3 0 -1")
    return scene(
        bodies + cable,
        density=0.002,
        stiffness="20kN",
        material='bend_stiffness="0.02" damping_stretch="0.005" damping_bend="0"',
    )


def test_two_weights_run_a_cable_through_its_guides_as_in_an_atwood_machine(sim, write):
    sim.load(write("s.xml", through_two_rings()))
    sim.command("equilibrate")
    sim.set("a.force", (0, 0, -2))
    sim.advance(0.3)
    before = sim.get("b.vel[2]")
    sim.advance(0.7)
    assert (sim.get("b.vel[2]") - before) / 0.7 == pytest.approx(2 / 2.005, rel=0.05)
    for ring in ((-0.3, 0, 0), (0.3, 0, 0)):
        assert np.linalg.norm(sim.get("cord.points") - ring, axis=1).min() < 0.015


def test_the_end_of_a_cable_stops_at_a_guide(sim, write):
    sim.load(write("s.xml", through_two_rings()))
    sim.command("equilibrate")
    sim.set("a.force", (0, 0, -2))
    sim.advance(1.8)
    points = sim.get("cord.points")
    assert np.linalg.norm(points - (0.3, 0, 0), axis=1).min() < 0.015
    assert points[0, 2] > -2.03
