"""Cutting, merging, paying out and hauling in, and what must survive them."""

import pickle

import numpy as np
import pytest
from wire_scenes import AT_REST, GRAVITY, element, four_falls, frame, hoist, load, scene, wire

from sim_backend.model.source import LinkworkError


def tether(seed):
    """Two tumbling bodies in space, with a winch on one and a sheave and an eye on the other."""
    random = np.random.default_rng(seed)
    line = wire(
        element("winch", "a/c", stored=30, flim=300),
        element("sheave", "b/wheel", radius=0.2, inertia=0.1, efficiency=0.95),
        element("eye", "b/guide", friction=0.2),
        element("node", "a/end"),
    )
    bodies = load("a", 200, "0 0 0", c="0.3 0 0", end="-0.6 0 0") + load(
        "b", 150, "0 0 -20", wheel="0.1 0 0", guide="-0.6 0 0.2"
    )
    return scene('<gravity accel="0 0 0"/>' + bodies + line, density=0.5, stiffness="1MN"), random


def totals(sim):
    """Return the mass of all rope, and the momentum of everything. The bodies' is that of the last substep's middle."""
    wires = [name.removesuffix(".momentum") for name in sim.signals() if name.endswith(".momentum")]
    bodies = sim.world.tables["bodies"][:2]
    mass = sum(sim.get(f"{name}.mass") for name in wires) + 0.5 * sim.get("line/winch.stored")
    return mass, bodies["mass"] @ bodies["vel"] + sum(sim.get(f"{name}.momentum") for name in wires)


@pytest.mark.parametrize("seed", range(4))
def test_mass_and_momentum_are_kept(opened, seed):
    text, random = tether(seed)
    sim = opened(text)
    for name in "ab":
        sim.set(f"{name}.vel", 0.5 * random.normal(size=3))
    sim.step()
    mass, momentum = totals(sim)
    for change in ("haul", "pay", "cut and merge", "haul", "cut", "haul"):
        if change.startswith("cut"):
            sim.command(f"cut line {random.uniform(0.1, 0.9) * sim.get('line.rest_length')}")
            assert totals(sim)[1] == pytest.approx(momentum, abs=1e-4)
        if change.endswith("merge"):
            sim.step(2)
            sim.command("merge line line_2")
        sim.set("line/winch.targetvel", {"haul": -1, "pay": 2}.get(change, 0) * random.uniform(0.5, 1))
        sim.advance(1)
        assert totals(sim)[0] == pytest.approx(mass, rel=1e-6)
        assert totals(sim)[1] == pytest.approx(momentum, abs=1e-4)


def test_a_load_that_is_cut_free_falls(opened):
    sim = opened(hoist(100, 10, density=0.1, attributes=AT_REST))
    assert sim.command("cut line 4m") == "Cut into line and line_2."
    assert (sim.get("line.rest_length"), sim.get("line_2.rest_length")) == pytest.approx((4, 6))
    sim.advance(1)
    assert sim.get("load.vel[2]") == pytest.approx(-GRAVITY, rel=0.01)


def test_a_cut_wire_runs_out_of_its_sheaves(opened):
    sim = opened(four_falls(density=1, stiffness="20MN", attributes=AT_REST))
    mass = sim.get("line.mass")
    sim.command("cut line 1")
    sim.advance(4)
    assert sim.get("load.trn[2]") < -50
    assert sim.get("line/right.tension").tolist() == [0, 0]
    assert sim.get("line.mass") + sim.get("line_2.mass") == pytest.approx(mass)


@pytest.mark.parametrize(("at", "damping"), [(0.9, 0.01), (0.96, 0.01), (0.93, 0.002), (1.1, 0.002)])
def test_a_whipping_tail_leaves_its_sheaves_and_hardly_slows_a_load_that_is_far_heavier(opened, at, damping):
    sim = opened(four_falls(density=1, stiffness="20MN", attributes=AT_REST, material=f'damping="{damping}"'))
    height = sim.get("load.trn[2]")
    sim.command(f"cut line {at}")
    sim.advance(4)
    assert height - sim.get("load.trn[2]") == pytest.approx(GRAVITY * 4**2 / 2, rel=0.04)
    assert not sim.notices


def test_the_signal_cuts_once_although_a_held_key_lapses_and_again_after_a_merge(opened):
    sim = opened(hoist(100, 10))
    for value in (1, 1, 0, 1, 0):
        sim.set("line.cut", value)
        sim.step()
    assert [it.path for it in sim.frame().wires] == ["line", "line_2"]
    assert sim.get("line_2.rest_length") == pytest.approx(1)
    sim.command("merge line line_2")
    sim.set("line.cut", 2)
    assert sim.get("line_2.rest_length") == pytest.approx(2)


def test_a_snapshot_goes_back_over_a_cut_and_changes_of_resolution(opened):
    line = wire(element("winch", "frame/top", targetvel=2), element("node", "load/c"))
    sim = opened(scene("<ground/>" + frame(top="0 0 11") + load("load", 100, "3 0 2") + line, density=1))

    def run():
        sim.advance(0.5)
        sim.command("cut line 5")
        sim.advance(1)
        return pickle.dumps(sim.snapshot()), np.vstack([sim.get("line.points"), sim.get("line_2.points")])

    sim.advance(0.5)
    before = sim.snapshot()
    after, first = run()
    sim.advance(0.5)
    last = sim.get("line_2.points")
    sim.restore(before)
    assert "line_2.mass" not in sim.signals()
    assert np.array_equal(run()[1], first)
    sim.restore(before)
    sim.restore(pickle.loads(after))
    sim.advance(0.5)
    assert np.array_equal(sim.get("line_2.points"), last)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["cut line 11"], "is 10 m long"),
        (["cut lime 1"], "line"),
        (["merge line line"], "itself"),
        (["cut line 5", "merge line_2 line"], "on a winch"),
        (["cut line 5", "step 240", "merge line line_2"], "Bring them within"),
    ],
)
def test_what_cannot_be_cut_or_merged_is_refused(opened, lines, message):
    sim = opened(hoist(100, 10))
    for line in lines[:-1]:
        sim.command(line)
    with pytest.raises(LinkworkError, match=message):
        sim.command(lines[-1])


def test_a_load_comes_along_when_its_crane_is_placed_by_hand(opened, trace):
    sim = opened(
        scene(
            frame(top="0 0 0")
            + load("load", 100, "0 0 -5")
            + wire(element("node", "frame/top"), element("node", "load/c")),
            attributes=AT_REST,
        )
    )
    sim.set("frame.trn", (0, 0, 2))
    assert trace(sim, "line.peak_tension", 60).max() < 2.5 * 100 * GRAVITY
    assert sim.get("load.trn[2]") == pytest.approx(-3, abs=0.01)


def test_a_stub_that_recoils_into_its_own_body_comes_out_again(opened):
    block = '<box name="s" size="0.3 0.1 0.38"/><connector name="c"/><attach connector="c" shape="s"/>'
    line = wire(element("node", "frame/top"), element("node", "load/c"))
    content = frame(content=block, top="0 0 -0.19") + load("load", 500, "0 0 -0.9") + line
    sim = opened(scene(content, density=0.3, stiffness="400kN", attributes=AT_REST))
    sim.command("cut line 0.3")
    sim.advance(3)
    assert sim.get("line.peak_tension") < 20 * 0.09 * GRAVITY
