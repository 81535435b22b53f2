import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import linkwork

G = 9.80665
AXES = ["x", "y", "z", "swing1", "swing2", "twist"]
POST = '<body name="post" dynamical="false"><connector name="c"/></body>'
BLOCK = '<body name="b" mass="2" inertia="0.3 0.4 0.5"><connector name="c"/></body>'
BOB = """<body name="b" mass="2" center="0.3 0 0" inertia="0.001">
  <connector name="c"/><connector name="tip" trn="0.3 0 0"/></body>"""


def rotation(sim, signal):
    return Rotation.from_quat(np.roll(sim.get(signal), -1))


def six(sim, body):
    return np.concatenate([sim.get(f"{body}.trn"), rotation(sim, f"{body}.rot").as_rotvec()])


def shove(sim):
    sim.set("b.force", [1.0, 1.2, 1.4])
    sim.set("b.torque", [0.2, 0.3, 0.4])
    sim.advance(0.5)


@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize(("sock", "plug", "sign"), [("post", "b", 1), ("b", "post", -1)])
def test_only_the_free_axis_moves(scene, axis, sock, plug, sign):
    sim = scene(f'{POST}{BLOCK}<joint6 name="j" sock="{sock}/c" plug="{plug}/c"><axis name="{axis}"/></joint6>', False)
    shove(sim)
    expected = np.zeros(6)
    index = AXES.index(axis)
    expected[index] = [1 / 2, 1.2 / 2, 1.4 / 2, 0.2 / 0.3, 0.3 / 0.4, 0.4 / 0.5][index] * 0.5**2 / 2
    assert six(sim, "b") == pytest.approx(expected, abs=1e-6)
    assert sim.get("j.pos") == pytest.approx(sign * expected[index], abs=1e-6)


@pytest.mark.parametrize(
    ("kind", "free"),
    [
        ("fixjoint", "000000"),
        ("balljoint", "000111"),
        ("freejoint", "111111"),
        ("point_to_point", "000111"),
        ("point_to_line", "001111"),
        ("point_to_plane", "110111"),
        ("line_to_line", "001001"),
        ("plane_to_plane", "110001"),
    ],
)
def test_each_spelling_leaves_its_own_axes_free(scene, kind, free):
    sim = scene(f'{POST}{BLOCK}<{kind} name="j" sock="post/c" plug="b/c"/>', gravity=False)
    shove(sim)
    assert "".join(str(int(abs(value) > 1e-7)) for value in six(sim, "b")) == free


def test_a_universal_joint_never_twists(scene):
    sim = scene(f'{POST}{BLOCK}<universaljoint name="j" sock="post/c" plug="b/c"/>', gravity=False)
    shove(sim)
    swing1, swing2, twist = rotation(sim, "b.rot").as_euler("XYZ")
    assert (sim.get("j/swing1.pos"), sim.get("j/swing2.pos"), twist) == pytest.approx((swing1, swing2, 0), abs=1e-9)
    assert min(swing1, swing2) > 0.05


@pytest.mark.parametrize(("sock", "plug"), [("post", "b"), ("b", "post")])
def test_six_driven_axes_move_along_the_socket_and_then_about_the_moving_axes(scene, sock, plug):
    targets = [0.1, -0.2, 0.3, 0.5, -0.7, 2.0]
    axes = "".join(
        f'<axis name="{a}" spring="400" damper="60" targetpos="{t}"/>' for a, t in zip(AXES, targets, strict=True)
    )
    sim = scene(f'{POST}{BLOCK}<joint6 name="j" sock="{sock}/c" plug="{plug}/c">{axes}</joint6>', gravity=False)
    sim.advance(4)
    back = rotation(sim, f"{sock}.rot").inv()
    assert back.apply(sim.get(f"{plug}.trn") - sim.get(f"{sock}.trn")) == pytest.approx(targets[:3], abs=1e-4)
    assert (back * rotation(sim, f"{plug}.rot")).as_euler("XYZ") == pytest.approx(targets[3:], abs=1e-4)


def test_a_spring_joint_stretches_by_weight_over_spring(scene):
    sim = scene(f'{POST}{BLOCK}<spring name="j" sock="post/c" plug="b/c" spring="300" damper="40"/>')
    sim.advance(3)
    assert sim.get("b.trn") == pytest.approx([0, -2 * G / 300, 0], abs=1e-5)


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**6), st.sampled_from([(30, 8), (500000, 50000)]), st.booleans())
def test_a_ball_drive_reaches_any_orientation(scene, seed, gains, turned_round):
    ends = 'sock="b/c" plug="post/c"' if turned_round else 'sock="post/c" plug="b/c"'
    sim = scene(f'{POST}{BLOCK}<balljoint name="j" {ends} spring="{gains[0]}" damper="{gains[1]}"/>', gravity=False)
    target = Rotation.random(random_state=seed) if seed else Rotation.from_euler("y", 90, degrees=True)
    sim.set("j.targetpos", np.roll(target.as_quat(), 1))
    sim.advance(3.5)
    assert (rotation(sim, "j.pos") * target.inv()).magnitude() < 1e-3
    assert (rotation(sim, "b.rot") * (target if turned_round else target.inv())).magnitude() < 1e-3


def test_a_ball_drive_takes_the_straight_way_to_a_far_target(scene):
    sim = scene(f'{POST}{BLOCK}<balljoint name="j" sock="post/c" plug="b/c" spring="2000" damper="1000"/>', False)
    axis = np.array([1, 2, -0.5]) / np.linalg.norm([1, 2, -0.5])
    sim.set("j.targetpos", [math.cos(1.5), *(math.sin(1.5) * axis)])
    sim.advance(0.5)
    assert rotation(sim, "j.pos").as_rotvec() == pytest.approx(3 * (1 - math.exp(-1)) * axis, abs=0.02)


def test_a_ball_spring_is_linear_in_the_angle_however_large(scene):
    sim = scene(f'{POST}{BLOCK}<balljoint name="j" sock="post/c" plug="b/c" spring="5" damper="5"/>', gravity=False)
    torque = np.array([3.0, 9.0, -4.0])
    sim.set("b.torque", torque)
    sim.advance(16)
    assert rotation(sim, "j.pos").as_rotvec() == pytest.approx(torque / 5, abs=2e-3)
    assert sim.get("j.effort") == pytest.approx(-torque, abs=0.01)


def ball_chain(count, gains):
    return '<body name="b0" dynamical="false"><connector name="out"/></body>' + "".join(
        f"""<body name="b{i + 1}" center="0.1 0 0" inertia="0.0005 0.003 0.003">
              <connector name="in"/><connector name="out" trn="0.2 0 0"/></body>
            <balljoint name="j{i}" sock="b{i}/out" plug="b{i + 1}/in" {gains}/>"""
        for i in range(count)
    )


@pytest.mark.parametrize(("spring", "damper"), [(300, 10), (2000, 20), (500000, 100), (500000, 100000)])
@pytest.mark.parametrize("count", [3, 8])
def test_a_chain_of_driven_balls_follows_its_targets_and_then_sags_by_its_load(scene, count, spring, damper):
    sim = scene(ball_chain(count, f'spring="{spring}" damper="{damper}"'))
    targets = Rotation.from_rotvec(np.random.default_rng(count).uniform(-1, 1, (count, 3)))
    for share in np.linspace(0, 1, 120):
        for i, target in enumerate(targets):
            sim.set(f"j{i}.targetpos", np.roll((target**share).as_quat(), 1))
        sim.step(2)
    sim.advance(8)
    for i, target in enumerate(targets):
        centres = np.array([(sim.get(f"b{k}/in.trn") + sim.get(f"b{k}/out.trn")) / 2 for k in range(i + 1, count + 1)])
        load = np.linalg.norm(np.cross(centres - sim.get(f"b{i + 1}/in.trn"), [0, -G, 0]).sum(axis=0))
        assert (rotation(sim, f"j{i}.pos") * target.inv()).magnitude() == pytest.approx(
            load / spring, rel=0.03, abs=2e-6
        )


def test_a_conical_pendulum_on_a_free_ball_keeps_its_height(scene, trace):
    speed = math.sqrt(G / (0.3 * math.sin(0.5)))
    sim = scene(f'{POST}{BOB}<balljoint name="j" sock="post/c" plug="b/c" pos="-0.5@z"/>')
    sim.set("j.vel", [0, speed, 0])
    assert np.abs(trace(sim, "b/tip.trn[1]", 480) + 0.3 * math.sin(0.5)).max() < 0.015


@pytest.mark.parametrize(
    "joint", ["fixjoint", 'hinge spring="1e4" damper="1e3"', 'balljoint spring="1e4" damper="1e3"']
)
@pytest.mark.parametrize(("sock", "plug", "sign"), [("post", "b", 1), ("b", "post", -1)])
def test_a_joint_reports_the_force_and_torque_that_hold_up_its_load(scene, joint, sock, plug, sign):
    sim = scene(f'{POST}{BOB}<{joint} name="j" sock="{sock}/c" plug="{plug}/c"/>')
    sim.set("b.force", [0, 0, 5])
    sim.advance(2)
    assert sim.get("j.force") == pytest.approx(sign * np.array([0, 2 * G, -5]), abs=0.01)
    assert sim.get("j.torque") == pytest.approx(sign * np.array([0, 1.5, 0.6 * G]), abs=0.01)


def test_a_swinging_pendulum_pulls_with_three_times_its_weight_at_the_bottom(scene, trace):
    sim = scene(f'{POST}{BOB}<hinge name="j" sock="post/c" plug="b/c"/>')
    assert trace(sim, "j.force[1]", 120).max() == pytest.approx(3 * 2 * G, rel=0.015)


def test_a_reaction_takes_in_the_contacts_beyond_it(scene):
    foot = '<sphere name="s" radius="0.05"/><connector name="end" trn="0.9 0 0"/><attach connector="end" shape="s"/>'
    sim = scene(f"""<ground/><pmat name="ice" static_friction="0" dynamic_friction="0"/>
      {POST.replace("dynamical", 'trn="0 0.05 0" dynamical')}
      <attr pmat="ice"/>{BOB.replace("</body>", foot + "</body>")}<hinge name="j" sock="post/c" plug="b/c"/>""")
    sim.advance(1)
    assert sim.get("j.force") == pytest.approx([0, 2 * G * 2 / 3, 0], abs=0.02)


def test_a_joint_that_closes_a_loop_reports_its_share_of_the_load(scene):
    sim = scene("""<body name="post" dynamical="false"><connector name="a"/><connector name="b" trn="1 0 0"/></body>
      <body name="beam" mass="4" center="0.25 0 0" inertia="0.1 0.2 0.3">
        <connector name="a"/><connector name="b" trn="1 0 0"/></body>
      <hinge name="left" sock="post/a" plug="beam/a"/>
      <joint6 name="right" sock="post/b" plug="beam/b"><axis name="x"/><axis name="z"/>
        <axis name="swing1"/><axis name="swing2"/><axis name="twist"/></joint6>""")
    sim.advance(1)
    assert sim.get("left.force") == pytest.approx([0, 3 * G, 0], abs=0.05)
    assert sim.get("right.force") == pytest.approx([0, G, 0], abs=0.05)
    assert np.abs([sim.get("left.torque"), sim.get("right.torque")]).max() < 0.05


@pytest.mark.parametrize(("share", "broken"), [(0.9, 0), (1.1, 1)])
@pytest.mark.parametrize(("limit", "load"), [("break_force", "force"), ("break_torque", "torque")])
def test_a_joint_holds_below_its_break_limit_and_lets_go_above_it(scene, share, broken, limit, load):
    sim = scene(f'{POST}{BLOCK}<joint6 name="j" sock="post/c" plug="b/c" {limit}="50"/>', gravity=False)
    sim.set(f"b.{load}", np.array([0.6, 0, 0.8]) * 50 * share)
    sim.advance(0.1)
    assert sim.get("j.broken") == broken
    assert (np.abs(six(sim, "b")).max() > 0.01) == broken
    assert len(sim.events) == broken


def test_a_broken_joint_stays_broken_until_a_reset(scene):
    sim = scene(f'{POST}{BLOCK}<joint6 name="j" sock="post/c" plug="b/c" break_force="10"/>')
    sim.advance(0.1)
    with pytest.raises(linkwork.LinkworkError, match="broken"):
        sim.set("j.enabled", 1)
    sim.reset()
    assert (sim.get("j.broken"), sim.get("j.enabled")) == (0, 1)


def test_a_disabled_joint_lets_its_body_fly_on_and_takes_hold_again_without_a_jolt(scene):
    sim = scene(f'{POST}{BOB}<hinge name="j" sock="post/c" plug="b/c" vel="2"/>', gravity=False)
    sim.set("j.enabled", 0)
    sim.advance(0.5)
    assert sim.get("b/tip.trn") == pytest.approx([0.3, 0.3, 0], abs=1e-6)
    assert sim.get("j.pos") == pytest.approx(1, abs=1e-4)
    assert sim.get("j.gap") == pytest.approx(np.linalg.norm(sim.get("b.trn")))
    sim.set("j.enabled", 1)
    sim.advance(0.5)
    assert (sim.get("j.gap"), sim.get("j.pos")) == pytest.approx((0, 2), abs=1e-4)


def test_a_distance_joint_is_a_pendulum_of_that_length(scene, trace):
    start = 0.5 * np.array([math.sin(0.1), -math.cos(0.1)])
    bob = BLOCK.replace("mass", f'trn="{start[0]} {start[1]} 0" mass')
    sim = scene(f'{POST}{bob}<distance name="j" sock="post/c" plug="b/c" distance="0.5"/>')
    places = trace(sim, "b.trn", 720)
    assert np.linalg.norm(places, axis=1) == pytest.approx(0.5, abs=2e-4)
    crossings = np.flatnonzero(np.diff(np.sign(places[:, 0])))
    assert np.diff(crossings).mean() / 240 == pytest.approx(math.pi * math.sqrt(0.5 / G), rel=0.01)


def test_a_distance_range_is_a_rope_that_lets_its_load_fall_until_taut(scene, trace):
    sim = scene(f'{POST}{BLOCK}<distance name="j" sock="post/c" plug="b/c" range="0 0.8"/>')
    heights = trace(sim, "b.trn[1]", 240)
    assert heights[71] == pytest.approx(-G * 0.3**2 / 2, abs=1e-4)
    assert heights[110:] == pytest.approx(-0.8, abs=2e-3)
    assert sim.get("j.force") == pytest.approx([0, 2 * G, 0], abs=0.05)


def test_a_body_that_starts_beyond_its_distance_is_drawn_in_at_load(scene):
    far = BLOCK.replace("mass", 'trn="0 -3 0" mass')
    sim = scene(f'{POST}{far}<distance name="j" sock="post/c" plug="b/c" distance="0.5"/>')
    sim.step()
    assert sim.get("b.trn") == pytest.approx([0, -0.5, 0], abs=1e-4)


@pytest.mark.parametrize("heading", [0.0, 0.7, 2.0])
def test_a_cone_limit_is_round(scene, heading):
    joints = '<balljoint name="j" sock="post/c" plug="b/c"/><conic_limit sock="post/c" plug="b/c" angle="35deg"/>'
    sim = scene(POST + BLOCK.replace("0.3 0.4 0.5", "0.3") + joints, gravity=False)
    sim.set("b.torque", [math.cos(heading), math.sin(heading), 0])
    tilts = []
    for _ in range(240):
        sim.step()
        tilts.append(math.degrees(math.acos(rotation(sim, "b.rot").apply([0, 0, 1])[2])))
    assert (max(tilts), tilts[-1]) == pytest.approx((35, 35), abs=0.2)


GEARED = """<body name="post" dynamical="false"><connector name="c"/></body>
  <body name="other" dynamical="false" trn="1 0 0"><connector name="c"/></body>
  <body name="a" inertia="0.2"><connector name="c"/></body><body name="b" inertia="0.05"><connector name="c"/></body>
  <hinge name="up" sock="post/c" plug="a/c"/><hinge name="down" sock="{}/c" plug="b/c"/>
  <gear up="up" down="down" ratio="{}" offset="0.3" type="{}"/>"""


@pytest.mark.parametrize("ratio", [1, 3, -0.5])
@pytest.mark.parametrize(("frame", "kind", "offset"), [("post", "pos", 0.3), ("other", "pos", 0.3), ("post", "vel", 0)])
def test_a_gear_acts_both_ways_and_reflects_inertia(scene, ratio, frame, kind, offset):
    sim = scene(GEARED.format(frame, ratio, kind), gravity=False)
    sim.set("b.torque", [0, 0, 0.4])
    sim.advance(2)
    assert sim.get("up.vel") == pytest.approx(2 * 0.4 * ratio / (0.2 + 0.05 * ratio**2), rel=1e-4)
    assert sim.get("down.pos") == pytest.approx(ratio * sim.get("up.pos") + offset, abs=1e-5)


def test_writing_a_position_places_what_is_geared_to_it(scene):
    sim = scene(GEARED.format("post", 2, "pos"))
    sim.set("down.pos", 7.3)
    assert (sim.get("up.pos"), sim.get("up.targetpos"), sim.get("down.targetpos")) == pytest.approx((3.5, 3.5, 7.3))
    assert rotation(sim, "a.rot").as_rotvec() == pytest.approx([0, 0, 3.5 - math.tau])


def hinge_chain(count):
    return '<body name="b0" dynamical="false"><connector name="out"/></body>' + "".join(
        f"""<body name="b{i + 1}" center="0 -0.05 0" inertia="0.001"><connector name="in"/>
            <connector name="out" trn="0 -0.1 0"/></body>
            <hinge name="j{i}" sock="b{i}/out" plug="b{i + 1}/in" pos="{(i + 1) * 1e-5}"/>"""
        for i in range(count)
    )


def test_a_long_chain_reads_right_to_its_last_joint(scene):
    sim = scene(hinge_chain(300), gravity=False)
    sim.step()
    assert [sim.get(f"j{i}.pos") for i in range(300)] == pytest.approx([(i + 1) * 1e-5 for i in range(300)])
    sim = scene(ball_chain(100, ""), gravity=False)
    sim.set("j99.pos", [0.6, 0.8, 0, 0])
    sim.step()
    assert sim.get("j99.pos") == pytest.approx([0.6, 0.8, 0, 0])


def test_any_number_of_separate_pendulums_may_hang_from_one_fixed_body(scene):
    sim = scene(f"""{POST}<for var="i" begin="0" end="200">{BOB.replace('"b"', '"b$i"')}
      <hinge name="j$i" sock="post/c" plug="b$i/c"/></for>""")
    sim.advance(0.1)
    assert sim.get("j199.pos") == sim.get("j0.pos") < -0.1


def test_a_body_that_is_welded_between_two_that_move_apart_gets_a_notice(scene):
    sim = scene("""<body name="a" dynamical="false"><connector name="c"/></body>
        <body name="b" dynamical="false" vel="0.1 0 0"><connector name="c"/></body>
        <body name="link"><connector name="c"/></body>
        <fixjoint sock="a/c" plug="link/c"/><fixjoint sock="b/c" plug="link/c"/>""")
    sim.advance(0.3)
    assert [(it.kind, it.bodies) for it in sim.notices] == [("jam", ("link",))]
