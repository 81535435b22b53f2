"""Exported robots, as MuJoCo, pybullet and Linkwork itself read them."""

from xml.etree import ElementTree

import mujoco
import numpy as np
import pybullet
import pytest
import yaml

from linkwork import Simulation
from sim_backend import formats
from sim_backend.formats.export import export_mjcf, export_urdf
from sim_backend.formats.export.tree import Names, z_up
from sim_backend.kinematics import posed
from sim_backend.model.pose import rotation_matrix
from sim_backend.model.source import LinkworkError

ROBOTS = [it.name for it in formats.library() if it.kind == "robot" and it.bundled]


def read(source):
    reading = formats.read(formats.locate(source))
    assert reading.model, reading.problems
    return reading.model


def weighty(model):
    """Return the mass, the centre of mass and the inertia in the world of each body that has mass, by exported name."""
    model, names, found = z_up(model), Names(model), {}
    for body in (it for it in model.bodies if it.mass):
        axes = rotation_matrix(body.pose.rot)
        found[names[body.path]] = body.mass, body.pose.apply(body.center), axes @ body.inertia @ axes.T
    return found


def assert_alike(expected, found):
    for name, (mass, center, inertia) in expected.items():
        assert found[name][0] == pytest.approx(mass, rel=1e-9), name
        assert found[name][1] == pytest.approx(center, abs=1e-6), name
        assert found[name][2] == pytest.approx(inertia, abs=0.011 * np.abs(inertia).max()), name
    assert sum(it[0] for it in found.values()) == pytest.approx(sum(it[0] for it in expected.values()), rel=1e-5)


def in_mujoco(file, positions=None):
    m = mujoco.MjModel.from_xml_path(str(file))
    d = mujoco.MjData(m)
    for name, position in (positions or {}).items():
        d.joint(name).qpos = position
    mujoco.mj_forward(m, d)
    axes = d.ximat.reshape(-1, 3, 3)
    bodies = {
        m.body(i).name: (m.body_mass[i], d.xipos[i], axes[i] * m.body_inertia[i] @ axes[i].T) for i in range(m.nbody)
    }
    return m, d, bodies


def in_pybullet(file, positions):
    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    try:
        robot = pybullet.loadURDF(str(file), flags=pybullet.URDF_USE_INERTIA_FROM_FILE, **client)
        joints = [pybullet.getJointInfo(robot, i, **client) for i in range(pybullet.getNumJoints(robot, **client))]
        for info in joints:
            pybullet.resetJointState(robot, info[0], positions.get(info[1].decode(), 0.0), **client)
        frames = {
            -1: (pybullet.getBodyInfo(robot, **client)[0], pybullet.getBasePositionAndOrientation(robot, **client))
        }
        frames |= {it[0]: (it[12], pybullet.getLinkState(robot, it[0], 0, 1, **client)[:2]) for it in joints}
        found = {}
        for index, (name, (center, turn)) in frames.items():
            mass, _, moments = pybullet.getDynamicsInfo(robot, index, **client)[:3]
            axes = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))
            found[name.decode()] = mass, center, axes * moments @ axes.T
        return found
    finally:
        pybullet.disconnect(**client)


@pytest.mark.parametrize("name", ROBOTS)
def test_a_bundled_robot_as_mjcf_has_its_masses_and_poses_with_its_loops_closed(name, tmp_path):
    model = read(name)
    export_mjcf(model, tmp_path / "out.mjcf")
    _, d, bodies = in_mujoco(tmp_path / "out.mjcf")
    assert_alike(weighty(model), bodies)
    assert np.abs(d.efc_pos[: d.ne]).max(initial=0) < 1e-6
    assert_alike(weighty(model), weighty(read(tmp_path / "out.mjcf")))


@pytest.mark.parametrize("name", ROBOTS)
def test_a_bundled_robot_as_urdf_has_its_masses_and_poses_in_three_readers(name, tmp_path):
    model = read(name)
    export_urdf(model, tmp_path / "out.urdf")
    package = tmp_path / "out_description"
    start = yaml.safe_load((package / "config/initial_positions.yaml").read_text())["initial_positions"]
    assert_alike(weighty(model), in_pybullet(tmp_path / "out.urdf", start))
    assert_alike(weighty(model), in_mujoco(tmp_path / "out.urdf", start)[2])
    back = read(package)
    assert not back.robots[0].report.missing_meshes
    assert_alike(weighty(model), weighty(posed(back, {f"out/{joint}": it for joint, it in start.items()})))


CHAIN = """<namespace>
  <body name="base" dynamical="false"><connector name="c" trn=".1 .2 .3" rot="30deg@x"/></body>
  <body name="a&amp;&lt;b" mass="2" inertia=".02 .03 .04" center=".1 0 .05">
    <connector name="in" trn="0 .1 0" rot="20deg@y"/><connector name="out" trn=".3 0 0" rot="70deg@x"/>
  </body>
  <body name="tip" mass="3" inertia=".05 .03 .04" center="0 .2 0"><connector name="c" trn=".1 0 -.1"/></body>
  <joint6 name="wrist" sock="base/c" plug="a&amp;&lt;b/in" break_force="50">
    <axis name="x" pos=".1"/><axis name="swing1" pos=".3"/><axis name="twist" pos="-.4"/>
  </joint6>
  <joint6 name="backwards" sock="tip/c" plug="a&amp;&lt;b/out">
    <axis name="y" pos="-.2"/><axis name="swing2" pos=".5" armature=".01"/><axis name="twist" pos=".2"/>
  </joint6>
</namespace>"""


@pytest.mark.parametrize(("export", "ending"), [(export_mjcf, "mjcf"), (export_urdf, "urdf")])
def test_reversed_joints_of_several_axes_move_alike_and_names_stay_text(export, ending, write, tmp_path):
    model = read(write("chain.xml", CHAIN))
    losses = " ".join(export(model, tmp_path / f"out.{ending}"))
    assert '"break_force" of: chain/wrist' in losses
    assert ("armature" in losses) == (ending == "urdf")
    chance, names = np.random.default_rng(1), Names(model)
    for _ in range(3):
        positions = {path: chance.uniform(-1, 1) for path in model.axis}
        found = in_mujoco(tmp_path / f"out.{ending}", {names[path]: it for path, it in positions.items()})[2]
        assert "a&<b" in found
        assert_alike(weighty(posed(model, positions)), found)


def test_gravity_compensation_and_passive_springs_act_alike_in_mujoco_and_are_losses_in_urdf(write, tmp_path):
    text = CHAIN.replace('mass="3"', 'mass="3" gravity_compensation=".7"')
    text = text.replace('pos=".5"', 'pos=".5" passive_spring="3" passive_rest="-.2" spring="2" targetpos=".1"')
    model = read(file := write("chain.xml", text))
    for name in ("gravity_compensation", "passive_spring"):
        assert name in " ".join(export_urdf(model, tmp_path / "out.urdf"))
        assert name not in " ".join(export_mjcf(model, tmp_path / "out.mjcf"))
    m, d, _ = in_mujoco(tmp_path / "out.mjcf")
    m.opt.integrator = mujoco.mjtIntegrator.mjINT_RK4
    mujoco.mj_resetDataKeyframe(m, d, 0)
    mujoco.mj_step(m, d, 300)
    with Simulation(0.001) as sim:
        sim.load(file)
        sim.advance(0.3)
        for path in model.axis:
            assert sim.get(f"{path}.pos") == pytest.approx(d.joint(Names(model)[path]).qpos[0], abs=2e-3)


def test_the_four_bar_stays_closed_while_mujoco_turns_its_crank(tmp_path):
    export_mjcf(read("fourbar"), tmp_path / "out.mjcf")
    m, d, _ = in_mujoco(tmp_path / "out.mjcf")
    crank, gaps = m.actuator_trnid[0, 0], []
    for step in range(1500):
        d.ctrl[0] = m.qpos0[crank] + 5e-3 * step if m.actuator_biasprm[0, 1] else 5.0
        mujoco.mj_step(m, d)
        gaps.append(np.abs(d.efc_pos[: d.ne]).max())
    assert d.qpos[crank] - m.qpos0[crank] > 2 * np.pi
    assert max(gaps) < 2e-4


def test_a_spring_with_a_free_length_pulls_alike_in_mujoco(write, tmp_path):
    text = """<namespace><body name="top" dynamical="false"><connector name="c"/></body>
      <body name="bob" mass="2" trn="0 -.5 0"><connector name="c"/></body>
      <spring name="s" sock="top/c" plug="bob/c" spring="100" length=".3"/></namespace>"""
    export_mjcf(read(write("bob.xml", text)), tmp_path / "out.mjcf")
    assert in_mujoco(tmp_path / "out.mjcf")[1].qacc[2] == pytest.approx(100 * 0.2 / 2 - 9.80665)


@pytest.mark.parametrize(("rule", "friction"), [("mean", 0.5), ("greater", 1), ("product", 0.25), ("lesser", 0.25)])
def test_a_link_keeps_its_friction_on_the_ground_in_pybullet_and_here(sim, write, tmp_path, rule, friction):
    text = f"""<namespace><body name="b" auto_mass="true"><connector name="c"/><box name="s" size=".4 .02 .4"/>
      <pmat name="p" density="500" dynamic_friction=".25" friction_rule="{rule}"/>
      <attach connector="c" shape="s" pmat="p"/></body></namespace>"""
    export_urdf(read(write("plate.xml", text)), tmp_path / "out.urdf")
    client = {"physicsClientId": pybullet.connect(pybullet.DIRECT)}
    try:
        assert (
            pybullet.getDynamicsInfo(pybullet.loadURDF(str(tmp_path / "out.urdf"), **client), -1, **client)[1]
            == friction
        )
    finally:
        pybullet.disconnect(**client)
    sim.load(tmp_path / "out.urdf", free=True)
    assert not sim.problems
    sim.set("b.vel", (4, 0, 0))
    sim.advance(0.3)
    assert (4 - sim.get("b.vel")[0]) / 0.3 / 9.80665 == pytest.approx(friction, rel=0.02)


def test_a_name_is_never_written_as_a_xacro_expression(write, tmp_path):
    source = write("a.mjcf", '<mujoco><worldbody><body name="${1+1}"><geom size="1"/></body></worldbody></mujoco>')
    export_urdf(read(source), tmp_path / "out.urdf")
    assert list(read(tmp_path / "out.urdf").body) == ["out/_{1+1}"]


def test_urdf_lists_the_loops_and_controllers_that_it_leaves_out(tmp_path):
    assert "close loops" in " ".join(export_urdf(read("fourbar"), tmp_path / "a.urdf"))
    assert "controllers: rover/" in " ".join(export_urdf(read("rover"), tmp_path / "b.urdf"))
    assert ElementTree.parse(tmp_path / "b_description/package.xml").findtext("name") == "b_description"


@pytest.mark.parametrize("scene", ["joints", "mobile_arm"])
def test_a_scene_with_every_kind_of_joint_compiles_in_mujoco(scene, tmp_path):
    model = read(scene)
    export_mjcf(model, tmp_path / "out.mjcf")
    m, d, _ = in_mujoco(tmp_path / "out.mjcf")
    assert m.body_mass.sum() == pytest.approx(sum(it.mass for it in model.bodies))
    assert np.abs(d.efc_pos[: d.ne]).max(initial=0) < 1e-6


def test_an_export_replaces_neither_a_package_of_the_user_nor_its_own_source(write, tmp_path):
    manifest = write("arm_description/package.xml", "<package/>")
    with pytest.raises(LinkworkError, match="is no export"):
        export_urdf(read("fourbar"), tmp_path / "arm.urdf")
    assert manifest.read_text() == "<package/>"
    export_urdf(read("fourbar"), tmp_path / "bar.urdf")
    before = (tmp_path / "bar.urdf").read_bytes()
    with pytest.raises(LinkworkError, match="would overwrite"):
        export_urdf(read(tmp_path / "bar.urdf"), tmp_path / "bar.urdf")
    assert (tmp_path / "bar.urdf").read_bytes() == before
