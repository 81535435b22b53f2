"""What the dialogs that edit controllers share."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QVBoxLayout, QWidget

from sim_backend.commands.joints import ReleaseAxis
from sim_backend.commands.winches import DriveWinch
from sim_backend.model.robots import Robot
from sim_backend.model.source import LinkworkError
from widgets.common.dialog_position import stand_beside_the_view
from widgets.common.text import Label, restyle
from widgets.core.panel import Workbench


def require_current_model(bench: Workbench) -> None:
    """Mapping goes by the model, which has to be the one that the text describes."""
    if not bench.sync.settled:
        raise LinkworkError("The last edit is still being read. Try again in a moment.")


class EditDialog(QDialog):
    """The base of the dialogs that edit the controllers of a robot or, with None, of the scene itself.

    While it is open no input drives anything. If the edit fails it stays open, and says why.
    """

    def __init__(self, bench: Workbench, robot: Robot | None, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.bench, self.robot, self.model = bench, robot, bench.client.model
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(46 * self.fontMetrics().horizontalAdvance("0"))
        self.form = QFormLayout()
        self.note = Label(tone="faint", wrap=True)
        self.note.setMinimumHeight(2 * self.fontMetrics().height())
        buttons = self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addLayout(self.form, 1)
        column.addWidget(self.note)
        column.addWidget(buttons)
        self.confirm.setDefault(True)  # The button must be in the dialog first, or Enter would cancel.
        bench.inputs.captured = True
        bench.client.loaded.connect(self._on_loaded)

    def open(self) -> None:
        stand_beside_the_view(self)
        super().open()

    def edit(self) -> list[str]:
        """Make the edit, and return the axes and winches that it maps."""
        raise NotImplementedError

    def short(self, path: str) -> str:
        return path.removeprefix(f"{self.robot.name}/") if self.robot else path

    def show_note(self, text: str, tone: str = "faint") -> None:
        self.note.setText(text)
        restyle(self.note, "tone", tone)

    def accept(self) -> None:
        if self.apply():
            super().accept()

    def apply(self) -> bool:
        try:
            require_current_model(self.bench)
            axes = self.edit()
        except LinkworkError as error:
            self.show_note(str(error), "error")
            return False
        for axis in axes:  # A joint that has been jogged or dragged would pay its controller no heed.
            self.bench.client.send(DriveWinch(axis) if axis in self.model.winch else ReleaseAxis(axis))
        return True

    def done(self, result: int) -> None:
        self.bench.inputs.captured = False
        super().done(result)

    def _on_loaded(self) -> None:
        model = self.bench.client.model
        if (model.axis.keys(), model.winch.keys()) == (self.model.axis.keys(), self.model.winch.keys()):
            self.model, self.robot = model, self.robot and model.robot[self.robot.name]
        else:
            self.reject()
