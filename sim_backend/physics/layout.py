"""The links of an island's multibodies, in the depth-first order that pybullet gives them."""

from __future__ import annotations

import functools
from collections import Counter

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.forest import Branch
from sim_backend.model.bodies import Body
from sim_backend.model.pose import IDENTITY, NO_ROTATION, Mat3, Pose, Quat, Vec3, matrix_rotation, scale, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import State
from sim_backend.physics.colliders import Collider, colliders_of
from sim_backend.physics.couplings import Coupling, Element, coupling_of
from sim_backend.physics.plans import Plan

MOST_LINKS = 127
MOST_COORDINATES = 121
"""pybullet reports 128 numbers for a multibody: 7 for its base, 4 for a ball and 1 for any other moving joint."""


@functools.lru_cache(maxsize=4096)
def principal_axes(inertia: Mat3) -> tuple[Vec3, Quat]:
    """Return the principal moments and the rotation from the body's axes to theirs."""
    matrix = np.array(inertia)
    if not (matrix - np.diag(matrix.diagonal())).any():
        return vec3(matrix.diagonal()), NO_ROTATION
    moments, axes = np.linalg.eigh(matrix)
    return vec3(moments), matrix_rotation(axes * np.linalg.det(axes))


class Part(Struct, eq=False):
    """A body, or a twin of it, as the mass of one link."""

    body: str
    mass: float
    moments: Vec3
    body_from_inertial: Pose
    twin: bool


class Link(Struct, eq=False):
    parent: int
    offset: Pose = IDENTITY
    """In the parent's frame, with the joint at zero."""
    element: Element | None = None
    """None for a fixed joint."""
    sign: float = 1.0
    """-1 where the joint is passed from plug to socket."""
    link_from_body: Pose = IDENTITY
    part: Part | None = None
    collider: Collider | None = None
    owner: str = ""
    """The body whose collider it holds."""

    @property
    def inertial(self) -> Pose:
        return self.link_from_body @ self.part.body_from_inertial if self.part else IDENTITY


class Layout:
    """One multibody: a free body, or an empty base that stands for a fixed one, and all that hangs from it."""

    def __init__(self, model: Model, plan: Plan, root: Body, state: State) -> None:
        self.root = root
        self.base = Link(parent=-1)
        self.links: list[Link] = []
        self.couplings: list[Coupling] = []
        self.spans: dict[str, range] = {}
        """For each joint, the links beyond it."""
        self._model, self._plan, self._state = model, plan, state
        self._twins = Counter(branch.child for branch in plan.closers)
        self._coordinates = 0
        if root.dynamical:
            self._give_body(self.base, -1, root)
        self._grow(root.path, -1, IDENTITY)

    def link(self, index: int) -> Link:
        return self.links[index] if index >= 0 else self.base

    def _grow(self, body: str, index: int, link_from_body: Pose) -> None:
        for branches, twin in ((self._plan.branches, False), (self._plan.closers, True)):
            for branch in branches:
                if branch.parent == body:
                    first = len(self.links)
                    end = self._add_joint(branch, index, link_from_body)
                    self._give_body(self.links[end], end, self._model.body[branch.child], twin)
                    if not twin:
                        self._grow(branch.child, end, self.links[end].link_from_body)
                    self.spans[branch.joint.path] = range(first, len(self.links))

    def _add_joint(self, branch: Branch, parent: int, link_from_body: Pose) -> int:
        joint = branch.joint
        coupling = coupling_of(self._model, joint, self._state)
        coupling.reversed = branch.reversed
        self.couplings.append(coupling)
        near, far = (
            self._model.connector[end].pose for end in (joint.sock, joint.plug)[:: -1 if branch.reversed else 1]
        )
        offset = link_from_body @ near
        for element in reversed(coupling.elements) if branch.reversed else coupling.elements:
            if branch.reversed:
                parent, offset = self._add(Link(parent, offset, element, -1.0)), element.before.inverse()
            else:
                parent, offset = self._add(Link(parent, offset @ element.before, element)), IDENTITY
            element.link = parent
        if not coupling.elements:
            parent, offset = self._add(Link(parent, offset)), IDENTITY
        self.links[parent].link_from_body = offset @ far.inverse()
        return parent

    def _give_body(self, link: Link, index: int, body: Body, twin: bool = False) -> None:
        share = 1 / (1 + self._twins[body.path])
        moments, rot = principal_axes(body.inertia)
        link.part = Part(body.path, body.mass * share, scale(moments, share), Pose(body.center, rot), twin)
        if not twin and (colliders := colliders_of(body)):
            link.collider, link.owner = colliders[0], body.path
            for collider in colliders[1:]:
                self._add(Link(index, link_from_body=link.link_from_body, collider=collider, owner=body.path))

    def _add(self, link: Link) -> int:
        self.links.append(link)
        if link.element:
            self._coordinates += 4 if link.element.kind == "ball" else 1
        if len(self.links) > MOST_LINKS or self._coordinates > MOST_COORDINATES:
            where = self.couplings[-1].joint if self.couplings else self.root
            raise LinkworkError(
                Problem.at(
                    where.origin.span,
                    f'The tree of joints from "{self.root.path}" grows too large at "{where.path}". The physics engine '
                    f"holds {MOST_COORDINATES} moving axes in one tree (a free ball counts as 4), and {MOST_LINKS} "
                    "with its fixed joints and each body's further collision meshes.",
                )
            )
        return len(self.links) - 1


def layouts_of(model: Model, plan: Plan, state: State) -> list[Layout]:
    children = {branch.child for branch in plan.branches}
    candidates = [*(body.path for body in plan.bodies), *(branch.parent for branch in (*plan.branches, *plan.closers))]
    return [Layout(model, plan, model.body[root], state) for root in dict.fromkeys(candidates) if root not in children]
