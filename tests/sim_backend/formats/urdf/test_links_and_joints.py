import itertools
import math

import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.transform import Rotation
from urdf_text import inertial, joint, link, pendulum, robot, shape

import linkwork
from sim_backend.model.contact import ContactTable

G = 9.80665


def assumed(model):
    return " ".join(problem.message for problem in model.robots[0].report.assumed)


def test_a_link_without_an_inertial_weighs_nothing_and_keeps_its_signals(load):
    sim = load(pendulum(), link("tool"), joint("tool", "fixed", "b", "tool", '<origin xyz="0 0.5 0"/>'))
    sim.set("j.pos", math.pi / 2)
    assert (sim.get("r.mass"), sim.get("tool_link.mass"), sim.problems) == (2, 0, [])
    assert sim.get("tool_link.trn") == pytest.approx((0, 0, 0.5))
    assert str(sim.model.robots[0].report) == "3 links, 1 moving joint, 2 kg"


def test_a_moving_body_with_no_mass_gets_an_estimate_and_the_report_says_so(reading):
    model = reading(pendulum(mass=shape('box size="0.1 0.2 0.3"', origin='xyz="1 0 0"'))).model
    body = model.body["r/b"]
    assert (body.mass, *body.center, body.inertia[0][0]) == pytest.approx((6, 1, 0, 0, 6 * 0.13 / 12))
    assert "estimated from the shapes at 1000 kg/m³: b (6 kg)" in assumed(model)
    assert "no mass and no shape" in assumed(reading(pendulum(mass="")).model)


def test_the_inertials_rpy_turns_the_inertia(model):
    body = model(pendulum(mass=inertial(origin='xyz="1 2 3" rpy="0.3 0.5 0.7"'))).body["r/b"]
    turn = Rotation.from_euler("xyz", (0.3, 0.5, 0.7)).as_matrix()
    np.testing.assert_allclose(body.inertia, turn @ np.diag((0.02, 0.03, 0.04)) @ turn.T, atol=1e-12)
    assert body.center == (1, 2, 3)


@pytest.mark.parametrize(
    ("moments", "repaired"), [((1, 2, 5), (2, 3, 5)), ((0, 0, 0), (0.2,) * 3), ((-1, 2, 2), (0.2,) * 3)]
)
def test_an_impossible_inertia_is_repaired_and_named(reading, moments, repaired):
    model = reading(pendulum(mass=inertial(2, moments) + shape('sphere radius="0.5"'))).model
    np.testing.assert_allclose(model.body["r/b"].inertia, np.diag(repaired), atol=1e-12)
    assert assumed(model).startswith("An impossible inertia")
    assert assumed(model).endswith(": b.")


@pytest.mark.parametrize(("axis", "unit"), [("", (1, 0, 0)), ("0 3 4", (0, 0.6, 0.8)), ("0 0 -9", (0, 0, -1))])
def test_an_axis_is_x_by_default_and_has_any_length(load, axis, unit):
    inside = f'<axis xyz="{axis}"/>' * bool(axis) + '<limit lower="-1" upper="1"/>'
    sim = load(pendulum("prismatic", inside))
    sim.set("j.pos", 0.5)
    assert sim.get("b.trn") == pytest.approx(0.5 * np.array(unit))
    load(pendulum("revolute", inside)).set("j.pos", 0.5)
    assert sim.get("b.rot") == pytest.approx((math.cos(0.25), *math.sin(0.25) * np.array(unit)))


def test_limits_that_exclude_zero_start_and_hold_at_the_nearest(load):
    sim = load(pendulum("revolute", '<limit lower="-2" upper="-0.5"/>', inertial(origin='xyz="0 1 0"')))
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(-0.5, abs=0.002)


def test_a_drive_keeps_within_its_effort_and_velocity(load):
    sim = load(pendulum("continuous", '<limit effort="5" velocity="2"/>'))
    sim.set("j.targetpos", 7)
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(2, abs=0.03)
    sim.advance(4)
    assert (sim.get("j.pos"), sim.get("j.flim")) == pytest.approx((7, 5), abs=1e-3)


def test_the_zero_limits_of_a_cad_export_leave_the_joint_drivable(load):
    sim = load(pendulum("revolute", '<limit lower="0" upper="0" effort="0" velocity="0"/>'))
    sim.set("j.targetpos", 1)
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(1, abs=1e-3)
    assert "zero is taken for no limit: j." in assumed(sim.model)


def test_a_mimic_follows_its_leader_whatever_its_own_limits(load):
    follower = '<limit lower="0" upper="1"/><mimic joint="j" multiplier="-2" offset="0.1"/>'
    sim = load(pendulum(), link("c", inertial()), joint("k", "revolute", "a", "c", follower))
    assert sim.get("k.pos") == pytest.approx(0.1)
    sim.set("j.targetpos", 0.4)
    sim.advance(1)
    assert sim.get("k.pos") == pytest.approx(-0.7, abs=1e-3)


def test_a_planar_joint_moves_across_its_axis_and_a_floating_one_falls(load):
    sim = load(pendulum("planar", '<axis xyz="0 0 1"/>'))
    for axis, value in (("x", 0.3), ("y", -0.2), ("twist", 1)):
        sim.set(f"j/{axis}.targetpos", value)
    sim.advance(1)
    assert (*sim.get("b.trn"), sim.get("b.rot")[3]) == pytest.approx((0.3, -0.2, 0, math.sin(0.5)), abs=1e-3)
    load(pendulum("floating")).advance(0.5)
    assert sim.get("b.vel") == pytest.approx((0, 0, -G / 2))


@pytest.mark.parametrize(("friction", "speed"), [(0, 2 * G / 50), (9, (2 * G - 9) / 50), (20, 0)])
def test_damping_and_friction_act_with_the_drive_off(load, friction, speed):
    sim = load(pendulum("prismatic", f'<axis xyz="0 0 -1"/><dynamics damping="50" friction="{friction}"/>'))
    sim.set("j.spring", 0)
    sim.set("j.damper", 0)
    sim.advance(1)
    assert sim.get("j.vel") == pytest.approx(speed, abs=1e-3)


@pytest.mark.parametrize("text", ["0.5 -1.25 1e3", "0,5 -1,25 1000", "0.5, -1.25, 1000", "\n+.5\t-1.25  1E3 "])
def test_numbers_read_the_same_however_they_are_written(reading, text):
    assert reading(pendulum(inside=f'<origin xyz="{text}"/>')).model.body["r/b"].pose.trn == (0.5, -1.25, 1000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (link("c", inertial("1,250")) + joint("k", "fixed", "a", "c"), "decimals or thousands"),
        (link("c", inertial(-1)) + joint("k", "fixed", "a", "c"), "cannot be negative"),
        (link("c", inertial(origin='xyz="1 2"')) + joint("k", "fixed", "a", "c"), "2 numbers, where 3"),
        (link("c", inertial("nan")) + joint("k", "fixed", "a", "c"), "not finite"),
        (link("b"), "has this name too"),
        (link("stray"), "one root link"),
        (joint("k", "fixed", "a", "bb"), 'Did you mean "b"'),
        (joint("k", "fixed", "a", "b"), "cannot close a loop"),
        (joint("k", "fixed", "c", "c") + link("c"), "ring of joints"),
        (joint("k", "revolut", "a", "c") + link("c"), 'Did you mean "revolute"'),
        (joint("k", "continuous", "a", "c", '<axis xyz="0 0 0"/>') + link("c"), "no direction"),
    ],
)
def test_a_mistake_is_named_with_its_line(error, text, cause):
    problem = error(pendulum() + text)
    assert cause in problem.message
    assert problem.line == 4


def test_a_misspelt_element_is_pointed_out(reading):
    (problem,) = reading(pendulum(inside='<orign xyz="1 0 0"/>')).problems
    assert 'Did you mean "origin"' in problem.message


def test_links_that_overlap_at_the_start_do_not_fight_and_others_still_collide(load):
    def slider(name, x):
        ball = link(name, inertial(), shape('sphere radius="0.1"'))
        return ball + joint(f"to_{name}", "prismatic", "a", name, f'<origin xyz="{x} 0 1"/><limit effort="10"/>')

    sim = load(link("a"), slider("b", 0), slider("c", -0.05), slider("d", 0.5))
    sim.advance(0.5)
    assert (sim.get("to_b.effort"), sim.get("to_c.effort")) == pytest.approx((0, 0), abs=1e-6)
    sim.set("to_d.flim", 2)
    sim.set("to_d.targetpos", -0.45)
    sim.advance(3)
    assert sim.get("d.trn")[0] - sim.get("b.trn")[0] == pytest.approx(0.2, abs=0.003)


@settings(suppress_health_check=list(HealthCheck))
@given(st.tuples(*[st.floats(-1, 1)] * 3), st.tuples(*[st.floats(-3, 3)] * 3))
def test_overlap_agrees_with_a_linear_program(model, xyz, rpy):
    box, place = shape('box size="1 0.6 0.3"'), '<origin xyz="{} {} {}" rpy="{} {} {}"/>'.format(*xyz, *rpy)
    found = model(
        link("a"), link("b", box), link("c", box), joint("j", "fixed", "a", "b"), joint("k", "fixed", "a", "c", place)
    )
    turn, half = Rotation.from_euler("xyz", rpy).as_matrix().T, np.array([0.5, 0.3, 0.15])
    planes = np.vstack([np.eye(3), -np.eye(3), turn, -turn])
    bounds = np.concatenate([half, half, half + turn @ xyz, half - turn @ xyz])
    apart = linprog([0, 0, 0, 1], np.c_[planes, -np.ones(12)], bounds, bounds=(None, None)).fun
    assert 0 < apart < 0.002 or ContactTable(found).collide("r/b", "r/c") == (apart > 0)


@pytest.mark.parametrize("signs", list(itertools.product((1, -1), repeat=3)))
def test_a_scale_for_each_axis_holds_for_collision_too_and_never_turns_a_mesh_inside_out(model, tmp_path, signs):
    trimesh.creation.box(bounds=[(0, 0, 0), (1, 1, 1)]).export(tmp_path / "m.stl")
    scale = np.array(signs) * (2, 3, 4)
    mesh = f'mesh filename="m.stl" scale="{" ".join(map(str, scale))}"'
    found = model(link("a", shape(mesh, "visual"), shape(mesh)))
    drawn, touched = found.bodies[0].shapes
    for key in (drawn.geometry.mesh, *touched.geometry.hulls):
        solid = trimesh.Trimesh(found.meshes[key].vertices, found.meshes[key].faces)
        assert (solid.volume, *solid.center_mass) == pytest.approx((24, *scale / 2))


def test_the_urdfs_colour_overrides_a_meshs_one_colour_but_not_its_several(model, write):
    write("m.mtl", "newmtl red\nKd 1 0 0\nnewmtl green\nKd 0 1 0\n")
    one = "mtllib m.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nusemtl red\nf 1 2 3\n"
    write("one.obj", one)
    write("two.obj", one + "usemtl green\nf 1 4 2\n")
    blue = '<material name="blue"/>'
    visuals = [
        shape(f'mesh filename="{name}.obj"', "visual", more=more)
        for name, more in (("one", ""), ("one", blue), ("two", blue))
    ]
    found = model('<material name="blue"><color rgba="0 0 1 1"/></material>', link("a", *visuals))
    assert [it.appearance.diffuse for it in found.bodies[0].shapes] == [(1, 0, 0), (0, 0, 1), (1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize(("collision", "height"), [('collision concave="yes"', 0.04), ("collision", 0.22)])
def test_a_ball_drops_into_a_free_cup_that_is_split(sim, write, tmp_path, collision, height):
    outline = [(0, 0), (0.1, 0), (0.1, 0.2), (0.08, 0.2), (0.08, 0.02), (0, 0.02)]
    trimesh.creation.revolve(outline, sections=24).export(tmp_path / "cup.stl")
    write("cup.urdf", robot(link("cup", shape('mesh filename="cup.stl"', collision))))
    write("ball.urdf", robot(link("ball", shape('sphere radius="0.02"'))))
    robots = '<robot source="cup.urdf" free="true"/><robot source="ball.urdf" free="true" trn="0.01 0 0.25"/>'
    sim.load(write("s.xml", f'<scene up="z"><ground/>{robots}</scene>'))
    sim.advance(1)
    assert sim.get("ball/ball.trn")[2] == pytest.approx(height, abs=0.005)


def test_a_scene_stands_a_urdf_upright_and_mounts_another_on_its_link(sim, write):
    write("arm.urdf", robot(pendulum(inside='<origin xyz="0 0 2"/>')))
    write("hand.urdf", robot(link("palm")))
    sim.load(
        write("s.xml", '<scene up="y"><robot source="arm.urdf"/><robot source="hand.urdf" mount="arm/b"/></scene>')
    )
    sim.advance(0.2)
    assert sim.get("palm.trn") == pytest.approx((0, 2, 0), abs=1e-6)
    with pytest.raises(linkwork.LinkworkError, match=r's\.xml:1: .*free="true"'):
        sim.free_base("arm")


def test_a_freed_base_falls_and_a_fixed_one_returns(load):
    sim = load(pendulum())
    assert (sim.model.up, sim.model.gravity) == ("z", (0, 0, -G))
    sim.free_base("r")
    sim.advance(0.5)
    assert sim.get("b.vel")[2] == pytest.approx(-G / 2)
    sim.free_base("r", free=False)
    sim.advance(0.5)
    assert sim.get("b.trn") == pytest.approx((0, 0, 0), abs=1e-8)


def test_a_base_that_the_conf_file_frees_can_be_fixed(load, write):
    write("r_conf.xml", '<conf><root path="a" free="true"/></conf>')
    sim = load(pendulum())
    assert sim.model.body["r/a"].dynamical
    sim.free_base("r", free=False)
    sim.advance(0.5)
    assert sim.get("b.trn") == pytest.approx((0, 0, 0), abs=1e-8)
