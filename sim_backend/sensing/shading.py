"""The normal, the colour and the light at a hit. Textures lie as `resources/shaders/body.frag` lays them."""

from __future__ import annotations

import math

from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import between, clip, combined, components, cross, dot, normalised, plus, sub
from sim_backend.sensing.intersections import through_triangle
from sim_backend.sensing.records import BOX, BOX_PROJECTION, CAPSULE, CYLINDER, MESH, OWN_COORDINATES, PLANE
from sim_backend.sensing.traversal import world_axes

_HORIZON, _ZENITH = (0.91, 0.94, 0.96), (0.44, 0.65, 0.89)
_SUNLIGHT = 0.36
"""Linear light is 1 on a level surface, and changes by this times the cosine of the angle to the sun."""


@inlined
def _normal(s: Tables, solid: Row, triangle: int, point: Vec3) -> Vec3:
    """Return the outward normal at a point of a solid's surface, both in its frame."""
    x, y, z = point
    size = solid.size
    if solid.kind == PLANE:
        return 0.0, 0.0, 1.0
    if solid.kind == MESH:
        return normalised(cross(s.triangles[triangle].first_edge, s.triangles[triangle].second_edge))
    if solid.kind == CAPSULE:
        return normalised((x, y, z - clip(z, -size[2], size[2])))
    beyond_z = abs(z) - size[2]
    if solid.kind == CYLINDER and math.sqrt(x * x + y * y) - size[0] > beyond_z:
        return normalised((x, y, 0.0))
    if solid.kind == BOX and max(abs(x) - size[0], abs(y) - size[1]) > beyond_z:
        along_x = abs(x) - size[0] > abs(y) - size[1]
        return (math.copysign(1.0, x), 0.0, 0.0) if along_x else (0.0, math.copysign(1.0, y), 0.0)
    return 0.0, 0.0, math.copysign(1.0, z)


@inlined
def _box_coordinates(solid: Row, offset: Vec3, normal: Vec3) -> tuple[float, float]:
    extent = solid.extent
    x, y, z = (
        offset[0] / max(2 * extent[0], 1e-9),
        offset[1] / max(2 * extent[1], 1e-9),
        offset[2] / max(2 * extent[2], 1e-9),
    )
    if abs(normal[0]) > abs(normal[1]) and abs(normal[0]) > abs(normal[2]):
        return 0.5 - z * math.copysign(1.0, normal[0]), 0.5 + y
    if abs(normal[1]) > abs(normal[2]):
        return 0.5 + x, 0.5 - z * math.copysign(1.0, normal[1])
    return 0.5 + x * math.copysign(1.0, normal[2]), 0.5 + y


@inlined
def _coordinates(s: Tables, solid: Row, triangle: int, point: Vec3, normal: Vec3) -> tuple[float, float]:
    if solid.kind == PLANE:
        return point[0], point[1]
    offset, own = sub(point, solid.middle), solid.projection == OWN_COORDINATES
    if solid.projection == BOX_PROJECTION or (own and solid.kind == BOX):
        return _box_coordinates(solid, offset, normal)
    if own and solid.kind == MESH:
        row = s.triangles[triangle]
        _, u, v, _ = through_triangle(row, point, normal)
        a, b, c = row.uv[0], row.uv[1], row.uv[2]
        return a[0] + u * (b[0] - a[0]) + v * (c[0] - a[0]), a[1] + u * (b[1] - a[1]) + v * (c[1] - a[1])
    longitude = math.atan2(offset[1], offset[0]) / math.tau % 1.0
    if own and solid.size[2] > 0:
        height = clip(point[2] / solid.size[2], -1.0, 1.0)
        if solid.kind == CYLINDER:
            return longitude, 0.5 + height / 2
        return longitude, 0.5 + height / 4 + math.asin(clip(normal[2], -1.0, 1.0)) / math.tau
    return longitude, 0.5 + math.atan2(offset[2], math.sqrt(offset[0] ** 2 + offset[1] ** 2)) / math.pi


@inlined
def _texel(s: Tables, index: int) -> Vec3:
    word = s.texel_pairs[index >> 1] >> (32 * (index & 1))
    return float(word & 255), float(word >> 8 & 255), float(word >> 16 & 255)


@inlined
def _neighbours(coordinate: float, count: int) -> tuple[int, int, float]:
    """Return the texels on either side of a coordinate of a repeating texture, and the weight of the second."""
    place = (coordinate - math.floor(coordinate)) * count + 0.5 if abs(coordinate) < 1e15 else 0.5
    second = int(place)
    return second - 1 if second else count - 1, second if second < count else 0, place - second


@kernel
def _textured(s: Tables, solid: Row, triangle: int, point: Vec3, normal: Vec3) -> Vec3:
    u, v = _coordinates(s, solid, triangle, point, normal)
    left, right, across = _neighbours(u * solid.uv_scale[0] + solid.uv_offset[0], solid.texture_width)
    lower, upper, up = _neighbours(v * solid.uv_scale[1] + solid.uv_offset[1], solid.texture_height)
    lower, upper = solid.first_texel + lower * solid.texture_width, solid.first_texel + upper * solid.texture_width
    below = between(_texel(s, lower + left), _texel(s, lower + right), across)
    red, green, blue = between(below, between(_texel(s, upper + left), _texel(s, upper + right), across), up)
    return solid.colour[0] * red / 255, solid.colour[1] * green / 255, solid.colour[2] * blue / 255


@inlined
def surface_at(s: Tables, solid: Row, triangle: int, direction: Vec3, distance: float) -> tuple[Vec3, Vec3]:
    """Return the unlit colour at a hit, and the normal in the world, on the side of the eye."""
    axes = world_axes(solid)
    point = components(axes, sub(plus(s.control[0].eye, direction, distance), solid.centre))
    local = _normal(s, solid, triangle, point)
    x, y, z = normal = combined(axes, local)
    colour = _textured(s, solid, triangle, point, local) if solid.texture_width else solid.colour
    return colour, normal if dot(normal, direction) <= 0 else (-x, -y, -z)


@inlined
def lit(control: Row, colour: Vec3, glow: Vec3, normal: Vec3) -> Vec3:
    """Return a colour in the sun's light, which wraps round, so that faces in shade still differ.

    Light adds in squared colours, which are close to linear sRGB.
    """
    light = 1 + _SUNLIGHT * dot(sub(normal, control.up), control.sun)
    return (
        math.sqrt(light * colour[0] * colour[0] + glow[0] * glow[0]),
        math.sqrt(light * colour[1] * colour[1] + glow[1] * glow[1]),
        math.sqrt(light * colour[2] * colour[2] + glow[2] * glow[2]),
    )


@inlined
def sky(control: Row, direction: Vec3) -> Vec3:
    rise = clip(dot(direction, control.up), 0.0, 1.0)
    return between(_HORIZON, _ZENITH, 1.14 * rise / (rise + 0.14))
