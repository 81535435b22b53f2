"""The Study panel. Its inside is made when it is first seen, since that imports much."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QVBoxLayout

from sim_backend.model.source import LinkworkError
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.study.preview import RunPreview

if TYPE_CHECKING:
    from widgets.study.workspace import StudyWorkspace

_LINES = 20


class StudyPanel(Panel):
    """Runs the open file many times with other values of its variables. With `trust`, plug-ins need no consent."""

    layout_key = "StudyPanel"

    def __init__(self, bench: Workbench, *, trust: bool) -> None:
        super().__init__(bench, "Study")
        self.preview = RunPreview(bench)
        self._trust = trust
        self._workspace: StudyWorkspace | None = None
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self.setMinimumHeight(24)
        bench.messages.cable_lengths_wanted.connect(self.find_cable_lengths)

    @property
    def workspace(self) -> StudyWorkspace:
        if not self._workspace:
            from widgets.study.workspace import StudyWorkspace

            self._workspace = StudyWorkspace(self.bench, self.preview, trust=self._trust)
            self._workspace.resize(self.size())
            self._workspace.started.connect(lambda: self.grow_to(_LINES))
            self._layout.addWidget(self._workspace)
        return self._workspace

    def action_records(self) -> list[Action]:
        client = self.bench.client
        # fmt: off
        return [
            Action("study", "Set Up a Study", self.open, "Simulation", "study", "flask-outline",
                   help="Sweep variables, find their tolerances, or search for their best values"),
            Action("find_cable_lengths", "Find Cable Lengths", self.find_cable_lengths, "Simulation", "study",
                   help="Search for span lengths with which the cables pass their check",
                   enabled=lambda: client.editable and bool(client.model.cables and client.model.programs)),
        ]
        # fmt: on

    def open(self) -> None:
        self.wants_showing.emit()
        self.workspace.show()
        self.grow_to(_LINES)

    def find_cable_lengths(self) -> None:
        self.open()
        try:
            self.workspace.find_cable_lengths()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._workspace and self.in_sight:
            QTimer.singleShot(0, self, self.open)
