"""Which pairs of bodies collide."""

from __future__ import annotations

from sim_backend.model.scene import Model


class ContactTable:
    """Says which pairs of bodies collide.

    Two bodies collide unless they share a joint, or the last contact group that holds both turns it off.
    """

    def __init__(self, model: Model) -> None:
        self._groups = model.contact_groups
        self.groups_of: dict[str, set[int]] = {body.path: set() for body in model.bodies}
        for index, group in enumerate(model.contact_groups):
            for body in group.bodies:
                self.groups_of[body].add(index)
        self.joined: dict[str, set[str]] = {body.path: set() for body in model.bodies}
        for joint in model.joints:
            if not joint.collide:
                sock, plug = model.ends(joint)
                self.joined[sock].add(plug)
                self.joined[plug].add(sock)

    def collide(self, a: str, b: str) -> bool:
        if a == b or b in self.joined[a]:
            return False
        shared = self.groups_of[a] & self.groups_of[b]
        return not shared or self._groups[max(shared)].enable
