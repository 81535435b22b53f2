"""The Variables panel: a slider and a box for each number that the file has named."""

from __future__ import annotations

import math

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QScrollArea, QSlider, QVBoxLayout, QWidget

from sim_backend.editing.variables import set_variables
from sim_backend.formats.syntax.notation import Notation
from sim_backend.formats.syntax.values import BadValueError
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.studies import Variable
from sim_backend.worker.messages import Loaded
from widgets.common.text import ElidedLabel, Label, placeholder, restyle, tooltip
from widgets.core.panel import Panel, Workbench

_MOST_ROWS = 200
_LEAST_REACH = {"m": 0.01, "rad": math.pi / 2}
"""A slider reaches half its value to either side. One for an angle, or for a length of zero, reaches this far."""
_LEAST_WHOLE_REACH = 4


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, because scrolling the list must not edit the scene."""
        event.ignore()


class VariableRow:
    """The widgets of one variable. The slider counts steps of a round size, in the display unit."""

    def __init__(self, bench: Workbench, name: str, notation: Notation) -> None:
        self._bench, self.name, self.notation = bench, name, notation
        self._step = 0.0
        self.label, self.unit = ElidedLabel(name), Label(notation.shown.symbol, "faint")
        self.label.setMaximumWidth(self.label.fontMetrics().horizontalAdvance("0" * 16))
        self.slider, self.box = _Slider(Qt.Orientation.Horizontal), QLineEdit()
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.box.setFixedWidth(self.box.fontMetrics().horizontalAdvance("0" * 9))
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        for widget in (self.slider, self.box):
            widget.setAccessibleName(name)
        self.slider.valueChanged.connect(self._slide)
        self.slider.sliderReleased.connect(bench.documents.seal)
        self.box.editingFinished.connect(self._take_typed)

    def show(self, value: float) -> None:
        """Show a value in SI. The slider's range moves only if the value lies outside it."""
        if self.slider.isSliderDown():
            return
        unit = self.notation.shown
        shown = unit.from_si(value)
        self.slider.blockSignals(True)
        if not self._step or not self.slider.minimum() <= round(shown / self._step) <= self.slider.maximum():
            least = unit.from_si(_LEAST_REACH.get(self.notation.symbol, 1.0))
            reach = least if not shown or self.notation.symbol == "rad" else abs(shown) / 2
            self._step, low = 10.0 ** math.floor(math.log10(reach / 20)), shown - reach
            if self.notation.whole:  # Most such numbers count something, so the slider does not cross to zero or below.
                self._step, reach = max(self._step, 1.0), max(reach, _LEAST_WHOLE_REACH)
                low = max(shown - reach, min(shown, 1) if shown >= 0 else -math.inf)
            self.slider.setRange(round(low / self._step), round((shown + reach) / self._step))
            self.slider.setPageStep(1 if self.notation.whole else 10)
            ends = (unit.brief(unit.to_si(it * self._step)) for it in (self.slider.minimum(), self.slider.maximum()))
            self.slider.setToolTip(tooltip("From {} to {}. Type a value to go further.".format(*ends)))
        self.slider.setValue(round(shown / self._step))
        self.slider.blockSignals(False)
        if not self.box.isModified():
            self.box.setText(f"{shown:z.7g}")
            self.box.setCursorPosition(0)

    def _slide(self, steps: int) -> None:
        self.box.setText(f"{steps * self._step:z.7g}")
        self._write(self.notation.shown.to_si(steps * self._step), merge=self.slider.isSliderDown())

    def _take_typed(self) -> None:
        if not self.box.isModified():
            return
        try:
            value = self.notation.checked(self.notation.read_shown(self.box.text()))
        except BadValueError as error:
            self._bench.messages.failed.emit(Problem(f"{self.name}: {error}"))
            restyle(self.box, "wrong", True)
            return
        restyle(self.box, "wrong", False)
        self.box.setModified(False)
        self._write(value, merge=False)

    def _write(self, value: float, *, merge: bool) -> None:
        bench, values = self._bench, {self.name: self.notation.write(value)}
        try:
            key = ("variable", self.name) if merge else None
            set_variables(bench.documents, bench.client.model, values, f"Change {self.name}", key)
        except LinkworkError as error:
            bench.messages.failed.emit(error.problems[0])


class VariablesPanel(Panel):
    """Lists the variables that are declared once, as a number. Each change is an edit of the text."""

    layout_key = "VariablesPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Variables")
        self.rows: dict[str, VariableRow] = {}
        self.notations: dict[str, Notation] = {}
        """These are the variables that can be adjusted, each with the way in which its value is written."""
        bench.client.loaded.connect(self._on_loaded)
        bench.sync.read.connect(lambda: QTimer.singleShot(0, self, self._show_values))

    def _make_widgets(self) -> None:
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._scroll)
        self._make_rows()

    def _on_loaded(self, loaded: Loaded) -> None:
        notations = {it.name: Notation.of(it) for it in self._adjustable()}
        if loaded.fresh or notations != self.notations:
            self.notations = notations
            if self.built:
                self._make_rows()
        self.setEnabled(self.bench.client.editable)
        self._show_values()

    def _adjustable(self) -> list[Variable]:
        single = (it for it in self.bench.client.model.variables if len(it.declarations) == 1)
        return [it for it in single if Notation.of(it).number(it.text) is not None][:_MOST_ROWS]

    def _show_values(self) -> None:
        for variable in self._adjustable() if self.bench.sync.settled else ():
            if row := self.rows.get(variable.name):
                row.show(row.notation.read(variable.text))

    def _make_rows(self) -> None:
        notations = self.notations
        self.rows = {name: VariableRow(self.bench, name, notation) for name, notation in notations.items()}
        if not self.rows:
            self._scroll.setWidget(placeholder("Right-click a number in Properties to make it a variable."))
            return
        sheet = QWidget()
        sheet.setObjectName("sheet")
        grid = QGridLayout(sheet)
        grid.setContentsMargins(8, 6, 6, 6)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        for line, row in enumerate(self.rows.values()):
            for column, widget in enumerate((row.label, row.slider, row.box, row.unit)):
                grid.addWidget(widget, line, column)
        grid.setRowStretch(len(self.rows), 1)
        self._scroll.setWidget(sheet)
        for variable in self._adjustable():
            self.rows[variable.name].show(notations[variable.name].read(variable.text))
