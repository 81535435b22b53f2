import itertools
import math

import numpy as np
import pybullet
import pytest
import trimesh
from cell_scenes import ARM, block, cell_text, down, panda, program

from sim_backend.formats import locate
from sim_backend.model.source import LinkworkError
from sim_backend.planning.space import JointSpace
from sim_backend.runtime.jobs.rehearsal import present_cell

GANTRY = """<sphere name="ball" radius="0.05"/><body name="rail" dynamical="false">
<connector name="c" axis="x" normal="y"/></body>
<body name="bridge"><connector name="in" axis="x" normal="y"/><connector name="out" axis="y" normal="x"/></body>
<body name="puck"><connector name="c" axis="y" normal="x"/><attach connector="c" shape="ball"/></body>
<slider name="x" sock="rail/c" plug="bridge/in" range="-0.2 1.2"/>
<slider name="y" sock="bridge/out" plug="puck/c" range="-1 1"/>"""


def states_along(plan, spacing):
    path = np.array([list(state.values()) for state in plan.path])
    return np.vstack([np.linspace(a, b, int(np.linalg.norm(b - a) / spacing) + 2) for a, b in itertools.pairwise(path)])


@pytest.fixture
def least_distance():
    """Return what pybullet, which shares nothing with the planner, says of a Panda's path among boxes."""
    client = pybullet.connect(pybullet.DIRECT)
    own = {"physicsClientId": client}
    robot = pybullet.loadURDF(str(locate("panda")), useFixedBase=True, flags=pybullet.URDF_IGNORE_VISUAL_SHAPES, **own)

    def measure(states, boxes):
        shapes = [
            pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=np.divide(it[1], 2), **own) for it in boxes
        ]
        bodies = [pybullet.createMultiBody(0, shape, -1, it[0], **own) for shape, it in zip(shapes, boxes, strict=True)]
        least = 1.0
        for state in states:
            pybullet.resetJointStatesMultiDof(robot, [*range(7), 9, 10], [[it] for it in (*state, 0.04, 0.04)], **own)
            points = (point for body in bodies for point in pybullet.getClosestPoints(robot, body, 0.05, **own))
            least = min([least, *(point[8] for point in points)])
        return least

    yield measure
    pybullet.disconnect(client)


@pytest.mark.parametrize("seed", range(3))
def test_a_path_past_thin_plates_is_free_repeatable_and_moves_nothing(sim, write, least_distance, seed):
    random = np.random.default_rng(seed)
    boxes = [
        ((0.5, random.uniform(-0.05, 0.05), 0.4), (0.5, 0.001, 0.8)),
        ((0, 0, random.uniform(1.0, 1.2)), (2, 2, 0.001)),
    ]
    blocks = [block(f"b{i}", *(" ".join(map(str, it)) for it in box)) for i, box in enumerate(boxes)]
    sim.load(write("cell.xml", cell_text(panda(j1=-60, j2=10, j4=-110), *blocks)))
    start = [sim.get(f"{path}.pos") for path in ARM]
    goal = dict(zip(ARM, [1.1, *start[1:]], strict=True))
    plan = sim.plan(goal)
    assert (plan.found, plan.reason, plan.path[-1]) == (True, "", goal)
    assert list(plan.path[0].values()) == start == [sim.get(f"{path}.pos") for path in ARM]
    assert least_distance(states_along(plan, 0.01), boxes) > 0.002  # pybullet's hulls are 1 mm larger.
    assert sim.plan(goal) == plan


@pytest.mark.parametrize("as_mesh", [False, True])
def test_the_path_of_a_ball_round_a_wall_is_nearly_the_shortest(scene, tmp_path, as_mesh):
    wall = block("wall", "0.5 0 0", "0.002 0.8 1")
    if as_mesh:
        trimesh.creation.box((0.002, 0.8, 1)).subdivide().export(tmp_path / "wall.stl")
        wall = wall.replace('<box name="wall_box" size="0.002 0.8 1"/>', '<mesh name="wall_box" filename="wall.stl"/>')
    states = states_along(scene(GANTRY + wall, gravity=False).plan({"x": 1.0, "y": 0.0}), 0.001)
    beyond = (np.abs(states - (0.5, 0)) - (0.001, 0.4)).clip(0)
    assert np.linalg.norm(beyond, axis=1).min() > 0.05 + 0.003
    tangents = 2 * math.sqrt(0.5**2 + 0.4**2 - 0.05**2)
    assert tangents < np.linalg.norm(np.diff(states, axis=0), axis=1).sum() < 1.15 * tangents


def test_the_levers_bound_how_fast_any_two_shapes_approach(sim, write):
    sim.load(write("cell.xml", cell_text(panda(), block("post", "0.5 0 0.3", "0.1 0.1 0.6"))))
    space, random = JointSpace(present_cell(sim._simulator), ARM), np.random.default_rng(0)
    levers = space.tables["levers"].reshape(-1, 7)
    for _ in range(300):
        state, shift = random.uniform(-2, 2, 7), np.eye(7)[random.integers(7)] * 0.05
        before, after = space.distances(state, 9.0), space.distances(state + shift, 9.0)
        apart = np.minimum(before, after) > 0
        assert (np.abs(after - before) <= levers @ shift + 1e-5)[apart].all()


def test_a_held_part_is_kept_clear_too(sim, write):
    rod, post = block("rod", "0.4 -0.3 0.02", "0.36 0.03 0.04", 0.05), block("post", "0.65 0 0.3", "0.04 0.04 0.6")
    lift = program('<move to="up"/><line to="at"/><grip/><line to="up"/>')
    sim.load(
        write("cell.xml", cell_text(panda(), rod, post, down("up", "0.4 -0.3 0.15"), down("at", "0.4 -0.3 0.02"), lift))
    )
    assert sim.run_program("go").ok
    goal = {path: sim.get(f"{path}.pos") + 1.3 * (path == ARM[0]) for path in ARM}
    assert len(sim.plan(goal).path) > 2
    sim.set("rod.trn", (-1, 0, 0.02))
    assert len(sim.plan(goal).path) == 2


def test_where_there_is_no_path_the_reason_is_given(sim, scene, write):
    scene(GANTRY + block("wall", "0.5 0 0", "0.01 3 1"), gravity=False)
    assert sim.plan({"x": 1.0, "y": 0.0}, seconds=0.05).reason.startswith("No free path was found within 0.05 s")
    assert sim.plan({"x": 0.5}).reason == "At the goal, puck collides with wall."
    sim.load(write("cell.xml", cell_text(panda())))
    plan = sim.plan({"panda_joint4": -0.03})
    assert (plan.found, plan.path) == (False, [])
    assert "outside its limits of -3.0718 to -0.0698" in plan.reason
    fingers = {"panda/panda_finger_joint2": 0.02, "panda/panda_finger_joint1": 0.02}
    assert sim.plan(fingers).path[-1] == pytest.approx(fingers)
    for goal, message in (({"panda_joint9": 0}, "no joint axis"), ({ARM[0]: math.nan}, "finite"), ([1], "maps")):
        with pytest.raises(LinkworkError, match=message):
            sim.plan(goal)
    sim.load("fourbar", alone=True)
    assert "closed loop" in sim.plan({next(iter(sim.model.axis)): 0.1}).reason
