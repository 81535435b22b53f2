"""At its default segment length, a cable runs in the groove of a small sheave without catching."""

import math

import numpy as np
import pytest
import trimesh
from hauling import RADIUS, haul, hauled

FLANK = math.radians(30)
"""Each flank of a groove leans this far from the plane of its sheave."""


def v_groove(pitch):
    """Return the section of half a groove, as radius and width, that holds the cable's centre at a radius."""
    return [(pitch - RADIUS / math.sin(FLANK), 0)]


def round_groove(pitch):
    size = 1.07 * RADIUS
    angles = np.linspace(0, math.pi / 2 - FLANK, 5)
    return [(pitch - RADIUS + size * (1 - math.cos(it)), size * math.sin(it)) for it in angles]


def over_sheave(tmp_path, groove, pitch, friction):
    half, rim = groove(pitch), pitch + 1.5 * RADIUS
    width = half[-1][1] + (rim - half[-1][0]) * math.tan(FLANK)
    half += [(rim, width), (rim, width + 0.002), (0, width + 0.002)]
    section = [(radius, -width) for radius, width in half[:0:-1]] + half
    trimesh.creation.revolve(section, sections=48).export(tmp_path / "sheave.stl")
    shape = '<mesh filename="sheave.stl" convex="false" name="s"/><attach connector="top" shape="s" pmat="../p"/>'
    return hauled(shape, "", pitch, friction)


@pytest.mark.parametrize(
    ("groove", "pitch", "friction", "wedging"),
    [(v_groove, 0.015, 0, 2), (v_groove, 0.02, 0.2, 1 / math.sin(FLANK)), (round_groove, 0.02, 0.2, 1)],
)
def test_a_rope_in_a_groove_keeps_to_the_capstan_equation_of_a_belt(
    sim, write, tmp_path, groove, pitch, friction, wedging
):
    sim.load(write("s.xml", over_sheave(tmp_path, groove, pitch, friction)))
    ratios, turns = haul(sim)
    assert ratios.mean() == pytest.approx(np.exp(friction * wedging * turns).mean(), rel=0.01)
    assert ratios == pytest.approx(np.exp(friction * wedging * turns), rel=0.04)
    assert sim.get("cord.min_bend_radius") == pytest.approx(pitch, rel=0.03)
    assert not sim.notices


@pytest.mark.parametrize("friction", [0, 0.15])
@pytest.mark.parametrize("offset", [0.007, 0.009, 0.011])
def test_a_rope_runs_between_two_balls_and_does_not_fall_through(sim, write, offset, friction):
    balls = "".join(
        f'<sphere radius="0.008" name="{it}s"/><attach connector="{it}" shape="{it}s" pmat="../p"/>' for it in "uw"
    )
    reach = 0.008 + RADIUS
    pitch = math.sqrt(reach**2 - offset**2)
    sim.load(write("s.xml", hauled(balls, "", pitch, friction, u=f"0 {-offset} 0", w=f"0 {offset} 0")))
    ratios, turns = haul(sim)
    assert turns.min() > 2.5
    assert ratios == pytest.approx(np.exp(friction * reach / pitch * turns), rel=0.02)
    assert not sim.notices
