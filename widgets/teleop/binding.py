"""Mapping without typing: pick a joint, press a key or move a stick, and choose what that does."""

from __future__ import annotations

import math

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QRadioButton,
    QWidget,
)

from sim_backend.editing import mapping
from sim_backend.editing.drive_sizing import usual_speed
from sim_backend.model.display_units import Unit, shown_unit
from sim_backend.model.robots import Robot
from widgets.core.panel import Workbench
from widgets.keys.caps import input_label, opposite
from widgets.keys.keyboard import key_name
from widgets.teleop.devices import Devices
from widgets.teleop.editing import EditDialog

_MEANT = 0.6
"""A stick must travel this far to be captured."""
_WINCH_SPEED = 0.5
"""This speed is offered for a winch, in m/s."""


class InputCapture(QPushButton):
    """A button that records the next key or stick movement while it has the focus."""

    heard = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.signal = ""
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setToolTip("Click, then press a key or move a stick. Backspace clears it")
        self.show_signal("")

    def show_signal(self, signal: str) -> None:
        self.signal = signal
        self.setText(
            input_label(signal) if signal else "Press a key or move a stick…" if self.hasFocus() else "Nothing"
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Backspace:
            self.heard.emit("")
        elif not (name := key_name(event)):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat() and name != "shift":  # Shift+Tab must still go back.
            self.heard.emit(f"key.{name}")

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Shift and not self.signal:
            self.heard.emit("key.shift")

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.show_signal(self.signal)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.show_signal(self.signal)


class BindDialog(EditDialog):
    """Maps a key or a stick to a joint or a winch."""

    def __init__(self, bench: Workbench, robot: Robot | None, parent: QWidget) -> None:
        super().__init__(bench, robot, parent, f"Map a Joint of {robot.name if robot else 'the Scene'}", "Map")
        self._held = set(bench.inputs.values)
        self.joint = QComboBox()
        paths = mapping.mappable(self.model, robot)
        for path in paths:
            self.joint.addItem(self.short(path), path)
        chosen = bench.selection.paths[:1]
        of_wire = (it for it in self.model.winch if it.rpartition("/")[0] in chosen)
        unmapped = (it for it in paths if not mapping.outputs_to(self.model, [it]))
        offered = map(self.joint.findData, (*chosen, *of_wire, *unmapped))
        self.joint.setCurrentIndex(next((index for index in offered if index >= 0), 0))
        self.onward = self.buttons.addButton("Map, Then &Next", QDialogButtonBox.ButtonRole.ActionRole)
        self.onward.setToolTip("Map this joint, and go on to the next")
        self.onward.setAutoDefault(False)
        self.onward.clicked.connect(self._map_and_go_on)
        self.plus, self.minus = InputCapture(), InputCapture()
        self.speed, self.position = QRadioButton("Speed"), QRadioButton("Position")
        self.speed.setToolTip("The joint moves for as long as the input is held")
        self.position.setToolTip("The joint goes as far as the input does, and back to zero with it")
        self.speed.setChecked(True)
        self.gain = QDoubleSpinBox()
        self.gain.setRange(0.1, 1e5)
        self.gain.setDecimals(1)
        self.gain.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        what = QHBoxLayout()
        what.addWidget(self.speed)
        what.addWidget(self.position, 1)
        self.form.addRow("Joint", self.joint)
        self.form.addRow("Forward (+)", self.plus)
        self.form.addRow("Backward (−)", self.minus)
        self.form.addRow("", Devices(bench.inputs))
        self.form.addRow("Sets its", what)
        self.form.addRow("At full input", self.gain)

        self.joint.currentIndexChanged.connect(self._offer_gain)
        self.joint.activated.connect(self._listen_on)
        self.speed.toggled.connect(self._offer_gain)
        self.plus.heard.connect(lambda signal: self._take(self.plus, signal))
        self.minus.heard.connect(lambda signal: self._take(self.minus, signal))
        bench.inputs.changed.connect(self._on_inputs)
        self._offer_gain()
        self.plus.setFocus()

    def edit(self) -> list[str]:
        axis, gain = self.joint.currentData(), self.gain.value() * self._unit().size
        ways = {capture.signal: way for capture, way in ((self.plus, 1), (self.minus, -1)) if capture.signal}
        binding = mapping.InputBinding(axis, ways, "speed" if self.speed.isChecked() else "position", gain)
        mapping.bind(self.bench.documents, self.model, self.robot, binding)
        return [axis]

    def _map_and_go_on(self) -> None:
        if self.apply():
            self.plus.setFocus()
            for capture in (self.plus, self.minus):
                capture.show_signal("")
            self.joint.setCurrentIndex((self.joint.currentIndex() + 1) % self.joint.count())
            self._show_effects()

    def _unit(self) -> Unit:
        axis = self.model.axis.get(self.joint.currentData())
        unit = "rad" if axis and axis.turns else "m"
        return shown_unit(f"{unit}/s" if self.speed.isChecked() else unit)

    def _offer_gain(self) -> None:
        axis = self.model.axis.get(self.joint.currentData())
        self.position.setEnabled(bool(axis))
        for capture, (joint, winch) in (
            (self.plus, ("Forward (+)", "Pay out")),
            (self.minus, ("Backward (−)", "Haul in")),
        ):
            label = self.form.labelForField(capture)
            assert isinstance(label, QLabel)
            label.setText(joint if axis else winch)
        if not axis:
            self.speed.setChecked(True)
            gain = _WINCH_SPEED
        elif self.speed.isChecked():
            gain = usual_speed(axis)
        else:
            gain = min(max(map(abs, axis.range)), math.pi / 2 if axis.turns else 0.1)
        if kept := mapping.own_channel(self.model, self.joint.currentData()):  # Its other inputs share the gain.
            port = kept[1]
            if self.speed.isChecked() == (port.integrates != port.signal.endswith(".targetvel")):
                gain = abs(port.gain)
        unit = self._unit()
        self.gain.setSuffix(f" {unit.symbol}")
        self.gain.setValue(gain / unit.size)
        self._show_effects()

    def _on_inputs(self) -> None:
        values = self.bench.inputs.values
        self._held &= values.keys()
        # A numbered axis may have a standard name as well, which suits more pads and sorts after it.
        fresh = sorted(name for name, value in values.items() if value > _MEANT and name not in self._held)
        self._held |= set(fresh)
        waiting = [it for it in (self.plus, self.minus) if it.hasFocus()] or self._empty()
        if fresh and waiting:
            self._take(waiting[0], max(reversed(fresh), key=values.__getitem__))

    def _take(self, capture: InputCapture, signal: str) -> None:
        other = self.minus if capture is self.plus else self.plus
        if signal and signal == other.signal:
            return
        capture.show_signal(signal)
        if signal and not other.signal:
            other.show_signal(opposite(signal))
        self._show_effects()
        if signal:
            self._listen_on()

    def _empty(self) -> list[InputCapture]:
        return [it for it in (self.plus, self.minus) if not it.signal]

    def _listen_on(self) -> None:
        next(iter(self._empty()), self.confirm).setFocus()

    def _show_effects(self) -> None:
        axis, signals = self.joint.currentData(), {self.plus.signal, self.minus.signal} - {""}
        for button in (self.confirm, self.onward):
            button.setEnabled(bool(signals))
        kept, notes = mapping.own_channel(self.model, axis), []
        for controller, _ in mapping.outputs_to(self.model, [axis]):
            same = kept and kept[0] is controller
            notes.append("The joint keeps its other inputs." if same else f"This takes it from {controller.path}.")
        for controller in self.model.controllers:
            for port in controller.inputs:
                fed = [it.signal for it in controller.outputs if it.channel == port.channel]
                parts = [it.rpartition(".")[0] for it in fed] if controller.law == "through" else [controller.path]
                if port.signal in signals and (not self.robot or controller.drives(self.robot.name)):
                    notes += [f"{input_label(port.signal)} also drives {self.short(it)}." for it in parts if it != axis]
        self.show_note(" ".join(list(dict.fromkeys(notes))[:3]))
