"""The rod against beam theory, the elastica, the catenary and the helical spring."""

import math

import numpy as np
import pytest
from cable_scenes import G, body, cable, cantilever, fixed, frequency, material, through
from hypothesis import given, settings
from hypothesis import strategies as st
from inspection import InspectedSimulation

AREA, SECOND_MOMENT = math.pi * 0.005**2, math.pi * 0.005**4 / 4
WEIGHT = 1100 * AREA * G
"""Of a metre of the usual rod."""


def sag(sim):
    return 2 - sim.get("rod.points")[-1, 1]


def hanging(stuff, mass=10, **attributes):
    ends = body("top", (0, 2, 0), rot="90deg@x") + body("load", (0, 1, 0), mass, "90deg@x")
    return ends + stuff + cable(fixed("top", "lock") + fixed("load", "lock"), segment_length=0.02, **attributes)


def test_a_soft_cantilever_takes_the_shape_of_the_elastica(scene):
    sim = scene(cantilever(material(young="200MPa")))
    sim.advance(6)
    assert sim.get("rod.points")[-1] - (0, 2, 0) == pytest.approx((0.7018, -0.6618, 0), abs=5e-4)


def test_a_load_on_a_ball_joint_bends_it_as_the_elastica_says(scene):
    sim = scene(
        body("bob", (1, 2, 0), 0.2, more='linear_damping="3"') + cantilever(material(young="2GPa"), fixed("bob"))
    )
    sim.advance(6)
    assert sim.get("bob.trn") - (0, 2, 0) == pytest.approx((0.8051, -0.5402, 0), abs=1e-3)


@pytest.mark.parametrize("segment", [0.003, 0.07, 0.4])
def test_mass_is_density_times_volume_at_any_segment_length(scene, segment):
    assert scene(cantilever(material(young="1GPa"), segment_length=segment)).get("rod.mass") == pytest.approx(
        1100 * AREA
    )


def test_the_error_falls_fourfold_as_segments_are_halved(scene):
    errors = []
    for segment in (0.2, 0.1, 0.05):
        sim = scene(cantilever(material(young="200GPa"), segment_length=segment))
        sim.advance(1)
        errors.append(sag(sim) / (WEIGHT / (8 * 200e9 * SECOND_MOMENT)) - 1)
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.02)
    assert errors[1] / errors[2] == pytest.approx(4, rel=0.02)


def test_a_stiff_cantilever_has_the_sag_moment_and_curvature_of_beam_theory(scene):
    sim = scene(cantilever(material(young="20GPa")))
    sim.advance(2)
    moment = WEIGHT * (1 - np.arange(1, 100) / 100) ** 2 / 2
    assert sag(sim) == pytest.approx(0.010786, rel=1e-3)
    assert sim.get("rod.bend_torque") == pytest.approx(moment, rel=1e-3)
    assert sim.get("rod.curvature") == pytest.approx(moment / (20e9 * SECOND_MOMENT), rel=1e-3)
    assert sim.get("rod.min_bend_radius") == pytest.approx(20e9 * SECOND_MOMENT / (WEIGHT / 2), rel=1e-3)
    assert sim.cables.strand("rod").anchor_loads[0] == pytest.approx((0, -WEIGHT, 0, 0, 0, -WEIGHT / 2), abs=1e-3)


@pytest.mark.parametrize("thicker", [1, 2])
def test_undamped_it_rings_on_at_its_first_frequency(scene, trace, thicker):
    sim = scene(cantilever(material(young="20GPa", damping=0), linear_damping=0, radius=0.005 * thicker))
    at_rest = 0.010786 / thicker**2
    swing = trace(sim, "rod.points[301]", 480) - (2 - at_rest)
    assert frequency(swing) == pytest.approx(5.965 * thicker, rel=0.015)
    assert swing[-60:].max() == pytest.approx(at_rest, rel=0.15)


def test_damping_gives_the_decay_of_a_viscous_beam(scene, trace):
    sim = scene(cantilever(material(young="20GPa", damping=0.002), linear_damping=0))
    swing = np.abs(trace(sim, "rod.points[301]", 400) - (2 - 0.010786))
    rate = math.log(swing[80:120].max() / swing[321:361].max())
    assert rate == pytest.approx(0.002 * (math.tau * 5.965) ** 2 / 2, rel=0.1)


def test_a_hanging_load_stretches_it_and_swings_on_its_twist(scene, trace):
    sim = scene(hanging(material(young="100MPa", damping_twist=0)))
    sim.advance(9)
    assert sim.get("rod.length") - sim.get("rod.rest_length") == pytest.approx(0.01254, rel=2e-3)
    assert 1 - sim.get("load.trn[1]") == pytest.approx(0.01254, rel=2e-3)
    assert sim.get("rod.tension[0]") == pytest.approx(98.9, rel=1e-3)
    sim.set("load.angvel", (0, 3, 0))
    assert 1 / frequency(trace(sim, "load.angvel[1]", 600)) == pytest.approx(1.061, rel=2e-3)


def test_twist_counts_past_whole_turns(scene):
    ends = body("a", (0, 2, 0)) + body("b", (1, 2, 0), more='angvel="10 0 0"')
    stuff = material(young="20GPa", young_twist="10MPa", damping=0)
    sim = scene(ends + stuff + cable(fixed("a", "lock") + fixed("b", "lock")), gravity=False)
    sim.advance(2)
    sim.set("b.angvel", (0, 0, 0))
    sim.advance(2)
    assert sim.get("rod.twist").mean() == pytest.approx(20, rel=0.01)
    assert sim.get("rod.twist_torque").mean() == pytest.approx(20 * 10e6 / 2.8 * 2 * SECOND_MOMENT, rel=0.01)


def test_a_limp_cord_hangs_in_a_catenary(scene):
    ends = body("a", (0, 2, 0)) + body("b", (0.8, 2, 0))
    stuff = material(young="1kPa", young_stretch="1GPa")
    sim = scene(ends + stuff + cable(fixed("a") + fixed("b", length=1), radius=0.002, linear_damping=5))
    sim.advance(4)
    assert 2 - sim.get("rod.points")[:, 1].min() == pytest.approx(0.2654, rel=1e-3)


def test_a_rebound_helix_keeps_its_shape_and_has_the_rate_of_a_spring(scene):
    turn = np.linspace(0, 16 * math.pi, 193)
    coil = np.column_stack([0.03 * np.cos(turn), 0.01 * turn / math.tau, 0.03 * np.sin(turn)])
    clamps = '<clamp at="0" connector="a/eye" joint="lock"/><clamp at="1.5057" connector="b/eye" joint="lock"/>'
    ends = body("a", (0, 0, 0)) + body("b", (0, 0.08, 0), 1, more='linear_damping="20" angular_damping="20"')
    wire = cable(through(coil) + clamps, radius=0.002, rebind="true")
    sim = scene(ends + material(young="200GPa", poisson=0.3, density=7800) + wire, gravity=False)
    sim.advance(0.2)
    assert sim.get("rod.points") == pytest.approx(coil, abs=1e-7)
    sim.set("b.force", (0, 5, 0))
    sim.advance(2)
    assert 5 / (sim.get("b.trn[1]") - 0.08) == pytest.approx(1425, rel=0.02)


def test_a_level_rod_sinks_at_its_terminal_speed(scene):
    sim = scene(
        '<fluid density="1000"/>' + material(young="1GPa", density=2000) + cable(through([(0, 0, 0), (1, 0, 0)]))
    )
    sim.advance(1)
    before = sim.get("rod.points[1]")
    sim.advance(1)
    assert before - sim.get("rod.points[1]") == pytest.approx(0.358, rel=2e-3)


def test_a_rod_half_as_dense_as_water_floats_half_under_and_drifts_with_it(scene, trace):
    fluids = '<fluid density="1e-3"/><fluid density="1000" level="0.5" velocity="0 0 0.3"/>'
    sim = scene(fluids + material(young="1GPa", density=500) + cable(through([(0, 0.4, 0), (0.2, 0.4, 0)])))
    sim.advance(8)
    before = sim.get("rod.points")
    assert trace(sim, "rod.points[1]", 240).mean() == pytest.approx(0.5, abs=2e-4)
    assert (sim.get("rod.points") - before)[:, 2] == pytest.approx(0.3, rel=0.02)


def test_wind_holds_a_hanging_rod_at_the_angle_where_drag_balances_weight(scene):
    rod = cable(fixed("top") + through([(0, 1, 0)]), linear_damping=3)
    sim = scene('<fluid density="1.2" velocity="8 0 0"/>' + body("top", (0, 2, 0)) + material(young="20GPa") + rod)
    sim.advance(8)
    angle = math.asin(sim.get("rod.points")[-1, 0])
    assert 0.5 * 1.2 * 1.2 * 0.01 * (8 * math.cos(angle)) ** 2 == pytest.approx(WEIGHT * math.sin(angle), rel=5e-3)


@pytest.mark.parametrize(("share", "stays"), [(0.8, False), (1.15, True)])
@pytest.mark.parametrize("way", ["bend", "twist"])
def test_past_its_yield_torque_it_deforms_for_good(scene, way, share, stays):
    tip = body("bob", (1, 2, 0), 0.01, more='linear_damping="10" angular_damping="300"', inertia=1e-4)
    stuff = material(young="20GPa", damping=0.05, **{f"yield_{way}": 1})
    sim = scene(tip + cantilever(stuff, fixed("bob", "lock"), segment_length=0.02), gravity=False)

    def deflection(load):
        for part in np.linspace(*load, 30):
            sim.set("bob.force" if way == "bend" else "bob.torque", (0, -part, 0) if way == "bend" else (part, 0, 0))
            sim.step(8)
        sim.advance(1)
        return sag(sim) if way == "bend" else sim.get("rod.twist").mean()

    loaded, unloaded = deflection((0, share)), deflection((share, 0))
    assert unloaded > 0.2 * loaded if stays else abs(unloaded) < 1e-3 * loaded
    assert sim.get("rod.rest_length") == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(
    ("size", "second_moment"), [("0.02 0.005", 0.02 * 0.005**3 / 12), ("0.005 0.02", 0.005 * 0.02**3 / 12)]
)
def test_a_rectangular_section_bends_by_the_side_that_is_upright(scene, size, second_moment):
    sim = scene(cantilever(material(young="200GPa"), size=size))
    sim.advance(2)
    assert sag(sim) == pytest.approx(1100 * 1e-4 * G / (8 * 200e9 * second_moment), rel=1e-3)


def test_a_square_section_twists_by_saint_venants_constant(scene):
    tip = body("bob", (1, 2, 0), 1)
    sim = scene(tip + cantilever(material(young="20GPa"), fixed("bob", "lock"), size="0.01 0.01"), gravity=False)
    sim.set("bob.torque", (0.5, 0, 0))
    sim.advance(1)
    assert sim.get("rod.twist").mean() == pytest.approx(0.5 / (20e9 / 2.8 * 0.1406e-8), rel=1e-3)


def test_sections_stretch_as_springs_in_series(scene):
    thin = '<cable_material name="other" young="300MPa" density="500" damping="0.1"/>'
    text = hanging(material(young="100MPa", damping=0.1), mass=1).replace(
        "</cable>", '<section from="0.6" material="other" radius="2mm"/></cable>'
    )
    sim = scene(thin + text, gravity=False)
    sim.set("load.force", (0, -10, 0))
    sim.advance(2)
    assert sim.get("rod.mass") == pytest.approx(0.6 * 1100 * AREA + 0.4 * 500 * math.pi * 0.002**2)
    assert sim.get("rod.length") - 1 == pytest.approx(
        10 * (0.6 / (1e8 * AREA) + 0.4 / (3e8 * math.pi * 0.002**2)), rel=1e-3
    )


def test_a_data_sheet_gives_its_own_figures(scene):
    sim = scene(cantilever('<cable_material name="stuff" mass_per_length="0.2[kg/m]" bend_stiffness="50[N*m^2]"/>'))
    sim.advance(2)
    assert sag(sim) == pytest.approx(0.2 * G / (8 * 50), rel=1e-3)
    assert sim.get("stuff.young") == pytest.approx(50 / SECOND_MOMENT)


def test_a_lock_in_the_middle_keeps_one_side_from_the_other(scene):
    nodes = through([(-0.5, 2, 0)]) + fixed("wall", "lock") + through([(1, 2, 0)])
    sim = scene(body("wall", (0, 2, 0)) + material(young="200GPa") + cable(nodes))
    sim.advance(1)
    sags = 2 - sim.get("rod.nodes")[:, 1]
    assert sags == pytest.approx(np.array([0.5**4, 0, 1]) * WEIGHT / (8 * 200e9 * SECOND_MOMENT), rel=1e-3, abs=1e-9)
    assert sim.get("rod.curvature[49]") == pytest.approx(WEIGHT / 2 / (200e9 * SECOND_MOMENT), rel=1e-3)


@settings(max_examples=12)
@given(
    st.floats(3, 11.3), st.floats(9, 11.3), st.sampled_from([0, 0.01]), st.sampled_from(["ball", "lock"]), st.booleans()
)
def test_string_or_steel_swings_a_thousand_times_its_mass_without_gaining_energy(
    tmp_path_factory, bend, stretch, damping, joint, slack
):
    stuff = material(young=10**bend, young_stretch=10 ** max(bend, stretch), damping=damping)
    slack &= bend < 8  # A stiff rod that is laid bent has energy of its own.
    nodes = fixed("top", joint) + fixed("load", joint, 1 if slack else None)
    ends = body("top", (0, 2, 0)) + body("load", (0.5 if slack else 1, 2, 0), 1000 * 1100 * AREA)
    file = tmp_path_factory.mktemp("swing") / "swing.xml"
    file.write_text(f"<scene>{ends}{stuff}{cable(nodes, segment_length=0.02)}</scene>")
    with InspectedSimulation() as sim:
        sim.load(file)
        for _ in range(60):
            sim.step(6)
            speed, place = sim.get("load.vel"), sim.get("load.trn") - (0, 2, 0)
            assert speed @ speed / 2 + G * place[1] < 0.05
            assert np.linalg.norm(place) < 1.2
