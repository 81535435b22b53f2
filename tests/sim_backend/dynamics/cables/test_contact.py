"""Cables against shapes, bodies, drives, each other and themselves."""

import math

import numpy as np
import pytest
import trimesh
from cable_scenes import ROPE, G, body, cable, fixed, material, solid, through, writhe


def level(height, half=0.3):
    return through([(-half, height, 0), (half, height, 0)])


@pytest.fixture
def meshes(tmp_path):
    trimesh.creation.box((0.1, 0.1, 0.4)).export(tmp_path / "beam.stl")
    trimesh.creation.torus(0.1, 0.01, 48, 16).export(tmp_path / "ring.stl")


@pytest.mark.usefixtures("meshes")
@pytest.mark.parametrize(
    ("shape", "top"),
    [
        ('box size="0.1 0.1 0.4"', 0.05),
        ('sphere radius="0.2"', 0.2),
        ('cylinder radius="0.03" height="0.4"', 0.03),
        ('capsule radius="0.03" height="0.4"', 0.03),
        ('cylinder radius="0.5mm" height="0.4"', 0.0005),
        ('mesh filename="beam.stl"', 0.05),
        ('mesh filename="beam.stl" convex="false"', 0.05),
    ],
)
def test_a_rope_that_falls_on_a_shape_comes_to_rest_on_it(scene, shape, top):
    sim = scene(solid("thing", shape, (0, 1, 0), friction=1) + ROPE + cable(level(1.8), friction=1, linear_damping=1))
    sim.advance(2.5)
    points = sim.get("rod.points")
    assert -1e-4 < points[:, 1].max() - (1 + top + 0.005) < 0.015  # It arches a little over a flat top.
    assert points[[0, -1], 1].max() < 1 + top - 0.1


@pytest.mark.usefixtures("meshes")
def test_a_rope_through_an_eyelet_hangs_in_its_hollow(scene):
    ring = solid("ring", 'mesh filename="ring.stl" convex="false"', (0, 1, 0), "90deg@y", friction=1)
    sim = scene(ring + ROPE + cable(level(1.05), friction=1, linear_damping=3))
    sim.advance(2)
    assert sim.get("rod.points")[:, 1].max() == pytest.approx(1 - 0.09 + 0.005, abs=0.003)


@pytest.mark.parametrize("section", [{"radius": 0.005}, {"size": "0.03 0.01"}])
def test_on_the_ground_it_lies_still_and_presses_with_its_weight(scene, section):
    sim = scene("<ground/>" + ROPE + cable(level(0.1), **section))
    sim.advance(1)
    rested = sim.get("rod.points")
    sim.advance(1)
    assert rested[:, 1] == pytest.approx(0.005, abs=1e-6)
    assert sim.get("rod.points") == pytest.approx(rested, abs=1e-8)
    assert sim.get("rod.contact_force").sum() == pytest.approx(sim.get("rod.mass") * G, rel=1e-4)


def test_the_force_of_a_landing_is_the_momentum_that_it_takes_away(scene, trace):
    sim = scene("<ground/>" + ROPE + cable(level(0.2)))
    forces = trace(sim, "rod.contact_force", 120).sum(axis=1)
    assert forces.sum() / 240 == pytest.approx(sim.get("rod.mass") * G * 0.5, rel=0.01)


def test_a_cable_that_starts_half_sunk_is_eased_out_rather_than_thrown(scene, trace):
    sim = scene("<ground/>" + ROPE + cable(level(0)))
    heights = trace(sim, "rod.points[1]", 120)
    assert (heights.max(), heights[-1]) == pytest.approx((0.005, 0.005), abs=1e-3)


@pytest.mark.parametrize("depth", [0.001, 0.005])
def test_a_loaded_rope_that_is_laid_into_a_bar_comes_out_and_grips_it(scene, depth):
    out, turn = 0.03 - depth, np.linspace(math.pi, 0, 25)
    wrap = through(np.column_stack([out * np.cos(turn), 2 + out * np.sin(turn), 0 * turn]))
    weights = body("a", (-0.03, 1.6, 0), 5) + body("b", (0.03, 1.6, 0), 8)
    rope = cable(fixed("a") + wrap + fixed("b"), routing="path")
    sim = scene(solid("bar", 'cylinder radius="0.025" height="0.4"', (0, 2, 0)) + weights + ROPE + rope)
    sim.advance(0.5)
    assert np.linalg.norm(sim.get("rod.points") - (0, 2, 0), axis=1).min() == pytest.approx(0.03, abs=1e-4)
    assert (sim.get("b.trn[1]"), sim.get("b.vel[1]")) == pytest.approx((1.6, 0), abs=0.02)


@pytest.mark.parametrize("slope", [0.38, 0.42, 0.6])
def test_on_a_slope_it_obeys_coulombs_law_and_reports_its_slip(scene, slope):
    gravity = f'<gravity accel="{slope * G} {-G} 0"/>'
    sim = scene(gravity + "<ground/>" + ROPE + cable(level(0.005), friction=0.16))  # With the ground's 1, that is 0.4.
    slip = 0
    for _ in range(240):
        sim.step()
        touches = sim.cables.strand("rod").touches
        slip += touches.slip[30]
    assert sim.cables.touchable[touches.touched[30]] == "ground"
    assert [sim.get("rod.points[0]") + 0.3, slip] == pytest.approx(
        [max(slope - 0.4, 0) * G / 2] * 2, rel=0.03, abs=2e-4
    )


@pytest.mark.parametrize(("friction", "bar", "radius"), [(0.3, 0.05, 0.004), (0.6, 0.025, 0.005)])
@pytest.mark.parametrize(("share", "slips"), [(0.97, False), (1.03, True)])
def test_half_a_turn_round_a_bar_holds_and_slips_as_the_capstan_equation_says(
    scene, friction, bar, radius, share, slips
):
    out, turn = bar + radius, np.linspace(math.pi, 0, 25)
    wrap = through(np.column_stack([out * np.cos(turn), 2 + out * np.sin(turn), 0 * turn]))
    rope = cable(fixed("a") + wrap + fixed("b"), friction=friction, radius=radius, routing="path")
    weights = body("a", (-out, 1.6, 0), 5) + body("b", (out, 1.6, 0), 5)
    sim = scene(
        solid("bar", f'cylinder radius="{bar}" height="0.4"', (0, 2, 0), friction=friction) + weights + ROPE + rope
    )
    sim.advance(0.3)
    for part in np.linspace(0, 1, 120):
        sim.set("b.force[1]", -part * 5 * G * (share * math.exp(friction * math.pi) - 1))
        sim.step()
    sim.advance(0.2)
    before = sim.get("a.trn[1]")
    sim.advance(0.3)
    risen = sim.get("a.trn[1]") - before
    assert risen > 0.01 if slips else abs(risen) < 1e-4


@pytest.mark.parametrize(
    ("shape", "turns"),
    [
        ('cylinder radius="0.05" height="0.1"', True),
        ('cylinder radius="0.05" height="0.1"', False),
        ('mesh filename="wheel.stl"', True),
    ],
)
def test_over_a_free_pulley_or_a_smooth_bar_two_weights_accelerate_as_in_atwoods_machine(scene, tmp_path, shape, turns):
    trimesh.creation.cylinder(0.05, 0.1, sections=64).export(tmp_path / "wheel.stl")
    out, turn = 0.055, np.linspace(math.pi, 0, 25)
    wheel = solid("wheel", shape, (0, 2, 0), friction=0)
    if turns:
        wheel = solid("wheel", shape, (0, 2, 0), mass=1, inertia=0.001, friction=1)
        wheel += body("axle", (0, 2, 0), rot="1 0 0 0") + '<hinge name="pin" sock="axle/eye" plug="wheel/eye"/>'
    wrap = through(np.column_stack([out * np.cos(turn), 2 + out * np.sin(turn), 0 * turn]))
    weights = body("a", (-out, 1.5, 0), 4) + body("b", (out, 1.5, 0), 5)
    limp = material(young="10kPa", young_stretch="1GPa")
    sim = scene(wheel + weights + limp + cable(fixed("a") + wrap + fixed("b"), routing="path"))
    sim.advance(0.6)
    moved = 9 + sim.get("rod.mass") + turns * 0.001 / out**2
    assert sim.get("a.vel[1]") == pytest.approx(0.6 * G / moved, rel=0.04)


def test_a_rope_on_a_turntable_goes_round_without_creeping_outwards(scene):
    disc = solid("disc", 'cylinder radius="0.5" height="0.1"', (0, 0.95, 0), "90deg@x", None, 1, 'angvel="0 3 0"')
    sim = scene(disc + ROPE + cable(through([(0.1, 1.005, 0), (0.2, 1.005, 0)]), friction=1, size="0.02 0.01"))
    sim.advance(0.5)
    before = np.hypot(*sim.get("rod.points")[5, ::2])
    sim.advance(2)
    assert np.hypot(*sim.get("rod.points")[5, ::2]) == pytest.approx(before, abs=2e-4)


def test_a_cable_wrapped_on_a_drum_bends_at_the_drums_radius_plus_its_own(scene):
    turn = np.linspace(2.5 * math.pi, 0, 80)
    wrap = np.column_stack([0.045 * np.cos(turn), 2 + 0.045 * np.sin(turn), 0.002 * turn])
    nodes = through(wrap) + fixed("load") + '<clamp at="0" connector="drum/eye"/>'
    drum = solid("drum", 'cylinder radius="0.04" height="0.4"', (0, 2, 0))
    sim = scene(drum + body("load", (0.045, 1.7, 0), 2) + ROPE + cable(nodes, routing="path"))
    sim.advance(1.5)
    assert sim.get("rod.curvature")[8:30] == pytest.approx(1 / 0.045, rel=0.03)


@pytest.mark.parametrize(("mass", "friction"), [(20, 0.3), (5, 0)])
def test_an_overhand_knot_pulled_tight_stays_a_knot(scene, mass, friction):
    t = np.linspace(-2.75, 2.75, 60)
    out = 2 - np.cos(3 * t)
    knot = 0.015 * np.column_stack([out * np.cos(2 * t), out * np.sin(2 * t), np.sin(3 * t)])
    ends = body("top", knot[0] + (0.03, 0.1, -0.02)) + body("load", knot[-1] + (0.03, -0.1, 0.02), mass)
    rope = cable(
        fixed("top") + through(knot) + fixed("load"),
        friction=friction,
        radius=0.004,
        segment_length=0.005,
        routing="path",
    )
    sim = scene(ends + ROPE + rope)
    taken_up = []
    for _ in range(360):  # The load bounces, and the knot is tight whenever it is at the bottom.
        sim.step()
        taken_up.append(sim.get("rod.length") - np.linalg.norm(sim.get("top.trn") - sim.get("load.trn")))
    assert abs(writhe(sim.get("rod.points"))) > 3
    assert min(taken_up) / 0.008 == pytest.approx(
        10.1, rel=0.15
    )  # The ropelength of a tight open trefoil, in diameters.


@pytest.mark.parametrize("apart", [False, True])
def test_a_falling_rope_hangs_on_another_unless_a_contact_group_parts_them(scene, apart):
    line = body("a", (0, 1, -0.2)) + body("b", (0, 1, 0.2)) + cable(fixed("a") + fixed("b"), "line", 1, radius=0.002)
    group = '<contact_group enable="false"><link path="../line"/><link path="../rod"/></contact_group>' * apart
    sim = scene(ROPE + line + cable(level(2), friction=1, radius=0.002, linear_damping=0.5) + group)
    sim.advance(1.5)
    top = sim.get("rod.points")[:, 1].max()
    assert top < 0 if apart else top == pytest.approx(1, abs=0.01)


def test_a_contact_group_lets_a_cable_through_a_body(scene):
    group = '<contact_group enable="false"><link path="../slab"/><link path="../rod"/></contact_group>'
    sim = scene(solid("slab", 'box size="1 0.1 1"', (0, 1, 0)) + ROPE + cable(level(1.1)) + group)
    sim.advance(0.5)
    assert sim.get("rod.points[1]") == pytest.approx(1.1 - G / 8, abs=0.02)


def test_a_cable_fixed_inside_a_body_passes_through_it_there(scene):
    bob = solid("bob", 'sphere radius="0.08"', (0, 1.5, 0), mass=1)
    sim = scene(body("top", (0, 2, 0)) + bob + ROPE + cable(fixed("top") + fixed("bob")))
    sim.advance(1)
    assert not sim.get("rod.contact_force").any()
    assert sim.get("bob.trn") == pytest.approx((0, 1.5, 0), abs=2e-4)


def test_a_rope_that_drops_on_its_end_piles_up_without_passing_through_itself(scene):
    sim = scene("<ground/>" + ROPE + cable(through([(0, 0.05, 0), (0.01, 0.4, 0.02), (0.03, 0.8, 0)]), radius=0.004))
    sim.advance(1.5)
    points = sim.get("rod.points")
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances[np.triu_indices(len(points), 3)].min() > 0.95 * 0.008
    assert 0.0039 < points[:, 1].min() < points[:, 1].max() < 0.1
    assert sim.get("rod.length") == pytest.approx(sim.get("rod.rest_length"), rel=1e-4)


@pytest.mark.parametrize("mass", [0.05, 20])
def test_two_slings_carry_a_log_that_only_lies_in_them(scene, mass):
    slings = "".join(
        body(f"a{z}", (-0.2, 2, z / 10)) + body(f"b{z}", (0.2, 2, z / 10))
        + cable(fixed(f"a{z}") + fixed(f"b{z}", length=0.6), f"sling{z}", linear_damping=5)
        for z in (-1, 1)
    )  # fmt: skip
    log = solid(
        "log",
        'capsule radius="0.05" height="0.4"',
        (0, 1.87, 0),
        mass=mass,
        more='linear_damping="5"',
        inertia=mass / 100,
    )
    sim = scene(ROPE + slings + log)
    sim.advance(3)
    carried = -sum(strand.anchor_loads[:, 1].sum() for strand in sim.cables.strands.values())
    assert carried == pytest.approx((mass + 2 * sim.get("sling1.mass")) * G, rel=0.01)
    assert np.abs(sim.get("log.vel")).max() < 5e-3


def test_a_moving_body_carries_a_rope_along(scene):
    sim = scene(solid("belt", 'box size="4 0.1 1"', (0, 0.95, 0), more='vel="0.5 0 0"') + ROPE + cable(level(1.005)))
    sim.advance(1)
    assert sim.get("rod.points[0]") + 0.3 == pytest.approx(0.5 - 0.5**2 / (2 * 0.3 * G), rel=0.02)


def test_a_cable_lifts_a_body_off_the_ground(scene, trace):
    hook = body("hook", (0, 1, 0), more='vel="0 0.2 0"')
    crate = solid("crate", 'box size="0.2 0.2 0.2"', (0, 0.1, 0), mass=30, inertia=0.2)
    sim = scene("<ground/>" + hook + crate + ROPE + cable(fixed("hook") + fixed("crate", length=1), linear_damping=1))
    sim.advance(0.4)
    assert sim.get("crate.trn[1]") == pytest.approx(0.1, abs=1e-3)
    sim.advance(2.1)
    assert trace(sim, "rod.tension[0]", 120).mean() == pytest.approx(30 * G, rel=0.01)  # It still bobs a little.
    assert sim.get("crate.trn[1]") == pytest.approx(0.6, abs=0.01)


@pytest.mark.parametrize("drive", ['spring="300" damper="30"', 'spring="5e5" damper="1e5"', 'spring="5e5"'])
@pytest.mark.parametrize("stuff", [ROPE, material(young="200GPa", young_bend="1MPa")])
def test_a_load_on_a_cable_bears_on_the_drive_that_holds_it(scene, drive, stuff):
    link = (
        '<body name="link" mass="0.2" inertia="0.002"><connector name="pin"/>'
        '<connector name="eye" trn="0.3 0 0"/></body>'
    )
    arm = (
        f"{body('stand', (0, 2, 0), rot='1 0 0 0')}{link}"
        f'<hinge name="shoulder" sock="stand/eye" plug="link/pin" {drive}/>'
    )
    load = body("load", (0.3, 1.5, 0), 5, more='linear_damping="6"')
    sim = scene(arm + load + stuff + cable(fixed("link") + fixed("load")))
    sim.advance(3)
    weight = (5 + sim.get("rod.mass")) * G
    assert sim.get("shoulder.effort") == pytest.approx(weight * 0.3 * math.cos(sim.get("shoulder.pos")), rel=2e-3)
    assert sim.get("shoulder.force[1]") == pytest.approx(weight + 0.2 * G, rel=2e-3)


def test_a_load_with_hardly_any_inertia_hangs_steady_from_an_eye_far_off_its_centre(scene, trace):
    load = (
        '<body name="load" mass="10" inertia="1e-5" trn="0.01 0.9 0" linear_damping="5">'
        '<connector name="eye" trn="-0.01 0.1 0"/></body>'
    )
    sim = scene(body("top", (0, 2, 0)) + load + ROPE + cable(fixed("top") + fixed("load")))
    sim.advance(4)
    assert sim.get("load.trn") == pytest.approx((0, 0.898, 0), abs=1e-3)
    # Nothing damps its own turning, so it may still tremble, but by far less than the 10 mm that it started with.
    assert np.abs(trace(sim, "load/eye.trn[0]", 60)).max() < 0.15 * 0.01


@pytest.mark.parametrize("crate", [5, 50])
def test_a_light_pallet_hangs_still_under_a_heavy_crate(scene, crate):
    corners = [(x, z) for x in (-0.25, 0.25) for z in (-0.25, 0.25)]
    eyes = "".join(f'<connector name="eye{i}" trn="{x} 0.02 {z}"/>' for i, (x, z) in enumerate(corners))
    pallet = f'<body name="pallet" mass="1" inertia="0.04" trn="0 1 0"><connector name="eye"/>{eyes}</body>'
    pallet += '<box name="deck" size="0.6 0.04 0.6"/><attach connector="pallet/eye" shape="deck"/>'
    load = solid("crate", 'box size="0.2 0.2 0.2"', (0, 1.12, 0), mass=crate, inertia=0.3)
    slings = "".join(
        body(f"top{i}", (x, 2, z))
        + cable(f'{fixed(f"top{i}")}<node connector="pallet/eye{i}"/>', f"s{i}", segment_length=0.1)
        for i, (x, z) in enumerate(corners)
    )
    sim = scene(pallet + load + material(young="1MPa", young_stretch="20GPa") + slings)
    sim.advance(4)
    assert sum(sim.get(f"s{i}.tension[9]") for i in range(4)) == pytest.approx((crate + 1) * G, rel=0.01)
    assert sim.get("pallet.trn[1]") == pytest.approx(1, abs=3e-4)


def test_a_heavy_load_hangs_still_from_a_light_link_on_its_stop(scene):
    link = (
        '<body name="link" mass="0.2" inertia="0.02"><connector name="pin"/>'
        '<connector name="eye" trn="0.3 0 0"/></body>'
    )
    hinge = '<hinge name="shoulder" sock="stand/eye" plug="link/pin" range="0 1"/>'
    load = body("load", (0.3, 1.5, 0), 10)
    sim = scene(
        body("stand", (0, 2, 0), rot="1 0 0 0") + link + hinge + load + ROPE + cable(fixed("link") + fixed("load"))
    )
    sim.advance(4)
    assert sim.get("rod.tension[49]") == pytest.approx(10 * G, rel=0.01)
    assert sim.get("load.trn[1]") == pytest.approx(1.5 - 10 * G * 0.5 / 78540, abs=5e-4)
