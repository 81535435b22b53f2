"""Bodies that fixed joints hold together, taken as one mass so that they cost one of pybullet's links."""

from __future__ import annotations

import functools
import math
from collections import Counter

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.forest import Branch
from sim_backend.model.bodies import Body
from sim_backend.model.pose import (
    IDENTITY,
    NO_ROTATION,
    Mat3,
    Pose,
    Quat,
    Vec3,
    mat3,
    matrix_rotation,
    rotation_matrix,
    scale,
    vec3,
)
from sim_backend.model.scene import Model
from sim_backend.physics.plans import Plan

_STRAY_MASS, _STRAY_MOMENT = 1e-3, 1e-7
"""Of a weightless body that has come loose. pybullet would hold it still, or divide by zero."""


@functools.lru_cache(maxsize=4096)
def principal_axes(inertia: Mat3) -> tuple[Vec3, Quat]:
    """Return the principal moments and the rotation from the body's axes to theirs."""
    matrix = np.array(inertia)
    if not (matrix - np.diag(matrix.diagonal())).any():
        return vec3(matrix.diagonal()), NO_ROTATION
    moments, axes = np.linalg.eigh(matrix)
    return vec3(moments), matrix_rotation(axes * np.linalg.det(axes))


class Part(Struct, eq=False):
    """The mass of one link: a body with those that are merged into it, or a twin of them."""

    body: str
    mass: float
    moments: Vec3
    body_from_inertial: Pose
    twin: bool = False
    members: dict[str, Pose] = {}
    """Each body that it stands for, with its pose in the inertial frame. A twin has none."""

    @classmethod
    def of(cls, body: Body) -> Part:
        moments, rot = principal_axes(body.inertia)
        return cls(body.path, body.mass, moments, Pose(body.center, rot))


class Lumps:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model = model
        self._head = {body.path: body.path for body in plan.bodies}
        self._members = {body.path: {body.path: IDENTITY} for body in plan.bodies}
        """By the body nearest the root, and posed in its frame."""
        self._on_fixed: set[str] = set()
        twinned = {branch.child for branch in plan.closers}
        for branch in plan.branches:
            joint, ends = branch.joint, (model.body[branch.parent], model.body[branch.child])
            if joint.axes:
                continue
            # A joint's load is known exactly only if it has a link, wherever a loop's weld shares that load.
            measured = min(joint.break_force, joint.break_torque) < math.inf or (
                all(end.mass for end in ends) and any(end.path in twinned for end in ends)
            )
            if not ends[0].dynamical:
                self._on_fixed.add(branch.child)
            elif not measured:
                near, far = (
                    model.connector[it].pose for it in (joint.sock, joint.plug)[:: -1 if branch.reversed else 1]
                )
                head = self._head[branch.child] = self._head[branch.parent]
                self._members[head][branch.child] = self._members[head][branch.parent] @ near @ far.inverse()
                del self._members[branch.child]
        self._twins = Counter(self._head[branch.child] for branch in plan.closers)

    def merges(self, branch: Branch) -> bool:
        """Whether a branch of a tree lies within one lump."""
        return self._head[branch.child] != branch.child

    def part(self, body: str, twin: bool) -> Part:
        """Return the mass of a body's lump, less its twins' shares, as seen from that body."""
        head = self._head[body]
        members, share = self._members[head], 1 / (1 + self._twins[head])
        whole = Part.of(self._model.body[head]) if len(members) == 1 else self._combined(head)
        if not whole.mass and (head not in self._on_fixed or self._twins[head]):
            whole.mass, whole.moments = _STRAY_MASS, vec3([_STRAY_MOMENT] * 3)
        back = whole.body_from_inertial.inverse()
        poses = {} if twin else {path: back @ pose for path, pose in members.items()}
        inertial = members[body].inverse() @ whole.body_from_inertial
        return Part(body, whole.mass * share, scale(whole.moments, share), inertial, twin, poses)

    def _combined(self, head: str) -> Part:
        placed = [(self._model.body[path], pose) for path, pose in self._members[head].items()]
        placed = [(body, pose) for body, pose in placed if body.mass]
        if not placed:
            return Part.of(self._model.body[head])
        masses = np.array([body.mass for body, _ in placed])
        centers = np.array([pose.apply(body.center) for body, pose in placed])
        arms = centers - (center := masses @ centers / masses.sum())
        spread = (arms.T * masses) @ arms
        inertia = np.trace(spread) * np.eye(3) - spread
        for body, pose in placed:
            axes = rotation_matrix(pose.rot)
            inertia += axes @ body.inertia @ axes.T
        moments, rot = principal_axes(mat3(inertia))
        return Part(head, float(masses.sum()), moments, Pose(vec3(center), rot))
