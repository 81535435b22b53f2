"""One row of the joint list."""

from __future__ import annotations

import contextlib
import math
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QSlider,
    QStyle,
    QStyleOptionSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import isValid

from sim_backend.commands.joints import Hold, ReleaseAxis
from sim_backend.formats.syntax.axis_scale import AxisScale, What
from sim_backend.model.display_units import MILLIMETRE, Unit
from sim_backend.model.joints import Axis
from sim_backend.model.signals import ATTRIBUTES
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.frames import AxisFrame, Frame, JointFrame
from sim_backend.worker.messages import Reply
from widgets.common.joint_lines import GearLeader, JointEntry
from widgets.common.names import NameLabel
from widgets.common.signal_drag import drag_if_far
from widgets.common.text import Label, restyle, tooltip
from widgets.common.theme import colours, set_icon
from widgets.core.panel import Workbench

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_NOTABLE_GAP = 1e-3
"""A row reports a joint that has separated by more than this many metres."""


class JointRow(QWidget):
    """A joint's name and state. It is all that a joint without axes shows."""

    chosen = Signal(str)

    def __init__(self, bench: Workbench, line: JointEntry, parent: QWidget) -> None:
        super().__init__(parent)
        self.line = line
        self._bench = bench
        self.selected = False
        self._pressed = QPoint()
        self.name = NameLabel(line.name)
        self.name.setToolTip(tooltip(f"{line.path}\n{line.joint.kind}, from {line.joint.sock} to {line.joint.plug}"))
        self.state = Label(tone="faint")
        self.state.setToolTip(tooltip(f"It follows {line.lead.name}, and is moved through that" if line.lead else ""))
        self._top = QHBoxLayout()
        self._top.setSpacing(4)
        self._top.addWidget(self.name, 1)
        self._top.addWidget(self.state)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(8, 2, 6, 4)
        self._column.setSpacing(1)
        self._column.addLayout(self._top)

    def set_selected(self, selected: bool) -> None:
        if selected != self.selected:
            self.selected = selected
            self.update()

    def show_frame(self, frame: Frame) -> None:
        self._show_state(frame.joints[self.line.joint_index], self.line.joint.kind, "faint")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()
        self.chosen.emit(self.line.path)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag_if_far(self, self._pressed, event, self._signals_at(self._pressed))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        from sim_backend.editing.drives import tunable

        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        driven = self.line.lead.path if self.line.lead else self.line.path
        if tunable(self._bench.client.model, driven):
            menu.addAction("&Tune", partial(self._bench.messages.tune_wanted.emit, driven))
        owners = [(self.line.path, ATTRIBUTES["axis"])] if self.line.axis or self.line.joint.has_free_length else []
        for path, attributes in (*owners, (self.line.joint.path, ATTRIBUTES["joint"])):
            menu.addSeparator()
            for attribute in attributes:
                plot = partial(self._bench.messages.plot_wanted.emit, [f"{path}.{attribute.name}"])
                menu.addAction(f"Plot {attribute.name}", plot)
        menu.popup(event.globalPos())

    def _signals_at(self, place: QPoint) -> list[str]:
        """Return what a drag from that place carries."""
        return [f"{self.line.joint.path}.force"]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.selected:
                painter.fillRect(self.rect(), QColor(colours().tint))
                painter.fillRect(0, 0, 3, self.height(), QColor(colours().accent))
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(colours().window))

    def _show_state(self, joint: JointFrame, text: str, tone: str) -> None:
        """Show what is amiss with the joint, or else `text`."""
        if joint.broken:
            text, tone = "broken", "error"
        elif not joint.enabled:
            text, tone = "disabled", "faint"
        elif joint.gap > _NOTABLE_GAP:
            text, tone = f"gap {MILLIMETRE.text(joint.gap)}", "error"
        self.state.setText(text)
        restyle(self.state, "tone", tone)


class SpringRow(JointRow):
    """A spring's length and the force in it, which is positive in tension."""

    def show_frame(self, frame: Frame) -> None:
        first = self.line.axis_index
        if self.line.joint.has_free_length:
            length, tension = frame.axes[first].pos, -frame.axes[first].effort
        else:
            length = math.hypot(*(it.pos for it in frame.axes[first : first + 3]))
            tension = math.hypot(*(it.effort for it in frame.axes[first : first + 3]))
        text = f"{MILLIMETRE.text(length)}    {Unit('N').text(tension, 2 if abs(tension) < 100 else 0)}"
        self.state.setToolTip("The spring's length, and its force: positive in tension")
        self._show_state(frame.joints[self.line.joint_index], text, "strong")

    def _signals_at(self, place: QPoint) -> list[str]:
        return [f"{self.line.path}.pos"] if self.line.joint.has_free_length else super()._signals_at(place)


class JumpSlider(QSlider):
    """A slider that jumps to a click, and ignores the wheel."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click puts the handle where it lands, and a drag can go on from there."""
        option = QStyleOptionSlider()
        self.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_Slider, QStyle.SubControl.SC_SliderHandle
        handle, point = self.style().subControlRect(control, option, part, self), event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and not handle.contains(point):
            along, travel = point.x() - handle.width() // 2, self.width() - handle.width()
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, travel))
        super().mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling the list must never move a robot."""
        event.ignore()


class AxisRow(JointRow):
    """A row with the readouts of one axis, and a slider and an entry to command it."""

    def __init__(self, bench: Workbench, line: JointEntry, axis: Axis, parent: QWidget) -> None:
        super().__init__(bench, line, parent)
        self._scales: dict[What, AxisScale] = {"pos": AxisScale(axis, "pos"), "vel": AxisScale(axis, "vel")}
        self._scale = self._scales["pos"]
        self._effort_unit = Unit("N·m" if axis.turns else "N")
        self._lead = line.lead or GearLeader(line.path, line.name, line.axis_index)
        """Commands go to this axis, which is the row's own unless it follows another."""
        self._turns = 0.0
        self._in_flight = False
        self._next_hold: Hold | None = None
        self._build_readouts()
        self._build_controls()
        self._use(self._scale)
        self.controls: tuple[QWidget, ...] = (self.slider, self.entry, self.mode, self.apply, self.release)

    def show_frame(self, frame: Frame) -> None:
        state, joint = frame.axes[self.line.axis_index], frame.joints[self.line.joint_index]
        self.position.setText(self._scales["pos"].unit.text(state.pos))
        self.effort.setText(self._effort_unit.text(state.effort, 2 if abs(state.effort) < 100 else 0))
        restyle(self.effort, "tone", "error" if abs(state.effort) >= 0.999 * self._scale.axis.flim > 0 else "faint")
        led = frame.axes[self._lead.axis_index]
        state, what = replace(state, held=led.held), led.held or "vel"
        target = self._lead.of_follower(what, led.targetpos if what == "pos" else led.targetvel)
        if state.held:
            self._show_state(joint, f"held {self._scales[what].unit.brief(target)}", "accent")
        else:
            self._show_state(joint, "follows" if self.line.lead else "", "faint")
        if not state.held and not self.release.isHidden() and not self.entry.hasFocus():
            self.entry.clear()  # Whatever ended the hold, the old target no longer applies.
        self.release.setVisible(bool(state.held))
        if not self.slider.isSliderDown() and not self._in_flight:
            self._place_slider(state, target)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn and self.line.path not in self._bench.selection.paths:
            self.chosen.emit(self.line.path)
        # On X11 an entry would take Ctrl+E, which releases the joint, for the end of its line.
        overrides = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and event
        return bool(overrides and QKeySequence(overrides.keyCombination()) == QKeySequence("Ctrl+E"))

    def _signals_at(self, place: QPoint) -> list[str]:
        what = self._scale.what
        attributes = {self.effort: ["effort"], self.position: ["pos"]}
        under = (names for label, names in attributes.items() if label.geometry().contains(place))
        return [f"{self.line.path}.{name}" for name in next(under, [what, f"target{what}"])]

    def _build_readouts(self) -> None:
        self.release = QToolButton()
        self.release.setToolTip("Release: give the joint back to its own drive and to the controllers")
        self.release.setObjectName("tight")
        self.release.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        set_icon(self.release, "close-circle-outline")
        self.release.clicked.connect(self._release)
        self.position, self.effort = Label(tone="strong"), Label(tone="faint")
        flim = self._scale.axis.flim
        limit = f", of at most {self._effort_unit.brief(flim)}" if math.isfinite(flim) else ""
        self.effort.setToolTip(f"What the drive exerts{limit}")
        self._top.addWidget(self.release)
        self.release.hide()
        for label, widest in ((self.position, "−0000.0°"), (self.effort, "−00.00 N·m")):
            label.setAlignment(_RIGHT)
            label.setMinimumSize(self.fontMetrics().horizontalAdvance(widest) + 4, self.fontMetrics().height() + 5)
            self._top.addWidget(label)

    def _build_controls(self) -> None:
        width = self.fontMetrics().horizontalAdvance
        self.low, self.high = Label(tone="faint"), Label(tone="faint")
        self.low.setMinimumWidth(width("−000°"))
        self.high.setMinimumWidth(width("000°"))
        self.slider = JumpSlider(Qt.Orientation.Horizontal)
        self.slider.setMinimumWidth(30)
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.slider.valueChanged.connect(self._slide)
        self.entry = QLineEdit()
        self.entry.setAlignment(_RIGHT)
        self.entry.setFixedWidth(width("−000.0") + 16)
        self.entry.returnPressed.connect(self._apply)
        self.entry.textEdited.connect(self._clear_error)
        self.mode = QPushButton()
        self.mode.setObjectName("narrow")
        self.mode.setFixedWidth(width(self._scales["vel"].unit.symbol) + 14)
        self.mode.clicked.connect(self._switch_mode)
        self.apply = QPushButton("Apply")
        self.apply.clicked.connect(self._apply)
        bottom = QHBoxLayout()
        bottom.setSpacing(4)
        for widget in (self.low, self.slider, self.high, self.entry, self.mode, self.apply):
            bottom.addWidget(widget, 1 if widget is self.slider else 0)
        self._column.addLayout(bottom)
        for widget in (self.mode, self.apply):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.installEventFilter(self)
        self.entry.installEventFilter(self)

    def _use(self, scale: AxisScale) -> None:
        self._scale = scale
        position = "angle" if scale.axis.turns else "length"
        this, other = (position, "speed") if scale.what == "pos" else ("speed", position)
        for label, limit in zip((self.low, self.high), scale.limits, strict=True):
            rounded = scale.unit.size * round(limit / scale.unit.size, 1 if abs(limit) > scale.unit.size else 3)
            label.setText(scale.unit.brief(rounded) if math.isfinite(limit) else Unit("").brief(limit))
            label.setToolTip(f"The limit of its {this}" if math.isfinite(limit) else "No limit")
        low, high = (end / scale.tick for end in scale.ends)
        with QSignalBlocker(self.slider):
            self.slider.setRange(math.floor(low + 1e-6), math.ceil(high - 1e-6))
        self.slider.setAccessibleName(f"{self.line.name} {this}")
        self.entry.setAccessibleName(f"{self.line.name} target {this}")
        self.entry.setPlaceholderText(this)
        self.entry.setToolTip(f"A target {this} in {scale.unit.symbol}, or with a unit such as {scale.si_symbol}")
        self.mode.setText(scale.unit.symbol)
        self.mode.setToolTip(f"Set the {other} instead of the {this}")

    def _switch_mode(self) -> None:
        self._use(self._other_scale())
        self._clear_error()
        self.entry.setFocus()
        self.entry.selectAll()
        if self._bench.client.frame:
            self.show_frame(self._bench.client.frame)

    def _place_slider(self, state: AxisFrame, target: float) -> None:
        scale = self._scale
        value = target if state.held == scale.what else getattr(state, scale.what)
        if math.isfinite(value):
            self._turns = scale.whole_turns(value)
            low, high = scale.ends
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(min(max(value - self._turns, low), high) / scale.tick))

    def _slide(self, ticks: int) -> None:
        low, high = self._scale.ends
        self.entry.clear()
        self._clear_error()
        self._hold(self._turns + min(max(ticks * self._scale.tick, low), high))

    def _apply(self) -> None:
        self.entry.setFocus()
        try:
            if not self.entry.text().strip():
                raise LinkworkError(f"Type a target in {self._scale.unit.symbol} first.")
            self._hold(self._read_entry())
        except LinkworkError as error:
            restyle(self.entry, "wrong", True)
            self._bench.messages.failed.emit(Problem(f"{self.line.name}: {error}"))
        self.entry.selectAll()

    def _read_entry(self) -> float:
        """Return the typed target. A unit of speed, typed where a position is asked for, is believed."""
        try:
            return self._scale.parse(self.entry.text())
        except LinkworkError:
            with contextlib.suppress(LinkworkError):
                value = self._other_scale().parse(self.entry.text())
                self._switch_mode()
                return value
            raise

    def _other_scale(self) -> AxisScale:
        return self._scales["vel" if self._scale.what == "pos" else "pos"]

    def _clear_error(self) -> None:
        restyle(self.entry, "wrong", False)

    def _hold(self, value: float) -> None:
        """Send a target. A drag makes them faster than a large robot is posed, so only the newest waits its turn."""
        self._next_hold = Hold(self._lead.path, self._scale.what, self._lead.of_leader(self._scale.what, value))
        if not self._in_flight:
            self._send_next()

    def _send_next(self, _reply: Reply | None = None) -> None:
        hold, self._next_hold = self._next_hold, None
        self._in_flight = hold is not None
        if hold:
            self._bench.client.send(hold, self._send_next)
        elif isValid(self) and self._bench.client.frame:  # The list may have been rebuilt meanwhile.
            self.show_frame(self._bench.client.frame)

    def _release(self) -> None:
        self._next_hold = None
        self.entry.clear()
        self._bench.client.send(ReleaseAxis(self._lead.path))
