"""Drives a robot that has no mapping: left and right pick a joint, and up and down move it."""

from __future__ import annotations

import math
import time

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.joints import Hold, ReleaseAxis
from sim_backend.editing.drive_sizing import drivable_axes, usual_speed
from sim_backend.editing.mapping import outputs_to
from sim_backend.kinematics.posing import clamp
from sim_backend.worker.messages import Reply
from widgets.core.panel import Workbench
from widgets.keys.mapping import jogging, keys_of

_TICK_MS = 20
_LONGEST_TICK = 0.15
"""A tick counts for at most this many seconds, so that a window that froze does not cause a jump."""
_PICKS_AT = 0.6
_LEFT, _RIGHT, _UP, _DOWN = range(4)


class Jog(QObject):
    """Moves one joint at a time with the arrow keys or a stick, for a robot that has no mapping."""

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
        jog = jogging(self._bench.client.model, self._bench.client.frame)
        return jog is not None and bool(keys_of(jog))

    def _axes(self) -> list[str]:
        client = self._bench.client
        jog = jogging(client.model, client.frame)
        return drivable_axes(client.model, client.model.robot[jog.robot]) if jog else []

    def _push(self, towards: int, against: int) -> float:
        inputs, client = self._bench.inputs, self._bench.client
        if not inputs.values or inputs.captured or not (jog := jogging(client.model, client.frame)):
            return 0.0
        more, less = (
            max(inputs.values.get(port.signal, 0.0) for port in jog.inputs if port.channel == channel)
            for channel in (towards, against)
        )
        return more - less

    def _on_selection(self) -> None:
        path = next(iter(self._bench.selection.paths), "")
        if path in self._bench.client.model.axis:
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
        client, axis, push = self._bench.client, self.axis, self._push(_UP, _DOWN)
        if not push or not axis or not client.alive:
            self._timer.stop()
            self._hand_back()
        elif client.frame is not None and not self._waiting:
            state, spec = client.frame.axes[list(client.model.axis).index(axis)], client.model.axis[axis]
            if not self._target or self._target[0] != axis:
                self._hand_back()
                self._target = axis, state.targetpos if state.held == "pos" else state.pos
            now = time.monotonic()
            stride = push * usual_speed(spec) * min(now - self._moved_at, _LONGEST_TICK)
            self._target, self._moved_at = (axis, clamp(self._target[1] + stride, spec.range)), now
            self._waiting = True
            client.send(Hold(axis, "pos", self._target[1]), self._on_reply)

    def _hand_back(self) -> None:
        """A joint that a controller drives goes back to that. Any other stays held, or it might fall."""
        client = self._bench.client
        if self._target and client.alive and outputs_to(client.model, self._target[:1]):
            client.send(ReleaseAxis(self._target[0]))
        self._target = None

    def _on_reply(self, _reply: Reply) -> None:
        self._waiting = False
