"""A wire that runs round edges and bars obeys the capstan equation, however tight the bend."""

import math

import numpy as np
import pytest
import trimesh
from wire_scenes import AT_REST, DAMPED, GRAVITY, connectors, element, frame, load, scene, surface, wire

RADIUS = 0.005
ATTACHED = '<attach connector="top" shape="s" pmat="../steel"/>'
OBSTACLES = {
    "beam": ('<box name="s" size="0.4 0.4 2"/>', 0.2, 0.2),
    "plate": ('<box name="s" size="0.01 0.4 2"/>', 0.005, 0.2),
    "hull": ('<mesh name="s" filename="beam.stl"/>', 0.2, 0.2),
    "mesh": ('<mesh name="s" filename="beam.stl" convex="false"/>', 0.2, 0.2),
    "pin": ('<cylinder name="s" radius="0.003" height="2"/>', 0.003, 0.003),
    "bar": ('<cylinder name="s" radius="0.015" height="2"/>', 0.015, 0.015),
    "bollard": ('<capsule name="s" radius="0.1" height="2"/>', 0.1, 0.1),
}
"""Each has a half width and a half height."""


def over(obstacle, friction, first, *, stiffness="2MN", attributes="", askew=0.0):
    """A wire hangs over an obstacle, with a load of 100 kg on its far end. The first end is fixed if it has no mass."""
    shape, width, height = OBSTACLES[obstacle]
    x, z = width + RADIUS, height + RADIUS
    nodes = f'<node trn="{-x} {-askew} {z}"/><node trn="{x} {askew} {z}"/>'
    line = wire(element("node", "a/c"), nodes, element("node", "b/c"), radius=RADIUS, attributes='pmat="steel"')
    near = load("a", first, f"{-x} {-askew} -8") if first else frame("a", c=f"{-x} 0 -8")
    bodies = frame(content=shape + ATTACHED, top="0 0 0") + near + load("b", 100, f"{x} {askew} -8")
    rope = {"density": 0.01, "stiffness": stiffness, "material": DAMPED if first else ""}
    return scene(surface("steel", friction) + bodies + line, attributes=attributes, **rope)


def running_acceleration(sim, trace):
    sim.advance(0.8)  # The wire is laid slack, and first has to settle onto the obstacle.
    speeds = trace(sim, "b.vel[2]", 168)
    return np.polyfit(np.arange(len(speeds)) / 240, speeds, 1)[0]


@pytest.mark.parametrize("obstacle", OBSTACLES)
@pytest.mark.parametrize(("friction", "stiffness"), [(0, "2MN"), (0.2, "2MN"), (0.2, "20MN")])
def test_a_wire_runs_over_at_the_capstan_ratio(opened, trace, tmp_path, obstacle, friction, stiffness):
    trimesh.creation.box((0.4, 0.4, 2)).export(tmp_path / "beam.stl")
    sim, ratio = opened(over(obstacle, friction, 250, stiffness=stiffness)), math.exp(friction * math.pi)
    expected = GRAVITY * (250 - 100 * ratio) / (250 + 100 * ratio)
    assert running_acceleration(sim, trace) == pytest.approx(expected, rel=0.015)
    assert sim.world.watch.notices == []


@pytest.mark.parametrize("obstacle", ["beam", "bar"])
@pytest.mark.parametrize(("share", "holds"), [(0.97, True), (1.03, False)])
def test_it_holds_just_below_that_ratio_and_slips_just_above(opened, obstacle, share, holds):
    sim = opened(over(obstacle, 0.3, 100 * share * math.exp(0.3 * math.pi)))
    sim.advance(0.2)
    for body in "ab":
        sim.set(f"{body}.vel", (0, 0, 0))
    sim.advance(2)
    start = sim.get("b.trn[2]")
    sim.advance(1)
    assert (sim.get("b.trn[2]") - start < 1e-3) == holds


def test_a_wire_that_crosses_askew_slides_along_smooth_edges(opened):
    sim = opened(over("beam", 0, 100, askew=0.1))
    sim.advance(0.3)
    points = sim.get("line.points")
    assert np.abs(points[points[:, 2] > -0.1, 1]).max() < 0.02


@pytest.mark.parametrize("obstacle", ["beam", "bar", "bollard"])
@pytest.mark.parametrize("stiffness", ["200kN", "200MN"])
def test_a_load_that_hangs_over_it_is_brought_to_rest(opened, obstacle, stiffness):
    sim = opened(over(obstacle, 0, 0, stiffness=stiffness, attributes=AT_REST))
    start = sim.get("b.trn")
    sim.advance(0.5)
    assert sim.get("b.trn") == pytest.approx(start, abs=5e-4)
    assert sim.get("line.end_tension") == pytest.approx([100 * GRAVITY] * 2, rel=0.01)
    assert sim.world.contact_force("frame")[2] == pytest.approx(-200 * GRAVITY, rel=0.01)


@pytest.mark.parametrize("obstacle", ["beam", "bar"])
def test_a_load_that_bounces_on_it_gains_no_energy(opened, trace, obstacle):
    sim = opened(over(obstacle, 0, 0, stiffness="20MN", attributes=AT_REST))
    start = sim.get("b.trn[2]")
    sim.set("b.vel", (0, 0, 1.5))
    heights = (trace(sim, "b.trn[2]", 480) - start) / (1.5**2 / 2 / GRAVITY)
    assert heights.max() < 1.01
    assert heights[240:].max() > 0.6


def test_a_cut_wire_runs_off_the_edges_and_a_snapshot_brings_it_back(opened):
    sim = opened(over("beam", 0.6, 250))
    sim.advance(1)
    moment = sim.snapshot()
    sim.advance(0.2)
    expected = sim.get("line.points")
    sim.command("cut line 10")
    sim.advance(1.5)
    assert sim.get("a.vel[2]") == pytest.approx(-1.5 * GRAVITY, rel=0.01)
    sim.restore(moment)
    sim.advance(0.2)
    assert (sim.get("line.points") == expected).all()


def drum(content, inertia, joint=""):
    shape = '<cylinder name="s" radius="0.05" height="1"/>' + ATTACHED
    body = f'<body name="drum" mass="1" inertia="{inertia}">{connectors(top="0 0 0", tie="0.055 0 0")}{shape}</body>'
    axle = f'<hinge name="axle" sock="frame/top" plug="drum/top" {joint}/>'
    content = surface("steel", 0.5) + frame(top="0 0 0") + body + axle + content
    return scene(content, stiffness="20MN", material='damping="0.003"')


def test_friction_turns_a_pulley_with_the_wire(opened, trace):
    nodes = '<node trn="-0.055 0 0.055"/><node trn="0.055 0 0.055"/>'
    line = wire(element("node", "a/c"), nodes, element("node", "b/c"), radius=RADIUS, attributes='pmat="steel"')
    sim = opened(drum(load("a", 150, "-0.055 0 -8") + load("b", 100, "0.055 0 -8") + line, 0.15))
    assert running_acceleration(sim, trace) == pytest.approx(50 * GRAVITY / (250 + 0.15 / 0.055**2), rel=0.01)
    assert abs(sim.get("axle.vel")) * 0.055 == pytest.approx(sim.get("b.vel[2]"), rel=0.01)


def test_a_wire_that_is_tied_to_a_drum_is_wound_onto_it(opened):
    line = wire(element("node", "drum/tie"), element("node", "b/c"), radius=RADIUS, attributes='pmat="steel"')
    sim = opened(drum(load("b", 100, "0.055 0 -6") + line, 0.01, 'damper="5000" targetvel="3"'))
    sim.advance(2)
    assert sim.get("b.trn[2]") + 6 == pytest.approx(0.055 * sim.get("axle.pos"), rel=0.02)


def test_a_load_that_whirls_round_a_bar_gains_no_energy_as_its_wire_wraps(opened):
    bar = '<cylinder name="s" radius="0.08" height="2"/>' + ATTACHED
    line = wire(element("node", "frame/hook"), element("node", "b/c"), radius=0.012, attributes='pmat="steel"')
    bodies = frame(content=bar, top="0.1 0 -3.2", hook="0 0 0") + load("b", 300, "-4 0 -0.5")
    sim, heads = opened(scene(surface("steel", 0) + bodies + line, stiffness="2MN", material='damping="0.002"')), []
    while sim.time < 1.6:
        sim.advance(1 / 240)
        heads.append(sim.get("b.trn[2]") + np.sum(np.square(sim.get("b.vel"))) / 2 / GRAVITY)
    assert sim.get("line.segments") > 10
    assert max(heads) < -0.49
