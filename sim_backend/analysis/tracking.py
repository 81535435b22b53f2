"""Having joints follow a program as a real robot's would, and noticing when they cannot."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Generator
from typing import TYPE_CHECKING

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.model.table import Column, Table
from sim_backend.runtime.jobs import play as playing

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation

_APPROACH = (math.radians(45), 0.25)
"""The mean speed on the way to a first row, of an axis that turns and of one that slides."""
_ASTRAY = (math.radians(5), 0.01)
_GRACE = 0.25
"""A joint is astray if it is further than `_ASTRAY` from everywhere that it should have been in so many seconds."""


class Course:
    """The positions that a table gives to joint axes. Making one finds any fault in the table."""

    def __init__(self, sim: Simulation, table: Table) -> None:
        self._sim, self._table = sim, table
        of_axes = [it for it in playing.tracks_of(sim, table)[0] if it.bound.signal.owner == "axis"]
        self._tracks = [it for it in of_axes if it.bound.signal.attribute.name in ("pos", "targetpos")]
        self._paths = [it.bound.signal.path for it in self._tracks]
        self._slides = np.array([not sim.model.axis[path].turns for path in self._paths], dtype=int)
        given = {it.bound.name for it in of_axes}
        self._trailing = [
            index
            for index, path in enumerate(self._paths)
            if f"{path}.targetpos" in given and f"{path}.targetvel" not in given
        ]
        self._furthest = 1.0
        self.astray = ""
        """Says which joint was furthest off its course, if any was."""

    def stand(self) -> Generator[bool, None, None]:
        """Have the joints held where they are, since some may be limp until a table drives them."""
        if self._tracks:
            yield from self._move(np.zeros(len(self._paths)), self._sim.timestep)

    def approach(self) -> Generator[bool, None, None]:
        """Go gently to the first row, since a leap would whip the cables about."""
        way = self._wanted(self._table.times[:1])[0] - self._present()
        seconds = float((np.abs(way) / np.take(_APPROACH, self._slides)).max(initial=0))
        if seconds > 0.01:
            yield from self._move(way, max(seconds, 0.5))

    def play(self) -> Generator[bool, None, None]:
        """Each drive is given its target's speed too. Otherwise it would trail, and cut the corners of the motion."""
        sim, stride = self._sim, max(self._sim.steps_in(_GRACE), 1)
        try:
            with contextlib.closing(playing.play(sim, self._table)) as steps:
                for first in itertools.count(0, stride):
                    wanted = self._wanted(self._table.times[0] + sim.timestep * np.arange(first, first + stride + 1))
                    for speeds in np.diff(wanted, axis=0) / sim.timestep:
                        self._lead(speeds)
                        if not next(steps, False):
                            return
                        yield True
                    self._compare(wanted)
        finally:
            self._lead(np.zeros(len(self._paths)))

    def _move(self, way: FloatArray, seconds: float) -> Generator[bool, None, str]:
        shares, columns = np.linspace(0, 1, 51), tuple(Column(it.bound.name) for it in self._tracks)
        eased = self._present() + way * ((1 - np.cos(math.pi * shares)) / 2)[:, None]
        return playing.play(self._sim, Table(columns, shares * seconds, eased))

    def _present(self) -> FloatArray:
        return np.array([np.clip(self._position(path), *self._sim.model.axis[path].range) for path in self._paths])

    def _wanted(self, times: FloatArray) -> FloatArray:
        """Return shape (times, axes)."""
        columns = [np.interp(times, it.times, it.values[:, 0]) for it in self._tracks]
        return np.reshape(columns, (len(columns), len(times))).T

    def _position(self, path: str) -> float:
        return float(self._sim.get(f"{path}.pos"))

    def _lead(self, speeds: FloatArray) -> None:
        for index in self._trailing:
            if self._paths[index] in self._sim.model.axis:  # An edit may have taken it away.
                self._sim.bind(f"{self._paths[index]}.targetvel").write(float(speeds[index]))

    def _compare(self, wanted: FloatArray) -> None:
        for path, slides, lately in zip(self._paths, self._slides.tolist(), wanted.T, strict=True):
            position = self._position(path)
            off = max(lately.min() - position, position - lately.max())
            if off / _ASTRAY[slides] > self._furthest:
                self._furthest = off / _ASTRAY[slides]
                size = f"{1000 * off:.0f} mm" if slides else f"{math.degrees(off):.0f}°"
                self.astray = f"{path} was {size} off the program at {self._sim.time:.2f} s."
