"""The Study panel."""

from __future__ import annotations

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QVBoxLayout

from sim_backend.model.source import LinkworkError
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.study.preview import RunPreview

_LINES = 20


class StudyPanel(Panel):
    """Runs the open file many times with other values of its variables. With `trust`, plug-ins need no consent."""

    layout_key = "StudyPanel"

    def __init__(self, bench: Workbench, *, trust: bool) -> None:
        super().__init__(bench, "Study")
        self.preview = RunPreview(bench)
        self._trust = trust
        self.setMinimumHeight(24)
        bench.messages.cable_lengths_wanted.connect(self.find_cable_lengths)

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
        self.grow_to(_LINES)

    def find_cable_lengths(self) -> None:
        self.open()
        try:
            self.workspace.find_cable_lengths()
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])

    def _make_widgets(self) -> None:
        from widgets.study.workspace import StudyWorkspace

        self.workspace = StudyWorkspace(self.bench, self.preview, trust=self._trust)
        self.workspace.resize(self.size())
        self.workspace.started.connect(lambda: self.grow_to(_LINES))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.workspace)
        self.workspace.show()
        QTimer.singleShot(0, self, self._make_room)  # The dock is not in its place yet.

    def _make_room(self) -> None:
        if self.in_sight:
            self.grow_to(_LINES)
