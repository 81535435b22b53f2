"""Driving signals from a table while the simulation runs."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from sim_backend.formats.data.tables import read_table, unit_factor
from sim_backend.kinematics.trajectories import eased
from sim_backend.kinematics.unwrapping import unwrapped
from sim_backend.model.joints import Axis
from sim_backend.model.pose import wrap
from sim_backend.model.programs import LONGEST_SECONDS
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column, Table
from sim_backend.runtime.setpoints import setpoint
from sim_backend.runtime.signal_registry import Bound

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation

_TARGETS = ("targetpos", "targetvel")
_STATE = ("pos", "vel", "trn", "rot", "angvel")
_PAST_THE_LIMIT = 1e-3
"""In radians or metres: room for a limit that a table has rounded."""
_CHUNK = 256
"""Steps that are interpolated at a time."""
_APPROACH_SPEED = (1.0, 0.25)
_APPROACH_ACCELERATION = (1.0, 0.5)
"""The most on the way to a table's first row. Each pair is for an axis that turns and for one that slides, in SI."""
_AT_THE_START = (1e-3, 1e-4)
"""An axis this near to the first row needs no approach."""


@dataclass
class Track:
    """One signal. `values` has shape (rows, components) and is in SI."""

    bound: Bound
    times: np.ndarray
    values: np.ndarray

    @property
    def is_joint_target(self) -> bool:
        return self.bound.signal.owner == "axis" and self.bound.signal.attribute.name == "targetpos"

    def at(self, times: np.ndarray) -> list[Any]:
        if self.bound.signal.attribute.name in ("enabled", "ik_locked"):  # A switch has nothing between off and on.
            found = self.values[np.maximum(np.searchsorted(self.times, times + 1e-9, "right") - 1, 0)]
        else:
            found = np.column_stack([np.interp(times, self.times, component) for component in self.values.T])
        return list(found[:, 0].tolist() if self.bound.size == 1 else map(tuple, found.tolist()))


def table_file(sim: Simulation, file: str) -> Path:
    """A table that is not in the working folder is looked for beside the scene."""
    path = Path(file).expanduser()
    beside = Path(sim.model.file).parent / path
    only_beside = os.path.exists(beside) and not os.path.exists(path)  # noqa: PTH110 - Path.exists may raise
    return beside if only_beside else path


def play_file(sim: Simulation, file: str) -> Generator[bool, None, str]:
    return approach_and_play(sim, read_table(table_file(sim, file)))


def approach_and_play(sim: Simulation, table: Table) -> Generator[bool, None, str]:
    """Go gently to a table's first row, if the joints are elsewhere, and then play it."""
    note = ""
    if approach := _approach(sim, table):
        yield from play(sim, approach)
        yield True
        note = f"Moved to the first row in {approach.times[-1]:.3g} s. "
    return note + (yield from play(sim, table))


def present_setpoint(sim: Simulation, path: str) -> float:
    """Return the position from which a move of an axis sets out with no leap in its drive's effort."""
    hold = sim.holds.by_axis.get(path)
    return setpoint(sim.model.axis[path], sim.world.axis(path), held=bool(hold and hold.what == "pos"))


def is_cyclic(axis: Axis) -> bool:
    """Whether its drive takes positions that differ by whole turns as the same."""
    return axis.turns and axis.cyclic and not axis.limited


def _approach(sim: Simulation, table: Table) -> Table | None:
    """Return the move from the present positions to the first row, unless the joints are there already."""
    tracks, measured = tracks_of(sim, table)
    given, first_row = {it.bound.name for it in tracks}, dict(zip(table.columns, table.values[0], strict=True))
    recorded = {
        bound.signal.path: value * unit_factor(column.unit, bound.signal.unit)
        for column, value in first_row.items()
        if column.name in measured and not math.isnan(value)
        if (bound := _bind(sim, column.name)).signal.attribute.name == "pos" and bound.signal.owner == "axis"
    }
    ways, seconds = {}, 0.0
    for track in (it for it in tracks if it.is_joint_target):
        path, first = track.bound.signal.path, float(track.values[0, 0])
        axis, state, start = sim.model.axis[path], sim.world.axis(path), present_setpoint(sim, path)
        if not state.spring and f"{path}.targetvel" in given:
            continue  # Nothing acts on the target position of a joint that is driven by its speed.
        slides, way = not axis.turns, wrap(first - start) if is_cyclic(axis) else first - start
        # A recording may begin with a step of its target, and then its measured position is where it starts.
        if abs(recorded.get(path, math.inf) - state.pos) < _AT_THE_START[slides]:
            way = 0.0
        ways[track.bound.name] = start, start + way
        if abs(way) > _AT_THE_START[slides]:
            speed = min(_APPROACH_SPEED[slides], abs(axis.vrange[way > 0]) or math.inf)
            # An eased move peaks at 1.5 way / t in speed, and at 6 way / t² in acceleration.
            seconds = max(seconds, 1.5 * abs(way) / speed, math.sqrt(6 * abs(way) / _APPROACH_ACCELERATION[slides]))
    if not seconds:
        return None
    if seconds > LONGEST_SECONDS:
        raise _error(table, 0, f"The joints are too far from this row to reach it within {LONGEST_SECONDS:g} s.")
    starts, ends = np.transpose(list(ways.values()))
    times, rows = eased(starts, ends, seconds)
    return Table(tuple(map(Column, ways)), np.append(0.0, times), np.vstack([starts, rows]))


def play(sim: Simulation, table: Table) -> Generator[bool, None, str]:
    """Run from the table's first row to its last. Each step is given the values of the time at which it ends."""
    tracks, skipped = tracks_of(sim, table)
    start, duration = float(table.times[0]), float(table.times[-1] - table.times[0])
    steps = max(math.ceil(duration / sim.timestep - 1e-3), 1)
    sim.running, revision = True, -1
    try:
        for step, values in enumerate(_interpolated(tracks, start, sim.timestep, steps), 1):
            if revision != sim.revision:  # An edit while it plays makes every binding anew.
                writers, revision = _take_over(sim, tracks), sim.revision
            for write, value in zip(writers, values, strict=True):
                write(value)
            sim.tick(last=step == steps)
            if step < steps:
                yield True
    finally:
        sim.running = False
        sim.take_from_controllers(())
    note = f" Left out, since they command nothing: {_few(skipped)}." if skipped else ""
    return f"Played {PurePath(table.file).name or 'the sequence'} for {duration:g} s. t = {sim.time:.4f} s.{note}"


def _few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _interpolated(tracks: list[Track], start: float, timestep: float, steps: int) -> Iterator[tuple[Any, ...]]:
    for first in range(0, steps, _CHUNK):
        times = start + timestep * np.arange(first + 1, min(first + _CHUNK, steps) + 1)
        yield from zip(*(track.at(times) for track in tracks), strict=True)


def _take_over(sim: Simulation, tracks: list[Track]) -> list[Callable[[Any], None]]:
    """Return what writes each track. An axis whose own drive could not follow its one target is given a servo."""
    bounds = [sim.bind(track.bound.name) for track in tracks]
    targets = [bound for bound in bounds if bound.signal.attribute.name in _TARGETS]
    paths = [bound.signal.path for bound in targets]
    sim.take_from_controllers(paths)
    for path in list(sim.holds.by_axis):
        if path in paths or sim.model.joint_of_axis[path].path in paths:
            sim.release(path)
    for bound in targets:
        path = bound.signal.path
        if bound.signal.owner != "axis" or paths.count(path) > 1:
            continue
        axis = sim.world.axis(path)
        if bound.signal.attribute.name == "targetpos" and not axis.spring:
            sim.hold(path, "pos", axis.pos)
            sim.holds.by_axis[path].ramp = 0.0  # The table sets the pace.
        elif bound.signal.attribute.name == "targetvel" and (axis.spring or not axis.damper):
            sim.hold(path, "vel", 0.0)

    def writer(bound: Bound) -> Callable[[Any], None]:
        hold = sim.holds.by_axis.get(bound.signal.path)
        if not hold or bound not in targets:
            return bound.write

        def write(value: float) -> None:
            bound.write(value)
            hold.value = bound.read()

        return write

    return [writer(bound) for bound in bounds]


def tracks_of(sim: Simulation, table: Table) -> tuple[list[Track], list[str]]:
    """Return what the table drives, and the names of the columns that only say what happened, or hold no numbers."""
    times, values = table.times, table.values
    shaped = times.ndim == 1 and values.shape == (len(times), len(table.columns)) and values.size
    if not (
        shaped and times.dtype == values.dtype == float and np.isfinite(times).all() and (np.diff(times) >= 0).all()
    ):
        raise LinkworkError("A table needs rows in order of time, each with a value for every column.")

    bounds: dict[str, tuple[int, Bound]] = {}
    factors, skipped = {}, []
    for index, column in enumerate(table.columns):
        if np.isnan(values[:, index]).all():
            skipped.append(column.name)
            continue
        try:
            bound = _bind(sim, column.name)
            factors[index] = unit_factor(column.unit, bound.signal.unit)
            if bound.size > 1:
                raise LinkworkError(f"It has {bound.size} components. Give each a column, as in {column.name}[0].")
            if bounds.setdefault(bound.name, (index, bound))[0] != index:
                raise LinkworkError(f"An earlier column is {bound.name} too.")
        except LinkworkError as error:
            raise _error(table, -1, f'Column "{column.name}": {error}') from error

    driven = {_robot(sim, b.signal.path) for _, b in bounds.values() if b.signal.attribute.name in _TARGETS}
    tracks = []
    for index, bound in bounds.values():
        attribute, rows = bound.signal.attribute, np.flatnonzero(~np.isnan(values[:, index]))
        if not attribute.writable or (attribute.name in _STATE and _robot(sim, bound.signal.path) in driven):
            skipped.append(table.columns[index].name)
        else:
            scaled = values[rows, index] * factors[index]
            for extreme in sorted({int(scaled.argmin()), int(scaled.argmax())}):
                try:
                    _check(sim, bound, float(scaled[extreme]), table.columns[index])
                except LinkworkError as error:
                    raise _error(table, int(rows[extreme]), str(error)) from error
            axis = sim.model.axis[bound.signal.path] if bound.signal.owner == "axis" else None
            if axis and axis.turns and not axis.limited and attribute.name in ("pos", "targetpos"):
                scaled = unwrapped(times[rows], scaled)
            tracks.append(Track(bound, times[rows], scaled[:, None]))
    if not tracks:
        raise _error(table, -1, "No column has values for a signal that can be set.")
    return _with_whole_vectors(sim, tracks), skipped


def _error(table: Table, row: int, message: str) -> LinkworkError:
    return LinkworkError(Problem(message, table.file, table.lines[row + 1] if row + 1 < len(table.lines) else 0))


def _robot(sim: Simulation, path: str) -> str:
    return next((robot.name for robot in sim.model.robots if robot.owns(path)), path)


def _bind(sim: Simulation, name: str) -> Bound:
    """Resolve a header. A bare joint means its target, and letter case counts only where it has to."""

    def spelled(known: Collection[str], wanted: str) -> str | None:
        tail = "/" + wanted
        exact = any(("/" + path).endswith(tail) for path in known)
        alike = {path[-len(wanted) :] for path in known if ("/" + path.lower()).endswith(tail.lower())}
        return wanted if exact else alike.pop() if len(alike) == 1 else None

    if axis := spelled(sim.model.axis, name):
        return sim.bind(f"{axis}.targetpos")
    if "." not in name:
        return sim.bind(f"{name}.targetpos")
    signal, bracket, index = name.partition("[")
    return sim.bind((spelled(sim.signals(), signal) or signal) + bracket + index)


def _check(sim: Simulation, bound: Bound, value: float, column: Column) -> None:
    bound.checked(value)
    signal, unit = bound.signal, column.unit
    bare_joint = not column.name.lower().endswith(signal.attribute.name)
    if bare_joint and not unit and signal.unit == "rad" and abs(value) > math.tau + _PAST_THE_LIMIT:
        raise LinkworkError(f'{value:g} could be degrees or radians. Add [deg] or [rad] to "{column.name}".')
    if signal.owner == "axis" and signal.attribute.name in ("pos", "targetpos"):
        axis = sim.model.axis[signal.path]
        low, high = axis.range
        if not low - _PAST_THE_LIMIT <= value <= high + _PAST_THE_LIMIT and not math.isclose(value, axis.targetpos):
            usual = "deg" if axis.turns else "mm"
            factor, shown = unit_factor(unit, signal.unit), unit or signal.unit
            raise LinkworkError(
                f"{value / factor:g} {shown} is outside the limits of {signal.path}, {low / factor:.4g} to "
                f"{high / factor:.4g} {shown}."
                + f" If the column is in {usual}, add [{usual}] to its name."
                * (not unit)
            )


def _with_whole_vectors(sim: Simulation, tracks: list[Track]) -> list[Track]:
    """Join the components of a vector. A quaternion that was written a component at a time would go astray."""
    groups: dict[str, list[Track]] = {}
    for track in tracks:
        groups.setdefault(track.bound.signal.name, []).append(track)
    joined = []
    for name, parts in groups.items():
        whole = sim.bind(name)
        if whole.size == 1 or len(parts) < whole.size:
            joined += parts
            continue
        parts.sort(key=lambda part: (len(part.bound.name), part.bound.name))
        times = np.unique(np.concatenate([part.times for part in parts]))
        values = np.column_stack([part.at(times) for part in parts])
        if whole.size == 4:  # q and -q are one rotation, and the way between them leads through zero.
            values[1:] *= np.cumprod(np.where((values[1:] * values[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
        joined.append(Track(whole, times, values))
    return joined
