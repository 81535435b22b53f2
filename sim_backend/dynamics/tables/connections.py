"""How joints connect a model's bodies: into mechanisms, and into welds that move as one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from sim_backend.kinematics.forest import Partition
from sim_backend.model.contact import ContactTable
from sim_backend.model.scene import Model

_FIXED = ""


class Connections:
    """Numbers each body's weld and mechanism. All fixed bodies, and whatever is welded to one, share one weld."""

    def __init__(self, model: Model, loose: Collection[str]) -> None:
        welds, mechanisms, jointed = Partition(), Partition(), set[str]()
        anchored: dict[str, set[str]] = defaultdict(set)
        for body in model.bodies:
            if not body.dynamical:
                welds.join(_FIXED, body.path)
        for joint in (joint for joint in model.joints if joint.path not in loose):
            ends = model.ends(joint)
            moving = [end for end in ends if model.body[end].dynamical]
            jointed.update(moving)
            if joint.places and not joint.axes:
                welds.join(*ends)
            if len(moving) == 2:
                mechanisms.join(*moving)
            elif moving:
                anchored[moving[0]].update(ends)
        index = model.body_index | {_FIXED: len(model.bodies)}
        self.fixed_weld = index[welds.find(_FIXED)]
        self.weld = {path: index[welds.find(path)] for path in model.body}
        self.mechanism = {path: index[mechanisms.find(path)] for path in model.body if path in jointed}
        """Loose and fixed bodies have none."""
        self.grounded = {self.mechanism[path] for path in anchored}
        """These mechanisms are joined to a fixed body."""
        self.members: dict[int, list[str]] = defaultdict(list)
        for path, mechanism in self.mechanism.items():
            self.members[mechanism].append(path)
        self._carried: dict[str, set[int]] = defaultdict(set)
        for path, joined in anchored.items():
            for end in joined:
                self._carried[end].add(self.mechanism[path])
        self._model = model

    def moved_with(self, bodies: Collection[str]) -> set[str]:
        """Return some bodies with all those of their mechanisms, and of the mechanisms that hang from them."""
        mechanisms = {self.mechanism[path] for path in bodies if path in self.mechanism}
        mechanisms.update(*(self._carried.get(path, ()) for path in bodies))
        return {*bodies, *(path for mechanism in mechanisms for path in self.members[mechanism])}

    def collide(self, table: ContactTable, a: str, b: str | None) -> bool:
        """Whether two bodies collide, where None is the ground."""
        if b is None:
            return self.weld[a] != self.fixed_weld and self._model.body[a].meets_ground
        return self.weld[a] != self.weld[b] and table.collide(a, b)
