"""Cables in a scene whose step is divided for a fast mechanism."""

import pytest
from cable_scenes import G, body, cable, fixed, material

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
