import math

import numpy as np
import pytest

from sim_backend.kinematics.ik_records import IkGoal
from sim_backend.model.pose import axis_angle, multiply
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

LEVER = """
<body name="base" dynamical="false"><connector name="c"/></body>
<body name="rod" mass="1" inertia="0.01" center="0.25 0 0">
  <connector name="c"/><connector name="tip" trn="0.5 0 0"/>
</body>
<hinge name="j" sock="base/c" plug="rod/c" {}/>
"""


def angles(sim):
    return np.array([sim.get(f"{path}.pos") for path in sim.model.axis])


def test_reach_poses_a_stopped_robot_which_then_stays(sim):
    sim.load("lbr3")
    assert "at the goal" in sim.command("reach Segment6 300mm 0.4 0.1")
    assert sim.get("Segment6.trn") == pytest.approx((0.3, 0.4, 0.1), abs=1e-6)
    sim.advance(0.5)
    assert sim.get("Segment6.trn") == pytest.approx((0.3, 0.4, 0.1), abs=1e-3)
    assert "short. The goal is out of reach" in sim.command("reach Segment6 3 0.4 0.1")


def test_drives_follow_a_goal_within_their_speed_limits(scene, trace):
    sim = scene(LEVER.format('spring="5000" damper="100" vrange="-0.5 0.5"'))
    sim.set("tip.goal_trn", (0, 0.5, 0))
    assert sim.get("j.pos") == 0
    targets = trace(sim, "j.targetpos", 900)
    assert np.diff(targets).max() == pytest.approx(0.5 / 240)
    assert sim.get("tip.trn") == pytest.approx((0, 0.5, 0), abs=1e-3)


def test_a_joint_without_a_drive_has_a_servo_until_the_goal_is_dropped(scene):
    sim = scene(LEVER.format(""))
    sim.set("tip.goal_trn", (0.3, 0.4, 0))
    sim.advance(1)
    assert sim.get("tip.trn") == pytest.approx((0.3, 0.4, 0), abs=2e-3)
    sim.command("drop tip")
    assert sim.get("j.spring") == 0


def test_a_full_pose_is_followed_from_a_singular_start(sim):
    sim.load("lbr3")
    rot = axis_angle((0, 0, 1), -2.5)
    sim.set("Segment6.goal_trn", (0.3, 0.3, 0.1))
    sim.set("Segment6.goal_rot", rot)
    sim.advance(4)
    assert sim.get("Segment6.trn") == pytest.approx((0.3, 0.3, 0.1), abs=1e-3)
    assert abs(sim.get("Segment6.rot") @ rot) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize(("robot", "end"), [("delta", "platform/tool"), ("fourbar", "coupler")])
def test_a_running_loop_follows_by_its_own_drives(sim, robot, end):
    sim.load(robot)
    driven = next(path for path, axis in sim.model.axis.items() if axis.spring or axis.damper)
    sim.set(f"{driven}.pos", sim.get(f"{driven}.pos") + 0.6)
    goal = sim.get(f"{end}.trn")
    sim.reset()
    sim.set(f"{end}.goal_trn", goal)
    sim.advance(1.5)
    assert sim.get(f"{end}.trn") == pytest.approx(goal, abs=2e-3)
    assert set(sim.subsystem(Holds).by_axis) <= {driven}


def test_keys_move_and_turn_a_goal_at_the_conf_files_rates(sim):
    sim.load("snake")
    place, rot = sim.get("tip.trn"), tuple(sim.get("tip.rot"))
    for key in ("down", "a"):
        sim.set(f"key.{key}", 1)
    sim.advance(0.5)
    for key in ("down", "a"):
        sim.set(f"key.{key}", 0)
    sim.advance(0.7)
    assert sim.get("tip.trn") - place == pytest.approx((0, -0.2, 0), abs=2e-3)
    assert sim.get("tip.rot") == pytest.approx(multiply(axis_angle((0, 0, 1), math.radians(30)), rot), abs=2e-3)


def test_a_steered_goal_does_not_run_away_past_the_reach(sim):
    sim.load("crane")
    sim.set("key.right", 1)
    sim.advance(4)
    assert math.dist(sim.get("tip.goal_trn"), sim.get("tip.trn")) < 0.1


def test_a_later_command_to_a_joint_ends_the_goal(sim):
    sim.load("crane")
    sim.command("reach tip 0.6 1 0")
    sim.set("column_0.targetpos", 1)
    sim.advance(1)
    assert sim.get("column_0.pos") == pytest.approx(1, abs=1e-3)
    assert sim.get("tip.goal_trn") == pytest.approx(sim.get("tip.trn"))


def test_two_robots_follow_goals_of_their_own_and_outlast_an_unload(sim):
    sim.load("crane")
    sim.load("crane", name="other")
    sim.load("lbr3")
    goals = {name: sim.get(f"{name}/tip.trn") + shift for name, shift in (("crane", 0.1), ("other", -0.1))}
    for name, goal in goals.items():
        sim.set(f"{name}/tip.goal_trn", goal)
    sim.command("reach Segment6 0.2 0.5 0")
    sim.unload("lbr3")
    sim.advance(1.5)
    for name, goal in goals.items():
        assert sim.get(f"{name}/tip.trn") == pytest.approx(goal, abs=1e-3)


def test_a_drag_over_the_singular_axis_and_out_of_reach_never_jumps(sim):
    sim.load("lbr3")
    sim.subsystem(InverseKinematics).reach("Segment6", IkGoal((0.1, 0.6, 0.0)))
    line = [(x, 0.6, 0.0) for x in np.arange(0.1, -0.6, -0.001)]
    for place in line + line[::-1]:
        before = angles(sim)
        solution = sim.subsystem(InverseKinematics).reach("Segment6", IkGoal(place), dragged=True)
        assert np.abs(angles(sim) - before).max() < math.radians(2)
    assert solution.reached


def test_a_running_robot_keeps_its_balance_on_the_way(sim):
    sim.load("snake")
    support = ((-0.6, -0.1), (0.1, 0.1))
    sim.command("run")
    sim.subsystem(InverseKinematics).reach("tip", IkGoal((1.2, 0.5, 0.5), None, support))
    for _ in range(120):
        sim.step(5)
        x, _, z = sim.get("snake.com")
        assert x < 0.11
        assert z < 0.11
    assert "centre of mass" in sim.frame().ends[0].reason


def test_a_frame_gives_the_ellipsoid_the_limits_and_what_collides(sim, write):
    sim.load(write("arm.txt", "2\na 0.7 1\nR 0 0 1 0 1 0 0\nb 0.4 1\nT 0 1 0 0 0 0 0"))
    sim.subsystem(InverseKinematics).watch("tip")
    (state,) = sim.frame().ends
    assert np.abs(state.ellipsoid) == pytest.approx(np.diag([1.1, 1, 0]))
    assert [axis.at_limit for axis in state.axes] == [True, False]
    sim.load("lbr3", alone=True)
    sim.command("reach Segment6 0.3 0.4 0")
    assert sim.frame().colliding == ()
    sim.command("reach Segment6 0.3 -0.03 0")
    assert "lbr3/Segment6" in sim.frame().colliding


@pytest.mark.parametrize("running", [False, True])
def test_reach_keeps_the_orientation_that_the_goal_has(sim, running):
    sim.load("lbr3")
    rot = axis_angle((0, 0, 1), -2.5)
    sim.set("Segment6.goal_rot", rot)
    sim.command("run" if running else "stop")
    sim.command("reach Segment6 0.3 0.3 0.1")
    sim.advance(4)
    assert sim.get("Segment6.trn") == pytest.approx((0.3, 0.3, 0.1), abs=1e-3)
    assert abs(sim.get("Segment6.rot") @ rot) == pytest.approx(1, abs=1e-6)
