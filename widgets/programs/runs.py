"""Running the chosen program, and what the simulation says of it before, during and after a run."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands import playback
from sim_backend.commands.base import Command
from sim_backend.commands.cables import CheckCables
from sim_backend.commands.run import Reset, Stop
from sim_backend.model.program_results import Collision, ProgramPreview, ProgramResult, TargetReach
from sim_backend.model.programs import Move
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import Frame
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.client import Then
from widgets.core.timeline import TimelineMark
from widgets.programs.state import ProgramState

_PAUSE_MS = 250
"""A preview waits this long after an edit, in case another follows."""
_RUNS = (playback.RunNamedProgram, playback.RunPrograms, playback.RunProgram, CheckCables)


class ProgramRuns(QObject):
    """Starts runs, and holds the preview, the running steps, the collisions and the result."""

    changed = Signal()
    stepped = Signal()
    """Another step is running, or none is."""
    finished = Signal()
    """There is a new `result`."""
    collision_chosen = Signal()

    def __init__(self, state: ProgramState) -> None:
        super().__init__(state)
        self._state, self._client = state, state.bench.client
        self.wanted = False
        """Previews cost the simulation time, so they are made only while someone sees them."""
        self.preview: ProgramPreview | None = None
        self.unreachable: dict[str, str] = {}
        """This gives the reason for each target that the tool cannot reach."""
        self.running: dict[str, int] = {}
        """This gives the step of each program that is under way at the moment shown."""
        self.collisions: tuple[Collision, ...] = ()
        self.result: ProgramResult | None = None
        self.outdated = False
        """Whether the scene has been edited since the result."""
        self._asked: object = None
        self._asking = False
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._ask)
        self._client.loaded.connect(self._on_loaded)
        self._client.frame_arrived.connect(self._on_frame)
        self._client.replied.connect(self._on_reply)
        self._client.state_changed.connect(self._ask_soon)
        state.changed.connect(self._ask_soon)

    @property
    def step(self) -> int | None:
        return self.running.get(self._state.program_name)

    @property
    def under_way(self) -> bool:
        return bool(self.running) and self._client.running

    @property
    def current(self) -> bool:
        """Whether the preview is that of the program as it is now."""
        return self._asked == self._question and not self._asking

    @property
    def _question(self) -> object:
        return self._client.last_loaded.revision, self._state.program, self._state.tool

    def want(self, wanted: bool) -> None:
        self.wanted = wanted
        self._ask_soon()
        self.changed.emit()

    def run(self) -> None:
        """Run from the scene's start, so that every run is the same. Or stop the run that is under way."""
        state = self._state
        if self.under_way:
            self._client.send(Stop())
        elif state.inherited:
            self._from_start(playback.RunProgram(state.program, tuple(state.targets.values())))
        else:
            self._from_start(playback.RunNamedProgram(state.program_name))

    def together(self) -> list[str]:
        """Return a program for each robot that has one: the chosen one, and the first of each other robot."""
        programs = (it for it in reversed(self._state.model.programs) if it.robot and it.instructions)
        chosen = self._state.program
        by_robot = {it.robot: it.path for it in programs} | ({chosen.robot: chosen.path} if chosen.robot else {})
        return sorted(filter(None, by_robot.values()))

    def run_together(self) -> None:
        self._from_start(playback.RunPrograms(tuple(self.together())))

    def run_selected(self) -> None:
        """Run only the selected steps, from where the robot is."""
        state = self._state
        steps = [state.program.steps[index] for index in state.steps]
        inner = {id(held) for step in steps for held in getattr(step, "instructions", ())}
        part = replace(state.program, path="steps", instructions=tuple(it for it in steps if id(it) not in inner))
        self._client.send(playback.RunProgram(part, tuple((state.model.target | state.targets).values())))

    def go_to(self, target: str) -> None:
        state = self._state
        if found := (state.model.target | state.targets).get(target):
            state.ik.reference = found.frame if found.frame in state.model.body else state.ik.reference
            self._client.send(playback.GoToTarget(found, state.tool))

    def go_to_step(self, index: int) -> None:
        if isinstance(step := self._state.program.steps[index], Move):
            self.go_to(step.to)

    def export(self, file: Path) -> None:
        def say(reply: Reply) -> None:
            if reply.ok:
                self._state.bench.messages.said.emit(reply.text)

        self._from_start(playback.ExportProgram(self._state.program_name, str(file)), say)

    def show_collision(self, collision: Collision) -> None:
        """Go to its moment, and select its step and its bodies."""
        state = self._state
        self._client.timeline.seek(collision.time)
        if program := next((it for it in state.model.programs if it.path == collision.program), None):
            if program.robot and program.robot != state.robot:
                state.choose_robot(program.robot)
            state.choose_program(program.path)
            state.select_steps([collision.step] * (0 <= collision.step < len(program.steps)))
            self.collision_chosen.emit()
        state.bench.selection.set(body for body in collision.bodies if body in state.model.body)

    def _from_start(self, command: Command, then: Then | None = None) -> None:
        self._client.timeline.to_present()
        self._client.send(Reset(), lambda reply: self._client.send(command, then) if reply.ok else None)

    def _ask_soon(self) -> None:
        if self.preview and self.preview.program != self._state.program_name:
            self.preview = None
            self.changed.emit()
        self._pause.start(_PAUSE_MS)

    def _ask(self) -> None:
        state, client = self._state, self._client
        idle = client.alive and not client.running and not self._asking and state.bench.sync.settled
        if not (self.wanted and idle and state.robots) or state.alone or self.current:
            return
        self._asked = self._question
        if state.tool and any(target.pose for target in state.targets.values()):
            client.send(playback.CheckTargets(state.tool), self._on_answer)
        else:
            self.unreachable = {}
        if state.program.instructions:
            self._asking = True
            client.send(playback.PreviewProgram(state.program_name, from_start=True), self._on_preview)
        else:
            self.preview = None
        self.changed.emit()

    def _on_preview(self, reply: Reply) -> None:
        self._asking = False
        self.preview = reply.answer if isinstance(reply.answer, ProgramPreview) else None
        self.changed.emit()
        self._ask_soon()

    def _on_answer(self, reply: Reply) -> None:
        if isinstance(answer := reply.answer, TargetReach):
            self.unreachable = {target: reason for target, reason in answer.reasons.items() if reason}
            self.changed.emit()
        elif isinstance(answer, ProgramResult):
            self.result, self.outdated = answer, False
            self.changed.emit()
            self.finished.emit()
            if answer.reason and not answer.collisions:  # A collision has been reported already.
                self._state.bench.messages.failed.emit(Problem(answer.reason))

    def _on_reply(self, command: Command, reply: Reply) -> None:
        meant = command.resolved()
        if isinstance(meant, CheckCables) and not meant.program:
            return
        if reply.ok and isinstance(meant, _RUNS):
            self._client.send(playback.AskProgramResult(), self._on_answer)

    def _on_loaded(self, loaded: Loaded) -> None:
        self.outdated, self.collisions, self.running = True, (), {}
        if loaded.fresh:
            self.result, self.preview, self.unreachable, self._asked = None, None, {}, None
        self.changed.emit()
        self._ask_soon()

    def _on_frame(self, frame: Frame) -> None:
        if (running := {it.program: it.step for it in frame.steps}) != self.running:
            self.running = running
            self.stepped.emit()
        if frame.collisions != self.collisions and self._client.timeline.moment is None:
            self.collisions = frame.collisions
            marks = (
                TimelineMark(it.time, it.message, chosen=partial(self.show_collision, it)) for it in self.collisions
            )
            self._client.timeline.set_marks("collisions", marks)
            self.changed.emit()
