"""A scene at one moment, as kinematics sees it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import place_children
from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.tools import frame_pose
from sim_backend.model.joints import Axis, Interval
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model


def working_range(axis: Axis) -> Interval:
    """Return the positions within both the hard and the soft limits."""
    return max(axis.range[0], axis.soft_range[0]), min(axis.range[1], axis.soft_range[1])


@dataclass
class Cell:
    """Where every body and axis is, and which loose parts are carried. It can be moved without a simulation."""

    forest: Forest
    positions: dict[str, float]
    poses: dict[str, Pose]
    collide: Callable[[str, str | None], bool]
    """Says whether two bodies collide, where None is the ground."""
    carried: dict[str, str] = field(default_factory=dict)
    """This maps the root body of each carried part to the body that holds it."""

    @property
    def model(self) -> Model:
        return self.forest.model

    def pose(self, frame: str) -> Pose:
        return frame_pose(self.model, frame, self.poses.__getitem__)

    def is_loose(self, body: str) -> bool:
        """Whether no joint ties a body to anything fixed."""
        return self.model.body[self.forest.root_of[body]].dynamical

    def moved(self, positions: Mapping[str, float]) -> Cell:
        """Return the cell with some axes elsewhere, and with all that is geared to them or carried by them."""
        model, poses, changed = self.model, dict(self.poses), dict(positions)
        for follower, leader, ratio, _ in followers(model.gears, positions):
            changed[follower] = self.positions[follower] + ratio * (changed[leader] - self.positions[leader])
        after, branches, moving = self.positions | changed, [], set[str]()
        for branch in self.forest.branch_to.values():
            if branch.parent in moving or not changed.keys().isdisjoint(branch.joint.axis_paths):
                moving.add(branch.child)
                branches.append(branch)
        place_children(model, branches, poses, after)
        for body, root in self.forest.root_of.items() if self.carried else ():
            if (holder := self.carried.get(root)) in moving:
                poses[body] = poses[holder] @ self.poses[holder].inverse() @ self.poses[body]
        return Cell(self.forest, after, poses, self.collide, dict(self.carried))
