"""Sorting a graph of joints into trees, and the joints left over, which close loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from msgspec import Struct

from sim_backend.model.joints import Joint
from sim_backend.model.scene import Model


class Partition:
    """Disjoint sets of names. (scipy has one, but importing it would double the time to start.)"""

    def __init__(self) -> None:
        self._above: dict[str, str] = {}

    def find(self, name: str) -> str:
        while (above := self._above.get(name, name)) != name:
            self._above[name] = self._above.get(above, above)
            name = above
        return name

    def join(self, a: str, b: str) -> bool:
        """Put two names in one set, and return whether they were in different ones."""
        a, b = self.find(a), self.find(b)
        self._above[b] = a
        return a != b


class Branch(Struct, frozen=True):
    """One joint of a tree, from a parent body to a child. It is `reversed` if its plug is on the parent."""

    joint: Joint
    parent: str
    child: str
    reversed: bool


class Forest:
    """A spanning forest of the joint graph.

    Every fixed body is a root. Joints are added in the order written, so the last joint of a loop closes it.
    """

    def __init__(self, model: Model, loose: Collection[str]) -> None:
        self.model = model
        self.loops: list[Joint] = []
        self.branch_to: dict[str, Branch] = {}
        """This maps each child to its branch. A parent's entry comes before its children's."""
        self.root_of: dict[str, str] = {}

        trees = Partition()
        for body in model.bodies:
            if not body.dynamical:
                trees.join("", body.path)
        outward: dict[str, list[Branch]] = defaultdict(list)
        plugs = set()
        for joint in model.joints:
            sock, plug = model.ends(joint)
            if joint.path in loose or not (model.body[sock].dynamical or model.body[plug].dynamical):
                continue
            if joint.places and trees.join(sock, plug):
                outward[sock].append(Branch(joint, sock, plug, reversed=False))
                outward[plug].append(Branch(joint, plug, sock, reversed=True))
                plugs.add(plug)
            else:
                self.loops.append(joint)

        for root in sorted(model.bodies, key=lambda body: (body.dynamical, not body.root, body.path in plugs)):
            if root.path in self.root_of:
                continue
            self.root_of[root.path] = root.path
            waiting = outward[root.path][::-1]
            while waiting:
                branch = waiting.pop()
                self.root_of[branch.child] = root.path
                self.branch_to[branch.child] = branch
                waiting += [onward for onward in outward[branch.child][::-1] if onward.child != branch.parent]

    def to_root(self, body: str) -> Iterator[Branch]:
        """Yield the branches from a body up to its root."""
        while branch := self.branch_to.get(body):
            yield branch
            body = branch.parent
