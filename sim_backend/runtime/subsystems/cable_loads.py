"""The subsystem that keeps the record of a cable check."""

from __future__ import annotations

from msgspec import Struct
from msgspec.structs import replace

from sim_backend.model.findings import Findings
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Subsystem
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.fatigue import Fatigue
from sim_backend.runtime.subsystems.wire_loads import WireLoads

_MOST_NOTES = 4


class CheckRecord(Struct):
    """What was done to the cables while their peak loads were counted."""

    notes: list[str] = []
    unfinished: bool = False
    settling: bool = False
    """While this is so, the peak loads do not count."""
    finer: Findings | None = None
    """The findings of a repeat with shorter segments and steps."""
    program: str = ""
    following_error: str = ""
    """Says which joint was furthest from the program, if any was too far."""
    warned: bool = False
    """Whether the `following_error` was given as a warning when it happened."""
    activity: str = ""
    """What is going on, where that cannot be seen."""


class CableLoads(Subsystem):
    """Puts the cables' peak loads together with the record of how they came about."""

    state_fields = ("record",)
    record: CheckRecord

    def adopt(self, change: Change) -> None:
        if change.alike:
            return
        if change.restart:
            self.record = CheckRecord()
        recorded = self.host.subsystem(Cabling).peak_loads.findings()
        record, note = self.record, f"The scene was changed at {self.host.time:.2f} s."
        loaded = bool(recorded or self.host.subsystem(WireLoads).findings())
        record.finer = None
        if not loaded:
            record.notes, record.unfinished, record.program, record.following_error = [], False, "", ""
        elif note not in record.notes:
            record.notes = [*record.notes[:_MOST_NOTES], note]

    def extend_frame(self, frame: Frame) -> Frame:
        return replace(frame, activity=frame.activity or self.record.activity)

    def clear(self) -> None:
        """Forget the loads and the cycles so far."""
        self.host.subsystem(Cabling).peak_loads.clear()
        self.host.subsystem(Fatigue).clear()
        self.host.subsystem(WireLoads).clear()

    def findings(self) -> Findings:
        """Return the worst that the cables have been through since the start, or since they were settled."""
        host, record, cabling = self.host, self.record, self.host.subsystem(Cabling)
        materials = {path: cabling.material(path) for path in host.model.cable_material}
        notices = (it.problem.message for it in host.world.watch.notices if it.serious)
        error = [record.following_error] if record.following_error else []
        return Findings(
            cables=() if record.settling else cabling.peak_loads.findings(),
            materials=materials,
            timestep=host.timestep,
            compression=cabling.peak_loads.compressions(),
            segments={cable.path: cable.segments for cable in host.model.cables},
            variables={name: value for source in host.contents.sources for name, value in source.variables.items()},
            notes=(*notices, *record.notes, *error),
            further_notes=(*record.notes, *([] if record.warned else error)),
            unfinished=record.unfinished,
            finer=record.finer and replace(record.finer, materials=materials),
            settling=record.settling,
            program=record.program,
            following_error=record.following_error,
            cycles=() if record.settling else host.subsystem(Fatigue).findings(),
            wires=() if record.settling else host.subsystem(WireLoads).findings(),
        )
