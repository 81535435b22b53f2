"""Whether a state is free, and how much of a straight edge in joint space is.

An edge is proved free, not sampled, by conservative advancement. Two shapes that are a distance d apart, and that
close by at most s over the whole edge, cannot meet within the next d/s of it. So no obstacle is too thin to be noticed.
"""

from __future__ import annotations

import math

from sim_backend.collision.distance import best_normal, nearest_direction, separation
from sim_backend.collision.records import MESH, PLANE
from sim_backend.collision.support import furthest_point, place, place_triangle
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    dot,
    highest,
    inverse,
    magnitudes,
    negated,
    norm,
    normalised,
    plus,
    product,
    rotated,
    sub,
)
from sim_backend.planning.records import FROM, GOAL, HERE, START, TO, TOUCH

_AMPLE = 0.012
"""A lower bound that clears the margin by this many metres is not worth improving."""
_SLACK = 0.35
"""Between the states that are looked at, a pair may use up this share of its margin."""
_RISE = 0.03
"""A rising margin grows by this much for each metre that the pair may have moved from an end of the path."""


@kernel
def place_frames(s: Tables, row: int) -> None:
    """Place every frame at the state in a row of `work`."""
    s.control[0].placing += 1
    for index in range(1, len(s.frames)):
        frame = s.frames[index]
        parent, value = (
            s.frames[frame.parent],
            frame.offset + frame.ratio * s.work[row * len(s.variables) + frame.variable],
        )
        trn, rot = add(parent.trn, rotated(parent.rot, frame.local_trn)), product(parent.rot, frame.local_rot)
        x, y, z = 1.0 * (frame.axis % 3 == 0), 1.0 * (frame.axis % 3 == 1), 1.0 * (frame.axis % 3 == 2)
        if frame.axis < 3:
            frame.trn, frame.rot = plus(trn, rotated(rot, (x, y, z)), value), rot
        else:
            sine = math.sin(value / 2)
            frame.trn, frame.rot = trn, product(rot, (math.cos(value / 2), x * sine, y * sine, z * sine))


@inlined
def _solid(s: Tables, index: int) -> Row:
    solid = s.solids[index]
    if solid.placing != s.control[0].placing and (solid.frame or not solid.placing):
        frame, solid.placing = s.frames[solid.frame], s.control[0].placing
        solid.trn, solid.rot = add(frame.trn, rotated(frame.rot, solid.local_trn)), product(frame.rot, solid.local_rot)
        solid.centre = add(solid.trn, rotated(solid.rot, s.shapes[index].middle))
    return solid


@kernel
def distance(s: Tables, pair: Row, enough: float, deep: bool) -> float:
    """Return a lower bound on a pair's distance, which is tight unless it exceeds `enough`.

    An overlap gives a negative number, which is its depth only if `deep`.
    """
    a, b, shape = _solid(s, pair.a), _solid(s, pair.b), s.shapes[pair.b]
    local = rotated(inverse(b.rot), sub(a.centre, b.centre))
    bound: float = (
        local[2] if shape.kind == PLANE else norm(highest(sub(magnitudes(local), shape.extent), ZERO))
    ) - a.radius
    if bound > enough:
        return bound
    place(s, s.convexes[0], pair.a, a.trn, a.rot)
    if shape.kind == PLANE:
        up = rotated(b.rot, (0.0, 0.0, 1.0))
        return float(dot(sub(furthest_point(s, s.convexes[0], negated(up)), b.trn), up) - s.convexes[0].rounding)
    if shape.kind == MESH:
        return _mesh_distance(s, a, b, shape, enough, deep)
    place(s, s.convexes[1], pair.b, b.trn, b.rot)
    bound = separation(s, pair.normal)
    if bound > enough:
        return bound
    pair.normal, bound = _separate(s, pair.normal, deep)
    return bound


@kernel
def _separate(s: Tables, start: Vec3, deep: bool) -> tuple[Vec3, float]:
    normal = nearest_direction(s, ZERO, start)
    gap = separation(s, normal)
    if gap <= 0 and deep:
        return best_normal(s, normal if gap > separation(s, start) else start)
    return normal, gap


@kernel
def _mesh_distance(s: Tables, a: Row, b: Row, shape: Row, enough: float, deep: bool) -> float:
    """Walk the tree of a mesh's triangles, passing over each box that is further off than the nearest so far."""
    least, node, centre = enough + _AMPLE, 1, rotated(inverse(b.rot), sub(a.centre, b.trn))
    while node:
        box = s.triangle_boxes[2 * shape.first_triangle + node]
        if norm(highest(highest(sub(box.low, centre), sub(centre, box.high)), ZERO)) - a.radius < least:
            if node < shape.leaves:
                node *= 2
                continue
            corners, triangle = s.triangles[shape.first_triangle + node - shape.leaves].corners, s.convexes[1]
            one, two, three = rotated(b.rot, corners[0]), rotated(b.rot, corners[1]), rotated(b.rot, corners[2])
            place_triangle(triangle, add(b.trn, one), add(b.trn, two), add(b.trn, three))
            towards = normalised(add(sub(triangle.centre, a.centre), (1e-9, 0.0, 0.0)))
            if separation(s, towards) < least:
                least = min(least, _separate(s, towards, deep)[1])
        while node & 1:
            node >>= 1
        node += node > 0
    return least


@kernel
def _margin(s: Tables, index: int, row: int) -> float:
    pair, count = s.pairs[index], len(s.variables)
    margin: float = pair.margin
    if pair.rising:
        from_start, from_goal = 0.0, 0.0
        for v in range(count):
            lever, value = s.levers[index * count + v], s.work[row * count + v]
            from_start += lever * abs(value - s.work[START * count + v])
            from_goal += lever * abs(value - s.work[GOAL * count + v])
        margin = min(margin, pair.at_start + _RISE * from_start, pair.at_goal + _RISE * from_goal)
    return margin * s.control[0].strictness if margin > 0 else margin


@kernel
def is_free(s: Tables, row: int) -> bool:
    place_frames(s, row)
    for index in range(len(s.pairs)):
        margin = _margin(s, index, row)
        if distance(s, s.pairs[index], margin, margin <= 0) < margin:
            return False
    return True


@kernel
def interpolate(s: Tables, share: float, row: int) -> None:
    """Put the state at a share of the edge from FROM to TO into a row of `work`."""
    count = len(s.variables)
    for v in range(count):
        start = s.work[FROM * count + v]
        s.work[row * count + v] = start + share * (s.work[TO * count + v] - start)


@kernel
def free_share(s: Tables) -> float:
    """Return how much of the edge from FROM to TO is free, from 0 to 1."""
    count = len(s.variables)
    for index in range(len(s.pairs)):
        pair, speed = s.pairs[index], 1e-12
        for v in range(count):
            speed += s.levers[index * count + v] * abs(s.work[TO * count + v] - s.work[FROM * count + v])
        pair.speed, pair.due = speed, 0.0
    share = 0.0
    while share < 1:
        interpolate(s, share, HERE)
        place_frames(s, HERE)
        nearest = 1.0
        for index in range(len(s.pairs)):
            pair = s.pairs[index]
            if pair.due <= share:
                margin = _margin(s, index, HERE)
                room = distance(s, pair, margin + min(_AMPLE, pair.speed * (1 - share)), margin <= 0) - margin
                if not room >= 0:
                    return share
                stride = (room + max(_SLACK * margin, TOUCH / 2)) / pair.speed
                pair.until = share + stride
                # A pair is looked at a little early, so that several share one placing of the frames.
                pair.due = share + 0.7 * stride if pair.until < 1 else 2.0
            nearest = min(nearest, pair.until)
        share = nearest
    return 1.0
