"""The subsystem of cables and grippers. The world steps them together with the bodies."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.cabling.fitting import let_roll
from sim_backend.dynamics.cabling.peak_loads import PeakLoads, PeakRecord
from sim_backend.dynamics.cabling.system import Cables, CablesSnapshot
from sim_backend.model.cables import USUAL_DAMPING, CableMaterial, CrossSection, GripFrame
from sim_backend.model.signals import cables as rows
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Subsystem

_Snapshot = tuple[CablesSnapshot, dict[str, PeakRecord]]


class Cabling(Subsystem):
    """Lays the cables, works the grippers, and keeps the peak loads that the cables have been through."""

    signals = {"cable": rows.CABLE, "cable_material": rows.MATERIAL, "gripper": rows.GRIPPER}
    cables: Cables
    peak_loads: PeakLoads
    _restless: list[Problem]

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.cables = Cables(self.host.world)
            self.peak_loads = PeakLoads(self.cables)
        self.cables.adopt()
        self.peak_loads.adopt()
        if change.restart:
            self._restless = []
        if change.restart and change.model.equilibrate:
            try:
                self.equilibrate()
            except LinkworkError as error:
                message = f"The scene starts as it is written, not at rest. {error}"
                self._restless = [
                    Problem.at((change.model.cables or change.model.wires)[0].origin.span, message, "warning")
                ]

    def problems(self) -> list[Problem]:
        return self._restless

    def equilibrate(self) -> bool:
        """Put cables, wires and what hangs on them at rest. Return whether there are any."""
        if self.cables.names:
            self.cables.equilibrate()
        return bool(self.cables.names)

    def before_step(self) -> None:
        if self.cables.strands or self.cables.wires:
            self.cables.before_step()

    def step(self) -> None:
        if self.cables.strands:
            self.cables.after_step()
            self.peak_loads.step(self.host.time + self.host.timestep)

    def snapshot(self) -> _Snapshot:
        return self.cables.snapshot(), self.peak_loads.snapshot()

    def before_restore(self, state: _Snapshot) -> None:
        self.cables.prepare_to_restore(state[0])

    def restore(self, state: _Snapshot) -> None:
        self.cables.restore(state[0])
        self.peak_loads.restore(state[1])

    def extend_frame(self, frame: Frame) -> Frame:
        cables = self.cables.frames(running=frame.running)
        return replace(frame, cables=cables, grips=tuple(self.grip(it.path) for it in self.host.model.grippers))

    def state_of(self, cable: str) -> CableState:
        return self.cables.strand(cable)

    def grip(self, gripper: str) -> GripFrame:
        return self.cables.grip(gripper)

    def material(self, path: str) -> CableMaterial:
        return self.cables.materials[path]

    def set_material(self, material: CableMaterial) -> None:
        self.cables.set_material(material)

    def section_of(self, material: str) -> CrossSection | None:
        """Return the cross-section of the first cable or wire that is made of a material."""
        return next((section for name, section in self.host.model.cable_makeups if name == material), None)

    def rebind(self, cable: str) -> None:
        self.cables.rebind(cable)
        self.peak_loads.rebound(self.cables.strand(cable))

    def top_speed(self) -> float:
        """Return the greatest component of the velocity of any point of any cable, in m/s."""
        return max((float(np.abs(it.points["vel"][:, :3]).max()) for it in self.cables.strands.values()), default=0.0)

    def untwist(self) -> None:
        """Let round cables roll in their clamps, as they do while the clamps are still open."""
        for cable in self.cables.strands.values():
            let_roll(cable, self.host.world)

    def add_damping(self) -> None:
        """Damp stretch for settling, since a load would bob on a lightly damped rope for ever."""
        for cable in self.cables.strands.values():
            cable.points["lag"][:, 2] = np.maximum(cable.points["lag"][:, 2], USUAL_DAMPING)

    def restore_damping(self) -> None:
        for cable in self.cables.strands.values():
            cable.set_materials(self.cables.materials, self.host.timestep)
