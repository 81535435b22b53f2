"""Machines under load, with default settings, against statics, dynamics and published benchmarks."""

import math

import numpy as np
import pytest
import trimesh
from inspection import InspectedSimulation
from mechanics import MACHINES, G, block, energy, friction


@pytest.fixture
def machine(sim):
    """Load one of the machines. No test here may end with a notice, since each machine works."""

    def load(name, **variables):
        sim.load(MACHINES / name, variables={key: str(value) for key, value in variables.items()})
        return sim

    yield load
    assert sim.world.watch.notices == []


@pytest.fixture
def last_second(trace):
    def follow(sim, signal, seconds):
        sim.advance(seconds - 1)
        return trace(sim, signal, 240)

    return follow


@pytest.mark.parametrize("kind", ["pos", "vel"])
def test_a_two_stage_gearbox_holds_its_arm(machine, kind):
    sim = machine("gearbox.xml", type=kind)
    sim.advance(5)
    torque = 10 * G * 0.5 / 25
    assert (sim.get("j0.effort"), sim.get("j3.pos")) == pytest.approx((torque, -torque / 100 / 25), rel=1e-3)


@pytest.mark.parametrize("damper", [4e3, 1e4, 1e6])
def test_a_vise_gives_its_full_force(machine, last_second, damper):
    assert last_second(machine("vise.xml", d=damper), "screw.effort", 2) == pytest.approx(200, rel=1e-3)


def test_a_toggle_press_multiplies_its_torque_and_does_not_snap_through(machine):
    sim, angle = machine("toggle.xml"), math.radians(5)
    sim.command(f"play {MACHINES / 'toggle.csv'}")
    assert sim.get("A.pos") == pytest.approx(angle, rel=1e-3)
    assert np.linalg.norm(sim.get("C.force")) == pytest.approx(3 / (0.1 * math.sin(2 * angle)), rel=1e-3)


def test_a_scissor_lift_holds_two_tonnes(machine, last_second):
    sim = machine("scissor.xml", m=2000, a="8deg")
    height = sim.get("deck.trn[1]")
    assert last_second(sim, "act.effort", 3) == pytest.approx(-2006 * G / math.tan(math.radians(8)), rel=1e-3)
    assert sim.get("deck.trn[1]") == pytest.approx(height, abs=1e-4)


@pytest.mark.parametrize(("mass", "torque"), [(50, 34.81), (2000, 1389)])
def test_a_loaded_parallelogram_needs_a_steady_torque(machine, last_second, mass, torque):
    assert last_second(machine("parallelogram.xml", m=mass), "A.effort", 3) == pytest.approx(torque, rel=1e-3)


def test_a_ram_holds_a_boom(machine, last_second):
    assert last_second(machine("ram.xml"), "ram.effort", 5) == pytest.approx(26400, rel=1e-3)


@pytest.mark.parametrize("length", [{}, {"b": 0.1732}], ids=["exact", "rounded"])
def test_a_bennett_linkage_turns_with_no_self_stress(machine, length):
    sim, torques, reactions = machine("bennett.xml", **length), [], []
    sim.advance(1)
    for _ in range(2400):
        sim.step()
        torques.append(sim.get("j1.effort"))
        reactions += [np.linalg.norm(sim.get(f"j{n}.force")) for n in (1, 4)]
    assert (min(torques), max(torques)) == pytest.approx((-0.443, 0.213), rel=0.02)
    assert max(reactions) < 25


def test_a_slider_crank_of_flush_parts_turns_with_no_spike(machine, trace):
    sim = machine("slider_crank.xml")
    sim.advance(2)
    assert np.abs(trace(sim, "crank_hinge.effort", 480)).max() == pytest.approx(0.725, rel=0.02)
    assert trace(sim, "rod_hinge_2.gap", 480).max() < 1e-7


def test_the_double_four_bar_passes_its_singular_poses_and_keeps_its_energy(machine):
    """This is IFToMM's benchmark."""
    sim = machine("double_fourbar.xml")
    for _ in range(200):
        sim.step(12)
        assert energy(sim) == pytest.approx(35.835, abs=0.1)
    assert math.dist(sim.get("c0/b.trn"), (0.32846, 0.94452, 0)) < 0.002


def test_andrews_squeezing_mechanism_follows_the_reference_solution():
    with InspectedSimulation(1e-4) as sim:
        sim.load(MACHINES / "andrews.xml")
        sim.set("crank.torque", (0, 0, 0.033))
        sim.advance(0.03)
        assert sim.get("beta.pos") == pytest.approx(15.8107712, rel=0.005)


@pytest.mark.parametrize(("force", "holds"), [(20.6, True), (40, True), (18.6, False)])
def test_a_grip_holds_as_far_as_friction_allows_and_does_not_creep(machine, force, holds):
    sim = machine("grip.xml", N=force)
    sim.advance(1)
    sim.set("table.trn", (0, -100, 0))
    start = sim.get("box.trn")
    sim.advance(30 if holds else 1)
    assert math.dist(sim.get("box.trn"), start) < 1e-6 if holds else sim.get("box.trn[1]") < -0.1


@pytest.mark.parametrize("side", [1, -1])
def test_a_finger_on_its_stop_stalls_the_arm(machine, trace, side):
    sim = machine("finger_stop.xml")
    sim.set("push.targetpos", 0.2 * side)
    assert trace(sim, "slide_a.pos" if side > 0 else "slide_b.pos", 1200).min() > -5e-6
    assert sim.get("push.pos") == pytest.approx(0.05 * side, abs=5e-6)


@pytest.mark.parametrize("sleeping", [True, False])
@pytest.mark.parametrize("mass", [250, 25000])
def test_a_loaded_pallet_neither_walks_nor_sinks(mass, sleeping):
    with InspectedSimulation(sleeping=sleeping) as sim:
        sim.load(MACHINES / "pallet.xml", variables={"m": str(mass)})
        sim.advance(60)
        assert [*sim.get("pallet.trn"), *sim.get("load.trn")] == pytest.approx([0, 0, 0.072, 0, 0, 0.544], abs=1e-6)


@pytest.mark.parametrize("shape", ['cylinder radius="5mm" height="0.1"', 'capsule radius="5mm" height="0.1"'])
@pytest.mark.parametrize(
    "floor", ["<ground/>", block("table", "1 0.1 1", "0 -0.05 0", more='dynamical="false" rot="20deg@y"')]
)
def test_a_pencil_lies_still(write, shape, floor):
    pencil = f"""<body name="pencil" auto_mass="true" trn="0.1 0.005 0" rot="35deg@y*17deg@z"><connector name="c"/>
      <{shape} name="s"/><attach connector="c" shape="s"/></body>"""
    with InspectedSimulation(sleeping=False) as sim:
        sim.load(write("pencil.xml", f'<scene up="y">{floor}{pencil}</scene>'))
        sim.advance(10)
        assert sim.get("pencil.trn") == pytest.approx((0.1, 0.005, 0), abs=1e-6)


def test_a_pencil_from_a_urdf_lies_still(sim):
    sim.load(MACHINES / "pencil.urdf", free=True)
    start = sim.get("b.trn")
    sim.advance(10)
    assert sim.get("b.trn")[:2] == pytest.approx(start[:2], abs=1e-6)


@pytest.mark.parametrize("speed", [6, 10, 23, 57, 100])
def test_a_fast_bar_never_passes_a_thin_plate(machine, trace, speed):
    angles = trace(machine("flap.xml", w=speed), "j.pos", 240)
    assert -1.5 * math.pi < angles.min() < angles.max() < math.pi / 2


def test_links_of_a_robot_that_overlap_at_the_start_never_collide(machine):
    sim = machine("overlapping_arm.xml")
    sim.advance(3)
    assert [sim.get(f"j{n}.pos") for n in (1, 2, 3)] == pytest.approx([0, 0, 0], abs=1e-9)


def test_a_pin_bears_the_load_of_its_rope_and_breaks_under_it(machine, trace, sim, write):
    machine("loadcell.xml").advance(2)
    assert sim.get("pin.broken") == 1
    sim.load(write("whole.xml", (MACHINES / "loadcell.xml").read_text().replace('break_force="500N"', "")))
    assert trace(sim, "pin.force[1]", 480).mean() == pytest.approx(101.1 * G, rel=0.005)


def test_a_shock_load_reads_true_in_an_ordinary_run_and_breaks_its_pin(machine, trace):
    assert trace(machine("snatch.xml", brk="1000kN"), "rope.tension", 120).max() == pytest.approx(17.6e3, rel=0.02)
    sim = machine("snatch.xml", brk="12kN")
    sim.advance(0.1)
    assert sim.get("pin.broken") == 1


@pytest.mark.parametrize("timestep", [1 / 240, 1e-3])
def test_a_load_on_a_boom_that_rests_on_its_stop_peaks_at_twice_its_weight(trace, timestep):
    with InspectedSimulation(timestep) as sim:
        sim.load(MACHINES / "boom_on_stop.xml")
        first, later = (trace(sim, "rope.tension[0]", round(seconds / timestep)).max() for seconds in (0.15, 4.85))
    assert first == pytest.approx(2 * 2000 * G, rel=0.01)
    assert later < 1.01 * first


def test_a_load_on_a_cord_keeps_its_swing_whatever_lies_elsewhere(machine, trace):
    runs = []
    for lying in (0, 1):
        sim = machine("swing.xml", lying=lying)
        sim.advance(27.5)
        runs.append(trace(sim, "load.trn[0]", 600))
    assert math.degrees(math.asin(runs[0].max())) == pytest.approx(30, abs=0.2)
    assert runs[0].tobytes() == runs[1].tobytes()


def test_a_whirled_load_keeps_its_energy(machine):
    sim = machine("whirl.xml")
    sim.advance(5)
    assert energy(sim) == pytest.approx(50, rel=0.02)


def test_a_cable_robot_rings_at_its_own_frequency(machine, trace):
    z = trace(machine("cable_robot.xml"), "p.trn[2]", 36)
    lows = np.flatnonzero((z[1:-1] < z[:-2]) & (z[1:-1] <= z[2:])) + 1
    times = lows + (z[lows - 1] - z[lows + 1]) / (z[lows - 1] - 2 * z[lows] + z[lows + 1]) / 2
    assert 240 / np.diff(times).mean() == pytest.approx(22.9, rel=0.02)


def test_friction_is_each_contacts_own(scene):
    """A plank slides on a slippery floor at 0.6 g, and the box on it has a static friction of 0.8 but a dynamic 0.3."""
    plank = block("plank", "1 0.02 0.5", "0 0.01 0", friction(0.8, 0.3))
    sim = scene(
        f'<pmat name="ice" {friction(0)}/><ground pmat="ice"/>{plank}'
        + block("box", 0.1, "0 0.07 0", friction(0.8, 0.3))
    )
    sim.set("plank.force", (0.6 * G * (sim.get("plank.mass") + sim.get("box.mass")), 0, 0))
    sim.advance(2)
    assert sim.get("plank.vel[0]") == pytest.approx(1.2 * G, rel=1e-4)
    assert sim.get("box.trn[0]") == pytest.approx(sim.get("plank.trn[0]"), abs=1e-6)


@pytest.mark.parametrize("overlap", [0, 1e-5, 1e-4, 1e-3])
@pytest.mark.parametrize("width", [1, 0.3], ids=["wide frame", "narrow frame"])
def test_a_link_hinged_flush_against_its_frame_needs_only_the_torque_of_its_weight(scene, trace, overlap, width):
    frame = block("frame", f"{width} {width} 0.02", "0 0 -0.01", more='dynamical="false"')
    sim = scene(f"""{frame}{block("link", "0.4 0.04 0.02", "0 0 0")}
      <body name="stand" dynamical="false"><connector name="pin" trn="0 0 {0.01 - overlap}"/></body>
      <body name="hub" mass="1e-6" inertia="1e-9"><connector name="pin"/><connector name="c" trn="0.15 0 0"/></body>
      <hinge name="j" sock="stand/pin" plug="hub/pin" damper="50" targetvel="3" vel="3"/>
      <fixjoint sock="hub/c" plug="link/c"/>""")
    assert np.abs(trace(sim, "j.effort", 720)).max() == pytest.approx(sim.get("link.mass") * G * 0.15, rel=0.01)
    assert sim.world.watch.notices == []


def test_a_shaft_under_thrust_spins_up_at_torque_over_inertia(scene):
    sim = scene("""<body name="frame" dynamical="false"><connector name="c"/></body>
      <body name="shaft" mass="0.1" inertia="1e-4 1e-4 1e-6" center="0 0 0.1"><connector name="c"/></body>
      <hinge name="j" sock="frame/c" plug="shaft/c"/>""")
    sim.set("shaft.force", (0, 0, 1000))
    sim.set("shaft.torque", (0, 0, 1e-4))
    sim.advance(1)
    assert sim.get("j.vel") == pytest.approx(100, rel=1e-3)


def test_a_fast_motor_behind_a_gear_holds_its_speed_and_counts_its_turns(scene):
    sim = scene("""<body name="frame" dynamical="false"><connector name="c"/></body>
      <body name="rotor" mass="0.05" inertia="2e-6"><connector name="c"/></body>
      <body name="arm" mass="2" inertia="0.01" center="0.3 0 0"><connector name="c"/></body>
      <hinge name="motor" sock="frame/c" plug="rotor/c" damper="0.1" targetvel="1000"/>
      <hinge name="out" sock="frame/c" plug="arm/c"/><gear up="motor" down="out" ratio="1/300"/>""")
    sim.advance(3)
    assert [sim.get(name) for name in ("motor.vel", "motor.pos", "out.pos")] == pytest.approx(
        [1000, 3000, 10], rel=1e-3
    )


def test_a_rotor_on_a_turntable_loads_its_bearing_with_the_gyroscopic_torque(scene, trace):
    sim = scene(
        """<body name="frame" dynamical="false"><connector name="up" axis="y"/></body>
      <body name="table" inertia="0.1"><connector name="up" axis="y"/><connector name="c"/></body>
      <body name="rotor" inertia="0.006 0.006 0.01"><connector name="c"/></body>
      <hinge name="slew" sock="frame/up" plug="table/up" damper="100" targetvel="2" vel="2"/>
      <hinge name="bearing" sock="table/c" plug="rotor/c" vel="1000"/>""",
        gravity=False,
    )
    sim.advance(1)
    assert np.linalg.norm(trace(sim, "bearing.torque", 240), axis=1) == pytest.approx(0.01 * 1000 * 2, rel=0.01)
    assert sim.get("bearing.vel") == pytest.approx(1000, rel=1e-4)


@pytest.mark.parametrize("floor", ["triangles", "boxes"])
@pytest.mark.parametrize("shape", ['box size="0.1"', 'sphere radius="0.05"', 'cylinder radius="0.05" height="0.1"'])
def test_a_frictionless_body_slides_over_the_seams_of_a_flat_floor(scene, trace, tmp_path, floor, shape):
    corners = [(0.25 * i - 0.5, 0, 0.25 * k - 1) for i in range(16) for k in range(9)]
    cells = [(9 * i + k, 9 * i + k + 1, 9 * i + k + 9, 9 * i + k + 10) for i in range(15) for k in range(8)]
    trimesh.Trimesh(corners, [face for a, b, c, d in cells for face in ((a, b, c), (b, d, c))]).export(
        tmp_path / "f.obj"
    )
    ground = """<body name="floor" dynamical="false"><connector name="c"/>
      <mesh name="m" filename="f.obj" convex="false"/><attach connector="c" shape="m"/></body>"""
    if floor == "boxes":
        ground = "".join(block(f"t{i}", "0.3 0.1 2", f"{0.3 * i} -0.05 0", more='dynamical="false"') for i in range(10))
    sim = scene(f"""{ground}<body name="b" auto_mass="true" trn="0 0.05 0.03" rot="25deg@y*90deg@x" vel="1 0 0.2">
      <connector name="c"/><{shape} name="s"/><pmat name="p" {friction(0)}/><attach connector="c" shape="s"
      pmat="p"/></body>""")
    assert trace(sim, "b.trn[1]", 240) == pytest.approx(0.05, abs=5e-5)
    assert np.abs(trace(sim, "b.vel", 240) - (1, 0, 0.2)).max() < 2e-3
