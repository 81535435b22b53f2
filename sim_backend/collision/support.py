"""The furthest point of a convex solid in a direction, and the face that looks most nearly that way."""

from __future__ import annotations

import math

from sim_backend.collision.records import BOX, CAPSULE, CYLINDER, FACE_CORNERS, SLOP, TRIANGLE
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, basis, cross, dot, inverse, normalised, plus, rotated, scale, sub

_TURN = (math.cos(math.tau / FACE_CORNERS), math.sin(math.tau / FACE_CORNERS))
_LEVEL = 1e-3
"""A cylinder's end that is tilted less than this keeps the corners of its polygon fixed to the cylinder."""


@kernel
def place(s: Tables, convex: Row, index: int, trn: Vec3, rot: Quat) -> None:
    """Make `convex` stand for a shape at that pose."""
    shape = s.shapes[index]
    convex.kind, convex.shape, convex.trn, convex.rot, convex.size = shape.kind, index, trn, rot, shape.size
    convex.rounding = shape.size[0] if shape.kind == CAPSULE else 0.0
    convex.thinnest = min(shape.extent[0], shape.extent[1], shape.extent[2])
    convex.centre, convex.sweep = add(trn, rotated(rot, shape.middle)), ZERO


@inlined
def place_triangle(convex: Row, a: Vec3, b: Vec3, c: Vec3) -> None:
    convex.kind, convex.rounding, convex.thinnest, convex.sweep = TRIANGLE, 0.0, math.inf, ZERO
    convex.face[0], convex.face[1], convex.face[2], convex.corners = a, b, c, 3
    convex.face_normal, convex.centre = normalised(cross(sub(b, a), sub(c, a))), scale(add(add(a, b), c), 1 / 3)


@kernel
def furthest_vertex(s: Tables, shape: Row, direction: Vec3) -> int:
    """Return the row of a hull's furthest vertex, by climbing along its edges from the best of its extremes."""
    best, height = shape.first_vertex, -math.inf
    for index in range(shape.first_vertex, shape.first_vertex + min(shape.vertices, 6)):
        if dot(s.vertices[index].point, direction) > height:
            best, height = index, dot(s.vertices[index].point, direction)
    while True:
        start = best
        vertex = s.vertices[start]
        for edge in range(vertex.first_edge, vertex.first_edge + vertex.edges):
            other = s.edges[edge].to
            if dot(s.vertices[other].point, direction) > height:
                best, height = other, dot(s.vertices[other].point, direction)
        if best == start:
            return int(best)


@kernel
def furthest_point(s: Tables, convex: Row, direction: Vec3) -> Vec3:
    """Return the point of a solid's core that lies furthest in a direction."""
    if convex.kind == TRIANGLE:
        point: Vec3 = convex.face[0]
        for corner in range(1, 3):
            if dot(sub(convex.face[corner], point), direction) > 0:
                point = convex.face[corner]
        return point
    x, y, z = local = rotated(inverse(convex.rot), direction)
    size = convex.size
    if convex.kind == BOX:
        point = math.copysign(size[0], x), math.copysign(size[1], y), math.copysign(size[2], z)
    elif convex.kind == CAPSULE:
        point = 0.0, 0.0, math.copysign(size[2], z)
    elif convex.kind == CYLINDER:
        outward = size[0] / (math.sqrt(x * x + y * y) + 1e-150)
        point = x * outward, y * outward, math.copysign(size[2], z)
    else:
        point = s.vertices[furthest_vertex(s, s.shapes[convex.shape], local)].point
    point = add(convex.trn, rotated(convex.rot, point))
    return add(point, convex.sweep) if dot(convex.sweep, direction) > 0 else point


@kernel
def find_face(s: Tables, convex: Row, direction: Vec3) -> None:
    """Set the corners of the core's face, line or point that looks most nearly in a direction, in order round it."""
    if convex.kind == TRIANGLE:
        convex.face_normal = scale(convex.face_normal, math.copysign(1.0, dot(convex.face_normal, direction)))
        return
    x, y, z = local = rotated(inverse(convex.rot), direction)
    size, face, count, normal = convex.size, convex.face, 2, ZERO
    if convex.kind == BOX:
        if abs(x) >= max(abs(y), abs(z)):
            normal, depth, u, v = (math.copysign(1.0, x), 0.0, 0.0), size[0], (0.0, size[1], 0.0), (0.0, 0.0, size[2])
        elif abs(y) >= abs(z):
            normal, depth, u, v = (0.0, math.copysign(1.0, y), 0.0), size[1], (size[0], 0.0, 0.0), (0.0, 0.0, size[2])
        else:
            normal, depth, u, v = (0.0, 0.0, math.copysign(1.0, z)), size[2], (size[0], 0.0, 0.0), (0.0, size[1], 0.0)
        near, far, count = plus(u, normal, depth), plus(scale(u, -1.0), normal, depth), 4
        face[0], face[1], face[2], face[3] = add(near, v), add(far, v), sub(far, v), sub(near, v)
    elif convex.kind == CAPSULE:
        face[0], face[1], count = (0.0, 0.0, size[2]), (0.0, 0.0, -size[2]), 2 if size[2] > 0 else 1
    elif convex.kind == CYLINDER:
        tilt = math.sqrt(x * x + y * y)
        x, y = (x * size[0] / tilt, y * size[0] / tilt) if tilt > _LEVEL else (size[0], 0.0)
        if tilt > abs(z):
            face[0], face[1] = (x, y, size[2]), (x, y, -size[2])
        else:
            normal, count = (0.0, 0.0, math.copysign(1.0, z)), FACE_CORNERS
            for corner in range(count):
                face[corner] = x, y, normal[2] * size[2]
                x, y = _TURN[0] * x - _TURN[1] * y, _TURN[1] * x + _TURN[0] * y
    else:
        count, normal = _hull_face(s, convex, local)
    convex.corners, convex.face_normal = count, rotated(convex.rot, normal)
    for corner in range(count):
        face[corner] = add(convex.trn, rotated(convex.rot, face[corner]))


@kernel
def _hull_face(s: Tables, convex: Row, direction: Vec3) -> tuple[int, Vec3]:
    """Join the best triangle at the furthest vertex with all that lie in its plane. Return corners and normal."""
    shape, found = s.shapes[convex.shape], s.face_vertices
    found[0] = furthest_vertex(s, shape, direction)
    top, normal, best = s.vertices[found[0]], direction, -math.inf
    for edge in range(top.first_edge, top.first_edge + top.edges):
        if dot(s.edges[edge].normal, direction) > best:
            normal, best = s.edges[edge].normal, dot(s.edges[edge].normal, direction)
    floor, count, done = dot(top.point, normal) - min(SLOP / 2, 1e-3 * convex.thinnest), 1, 0
    top.visited = 1
    while done < count:
        vertex = s.vertices[found[done]]
        done += 1
        for edge in range(vertex.first_edge, vertex.first_edge + vertex.edges):
            other = s.vertices[s.edges[edge].to]
            if not other.visited and dot(other.point, normal) > floor and count < len(found):
                other.visited, found[count] = 1, s.edges[edge].to
                count += 1
    for index in range(count):
        s.vertices[found[index]].visited = 0
        if count <= 3:
            convex.face[index] = s.vertices[found[index]].point
    if count <= 3:
        return count, normal
    # The outermost vertices in evenly spread directions are the corners of a convex polygon, and in order.
    _, u, v = basis(normal)
    x, y, corners, first, last = math.cos(0.1), math.sin(0.1), 0, -1, -1
    for _ in range(FACE_CORNERS):
        outward, chosen, best = plus(scale(u, x), v, y), 0, -math.inf
        for index in range(count):
            if dot(s.vertices[found[index]].point, outward) > best:
                chosen, best = index, dot(s.vertices[found[index]].point, outward)
        if chosen != last and chosen != first:
            convex.face[corners], first, last = s.vertices[found[chosen]].point, first if corners else chosen, chosen
            corners += 1
        x, y = _TURN[0] * x - _TURN[1] * y, _TURN[1] * x + _TURN[0] * y
    return corners, normal
