"""The friction of MJCF's geoms, compared with MuJoCo's own simulation of the same file."""

import math

import mujoco
import pytest

from sim_backend import formats
from sim_backend.formats.export import export_mjcf

SLOPE = math.atan(2.5)
GRAVITY = f"{10 * math.sin(SLOPE)} 0 {-10 * math.cos(SLOPE)}"
"""Gravity is tilted, so that every plate slides as it would down this slope."""
FLOOR = '<geom name="under" type="plane" size="0 0 1" {}/>'
TABLE = '<body name="table"><geom name="under" type="box" size="9 9 .5" pos="0 0 -.5" {}/></body>'
PAIR = '<contact><pair geom1="plate" geom2="under" {}/></contact>'
CASES = {
    "the floor's is greater": ('friction=".2"', 'friction=".6"', ""),
    "the plate's is greater": ('friction="1.4"', 'friction=".3"', ""),
    "the plate has priority": ('friction=".2" priority="1"', 'friction=".6"', ""),
    "the floor has priority": ('friction=".9" priority="-1"', 'friction=".3"', ""),
    "equal priorities": ('friction=".2" priority="2"', 'friction=".6" priority="2"', ""),
    "one has condim 1": ('friction=".7" condim="1"', 'friction=".3"', ""),
    "both have condim 1": ('friction=".7" condim="1"', 'condim="1"', ""),
    "condim 1 has priority": ('condim="1" priority="1"', "", ""),
    "a pair": ('priority="1"', "", PAIR.format('friction=".25 .25"')),
    "a pair with condim 1": ("", "", PAIR.format('condim="1"')),
    "a pair with no friction stated": ('friction=".2"', 'friction=".4"', PAIR.format("")),
    "the geometric mean": ('friction=".2"', 'friction=".8"', '<option fricmix="geometric"/>'),
    "the lesser": ('friction=".2"', 'friction=".8"', '<option fricmix="min"/>'),
    "an override": ("", "", '<option o_friction=".35 .35"><flag override="enable"/></option>'),
}


def mjcf(plate, under, more=""):
    return f"""<mujoco><option gravity="{GRAVITY}" cone="elliptic"/>{more}<worldbody>{under}
      <body name="b" pos="0 0 .005"><freejoint/><geom name="plate" type="box" size=".2 .2 .005" {plate}/></body>
    </worldbody></mujoco>"""


def friction_from(speed):
    """Return the coefficient under which a plate reaches this speed in a second on the slope."""
    return math.tan(SLOPE) - speed / (10 * math.cos(SLOPE))


def mujocos_friction(file):
    """Return the coefficient that MuJoCo's solver is given for the plate's contacts."""
    m = mujoco.MjModel.from_xml_path(str(file))
    d = mujoco.MjData(m)
    d.qpos[2] -= 1e-4
    mujoco.mj_forward(m, d)
    (friction,) = {it.friction[0] * (it.dim > 1) for it in d.contact}
    return friction


def our_friction(sim, file, body="b"):
    sim.load(file)
    sim.advance(1)
    return friction_from(sim.get(f"{body}.vel")[0])


@pytest.mark.parametrize("support", [FLOOR, TABLE], ids=["floor", "table"])
@pytest.mark.parametrize("case", CASES)
def test_a_plate_slides_with_mujocos_friction_and_is_exported_with_it(sim, write, tmp_path, case, support):
    plate, under, more = CASES[case]
    file = write("slope.xml", mjcf(plate, support.format(under), more))
    assert our_friction(sim, file) == pytest.approx(mujocos_friction(file), abs=0.005)
    export_mjcf(formats.read(file).model, tmp_path / "again.xml")
    assert mujocos_friction(tmp_path / "again.xml") == pytest.approx(mujocos_friction(file))


@pytest.mark.parametrize(("tangent", "slides"), [(0.55, False), (0.65, True)])
def test_a_plate_starts_to_slide_at_the_same_slope_as_in_mujoco(sim, write, tangent, slides):
    text = mjcf('friction=".2"', FLOOR.format('friction=".6"')).replace(GRAVITY, f"{10 * tangent} 0 -10")
    m = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_step(m, d := mujoco.MjData(m), 500)
    sim.load(write("slope.xml", text))
    sim.advance(1)
    assert (d.qpos[0] > 0.1) == (sim.get("b.trn")[0] > 0.1) == slides


@pytest.mark.parametrize(
    "case", ["the floor's is greater", "the plate's is greater", "the plate has priority", "a pair"]
)
def test_the_ground_of_a_scene_acts_as_mujocos_default_floor(sim, write, case):
    plate, _, more = CASES[case]
    robot = write("slope.xml", mjcf(plate, FLOOR.format(""), more))
    scene = f'<scene up="z"><ground/><gravity accel="{GRAVITY}"/><robot source="slope.xml"/></scene>'
    assert our_friction(sim, write("s.xml", scene), "slope/b") == pytest.approx(mujocos_friction(robot), abs=0.005)


@pytest.mark.parametrize(("rule", "friction"), [("mean", 0.5), ("greater", 1), ("product", 0.25), ("lesser", 0.25)])
def test_an_export_keeps_the_friction_of_every_rule(sim, write, tmp_path, rule, friction):
    scene = f"""<scene up="z"><ground/><gravity accel="{GRAVITY}"/>
      <body name="b" trn="0 0 0.005" auto_mass="true"><connector name="c"/><box name="s" size="0.4 0.4 0.01"/>
        <pmat name="p" density="500" static_friction="0.25" dynamic_friction="0.25" friction_rule="{rule}"/>
        <attach connector="c" shape="s" pmat="p"/></body></scene>"""
    assert our_friction(sim, write("s.xml", scene)) == pytest.approx(friction, abs=0.005)
    export_mjcf(sim.model, tmp_path / "out.xml")
    assert mujocos_friction(tmp_path / "out.xml") == pytest.approx(friction)


ROUGH, SMOOTH = 'friction="1 .006 .004"', 'friction=".25 .003 .002"'
TURNING = {
    "condim 6 on both": (f'condim="6" {ROUGH}', f'condim="6" {ROUGH}', ""),
    "condim 6 on the ball": (f'condim="6" {ROUGH}', 'friction=".25"', ""),
    "condim 4": (f'condim="4" {ROUGH}', "", ""),
    "condim 3": (ROUGH, ROUGH, ""),
    "the floor has the greater levers": (f'condim="6" {SMOOTH}', f'condim="1" {ROUGH}', ""),
    "the floor has the default levers": (f'condim="6" {SMOOTH}', "", ""),
    "the ball has priority": (f'condim="4" priority="1" {SMOOTH}', f'condim="6" {ROUGH}', ""),
    "the floor has priority": (f'condim="6" {ROUGH}', 'priority="1"', ""),
    "a pair": (ROUGH, "", PAIR.format('condim="6" friction="1 1 .002 .003 .003"')),
    "a pair with condim 4": (f'condim="6" {ROUGH}', "", PAIR.format('condim="4" friction="1 1 .002 .003 .003"')),
    "the geometric mean": (f'condim="6" {ROUGH}', SMOOTH, '<option fricmix="geometric"/>'),
    "the lesser": (f'condim="6" {ROUGH}', SMOOTH, '<option fricmix="min"/>'),
    "an override": ('condim="6"', "", '<option o_friction="1 1 .002 .003 .003"><flag override="enable"/></option>'),
}


def ball(attributes, floor, more):
    return f"""<mujoco><option gravity="0 0 -10" cone="elliptic"/>{more}<worldbody>{FLOOR.format(floor)}
      <body name="b" pos="0 0 .1"><freejoint/><geom name="plate" size=".1" {attributes}/></body></worldbody></mujoco>"""


def mujocos_levers(file):
    """Return the torsional and rolling coefficients that MuJoCo's solver is given for the ball's contact."""
    m = mujoco.MjModel.from_xml_path(str(file))
    d = mujoco.MjData(m)
    d.qpos[2] -= 1e-4
    mujoco.mj_forward(m, d)
    (contact,) = d.contact
    return contact.friction[2] * (contact.dim >= 4), contact.friction[3] * (contact.dim == 6)


def our_levers(sim, file, body="b"):
    """Return the levers from how a ball slows. Its inertia is 0.4·m·r² as it spins, and 1.4·m·r² as it rolls."""
    sim.load(file)
    levers = []
    for vel, angvel, inertia in (((0, 0, 0), (0, 0, 20), 0.4), ((2, 0, 0), (0, 20, 0), 1.4)):
        sim.set(f"{body}.vel", vel)
        sim.set(f"{body}.angvel", angvel)
        sim.advance(1)
        levers.append((20 - math.hypot(*sim.get(f"{body}.angvel"))) * inertia * 0.1**2 / 10)
    return levers


@pytest.mark.parametrize("case", TURNING)
def test_a_ball_spins_and_rolls_with_mujocos_friction_and_is_exported_with_it(sim, write, tmp_path, case):
    file = write("ball.xml", ball(*TURNING[case]))
    assert our_levers(sim, file) == pytest.approx(mujocos_levers(file), abs=2e-5)
    export_mjcf(sim.model, tmp_path / "again.xml")
    assert mujocos_levers(tmp_path / "again.xml") == pytest.approx(mujocos_levers(file))


@pytest.mark.parametrize("case", ["condim 4", "the floor has the default levers", "a pair"])
def test_a_ball_turns_on_the_ground_of_a_scene_as_on_mujocos_default_floor(sim, write, case):
    robot = write("ball.xml", ball(*TURNING[case]))
    scene = write("s.xml", '<scene up="z"><ground/><gravity accel="0 0 -10"/><robot source="ball.xml"/></scene>')
    assert our_levers(sim, scene, "ball/b") == pytest.approx(mujocos_levers(robot), abs=2e-5)


def test_a_materials_rolling_friction_resists_spinning_too_and_is_exported_so(sim, write, tmp_path):
    scene = """<scene up="z"><ground/><gravity accel="0 0 -10"/>
      <body name="b" trn="0 0 0.1" auto_mass="true"><connector name="c"/><sphere name="s" radius="0.1"/>
        <pmat name="p" density="500" static_friction="1" dynamic_friction="1" rolling_friction="2mm"/>
        <attach connector="c" shape="s" pmat="p"/></body></scene>"""
    assert our_levers(sim, write("s.xml", scene)) == pytest.approx((0.002, 0.002), abs=2e-5)
    export_mjcf(sim.model, tmp_path / "out.xml")
    assert mujocos_levers(tmp_path / "out.xml") == pytest.approx((0.002, 0.002))
