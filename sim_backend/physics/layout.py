"""The links of an island's multibodies, in the depth-first order that pybullet gives them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from sim_backend.kinematics.forest import Branch
from sim_backend.model.bodies import Body
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import State
from sim_backend.physics.colliders import Collider, colliders_of, pooled_colliders
from sim_backend.physics.couplings import Coupling, Element, coupling_of
from sim_backend.physics.lumps import Lumps, Part
from sim_backend.physics.plans import Plan

MOST_LINKS = 127
MOST_COORDINATES = 121
"""pybullet reports 128 numbers for a multibody: 7 for its base, 4 for a ball and 1 for any other moving joint."""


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
    owners: tuple[str, ...] = ()
    """The bodies whose collider it holds: one, unless its layout is `pooled`."""

    @property
    def inertial(self) -> Pose:
        return self.link_from_body @ self.part.body_from_inertial if self.part else IDENTITY


class Layout:
    """One multibody: a free body, or an empty base that stands for a fixed one, and all that hangs from it.

    A body on a fixed joint adds its mass to the link that carries it. Its shapes still take a link of their own,
    so that it keeps its own contact rules and loads, unless the layout is `pooled` to save links.
    """

    def __init__(self, model: Model, plan: Plan, lumps: Lumps, root: Body, state: State, pooled: bool) -> None:
        self.root = root
        self.base = Link(parent=-1)
        self.links: list[Link] = []
        self.couplings: list[Coupling] = []
        self.spans: dict[str, range] = {}
        """For each joint, the links beyond it."""
        self.merged: dict[str, Branch] = {}
        """By child, each after its parent's: the fixed joints that have no link."""
        self._model, self._lumps, self._state, self._pooled = model, lumps, state, pooled
        self._outward: dict[str, list[tuple[Branch, bool]]] = defaultdict(list)
        for branches, twin in ((plan.branches, False), (plan.closers, True)):
            for branch in branches:
                self._outward[branch.parent].append((branch, twin))
        self._coordinates = 0
        if root.dynamical:
            self._give_body(self.base, -1, root.path)
        stack = [self._grow(root.path, -1, IDENTITY)]  # A chain of fixed joints may be deeper than Python's stack.
        while stack:
            onward = next(stack[-1], None)
            stack.append(self._grow(*onward)) if onward else stack.pop()

    def link(self, index: int) -> Link:
        return self.links[index] if index >= 0 else self.base

    def _grow(self, body: str, index: int, link_from_body: Pose) -> Iterator[tuple[str, int, Pose]]:
        """Add the joints out of a body, and yield each child at the moment when it must be grown in its turn."""
        for branch, twin in self._outward[body]:
            first = len(self.links)
            if not twin and self._lumps.merges(branch):
                self.merged[branch.child] = branch
                self.couplings.append(Coupling(branch.joint, [], reversed=branch.reversed))
                carrier = self.link(index)
                assert carrier.part, "nothing is merged into a fixed body"
                link_from_child = carrier.inertial @ carrier.part.members[branch.child]
                for collider in () if self._pooled else colliders_of(self._model.body[branch.child]):
                    self._add(Link(index, link_from_body=link_from_child, collider=collider, owners=(branch.child,)))
                yield branch.child, index, link_from_child
            else:
                end = self._add_joint(branch, index, link_from_body)
                self._give_body(self.links[end], end, branch.child, twin)
                if not twin:
                    yield branch.child, end, self.links[end].link_from_body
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

    def _give_body(self, link: Link, index: int, body: str, twin: bool = False) -> None:
        part = link.part = self._lumps.part(body, twin)
        if twin:
            return
        if self._pooled:
            placed = [(self._model.body[path], part.body_from_inertial @ pose) for path, pose in part.members.items()]
            colliders = pooled_colliders(placed)
        else:
            colliders = [(collider, (body,)) for collider in colliders_of(self._model.body[body])]
        if colliders:
            link.collider, link.owners = colliders[0]
        for collider, owners in colliders[1:]:
            self._add(Link(index, link_from_body=link.link_from_body, collider=collider, owners=owners))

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
                    "with the joints that can break and each body's further kinds of collision shape.",
                )
            )
        return len(self.links) - 1


def layouts_of(model: Model, plan: Plan, state: State) -> list[Layout]:
    children = {branch.child for branch in plan.branches}
    candidates = [*(body.path for body in plan.bodies), *(branch.parent for branch in (*plan.branches, *plan.closers))]
    lumps, layouts = Lumps(model, plan), []
    for root in (model.body[root] for root in dict.fromkeys(candidates) if root not in children):
        try:
            layouts.append(Layout(model, plan, lumps, root, state, pooled=False))
        except LinkworkError:
            layouts.append(Layout(model, plan, lumps, root, state, pooled=True))
    return layouts
