"""Solve random reachable poses of the UR5 and the iiwa with `sim.solve_ik`, beside pybullet's own solver.

Run `.venv/bin/python benchmarks/ik.py [COUNT] [FILE.urdf END]`. Every solve starts from mid-range. pybullet makes the
goals and judges the answers of both: within limits, 1e-5 m and 1e-5 rad. Times are of the processor.
"""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pybullet
from _figures import report
from scipy.spatial.transform import Rotation

import linkwork
from sim_backend.formats import locate

TOLERANCE = 1e-5
ITERATIONS = 1000
UR5 = ((0.089159, 0, 90), (0, -0.425, 0), (0, -0.39225, 0), (0.10915, 0, 90), (0.09465, 0, -90), (0.0823, 0, 0))
"""d, a and alpha of the Denavit-Hartenberg table that Universal Robots publishes."""


def ur5_urdf():
    mass = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
    parts = [f'<link name="link{index}">{mass}</link>' for index in range(8)]
    for index, (d, a, alpha) in enumerate(((0, 0, 0), *UR5)):
        limit = math.pi if index == 2 else math.tau
        parts.append(
            f'<joint name="joint{index}" type="{"revolute" if index < 6 else "fixed"}">'
            f'<parent link="link{index}"/><child link="link{index + 1}"/><axis xyz="0 0 1"/>'
            f'<origin xyz="{a} 0 {d}" rpy="{math.radians(alpha)} 0 0"/>'
            f'<limit lower="{-limit}" upper="{limit}" effort="150" velocity="3.14"/></joint>'
        )
    return f'<robot name="ur5">{"".join(parts)}</robot>'


class Peer:
    def __init__(self, file, end):
        pybullet.resetSimulation()
        self.body = pybullet.loadURDF(str(file), useFixedBase=True, flags=pybullet.URDF_IGNORE_VISUAL_SHAPES)
        joints = [pybullet.getJointInfo(self.body, index) for index in range(pybullet.getNumJoints(self.body))]
        self.end = next(joint[0] for joint in joints if joint[12].decode() == end)
        moving = [joint for joint in joints if joint[2] != pybullet.JOINT_FIXED]
        self.indices, self.names = [joint[0] for joint in moving], [joint[1].decode() for joint in moving]
        self.low, self.high = np.array([joint[8:10] for joint in moving]).T

    def pose(self, values):
        """Return the end's position and `x y z w`, and leave the robot so."""
        for index, value in zip(self.indices, values, strict=True):
            pybullet.resetJointState(self.body, index, value)
        return pybullet.getLinkState(self.body, self.end, computeForwardKinematics=True)[4:6]

    def accepts(self, values, goal):
        position, rotation = self.pose(values)
        angle = (Rotation.from_quat(rotation) * Rotation.from_quat(goal[1]).inv()).magnitude()
        within = (self.low <= values).all() and (values <= self.high).all()
        return within and math.dist(position, goal[0]) <= TOLERANCE and angle <= TOLERANCE


def measure(title, file, end, count):
    peer = Peer(file, end)
    middle = (peer.low + peer.high) / 2
    goals = [peer.pose(q) for q in np.random.default_rng(7).uniform(peer.low, peer.high, (count, len(middle)))]
    solved, seconds = np.zeros(2), np.zeros(2)
    with linkwork.Simulation() as sim:
        name = sim.load(file)
        paths = [f"{name}/{joint}" for joint in peer.names]
        start = dict(zip(paths, middle.tolist(), strict=True))
        sim.solve_ik(f"{name}/{end}", goals[0][0])  # The first call compiles the kernel, so it is not timed.
        for position, (x, y, z, w) in goals:
            peer.pose(middle)
            began = time.process_time()
            ours = sim.solve_ik(f"{name}/{end}", position, (w, x, y, z), start=start)
            between = time.process_time()
            theirs = pybullet.calculateInverseKinematics(
                peer.body, peer.end, position, (x, y, z, w), maxNumIterations=ITERATIONS, residualThreshold=TOLERANCE
            )
            seconds += between - began, time.process_time() - between
            answers = np.array([[ours.joints[path] for path in paths], theirs])
            solved += [peer.accepts(answer, (position, (x, y, z, w))) for answer in answers]
    shares, means, ratio = 100 * solved / count, 1e3 * seconds / count, seconds[0] / seconds[1]
    mine, peers = (f"{share:.2f}% in {mean:.3f} ms each" for share, mean in zip(shares, means, strict=True))
    report(f"Poses of the {title} solved", mine, f"pybullet, {peers}", ratio, at_most=1 / 3)
    return shares[0] >= 99.9


def main(count="10000", file=None, end=None):
    pybullet.connect(pybullet.DIRECT)
    with tempfile.TemporaryDirectory() as folder:
        ur5 = Path(folder) / "ur5.urdf"
        ur5.write_text(ur5_urdf(), encoding="utf-8")
        robots = [(file, file, end)] if file else [("UR5", ur5, "link7"), ("iiwa", locate("iiwa"), "lbr_iiwa_link_7")]
        met = [measure(*robot, int(count)) for robot in robots]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
