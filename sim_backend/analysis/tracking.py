"""Having joints follow a program as a real robot's would, and noticing when they cannot."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.pose import FloatArray
from sim_backend.model.table import Column, Table
from sim_backend.runtime.jobs.joint_loads import FOLLOWING_ERROR, LAG
from sim_backend.runtime.jobs.play import PlayTable
from sim_backend.runtime.jobs.tracks import tracks_of
from sim_backend.runtime.subsystem import Host

_APPROACH = (math.radians(45), 0.25)
"""The mean speed on the way to a first row, of an axis that turns and of one that slides."""


class JointTrajectory:
    """The positions that a table gives to joint axes. Making one finds any fault in the table."""

    def __init__(self, host: Host, table: Table) -> None:
        self.table = table
        of_axes = [it for it in tracks_of(host, table)[0] if it.axis]
        self._tracks = [it for it in of_axes if it.attribute in ("pos", "targetpos")]
        self.paths = [it.axis for it in self._tracks]
        self.slides = np.array([not host.model.axis[path].turns for path in self.paths], dtype=int)
        given = {it.name for it in of_axes}
        self.without_speeds = [
            index
            for index, path in enumerate(self.paths)
            if f"{path}.targetpos" in given and f"{path}.targetvel" not in given
        ]

    def at(self, times: FloatArray) -> FloatArray:
        """Return the positions, shape (times, axes)."""
        columns = [np.interp(times, it.times, it.values[:, 0]) for it in self._tracks]
        return np.reshape(columns, (len(columns), len(times))).T

    def stand(self, host: Host) -> PlayTable | None:
        """Return the job that holds the joints where they are, since some may be limp until a table drives them."""
        return self._move(host, np.zeros(len(self.paths)), host.timestep) if self._tracks else None

    def approach(self, host: Host) -> PlayTable | None:
        """Return the job that goes gently to the first row, since a leap would whip the cables about."""
        way = self.at(self.table.times[:1])[0] - self._present(host)
        seconds = float((np.abs(way) / np.take(_APPROACH, self.slides)).max(initial=0))
        return self._move(host, way, max(seconds, 0.5)) if seconds > 0.01 else None

    def _move(self, host: Host, way: FloatArray, seconds: float) -> PlayTable:
        shares, columns = np.linspace(0, 1, 51), tuple(Column(it.name) for it in self._tracks)
        eased = self._present(host) + way * ((1 - np.cos(math.pi * shares)) / 2)[:, None]
        return PlayTable(host, Table(columns, shares * seconds, eased))

    def _present(self, host: Host) -> FloatArray:
        return np.array([np.clip(_position(host, path), *host.model.axis[path].range) for path in self.paths])


class TrackedPlay(PlayTable):
    """Plays a table with velocity feed-forward, without which drives would trail and cut the motion's corners."""

    def __init__(self, host: Host, trajectory: JointTrajectory) -> None:
        super().__init__(host, trajectory.table)
        self._trajectory, self._window = trajectory, max(host.steps_in(LAG), 1)
        self._wanted = np.empty((0, len(trajectory.paths)))
        self._worst = 1.0
        self.following_error = ""
        """Says which joint was furthest from the program, if any was too far."""

    def advance(self, host: Host) -> str | None:
        if not (index := self._taken % self._window):
            if self._taken:
                self._compare(host)
            steps = np.arange(self._taken, self._taken + self._window + 1)
            self._wanted = self._trajectory.at(self._start + host.timestep * steps)
        self._feed_forward(host, (self._wanted[index + 1] - self._wanted[index]) / host.timestep)
        return super().advance(host)

    def close(self, host: Host) -> None:
        super().close(host)
        self._feed_forward(host, np.zeros(len(self._trajectory.paths)))

    def _feed_forward(self, host: Host, speeds: FloatArray) -> None:
        for index in self._trajectory.without_speeds:
            if (path := self._trajectory.paths[index]) in host.model.axis:  # An edit may have taken it away.
                host.bind(f"{path}.targetvel").write(float(speeds[index]))

    def _compare(self, host: Host) -> None:
        trajectory = self._trajectory
        for path, slides, lately in zip(trajectory.paths, trajectory.slides.tolist(), self._wanted.T, strict=True):
            position = _position(host, path)
            off = max(lately.min() - position, position - lately.max())
            if off / FOLLOWING_ERROR[slides] > self._worst:
                self._worst = off / FOLLOWING_ERROR[slides]
                size = (MILLIMETRE if slides else DEGREE).text(off, 0)
                self.following_error = f"{path} was {size} off the program at {host.time:.2f} s."


def _position(host: Host, path: str) -> float:
    return float(host.bind(f"{path}.pos").read())
