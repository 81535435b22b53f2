"""Making a multibody's contacts inelastic while it is pressed hard.

pybullet takes the speed that applied forces would give a link, were it free, for a speed of impact. A light leg that
bears a heavy body would bounce off the ground on which it stands, and gain energy at every step.
"""

from __future__ import annotations

from collections.abc import Collection

from sim_backend.physics.multibody import Multibody

HARD_SLIDE = 0.1
HARD_TURN = 0.5
"""The change of speed, in one step, that counts as being pressed hard: in m/s and in rad/s."""
_MUTED_SECONDS = 1.0


class Restitution:
    def __init__(self, timestep: float) -> None:
        """`after_step` is called once in each `timestep`, however that is divided."""
        self._steps = round(_MUTED_SECONDS / timestep) + 1
        self._muted: dict[Multibody, int] = {}

    def mute(self, multibody: Multibody) -> None:
        if multibody not in self._muted:
            multibody.set_elastic(False)
        self._muted[multibody] = self._steps

    def after_step(self) -> None:
        for multibody, left in tuple(self._muted.items()):
            self._muted[multibody] = left - 1
            if not left:
                del self._muted[multibody]
                multibody.set_elastic(True)

    def keep_only(self, multibodies: Collection[Multibody]) -> None:
        self._muted = {multibody: left for multibody, left in self._muted.items() if multibody in multibodies}
