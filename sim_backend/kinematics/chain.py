"""The kinematic chain that places one end effector, laid out as arrays for the IK solver."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from sim_backend.kinematics import ik_arrays as arrays
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.loops import loop_groups
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.joints import Interval, Joint
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.scene import Model

_MAX_STEP = 0.5
"""A joint moves at most this far in one solver step, in radians or in lengths of the mechanism."""


def end_frame(model: Model, end: str) -> Connector:
    """Return the connector of that path, or a connector at the origin of the body of that path."""
    return model.connector.get(end) or Connector(end, end)


def balanced_bodies(forest: Forest, body: str) -> list[Body]:
    """Return the bodies whose centre of mass a balance constraint uses: the body's robot, or else its tree."""
    model = forest.model
    robot = next((robot for robot in model.robots if robot.owns(body)), None)
    root = forest.root_of[body]
    return [it for it in model.bodies if (robot.owns(it.path) if robot else forest.root_of[it.path] == root)]


class Chain:
    """The joints, gear trains and loop constraints that determine the pose of one end effector.

    `moving` lists the axes from the root to the end effector, and those that gears and loops couple to them. Each gear
    train is one variable. `axes` starts with `moving`, and goes on with those that only carry mass.
    """

    def __init__(self, forest: Forest, end: str, *, balanced: bool = False) -> None:
        model = forest.model
        self.forest, self.end, self.frame = forest, end, end_frame(model, end)
        self.roots: dict[str, int] = {}
        """This maps each root body, whose pose is an input, to its node."""
        self.slack: list[Interval] = []
        """These bound the slack variables of distance and cone limits, which follow the gear trains' variables."""
        self.looped: set[str] = set()
        self.offsets: list[tuple[int, int, float, float]] = []
        """Each entry is the follower, leader, ratio and offset of a position gear."""
        self._nodes: list[tuple[int, int, int, int]] = []
        self._offset_poses: list[Pose] = []
        self._placed: dict[str, tuple[int, Pose]] = {}

        loops = self._collect_moving_axes()
        self.axes = list(self.moving)
        self.index = {path: index for index, path in enumerate(self.axes)}
        self.trains: list[list[tuple[int, float]]] = []
        """Each entry lists the axes of one variable, with their ratios."""
        self._find_gear_trains()
        driven = {path for path in self.looped if model.axis[path].spring or model.axis[path].damper}
        self.passive = self.looped - driven if driven else set()
        """These axes of a loop have no drive, and follow its driven axes."""
        constraints, rows = self._add_loop_constraints(loops)
        balanced_parts = balanced_bodies(forest, self.frame.body) if balanced else []
        centres = [(self._body(body.path), body) for body in balanced_parts if body.mass]
        point_masses = [(self._add(node, pose @ Pose(body.center)), body.mass) for (node, pose), body in centres]
        self.ground_axes = [i for i in range(3) if "xyz"[i] != model.up] if point_masses else []
        for place, direction in enumerate(self.ground_axes):
            constraints.append((arrays.BALANCE, direction, 0, rows, len(self.trains) + len(self.slack) + place))
            rows += 1
        self._add(*self._connector(self.frame))
        self.length = self._length()
        self._add(-1, IDENTITY)
        self.tree = self._arrays(constraints, rows, point_masses, bool(loops))

    def _collect_moving_axes(self) -> list[Joint]:
        forest = self.forest
        branches = reversed(list(forest.to_root(self.frame.body)))
        moving = dict.fromkeys(path for branch in branches for path in branch.joint.axis_paths)
        self.own = set(moving)
        """These axes lie between the end effector and its root."""
        groups = loop_groups(forest)
        loops: list[Joint] = []
        while True:
            moving |= dict.fromkeys(tie[0] for tie in followers(forest.model.gears, list(moving)))
            group = next((group for group in groups if not moving.keys().isdisjoint(group.axes)), None)
            if not group:
                self.moving = list(moving)
                return loops
            groups.remove(group)
            loops += group.loops
            moving |= dict.fromkeys(group.axes)
            self.looped.update(group.axes)

    def _find_gear_trains(self) -> None:
        gears = self.forest.model.gears
        taken: set[str] = set()
        driven = {gear.down for gear in gears}
        for head in sorted(self.moving, key=lambda path: path in driven):
            if head in taken:
                continue
            ratios = {head: 1.0}
            for follower, leader, ratio, offset in followers(gears, [head]):
                if follower not in taken:
                    ratios[follower] = ratio * ratios.get(leader, 0.0)
                    if offset is not None:
                        self.offsets.append((self.index[follower], self.index[leader], ratio, offset))
            taken.update(ratios)
            self.trains.append([(self.index[path], ratio) for path, ratio in ratios.items() if ratio])

    def _add_loop_constraints(self, loops: Iterable[Joint]) -> tuple[list[tuple[int, int, int, int, int]], int]:
        constraints, rows = [], 0
        for joint in loops:
            sock, plug = (self._connector(self.forest.model.connector[end]) for end in (joint.sock, joint.plug))
            a, b = self._add(*self._across(joint, *sock, 1)), self._add(*plug)
            kind = arrays.CLOSURE if joint.places else arrays.DISTANCE if joint.distance else arrays.CONE
            constraints.append((kind, a, b, rows, len(self.trains) + len(self.slack)))
            rows += 6 if joint.places else 1
            if not joint.places:
                self.slack.append(joint.distance or (-math.inf, joint.cone or 0.0))
        return constraints, rows

    def _add(self, parent: int, offset_pose: Pose, kind: int = -1, axis: int = 0, sign: int = 1) -> int:
        self._nodes.append((parent, kind, axis, sign))
        self._offset_poses.append(offset_pose)
        return len(self._nodes) - 1

    def _across(self, joint: Joint, node: int, pose: Pose, sign: int) -> tuple[int, Pose]:
        """Add a joint's axes, from its socket to its plug or, with a `sign` of -1, the other way."""
        for path, axis in list(zip(joint.axis_paths, joint.axes, strict=True))[::sign]:
            if path not in self.index:
                self.index[path] = len(self.axes)
                self.axes.append(path)
            node, pose = self._add(node, pose, axis.index, self.index[path], sign), IDENTITY
        return node, pose

    def _body(self, body: str) -> tuple[int, Pose]:
        """Return the node that carries a body, and the body's pose in it."""
        model, root = self.forest.model, self.forest.root_of[body]
        if root not in self.roots:
            self.roots[root] = self._add(-1, IDENTITY)
            self._placed[root] = self.roots[root], IDENTITY
        for branch in reversed([it for it in self.forest.to_root(body) if it.child not in self._placed]):
            sign = -1 if branch.reversed else 1
            near, far = [model.connector[end].pose for end in (branch.joint.sock, branch.joint.plug)][::sign]
            node, pose = self._placed[branch.parent]
            node, pose = self._across(branch.joint, node, pose @ near, sign)
            self._placed[branch.child] = node, pose @ far.inverse()
        return self._placed[body]

    def _connector(self, connector: Connector) -> tuple[int, Pose]:
        node, pose = self._body(connector.body)
        return node, pose @ connector.pose

    def _length(self) -> float:
        """Return the end effector's greatest distance from its first joint, ignoring unlimited sliders."""
        node, total = len(self._nodes) - 1, 0.0
        while (parent := self._nodes[node][0]) >= 0:
            _, kind, axis, _ = self._nodes[node]
            total += math.hypot(*self._offset_poses[node].trn) * (self._nodes[parent][0] >= 0)
            if 0 <= kind < 3:
                low, high = self.forest.model.axis[self.axes[axis]].range
                total += high - low if high - low < 100 else 0.0
            node = parent
        return total if total > 1e-6 else 1.0

    def _arrays(
        self,
        constraints: list[tuple[int, int, int, int, int]],
        constraint_rows: int,
        point_masses: list[tuple[int, float]],
        looped: bool,
    ) -> arrays.ChainArrays:
        specs = [self.forest.model.axis[path] for path in self.axes]
        count, rows = max(len(self.trains) + len(self.slack) + len(self.ground_axes), 1), constraint_rows + 6
        variable, ratios = np.zeros(len(specs), np.int64), np.zeros(len(specs))
        max_step, periodic = np.full(count, math.inf), np.zeros(count, np.bool_)
        for index, train in enumerate(self.trains):
            for axis, ratio in train:
                variable[axis], ratios[axis] = index, ratio
            max_step[index] = min(_MAX_STEP * (1 if specs[a].turns else self.length) / abs(ratio) for a, ratio in train)
            periodic[index] = len(train) == 1 and specs[train[0][0]].turns
        masses, whole = np.zeros(len(self._nodes)), sum(mass for _, mass in point_masses)
        for node, mass in point_masses:
            masses[node] = mass / whole
        return arrays.ChainArrays(
            nodes=np.array(self._nodes, np.int64),
            offset_pose=np.array([pose.matrix()[:3] for pose in self._offset_poses]),
            masses=masses,
            variable=variable,
            ratio=ratios,
            max_step=max_step,
            periodic=periodic,
            constraints=np.array(constraints, np.int64).reshape(-1, 5),
            constraint_rows=constraint_rows,
            looped=looped,
            length=self.length,
            uniform_bias=np.array([np.zeros(count), np.ones(count)]),
            frames=np.zeros((len(self._nodes), 3, 4)),
            error=np.zeros(rows),
            jacobian=np.zeros((rows, count)),
            matrix=np.zeros((rows, rows)),
            bias=np.zeros((2, count)),
            scratch=np.zeros((arrays.SCRATCH_ROWS, max(count, rows))),
        )
