"""A twisted ring stays flat below a total twist of 2π√3 EI/GJ, and buckles above it (Michell, 1889)."""

import math

import numpy as np
import pytest
from cable_scenes import material, words

SEGMENTS, RADIUS = 48, 0.1


@pytest.mark.parametrize("poisson", [0.0, 0.5])
@pytest.mark.parametrize(("share", "buckles"), [(0.98, False), (1.02, True)])
def test_a_ring_buckles_at_michells_twist(write, sim, poisson, share, buckles):
    """The ring is laid flat and untwisted, and a hinge between its two ends then winds the twist in."""
    angles = np.linspace(0, math.tau, SEGMENTS + 1)[1:-1]
    points = np.column_stack([np.sin(angles), 1e-3 * np.sin(angles) ** 2, 1 - np.cos(angles)]) * RADIUS
    bead = '<body name="{}" mass="2e-5" inertia="1e-10"><connector name="eye" rot="90deg@y"/></body>'
    nodes = "".join(f'<node trn="{words(point)}"/>' for point in points)
    scene = f"""<scene><gravity accel="0 0 0"/>{bead.format("a")}{bead.format("b")}
      <hinge name="wind" sock="a/eye" plug="b/eye" spring="10" damper="0.01" cyclic="false"/>
      {material(young="100MPa", poisson=poisson, damping=0.002)}
      <cable name="ring" material="stuff" radius="1mm" segment_length="1" linear_damping="2" self_collision="false">
        <node connector="a/eye" joint="lock"/>{nodes}<node connector="b/eye" joint="lock"/>
      </cable></scene>"""
    sim.load(write("ring.xml", scene))
    twist = share * math.tau * math.sqrt(3) * (1 + poisson)  # For a round section, EI / GJ is 1 + poisson.
    for step in np.linspace(0, twist, 240):
        sim.set("wind.targetpos", step)
        sim.step()
    warp = 0.0
    for _ in range(120):  # Once buckled, it passes through itself and lies flat again, so the largest warp counts.
        sim.step(4)
        points = sim.get("ring.points").reshape(-1, 3)
        flattest = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)[-1]
        warp = max(warp, flattest / math.sqrt(len(points)))
    assert sim.get("wind.pos") == pytest.approx(twist, rel=1e-3)
    assert warp > 0.1 * RADIUS if buckles else warp < 0.02 * RADIUS
