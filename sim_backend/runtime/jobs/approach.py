"""Going gently from where the joints are to the first row of a table."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.formats.data.tables import unit_factor
from sim_backend.kinematics.trajectories import cubic_move
from sim_backend.model.joints import Axis
from sim_backend.model.pose import wrap
from sim_backend.model.programs import LONGEST_SECONDS
from sim_backend.model.table import Column, Table
from sim_backend.runtime.jobs.tracks import bind_column, row_error, tracks_of
from sim_backend.runtime.setpoints import setpoint
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.holds import Holds

_APPROACH_SPEED = (1.0, 0.25)
_APPROACH_ACCELERATION = (1.0, 0.5)
"""The most on the way to a table's first row. Each pair is for an axis that turns and for one that slides, in SI."""
_AT_THE_START = (1e-3, 1e-4)
"""An axis this near to the first row needs no approach."""


def present_setpoint(host: Host, path: str) -> float:
    """Return the position from which a move of an axis sets out with no leap in its drive's effort."""
    hold = host.subsystem(Holds).by_axis.get(path)
    return setpoint(host.model.axis[path], host.world.axis(path), held=bool(hold and hold.what == "pos"))


def is_cyclic(axis: Axis) -> bool:
    """Whether its drive takes positions that differ by whole turns as the same."""
    return axis.turns and axis.cyclic and not axis.limited


def approach(host: Host, table: Table) -> Table | None:
    """Return the move from the present positions to the first row, unless the joints are there already."""
    tracks, measured = tracks_of(host, table)
    given, first_row = {it.name for it in tracks}, dict(zip(table.columns, table.values[0], strict=True))
    recorded = {
        bound.signal.path: value * unit_factor(column.unit, bound.signal.unit)
        for column, value in first_row.items()
        if column.name in measured and not math.isnan(value)
        if (bound := bind_column(host, column.name)).signal.attribute.name == "pos" and bound.signal.owner == "axis"
    }
    ways, seconds = {}, 0.0
    for track in (it for it in tracks if it.is_joint_target):
        path, first = track.axis, float(track.values[0, 0])
        axis, state, start = host.model.axis[path], host.world.axis(path), present_setpoint(host, path)
        if not state.spring and f"{path}.targetvel" in given:
            continue  # Nothing acts on the target position of a joint that is driven by its speed.
        slides, way = not axis.turns, wrap(first - start) if is_cyclic(axis) else first - start
        # A recording may begin with a step of its target, and then its measured position is where it starts.
        if abs(recorded.get(path, math.inf) - state.pos) < _AT_THE_START[slides]:
            way = 0.0
        ways[track.name] = start, start + way
        if abs(way) > _AT_THE_START[slides]:
            speed = min(_APPROACH_SPEED[slides], abs(axis.vrange[way > 0]) or math.inf)
            # An eased move peaks at 1.5 way / t in speed, and at 6 way / t² in acceleration.
            seconds = max(seconds, 1.5 * abs(way) / speed, math.sqrt(6 * abs(way) / _APPROACH_ACCELERATION[slides]))
    if not seconds:
        return None
    if seconds > LONGEST_SECONDS:
        raise row_error(table, 0, f"The joints are too far from this row to reach it within {LONGEST_SECONDS:g} s.")
    starts, ends = np.transpose(list(ways.values()))
    times, rows = cubic_move(starts, ends, seconds)
    return Table(tuple(map(Column, ways)), np.append(0.0, times), np.vstack([starts, rows]))
