"""The subsystem that moves cables. Only this module names the package that solves them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from msgspec.structs import replace

from sim_backend.model.cables import USUAL_DAMPING, CableMaterial, CrossSection, GripFrame
from sim_backend.model.signals import cables as rows
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Subsystem
from sim_backend.runtime.subsystems.dynamics import Dynamics

if TYPE_CHECKING:
    from sim_backend.cables.running import Cables as Cables
    from sim_backend.cables.wear import Wear


class Cabling(Subsystem):
    """Steps the cables with the bodies, and keeps the peak loads that they have been through."""

    signals = {"cable": rows.CABLE, "cable_material": rows.MATERIAL, "gripper": rows.GRIPPER}
    cables: Cables
    peak_loads: Wear

    def adopt(self, change: Change) -> None:
        if change.restart:
            # The window imports the commands, and must not load the solver with them.
            from sim_backend.cables.running import Cables
            from sim_backend.cables.wear import Wear

            self.cables = Cables(cast(Any, self.host.world), self.host.announce)
            self.peak_loads = Wear(self.cables)
        self.cables.adopt()
        self.peak_loads.adopt()
        self.host.subsystem(Dynamics).after_substep = self.cables.after_part if self.cables.strands else None

    def before_step(self) -> None:
        if self.cables.strands:
            self.cables.before_step()

    def step(self, measure: bool) -> None:
        if self.cables.strands:
            self.peak_loads.step(self.host.time + self.host.timestep)

    def after_step(self, last: bool) -> None:
        if self.cables.failure:
            self.host.running = False
            raise LinkworkError(self.cables.failure)

    def extend_frame(self, frame: Frame) -> Frame:
        cables = self.cables.frames(running=frame.running)
        return replace(frame, cables=cables, grips=tuple(self.grip(it.path) for it in self.host.model.grippers))

    def state_of(self, cable: str) -> Any:
        return self.cables.strand(cable)

    def grip(self, gripper: str) -> GripFrame:
        return self.cables.grip(gripper)

    def material(self, path: str) -> CableMaterial:
        return self.cables.materials[path]

    def set_material(self, material: CableMaterial) -> None:
        self.cables.set_material(material)

    def section_of(self, material: str) -> CrossSection | None:
        """Return the cross-section of the first cable that is made of a material."""
        return next((section for it in self.host.model.cables for name, section in it.makeup if name == material), None)

    def rebind(self, cable: str) -> None:
        self.cables.rebind(cable)
        self.peak_loads.rebound(self.cables.strand(cable))

    def top_speed(self) -> float:
        """Return the greatest component of the velocity of any point of any cable, in m/s."""
        return max((float(np.abs(it.points["vel"][:, :3]).max()) for it in self.cables.strands.values()), default=0.0)

    def untwist(self) -> None:
        """Let round cables roll in their clamps, as they do while the clamps are still open."""
        from sim_backend.cables.fitting import let_roll

        for cable in self.cables.strands.values():
            let_roll(cable, cast(Any, self.host.world))

    def add_damping(self) -> None:
        """Damp stretch for settling, since a load would bob on a lightly damped rope for ever."""
        for cable in self.cables.strands.values():
            cable.points["lag"][:, 2] = np.maximum(cable.points["lag"][:, 2], USUAL_DAMPING)

    def restore_damping(self) -> None:
        for cable in self.cables.strands.values():
            cable.furnish(self.cables.materials, self.host.timestep)
