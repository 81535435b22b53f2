"""Noticing that geared fingers hold something.

The grip passes through gears and very light links, which the solver needs many more iterations for. With the usual
number, what is held trembles and creeps out.
"""

from __future__ import annotations

from sim_backend.model.joints import Gear
from sim_backend.model.scene import Model
from sim_backend.physics.engine import Engine
from sim_backend.physics.multibody import Multibody

_LOOK_EVERY = 4
"""Steps."""


class Fingers:
    """The links beyond joints that only a gear moves, and beyond the limited joints that those follow."""

    def __init__(self, engine: Engine, model: Model, gears: list[Gear], multibodies: list[Multibody]) -> None:
        self._engine, self._steps = engine, 0
        joints = {
            model.joint_of_axis[axis].path
            for gear in gears
            if model.axis[gear.up].limited and not (model.axis[gear.down].spring or model.axis[gear.down].damper)
            for axis in (gear.up, gear.down)
        }
        self._links = {
            multibody.id: links
            for multibody in multibodies
            if (links := {link for joint in joints for link in multibody.layout.spans.get(joint, ())})
        }

    def __bool__(self) -> bool:
        return bool(self._links)

    def before_step(self) -> None:
        self._steps += 1
        for multibody, links in () if self._steps % _LOOK_EVERY else self._links.items():
            if any(contact[3] in links and contact[9] > 0 for contact in self._engine.getContactPoints(multibody)):
                self._engine.be_thorough()
