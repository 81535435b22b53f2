"""The Reach panel's table of the joints that move the end effector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from sim_backend.commands.signals import SetSignal
from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.formats.syntax.values import real
from sim_backend.model.display_units import Unit
from sim_backend.model.source import Problem
from sim_backend.runtime.frames import EndAxis
from sim_backend.worker.messages import Reply
from widgets.common.names import NameLabel
from widgets.common.number_field import NumberField
from widgets.common.text import Label, restyle, tooltip
from widgets.scene_tools.ik_state import IkState


class JointTable(QWidget):
    """Edits the lock, rest value and stiffness of each joint that moves the end effector."""

    def __init__(self, ik: IkState, axes: Sequence[EndAxis]) -> None:
        super().__init__()
        self._ik = ik
        self.rows: dict[str, tuple[Label, QCheckBox, NumberField, NumberField]] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        grid.setColumnStretch(0, 1)
        for column, title in enumerate(("Joint", "Lock", "Rest", "Stiff.") if axes else ()):
            grid.addWidget(
                Label(title, "faint"),
                0,
                column,
                Qt.AlignmentFlag.AlignHCenter if column else Qt.AlignmentFlag.AlignLeft,
            )
        report = ik.bench.messages.failed.emit
        digit = self.fontMetrics().horizontalAdvance("0")
        for row, axis in enumerate(axes, 1):
            path, scale = axis.path, AxisScale(ik.bench.client.model.axis[axis.path], "pos")
            name, lock = NameLabel(short_name(path)), QCheckBox()
            name.setToolTip(tooltip(path))
            lock.setAccessibleName(f"Lock {path}")
            lock.clicked.connect(partial(self._lock, path))
            rest = NumberField(
                report, f"Rest value of {path}", scale.unit, scale.parse, partial(self._set, f"{path}.rest")
            )
            stiffness = NumberField(
                report, f"Stiffness of {path}", Unit(""), real, partial(self._set, f"{path}.ik_stiffness")
            )
            rest.setFixedWidth(8 * digit + 4)
            stiffness.setFixedWidth(5 * digit)
            self.rows[path] = name, lock, rest, stiffness
            for column, widget in enumerate((name, lock, rest, stiffness)):
                grid.addWidget(
                    widget, row, column, Qt.AlignmentFlag.AlignHCenter if widget is lock else Qt.AlignmentFlag(0)
                )

    def show_axes(self, axes: Sequence[EndAxis]) -> None:
        for axis in axes:
            name, lock, rest, stiffness = self.rows[axis.path]
            restyle(name, "tone", "error" if axis.at_limit else "")
            lock.setChecked(axis.ik_locked)
            rest.show_value(axis.rest)
            stiffness.show_value(axis.ik_stiffness)

    def _lock(self, path: str, *_checked: bool) -> None:
        self._set(f"{path}.ik_locked", float(self.rows[path][1].isChecked()))

    def _set(self, signal: str, value: float) -> None:
        self._ik.bench.client.send(SetSignal(signal, value), partial(_on_reply, self._ik))


def _on_reply(ik: IkState, reply: Reply) -> None:
    if reply.ok:
        ik.reconsider()
    else:
        ik.bench.messages.failed.emit(Problem(reply.text))


def short_name(path: str) -> str:
    return path.partition("/")[2] or path
