"""Springs, gears, racks, screws and motors against closed forms."""

import math

import numpy as np
import pytest

from sim_backend.model.source import LinkworkError

G = 9.80665
H = 1 / 240


def wheel(name, inertia, joint=""):
    return f"""
    <body name="{name}_post" dynamical="false"><connector name="c"/></body>
    <body name="{name}_wheel" mass="3" inertia="{inertia}"><connector name="c"/></body>
    <hinge name="{name}" sock="{name}_post/c" plug="{name}_wheel/c" {joint}/>"""


def lift(mass, joint=""):
    return f"""
    <body name="rail" dynamical="false"><connector name="c" axis="y"/></body>
    <body name="load" mass="{mass}" inertia="0.01"><connector name="c" axis="y"/></body>
    <slider name="lift" sock="rail/c" plug="load/c" {joint}/>"""


def bob(spring, place="0 -0.3 0", vel="0 0 0"):
    return f"""
    <body name="post" dynamical="false"><connector name="c"/></body>
    <body name="bob" mass="2" inertia="0.01" trn="{place}" vel="{vel}"><connector name="c"/></body>
    <spring name="coil" sock="post/c" plug="bob/c" {spring}/>"""


def trace(sim, signal, seconds):
    values = []
    for _ in range(round(seconds / H)):
        sim.advance(H)
        values.append(sim.get(signal))
    return np.arange(1, len(values) + 1) * H, np.array(values)


def acceleration(sim, axis):
    sim.advance(0.1)
    before = sim.get(f"{axis}.vel")
    sim.advance(0.3)
    return (sim.get(f"{axis}.vel") - before) / 0.3


def test_a_spring_hangs_at_its_free_length_plus_weight_over_stiffness(scene):
    sim = scene(bob('length="250mm" spring="300" damper="40"'))
    assert sim.get("coil.pos") == pytest.approx(0.3)
    sim.advance(3)
    assert sim.get("coil.pos") == pytest.approx(0.25 + 2 * G / 300, abs=1e-6)
    assert sim.get("coil.effort") == pytest.approx(-2 * G, rel=1e-5)


@pytest.mark.parametrize("damper", [0, 3])
def test_a_compressed_spring_rings_as_a_damped_oscillator(scene, damper):
    sim = scene(bob(f'length="0.55" spring="180" damper="{damper}"', "0.3 0.4 0"), gravity=False)
    time, length = trace(sim, "coil.pos", 2)
    decay = damper / (2 * 2)
    omega = math.sqrt(180 / 2 - decay**2)
    wanted = 0.55 - 0.05 * np.exp(-decay * time) * (np.cos(omega * time) + decay / omega * np.sin(omega * time))
    assert length == pytest.approx(wanted, abs=0.01 * 0.05)


def test_a_spring_s_damper_does_not_slow_a_circular_orbit(scene):
    speed = math.sqrt(180 * (0.3 - 0.2) * 0.3 / 2)
    sim = scene(bob('length="0.2" spring="180" damper="20"', vel=f"{speed} 0 0"), gravity=False)
    sim.advance(3)
    assert sim.get("coil.pos") == pytest.approx(0.3, rel=1e-3)
    assert np.linalg.norm(sim.get("bob.vel")) == pytest.approx(speed, rel=1e-3)


def test_a_damper_alone_lets_a_weight_sink_at_weight_over_damping(scene):
    sim = scene(bob('length="0.3" damper="80"'))
    sim.advance(1)
    assert sim.get("coil.vel") == pytest.approx(2 * G / 80, rel=1e-4)


def test_a_spring_follows_posed_joints_and_keeps_its_free_length(scene):
    hook = '<body name="hook" dynamical="false" trn="0.3 0 0"><connector name="c"/></body>'
    sim = scene(lift(2) + hook + '<spring name="coil" sock="hook/c" plug="load/c" length="0.2" spring="50"/>')
    sim.set("lift.pos", 0.4)
    assert (sim.get("coil.pos"), sim.get("coil.targetpos")) == pytest.approx((0.5, 0.2))
    with pytest.raises(LinkworkError, match="is a spring"):
        sim.set("coil.pos", 0.1)


@pytest.mark.parametrize("drive", [0, 3])
def test_a_passive_spring_rings_with_the_drives_and_winds_up_past_half_a_turn(scene, drive):
    springs = f'passive_spring="4" passive_rest="5" spring="{drive}" cyclic="{str(not drive).lower()}"'
    sim, stiffness = scene(wheel("j", 0.09, springs), gravity=False), 4 + drive
    time, angle = trace(sim, "j.pos", 2)
    middle = 4 * 5 / stiffness
    assert angle == pytest.approx(middle * (1 - np.cos(math.sqrt(stiffness / 0.09) * time)), abs=0.01 * middle)
    assert sim.get("kinetic_energy") + sim.get("elastic_energy") == pytest.approx(4 * 5**2 / 2, rel=0.002)


def test_a_quick_passive_spring_gets_the_substeps_that_keep_its_frequency(scene):
    sim = scene(wheel("j", 0.02, 'passive_spring="800" pos="0.01"'), gravity=False)
    time, angle = trace(sim, "j.pos", 0.1)
    assert angle == pytest.approx(0.01 * np.cos(200 * time), abs=0.01 * 200 * 0.1 * 0.004)


@pytest.mark.parametrize("stiffness", [300, 1e5, 1e8])
@pytest.mark.parametrize("flim", [7, 1e9])
def test_a_passive_spring_is_outside_the_drives_limit_and_effort_at_any_stiffness(scene, stiffness, flim):
    drive = f'spring="2e5" damper="100" targetpos="0.5" flim="{flim}"'
    text = lift(2, f'passive_spring="{stiffness}" passive_rest="0.1" {drive}')
    sim = scene(text.replace('name="load"', 'name="load" linear_damping="15"'))
    sim.advance(3)
    effort = min(flim, 2e5 * (stiffness * 0.4 + 2 * G) / (stiffness + 2e5))
    assert sim.get("lift.effort") == pytest.approx(effort, rel=1e-4)
    assert sim.get("lift.pos") == pytest.approx(0.1 + (effort - 2 * G) / stiffness, abs=1e-6)


def test_a_stop_holds_a_preloaded_passive_spring(scene):
    sim = scene(lift(2, 'passive_spring="1e7" passive_rest="0.3" range="0 0.1"'))
    sim.advance(1)
    assert sim.get("lift.pos") == pytest.approx(0.1, abs=1e-4)


def test_a_rotor_adds_its_inertia_to_the_joint(scene):
    sim = scene(wheel("j", 0.02, 'armature="0.07"'), gravity=False)
    sim.set("j_wheel.torque", (0, 0, 0.6))
    assert acceleration(sim, "j") == pytest.approx(0.6 / 0.09, rel=1e-4)


def test_a_rotor_slows_a_torsion_spring_and_does_not_damp_it(scene):
    sim = scene(wheel("j", 0.02, 'armature="0.07" spring="4" pos="0.3"'), gravity=False)
    time, angle = trace(sim, "j.pos", 2)
    assert angle == pytest.approx(0.3 * np.cos(math.sqrt(4 / 0.09) * time), abs=0.01 * 0.3)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_motor_runs_up_along_its_torque_speed_line(scene, sign):
    motor = f'damper="1e3" targetvel="{sign * 100}" flim="1.5" no_load_speed="300rpm" armature="0.01"'
    time, speed = trace(scene(wheel("j", 0.02, motor), gravity=False), "j.vel", 2)
    free = 10 * math.pi
    assert speed == pytest.approx(sign * free * (1 - np.exp(-time * 1.5 / (0.03 * free))), abs=0.005 * free)


def test_a_loaded_motor_settles_where_its_line_meets_the_load(scene):
    sim = scene(lift(2, 'damper="1e5" targetvel="5" flim="50" no_load_speed="0.8"'))
    sim.advance(1)
    assert sim.get("lift.vel") == pytest.approx(0.8 * (1 - 2 * G / 50), rel=1e-4)


@pytest.mark.parametrize("ratio", [0.25, -3])
def test_a_gear_takes_up_its_backlash_each_way(scene, ratio):
    driver, driven = wheel("a", 0.02, 'damper="100"'), wheel("b", 0.001, 'damper="0.5"')
    sim = scene(f'{driver}{driven}<gear up="a" down="b" ratio="{ratio}" type="pos" backlash="4deg"/>', gravity=False)
    speed = 0.1 / ratio
    sim.set("a.targetvel", speed)
    sim.advance(0.3)
    assert sim.get("b.pos") == pytest.approx(0, abs=1e-9)
    for sign in (1, -1):
        sim.set("a.targetvel", sign * speed)
        sim.advance(1.5)
        assert ratio * sim.get("a.pos") - sim.get("b.pos") == pytest.approx(sign * math.radians(2), abs=1e-6)


@pytest.mark.parametrize(("gearing", "travel"), [('radius="30mm"', 0.03), ('lead="-8mm"', -0.008 / math.tau)])
@pytest.mark.parametrize("efficiency", [1, 0.7, 0.3, 0.05])
@pytest.mark.parametrize("backlash", ["0", "0.2mm"])
def test_a_rack_or_screw_needs_more_torque_to_raise_than_to_lower(scene, gearing, travel, efficiency, backlash):
    gear = f'<gear up="a" down="lift" {gearing} efficiency="{efficiency}" backlash="{backlash}"/>'
    sim = scene(wheel("a", 1e-4, 'damper="500"') + lift(12) + gear)
    for speed, factor in ((0.02, 1 / efficiency), (-0.02, efficiency)):
        sim.set("a.targetvel", speed / travel)
        sim.advance(0.5)
        assert sim.get("lift.vel") == pytest.approx(sim.get("a.vel") * travel, rel=1e-4)
        torques, wanted = trace(sim, "a.effort", 0.5)[1], 12 * G * travel * factor
        assert torques == pytest.approx(wanted, rel=0.01)
        assert torques.mean() == pytest.approx(wanted, rel=1e-3)


@pytest.mark.parametrize("efficiency", [1, 0.8])
def test_a_gear_pair_accelerates_with_the_reflected_inertia_over_its_efficiency(scene, efficiency):
    gear = f'<gear up="a" down="b" ratio="-0.2" efficiency="{efficiency}"/>'
    sim = scene(wheel("a", 0.002) + wheel("b", 0.3) + gear, gravity=False)
    sim.set("a_wheel.torque", (0, 0, 0.05))
    assert acceleration(sim, "a") == pytest.approx(0.05 / (0.002 + 0.3 * 0.2**2 / efficiency), rel=1e-3)


def test_a_weight_drives_a_rack_backwards_with_the_same_efficiency(scene):
    sim = scene(wheel("a", 0.004) + lift(3) + '<gear up="a" down="lift" radius="0.05" efficiency="60%"/>')
    assert acceleration(sim, "lift") == pytest.approx(-3 * G / (3 + 0.004 / 0.05**2 / 0.6), rel=1e-3)


def test_a_spring_keeps_its_free_length_through_assembly_and_the_saved_state(sim, write):
    hook = '<body name="hook" dynamical="false" trn="0.3 0 0"><connector name="c"/></body>'
    coil = '<spring name="coil" sock="hook/c" plug="load/c" length="0.2" spring="50"/>'
    file = write("rig/rig.xml", f'<namespace name="rig">{lift(2)}{hook}{coil}</namespace>')
    sim.load(file)
    sim.assemble("rig")
    assert sim.get("coil.targetpos") == 0.2
    sim.unload("rig")
    sim.load(file)
    assert sim.get("coil.targetpos") == 0.2
