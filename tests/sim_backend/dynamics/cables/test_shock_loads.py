"""A load that falls onto a slack rope, in an ordinary run, against the balance of energy."""

import math

import pytest
from cable_scenes import G, body, cable, fixed, material


@pytest.mark.parametrize("stiffness", [2e3, 5e4, 1e6])
def test_a_falling_load_reaches_the_peak_tension_of_theory(scene, trace, stiffness):
    """5 kg falls 0.2 m onto a metre of undamped rope that weighs 2 g. The rope's EA is `stiffness`."""
    rope = material(density=0.002 / (math.pi * 0.005**2), young="1kPa", stretch_stiffness=stiffness, damping=0)
    ends = body("top", (0, 2, 0)) + body("load", (0, 1.2, 0), 5)
    sim = scene(ends + rope + cable(fixed("top") + fixed("load", length=1), segment_length=0.1))
    weight = 5 * G
    peak = weight + math.sqrt(weight**2 + 2 * weight * 0.2 * stiffness)
    assert trace(sim, "rod.tension", 96).max() == pytest.approx(peak, rel=0.04)
