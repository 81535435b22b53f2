"""Tuning a drive beside its plot: its gains, which are edits of the text, and a step to try them on."""

from __future__ import annotations

import math
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QToolButton, QWidget

from sim_backend.commands.base import Command
from sim_backend.commands.joints import Hold, ReleaseAxis
from sim_backend.commands.run import Reset, Run, Stop
from sim_backend.commands.signals import SetSignal
from sim_backend.editing import drives
from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.formats.syntax.units import TIME
from sim_backend.formats.syntax.values import real
from sim_backend.kinematics.posing import clamp
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.text import ElidedLabel, Label, restyle, tooltip
from widgets.common.theme import set_icon
from widgets.core.panel import Workbench
from widgets.plots.step_response import StepResponse
from widgets.plots.traces import Traces

_GAINS = {
    "spring": ("Spring", "N/m", "N·m/rad", "The proportional gain. With none, the joint is driven by speed"),
    "damper": ("Damper", "N·s/m", "N·m·s/rad", "The derivative gain"),
    "flim": ("Limit", "N", "N·m", "The maximum force or torque of the drive"),
}
_LONGEST = 60.0


class Tuner(QWidget):
    """Edits a drive's gains, and runs step tests. Each test starts from Reset, with the held joints restored."""

    trying = Signal(list)
    """A step test begins, and needs these signals plotted."""
    changed = Signal()
    """`axis` or `result` has changed."""

    def __init__(self, bench: Workbench, traces: Traces) -> None:
        super().__init__()
        self._bench, self._traces = bench, traces
        self.axis = self.result = ""
        self._start: float | None = None
        self._busy = self._again = False
        self._focused: QWidget | None = None
        self.title = ElidedLabel(tone="strong", cut=Qt.TextElideMode.ElideLeft)
        self.done = QToolButton()
        self.done.setToolTip("Back to the list of signals")
        self.done.setObjectName("tight")
        set_icon(self.done, "close")
        self.done.clicked.connect(lambda: self.take(""))
        self.fields = {name: QLineEdit() for name in (*_GAINS, "step", "seconds")}
        self._units = {name: Label(tone="faint") for name in self.fields}
        self.go = QPushButton("Try")
        self.go.setToolTip("Reset, step the joint's target, and run for that long")
        self.go.clicked.connect(self.try_step)
        self._lay_out()
        for name, field in self.fields.items():
            field.setAccessibleName(name)
            field.setMinimumWidth(30)
            if name in _GAINS:
                field.setToolTip(f"{_GAINS[name][3]}. Enter changes it, and tries it")
                field.editingFinished.connect(partial(self._commit, name))
            field.returnPressed.connect(self.try_step)
        self.fields["flim"].setPlaceholderText("none")
        self.fields["seconds"].setText("1")
        self._units["seconds"].setText("s")
        bench.client.loaded.connect(self._on_loaded)
        bench.client.started.connect(self._keep_keyboard)

    @property
    def signals(self) -> list[str]:
        what = self._scale.what
        return [f"{self.axis}.{what}", f"{self.axis}.target{what}"]

    def take(self, axis: str) -> None:
        """Tune this axis, or none."""
        self.axis, self.result, self._start = axis, "", None
        if axis:
            spec = self._bench.client.model.axis[axis]
            travel = (spec.range[1] - spec.range[0]) / self._scale.unit.size
            self.fields["step"].setText(f"{min(10, travel / 4) if spec.spring else 45:.3g}")
            self.title.setText(axis.partition("/")[2] or axis)
            self.title.setToolTip(tooltip(axis))
            self._show_gains()
        self.changed.emit()

    def try_step(self) -> None:
        """Begin once the simulation has the gains that are typed."""
        for name in _GAINS:
            self._commit(name)
        if self._busy:
            self._again = True
        elif not any(self.fields[name].isModified() for name in _GAINS):
            sync = self._bench.sync
            begin = partial(self._bench.messages.attempt, self._begin)
            begin() if sync.settled else sync.flush(begin)

    @property
    def _scale(self) -> AxisScale:
        spec = self._bench.client.model.axis[self.axis]
        return AxisScale(spec, "vel" if spec.damper and not spec.spring else "pos")

    def _lay_out(self) -> None:
        head, grid = QHBoxLayout(), QGridLayout(self)
        head.addWidget(self.title, 1)
        head.addWidget(self.done)
        grid.setContentsMargins(8, 3, 0, 2)
        grid.setHorizontalSpacing(4)
        grid.setVerticalSpacing(2)
        grid.addLayout(head, 0, 0, 1, 3)
        labels = {name: it[0] for name, it in _GAINS.items()} | {"step": "Step by", "seconds": "Run for"}
        for row, (name, label) in enumerate(labels.items(), 1):
            grid.addWidget(Label(label), row, 0)
            grid.addWidget(self.fields[name], row, 1)
            if name != "seconds":
                grid.addWidget(self._units[name], row, 2)
        last = QHBoxLayout()
        last.addWidget(self._units["seconds"], 1)
        last.addWidget(self.go)
        grid.addLayout(last, len(labels), 2)
        grid.setRowStretch(len(labels) + 1, 1)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 26))

    def _keep_keyboard(self) -> None:
        """Keep the focus in the gains, although a run normally hands the keyboard to the view."""
        if self._busy and self._focused:
            self._focused.setFocus(Qt.FocusReason.TabFocusReason)

    def _on_loaded(self, loaded: Loaded) -> None:
        if self.axis and not drives.tunable(loaded.model, self.axis):
            self.take("")
        elif self.axis:
            self._show_gains()

    def _show_gains(self) -> None:
        spec = self._bench.client.model.axis[self.axis]
        for name, texts in _GAINS.items():
            field, value = self.fields[name], getattr(spec, name)
            self._units[name].setText(texts[1 + spec.turns])
            text = f"{value:.7g}" if math.isfinite(value) else ""
            if text != field.text() and not (field.isModified() and field.hasFocus()):
                field.setText(text)
                restyle(field, "wrong", False)
                if field.hasFocus():
                    field.selectAll()
        self._units["step"].setText(self._scale.unit.symbol)

    def _commit(self, name: str) -> None:
        """Write a gain into the text. A wrong one stays marked as modified, which blocks the step test."""
        field, bench = self.fields[name], self._bench
        if not self.axis or not field.isModified():
            return
        try:
            if not bench.client.editable:
                raise LinkworkError("Gains can be edited only while the window runs its own simulation.")
            value = real("".join(field.text().split())) if field.text().strip() else None
            if value is not None and value < 0:
                raise LinkworkError("it cannot be negative.")
            document = drives.set_gain(bench.documents, bench.client.model, self.axis, name, value)
        except LinkworkError as error:
            bench.messages.failed.emit(Problem(f"{_GAINS[name][0]}: {error}"))
        else:
            field.setModified(False)
            if field.hasFocus():
                field.selectAll()
            bench.messages.said.emit(f"Changed {document.path.name}. Save keeps it.")
        restyle(field, "wrong", field.isModified())

    def _begin(self) -> None:
        client = self._bench.client
        if self._busy or not self.axis or not client.frame:
            return
        axis, scale = self.axis, self._scale
        if not (scale.axis.spring or scale.axis.damper):
            raise LinkworkError(f'"{axis}" has no drive yet. Give it a spring, or a damper alone to drive it by speed.')
        step = scale.parse("".join(self.fields["step"].text().split()))
        seconds = real("".join(self.fields["seconds"].text().split()), TIME)
        if not step or not 0.05 <= seconds <= _LONGEST:
            raise LinkworkError(f"Give a step that is not 0, and a time from 0.05 to {_LONGEST:g} s.")
        held = {
            path: it.targetpos
            for path, it in zip(client.model.axis, client.frame.axes, strict=True)
            if it.held == "pos"
        }
        self._start = held.pop(axis, self._start)
        start = 0.0 if scale.what == "vel" else scale.axis.pos if self._start is None else self._start
        # At a limit, the step goes the other way.
        target = max(
            (clamp(start + it, scale.limits) for it in (step, -step)), key=lambda it: round(abs(it - start), 9)
        )
        if target == start:
            raise LinkworkError(f'The limits of "{axis}" leave it no room to move.')
        # A hold keeps the controllers from writing over the step.
        commands: list[Command] = [Stop(), Reset(), *(Hold(path, "pos", it) for path, it in held.items())]
        commands += [Hold(axis, scale.what, start), SetSignal(self.signals[1], target)]
        self._busy, self.result = True, ""
        self._focused = next((it for it in (*self.fields.values(), self.go) if it.hasFocus()), None)
        self.trying.emit(self.signals)
        for command in commands:
            client.send(command)
        client.send(Run(seconds), partial(self._finish, axis, self.signals[0], start, target))

    def _finish(self, axis: str, signal: str, start: float, target: float, reply: Reply) -> None:
        client, trace = self._bench.client, self._traces.by_name.get(signal)
        again, self._busy, self._again = self._again, False, False
        if client.alive and axis in client.model.axis:
            client.send(ReleaseAxis(axis))
        if reply.ok and axis == self.axis and trace and len(trace.run) > 1:
            self.result = StepResponse.of(trace.run.times, trace.run.values, start, target).text(self._scale.unit)
            self.changed.emit()
        if again:
            self.try_step()
