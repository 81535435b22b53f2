"""The part of a model that bears on where one body or connector is, laid out as arrays for the solver."""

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

_STRIDE = 0.5
"""Radians, or lengths of the mechanism, that a joint moves in one step of the solver."""


def end_frame(model: Model, end: str) -> Connector:
    """Return a connector, or the frame of a body as one."""
    return model.connector.get(end) or Connector(end, end)


def balanced_bodies(forest: Forest, body: str) -> list[Body]:
    """Return the bodies whose centre of mass a body's balance is about: its robot's, or else those of its tree."""
    model = forest.model
    robot = next((robot for robot in model.robots if robot.owns(body)), None)
    root = forest.root_of[body]
    return [it for it in model.bodies if (robot.owns(it.path) if robot else forest.root_of[it.path] == root)]


class Chain:
    """`moving` are the axes between the end and its root, with all that gears and loops tie to them.

    Each gear train is one variable. `axes` starts with `moving`, and goes on with those that only carry mass.
    """

    def __init__(self, forest: Forest, end: str, *, balanced: bool = False) -> None:
        model = forest.model
        self.forest, self.end, self.frame = forest, end, end_frame(model, end)
        self.roots: dict[str, int] = {}
        """The node of each body whose pose is given."""
        self.slack: list[Interval] = []
        """The bounds of distances and cones, which follow the trains as variables. Those of balance come last."""
        self.looped: set[str] = set()
        self.offsets: list[tuple[int, int, float, float]] = []
        """Follower, leader, ratio and offset of each position gear."""
        self._nodes: list[tuple[int, int, int, int]] = []
        self._before: list[Pose] = []
        self._placed: dict[str, tuple[int, Pose]] = {}

        loops = self._gather()
        self.axes = list(self.moving)
        self.index = {path: index for index, path in enumerate(self.axes)}
        self.trains: list[list[tuple[int, float]]] = []
        """For each variable, its axes with their ratios."""
        self._gear_up()
        driven = {path for path in self.looped if model.axis[path].spring or model.axis[path].damper}
        self.passive = self.looped - driven if driven else set()
        """The axes that the drives of a loop carry along."""
        ties, rows = self._tie(loops)
        weighed = balanced_bodies(forest, self.frame.body) if balanced else []
        centres = [(self._body(body.path), body) for body in weighed if body.mass]
        carriers = [(self._add(node, pose @ Pose(body.center)), body.mass) for (node, pose), body in centres]
        self.ground_axes = [i for i in range(3) if "xyz"[i] != model.up] if carriers else []
        for place, direction in enumerate(self.ground_axes):
            ties.append((arrays.BALANCE, direction, 0, rows, len(self.trains) + len(self.slack) + place))
            rows += 1
        self._add(*self._connector(self.frame))
        self.length = self._length()
        self._add(-1, IDENTITY)
        self.tree = self._arrays(ties, rows, carriers, bool(loops))

    def _gather(self) -> list[Joint]:
        forest = self.forest
        branches = reversed(list(forest.to_root(self.frame.body)))
        moving = dict.fromkeys(path for branch in branches for path in branch.joint.axis_paths)
        self.own = set(moving)
        """The axes between the end and its root."""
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

    def _gear_up(self) -> None:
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

    def _tie(self, loops: Iterable[Joint]) -> tuple[list[tuple[int, int, int, int, int]], int]:
        ties, rows = [], 0
        for joint in loops:
            sock, plug = (self._connector(self.forest.model.connector[end]) for end in (joint.sock, joint.plug))
            a, b = self._add(*self._across(joint, *sock, 1)), self._add(*plug)
            kind = arrays.CLOSURE if joint.places else arrays.DISTANCE if joint.distance else arrays.CONE
            ties.append((kind, a, b, rows, len(self.trains) + len(self.slack)))
            rows += 6 if joint.places else 1
            if not joint.places:
                self.slack.append(joint.distance or (-math.inf, joint.cone or 0.0))
        return ties, rows

    def _add(self, parent: int, before: Pose, kind: int = -1, axis: int = 0, sign: int = 1) -> int:
        self._nodes.append((parent, kind, axis, sign))
        self._before.append(before)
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
        """Return how far the end can be from its first joint, leaving out slides that have no limit."""
        node, total = len(self._nodes) - 1, 0.0
        while (parent := self._nodes[node][0]) >= 0:
            _, kind, axis, _ = self._nodes[node]
            total += math.hypot(*self._before[node].trn) * (self._nodes[parent][0] >= 0)
            if 0 <= kind < 3:
                low, high = self.forest.model.axis[self.axes[axis]].range
                total += high - low if high - low < 100 else 0.0
            node = parent
        return total if total > 1e-6 else 1.0

    def _arrays(
        self, ties: list[tuple[int, int, int, int, int]], tied: int, carriers: list[tuple[int, float]], looped: bool
    ) -> arrays.ChainArrays:
        specs = [self.forest.model.axis[path] for path in self.axes]
        count, rows = max(len(self.trains) + len(self.slack) + len(self.ground_axes), 1), tied + 6
        variable, ratios = np.zeros(len(specs), np.int64), np.zeros(len(specs))
        stride, periodic = np.full(count, math.inf), np.zeros(count, np.bool_)
        for index, train in enumerate(self.trains):
            for axis, ratio in train:
                variable[axis], ratios[axis] = index, ratio
            stride[index] = min(_STRIDE * (1 if specs[a].turns else self.length) / abs(ratio) for a, ratio in train)
            periodic[index] = len(train) == 1 and specs[train[0][0]].turns
        masses, whole = np.zeros(len(self._nodes)), sum(mass for _, mass in carriers)
        for node, mass in carriers:
            masses[node] = mass / whole
        return arrays.ChainArrays(
            nodes=np.array(self._nodes, np.int64),
            before=np.array([pose.matrix()[:3] for pose in self._before]),
            masses=masses,
            variable=variable,
            ratio=ratios,
            stride=stride,
            periodic=periodic,
            ties=np.array(ties, np.int64).reshape(-1, 5),
            tied=tied,
            looped=looped,
            length=self.length,
            even=np.array([np.zeros(count), np.ones(count)]),
            frames=np.zeros((len(self._nodes), 3, 4)),
            error=np.zeros(rows),
            jacobian=np.zeros((rows, count)),
            matrix=np.zeros((rows, rows)),
            pull=np.zeros((2, count)),
            spare=np.zeros((arrays.SCRATCH_ROWS, max(count, rows))),
        )
