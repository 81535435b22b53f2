"""The IMU, the touch sensor, the encoder and the GPS against mechanics."""

import math

import numpy as np
import pytest
from sensor_scenes import CABLE, post, solid

G = 9.80665


def crate(*sensors, place='trn="0 0 0.1"', mass=3, name="crate"):
    return solid(name, 'box size="0.2"', f'{place} mass="{mass}" inertia="{mass * 0.04 / 6}"', *sensors, moves=True)


def jointed(kind, settings, *sensors, body=""):
    bob = f'<body name="bob" {body}><connector name="c"/>{"".join(sensors)}</body>'
    return post('<connector name="c"/>') + bob + f'<{kind} name="j" sock="post/c" plug="bob/c" {settings}/>'


def test_an_imu_reads_gravity_upwards_at_rest_and_nothing_in_free_fall(lab):
    sim = lab("<ground/>", crate('<imu name="imu" rot="90deg@x"/>'))
    assert sim.get("imu.accel") == pytest.approx([0, G, 0])
    sim.advance(1)
    assert sim.get("imu.accel") == pytest.approx([0, G, 0], abs=1e-3)
    assert sim.get("imu.rot") == pytest.approx([0.5**0.5, 0.5**0.5, 0, 0], abs=1e-6)
    sim.set("crate.trn", (0, 0, 5))
    sim.set("crate.vel", (3, 0, 0))
    assert sim.get("imu.accel") == pytest.approx([0, G, 0], abs=1e-3)
    for _ in range(3):
        sim.step()
        assert sim.get("imu.accel") == pytest.approx([0, 0, 0], abs=1e-9)


def test_on_a_turntable_an_imu_feels_the_centripetal_acceleration_and_a_gps_goes_round(lab):
    sensors = '<imu name="imu" trn="0.5 0 0" rot="90deg@y"/><gps name="gps" trn="0.5 0 0"/>'
    sim = lab(jointed("hinge", 'vel="4"', sensors))
    sim.advance(0.5)
    assert sim.get("imu.accel") == pytest.approx([-G, 0, -8], abs=1e-3)
    assert sim.get("imu.gyro") == pytest.approx([-4, 0, 0], abs=1e-4)
    assert sim.get("gps.trn") == pytest.approx([0.5 * math.cos(2), 0.5 * math.sin(2), 0], abs=1e-4)
    assert sim.get("gps.vel") == pytest.approx([-2 * math.sin(2), 2 * math.cos(2), 0], abs=2e-4)


def test_at_a_pendulums_centre_of_percussion_an_imu_feels_only_the_tension(scene, trace):
    body = 'mass="2" inertia="0.1" center="0 -0.5 0"'
    sim = scene(jointed("hinge", 'pos="60deg"', '<imu name="imu" trn="0 -0.6 0"/>', body=body))
    accel = trace(sim, "imu.accel", 400)
    assert np.abs(accel[:, 0]).max() < 2e-3 * 2 * G  # It has the same tolerance as the greatest tension.
    assert (accel[:, 1].min(), accel[:, 1].max()) == pytest.approx((G / 2, 2 * G), rel=2e-3)


def test_a_touch_sensor_reads_the_weight_from_both_sides_even_asleep(lab):
    table = solid("table", 'box size="1"', 'trn="0 0 -0.5"', '<touch_sensor name="under"/>')
    load = crate(place='trn="0 0 0.3"', mass=2, name="load")
    sim = lab(table, crate(), load, '<touch_sensor name="between" body="crate"/>')
    for _ in range(2):
        sim.advance(1.5)
        assert sim.get("under.force") == pytest.approx([0, 0, -5 * G], abs=0.05)
        assert sim.get("between.force") == pytest.approx([0, 0, 3 * G], abs=0.05)
        assert sim.get("under.touching") == sim.get("between.touching") == 1


def test_a_touch_sensor_includes_friction(lab):
    sim = lab("<ground/>", crate('<touch_sensor name="feel"/>'))
    sim.set("crate.force", (4, 0, 0))
    sim.advance(0.3)
    assert sim.get("feel.force") == pytest.approx([-4, 0, 3 * G], abs=0.01)


@pytest.mark.parametrize("height", [0.35, 0.5, 0.777])
def test_a_touch_sensor_feels_a_bounce_and_its_forces_add_up_to_the_change_of_momentum(lab, height):
    ball = solid(
        "ball", 'sphere radius="0.1"', f'trn="0 0 {height}" mass="3"', '<touch_sensor name="feel"/>', moves=True
    )
    sim, readings = lab("<ground/>", ball), []
    for _ in range(240):
        sim.step()
        readings.append((sim.get("feel.touching"), sim.get("feel.force[2]")))
    touching, force = np.transpose(readings)
    assert (touching.argmax() + 1) / 240 == pytest.approx(math.sqrt(2 * (height - 0.1) / G), abs=2 / 240)
    assert force.sum() / 240 == pytest.approx(3 * (G + sim.get("ball.vel[2]")), rel=0.02)


def test_a_touch_sensor_feels_a_cable(lab):
    nodes = '<node trn="-0.3 0 0.021"/><node trn="0.3 0 0.021"/>'
    table = solid("table", 'box size="1"', 'trn="0 0 -0.5"', '<touch_sensor name="feel"/>')
    sim = lab(table, f'{CABLE}<cable name="rope" material="m" radius="0.02" segment_length="0.1">{nodes}</cable>')
    assert sim.get("feel.touching") == 0
    sim.advance(0.5)
    assert sim.get("feel.touching") == 1
    assert sim.get("feel.force[2]") == pytest.approx(-1000 * math.pi * 0.02**2 * 0.6 * G, rel=0.01)


@pytest.mark.parametrize(("kind", "speed", "ticks"), [("hinge", "-450[deg/s]", -1250), ("slider", "0.1234", 123)])
def test_an_encoder_counts_whole_ticks_past_whole_turns(lab, kind, speed, ticks):
    sim = lab(jointed(kind, f'vel="{speed}"'), '<encoder name="e" joint="j" counts="500"/>', gravity=False)
    assert sim.get("e.ticks") == 0
    sim.advance(2)
    assert sim.get("e.ticks") == ticks


@pytest.mark.parametrize("height", [0.2, 0.6, 1, 2, 3])
def test_a_touch_sensor_loses_none_of_an_impact_for_which_the_step_is_divided(sim, write, height):
    """The thread on the ball calls for short substeps at the impact."""
    text = f"""<scene format="1"><ground/><pmat name="rubber" cor="0.8"/>
      <body name="ball" trn="0 {height} 0" mass="1" inertia="0.001"><connector name="c"/><touch_sensor name="skin"/>
        <sphere name="s" radius="0.05"/><attach connector="c" shape="s" pmat="rubber"/></body>
      <cable_material name="silk" mass_per_length="1e-4" stretch_stiffness="100kN"/>
      <wire name="thread" material="silk" radius="1mm">
        <node connector="ball/c"/><node trn="0.5 {height + 0.3} 0"/></wire>
    </scene>"""
    sim.load(write("ball.xml", text))
    impulse = 0.0
    while sim.time < math.sqrt(2 * height / 9.81) + 0.05:
        sim.advance(1 / 240)
        impulse += sim.get("skin.force[1]") / 240
    assert impulse == pytest.approx(sim.get("ball.vel[1]") + 9.80665 * sim.time, rel=0.01)
