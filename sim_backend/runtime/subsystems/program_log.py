"""The subsystem that keeps what programs have come to since the last reset."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import replace

from sim_backend.formats.data.poses import poses_file, read_poses
from sim_backend.model.program_results import Collision, ProgramResult
from sim_backend.model.source import LinkworkError, Problem, Span
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem

_MOST_SHOWN = 50


class ProgramLog(Subsystem):
    """Holds the newest collisions, and the result of the last program."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.collisions: tuple[Collision, ...] = ()
        self.result: ProgramResult | None = None
        self.failures = 0
        """This counts the runs of programs of steps that were not `ok`. A reset leaves it alone."""

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.collisions, self.result = (), None

    def problems(self) -> list[Problem]:
        """Warn of each poses file that cannot be read, unless the scene's own targets take its place."""
        model, found = self.host.model, list[Problem]()
        for file in dict.fromkeys(it.file for it in model.robots if not model.teaches(it.name)):
            try:
                read_poses(poses_file(Path(file)))
            except LinkworkError as error:
                found.append(replace(error.problems[0], severity="warning"))
        return found

    def snapshot(self) -> tuple[tuple[Collision, ...], ProgramResult | None]:
        return self.collisions, self.result

    def restore(self, state: tuple[tuple[Collision, ...], ProgramResult | None]) -> None:
        self.collisions, self.result = state

    def report(self, collision: Collision, span: Span) -> None:
        self.collisions = (*self.collisions[1 - _MOST_SHOWN :], collision)
        self.host.events.append(Problem.at(span, collision.message, "warning"))

    def extend_frame(self, frame: Frame) -> Frame:
        return replace(frame, collisions=self.collisions) if self.collisions else frame
