import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import linkwork
from sim_backend.kinematics import posed
from sim_backend.kinematics.chain import end_frame
from sim_backend.kinematics.relative import pose_error

PLANAR = "2\na 0.7 1\nR 0 0 1 0 0 0 0\nb 0.4 1\nR 0 0 1 0 0 0 0"
MIXED = """
<body name="base" dynamical="false"><connector name="c" trn="0.1 0.2 0" rot="30deg@x"/></body>
<body name="a"><connector name="in" trn="0 0.1 0.05"/><connector name="out" trn="0.3 0 0.1" rot="50deg@y"/></body>
<body name="b"><connector name="in" rot="20deg@x"/><connector name="out" trn="0 0.25 0" rot="90deg@x"/></body>
<body name="c"><connector name="in"/><connector name="out" trn="0.2 0 0" rot="40deg@y"/></body>
<body name="d"><connector name="in"/><connector name="tip" trn="0.1 0.15 0.2"/></body>
<hinge name="backwards" sock="a/in" plug="base/c" pos="0.4"/>
<joint6 name="many" sock="a/out" plug="b/in">
  <axis name="x" pos="0.1"/><axis name="swing1" pos="0.3"/><axis name="swing2" pos="-0.5"/><axis name="twist" pos="1"/>
</joint6>
<hinge name="up" sock="b/out" plug="c/in" pos="0.2"/>
<slider name="down" sock="c/out" plug="d/in" range="-0.1 0.3"/>
<gear up="up" down="down" ratio="0.25" offset="0.02" type="pos"/>
"""


def pose_at(sim, end, joints):
    """By the forward kinematics that places models, which shares no code with the solver's."""
    frame = end_frame(sim.model, end)
    return posed(sim.model, joints).body[frame.body].pose @ frame.pose


def jacobian(sim, end):
    solver = sim.goals.solver(end)
    return solver.jacobian(*sim.goals.present(solver.chain)), [solver.chain.axes[t[0][0]] for t in solver.chain.trains]


def bend(sim, values):
    for path, value in zip(sim.model.axis, values, strict=False):
        sim.set(f"{path}.pos", value)


def test_the_jacobian_matches_finite_differences(scene):
    sim = scene(MIXED)
    matrix, paths = jacobian(sim, "d/tip")
    assert len(paths) == 6
    for column, path in zip(matrix.T, paths, strict=True):
        poses = [pose_at(sim, "d/tip", {path: sim.get(f"{path}.pos") + step}) for step in (-1e-6, 1e-6)]
        assert np.ravel(pose_error(*poses)) / 2e-6 == pytest.approx(column, abs=1e-7)


def test_the_jacobian_of_a_loop_matches_finite_differences_of_its_drive(sim):
    sim.load("fourbar")
    matrix, paths = jacobian(sim, "fourbar/coupler")
    before = sim.goals.pose("fourbar/coupler")
    sim.set("drive.pos", sim.get("drive.pos") + 1e-5)
    motion = np.ravel(pose_error(before, sim.goals.pose("fourbar/coupler")))
    assert matrix == pytest.approx(np.outer(motion / 1e-5, np.equal(paths, "fourbar/drive")), abs=1e-4)


def test_without_stiffness_a_small_step_is_the_pseudo_inverses(sim):
    sim.load("crane")
    for path in sim.model.axis:
        sim.set(f"{path}.ik_stiffness", 0)
    shift = np.array([1e-5, -2e-5, 1.5e-5])
    matrix, paths = jacobian(sim, "crane/tip")
    joints = sim.solve_ik("tip", sim.get("tip.trn") + shift).joints
    step = [joints[path] - sim.get(f"{path}.pos") for path in paths]
    assert step == pytest.approx(np.linalg.pinv(matrix[:3]) @ shift, abs=1e-8)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.floats(0, 1), min_size=7, max_size=7))
def test_any_pose_within_the_limits_is_reached_within_the_limits(sim, shares):
    if not sim.model.robots:
        sim.load("lbr3")
    ranges = {path: np.clip(axis.range, -3, 3) for path, axis in sim.model.axis.items()}
    values = {
        path: low + share * (high - low) for (path, (low, high)), share in zip(ranges.items(), shares, strict=True)
    }
    goal = pose_at(sim, "lbr3/Segment6", values)
    solution = sim.solve_ik("Segment6", goal.trn, goal.rot)
    assert solution.reached
    assert all(sim.model.axis[p].range[0] <= q <= sim.model.axis[p].range[1] for p, q in solution.joints.items())
    assert np.ravel(pose_error(goal, pose_at(sim, "lbr3/Segment6", solution.joints))) == pytest.approx(0, abs=1e-5)
    assert sim.get("Joint1.pos") == 0


def test_an_unreachable_goal_gives_the_nearest_pose_and_the_reason(sim, write):
    sim.load(write("arm.txt", PLANAR))
    for goal, gap in (((3, 4, 0), 5 - 1.1), ((0, 0.1, 0), 0.2), ((0.5, 0.5, 0.2), 0.2)):
        solution = sim.solve_ik("tip", goal)
        assert (solution.reached, solution.reason) == (False, "The goal is out of reach.")
        assert solution.position_error == pytest.approx(gap, abs=1e-6)
    assert sim.solve_ik("base", (1, 0, 0)).reason == "No joint moves arm/base."


def test_the_reason_names_the_limit_or_the_lock_that_is_in_the_way(sim, write):
    sim.load(write("arm.txt", "1\na 2 1\nR 0 0 1 -0.5 0.5 0 0"))
    solution = sim.solve_ik("tip", (-2, 0, 0))
    assert solution.joints == {"arm/a_0": 0.5}
    assert "a_0 is at its limit" in solution.reason
    sim.set("a_0.ik_locked", 1)
    solution = sim.solve_ik("tip", (-2, 0, 0))
    assert solution.joints == {"arm/a_0": 0.0}
    assert "a_0 is locked" in solution.reason


def test_a_stretched_arm_leaves_its_singular_pose_by_the_least_bend(sim, write):
    sim.load(write("arm.txt", PLANAR))
    elbow = math.acos((1.099**2 - 0.7**2 - 0.4**2) / (2 * 0.7 * 0.4))
    joints = sim.solve_ik("tip", (0, 1.099, 0)).joints
    assert abs(joints["arm/b_0"]) == pytest.approx(elbow, abs=1e-6)
    assert abs(joints["arm/a_0"]) < elbow


def test_half_a_turn_is_no_obstacle(sim, write):
    sim.load(write("arm.txt", "1\na 1 1\nR 0 1 0 0 0 0 0"))
    assert abs(sim.solve_ik("tip", (0, 1, 0), (0, 0, 1, 0)).joints["arm/a_0"]) == pytest.approx(math.pi)


def test_gears_hold_and_a_followers_limit_stops_its_leader(scene):
    sim = scene(MIXED)
    for path in sim.model.axis.keys() - {"up", "down"}:
        sim.set(f"{path}.ik_locked", 1)
    joints = sim.solve_ik("d/tip", pose_at(sim, "d/tip", {"up": 0.9}).trn).joints
    assert (joints["up"], joints["down"]) == pytest.approx((0.9, 0.25 * 0.9 + 0.02))
    joints = sim.solve_ik("d/tip", pose_at(sim, "d/tip", {"up": 1.3}).trn).joints
    assert (joints["up"], joints["down"]) == pytest.approx(((0.3 - 0.02) / 0.25, 0.3))


@pytest.mark.parametrize(("robot", "end", "shift", "reached"), [
    ("delta", "platform/tool", (0.05, -0.03, 0.04), True),
    ("delta", "platform/tool", (2, 0, 0), False),
    ("fourbar", "coupler", (-0.5, 0.1, 0), False),
])  # fmt: skip
def test_closed_loops_stay_closed(sim, robot, end, shift, reached):
    sim.load(robot)
    goal = sim.get(f"{end}.trn") + shift
    solution = sim.solve_ik(end, goal)
    sim.command(f"reach {end} {' '.join(map(str, goal))}")
    assert solution.reached == reached
    assert math.dist(sim.get(f"{end}.trn"), goal) == pytest.approx(solution.position_error, abs=1e-6)
    assert solution.position_error < 0.95 * np.linalg.norm(shift)
    assert max(sim.get(f"{path}.gap") for path in sim.model.joint) < 1e-6


def test_a_four_bar_keeps_to_its_assembly(sim):
    sim.load("fourbar")
    for angle in (90, 180, 270):
        crank = pose_at(sim, "fourbar/coupler", {"fourbar/drive": math.radians(angle)}).trn
        assert 90 < math.degrees(sim.solve_ik("coupler", crank).joints["fourbar/pivot"]) < 150


def test_a_tether_is_not_stretched(scene):
    sim = scene("""
        <body name="base" dynamical="false"><connector name="c"/></body><body name="b"><connector name="c"/></body>
        <joint6 name="j" sock="base/c" plug="b/c"><axis name="x"/><axis name="y"/></joint6>
        <distance sock="base/c" plug="b/c" range="0 0.5"/>""")
    assert list(sim.solve_ik("b", (0.1, 0.2, 0)).joints.values()) == pytest.approx((0.1, 0.2))
    assert list(sim.solve_ik("b", (3, 4, 0)).joints.values()) == pytest.approx((0.3, 0.4), abs=1e-4)


def test_the_snake_finds_as_low_an_h_as_slsqp(sim):
    sim.load("snake")
    paths, goal = list(sim.model.axis), (0.5, 0.8, 0.4)
    rest = np.array([sim.get(f"{path}.rest") for path in paths])
    solver = sim.goals.solver("snake/tip")
    roots, _, options = sim.goals.present(solver.chain)

    def miss(q):
        solver.jacobian(roots, q, options)
        return np.subtract(solver.end_pose().trn, goal)

    bounds = [axis.range for axis in sim.model.axis.values()]
    peer = minimize(lambda q: ((q - rest) ** 2).sum(), rest, bounds=bounds, constraints={"type": "eq", "fun": miss})
    ours = sim.solve_ik("tip", goal)
    assert len(paths) == 20
    assert peer.success
    assert ours.reached
    assert sum((ours.joints[path] - r) ** 2 for path, r in zip(paths, rest, strict=True)) <= peer.fun * 1.001


@pytest.mark.parametrize(("goal", "reached"), [((0.7, 0.6, 0.1), True), ((1.3, 0.4, 0.3), False)])
def test_the_centre_of_mass_stays_above_the_support(sim, goal, reached):
    sim.load("snake")
    assert sim.solve_ik("tip", goal).reached
    solution = sim.solve_ik("tip", goal, support=((-0.1, -0.05), (0.1, 0.05)))
    bend(sim, solution.joints.values())
    x, _, z = sim.get("snake.com")
    assert abs(x) <= 0.1
    assert abs(z) <= 0.05
    assert solution.reached == reached
    assert ("centre of mass" in solution.reason) != reached


def test_a_rod_leans_until_its_middle_is_over_the_edge(sim, write):
    sim.load(write("arm.txt", "1\na 2 1\nR 0 0 1 0 0 0 0"))
    solution = sim.solve_ik("tip", (2, 0, 0), support=((-0.2, 0, -1), (0.3, 0, 1)))
    assert solution.joints["arm/a_0"] == pytest.approx(-math.asin(0.3), abs=1e-6)
    assert "No pose" in sim.solve_ik("tip", (2, 0, 0), support=((5, -1), (6, 1))).reason


@pytest.mark.parametrize(("robot", "end", "centre"), [
    ("lbr3", "Segment6", (0.3, 0.35, 0.1)), ("snake", "tip", (0.3, 0.9, 0.2)), ("crane", "tip", (0.7, 0.8, 0.1)),
])  # fmt: skip
def test_a_circle_in_millimetre_steps_moves_no_joint_by_two_degrees(sim, robot, end, centre):
    sim.load(robot)
    path, start = [], None
    for angle in np.arange(0, math.tau, 0.01):
        solution = sim.solve_ik(end, np.add(centre, (0.1 * math.cos(angle), 0.1 * math.sin(angle), 0)), start=start)
        assert solution.reached
        path.append(list((start := solution.joints).values()))
    assert max(np.abs(np.subtract(*pair)).max() for pair in itertools.pairwise(path)) < math.radians(2)


@pytest.mark.parametrize(("arguments", "options", "cause"), [
    (("tpi", (0, 1, 0)), {}, 'Did you mean "tip"'),
    (("tip", (0, 1)), {}, "three numbers"),
    (("tip", (0, math.nan, 0)), {}, "finite"),
    (("tip", (0, 1, 0), (0, 0, 0, 0)), {}, "all zeros"),
    (("tip", (0, 1, 0)), {"start": {"boom": 1}}, 'Did you mean "boom_0"'),
    (("tip", (0, 1, 0)), {"start": {"boom_0": "up"}}, "one number"),
    (("tip", (0, 1, 0)), {"start": [1]}, "maps"),
    (("tip", (0, 1, 0)), {"support": (0, 1)}, "two corners"),
])  # fmt: skip
def test_a_bad_request_says_what_is_wrong(sim, arguments, options, cause):
    sim.load("crane")
    with pytest.raises(linkwork.LinkworkError, match=cause):
        sim.solve_ik(*arguments, **options)


def test_numba_is_not_imported_until_it_is_needed():
    program = "import sys, linkwork; s = linkwork.Simulation(); s.load('snake'); s.step(); s.get('tip.goal_trn')"
    assert subprocess.run([sys.executable, "-c", f"{program}; sys.exit('numba' in sys.modules)"]).returncode == 0
