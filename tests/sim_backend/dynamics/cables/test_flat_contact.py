"""A flat cable touches shapes and cables with its faces and its edges."""

import math

import numpy as np
import pytest
import trimesh
from cable_scenes import G, through
from flat_scenes import FIXED, FRICTION, LIGHT, TABLE, block, clamp, flat, frame, level, locked, scene, strap

WIDTH, THICKNESS = SIZE = 0.02, 0.002


@pytest.fixture
def run(sim, write):
    def loaded_and_run(content, seconds=0.5, **figures):
        sim.load(write("s.xml", scene(content, **figures)))
        sim.advance(seconds)
        return sim

    return loaded_and_run


def lying(name, height, size=SIZE, degrees=0, aside=0.0, half=0.1, **more):
    """Return a strap whose middle is so many thicknesses above the table."""
    middle = np.array([0, aside, 1 + height * min(size)])
    return strap(name, middle - half * level(degrees), middle + half * level(degrees), size, **more)


def heights(sim, name, thickness=THICKNESS):
    return (sim.get(f"{name}.points")[:, 2] - 1) / thickness


@pytest.mark.parametrize("seed", range(6))
def test_straps_lie_where_they_are_stacked_though_their_edges_do_not_line_up(run, seed):
    random = np.random.default_rng(seed)
    thickness = random.uniform(0.001, 0.008)
    widths = thickness * 10 ** random.uniform(0, 1.4) * random.uniform(1, 1.3, 3)
    asides = random.uniform(-0.1, 0.1, 3) * widths.min()
    sim = run(TABLE + "".join(lying(f"s{k}", 0.6 + 1.1 * k, (widths[k], thickness), aside=asides[k]) for k in range(3)))
    for k in range(3):
        assert heights(sim, f"s{k}", thickness) == pytest.approx(k + 0.5, abs=0.01)
        assert sim.get(f"s{k}.points")[:, 1] == pytest.approx(asides[k], abs=0.01 * thickness)
    assert not sim.notices


def test_a_strap_whose_width_is_along_its_y_lies_the_same(run):
    sim = run(TABLE + lying("under", 0.5) + lying("over", 1.5, SIZE[::-1], aside=0.004, wide=(0, 0, 1), hand=FIXED))
    assert heights(sim, "over") == pytest.approx(1.5, abs=0.01)


def test_a_tilted_strap_is_turned_flat_by_the_one_that_it_falls_on(run):
    sim = run(TABLE + lying("under", 0.5, (0.04, THICKNESS)) + lying("over", 5, wide=(0, 1, 0.5), hand=LIGHT))
    assert heights(sim, "over") == pytest.approx(1.5, abs=0.01)


@pytest.mark.parametrize(("degrees", "height"), [(90, 1.7), (30, 1.7), (60, 0.5)])
def test_a_strap_comes_to_rest_across_another_even_if_it_is_laid_through_it(run, degrees, height):
    sim = run(TABLE + lying("one", 0.5, half=0.15) + lying("two", height, degrees=degrees, half=0.15), 1)
    middles = sorted(np.median(heights(sim, name)[34:41]) for name in ("one", "two"))
    assert middles == pytest.approx([0.5, 1.5], abs=0.08)  # The upper one arches a little between the edges.
    assert np.abs(sim.cables.strand("two").points["vel"][:, :3]).max() < 1e-4
    assert not sim.notices


@pytest.mark.parametrize("speed", [0.1, 1.0])
def test_a_strap_slides_along_another_against_the_friction_of_its_weight(run, speed):
    over = strap("over", (0.1, 0.003, 1 + 1.5 * THICKNESS), (-0.1, 0.003, 1 + 1.5 * THICKNESS), SIZE, hand=FIXED)
    sim = run(TABLE + strap("under", (-0.12, 0, 1.001), (0.35, 0, 1.001), SIZE, hand=FIXED) + over, 0.2)
    for share in np.linspace(0, 1, 30):
        sim.set("over_hand.vel", (speed * share, 0, 0))
        sim.step()
    sim.step(8)
    for _ in range(24):
        sim.step()
        pull, _, lift = sim.cables.strand("over").anchor_loads[0, :3]
        assert -pull == pytest.approx(FRICTION * (sim.get("over.mass") * G + lift), rel=0.02)


def test_two_bights_that_cross_meet_at_their_crowns_and_not_at_their_edges(run):
    angles, size = np.linspace(0, math.pi, 12), (0.03, 0.001)
    arch = np.column_stack([0.03 * np.cos(angles), 0 * angles, 0.03 * np.sin(angles) - 0.033])

    def bight(name, points, up, wide):
        ends = clamp(f"{name}_a", points[0], (0, 0, up), wide) + clamp(f"{name}_b", points[-1], (0, 0, -up), wide)
        return ends + flat(
            name, size, locked(f"{name}_a") + through(points[1:-1]) + locked(f"{name}_b"), 'routing="path"'
        )

    upper = arch[:, [1, 0, 2]] * (1, 1, -1) + (0, 0, 1)
    sim = run(bight("lower", arch + np.array([0, 0, 1]), 1, (0, 1, 0)) + bight("upper", upper, -1, (1, 0, 0)), 0.2)
    for end in ("upper_a", "upper_b"):
        sim.set(f"{end}.vel", (0, 0, -0.03))
    sim.advance(0.3)
    assert heights(sim, "upper", 0.001).min() - heights(sim, "lower", 0.001).max() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("falling", ['size="0.02 0.002"', 'radius="0.002"'])
def test_a_cable_that_falls_two_metres_does_not_pass_through_a_strap(run, falling):
    ends = "".join(clamp(name, (x, 0, 1), (1, 0, 0), (0, 1, 0)) for name, x in (("left", -0.1), ("right", 0.1)))
    other = f'<cable name="other" material="m" pmat="p" {falling}>{through([(-0.03, -0.1, 3), (0.03, 0.1, 3)])}</cable>'
    sim = run(ends + flat("line", SIZE, locked("left") + locked("right")) + other, 0.7, friction=1, young=2e6)
    assert sim.get("other.points")[:, 2].max() > 0.99


def test_a_strap_hangs_on_a_wire(run):
    ends = "".join(clamp(name, (0, y, 1), (0, 1, 0), (1, 0, 0)) for name, y in (("left", -0.1), ("right", 0.1)))
    wire = (
        '<cable_material name="steel" young="200GPa" density="7800"/><wire name="line" material="steel" radius="0.001">'
        '<node connector="left/c"/><node connector="right/c"/></wire>'
    )
    sim = run(ends + wire + lying("s", 3, half=0.15), 1, young=2e6)
    sag = 0.1 * (G * sim.get("s.mass") / (200e9 * math.pi * 0.001**2)) ** (1 / 3)  # The wire has no pretension.
    assert heights(sim, "s").max() == pytest.approx(1 - sag / THICKNESS, abs=0.1)
    forces = []
    for _ in range(240):  # Its legs are still swinging.
        sim.step()
        forces.append(sim.get("s.contact_force").sum())
    assert np.mean(forces) == pytest.approx(G * sim.get("s.mass"), rel=0.1)


@pytest.mark.parametrize("degrees", [90, 45])
def test_a_strap_rests_on_a_bar_however_it_crosses_it(run, degrees):
    bar = block("bar", 'capsule radius="0.005" height="0.4"', (0, 0, 0.995), frame(level(degrees), (0, 0, 1)))
    sim = run(bar + lying("s", 1, half=0.03), friction=1, young=2e9)
    assert np.median(heights(sim, "s")) == pytest.approx(0.5, abs=0.05)
    assert not sim.notices


@pytest.mark.parametrize(("degrees", "overhang"), [(0, -0.2), (10, 0), (45, 0)])
@pytest.mark.parametrize(
    "table", [TABLE, block("table", 'mesh filename="table.stl"', (0, 0, 0.95))], ids=["box", "mesh"]
)
def test_a_strap_that_overhangs_the_edge_of_a_table_stays_on_it(run, tmp_path, table, degrees, overhang):
    trimesh.creation.box((1, 1, 0.1)).export(tmp_path / "table.stl")
    crossing = np.array([0, 0.5 + overhang * WIDTH, 1.0012])
    start = crossing - 0.2 * level(degrees)
    sim = run(table + strap("s", start, crossing + 0.05 * level(degrees), SIZE), young=2e9)
    assert sim.get("s.points")[0] == pytest.approx([*start[:2], 1.001], abs=1e-4)
    assert not sim.notices


def test_a_strap_bridges_a_slot_that_is_narrower_than_itself(run):
    sides = "".join(block(f"side{k}", 'box size="1 0.1 0.1"', (0, y, 0.95)) for k, y in enumerate((-0.056, 0.057)))
    sim = run(sides + lying("s", 1))
    assert heights(sim, "s") == pytest.approx(0.5, abs=0.01)
    assert sim.get("s.points")[:, 1] == pytest.approx(0, abs=1e-5)


def test_a_strap_lies_level_on_a_rail_that_is_narrower_than_itself(run):
    sim = run(block("rail", 'box size="1 0.008 0.1"', (0, 0.002, 0.95)) + lying("s", 1))
    assert heights(sim, "s") == pytest.approx(0.5, abs=0.01)
    assert sim.get("s.points")[:, 1] == pytest.approx(0, abs=1e-5)
