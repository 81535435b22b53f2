"""Drives a robot that has no mapping: left and right pick a joint, and up and down move it."""

from __future__ import annotations

import math
import time

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.editing.sizing import drivable_axes, usual_speed
from sim_backend.kinematics.posing import clamp
from sim_backend.runtime.messages import Hold, Reply
from widgets.panel import Workbench
from widgets.teleop.mapping import JOG_INPUTS, jogged_robot

_TICK_MS = 20
_LONGEST_TICK = 0.15
"""In seconds, so that a window that froze does not make up for it with a jump."""
_PICKS_AT = 0.6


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

    def _axes(self) -> list[str]:
        link = self._bench.link
        robot = jogged_robot(link.model, link.frame)
        return drivable_axes(link.model, robot) if robot else []

    def _push(self, towards: str, against: str) -> float:
        held = {} if self._bench.inputs.captured else self._bench.inputs.values
        more, less = (max(held.get(name, 0.0) for name in JOG_INPUTS[way]) for way in (towards, against))
        return more - less

    def _on_selection(self) -> None:
        path = next(iter(self._bench.selection.paths), "")
        if path in self._bench.link.model.axis:
            self._last_picked = path
            self.picked.emit()

    def _on_inputs(self) -> None:
        push = self._push("right", "left")
        # A stick that wavers about the threshold should pick once.
        threshold = _PICKS_AT / 2 if self._sideways else _PICKS_AT
        sideways = int(math.copysign(1, push)) if abs(push) > threshold else 0
        if sideways and sideways != self._sideways and (axes := self._axes()):
            self._bench.selection.set([axes[(axes.index(self.axis) + sideways) % len(axes)]])
        self._sideways = sideways
        if self._push("up", "down") and not self._timer.isActive() and self.axis:
            self._bench.selection.set([self.axis])
            self._target, self._moved_at = None, time.monotonic()
            self._timer.start(_TICK_MS)

    def _move(self) -> None:
        link, axis, push = self._bench.link, self.axis, self._push("up", "down")
        if not push or not axis or not link.alive:
            self._timer.stop()
        elif link.frame is not None and not self._waiting:
            state, spec = link.frame.axes[list(link.model.axis).index(axis)], link.model.axis[axis]
            if not self._target or self._target[0] != axis:
                self._target = axis, state.targetpos if state.held == "pos" else state.pos
            now = time.monotonic()
            stride = push * usual_speed(spec) * min(now - self._moved_at, _LONGEST_TICK)
            self._target, self._moved_at = (axis, clamp(self._target[1] + stride, spec.range)), now
            self._waiting = True
            link.send(Hold(axis, "pos", self._target[1]), self._on_reply)

    def _on_reply(self, _reply: Reply) -> None:
        self._waiting = False
