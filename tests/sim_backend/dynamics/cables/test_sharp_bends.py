"""A bend that is sharper than a segment is long reads as the elastica gives it, or as the surface beneath allows."""

import math

import numpy as np
import pytest
from hauling import MASS, RADIUS, haul, hauled, rope
from wire_scenes import GRAVITY, element, frame, load, scene, surface

TENSION = MASS * GRAVITY


def elastica(stiffness, tension, angle):
    """Return the bend radius where a long cable under tension is held at an angle to its line."""
    return math.sqrt(stiffness / tension) / (2 * math.sin(angle / 2))


@pytest.fixture
def at_rest(sim, write):
    def load_text(content, nodes, stiffness):
        cable, figures = rope(nodes, stiffness)
        sim.load(write("s.xml", scene(surface("p", 0) + content + cable, attributes='equilibrate="true"', **figures)))
        sim.step()
        return sim

    return load_text


@pytest.mark.parametrize("stiffness", [1e-6, 1e-3, 4e-3, 2e-2, 0.1])
@pytest.mark.parametrize("degrees", [20, 60, 90])
def test_a_cable_leaves_a_lock_with_the_bend_of_the_elastica(at_rest, stiffness, degrees):
    clamp = f'<body name="wall" dynamical="false"><connector name="c" rot="{180 - degrees}deg@y"/></body>'
    nodes = element("node", "wall/c", joint="lock") + element("node", "b/c")
    sim = at_rest(clamp + load("b", MASS, "0.1 0 -0.8"), nodes, stiffness)
    expected = max(elastica(stiffness, TENSION, math.radians(degrees)), RADIUS)
    assert sim.get("cord.min_bend_radius") == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("stiffness", [1e-6, 1e-3, 4e-3, 2e-2])
@pytest.mark.parametrize("back", [0.3, 0.307, 0.314])
@pytest.mark.parametrize("guided", [False, True])
def test_a_cable_that_turns_a_quarter_round_a_pin_or_in_a_guide_has_the_bend_of_the_elastica(
    at_rest, stiffness, back, guided
):
    pin = (
        ""
        if guided
        else '<cylinder name="s" radius="0.001" height="1"/><attach connector="top" shape="s" pmat="../p"/>'
    )
    corner = element("node", "frame/top", joint="slide") if guided else '<node trn="0.007 0 0.007"/>'
    nodes = element("node", "frame/end") + corner + element("node", "b/c")
    sim = at_rest(
        frame(content=pin, top="0 0 0", end=f"{-back} 0 0.006") + load("b", MASS, "0.007 0 -0.5"), nodes, stiffness
    )
    pulls = sim.cables.strand("cord").anchor_loads[[0, -1], :3]
    turn = math.acos(-pulls[0] @ pulls[1] / np.prod(np.linalg.norm(pulls, axis=1)))
    expected = max(elastica(stiffness, TENSION, turn / 2), RADIUS + (0 if guided else 0.001))
    assert sim.get("cord.min_bend_radius") == pytest.approx(expected, rel=0.1)
    assert sim.get("cord.bend_torque").max() == pytest.approx(stiffness / expected, rel=0.15)


def test_a_limp_cord_that_hangs_from_locks_along_its_catenary_has_no_kink(at_rest):
    parameter, half = 0.2, 0.2
    slope = math.degrees(math.atan(math.sinh(half / parameter)))
    walls = "".join(
        f'<body name="{name}" dynamical="false" trn="{side * half} 0 0">'
        f'<connector name="c" rot="{90 - side * slope}deg@y"/></body>'
        for name, side in (("a", -1), ("b", 1))
    )
    length = 2 * parameter * math.sinh(half / parameter)
    nodes = element("node", "a/c", joint="lock") + element("node", "b/c", joint="lock", length=length)
    assert at_rest(walls, nodes, 1e-9).get("cord.min_bend_radius") == pytest.approx(parameter, rel=0.05)


def test_the_cable_check_sees_a_limp_rope_bent_to_its_own_radius_on_an_edge(sim, write):
    beam = '<box size="0.2 0.02 1" name="s"/><attach connector="top" shape="s" pmat="../p"/>'
    sim.load(
        write(
            "s.xml",
            hauled(beam, "", 0.01 + RADIUS).replace("<cable_material ", '<cable_material min_bend_radius="0.01" '),
        )
    )
    haul(sim)
    assert sim.get("cord.min_bend_radius") == pytest.approx(RADIUS, rel=0.02)
    findings = sim.findings()
    assert findings.cables[0].peak("curvature").value == pytest.approx(1 / RADIUS, rel=0.02)


def test_a_limp_rope_that_runs_over_a_pin_counts_a_cycle_of_the_pins_curvature(sim, write):
    pin = '<cylinder name="pin" radius="0.005" height="0.4"/><attach connector="frame/c" shape="pin" pmat="p"/>'
    sim.load(write("s.xml", hauled(pin, "", 0.0101, stiffness=1e-6, c="0 0 0")))
    haul(sim)
    (found,) = sim.findings().cycles
    assert found.largest[:, 0].max() == pytest.approx(1 / (0.005 + RADIUS), rel=0.1)
