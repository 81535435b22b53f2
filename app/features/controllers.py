"""The actions for writing controllers: New Controller, and the folders whose code may run unasked."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.editing.questions import ask
from app.editing.save_as import ask_save_as
from sim_backend import consent
from sim_backend.editing.new_controller import new_controller
from sim_backend.editing.scene import files
from sim_backend.model.robots import Robot
from sim_backend.model.source import LinkworkError, Problem
from widgets.core.actions import Action, literal
from widgets.scene_tools.session import EditSession

_WHAT_ALLOWING_MEANS = (
    "Every Python controller in this folder will run without asking, whatever it holds now or later, and can do "
    "anything that you can on this computer. Allow only a folder of your own, and put nobody else's files in it."
)


class ControllerActions:
    """Makes a controller for the selected robot, and allows or withdraws folders."""

    def __init__(self, window: QWidget, session: EditSession) -> None:
        self._window, self._session, self._bench = window, session, session.bench
        self._bench.messages.folder_consent_wanted.connect(self._ask_to_allow)

    def action_records(self) -> list[Action]:
        session = self._session
        # fmt: off
        return [
            Action("new_controller", "New Controller", self._new, "Simulation", "driving", "language-python",
                   help="Write a Python controller for the selected robot, and open it",
                   enabled=lambda: session.usable and bool(self._bench.client.model.robots)),
            Action("allowed_folders", "Allowed Folders", menu="Simulation", group="driving", icon="folder-key-outline",
                   help="Folders whose controllers reload without asking", choices=self._folder_choices),
        ]
        # fmt: on

    def _robot(self) -> Robot:
        robots, selected = self._bench.client.model.robots, self._bench.selection.paths
        chosen = [robot for path in selected for robot in robots if robot.owns(f"{path}/")] or robots
        if len({robot.name for robot in chosen}) != 1:
            raise LinkworkError("Select the one robot that the controller is for.")
        return chosen[0]

    def _new(self) -> None:
        bench = self._bench
        if not self._session.attempt(self._robot):
            return
        write = partial(bench.sync.flush, partial(self._session.attempt, self._write))
        if files.is_untitled(Path(bench.client.model.file)):  # A controller is a file beside its scene.
            bench.messages.said.emit("Save the scene first. The controller goes beside it.")
            ask_save_as(self._window, bench, bench.documents.open(bench.client.model.file), write)
        else:
            write()

    def _write(self) -> None:
        bench = self._bench
        file = new_controller(bench.documents, bench.client.model, self._robot())
        bench.sync.flush(partial(bench.messages.source_wanted.emit, Problem("", str(file), 1)))
        bench.messages.said.emit(f"Made {file}. Press F5 to run it.")

    def _folder_choices(self) -> list[Action]:
        frame, allowed = self._bench.client.frame, consent.allowed_folders()
        plugins = [Path(it.plugin) for it in frame.controllers if it.plugin.lower().endswith(".py")] if frame else []
        offered = dict.fromkeys(it.parent for it in plugins if it.parent not in allowed and self._bench.client.editable)
        choices = [Action("allow", literal(f"Allow {it}…"), partial(self._ask_to_allow, str(it))) for it in offered]
        for folder in allowed:
            withdraw = partial(self._session.attempt, partial(consent.withdraw_folder, folder))
            choices.append(Action("withdraw", literal(f"Stop Allowing {folder}"), withdraw, group="allowed"))
        return choices or [Action("none", "No Python controller is open", enabled=lambda: False)]

    def _ask_to_allow(self, folder: str) -> None:
        if self._session.attempt(partial(consent.require_allowable, Path(folder))):
            allow = partial(self._session.attempt, partial(consent.allow_folder, Path(folder)))
            ask(self._window, "Allow a Folder", _WHAT_ALLOWING_MEANS, {"&Allow the Folder": allow}, [folder])
