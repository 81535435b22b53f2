"""Cutting a wire in two and merging two into one. Both keep its length, its mass and its momentum."""

from __future__ import annotations

import numpy as np

from sim_backend.dynamics.cable_records import WINCH
from sim_backend.dynamics.cabling.wire_laying import measure
from sim_backend.dynamics.cabling.wire_state import Pin, WireState
from sim_backend.model.source import LinkworkError
from sim_backend.native.layout import Table

_SHORTEST = 2.0
"""A cut leaves at least this many radii of rope in the segments beside it."""
_REACH = 0.01
"""Ends may be merged if they are within this share of the two wires' length of each other, or ten radii."""


def cut(state: WireState, at: float, second_path: str) -> tuple[WireState, WireState]:
    """Cut at a rest length from the first end. A place on a sheave or at an element counts as just beside it."""
    points, total = state.live.copy(), state.rest_length
    if not 0 < at < total:
        raise LinkworkError(f'"{state.path}" is {total:.6g} m long, so it cannot be cut at {at:.6g} m.')
    lengths, least = points["length"][:-1], _SHORTEST * state.wire.radius
    starts = lengths.cumsum() - lengths
    nearest = np.clip(at, starts + least, starts + lengths - least)
    misses = np.where((points["arc"][:-1] == 0) & (lengths >= 2 * least), np.abs(nearest - at), np.inf)
    if misses.min() == np.inf:
        raise LinkworkError(f'"{state.path}" is too short to be cut.')
    index = int(misses.argmin())
    share = (nearest[index] - starts[index]) / lengths[index]
    before, after = points[: index + 2].copy(), points[index:].copy()
    ropes = [it["vel"][:3] + it["vel"][3] * points["tangent"][index] for it in points[index : index + 2]]
    half = state.summary["line_density"][0] * lengths[index] / 2
    for end, part in ((before[-1:], share), (after[:1], 1 - share)):
        end["x"] = (1 - share) * points["x"][index] + share * points["x"][index + 1]
        end["vel"], end["mass"] = (*((1 - share) * ropes[0] + share * ropes[1]), 0.0), half * part
        end["fixing"], end["flows"], end["arc"], end["drift"] = -1, 0, 0, 0.0
    for point, lost, rope in ((before[-2], half * (1 - share), ropes[0]), (after[1], half * share, ropes[1])):
        point["mass"] -= lost
        point["drift"] -= lost * (rope - point["vel"][:3])
    for segment, part in ((before[-2], share), (after[0], 1 - share)):
        for name in ("length", "kink", "sway"):
            segment[name] *= part
    before["length"][-1] = 0.0
    return _piece(state.path, [state], before), _piece(second_path, [state], after)


def merge(first: WireState, second: WireState) -> WireState:
    """Join the last end of one wire to the first end of another, letting go of any node that held either."""
    if first is second:
        raise LinkworkError("A wire cannot be merged with itself.")
    if (first.wire.material, first.wire.radius) != (second.wire.material, second.wire.radius):
        raise LinkworkError(
            f'"{first.path}" and "{second.path}" differ in material or radius, so they cannot be merged.'
        )
    before, after = first.live.copy(), second.live.copy()
    for state, end in ((first, before[-1]), (second, after[0])):
        if end["fixing"] >= 0 and state.fixings["element"]["kind"][end["fixing"]] == WINCH:
            raise LinkworkError(f'That end of "{state.path}" is on a winch. Cut it off first.')
    gap = float(np.linalg.norm(before["x"][-1] - after["x"][0]))
    reach = max(_REACH * (first.rest_length + second.rest_length), 10 * first.wire.radius)
    if gap > reach:
        raise LinkworkError(
            f'The last end of "{first.path}" is {gap:.3g} m from the first end of "{second.path}". '
            f"Bring them within {reach:.3g} m to merge them."
        )
    after["fixing"] += len(first.fixings) * (after["fixing"] >= 0)
    masses, joint = np.array([before["mass"][-1], after["mass"][0]]), after[0]
    for name in ("x", "vel"):
        joint[name] = masses @ [before[name][-1], joint[name]] / masses.sum()
    joint["vel"][:3] += (before["drift"][-1] + joint["drift"]) / masses.sum()
    joint["mass"], joint["fixing"], joint["drift"] = masses.sum(), -1, 0.0
    points = np.concatenate([before[:-1], after])
    spans = points["span"].copy()
    measure(points)
    points["kink"] -= (points["span"] - spans).clip(0)  # The gap is drawn shut as the kinks fade.
    return _piece(first.path, [first, second], points)


def _piece(path: str, origins: list[WireState], points: Table) -> WireState:
    """Return a wire of some points, whose `fixing` counts through the fixings of all its `origins`."""
    pins: list[Pin] = [pin for it in origins for pin in it.pins]
    pinned = np.flatnonzero(points["fixing"] >= 0)
    rows = points["fixing"][pinned]
    points["fixing"][pinned] = range(len(pinned))
    measure(points)
    fixings = np.concatenate([it.fixings for it in origins])[rows]
    state = WireState(path, origins[0].wire, points, fixings, [pins[row] for row in rows])
    state.sources = tuple(dict.fromkeys(source for it in origins for source in it.sources))
    state.threaded = {shape for it in origins for shape in it.threaded}
    for name in ("line_density", "resolution", "drag", "friction", "friction_rule", "last_h", "peak_tension"):
        state.summary[name] = origins[0].summary[name]
    return state
