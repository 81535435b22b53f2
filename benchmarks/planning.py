"""Plan for the Panda among obstacles with `sim.plan`, beside OMPL's RRTConnect.

Run `.venv/bin/python benchmarks/planning.py [PROBLEMS.json [EVERY]]`. The problems are MotionBenchMaker's, as a list of
`name`, `start`, `goal` and `obstacles`. Without the file, 40 seeded fields of boxes stand in. pybullet judges every
path at a spacing of 0.005 rad. OMPL's time leaves out its setup and any shortening, while Linkwork's has both.
Times are of the processor.
"""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pybullet
from _figures import report

import linkwork
from sim_backend.formats import locate
from sim_backend.planning.space import JointSpace
from sim_backend.runtime.jobs.rehearsal import present_cell

try:
    from ompl import base, geometric, util
except ImportError:
    sys.exit("This benchmark needs OMPL: pip install ompl")

PROBLEMS = Path(__file__).resolve().parents[2] / "shared" / "cases" / "public" / "planning" / "panda_problems.json"
AXES = [f"panda/panda_joint{number}" for number in range(1, 8)]
LOW = (-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973)
HIGH = (2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973)
READY = (0, -0.785, 0, -2.356, 0, 1.571, 0.785)
SPACING, PEER_SPACING, PEER_SECONDS = 0.005, 0.02, 1.0


class BulletCell:
    """The Panda with its fingers open, among a problem's obstacles."""

    def __init__(self):
        pybullet.connect(pybullet.DIRECT)
        flags = pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_IGNORE_VISUAL_SHAPES
        self.robot, self.obstacles = pybullet.loadURDF(str(locate("panda")), useFixedBase=True, flags=flags), []
        for finger in (9, 10):
            pybullet.resetJointState(self.robot, finger, 0.04)
        for contact in self.contacts(READY):  # These links overlap by design.
            pybullet.setCollisionFilterPair(self.robot, self.robot, contact[3], contact[4], False)

    def set_obstacles(self, obstacles):
        for body in self.obstacles:
            pybullet.removeBody(body)
        self.obstacles = []
        for it in obstacles:
            if "box" in it:
                shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=np.divide(it["box"], 2))
            else:
                shape = pybullet.createCollisionShape(pybullet.GEOM_CYLINDER, radius=it["radius"], height=it["height"])
            self.obstacles.append(pybullet.createMultiBody(0, shape, -1, it["trn"], np.roll(it["rot"], -1)))

    def contacts(self, state):
        pybullet.resetJointStatesMultiDof(self.robot, range(7), [[value] for value in state])
        pybullet.performCollisionDetection()
        return [contact for contact in pybullet.getContactPoints(self.robot) if contact[8] < 0]

    def is_free(self, state):
        return not self.contacts(state)

    def passes(self, path, problem):
        ends = np.allclose(path[0], problem["start"], atol=1e-6) and np.allclose(path[-1], problem["goal"], atol=1e-6)
        within = (np.subtract(path, LOW) > -1e-6).all() and (np.subtract(path, HIGH) < 1e-6).all()
        edges = (np.linspace(a, b, int(np.linalg.norm(b - a) / SPACING) + 2) for a, b in itertools.pairwise(path))
        return bool(ends and within) and all(self.is_free(state) for edge in edges for state in edge)


def seeded_problems(bullet):
    random, problems = np.random.default_rng(0), []
    while len(problems) < 40:
        places = random.uniform((-0.8, -0.8, 0), (0.8, 0.8, 1), (12, 3))
        boxes = [{"trn": it.tolist(), "rot": [1, 0, 0, 0], "box": [0.2] * 3} for it in places]
        ends = random.uniform(LOW, HIGH, (2, 7))
        bullet.set_obstacles([it | {"box": [0.21] * 3} for it in boxes])
        if all(map(bullet.is_free, ends)):
            problems.append({"start": ends[0].tolist(), "goal": ends[1].tolist(), "obstacles": boxes})
    return problems


def scene_text(problem):
    def words(numbers):
        return " ".join(map(str, numbers))

    starts = [*zip(AXES, problem["start"], strict=True), ("panda/panda_finger_joint1", 0.04)]
    poses = "".join(f'<pose joint="{path.removeprefix("panda/")}" value="{value}"/>' for path, value in starts)
    parts = [f'<robot name="panda" source="panda">{poses}</robot>']
    for index, it in enumerate(problem["obstacles"]):
        size = f'box size="{words(it["box"])}"' if "box" in it else 'cylinder radius="{radius}" height="{height}"'
        parts.append(
            f'<{size.format(**it)} name="s{index}"/><body name="b{index}" dynamical="false" trn="{words(it["trn"])}" '
            f'rot="{words(it["rot"])}"><connector name="c"/><attach connector="c" shape="s{index}"/></body>'
        )
    return f'<scene format="1" up="z">{"".join(parts)}</scene>'


def with_linkwork(sim, problem):
    began = time.process_time()
    plan = sim.plan(dict(zip(AXES, problem["goal"], strict=True)))
    return time.process_time() - began, np.array([[state[path] for path in AXES] for state in plan.path])


def with_ompl(is_free, problem, spacing=None):
    space, bounds = base.RealVectorStateSpace(7), base.RealVectorBounds(7)
    for index in range(7):
        bounds.setLow(index, LOW[index] - 1e-6)
        bounds.setHigh(index, HIGH[index] + 1e-6)
    space.setBounds(bounds)
    setup, ends = geometric.SimpleSetup(space), [space.allocState(), space.allocState()]
    for state, values in zip(ends, (problem["start"], problem["goal"]), strict=True):
        state[0:7] = values
    setup.setStateValidityChecker(lambda state: bool(is_free(state[0:7])))
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    if spacing:
        setup.getSpaceInformation().setStateValidityCheckingResolution(spacing / space.getMaximumExtent())
    setup.setup()
    began = time.process_time()
    setup.solve(base.PlannerTerminationCondition(lambda: time.process_time() - began > PEER_SECONDS))
    seconds = time.process_time() - began
    states = setup.getSolutionPath().getStates() if setup.haveExactSolutionPath() else []
    return seconds, np.array([state[0:7] for state in states])


def main():
    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    bullet, file = BulletCell(), Path(sys.argv[1]) if sys.argv[1:] else PROBLEMS
    problems = json.loads(file.read_text()) if sys.argv[1:] or file.is_file() else seeded_problems(bullet)
    problems = problems[:: int(sys.argv[2]) if sys.argv[2:] else 1]
    rows = []
    with tempfile.TemporaryDirectory() as folder, linkwork.Simulation() as sim:
        for index, problem in enumerate(problems):
            (scene := Path(folder) / f"cell{index}.xml").write_text(scene_text(problem))
            sim.load(scene)
            bullet.set_obstacles(problem["obstacles"])
            if not index:
                with_linkwork(sim, problem)  # This loads the library.
            space = JointSpace(present_cell(sim._simulator), AXES)
            runs = (
                with_linkwork(sim, problem),
                with_ompl(bullet.is_free, problem),
                with_ompl(bullet.is_free, problem, PEER_SPACING),
                with_ompl(lambda state, space=space: space.distances(state, 0.002).min() > 0.002, problem),
            )
            rows.append(
                [
                    (seconds, len(path) > 0, len(path) and bullet.passes(path, problem), length(path))
                    for seconds, path in runs
                ]
            )
    ours, peer, fine, mixed = np.transpose(rows, (1, 2, 0))
    count = len(problems)
    print(
        f"{count} problems of {file.name if file.is_file() else 'seeded boxes'}. OMPL has {PEER_SECONDS:g} s for each."
    )
    free = ours[2].sum()
    report("Solved, and free at the fine spacing", f"{free:.0f}", f"All: {count}", free / count, at_least=0.99)
    for other, name, target in (
        (peer, "pybullet, at its default spacing", 1.0),
        (fine, f"pybullet, every {PEER_SPACING} rad", None),
        (mixed, "Linkwork's distances, at its default spacing", None),
    ):
        mine, theirs = 1000 * np.median(ours[0]), 1000 * np.median(other[0])
        baseline = f"OMPL with {name}: {theirs:.3g} ms; {other[2].sum():.0f} free of {other[1].sum():.0f} found"
        report("Median time", f"{mine:.3g} ms", baseline, mine / theirs, at_most=target)
    mine, theirs = np.nanmedian(ours[3]), np.nanmedian(peer[3])
    report("Median length", f"{mine:.3g} rad", f"OMPL, not shortened: {theirs:.3g} rad", mine / theirs)
    print(f"Linkwork's slowest took {ours[0].max():.2g} s.")


def length(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum() if len(path) else np.nan


if __name__ == "__main__":
    main()
