"""The rows of a model's joints, their coordinates and their gears."""

from __future__ import annotations

import math
import operator
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sim_backend.dynamics import records as r
from sim_backend.dynamics.tables.body_rows import mechanism_sizes
from sim_backend.dynamics.tables.connections import Connections
from sim_backend.kinematics.forest import Forest
from sim_backend.model.joints import UNLIMITED, Joint
from sim_backend.model.pose import subtract
from sim_backend.model.scene import Model
from sim_backend.native.layout import Table, TableSet

_JOINT = (
    *("kind", "a", "b", "on", "ball", "closes_loop", "turns", "first_turn", "last_turn"),
    *("sock_trn", "sock_rot", "plug_trn", "plug_rot", "size", "break_force", "break_torque", "free"),
)
_AXIS = ("range", "vrange", "damping", "friction", "armature", "no_load_speed", "passive_spring", "passive_rest")


def _assign(table: Table, at: slice | list[int], names: tuple[str, ...], rows: Sequence[tuple[object, ...]]) -> None:
    values = np.array(rows, [(name, table.dtype[name]) for name in names])
    for name in names:
        table[name][at] = values[name]


def coordinate_rows(model: Model) -> dict[str, int]:
    """Return the row of each axis's coordinate, by path."""
    return {
        path: 6 * number + axis.index
        for number, joint in enumerate(model.joints)
        for path, axis in zip(joint.axis_paths, joint.axes, strict=True)
    }


def fill_joints(tables: TableSet, forest: Forest, loose: Collection[str], connections: Connections) -> None:
    model, sizes = forest.model, mechanism_sizes(forest.model, connections)
    closers = {joint.path for joint in forest.loops if joint.places}

    def row(joint: Joint) -> tuple[object, ...]:
        ends, turning = model.ends(joint), [axis.index - 3 for axis in joint.axes if axis.turns]
        kind = r.FRAME if joint.places else r.DISTANCE if joint.distance is not None else r.CONE
        frames = [model.connector[path] for path in (joint.sock, joint.plug)]
        poses = [part for it in frames for part in (subtract(it.pose.trn, model.body[it.body].center), it.pose.rot)]
        size = max(sizes.get(connections.mechanism.get(end, -1), 0.0) for end in ends)
        free = sum(1 << axis.index for axis in joint.axes) if joint.places else 0b111111
        return (
            *(kind, *map(model.body_index.get, ends), joint.path not in loose, joint.ball, joint.path in closers),
            *(len(turning), min(turning, default=0), max(turning, default=0), *poses, size),
            *(joint.break_force, joint.break_torque, free),
        )

    joints = tables.allocate("joints", len(model.joints))
    _assign(joints, slice(None), _JOINT, [row(joint) for joint in model.joints])
    joints["placed"] = 1
    coordinates = tables.allocate("coordinates", 6 * len(joints))
    coordinates["drive_piece"] = coordinates["stop_piece"] = coordinates["friction_piece"] = r.UNKNOWN
    _fill_axes(tables.allocate("axes", len(coordinates)), model)
    _fill_gears(tables, model, coordinate_rows(model))


def _fill_axes(axes: Table, model: Model) -> None:
    axes["range"] = axes["vrange"] = UNLIMITED
    axes["no_load_speed"] = math.inf
    stated = operator.attrgetter(*_AXIS)
    settings = [(it.turns and it.cyclic and not it.limited, *stated(it)) for it in model.axis.values()]
    _assign(axes, list(coordinate_rows(model).values()), ("cyclic", *_AXIS), settings)
    for number, joint in enumerate(model.joints):
        if joint.distance is not None:
            axes["range"][6 * number] = joint.distance[0] or -math.inf, joint.distance[1]
        elif joint.cone is not None:
            axes["range"][6 * number + 3] = -math.inf, joint.cone


def _fill_gears(tables: TableSet, model: Model, rows: Mapping[str, int]) -> None:
    gears = [
        (rows[it.up], rows[it.down], it.ratio, it.offset, it.positional, it.backlash, it.efficiency, 1)
        for it in model.gears
    ]
    names = ("up", "down", "ratio", "offset", "positional", "backlash", "efficiency", "placed")
    _assign(tables.allocate("gears", len(gears)), slice(None), names, gears)
