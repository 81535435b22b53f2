"""MJCF files, compared with MuJoCo's own reading and simulation of them."""

import mujoco
import numpy as np
import pytest

from linkwork import Simulation
from sim_backend import formats
from sim_backend.kinematics import posed
from sim_backend.model.contact import ContactTable
from sim_backend.model.pose import rotation_matrix

ARM = """<mujoco>
  <compiler eulerseq="zyx"/>
  <option timestep="0.0002" integrator="RK4"/>
  <default><geom type="capsule" size=".02" contype="0" conaffinity="0"/></default>
  <worldbody>
    <body name="upper" pos="0 0 1" euler="20 30 10">
      <joint name="pan" axis="0 1 1" pos="0 .05 0" ref="15"/><joint name="tilt" axis="2 1 0" damping=".02"/>
      <geom fromto="0 0 0 .3 0 0"/>
      <body name="lower" pos=".3 0 0" xyaxes="0 1 0 -1 0 1">
        <joint name="reach" type="slide" axis="1 0 0" stiffness="200" springref=".02"/>
        <joint name="lower" axis="0 0 1"/>
        <geom type="ellipsoid" size=".1 .03 .02" pos=".1 0 0"/>
        <body name="hand" pos=".2 0 0"><geom type="box" size=".01 .02 .03"/></body>
      </body>
    </body>
  </worldbody>
  <actuator><position joint="lower" kp="2" kv=".05" gear="2" forcerange="-3 3"/></actuator>
  <keyframe><key name="bent" qpos=".1 .2 .03 .4"/></keyframe>
</mujoco>"""
PAIR = """<mujoco><worldbody>
  <body name="a"><joint name="ja" range="-90 90"/><geom size=".1" {a}/></body>
  <body name="b" pos="1 0 0"><joint name="jb" ref="10"/><geom size=".1" {b}/></body>
</worldbody>{more}</mujoco>"""


def read(file, **options):
    reading = formats.read(file, name="r", **options)
    assert reading.model, reading.problems
    return reading.model


def pair(write, more="", a="", b=""):
    return read(write("pair.xml", PAIR.format(more=more, a=a, b=b)))


def body_named(model, name):
    return model.body.get(f"r/{name}") or model.body[f"r/{name}_link"]


def assert_poses_match(file):
    model, m, chance = read(file), mujoco.MjModel.from_xml_path(str(file)), np.random.default_rng(5)
    d, scalars = mujoco.MjData(m), [m.joint(i) for i in range(m.njnt) if m.jnt_type[i] > 1]
    for trial in range(4):
        for joint in scalars if trial else ():
            d.qpos[joint.qposadr] = chance.uniform(*(joint.range if joint.limited else (-1, 1)))
        mujoco.mj_kinematics(m, d)
        moved = posed(model, {f"r/{it.name}": d.qpos[it.qposadr[0]] for it in scalars}) if trial else model
        for index in range(1, m.nbody):
            body = body_named(moved, m.body(index).name)
            assert body.mass == pytest.approx(m.body_mass[index], rel=1e-12)
            assert body.pose.trn == pytest.approx(d.xpos[index], abs=1e-6)
            assert rotation_matrix(body.pose.rot).ravel() == pytest.approx(d.xmat[index], abs=1e-6)
    return model


@pytest.mark.parametrize(
    ("name", "axes", "mass", "free"),
    [("humanoid.xml", 21, 40.844, True), ("shadow_hand/right_hand.xml", 24, 3.794, False)],
)
def test_the_public_files_have_their_masses_and_mujocos_poses(outside_cases, name, axes, mass, free):
    model = assert_poses_match(outside_cases / "public/mjcf" / name)
    assert len(model.axis) == axes
    assert sum(it.mass for it in model.bodies) == pytest.approx(mass, abs=5e-4)
    assert model.body[model.robots[0].root].dynamical == free
    assert all(it.armature > 0 for it in model.axis.values())
    assert free or all(it.spring > 0 for it in model.axis.values())


def test_defaults_orientations_references_and_several_joints_of_a_body_give_mujocos_poses(write):
    model = assert_poses_match(write("arm.xml", ARM))
    assert model.target["r/bent"].joints == {"r/pan": 0.1, "r/tilt": 0.2, "r/reach": 0.03, "r/lower": 0.4}
    servo = model.axis["r/lower"]
    assert (servo.spring, servo.damper, servo.flim) == pytest.approx((8, 0.2, 6))


@pytest.mark.parametrize("armature", [0, 0.02])
def test_an_arm_falls_as_it_does_in_mujoco(write, armature):
    file = write("arm.xml", ARM.replace("<default>", f'<default><joint armature="{armature}"/>'))
    m = mujoco.MjModel.from_xml_path(str(file))
    mujoco.mj_step(m, d := mujoco.MjData(m), 2500)
    with Simulation(0.001) as sim:
        sim.load(file)
        sim.advance(0.5)
        assert [sim.get(f"{m.joint(i).name}.pos") for i in range(4)] == pytest.approx(d.qpos, abs=5e-3)


@pytest.mark.parametrize(
    "option",
    [
        "<option/>",
        '<option actuatorgroupdisable="2"/>',
        *(
            f'<option><flag {it}="disable"/></option>'
            for it in ("constraint", "equality", "frictionloss", "limit", "spring", "damper", "actuation")
        ),
    ],
)
def test_what_a_flag_turns_off_is_off_as_in_mujoco(write, option):
    joints = ['range="-.1 .1"', 'frictionloss="5"', 'stiffness="20"', 'damping="3"', "", ""]
    bodies = "".join(
        f'<body pos="{k} 0 0"><joint name="j{k}" type="slide" {it}/><geom size=".1" mass="1"/></body>'
        for k, it in enumerate(joints)
    )
    text = f"""<mujoco><option timestep=".0005"/>{option}<worldbody>{bodies}</worldbody>
      <equality><joint joint1="j4"/></equality><actuator><position joint="j5" kp="30" group="2"/></actuator></mujoco>"""
    m = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_step(m, d := mujoco.MjData(m), 1000)
    with Simulation() as sim:
        sim.load(write("sliders.xml", text))
        sim.advance(0.5)
        assert [sim.get(f"j{k}.pos") for k in range(6)] == pytest.approx(d.qpos, abs=0.01)


@pytest.mark.parametrize(
    ("more", "geom"),
    [
        ("", 'name="it" adhesion="2"'),
        ("", 'name="it" surfacevel="1 0 0 0 0 0"'),
        ('<contact><pair name="it" geom1="ga" geom2="gb" friction="1 .1"/></contact>', 'name="ga"'),
        ('<actuator><position name="it" joint="ja" forcerange="0 5"/></actuator>', ""),
    ],
)
def test_a_setting_that_acts_otherwise_here_is_reported(write, more, geom):
    (problem,) = pair(write, more, geom, 'name="gb"').robots[0].report.assumed
    assert problem.message.endswith(": it.")


SPRUNG = """<mujoco><option timestep=".0002"/><worldbody><body>
  <joint name="it" type="slide" stiffness="40" springref=".1"/><geom size=".1" mass="1"/>
</body></worldbody><actuator>{}</actuator></mujoco>"""


@pytest.mark.parametrize(
    ("servo", "target"),
    [
        ('<velocity joint="it" kv="3"/>', "targetvel"),
        ('<velocity joint="it" kv="3" forcerange="-1 1"/>', "targetvel"),
        ('<position joint="it" kp="60" kv="2"/>', "targetpos"),
        ('<position joint="it" kp="600" kv="30" forcerange="-5 5"/>', "targetpos"),
    ],
)
def test_a_joints_spring_acts_beside_its_servo_as_in_mujoco(write, servo, target):
    text = SPRUNG.format(servo)
    m = mujoco.MjModel.from_xml_string(text)
    d = mujoco.MjData(m)
    d.ctrl = 0.5
    with Simulation() as sim:
        sim.load(file := write("sprung.xml", text))
        assert not read(file).robots[0].report.assumed
        sim.set(f"it.{target}", 0.5)
        for _ in range(5):
            mujoco.mj_step(m, d, 1000)
            sim.advance(0.2)
            assert sim.get("it.pos") == pytest.approx(d.qpos[0], abs=0.002)


def test_a_balls_spring_swings_and_stores_energy_as_in_mujoco(write):
    text = """<mujoco><option timestep=".0002" integrator="RK4"><flag energy="enable"/></option><worldbody>
      <body name="b" euler="20 30 40"><joint type="ball" stiffness="3" damping=".02"/>
      <geom type="box" size=".1 .05 .02" pos=".2 .1 0" mass="1"/></body></worldbody></mujoco>"""
    m = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_step(m, d := mujoco.MjData(m), 2500)
    mujoco.mj_forward(m, d)
    with Simulation(0.001) as sim:
        sim.load(write("ball.xml", text))
        sim.advance(0.5)
        assert rotation_matrix(sim.get("b.rot")).ravel() == pytest.approx(d.xmat[1], abs=5e-3)
        assert sim.get("ball.potential_energy") + sim.get("ball.elastic_energy") == pytest.approx(d.energy[0], abs=5e-3)


def compensated_arm(upper, lower, hand, joint="", flags=""):
    text = ARM.replace("<default>", f"<option><flag {flags}/></option><default><joint {joint}/>")
    for name, share in (("upper", upper), ("lower", lower), ("hand", hand)):
        text = text.replace(f'<body name="{name}"', f'<body name="{name}" gravcomp="{share}"')
    return text


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(compensated_arm(1, 1, 1), id="whole"),
        pytest.param(compensated_arm(0.3, 1.5, 0), id="uneven"),
        pytest.param(compensated_arm(2, -0.5, 0), id="negative"),
        pytest.param(compensated_arm(0, -0.5, 0), id="only negative"),
        pytest.param(compensated_arm(0.3, 1.5, 0, 'actuatorgravcomp="true"'), id="by actuators"),
        pytest.param(compensated_arm(1, 1, 1, 'actuatorgravcomp="true"', 'actuation="disable"'), id="actuators off"),
        pytest.param(compensated_arm(1, 1, 1, flags='spring="disable"'), id="springs off"),
        pytest.param(compensated_arm(1, 1, 1, flags='spring="disable" damper="disable"'), id="passive forces off"),
    ],
)
def test_an_arm_with_gravity_compensation_moves_as_in_mujoco(write, text):
    m = mujoco.MjModel.from_xml_string(text)
    mujoco.mj_step(m, d := mujoco.MjData(m), 2500)
    with Simulation(0.0005) as sim:
        sim.load(file := write("arm.xml", text))
        assert not any("compensation" in it.message for it in read(file).robots[0].report.assumed)
        sim.advance(0.5)
        assert [sim.get(f"{m.joint(i).name}.pos") for i in range(4)] == pytest.approx(d.qpos, abs=5e-3)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (compensated_arm(1, 0, 0, 'actuatorgravcomp="true" actuatorfrcrange="-1 1"'), "pan, tilt"),
        (
            compensated_arm(1, 1, 1, flags='actuation="disable"').replace('"reach"', '"reach" actuatorgravcomp="true"'),
            "reach",
        ),
    ],
    ids=["capped", "off"],
)
def test_compensation_that_mujoco_would_cut_at_a_joint_is_reported(write, text, names):
    assumed = read(write("arm.xml", text)).robots[0].report.assumed
    (message,) = (it.message for it in assumed if "compensation" in it.message)
    assert message.replace(" and ", ", ").endswith(f": {names}.")


def test_a_file_without_a_floor_gets_a_ground_only_for_a_free_body(write):
    text = '<mujoco><worldbody><body>{}<geom size=".05" pos=".5 0 0"/></body></worldbody></mujoco>'
    assert read(write("ball.xml", text.format("<freejoint/>"))).ground
    file = write("pendulum.xml", text.format('<joint name="j" axis="0 1 0"/>'))
    m = mujoco.MjModel.from_xml_path(str(file))
    mujoco.mj_step(m, d := mujoco.MjData(m), 200)
    with Simulation() as sim:
        sim.load(file)
        sim.advance(0.4)
        assert sim.get("j.pos") == pytest.approx(d.qpos[0], abs=0.02)


def test_a_scene_can_move_a_robot_to_one_of_its_keyframes(write):
    write("arm.xml", ARM)
    model = read(write("cell.xml", '<scene><robot source="arm.xml"/><program><move to="arm/bent"/></program></scene>'))
    assert model.target[model.programs[0].instructions[0].to].joints["arm/lower"] == 0.4


def test_an_include_is_read_with_its_unsaved_text_and_its_errors_name_its_file(write):
    part = write("parts/bodies.xml", '<mujoco>\n<body name="a">\n<geom size=".1" mass="2"/></body></mujoco>')
    main = write("main.mjcf", '\ufeff<mujoco><worldbody><include file="parts/bodies.xml"/></worldbody></mujoco>')
    assert read(main).files == (str(main), str(part))
    assert read(main, texts={str(part): part.read_text().replace('"2"', '"3"')}).body["r/a"].mass == 3
    (problem,) = formats.read(main, texts={str(part): part.read_text().replace("mass", "mas")}).problems
    assert str(problem).startswith("bodies.xml:3: <geom>: MuJoCo refuses it")
    assert "'mas'" in problem.message


def test_equalities_and_fixed_tendons_become_gears_ranges_and_loops(write):
    (gear,) = pair(write, '<equality><joint joint1="jb" joint2="ja" polycoef=".1 2 0 0 0"/></equality>').gears
    assert (gear.up, gear.down, gear.ratio, gear.offset) == ("r/ja", "r/jb", 2, pytest.approx(0.1 + np.radians(10)))
    tendon = '<tendon><fixed name="t" {}><joint joint="ja" coef="2"/>{}</fixed></tendon>'
    assert pair(write, tendon.format('range="-1 .5"', "")).axis["r/ja"].range == (-0.5, 0.25)
    tied = tendon.format("", '<joint joint="jb" coef="4"/>') + '<equality><tendon tendon1="t"/></equality>'
    assert pair(write, tied).gears[0].ratio == -2
    model = pair(write, '<equality><connect name="pin" body1="a" body2="b" anchor=".5 .2 0"/></equality>')
    ends = (model.connector[it] for it in (model.joint["r/pin"].sock, model.joint["r/pin"].plug))
    assert [model.body[it.body].pose.apply(it.pose.trn) for it in ends] == [pytest.approx((0.5, 0.2, 0))] * 2


def test_a_servo_on_a_tendon_over_geared_fingers_is_one_drive(write):
    more = """<tendon><fixed name="t"><joint joint="ja" coef=".5"/><joint joint="jb" coef=".5"/></fixed></tendon>
      <equality><joint joint1="jb" joint2="ja"/></equality><actuator><position tendon="t" kp="100"/></actuator>"""
    model = pair(write, more)
    assert [it.spring for it in model.axis.values()] == [100, 0]
    assert not model.robots[0].report.assumed


@pytest.mark.parametrize(
    ("more", "a", "b", "collide"),
    [
        ("", "", "", True),
        ('<contact><exclude body1="a" body2="b"/></contact>', "", "", False),
        ("", 'contype="2" conaffinity="2"', "", False),
        ("", 'contype="2" conaffinity="0"', 'contype="0" conaffinity="2"', True),
    ],
)
def test_bodies_collide_where_masks_and_exclusions_let_them(write, more, a, b, collide):
    assert ContactTable(pair(write, more, a, b)).collide("r/a", "r/b") == collide


def test_the_load_report_lists_what_has_no_counterpart(write):
    more = """<tendon><fixed name="ham" range="0 1">
      <joint joint="ja" coef="1"/><joint joint="jb" coef="1"/></fixed></tendon>
      <actuator><motor name="torquer" joint="ja"/></actuator><sensor><jointpos name="encoder" joint="ja"/></sensor>"""
    listed = " ".join(it.message for it in pair(write, more).robots[0].report.assumed)
    assert all(name in listed for name in ("ham", "torquer", "encoder"))


def test_a_file_that_repeats_past_the_limit_is_refused_before_it_is_compiled(write):
    text = '<mujoco><worldbody><replicate count="9000"><replicate count="9000"><geom size="1"/></replicate></replicate></worldbody></mujoco>'  # noqa: E501
    assert "past the limit" in formats.read(write("many.xml", text)).problems[0].message


def test_too_many_bodies_are_refused_before_mujoco_repeats_them(write, monkeypatch):
    monkeypatch.delattr(mujoco, "MjSpec")
    text = '<mujoco><worldbody><replicate count="5001"><body><body/></body></replicate></worldbody></mujoco>'
    assert "limit of 10,000 bodies" in formats.read(write("many.xml", text)).problems[0].message
