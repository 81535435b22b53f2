"""The rows of winches, which stand above the joints in the joint list."""

from __future__ import annotations

import math
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QMenu, QScrollArea, QToolButton, QVBoxLayout, QWidget

from sim_backend.commands.winches import DriveWinch
from sim_backend.editing.scene.adding import round_number
from sim_backend.formats.syntax.units import SPEED
from sim_backend.formats.syntax.values import parse_quantity
from sim_backend.model.display_units import Unit
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.wires import WinchFrame, Wire, WireElement
from widgets.common.names import NameLabel
from widgets.common.text import Label, restyle, tooltip
from widgets.common.theme import set_icon
from widgets.core.panel import Workbench
from widgets.joints.row import JumpSlider

_TICKS = 100
_ROWS_SEEN, _MOST_ROWS = 3, 64
_METRE, _NEWTON, _KILONEWTON = Unit("m"), Unit("N"), Unit("kN", 1e3)


def top_speed(model: Model, wire: Wire, winch: WireElement) -> float:
    """Return the speed at the end of a winch's slider: what a key gives it, or one that suits the wire's length."""
    ports = (port for it in model.controllers for port in it.outputs if port.signal == f"{winch.path}.targetvel")
    stated = max([abs(winch.targetvel), *(abs(port.gain) for port in ports)])
    return stated or min(round_number(wire.rest_length / 20), 2.0)


class WinchRow(QWidget):
    """A winch's readouts, a lever that springs back to a stop, and an entry for a speed that it keeps."""

    def __init__(self, bench: Workbench, winch: WireElement, speed: float) -> None:
        super().__init__()
        self._bench, self._winch, self._top_speed = bench, winch, speed
        self.paid_out, self.force, self.state = Label(), Label(tone="faint"), Label(tone="error")
        self.force.setToolTip("The wire's pull on the drum")
        self.release = QToolButton()
        self.release.setObjectName("tight")
        self.release.setToolTip("Release: stop the winch, and give it back to the controllers")
        self.release.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        set_icon(self.release, "close-circle-outline")
        self.release.clicked.connect(lambda: self._drive(None))
        self.lever = JumpSlider(Qt.Orientation.Horizontal)
        self.lever.setRange(-_TICKS, _TICKS)
        self.lever.setSingleStep(_TICKS // 10)
        self.lever.setAccessibleName(f"{winch.path} speed")
        self.lever.setToolTip(f"Hold it to haul in or pay out, at up to {speed:g} m/s")
        self.lever.valueChanged.connect(lambda ticks: self._drive(ticks / _TICKS * self._top_speed))
        self.lever.sliderReleased.connect(lambda: self._drive(None))
        self.entry = QLineEdit()
        self.entry.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.entry.setFixedWidth(self.fontMetrics().horizontalAdvance("−000.0") + 16)
        self.entry.setPlaceholderText("speed")
        self.entry.setAccessibleName(f"{winch.path} target speed")
        self.entry.setToolTip("A speed that it keeps until it is released. A positive one pays out")
        self.entry.returnPressed.connect(self._apply)
        name = NameLabel(winch.path)
        column = QVBoxLayout(self)
        column.setContentsMargins(8, 2, 6, 4)
        column.setSpacing(1)
        for stretched, widgets in (
            (name, (name, self.state, self.release, self.paid_out, self.force)),
            (self.lever, (Label("in", "faint"), self.lever, Label("out", "faint"), self.entry, Label("m/s", "faint"))),
        ):
            line = QHBoxLayout()
            line.setSpacing(6)
            for widget in widgets:
                line.addWidget(widget, int(widget is stretched))
            column.addLayout(line)

    def show_state(self, state: WinchFrame, *, held: bool) -> None:
        self.paid_out.setText(_METRE.text(state.paid_out, 3))
        left = f", and {_METRE.text(state.stored, 2)} are left on the drum" if math.isfinite(state.stored) else ""
        self.paid_out.setToolTip(tooltip(f"It has paid out this much{left}"))
        self.force.setText((_KILONEWTON if abs(state.force) >= 1e3 else _NEWTON).text(state.force, 2))
        limit = self._winch.flim if state.targetvel else self._winch.brake
        restyle(self.force, "tone", "error" if abs(state.force) >= 0.999 * limit > 0 else "faint")
        self.state.setText("empty" if state.stored <= 1e-6 else "")
        if not held and not self.release.isHidden() and not self.entry.hasFocus():
            self.entry.clear()
        self.release.setVisible(held)
        if not self.lever.isSliderDown():
            with QSignalBlocker(self.lever):
                self.lever.setValue(round(min(max(state.targetvel / self._top_speed, -1), 1) * _TICKS))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in ("force", "paid_out", "stored", "targetvel"):
            menu.addAction(
                f"Plot {name}", partial(self._bench.messages.plot_wanted.emit, [f"{self._winch.path}.{name}"])
            )
        menu.popup(event.globalPos())

    def _apply(self) -> None:
        try:
            self._drive(parse_quantity(self.entry.text().replace(" ", "").removesuffix("/s"), SPEED))
        except LinkworkError as error:
            self._bench.messages.failed.emit(Problem(str(error)))

    def _drive(self, speed: float | None) -> None:
        self._bench.client.send(DriveWinch(self._winch.path, speed))


class WinchList(QScrollArea):
    """The rows of the model's winches. It is hidden while there is none."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.rows: dict[str, WinchRow] = {}
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        bench.client.loaded.connect(self._list)
        bench.client.readouts_due.connect(self._show_frame)

    def _list(self) -> None:
        model, sheet = self._bench.client.model, QWidget()
        winches = [(wire, it) for wire in model.wires for it in wire.elements if it.kind == "winch"][:_MOST_ROWS]
        self.rows = {it.path: WinchRow(self._bench, it, top_speed(model, wire, it)) for wire, it in winches}
        sheet.setObjectName("sheet")
        column, height = QVBoxLayout(sheet), 2 * self.fontMetrics().height() + 21
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for row in self.rows.values():
            row.setFixedHeight(height)
            row.release.hide()
            column.addWidget(row)
        self.setWidget(sheet)
        self.setFixedHeight(height * min(len(self.rows), _ROWS_SEEN))
        self.setVisible(bool(self.rows))

    def _show_frame(self) -> None:
        if (frame := self._bench.client.frame) and self.isVisible():
            for state in (winch for wire in frame.wires for winch in wire.winches if winch.path in self.rows):
                self.rows[state.path].show_state(state, held=state.path in frame.held_winches)
