"""Cables in a scene whose step is divided, for a fast mechanism or for their own vibration."""

import math

import numpy as np
import pytest
from cable_scenes import G, body, cable, fixed, material, solid
from scipy.optimize import brentq

FLAIL = (
    body("post", (3, 2, 0), rot="0deg@y")
    + '<body name="arm" inertia="0.01"><connector name="a" trn="-0.1 0 0"/><connector name="b" trn="0.1 0 0"/></body>'
    + '<body name="tip" inertia="0.01"><connector name="a" trn="-0.1 0 0"/></body>'
    + '<hinge name="motor" sock="post/eye" plug="arm/a" damper="50"/><hinge name="wrist" sock="arm/b" plug="tip/a"/>'
)


@pytest.mark.parametrize("speed", [60, 200])
@pytest.mark.parametrize("young", ["1GPa", "200GPa"])
def test_a_load_hangs_still_while_a_mechanism_beside_it_speeds_up(scene, young, speed):
    rope = cable(fixed("hook") + fixed("load"), segment_length=0.1)
    stuff = material(density=1, young="1MPa", young_stretch=young, damping=0)
    sim = scene(body("hook", (0, 2, 0)) + body("load", (0, 1, 0), 5) + stuff + rope + FLAIL)
    sim.command("settle")
    sim.set("motor.targetvel", speed)
    sim.set("load.vel", (0.05, 0, 0))
    sim.advance(2)
    assert sim.get("motor.vel") == pytest.approx(speed, rel=0.3)
    assert sim.findings().cables[0].peak("tension").value == pytest.approx(5 * G, rel=0.03)


def test_a_rod_that_rests_on_a_prop_vibrates_as_a_beam_with_that_support(scene):
    """It is clamped at 0, propped at 0.35 of its length, and free beyond. Transfer matrices give the frequency."""

    def carried(k, length):
        x = k * length
        s, t, u, v = (np.cosh(x) + np.cos(x), np.sinh(x) + np.sin(x), np.cosh(x) - np.cos(x), np.sinh(x) - np.sin(x))
        return np.array([[s, t, u, v], [v, s, t, u], [u, v, s, t], [t, u, v, s]]) / 2

    def determinant(k):
        """The unknowns are the moment and the shear at the clamp, and the prop's force."""
        at_prop = np.column_stack([carried(k, 0.21)[:, 2:], (0, 0, 0, 1)])
        return np.linalg.det([at_prop[0], *(carried(k, 0.39) @ at_prop)[2:]])

    frequency = brentq(determinant, 3.2, 5) ** 2 * 0.0025 * math.sqrt(200e9 / 7800) / math.tau
    rod = cable(fixed("clamp", "lock") + '<node trn="0.6 1 0"/>', segment_length=0.02)
    prop = solid("prop", 'cylinder radius="0.01" height="0.2"', (0.21, 0.985, 0), friction=0.3)
    sim = scene(
        material(young="200GPa", density=7800, damping=0) + body("clamp", (0, 1, 0), rot="90deg@y") + rod + prop
    )
    tip = []
    for _ in range(240):
        sim.advance(1 / 240)
        tip.append(sim.get("rod.points")[-1, 1])
    spectrum = np.abs(np.fft.rfft((tip - np.mean(tip)) * np.hanning(240), 2400))
    assert spectrum.argmax() / 10 == pytest.approx(frequency, rel=0.02)
    assert np.ptp(tip[-30:]) > 0.7 * np.ptp(tip[:30])
