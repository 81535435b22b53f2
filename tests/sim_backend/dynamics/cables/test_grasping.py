"""Grippers: taking hold, following, flattening, slipping, letting go and handing over."""

import math

import numpy as np
import pytest
from cable_scenes import G, body, cable, fixed, material, through

CORD = material(young="50MPa", poisson=0.3)


def hand(name="hand", x=0, more="", drive='spring="1000" damper="100" flim="10"'):
    """Two pads, 30 mm apart about y = 1, on a wrist that turns about y, on a rail along x."""
    jaws = "".join(
        f'<body name="{jaw}" mass="0.05" inertia="1e-5"><connector name="rail" rot="{-90 * sign}deg@x"/>'
        f'<connector name="pad" trn="0 {2 * sign}mm 0"/></body><attach connector="{jaw}/pad" shape="pad"/>'
        f'<slider name="open_{jaw}" sock="palm/{way}" plug="{jaw}/rail" '
        f'range="0 20mm" pos="15mm" targetpos="15mm" {drive}/>'
        for jaw, sign, way in (("upper", 1, "up"), ("lower", -1, "down"))
    )
    return f"""<namespace name="{name}"><box name="pad" size="20mm 4mm 20mm"/>{body("stand", (x, 1, 0))}
      <body name="cart" inertia="0.01"><connector name="eye" rot="90deg@y"/><connector name="up" rot="-90deg@x"/></body>
      <body name="palm" mass="0.5" inertia="0.001">
        <connector name="grip"/><connector name="up" rot="-90deg@x"/><connector name="down" rot="90deg@x"/></body>
      <slider name="rail" sock="stand/eye" plug="cart/eye" spring="1e4" damper="1e3"/>
      <hinge name="wrist" sock="cart/up" plug="palm/up" spring="100" damper="20"/>{jaws}
      <gripper name="grip" frame="palm/grip" jaw_a="upper" jaw_b="lower" {more}/></namespace>"""


def rope(across=0, tilt=0, half=0.105):
    way = np.array([math.cos(across) * math.cos(tilt), math.sin(tilt), math.sin(across) * math.cos(tilt)])
    return CORD + cable(through([(0, 1, 0) - half * way, (0, 1, 0) + half * way]), radius=0.003, linear_damping=5)


def set_jaws(sim, opening, name="hand", seconds=0.8):
    for jaw in ("upper", "lower"):
        sim.set(f"{name}/open_{jaw}.targetpos", opening)
    sim.advance(seconds)


def angles(sim):
    """Across x and out of the jaws' plane, in degrees."""
    x, y, z = np.diff(sim.get("rod.nodes"), axis=0)[0]
    return math.degrees(math.atan2(z, x)), math.degrees(math.atan2(y, math.hypot(x, z)))


@pytest.mark.parametrize("across", [-60, -25, 0, 30, 60])
def test_a_grasped_rope_keeps_its_angle_follows_the_wrist_and_is_let_go(scene, across):
    sim = scene(hand() + rope(math.radians(across)), gravity=False)
    start = sim.get("rod.points")
    set_jaws(sim, 0)
    assert (sim.get("grip.holding"), sim.get("grip.at")) == pytest.approx((1, 0.105), abs=0.005)
    assert sim.get("rod.points") == pytest.approx(start, abs=1e-5)
    sim.set("wrist.targetpos", math.radians(40))
    sim.advance(1.5)
    assert angles(sim)[0] == pytest.approx(across - 40, abs=0.2)
    turned = sim.get("rod.points")
    set_jaws(sim, 0.015, seconds=0.3)
    assert sim.get("grip.holding") == 0
    assert sim.get("rod.points") == pytest.approx(turned, abs=5e-4)


@pytest.mark.parametrize("tilt", [20, -20])
def test_a_rope_grasped_out_of_the_jaws_plane_is_pressed_flat_without_snapping_or_rolling(scene, tilt):
    sim = scene(hand() + rope(math.radians(30), math.radians(tilt)), gravity=False)
    set_jaws(sim, 0, seconds=0)
    holding, fastest, before = [], 0, sim.get("rod.points")
    for _ in range(360):
        sim.step()
        holding.append(sim.get("grip.holding"))
        fastest, before = max(fastest, 240 * np.abs(sim.get("rod.points") - before).max()), sim.get("rod.points")
    assert angles(sim) == pytest.approx((30, 0), abs=1)
    assert holding == sorted(holding)
    assert holding[-1] == 1
    assert fastest < 1
    w, x, y, z = sim.frame().cables[0].frames[10]
    assert 2 * (x * y + w * z) == pytest.approx(0, abs=0.05)  # Its x, which was laid level, still is.


def test_jaws_that_close_on_nothing_or_stand_open_round_a_rope_do_not_hold(scene):
    sim = scene(hand() + hand("empty", 0.5) + rope())
    set_jaws(sim, 0, "empty")
    assert (sim.get("hand/grip.holding"), sim.get("empty/grip.holding")) == (0, 0)


def test_the_hand_feels_the_load_and_the_frame_shows_the_grip(scene):
    line = CORD + cable(through([(-0.05, 1, 0)]) + fixed("bob"), radius=0.003, linear_damping=5)
    sim = scene(hand() + body("bob", (0.2, 1, 0), 0.2, more='linear_damping="10"') + line, gravity=False)
    set_jaws(sim, 0)
    sim.set("bob.force", (2 * G, 0, 0))
    sim.advance(1.5)
    assert sim.get("rail.effort") == pytest.approx(-2 * G, rel=0.01)
    (grip,) = sim.frame().grips
    assert (grip.cable, grip.slipping) == ("rod", False)
    assert grip.force == pytest.approx((2 * G, 0, 0), abs=0.1)
    assert grip.point == pytest.approx(sim.get("palm.trn"), abs=0.006)


def test_past_its_slip_force_the_rope_slides_through_and_at_last_out(scene):
    line = CORD + cable(through([(-0.1, 1, 0)]) + fixed("post"), radius=0.003, linear_damping=5)
    sim = scene(hand(more='slip_force="8"') + body("post", (0.2, 1, 0)) + line, gravity=False)
    set_jaws(sim, 0)
    at = sim.get("grip.at")
    sim.set("post.vel", (0.05, 0, 0))
    sim.advance(0.5)
    sim.set("post.vel", (0.05, 0, 0))
    middle = sim.get("grip.at")
    sim.advance(1)
    assert at > middle
    assert middle - sim.get("grip.at") == pytest.approx(0.05, rel=0.02)
    assert sim.get("grip.force[0]") == pytest.approx(8, rel=0.01)
    assert sim.get("rod.tension[25]") == pytest.approx(8, rel=0.01)
    sim.advance(1.5)
    assert sim.get("grip.holding") == 0


def test_two_grippers_hold_one_rope_and_pass_it_between_them(scene):
    sim = scene(hand("left", -0.06) + hand("right", 0.06) + rope(), gravity=False)
    set_jaws(sim, 0, "left")
    set_jaws(sim, 0, "right")
    assert sim.get("right/grip.at") - sim.get("left/grip.at") == pytest.approx(0.12, abs=0.006)
    sim.set("right/rail.targetpos", 0.002)
    sim.advance(1)
    assert sim.get("left/grip.force[0]") == pytest.approx(-sim.get("right/grip.force[0]"), rel=0.01)
    assert sim.get("left/grip.force[0]") > 5
    set_jaws(sim, 0.015, "left")
    before = sim.get("rod.points[0]")
    sim.set("right/rail.targetpos", 0.052)
    sim.advance(1)
    assert (sim.get("left/grip.holding"), sim.get("right/grip.holding")) == (0, 1)
    assert sim.get("rod.points[0]") - before == pytest.approx(0.05, abs=5e-4)


def test_jaws_that_shut_fast_and_hard_stop_on_the_rope(scene, trace):
    sim = scene(hand(drive='spring="2e4" damper="200" flim="40"') + rope(0.5), gravity=False)
    set_jaws(sim, 0, seconds=0.6)
    assert trace(sim, "open_upper.pos", 60) == pytest.approx(0.003, abs=2e-4)
    assert sim.get("grip.holding") == 1
    assert angles(sim) == pytest.approx((math.degrees(0.5), 0), abs=1)


def test_a_hold_outlasts_loading_a_robot(scene):
    sim = scene(hand() + rope(), gravity=False)
    set_jaws(sim, 0)
    sim.load("rhex")
    sim.set("hand/wrist.targetpos", 0.5)
    sim.advance(1.5)
    assert angles(sim)[0] == pytest.approx(-math.degrees(0.5), abs=0.3)


def test_an_arm_picks_a_rope_off_a_table_with_the_bundled_gripper(scene, trace):
    poses = {"Joint1": 35, "Joint3": 100, "Joint5": 45}
    arm = "".join(f'<pose joint="{joint}" value="{value}deg"/>' for joint, value in poses.items())
    robots = (
        f'<robot source="lbr3">{arm}</robot><robot name="hand" source="parallel_gripper" mount="lbr3/Segment6/tool"/>'
    )
    probe = scene(robots)
    x, y, z = probe.get("pinch.trn")
    w, a, b, c = probe.get("pinch.rot")
    way = 0.2 * np.array([1 - 2 * (b * b + c * c), 0, 2 * (a * c - w * b)])
    table = (
        f'<box name="top" size="0.5 0.02 0.5"/>{body("table", (x + 0.1, y - 0.02, z))}'
        f'<attach connector="table/eye" shape="top"/>'
    )
    sim = scene(
        robots
        + table
        + CORD
        + cable(through([np.array([x, y - 0.005, z]) + side * way for side in (-1, 1)]), linear_damping=6)
    )
    sim.set("hand/jaw.targetpos", 0)
    sim.advance(0.6)
    at = sim.get("grip.at")
    sim.set("Joint1.targetpos", 0)
    sim.advance(3)
    assert (sim.get("grip.holding"), sim.get("grip.at")) == pytest.approx((1, at))
    assert trace(sim, "grip.force[1]", 20) == pytest.approx(-G * sim.get("rod.mass"), rel=0.01)
    assert sim.get("hand/jaw.pos") == pytest.approx(0.005, abs=3e-4)
    sim.set("hand/jaw.targetpos", 0.02)
    sim.advance(0.3)
    assert sim.get("grip.holding") == 0
