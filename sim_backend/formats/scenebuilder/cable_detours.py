"""Laying a span round the bodies that are in its way.

The span starts as a wide loop that is clear of them, and is then drawn in to its length, or until it is taut, in steps
that are too short to pass through anything. The sides of the chord are tried in turn, the preferred one first.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sim_backend.formats.scenebuilder.cable_curves import across, divided
from sim_backend.formats.scenebuilder.cable_obstacles import SpanObstacles
from sim_backend.model.polylines import chords
from sim_backend.model.pose import FloatArray, Vec3

_SIDES = (0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180)
"""The loops lie at these angles about the chord, in degrees."""
_HEIGHTS = (0.1, 0.25, 0.5, 0.8, 1.3, 2.0, 3.5)
"""The loops reach about this far from the chord, as a share of the span's length."""
_MOST_LOOPS, _MOST_STEPS, _FINAL_STEPS = 6, 60, 6
_MOST_SEGMENTS, _MOST_SAMPLES = 120, 1500
"""A finer span is found at this resolution, and then divided."""
_BENDING, _CONTACT, _LOCK = 0.05, 100.0, 1.0
"""These are stiffnesses, as multiples of a segment's stiffness in stretch."""
_LENGTH_ERROR = 5e-4


class SpanShape(NamedTuple):
    """What a span must do."""

    ends: FloatArray
    directions: tuple[Vec3 | None, Vec3 | None]
    """A lock makes it leave and arrive in these directions."""
    length: float | None
    """If this is None, it is as short as can be."""
    segment_length: float


def detour(span: SpanShape, blocked: FloatArray, side: FloatArray, obstacles: SpanObstacles) -> FloatArray | None:
    """Return a clear line in place of a `blocked` one, or None if none is found. `side` is the preferred way round."""
    found: list[FloatArray] = []
    for start in _starts(span, blocked, side, obstacles):
        line = _drawn_in(span, start, obstacles)
        reaches = not span.length or abs(chords(line).sum() / span.length - 1) < _LENGTH_ERROR
        if reaches and not obstacles.blocker(line):
            found.append(line)
            if span.length or len(found) == 3:
                break
    shortest = min((chords(line).sum() for line in found), default=0.0)
    return next((line for line in found if chords(line).sum() < 1.01 * shortest), None)


def _starts(span: SpanShape, blocked: FloatArray, side: FloatArray, obstacles: SpanObstacles) -> Iterator[FloatArray]:
    """Yield the lines to start from: one that is barely blocked, then the clear loops, then the least blocked ones."""
    blocker = obstacles.blocker(blocked)
    if blocker and blocker[1] < 2 * obstacles.radius:
        yield blocked
    chord = span.ends[1] - span.ends[0]
    ahead = chord / np.linalg.norm(chord) if chord.any() else across(side / np.linalg.norm(side))
    first, size = across(ahead, side), float(chords(blocked).sum())
    loops = []
    for order, angle in enumerate(map(math.radians, _SIDES)):
        outward, tried = math.cos(angle) * first + math.sin(angle) * np.cross(ahead, first), []
        for height in _HEIGHTS:
            line = _loop(span, outward * height * size, ahead * size)
            if (length := float(chords(line).sum())) > 0.9 * size:
                tried.append(((obstacles.blocker(line) or ("", 0.0))[1], length, line))
                if not tried[-1][0]:
                    break
        depth, length, line = min(tried, key=lambda it: it[0])
        fits = span.length and length < 1.3 * span.length
        if fits and not depth:
            yield line
        else:
            loops.append((depth, round(length / size, 2), order, line))
    yield from (line for *_, line in sorted(loops, key=lambda it: it[:3])[:_MOST_LOOPS])


def _loop(span: SpanShape, bulge: FloatArray, reach: FloatArray) -> FloatArray:
    """Return a Bézier curve that bulges to one side, and that is wider than its chord where that is short."""
    start, end = span.ends
    leaving, arriving = (np.array(it or (0.0, 0.0, 0.0)) * 0.3 * np.linalg.norm(reach) for it in span.directions)
    spread = (reach - (end - start)) / 2
    controls = [start, start + leaving, start + 1.6 * bulge - spread, end + 1.6 * bulge + spread, end - arriving, end]
    t = np.linspace(0, 1, 49)[:, None]
    weights = np.hstack([math.comb(5, i) * t**i * (1 - t) ** (5 - i) for i in range(6)])
    return np.asarray(weights @ np.array(controls))


def _drawn_in(span: SpanShape, start: FloatArray, obstacles: SpanObstacles) -> FloatArray:
    """Return the line at which stretching, bending and contact balance, by Newton's method with a limited step."""
    length = span.length or float(chords(start).sum())
    count = min(max(round(length / span.segment_length), 4), _MOST_SEGMENTS)
    line, rest = divided(start, count)[0], (span.length or 0.0) / count
    parts = max(1, min(math.ceil(1.5 * length / count / obstacles.radius), _MOST_SAMPLES // count))
    limit, last = length / 12, np.zeros_like(line)
    for _ in range(_MOST_STEPS):
        move = _step(span, line, rest, parts, limit, _BENDING, obstacles)
        limit *= 0.6 if (move * last).sum() < 0 else 1.0  # The line is rocking about its balance.
        line, last = line + move, move
        if np.abs(move).max() < 0.02 * obstacles.radius:
            break
    for _ in range(_FINAL_STEPS if span.length else 0):  # Bending has left the segments slightly off their length.
        line = line + _step(span, line, rest, parts, obstacles.radius, 0.0, obstacles)
    return line


def _step(
    span: SpanShape, line: FloatArray, rest: float, parts: int, limit: float, bending: float, obstacles: SpanObstacles
) -> FloatArray:
    """Return a move of the inner points of at most `limit`. With no `bending`, it is the smoothest that will do."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    def per_coordinate(matrix: Any) -> Any:
        return sparse.kron(matrix, sparse.identity(3), format="csr")

    count, edges, lengths = len(line) - 1, np.diff(line, axis=0), chords(line).clip(1e-12)
    ways, taut = edges / lengths[:, None], (1 - rest / lengths).clip(0)[:, None, None]
    first = per_coordinate(sparse.diags([-1.0, 1.0], [0, 1], shape=(count, count + 1)))
    second = per_coordinate(sparse.diags([1.0, -2.0, 1.0], [0, 1, 2], shape=(count - 1, count + 1)))
    blocks = taut * np.eye(3) + (1 - taut) * ways[:, :, None] * ways[:, None, :]
    forces = ways * (lengths - rest)[:, None]
    for end, direction in zip((0, -1), span.directions, strict=True):
        if direction and span.length:
            blocks[end] += _LOCK * np.eye(3)
            forces[end] += _LOCK * (edges[end] - rest * np.array(direction)) * bool(bending)
    stretch = sparse.bsr_matrix((blocks, np.arange(count), np.arange(count + 1)))
    stiffness = first.T @ stretch @ first + _BENDING * second.T @ second
    gradient = first.T @ forces.ravel() + bending * second.T @ (second @ line.ravel())

    places = np.arange(count * parts + 1) / parts
    weights = sparse.csr_matrix((1 - np.abs(places[:, None] - np.arange(count + 1))).clip(0))
    near = obstacles.gaps(weights @ line, limit)
    rows = np.arange(len(near.gaps) + 1)
    normals = sparse.bsr_matrix((near.directions[:, None], rows[:-1], rows), shape=(rows[-1], 3 * rows[-1]))
    contact = sparse.csr_matrix(normals @ per_coordinate(weights[near.samples]))

    move, active, damping, inner = np.zeros(line.size), near.gaps < 0, 1e-6, slice(3, -3)
    for _ in range(12):
        touching = contact[active]
        matrix = stiffness + _CONTACT * touching.T @ touching + damping * sparse.identity(line.size)
        load = gradient + _CONTACT * touching.T @ near.gaps[active]
        move[inner] = spsolve(sparse.csc_matrix(matrix)[inner, inner], -load[inner])
        if (excess := np.abs(move).max() / limit) > 1:
            damping = max(2 * excess * damping, 0.3 * np.abs(load[inner]).mean() / limit)
        elif ((now := near.gaps + contact @ move < 0) == active).all():
            break
        else:
            active = now
    return np.asarray(move.reshape(-1, 3) / max(excess, 1.0))
