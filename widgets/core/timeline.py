"""Which moment the window shows. Any panel reaches this as `bench.client.timeline`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from time import monotonic
from typing import Literal

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sim_backend.runtime.frames import Frame
from sim_backend.worker.history import History


@dataclass(frozen=True)
class TimelineMark:
    """A moment worth a look, within a stretch from `since` to `until`. A click goes there, and then calls `chosen`."""

    time: float
    text: str
    until: float | None = None
    since: float | None = None
    tone: Literal["error", "warning", "accent"] = "error"
    chosen: Callable[[], object] = lambda: None

    @property
    def stretch(self) -> tuple[float, float]:
        return (self.time if self.since is None else self.since), (self.time if self.until is None else self.until)


class Timeline(QObject):
    """Records frames, and chooses which moment the window shows.

    Looking back changes nothing in the simulation, which waits, stopped, in the present. The client has it go back to
    the moment that is shown when the user runs it or changes it.
    """

    changed = Signal()
    """The moment, the marks or `replaying` has changed."""
    shown = Signal(Frame)
    """The window is to show this frame now."""

    def __init__(self, stop: Callable[[Callable[[], None]], None], parent: QObject | None = None) -> None:
        """`stop` stops the simulation, and calls its argument when that has happened."""
        super().__init__(parent)
        self.history = History()
        self.moment: float | None = None
        """The window shows this past time, or the present if it is None."""
        self.speed = 1.0
        self._stop = stop
        self._stopping = False
        self._present: Frame | None = None
        self._marks: dict[str, tuple[TimelineMark, ...]] = {}
        self._replayed = 0.0
        self._replay = QTimer(self)
        self._replay.setTimerType(Qt.TimerType.PreciseTimer)
        self._replay.timeout.connect(self._replay_on)

    @property
    def span(self) -> tuple[float, float]:
        times = self.history.times
        return (times[0], times[-1]) if times else (0.0, 0.0)

    @property
    def has_past(self) -> bool:
        return len(self.history.times) > 1

    @property
    def replaying(self) -> bool:
        return self._replay.isActive()

    @property
    def marks(self) -> list[TimelineMark]:
        return [mark for marks in self._marks.values() for mark in marks]

    def set_marks(self, owner: str, marks: Iterable[TimelineMark]) -> None:
        """Replace the marks of one owner, such as a panel. All marks go whenever the model changes."""
        self._marks[owner] = tuple(marks)
        self.changed.emit()

    def seek(self, time: float, *, snap: bool = False) -> None:
        """Stop the run and show that moment, or with `snap` the nearest one that was recorded as it was."""
        self._replay.stop()
        if self.has_past:
            self._show(self.history.nearest_time(time) if snap else time)

    def to_present(self) -> None:
        self._replay.stop()
        if self.moment is not None:
            self.moment = None
            if self._present:
                self.shown.emit(self._present)
            self.changed.emit()

    def pause(self) -> float:
        """Stop any replay, and return the time that is shown."""
        self._replay.stop()
        return self.span[1] if self.moment is None else self.moment

    def cut(self, time: float) -> None:
        """Forget what came after a time, which is now the present."""
        self._replay.stop()
        self.history.drop_after(time)
        self._marks = {owner: tuple(it for it in marks if it.time <= time) for owner, marks in self._marks.items()}
        self.moment = self._present = None
        self.changed.emit()

    def toggle_replay(self) -> None:
        """Replay from the moment that is shown, or from the start; or pause."""
        if self.replaying:
            self._replay.stop()
            self.changed.emit()
        elif self.has_past:
            start, end = self.span
            self._replayed = monotonic()
            self._replay.start(16)
            self._show(start if self.moment is None or self.moment >= end else self.moment)

    def record(self, frame: Frame) -> None:
        """Take a frame of the present. If the simulation has moved on, the window follows it."""
        before, self._present = self._present, frame
        if frame.time < self.span[1]:  # It has been reset.
            self.history.clear()
        self.history.add(frame)
        if self.moment is not None and before and not self._stopping:
            same = frame.time == before.time and frame.axes == before.axes and np.array_equal(frame.poses, before.poses)
            lying = zip(frame.cables, before.cables, strict=False)
            if frame.running or not same or not all(np.array_equal(a.points, b.points) for a, b in lying):
                self.to_present()

    def clear(self, *, keep_frames: bool) -> None:
        """Go to the present, and drop the marks."""
        self._replay.stop()
        if not keep_frames:
            self.history.clear()
        self._marks.clear()
        self.moment = self._present = None
        self.changed.emit()

    def _show(self, time: float) -> None:
        start, end = self.span
        arriving, self.moment = self.moment is None, min(max(time, start), end)
        if arriving:
            self._stopping = True
            self._stop(self._stopped)
        self.shown.emit(self.history.at(self.moment))
        self.changed.emit()

    def _stopped(self) -> None:
        self._stopping = False

    def _replay_on(self) -> None:
        before, self._replayed = self._replayed, monotonic()
        time = (self.moment or 0.0) + (self._replayed - before) * self.speed
        if time < self.span[1]:
            self._show(time)
        else:
            self.to_present()
