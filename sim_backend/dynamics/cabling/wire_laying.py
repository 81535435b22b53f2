"""Laying a wire through its elements, and keeping one that is already laid when the model changes."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from sim_backend.collision.shapes import pieces_of, sunk
from sim_backend.dynamics.cable_records import BALL, EYE, FIXING, LEAVING, NODE, POINT, SHEAVE, WINCH
from sim_backend.dynamics.cabling.wire_state import Pin, WireState
from sim_backend.model import polylines
from sim_backend.model.pose import FloatArray, Pose, Vec3
from sim_backend.model.scene import Model
from sim_backend.model.shapes import MeshShape
from sim_backend.model.source import NOWHERE
from sim_backend.model.wires import TautPath, Wire, WireElement, taut_path
from sim_backend.native.layout import Table

_KINDS = {"node": NODE, "winch": WINCH, "sheave": SHEAVE, "eye": EYE}
_SLACK_SEGMENTS = 64
"""Slack legs are laid in segments of about the wire's length over this."""
_SAMPLES = 400
_SETTINGS = ("efficiency", "inertia", "friction", "targetvel", "flim", "brake")


def lay_wire(model: Model, wire: Wire, bodies: Mapping[str, Pose]) -> WireState:
    """Lay a wire at rest. If its bodies are no longer where the model has them, each leg keeps its slack or strain."""
    poses = model.wire_poses(wire, bodies)
    path, written = taut_path(wire.elements, poses), taut_path(wire.elements, model.wire_poses(wire))
    places, lengths, pinned = list[Sequence[float]](), list[float](), dict[int, int]()
    fixings, pins = list[Table](), list[Pin]()
    for index, element in enumerate(wire.elements):
        if index:
            length = max(wire.legs[index - 1] + path.legs[index - 1] - written.legs[index - 1], wire.radius)
            inner, parts = _leg(model, wire, path.departures[index - 1], path.arrivals[index], length)
            places, lengths = [*places, *inner], [*lengths, *parts]
        ends = [(_KINDS[element.kind], path.arrivals[index]), (LEAVING, path.departures[index])]
        for kind, point in ends[: 1 + (element.kind == "sheave")]:
            if element.connector:
                pinned[len(places)], body = len(pins), model.connector[element.connector].body
                pins.append(Pin(element, body))
                fixings.append(_fixing(element, kind, point, poses[index], bodies[body]))
            places.append(point)
        lengths += [path.arcs[index]] * (element.kind == "sheave")
    points, rows = np.zeros(len(places), POINT), np.concatenate([np.zeros(0, FIXING), *fixings])
    points["x"], points["length"][:-1], points["fixing"], points["touched"], points["sunk"] = places, lengths, -1, -1, 1
    points["fixing"][list(pinned)] = list(pinned.values())
    points["flows"][list(pinned)], points["arc"][list(pinned)] = (
        rows["element"]["kind"] != NODE,
        rows["element"]["kind"] == SHEAVE,
    )
    measure(points)
    state = WireState(wire.path, wire, points, rows, pins)
    state.threaded = _threaded(model, wire, path, bodies)
    return state


def measure(points: Table) -> None:
    """Set the span, tangent and frame of each segment from where the points are."""
    edges = np.diff(points["x"], axis=0)
    spans = np.linalg.norm(edges, axis=1, keepdims=True)
    tangents = np.where(spans > 1e-12, edges / spans.clip(1e-12), (0.0, 0.0, 1.0))
    x, y, z = tangents.T
    frames = np.where(z[:, None] > -0.999999, np.column_stack([1 + z, -y, x, 0 * z]), (0.0, 1.0, 0.0, 0.0))
    segments = points[:-1]
    segments["span"] = segments["start_span"] = spans[:, 0].clip(1e-12)
    segments["tangent"], segments["q"] = tangents, frames / np.linalg.norm(frames, axis=1, keepdims=True)


def _fixing(element: WireElement, kind: int, point: Vec3, pose: Pose, body: Pose) -> Table:
    fixing, local, (x, y, _) = np.zeros(1, FIXING), body.inverse() @ pose, pose.inverse().apply(point)
    fixing["kind"], fixing["on"], fixing["trn"], fixing["rot"] = BALL, 1, body.inverse().apply(point), local.rot
    row = fixing["element"]
    row["kind"], row["centre"], row["bearing"] = kind, local.trn, math.atan2(y, x)
    for name in ("radius", "wrap", "stored", *_SETTINGS):
        row[name] = getattr(element, name)
    if kind == LEAVING:
        row["efficiency"], row["inertia"], row["friction"] = 1.0, 0.0, 0.0
    return fixing


def _leg(model: Model, wire: Wire, start: Vec3, end: Vec3, length: float) -> tuple[FloatArray, FloatArray]:
    """Return a leg's inner points and its segments' rest lengths. One that is slack hangs, as far as the ground."""
    distance = math.dist(start, end)
    if length <= distance * (1 + 1e-6):
        return np.zeros((0, 3)), np.array([length])
    count = max(
        min(
            math.ceil(_SLACK_SEGMENTS * min(wire.resolution, 1.0) * length / wire.rest_length),
            int(length / (4 * wire.radius)),
        ),
        2,
    )
    shares, up = np.linspace(0.0, 1.0, _SAMPLES + 1)[:, None], np.array(model.up_vector)
    chord = (1 - shares) * start + shares * end
    floor = model.ground.height + wire.radius if model.ground else -math.inf
    room, low, high = (chord @ up - floor).clip(0)[:, None], 0.0, 4 * length
    for _ in range(50):
        sag = (low + high) / 2
        curve = chord - up * np.minimum(4 * sag * shares * (1 - shares), room)
        along = np.append(0.0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum())
        low, high = (sag, high) if along[-1] < length else (low, sag)
    even = np.linspace(0.0, along[-1], count + 1)[1:-1]
    return polylines.along(curve, along, even), np.full(count, length / count)


def _threaded(model: Model, wire: Wire, path: TautPath, bodies: Mapping[str, Pose]) -> set[tuple[str, int]]:
    """Return the shapes through which a running leg is laid, such as a winch's housing or a block's cheeks."""
    found = set[tuple[str, int]]()
    ends = np.concatenate([[0.0], np.geomspace(1e-4, 0.01, 12)])
    shares = np.concatenate([ends, np.linspace(0.0, 1.0, _SAMPLES), 1 - ends])[:, None]
    for index, pair in enumerate(zip(wire.elements, wire.elements[1:], strict=False)):
        if not all(it.connector for it in pair) or all(it.kind == "node" for it in pair):
            continue
        samples = (1 - shares) * path.departures[index] + shares * path.arrivals[index + 1]
        holders = [(it.kind == "node", model.connector[it.connector].body) for it in pair]
        loads = {body for node, body in holders if node} - {body for node, body in holders if not node}
        for body in (it for it in model.bodies if it.path not in loads):
            for number, (shape, geometry) in enumerate(pieces_of(body)):
                if not isinstance(geometry, MeshShape) or geometry.hulls:
                    alone = replace(body, shapes=(replace(shape, geometry=geometry),))
                    if sunk(model, alone, bodies[body.path], samples, np.full(1, -wire.radius / 2)).any():
                        found.add((body.path, number))
    return found


def carried_over(old: Model, new: Model, states: Sequence[WireState]) -> list[WireState]:
    """Return the pieces of the wires that both models reeve alike, with the new model's settings."""
    alike = {path for path in old.wire.keys() & new.wire.keys() if _reeving(old, path) == _reeving(new, path)}
    for _ in states:  # A piece that was merged from two wires needs both.
        alike -= {path for it in states if not alike.issuperset(it.sources) for path in it.sources}
    kept = [it for it in states if alike.issuperset(it.sources)]
    for state in kept:
        state.wire = new.wire[state.wire.path]
        pins = [Pin(new.wire_element[pin.element.path], pin.body) for pin in state.pins]
        for before, after, row in zip(state.pins, pins, state.fixings["element"], strict=True):
            for name in _SETTINGS if row["kind"] != LEAVING else ():
                if getattr(before.element, name) != getattr(after.element, name):
                    row[name] = getattr(after.element, name)
        state.pins = tuple(pins)
    return kept


def _reeving(model: Model, path: str) -> object:
    wire, usual = model.wire[path], WireElement("node", "")
    plain = [replace(it, origin=NOWHERE, **{name: getattr(usual, name) for name in _SETTINGS}) for it in wire.elements]
    connectors = [model.connector[it.connector] for it in wire.elements if it.connector]
    return plain, wire.legs, [(it.body, it.pose) for it in connectors]
