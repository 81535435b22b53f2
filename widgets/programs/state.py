"""What the parts of the Program panel share: the chosen robot, program, steps and target, and the way to edit them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, Signal

from sim_backend.commands.base import Command
from sim_backend.commands.ik import Reach
from sim_backend.commands.joints import Hold
from sim_backend.editing.scene import programming
from sim_backend.formats.data.poses import PoseBook, as_programs, poses_file, read_poses
from sim_backend.model.programs import Program, Target
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded
from widgets.programs.inherited import copy_into_scene
from widgets.programs.teaching import axes_of
from widgets.scene_tools.ik_state import IkState
from widgets.scene_tools.session import EditSession
from widgets.scene_tools.tool_frames import tool_frames


class ProgramState(QObject):
    """Holds the chosen robot's targets and programs as the text has them, and what the user has selected."""

    changed = Signal()
    """The contents have changed, or another robot or program is chosen."""
    selected = Signal()

    def __init__(self, session: EditSession, ik: IkState, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.ik, self.bench = session, ik, session.bench
        self.robots: list[str] = []
        self.robot = ""
        """The empty name stands for the scene's own joints."""
        self.tools: list[str] = []
        self.programs: dict[str, Program] = {}
        self.targets: dict[str, Target] = {}
        self.program_name = ""
        self.steps: list[int] = []
        self.target = ""
        self.last_target = ""
        """This target was selected last, and may be so no longer."""
        self.subject: Literal["program", "steps", "target"] = "program"
        """The user selected this last, so its details are shown."""
        self.approach = 0.1
        """Pick and Place come in along a straight line of this length."""
        self.own_file: Path | None = None
        """This is the chosen robot's poses file."""
        self._book = PoseBook(1)
        self._read: Model | None = None
        self.bench.client.loaded.connect(self._on_loaded)
        self.bench.client.sent.connect(self._on_sent)
        self.bench.selection.watch(self._on_selection)
        session.changed.connect(self._follow_text)

    @property
    def model(self) -> Model:
        """The newest model, of which the simulation may not have heard yet."""
        return self.session.editor.model

    @property
    def program(self) -> Program:
        """The chosen program. A scene gains it with its first step."""
        return self.programs.get(self.program_name) or Program("", self.robot)

    @property
    def tool(self) -> str:
        """The program's tool. Until there is a program, the Reach panel's choice counts."""
        chosen = self.ik.end if not self.program.path and self.ik.end in self.tools else ""
        return self.program.tool or chosen or next(iter(self.tools), "")

    @property
    def alone(self) -> bool:
        """Whether no scene places the robot, so that it keeps its poses in its own file."""
        return self.robot in self.model.robot and not self.model.robot[self.robot].origin.span.file

    @property
    def inherited(self) -> bool:
        """Whether what is shown comes from the file of a robot that the scene has taught nothing."""
        return bool(self._book.poses) and not self.model.teaches(self.robot)

    def choose_robot(self, robot: str) -> None:
        self.robot, self.steps, self.target = robot, [], ""
        self._refresh()
        if self.ik.watching and self.tool:
            self.ik.choose(self.tool)

    def choose_program(self, name: str) -> None:
        self.program_name, self.steps, self.subject = name, [], "program"
        self._refresh()

    def select_steps(self, steps: Iterable[int]) -> None:
        self.steps = sorted(steps)
        self.subject = "steps" if self.steps else "program"
        self.selected.emit()

    def select_target(self, target: str) -> None:
        if target:
            self.bench.selection.set([])  # Or the Move tool would show its handles too.
        self.target, self.last_target = target, target or self.last_target
        self.subject = "target" if target else "steps" if self.steps else "program"
        self.selected.emit()

    def change(self, label: str, edit: Callable[[], object]) -> bool:
        """Make one undo step of an edit, or report why not. Return whether it was made.

        Inherited poses are copied into the scene first, and may get other names, so `edit` must look names up afresh.
        """
        editor, before = self.session.editor, (self.program_name, self.steps, self.target)

        def run() -> None:
            with editor.change(label):
                if self.inherited:
                    poses, sequences = copy_into_scene(editor, self.robot, self._book)
                    self.target, self.program_name = poses.get(self.target, ""), sequences.get(self.program_name, "")
                self._take_contents()
                edit()
                editor.refresh()
                if self.inherited:  # An empty program keeps the robot's own poses from coming back.
                    self.add_program()

        if not (made := self.session.attempt(run)):
            self.program_name, self.steps, self.target = before
        self._refresh()
        return made

    def unused_name(self, wanted: str) -> str:
        outline = self.session.editor.outline
        return outline.unused_name(outline.root, programming.element_name(wanted))

    def add_program(self) -> None:
        """Add an empty program, and choose it. Call this within `change`."""
        name = self.unused_name(f"{self.robot}_cycle" if len(self.robots) > 1 else "cycle")
        programming.add_all(self.session.editor, [], [Program(name, self.robot, tool=self.tool)])
        self.session.editor.refresh()
        self.program_name, self.steps = name, []
        self._take_contents()

    def _take_contents(self) -> None:
        model, whose = self.model, (self.robot, "")
        if self.inherited:
            self.programs, self.targets = as_programs(self._book, self.robot)
        else:
            self.programs = {it.path: it for it in model.programs if it.robot in whose and not it.file}
            self.targets = {it.path: it for it in model.targets if it.robot in whose}

    def _refresh(self) -> None:
        model = self._read = self.model
        self.robots = [name for name in (*model.robot, *[""] * bool(model.file)) if axes_of(model, name)]
        if self.robot not in self.robots:
            taught = (it.robot for it in model.programs if it.robot in self.robots and it.instructions)
            self.robot = next(taught, next(iter(self.robots), ""))
        self.tools = tool_frames(model, self.robot) if self.robots else []
        self._read_own_file()
        self._take_contents()
        if self.program_name not in self.programs:
            self.program_name, self.steps = next(iter(self.programs), ""), []
        count = len(self.program.steps)
        self.steps = [step for step in self.steps if step < count]
        self.target = self.target if self.target in self.targets else ""
        self.last_target = self.target or self.last_target
        if not {"steps": self.steps, "target": self.target}.get(self.subject):
            self.subject = "program"
        self.changed.emit()
        self.selected.emit()

    def _read_own_file(self) -> None:
        robot = self.model.robot.get(self.robot)
        file = poses_file(Path(robot.file)) if robot and not self.alone else None
        if file != self.own_file:
            self.own_file, self._book = file, PoseBook(1)
            with contextlib.suppress(LinkworkError):  # The load has warned of it.
                self._book = read_poses(file) if file else self._book

    def _follow_text(self) -> None:
        if self._read is not self.model:
            self._refresh()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:
            self.robot, self.program_name, self.target, self.steps = "", "", "", []
            self.own_file, self._book = None, PoseBook(1)
        self._refresh()

    def _on_sent(self, command: Command) -> None:
        """Once the user has moved the robot, a new move is meant to go there and not to the selected target."""
        if self.target and isinstance(command, Reach | Hold):
            self.select_target("")

    def _on_selection(self) -> None:
        if self.target and self.bench.selection.paths:
            self.select_target("")
