"""From the columns of a table to the signals that they drive."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim_backend.formats.data.tables import unit_factor
from sim_backend.kinematics.unwrapping import unwrapped
from sim_backend.model.polylines import along
from sim_backend.model.rotations import without_sign_flips
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column, Table
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.playback import DRIVE_TARGETS

_STATE = ("pos", "vel", "trn", "rot", "angvel")
_PAST_THE_LIMIT = 1e-3
"""In radians or metres: room for a limit that a table has rounded."""


@dataclass(frozen=True)
class Track:
    """The values over time of one signal, or of one component. `values` has shape (rows, components) and is in SI."""

    name: str
    signal: str
    """This is the signal's name, without the index of a component."""
    axis: str
    """The path of the joint axis that has the signal, if one does."""
    attribute: str
    times: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, bound: Bound, times: np.ndarray, values: np.ndarray) -> Track:
        signal = bound.signal
        axis = signal.path if signal.owner == "axis" else ""
        return cls(bound.name, signal.name, axis, signal.attribute.name, times, values)

    def __deepcopy__(self, _memo: object) -> Track:
        """It never changes, so the snapshots of a long table share it."""
        return self

    @property
    def is_joint_target(self) -> bool:
        return bool(self.axis) and self.attribute == "targetpos"

    def at(self, times: np.ndarray) -> list[Any]:
        if self.attribute in ("enabled", "ik_locked"):  # A switch has nothing between off and on.
            found = self.values[np.maximum(np.searchsorted(self.times, times + 1e-9, "right") - 1, 0)]
        else:
            found = along(self.values, self.times, times)
        return list(found[:, 0].tolist() if found.shape[1] == 1 else map(tuple, found.tolist()))


def tracks_of(host: Host, table: Table) -> tuple[list[Track], list[str]]:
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
            bound = bind_column(host, column.name)
            factors[index] = unit_factor(column.unit, bound.signal.unit)
            if bound.size > 1:
                raise LinkworkError(f"It has {bound.size} components. Give each a column, as in {column.name}[0].")
            if bounds.setdefault(bound.name, (index, bound))[0] != index:
                raise LinkworkError(f"An earlier column is {bound.name} too.")
        except LinkworkError as error:
            raise row_error(table, -1, f'Column "{column.name}": {error}') from error

    driven = {_robot(host, b.signal.path) for _, b in bounds.values() if b.signal.attribute.name in DRIVE_TARGETS}
    tracks = []
    for index, bound in bounds.values():
        attribute, rows = bound.signal.attribute, np.flatnonzero(~np.isnan(values[:, index]))
        if not attribute.writable or (attribute.name in _STATE and _robot(host, bound.signal.path) in driven):
            skipped.append(table.columns[index].name)
        else:
            scaled = values[rows, index] * factors[index]
            for extreme in sorted({int(scaled.argmin()), int(scaled.argmax())}):
                try:
                    _check(host, bound, float(scaled[extreme]), table.columns[index])
                except LinkworkError as error:
                    raise row_error(table, int(rows[extreme]), str(error)) from error
            axis = host.model.axis[bound.signal.path] if bound.signal.owner == "axis" else None
            if axis and axis.turns and not axis.limited and attribute.name in ("pos", "targetpos"):
                scaled = unwrapped(times[rows], scaled)
            tracks.append(Track.of(bound, times[rows], scaled[:, None]))
    if not tracks:
        raise row_error(table, -1, "No column has values for a signal that can be set.")
    return _with_whole_vectors(host, tracks), skipped


def row_error(table: Table, row: int, message: str) -> LinkworkError:
    return LinkworkError(Problem(message, table.file, table.lines[row + 1] if row + 1 < len(table.lines) else 0))


def _robot(host: Host, path: str) -> str:
    return next((robot.name for robot in host.model.robots if robot.owns(path)), path)


def bind_column(host: Host, name: str) -> Bound:
    """Resolve a header. A bare joint means its target, and letter case counts only where it has to."""

    def spelled(known: Collection[str], wanted: str) -> str | None:
        tail = "/" + wanted
        exact = any(("/" + path).endswith(tail) for path in known)
        alike = {path[-len(wanted) :] for path in known if ("/" + path.lower()).endswith(tail.lower())}
        return wanted if exact else alike.pop() if len(alike) == 1 else None

    if axis := spelled(host.model.axis, name):
        return host.bind(f"{axis}.targetpos")
    if "." not in name:
        return host.bind(f"{name}.targetpos")
    signal, bracket, index = name.partition("[")
    return host.bind((spelled(host.signals(), signal) or signal) + bracket + index)


def _check(host: Host, bound: Bound, value: float, column: Column) -> None:
    bound.checked(value)
    signal, unit = bound.signal, column.unit
    bare_joint = not column.name.lower().endswith(signal.attribute.name)
    if bare_joint and not unit and signal.unit == "rad" and abs(value) > math.tau + _PAST_THE_LIMIT:
        raise LinkworkError(f'{value:g} could be degrees or radians. Add [deg] or [rad] to "{column.name}".')
    if signal.owner == "axis" and signal.attribute.name in ("pos", "targetpos"):
        axis = host.model.axis[signal.path]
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


def _with_whole_vectors(host: Host, tracks: list[Track]) -> list[Track]:
    """Join the components of a vector. A quaternion that was written a component at a time would go astray."""
    groups: dict[str, list[Track]] = {}
    for track in tracks:
        groups.setdefault(track.signal, []).append(track)
    joined = []
    for name, parts in groups.items():
        whole = host.bind(name)
        if whole.size == 1 or len(parts) < whole.size:
            joined += parts
            continue
        parts.sort(key=lambda part: (len(part.name), part.name))
        times = np.unique(np.concatenate([part.times for part in parts]))
        values = np.column_stack([part.at(times) for part in parts])
        if whole.size == 4:  # q and -q are one rotation, and the way between them leads through zero.
            values = without_sign_flips(values)
        joined.append(Track.of(whole, times, values))
    return joined
