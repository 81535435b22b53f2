"""Motion that is fast or small for the time step, against the laws of conservation and geometry."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim_backend.model.shapes import Surface

GRAVITY = 9.80665
BASE = '<body name="base" dynamical="false"><connector name="a"/><connector name="x" axis="x"/></body>'


def rod(name, length, mass, more=""):
    across = mass * length**2 / 12
    return f"""<body name="{name}" mass="{mass}" center="{length / 2} 0 0" inertia="{across / 50} {across} {across}"
        {more}><connector name="a"/><connector name="b" trn="{length} 0 0"/></body>"""


def slider_crank(drive):
    return f"""{BASE}{rod("crank", 0.05, 0.1)}{rod("rod", 0.2, 0.3)}
        <body name="piston" mass="0.4" inertia="1e-4"><connector name="a"/><connector name="x" axis="x"/></body>
        <hinge name="drive" sock="base/a" plug="crank/a" {drive}/>
        <hinge name="pin" sock="crank/b" plug="rod/a"/>
        <slider name="slide" sock="base/x" plug="piston/x" pos="0.25"/>
        <hinge name="wrist" sock="rod/b" plug="piston/a"/>"""


def energy(sim):
    total = 0.0
    for body in (body for body in sim.model.bodies if body.dynamical):
        trn, rot, vel, spin = (sim.get(f"{body.path}.{name}") for name in ("trn", "rot", "vel", "angvel"))
        turn = Rotation.from_quat(rot, scalar_first=True)
        arm, own = turn.apply(body.center), turn.inv().apply(spin)
        vel += np.cross(spin, arm)
        total += body.mass * (vel @ vel / 2 - (trn + arm) @ sim.model.gravity) + own @ body.inertia @ own / 2
    return total


@pytest.mark.parametrize(
    ("length", "joint", "start"), [(0.3, "hinge", ""), (0.05, "hinge", ""), (0.3, "balljoint", 'vel="0 2 0"')]
)
def test_a_double_pendulum_let_go_from_level_keeps_its_energy(scene, length, joint, start):
    sim = scene(f"""{BASE}{rod("upper", length, 0.7)}{rod("lower", length, 0.7)}
        <{joint} sock="base/a" plug="upper/a" {start}/><{joint} sock="upper/b" plug="lower/a"/>""")
    before, released = energy(sim), 2 * 0.7 * GRAVITY * length
    changes = []
    for _ in range(50):
        sim.advance(0.1)
        changes.append(energy(sim) - before)
    assert np.abs(changes).max() < 0.002 * released


def test_a_chain_that_whips_round_gains_no_energy(scene):
    links = "".join(rod(f"link{n}", 0.1, 0.05) for n in range(10))
    socks = ["base/a", *(f"link{n}/b" for n in range(9))]
    sim = scene(BASE + links + "".join(f'<hinge sock="{sock}" plug="link{n}/a"/>' for n, sock in enumerate(socks)))
    sim.advance(2)
    assert abs(energy(sim)) < 0.01 * 0.5 * GRAVITY * 0.5  # Of what its fall releases.


@pytest.mark.parametrize("spin", ["10 3 2", "30 20 10", "0.01 12 0.01"])
def test_a_tumbling_body_keeps_its_energy_and_angular_momentum(scene, spin):
    sim = scene(f'<body name="brick" inertia="0.1 0.2 0.25" angvel="{spin}"/>', gravity=False)

    def momentum():
        turn = Rotation.from_quat(sim.get("brick.rot"), scalar_first=True)
        return np.linalg.norm(turn.inv().apply(sim.get("brick.angvel")) * [0.1, 0.2, 0.25])

    before = energy(sim), momentum()
    sim.advance(5)
    assert (energy(sim), momentum()) == pytest.approx(before, rel=2e-3)


def test_two_hinged_bodies_that_tumble_in_space_keep_their_energy(scene):
    sim = scene(
        rod("one", 0.3, 0.7, 'angvel="4 6 3"') + rod("two", 0.2, 0.4) + '<hinge sock="one/b" plug="two/a" vel="5"/>',
        gravity=False,
    )
    before = energy(sim)
    sim.advance(5)
    assert energy(sim) == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize("rpm", [60, 300, 1000, 3000])
def test_a_slider_crank_follows_its_formula_at_any_speed(scene, rpm):
    speed = rpm * math.tau / 60
    sim = scene(slider_crank(f'damper="100" targetvel="{speed}" vel="{speed}"'))
    for _ in range(240):
        sim.step()
        angle = sim.get("drive.pos")
        stroke = 0.05 * math.cos(angle) + math.sqrt(0.2**2 - (0.05 * math.sin(angle)) ** 2)
        assert sim.get("slide.pos") == pytest.approx(stroke, abs=0.008 * 0.05)
    assert angle == pytest.approx(speed, rel=0.005)


def test_a_loop_starts_at_the_speed_written_on_one_joint_and_coasts_on(scene, trace):
    sim = scene(slider_crank('vel="15"'), gravity=False)
    assert sim.get("drive.vel") == pytest.approx(15, rel=1e-3)
    sim.advance(4)
    assert trace(sim, "drive.vel", 240).max() == pytest.approx(15, rel=0.02)  # It is fastest at dead centre.


def test_a_drive_keeps_its_force_limit_when_the_step_is_divided(scene):
    sim = scene(f"""{slider_crank('damper="100" targetvel="100" vel="100"')}
        <body name="wheel" inertia="0.5"><connector name="a"/></body>
        <hinge name="axle" sock="base/a" plug="wheel/a" damper="1000" targetvel="50" flim="3"/>""")
    sim.advance(0.5)
    assert (sim.get("axle.effort"), sim.get("axle.vel")) == pytest.approx((3, 3 / 0.5 * 0.5), rel=0.01)


def test_a_crate_that_is_pushed_as_hard_as_friction_resists_glides_evenly_over_the_ground(scene, trace):
    sim = scene("""<pmat name="wood" density="600" static_friction="0.5" dynamic_friction="0.5"/><ground pmat="wood"/>
        <body name="crate" auto_mass="true" trn="700 0.05 0" vel="0.2 0 0">
          <connector name="c"/><box name="box" size="0.3 0.1 0.3"/><attach connector="c" shape="box" pmat="wood"/>
        </body>""")
    sim.set("crate.force", (0.5 * sim.get("crate.mass") * GRAVITY, 0, 0))
    assert trace(sim, "crate.vel[0]", 240) == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize("size", [0.003, 0.2, 3])
@pytest.mark.parametrize("slope", [25, 30])
def test_a_brick_put_down_on_a_slope_slides_only_past_the_angle_of_static_friction(scene, size, slope):
    along, down = (GRAVITY * part(math.radians(slope)) for part in (math.sin, math.cos))
    sim = scene(f"""<gravity accel="{along} {-down} 0"/>
        <pmat name="wood" density="600" static_friction="0.5" dynamic_friction="0.4"/><ground pmat="wood"/>
        <body name="brick" auto_mass="true" trn="0 {size / 4} 0">
          <connector name="c"/><box name="box" size="{size} {size / 2} {size}"/>
          <attach connector="c" shape="box" pmat="wood"/>
        </body>""")
    sim.advance(0.5)
    before = sim.get("brick.vel[0]")
    sim.advance(0.5)
    expected = along - 0.4 * down if along > 0.5 * down else 0
    assert (sim.get("brick.vel[0]") - before) / 0.5 == pytest.approx(expected, rel=0.02, abs=2e-3)


@pytest.mark.parametrize("shape", ['sphere radius="5mm"', 'box size="10mm"'])
@pytest.mark.parametrize("speed", [3, 12, 60])
def test_a_small_fast_body_does_not_pass_through_a_thin_wall(scene, shape, speed):
    darts = f"""<for var="i" begin="0" end="8">
        <body name="b$i" mass="4g" inertia="5e-8" trn="-0.1-{speed}/240*(6+$i/8) 0.05*$i 0" vel="{speed} 0 0">
        <connector name="c"/></body><attach connector="b$i/c" shape="dart"/></for>"""
    sim = scene(
        f"""<{shape} name="dart"/><box name="sheet" size="5mm 2 2"/>{darts}
        <body name="wall" dynamical="false"><connector name="c"/></body><attach connector="wall/c" shape="sheet"/>""",
        gravity=False,
    )
    sim.advance(0.2)
    assert max(sim.get(f"b{i}.trn[0]") for i in range(8)) < -0.007
    assert [sim.get(f"b{i}.vel[0]") for i in range(8)] == pytest.approx(
        [-Surface().restitution * speed] * 8, abs=0.01 * speed
    )
