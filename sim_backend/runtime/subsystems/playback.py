"""The subsystem through which a table or a program drives signals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.holds import Holds

DRIVE_TARGETS = ("targetpos", "targetvel")


class Playback(Subsystem):
    """Takes the joints that a table commands from the controllers and the user, and gives them servos if need be."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._writers: list[Callable[[Any], None]] | None = None
        self._has_joints = False

    def adopt(self, change: Change) -> None:
        self._writers, self._has_joints = None, False

    def snapshot(self) -> bool:
        return self._has_joints

    def restore(self, state: bool) -> None:
        self._writers, self._has_joints = None, state

    def write(self, names: Sequence[str], values: Sequence[Any]) -> None:
        """Write one row. The names must stay the same until `release`."""
        if self._writers is None:
            bounds = [self.host.bind(name) for name in names]
            if not self._has_joints:
                self._take_over([bound for bound in bounds if bound.signal.attribute.name in DRIVE_TARGETS])
            self._writers, self._has_joints = list(map(self._writer, bounds)), True
        for write, value in zip(self._writers, values, strict=True):
            write(value)

    def follow(self, axes: Sequence[str], positions: Sequence[float], speeds: Sequence[float]) -> None:
        """Give drives their target positions, and the speeds without which they would trail behind them."""
        self.write([f"{path}.targetpos" for path in axes] if self._writers is None else (), positions)
        self.feed_speeds(axes, speeds)

    def feed_speeds(self, axes: Sequence[str], speeds: Sequence[float]) -> None:
        """A ball joint gets none, since its speeds are not the rates of its angles."""
        states, joints = self.host.world.state.axes, self.host.model.joint_of_axis
        for path, speed in zip(axes, speeds, strict=True):
            if path in joints and not joints[path].ball:  # An edit may have taken it away.
                states[path].targetvel = speed

    def release(self) -> None:
        self._writers, self._has_joints = None, False
        self.host.subsystem(Control).take(())

    def _take_over(self, targets: list[Bound]) -> None:
        host, holds = self.host, self.host.subsystem(Holds)
        paths = [bound.signal.path for bound in targets]
        host.subsystem(Control).take(paths)
        for path in list(holds.by_axis):
            if path in paths or host.model.joint_of_axis[path].path in paths:
                holds.release(path)
        for bound in targets:
            path = bound.signal.path
            if bound.signal.owner != "axis" or paths.count(path) > 1:
                continue
            axis = host.world.axis(path)
            if bound.signal.attribute.name == "targetpos" and not axis.spring:
                holds.hold(path, "pos", axis.pos)
                holds.by_axis[path].ramp = 0.0  # The table sets the pace.
            elif bound.signal.attribute.name == "targetvel" and (axis.spring or not axis.damper):
                holds.hold(path, "vel", 0.0)

    def _writer(self, bound: Bound) -> Callable[[Any], None]:
        hold = self.host.subsystem(Holds).by_axis.get(bound.signal.path)
        if not hold or bound.signal.attribute.name not in DRIVE_TARGETS:
            return bound.write

        def write(value: float) -> None:
            bound.write(value)
            hold.value = bound.read()

        return write
