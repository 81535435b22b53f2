import math

import numpy as np
import pytest
import trimesh

import linkwork

G = 9.80665
H = 1 / 240


def solid(name, shape, place="", material="", body=""):
    return f"""<body name="{name}" auto_mass="true" {place} {body}><connector name="c"/>
      <{shape} name="s"/><pmat name="p" density="800" {material}/><attach connector="c" shape="s" pmat="p"/></body>"""


BRICK = 'box size="0.2 0.05 0.1"'


def test_a_thrown_body_follows_a_parabola_with_no_drag_and_no_speed_limit(scene):
    sim = scene('<body name="b" vel="300 4 0" center="0.1 0.2 0"/>')
    sim.advance(1)
    assert sim.get("b.vel") == pytest.approx([300, 4 - G, 0], abs=1e-9)
    assert sim.get("b.trn") == pytest.approx([300, 4 - G / 2, 0], abs=1e-9)


def test_a_torque_turns_a_body_by_the_inverse_of_its_full_inertia(scene):
    inertia = np.array([[2.0, 0.3, -0.2], [0.3, 3.0, 0.4], [-0.2, 0.4, 2.5]])
    sim = scene(f'<body name="b" inertia="{" ".join(map(str, inertia.flat))}"/>', gravity=False)
    sim.set("b.torque", [0.3, -0.7, 0.2])
    sim.step()
    assert sim.get("b.angvel") == pytest.approx(
        np.linalg.solve(inertia, [0.3, -0.7, 0.2]) * H, rel=1e-5
    )  # It turns a little.


def test_a_force_acts_at_the_centre_of_mass_in_the_world_frame_until_changed(scene):
    sim = scene('<body name="b" mass="4" center="0.3 0.1 0" rot="70deg@y" trn="1 2 3"/>', gravity=False)
    sim.set("b.force", [2, 0, -6])
    sim.advance(1)
    sim.set("b.force", [0, 0, 0])
    sim.advance(1)
    assert sim.get("b.vel") == pytest.approx([0.5, 0, -1.5], abs=1e-9)
    assert sim.get("b.angvel") == pytest.approx([0, 0, 0], abs=1e-9)


def test_damping_is_a_rate_of_decay(scene):
    sim = scene('<body name="b" mass="3" vel="2 0 0" angvel="0 5 0" linear_damping="0.7" angular_damping="2"/>', False)
    sim.advance(1)
    assert sim.get("b.vel[0]") == pytest.approx(2 * math.exp(-0.7), rel=1e-6)
    assert sim.get("b.angvel[1]") == pytest.approx(5 * math.exp(-2), rel=1e-6)


@pytest.mark.parametrize(
    ("shape", "turn", "height"),
    [
        (BRICK, "", 0.025),
        ('sphere radius="0.07"', "", 0.07),
        ('cylinder radius="0.05" height="0.08"', 'rot="90deg@x"', 0.04),
        ('cylinder radius="0.05" height="0.2"', "", 0.05),
        ('capsule radius="0.03" height="0.2"', "", 0.03),
        ('mesh filename="brick.stl"', "", 0.025),
    ],
)
def test_each_shape_comes_to_rest_on_its_surface(scene, tmp_path, shape, turn, height):
    trimesh.creation.box([0.2, 0.05, 0.1]).export(tmp_path / "brick.stl")
    sim = scene("<ground/>" + solid("b", shape, f'trn="0 {height + 0.01} 0" {turn}'))
    sim.advance(2)
    assert sim.get("b.trn[1]") == pytest.approx(height, abs=2e-4)
    assert np.abs(sim.get("b.trn")[[0, 2]]).max() < 2e-3
    assert np.abs(sim.get("b.vel")).max() < 1e-3


def slope(degrees, floor, brick):
    angle = math.radians(degrees)
    return f"""<gravity accel="{G * math.sin(angle)} {-G * math.cos(angle)} 0"/>
      <pmat name="floor" {floor}/><ground pmat="floor"/>{solid("b", BRICK, 'trn="0 0.025 0"', brick)}"""


def friction(static, dynamic):
    return f'static_friction="{static}" dynamic_friction="{dynamic}"'


@pytest.mark.parametrize("degrees", [20, 23.5, 35])
def test_two_frictions_combine_as_their_geometric_mean(scene, degrees):
    sim = scene(slope(degrees, friction(0.8, 0.8), friction(0.2, 0.2)))
    sim.advance(1)
    angle = math.radians(degrees)
    assert sim.get("b.vel[0]") == pytest.approx(max(0, G * (math.sin(angle) - 0.4 * math.cos(angle))), abs=0.02)


def test_static_friction_holds_a_brick_that_dynamic_friction_would_not_stop(scene):
    sim = scene(slope(20, friction(0.6, 0.2), friction(0.6, 0.2)))
    sim.advance(1)
    assert sim.get("b.trn[0]") == pytest.approx(0, abs=1e-3)
    sim.set("b.vel", [0.5, 0, 0])
    sim.advance(0.1)
    speed, angle = sim.get("b.vel[0]"), math.radians(20)
    sim.advance(1)
    assert sim.get("b.vel[0]") - speed == pytest.approx(G * (math.sin(angle) - 0.2 * math.cos(angle)), rel=0.01)


@pytest.mark.parametrize("drop", [0.3, 0.5, 1.1])
def test_a_ball_rebounds_to_the_square_of_its_restitution(scene, trace, drop):
    ball = solid("b", 'sphere radius="0.05"', f'trn="0 {drop + 0.05} 0"', 'cor="0.7"')
    sim = scene(f'<pmat name="floor" cor="0.7"/><ground pmat="floor"/>{ball}')
    sim.advance(math.sqrt(2 * drop / G) + 0.05)
    assert math.sqrt((trace(sim, "b.trn[1]", 120).max() - 0.05) / drop) == pytest.approx(0.7, abs=0.035)


def test_a_brick_pressed_hard_onto_the_ground_lies_still(scene, trace):
    sim = scene("<ground/>" + solid("b", BRICK, 'trn="0 0.025 0"'))
    sim.set("b.force", [0, -500, 0])
    sim.advance(1)
    assert np.abs(trace(sim, "b.vel[1]", 100)).max() < 1e-3


def test_rolling_friction_stops_a_ball(scene):
    sim = scene(
        "<ground/>"
        + solid("b", 'sphere radius="0.05"', 'trn="0 0.05 0" vel="1 0 0" angvel="0 0 -20"', 'rolling_friction="0.002"')
    )
    sim.advance(1)
    assert sim.get("b.vel[0]") == pytest.approx(1 - 5 / 7 * G * 0.002 / 0.05, rel=0.03)


def test_a_soft_surface_gives_by_weight_over_spring(scene):
    sim = scene("<ground/>" + solid("b", 'sphere radius="0.1"', 'trn="0 0.1 0"', 'spring="4000" damper="200"'))
    sim.advance(2)
    assert 0.1 - sim.get("b.trn[1]") == pytest.approx(sim.get("b.mass") * G / 4000, rel=0.02)


def test_a_body_that_forces_do_not_move_keeps_its_velocity_and_carries_its_load(scene):
    belt = solid("belt", 'box size="2 0.1 1"', 'vel="0.3 0 0" dynamical="false"')
    sim = scene(belt + solid("b", BRICK, 'trn="0 0.075 0"'))
    sim.advance(2)
    assert sim.get("belt.trn") == pytest.approx([0.6, 0, 0])
    assert sim.get("b.vel") == pytest.approx([0.3, 0, 0], abs=1e-3)


BALL = 'sphere radius="0.1"'
PAIR = solid("a", BALL, 'vel="1 0 0"') + solid("b", BALL, 'trn="0.5 0 0"')


def group(enable, *bodies):
    return f'<contact_group enable="{enable}">' + "".join(f'<link path="{b}"/>' for b in bodies) + "</contact_group>"


@pytest.mark.parametrize(
    ("rules", "collide"),
    [
        ("", True),
        (group("false", "a", "b"), False),
        ('<contact_group all_bodies="true" enable="false"/>', False),
        ('<contact_group all_bodies="true" enable="false"/>' + group("true", "a", "b"), True),
        (group("true", "a", "b") + '<contact_group all_bodies="true" enable="false"/>', False),
        (group("false", "a", "b") + group("false", "b", "c", "d"), False),
        (group("false", "a", "c") + group("false", "b", "c"), True),
    ],
)
def test_the_last_contact_group_that_holds_both_bodies_decides(scene, rules, collide):
    sim = scene(PAIR + solid("c", BALL, 'trn="0 3 0"') + solid("d", BALL, 'trn="0 5 0"') + rules, gravity=False)
    sim.advance(1)
    assert (sim.get("b.vel[0]") > 0.4) == collide


@pytest.mark.parametrize(("collide", "end"), [("false", -0.5), ("true", 0.2)])
@pytest.mark.parametrize("base", ['dynamical="false"', ""])
def test_bodies_that_share_a_joint_collide_only_if_it_says_so(scene, collide, end, base):
    joint = f"""<joint6 name="j" sock="a/c" plug="b/c" collide="{collide}">
      <axis name="x" pos="0.5" spring="20" damper="20" targetpos="-0.5"/></joint6>"""
    sim = scene(solid("a", BALL, base) + solid("b", BALL) + joint, gravity=False)
    sim.advance(10)
    assert sim.get("j.pos") == pytest.approx(end, abs=2e-3)


def test_a_body_of_many_shapes_and_materials_collides_with_them_all_but_not_with_itself(scene):
    sim = scene("""<ground/><sphere name="s" radius="0.05"/>
      <body name="b" trn="0 0.5 0" inertia="0.1">
        <for var="i" begin="0" end="40">
          <connector name="c$i" trn="0.3*cos($i) -0.1*(($i-1)/38)^400 0.3*sin($i)"/>
          <attach connector="c$i" shape="s"/>
        </for>
      </body>""")
    sim.advance(3)
    assert min(sim.get(f"b/c{i}.trn[1]") for i in range(40)) == pytest.approx(0.05, abs=1e-3)
    assert np.abs(sim.get("b.vel")).max() < 1e-2


def test_a_ball_rolls_to_the_bottom_of_concave_ground(scene, tmp_path):
    corners = [[-1, 0.5, -1], [-1, 0.5, 1], [0, 0, -1], [0, 0, 1], [1, 0.5, -1], [1, 0.5, 1]]
    trimesh.Trimesh(corners, [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]).export(tmp_path / "trough.obj")
    sim = scene(f"""<body name="trough" dynamical="false"><connector name="c"/></body>
      <mesh name="m" filename="trough.obj" convex="false"/><attach connector="trough/c" shape="m"/>
      {solid("b", BALL, 'trn="0.5 0.5 0.3" linear_damping="1"')}""")
    sim.advance(8)
    assert sim.get("b.trn")[:2] == pytest.approx([0, 0.1 * math.hypot(1, 0.5)], abs=3e-3)


def test_a_state_that_stops_being_finite_stops_the_run_and_names_the_body(scene):
    sim = scene('<body name="calm"/>\n<body name="wild" mass="1e-9"/>')
    sim.set("wild.force", [1e308, 0, 0])
    for _ in range(2):
        with pytest.raises(linkwork.LinkworkError, match=r'scene\.xml:2: The state of "wild" is no longer finite'):
            sim.advance(10)
    assert sim.time < 1
    sim.reset()
    sim.advance(1)
    assert sim.get("wild.vel[1]") == pytest.approx(-G)
