"""Drives a robot that has no mapping: left and right pick a joint, and up and down move it."""

from __future__ import annotations

import math
import time

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.joints import Hold, Release
from sim_backend.editing.drive_sizing import drivable_axes, usual_speed
from sim_backend.editing.mapping import outputs_to
from sim_backend.kinematics.posing import clamp
from sim_backend.worker.messages import Reply
from widgets.core.panel import Workbench
from widgets.keys.mapping import jogging, keys_of

_TICK_MS = 20
_LONGEST_TICK = 0.15
"""In seconds, so that a window that froze does not make up for it with a jump."""
_PICKS_AT = 0.6
_LEFT, _RIGHT, _UP, _DOWN = range(4)


class Jog(QObject):
    picked = Signal()

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self._last_picked = ""
        self._sideways = 0
        self._target: tuple[str, float] | None = None
        self._moved_at = 0.0
        self._waiting = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._move)
        bench.inputs.changed.connect(self._on_inputs)
        bench.selection.watch(self._on_selection)

    @property
    def axis(self) -> str:
        """The axis that up and down move, if any robot is jogged."""
        axes = self._axes()
        return self._last_picked if self._last_picked in axes else next(iter(axes), "")

    @property
    def by_keys(self) -> bool:
        jog = jogging(self._bench.link.model, self._bench.link.frame)
        return jog is not None and bool(keys_of(jog))

    def _axes(self) -> list[str]:
        link = self._bench.link
        jog = jogging(link.model, link.frame)
        return drivable_axes(link.model, link.model.robot[jog.robot]) if jog else []

    def _push(self, towards: int, against: int) -> float:
        inputs, link = self._bench.inputs, self._bench.link
        if not inputs.values or inputs.captured or not (jog := jogging(link.model, link.frame)):
            return 0.0
        more, less = (
            max(inputs.values.get(port.signal, 0.0) for port in jog.inputs if port.channel == channel)
            for channel in (towards, against)
        )
        return more - less

    def _on_selection(self) -> None:
        path = next(iter(self._bench.selection.paths), "")
        if path in self._bench.link.model.axis:
            self._last_picked = path
            self.picked.emit()

    def _on_inputs(self) -> None:
        push = self._push(_RIGHT, _LEFT)
        # A stick that wavers about the threshold should pick once.
        threshold = _PICKS_AT / 2 if self._sideways else _PICKS_AT
        sideways = int(math.copysign(1, push)) if abs(push) > threshold else 0
        if sideways and sideways != self._sideways and (axes := self._axes()):
            self._bench.selection.set([axes[(axes.index(self.axis) + sideways) % len(axes)]])
        self._sideways = sideways
        if self._push(_UP, _DOWN) and not self._timer.isActive() and self.axis:
            self._bench.selection.set([self.axis])
            self._target, self._moved_at = None, time.monotonic()
            self._timer.start(_TICK_MS)

    def _move(self) -> None:
        link, axis, push = self._bench.link, self.axis, self._push(_UP, _DOWN)
        if not push or not axis or not link.alive:
            self._timer.stop()
            self._hand_back()
        elif link.frame is not None and not self._waiting:
            state, spec = link.frame.axes[list(link.model.axis).index(axis)], link.model.axis[axis]
            if not self._target or self._target[0] != axis:
                self._hand_back()
                self._target = axis, state.targetpos if state.held == "pos" else state.pos
            now = time.monotonic()
            stride = push * usual_speed(spec) * min(now - self._moved_at, _LONGEST_TICK)
            self._target, self._moved_at = (axis, clamp(self._target[1] + stride, spec.range)), now
            self._waiting = True
            link.send(Hold(axis, "pos", self._target[1]), self._on_reply)

    def _hand_back(self) -> None:
        """A joint that a controller drives goes back to that. Any other stays held, or it might fall."""
        link = self._bench.link
        if self._target and link.alive and outputs_to(link.model, self._target[:1]):
            link.send(Release(self._target[0]))
        self._target = None

    def _on_reply(self, _reply: Reply) -> None:
        self._waiting = False
