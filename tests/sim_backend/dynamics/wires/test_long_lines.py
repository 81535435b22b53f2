"""Wires whose own weight, drag and contacts matter."""

import math

import numpy as np
import pytest
from wire_scenes import AT_REST, DAMPED, GRAVITY, element, frame, hoist, load, mooring, scene, surface, wire


def test_three_kilometres_stretch_weigh_and_bounce_as_a_heavy_spring_does(opened, trace):
    sim = opened(hoist(5000, 3000, density=1.6, stiffness="20MN", attributes=AT_REST))
    rest = sim.get("load.trn[2]")
    assert (-rest - 3000, sim.get("line.length") - 3000) == pytest.approx((10.89, 10.89), rel=0.002)
    assert sim.get("line.end_tension") == pytest.approx((96.1e3, 5000 * GRAVITY), rel=0.001)
    middles = 3000 * (1 - (np.arange(200) + 0.5) / 200)
    assert sim.get("line.tension") == pytest.approx(GRAVITY * (5000 + 1.6 * middles), rel=0.001)
    sim.set("load.vel", (0, 0, 0.1))
    heights = trace(sim, "load.trn[2]", 240 * 51) - rest
    rising = np.flatnonzero((heights[:-1] < 0) & (heights[1:] >= 0))
    assert np.diff(rising).mean() / 240 == pytest.approx(6.29, rel=0.005)
    assert sim.get("line.segments") <= 16


@pytest.mark.parametrize("way", ["run", "equilibrate"])
def test_a_towed_wire_streams_at_its_critical_angle(opened, way):
    line = wire(element("node", "frame/top"), '<node trn="0 0 -20"/>')
    sim = opened(scene('<fluid density="1025" velocity="2 0 0"/>' + frame(top="0 0 0") + line, density=1.6))
    sim.advance(60) if way == "run" else sim.command("equilibrate")
    x, _, z = sim.get("line.points")[-1]
    assert math.degrees(math.atan2(-z, x)) == pytest.approx(28.3, rel=0.005)


def test_the_oc3_mooring_line_hangs_as_its_catenary(opened):
    sim = opened(mooring())
    for _ in range(2):
        assert sim.get("line.end_tension") == pytest.approx((736.9e3, 911.1e3), rel=0.001)
        assert (sim.get("line.points")[1:, 2] < 0.05).sum() * 902.2 / 200 == pytest.approx(135, rel=0.05)
        sim.advance(5)


@pytest.mark.parametrize("slack", [0.001, 0.05, 1])
def test_a_span_sags_as_a_catenary(opened, slack):
    shape = next(a for a in np.geomspace(1, 1e4, 400000) if 2 * a * math.sinh(50 / a) <= 100 * (1 + slack))
    line = wire(element("node", "frame/a"), element("node", "frame/b", length=100 * (1 + slack)))
    sim = opened(scene(frame(a="0 0 0", b="100 0 0") + line, density=1, stiffness="2000MN", attributes=AT_REST))
    assert sim.get("line.end_tension") == pytest.approx([GRAVITY * shape * math.cosh(50 / shape)] * 2, rel=0.01)
    assert -sim.get("line.points")[:, 2].min() == pytest.approx(shape * (math.cosh(50 / shape) - 1), rel=0.01)


@pytest.mark.parametrize("mass", [150, 250])
def test_a_wire_wraps_a_bar_and_slips_at_the_capstan_ratio(opened, mass):
    bar = '<cylinder name="s" radius="0.2" height="2"/><attach connector="top" shape="s" pmat="../steel"/>'
    over = '<node trn="-0.21 0 0.21"/><node trn="0.21 0 0.21"/>'
    line = wire(element("node", "a/c"), over, element("node", "b/c"), attributes='pmat="steel"')
    loads = load("a", mass, "-0.21 0 -5") + load("b", 100, "0.21 0 -5")
    sim = opened(
        scene(
            surface("steel", 0.2) + frame(content=bar, top="0 0 0") + loads + line,
            density=0.3,
            stiffness="2MN",
            material=DAMPED,
        )
    )
    sim.advance(1)
    before, ratio = sim.get("a.vel[2]"), math.exp(0.2 * math.pi)
    sim.advance(0.6)
    assert (before - sim.get("a.vel[2]")) / 0.6 == pytest.approx(
        GRAVITY * max(mass - 100 * ratio, 0) / (mass + 100 * ratio), abs=0.08
    )
    points = sim.get("line.points")
    assert np.hypot(points[:, 0], points[:, 2]).min() > 0.204


def test_a_swinging_wire_catches_on_a_peg_and_its_load_rises_to_where_it_started(opened, trace):
    """This is Galileo's interrupted pendulum."""
    peg = '<cylinder name="s" radius="0.05" height="2"/><attach connector="peg" shape="s" pmat="../slick"/>'
    line = wire(element("node", "frame/top"), element("node", "load/c"), attributes='pmat="slick"')
    content = (
        surface("slick", 0) + frame(content=peg, top="0 0 0", peg="0.06 0 -3") + load("load", 50, "-3 0 -4") + line
    )
    sim = opened(scene(content, density=0.05, stiffness="2MN", material=DAMPED))
    path = trace(sim, "load.trn", 560)
    furthest = path[path[:, 0].argmax()]
    assert furthest[2] == pytest.approx(-4, abs=0.03)
    assert furthest[0] < 1.85
