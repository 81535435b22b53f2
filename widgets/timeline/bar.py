"""The strip along the bottom of the window: replay, its speed, and the scrubber."""

from __future__ import annotations

import bisect

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSizePolicy, QToolBar, QToolButton, QToolTip, QWidget

from sim_backend.worker.history import HISTORY_SECONDS
from widgets.common.spin import spin_box
from widgets.common.text import Label, tooltip
from widgets.common.theme import colours, set_icon
from widgets.core.actions import Action
from widgets.core.client import SimulationClient
from widgets.core.timeline import Timeline, TimelineMark

_INSET = 9
_REACH = 5
"""The pointer is on a mark when it is within this many pixels."""


class Scrubber(QWidget):
    """The timeline's slider, with its marks."""

    def __init__(self, timeline: Timeline) -> None:
        super().__init__()
        self._timeline = timeline
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumSize(80, 22)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")

    def x_of(self, time: float) -> float:
        start, end = self._timeline.span
        share = min(max((time - start) / (end - start), 0.0), 1.0) if end > start else 1.0
        return _INSET + share * (self.width() - 2 * _INSET)

    def _time_at(self, x: float) -> float:
        start, end = self._timeline.span
        return start + (x - _INSET) / (self.width() - 2 * _INSET) * (end - start)

    def _marks(self) -> list[TimelineMark]:
        start = self._timeline.span[0]
        return [mark for mark in self._timeline.marks if mark.stretch[1] >= start]

    def _mark_at(self, x: float, *, stretches: bool) -> TimelineMark | None:
        def reaches(mark: TimelineMark) -> bool:
            start, end = mark.stretch if stretches else (mark.time, mark.time)
            return self.x_of(start) - _REACH <= x <= self.x_of(end) + _REACH

        return min(filter(reaches, self._marks()), key=lambda mark: abs(self.x_of(mark.time) - x), default=None)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            mark, limit = self._mark_at(event.pos().x(), stretches=True), self._timeline.history.limit >> 20
            about = (
                f"Drag to look back, and Run to go on from there. The last {HISTORY_SECONDS / 60:g} minutes are kept, "
            )
            about += f"up to {limit} MiB."
            QToolTip.showText(event.globalPos(), tooltip(f"{mark.time:.2f} s: {mark.text}" if mark else about), self)
            return True
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and self._goal(event) is not None
        ):
            event.accept()
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            mark := self._mark_at(event.position().x(), stretches=False)
        ):
            self._timeline.seek(mark.time)
            mark.chosen()
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._go(self._time_at(event.position().x()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (goal := self._goal(event)) is None:
            super().keyPressEvent(event)
        else:
            self._go(goal)

    def _goal(self, event: QKeyEvent) -> float | None:
        times, moment = self._timeline.history.times, self._timeline.moment
        if not times:
            return None
        now = times[-1] if moment is None else moment
        return {
            Qt.Key.Key_Left.value: times[max(bisect.bisect_left(times, now) - 1, 0)],
            Qt.Key.Key_Right.value: times[min(bisect.bisect(times, now), len(times) - 1)],
            Qt.Key.Key_Home.value: times[0],
            Qt.Key.Key_End.value: times[-1],
        }.get(event.key())

    def _go(self, time: float) -> None:
        if time >= self._timeline.span[1]:
            self._timeline.to_present()
        else:
            self._timeline.seek(time, snap=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, timeline, middle = colours(), self._timeline, self.height() / 2
        handle = self.x_of(timeline.span[1] if timeline.moment is None else timeline.moment)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.line))
            painter.drawRoundedRect(QRectF(_INSET, middle - 2, self.width() - 2 * _INSET, 4), 2, 2)
            if not timeline.has_past:
                return
            painter.setBrush(QColor(theme.accent))
            painter.drawRoundedRect(QRectF(_INSET, middle - 2, handle - _INSET, 4), 2, 2)
            for mark in self._marks():
                x, start, end = map(self.x_of, (mark.time, *mark.stretch))
                painter.setBrush(QColor(getattr(theme, mark.tone)))
                painter.drawRect(QRectF(start, middle - 3, end - start, 6))
                painter.drawRoundedRect(QRectF(x - 1.5, middle - 9, 3, 18), 1, 1)
            painter.setBrush(QColor(theme.text if self.hasFocus() else theme.accent))
            painter.drawEllipse(QPointF(handle, middle), 6.5, 6.5)


class TimelineBar(QToolBar):
    """The toolbar that replays and scrubs the recorded run."""

    def __init__(self, client: SimulationClient) -> None:
        super().__init__("Timeline")
        self.setObjectName("timeline")
        self.setMovable(False)
        self.setIconSize(QSize(17, 17))
        self.setStyleSheet("QToolBar { padding: 1px 4px 0 4px } QToolButton { padding: 1px 3px }")
        timeline = self._timeline = client.timeline
        self.replay, self.present = QToolButton(), QToolButton()
        self.replay.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.replay.setMinimumWidth(self.fontMetrics().horizontalAdvance("Replay") + 40)
        self.replay.setToolTip("Replay what has been recorded (F7)")
        self.replay.clicked.connect(timeline.toggle_replay)
        self.present.setToolTip("Back to the present (Shift+F7)")
        self.present.clicked.connect(timeline.to_present)
        set_icon(self.present, "skip-forward")
        self.speed = spin_box(0.01, 1000, 1, "×")
        self.speed.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.speed.setToolTip("The speed of the replay")
        self.speed.setAccessibleName("Replay speed")
        self.speed.valueChanged.connect(lambda speed: setattr(timeline, "speed", speed))
        self.scrubber = Scrubber(timeline)
        self._start, self._end = Label(tone="faint"), Label(tone="faint")
        self._start.setContentsMargins(8, 0, 0, 0)
        self._end.setMinimumWidth(self.fontMetrics().horizontalAdvance("000.00 s"))
        for widget in (self.replay, self.speed, self._start, self.scrubber, self._end, self.present):
            self.addWidget(widget)
        timeline.changed.connect(self._refresh)
        client.readouts_due.connect(self._refresh)
        self._refresh()

    def action_records(self) -> list[Action]:
        timeline = self._timeline
        # fmt: off
        return [
            Action("replay", "Repla&y", timeline.toggle_replay, "Simulation", "timeline", "replay", ("F7",),
                   "Replay what has been recorded, or pause that"),
            Action("present", "&Back to the Present", timeline.to_present, "Simulation", "timeline", "skip-forward",
                   ("Shift+F7",), enabled=lambda: timeline.moment is not None),
        ]
        # fmt: on

    def _refresh(self) -> None:
        timeline = self._timeline
        self.replay.setText("Pause" if timeline.replaying else "Replay")
        set_icon(self.replay, "pause" if timeline.replaying else "replay")
        self.replay.setEnabled(timeline.has_past)
        self.present.setEnabled(timeline.moment is not None)
        for label, time in zip((self._start, self._end), timeline.span, strict=True):
            label.setText(f"{time:.2f} s")
        self.scrubber.update()
