"""What is done to a robot as a whole: make, load, assemble, save or forget its state, stand it up, restore it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QVBoxLayout, QWidget

from app.editing.questions import ask
from app.editing.saving import DocumentSaver
from sim_backend import formats
from sim_backend.commands.base import Command
from sim_backend.commands.files import Assemble, ForgetState, Load, SaveState
from sim_backend.commands.run import Reset
from sim_backend.editing import bundled, robots
from sim_backend.model.pose import Vec3
from sim_backend.model.robots import Robot
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.notice import NoticeBar
from widgets.common.text import Label
from widgets.core.actions import Action, literal
from widgets.core.panel import Workbench
from widgets.editor.panel import EditorPanel


class RobotActions:
    """The menu actions that apply to a whole robot."""

    def __init__(self, window: QWidget, bench: Workbench, editor: EditorPanel, saving: DocumentSaver) -> None:
        self._window, self._bench, self._editor, self._saving = window, bench, editor, saving
        self.notice = NoticeBar()
        self._acknowledged: set[str] = set()
        bench.client.loaded.connect(self._on_loaded)

    @property
    def robot(self) -> Robot | None:
        """The robot that the actions mean: the selected one, else the one in the editor's tab, else the first."""
        bench, current = self._bench, self._editor.current
        loaded = bench.client.model.robots if bench.client.editable else ()
        if len(loaded) < 2:  # The menus ask many times at each change, and comparing files is slow.
            return next(iter(loaded), None)
        selected = (it for it in loaded for path in bench.selection.paths[:1] if it.owns(path + "/"))
        files = ((it, file) for it in loaded for file in (Path(it.file), formats.conf_file(Path(it.file))))
        edited = (it for it, file in files if current and bench.documents.get(file) is current)
        return next(selected, None) or next(edited, None) or loaded[0]

    def action_records(self) -> list[Action]:
        client = self._bench.client

        def named(text: str) -> Callable[[], str]:
            return lambda: f"{text}: {literal(self.robot.name)}" if self.robot and client.model.robots[1:] else text

        def on_robot(run: Callable[[Robot], object]) -> Callable[[], object]:
            return lambda: self.robot and run(self.robot)

        def ready() -> bool:
            return client.alive and self.robot is not None

        def has_state() -> bool:
            return client.alive and self.robot is not None and self._has_state(self.robot)

        # fmt: off
        return [
            Action("new_robot", "&New Robot…", partial(self._saving.before_replacing, self._ask_name), "File", "open",
                   "robot-industrial-outline", ("Ctrl+N",), "Start a robot from a small working one"),
            Action("load", "Load the Te&xt", self._load, "Simulation", "robot", "play-box-edit-outline",
                   ("Ctrl+Return",), "Start afresh from the text as it is in the editor",
                   button_text="Load", enabled=lambda: self._editor.current is not None),
            Action("assemble", named("&Assemble"), on_robot(partial(self._command, Assemble)), "Simulation", "robot",
                   "link-variant", ("F9",), "Close the robot's loops, and save the state that this reaches",
                   button_text="Assemble", enabled=ready),
            Action("save_state", named("Save S&tate"), on_robot(partial(self._command, SaveState)), "File", "save",
                   "map-marker-check-outline", ("Ctrl+Alt+S",), "Make the robot start as it stands now",
                   button_text="Save State", enabled=ready),
            Action("forget_state", named("&Forget the Saved State"), on_robot(self._forget), "File", "save",
                   "map-marker-remove-outline", help="Make the robot start as its text says", enabled=has_state),
            Action("up_axis", named("Up A&xis"), menu="Edit", group="robot", icon="axis-y-arrow",
                   help="Stand a robot upright that opens on its side", choices=self._up_choices, enabled=ready),
            Action("restore_bundled", named("Restore &Bundled"), on_robot(self._ask_restore), "File", "save",
                   "backup-restore", help="Go back from your copy to the robot that came with Linkwork",
                   enabled=self._is_copy),
        ]
        # fmt: on

    def _file(self, robot: Robot) -> Path:
        return self._bench.documents.moves.get(Path(robot.file), Path(robot.file))

    def _has_state(self, robot: Robot) -> bool:
        file = self._file(robot)
        return not bundled.is_bundled(file) and formats.state_file(file).exists()

    def _is_copy(self) -> bool:
        original = bundled.original(self._file(self.robot)) if self.robot else None
        return original is not None and original.is_file()

    def _ask_name(self) -> None:
        dialog = QDialog(self._window)
        dialog.setWindowTitle("New Robot")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        field, fault = QLineEdit(), Label("", "error")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        layout = QVBoxLayout(dialog)
        for widget in (
            Label("Name it. It gets a folder among your robots, and a card in the library."),
            field,
            fault,
            buttons,
        ):
            layout.addWidget(widget)

        def create() -> None:
            try:
                file = robots.new_robot(field.text().strip())
            except LinkworkError as error:
                fault.setText(str(error))
                return
            dialog.accept()
            self._bench.client.send(Load(str(file), alone=True), lambda _: self._editor.go_to(Problem("", str(file))))

        buttons.accepted.connect(create)
        buttons.rejected.connect(dialog.reject)
        dialog.open()

    def _load(self) -> None:
        bench, editor = self._bench, self._editor
        if editor.current and editor.diagnostics.is_loaded(editor.current) and bench.client.alive:
            bench.sync.flush(partial(bench.client.send, Reset()))
        elif document := editor.current:
            bench.sync.flush()
            load = partial(bench.client.send, editor.diagnostics.load_for(document))
            self._saving.before_replacing(load, keeping=editor.diagnostics.loaded_with(document))

    def _command(self, kind: type[Assemble | SaveState], robot: Robot) -> None:
        """Send a command that saves a state: for the text as it is now, and beside a file of the user's."""
        self._bench.documents.own(robot.file)
        self._acknowledged.discard(robot.name)
        command = kind(robot.name)
        self._bench.sync.flush(partial(self._bench.client.send, command, partial(self._on_done, kind)))

    def _forget(self, *chosen: Robot) -> None:
        self._bench.sync.flush()
        for robot in chosen:
            self._bench.client.send(ForgetState(robot.name), partial(self._on_done, ForgetState))

    def _on_done(self, kind: type[Command], reply: Reply) -> None:
        bench = self._bench
        if reply.problems:
            bench.messages.failed.emit(reply.problems[0])
        else:
            bench.messages.said.emit(reply.text)
        if reply.ok and kind is SaveState and not bench.client.running:
            bench.sync.flush(lambda: None)  # Rereading makes Reset go back to this state too.

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:
            self._acknowledged.clear()
        saved = [it for it in loaded.model.robots if it.state_file and it.name not in self._acknowledged]
        if not saved:
            self.notice.hide()
            return
        answers = {"Keep": partial(self._acknowledged.update, [robot.name for robot in saved])}
        own = [robot for robot in saved if self._has_state(robot)]
        who = ", ".join(robot.name for robot in saved[:3]) + (" and others" if saved[3:] else "")
        text = f"{who} start{'s' * (len(saved) == 1)} from a saved state."
        self.notice.offer(text, {"Forget": partial(self._forget, *own), **answers} if own else answers)

    def _up_choices(self) -> list[Action]:
        if not (robot := self.robot):
            return []
        stated = robots.stated_up(self._bench.documents, Path(robot.file))

        def choice(name: str, up: Vec3) -> Action:
            return Action("up", f"Its {name} Is Up", partial(self._set_up, robot, up), checked=lambda: up == stated)

        return [choice(name, up) for name, up in robots.UP_AXES.items()]

    def _set_up(self, robot: Robot, up: Vec3) -> None:
        robots.set_up_axis(self._bench.documents, Path(robot.file), up)
        if robot.state_file and not robot.origin.span.file:
            text = f"{robot.name} will stand as its saved state has it, until that is forgotten."
            self._acknowledged.discard(robot.name)
            self._bench.messages.said.emit(text)

    def _ask_restore(self, robot: Robot) -> None:
        def restore() -> None:
            try:
                aside = self._bench.documents.restore_bundled(self._file(robot))
            except LinkworkError as error:
                self._bench.messages.failed.emit(error.problems[0])
            else:
                self._bench.messages.said.emit(f"Your copy is now in {aside}")

        text = f'Go back to the bundled "{self._file(robot).stem}"? Your copy and its edits are set aside, not deleted.'
        ask(self._window, "Restore Bundled", text, {"&Restore": restore})
