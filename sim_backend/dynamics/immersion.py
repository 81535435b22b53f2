"""Wind and water on a body. Each of its shapes is a `float`, of which the part under a fluid's surface counts.

Along and about each of a shape's own axes, with `wet` the share of its volume that is in the fluid, there is a row for

    force = buoyancy − (½·density·wet·drag·|w| + wave damping)·w − density·wet·added·(dv/dt),

where w is the speed through the fluid in the last substep. Buoyancy acts at the centre of the wetted volume.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.armature import ARMATURE
from sim_backend.dynamics.constraints.rows import add_body, open_row
from sim_backend.dynamics.records import WITHIN
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    between,
    clip,
    components,
    cross,
    dot,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

_WAVE_DAMPING = 0.1
"""A shape in the surface makes waves, which damp its heave, pitch and roll by about this share of critical."""
_Sums = tuple[float, Vec3, float]
"""A volume, its first moment, and the area that the surface cuts."""


@inlined
def _with_triangle(sums: _Sums, a: Vec3, b: Vec3, c: Vec3, up: Vec3) -> _Sums:
    """Add the tetrahedron between a triangle and the origin, which lies in the surface."""
    volume, area = dot(a, cross(b, c)) / 6, -dot(cross(sub(b, a), sub(c, a)), up) / 2
    return sums[0] + volume, plus(sums[1], add(add(a, b), c), volume / 4), sums[2] + area


@kernel
def _under(s: Tables, part: Row, up: Vec3, level: float) -> _Sums:
    """Return the sums for what lies under a level, measured along `up` from the shape's centre, in its own axes."""
    if level >= part.radius or level <= -part.radius:
        return part.volume * (level > 0), ZERO, 0.0
    if not part.facets:
        depth, area = level + part.radius, math.pi * (part.radius**2 - level**2)
        return math.pi * depth**2 * (part.radius - depth / 3), scale(up, -area * area / (4 * math.pi)), area
    origin, sums = scale(up, level), (0.0, ZERO, 0.0)
    for index in range(part.first_facet, part.first_facet + part.facets):
        corners = s.facets[index].corners
        a, b, c = sub(corners[0], origin), sub(corners[1], origin), sub(corners[2], origin)
        wet = int(dot(a, up) < 0) + int(dot(b, up) < 0) + int(dot(c, up) < 0)
        if wet == 3:
            sums = _with_triangle(sums, a, b, c, up)
        elif wet:
            while (dot(a, up) < 0) != (wet == 1):  # The corner that is alone on its side comes first.
                a, b, c = b, c, a
            ab, ac = between(a, b, dot(a, up) / dot(sub(a, b), up)), between(a, c, dot(a, up) / dot(sub(a, c), up))
            if wet == 1:
                sums = _with_triangle(sums, a, ab, ac, up)
            else:
                sums = _with_triangle(_with_triangle(sums, ab, b, c, up), ab, c, ac, up)
    return sums[0], plus(sums[1], origin, sums[0]), sums[2]


@kernel
def add_immersion(s: Tables, body: Row) -> None:
    """The table of fluids is in order of level, the lowest first."""
    control = s.control[0]
    for index in range(body.first_float, body.first_float + body.floats):
        part = s.floats[index]
        arm, frame = rotated(body.q, part.centre), product(body.q, part.rot)
        up, height, lower = components(axes_of(frame), control.up), dot(add(body.x, arm), control.up), (0.0, ZERO, 0.0)
        for layer in range(len(s.fluids)):
            fluid = s.fluids[layer]
            sums = _under(s, part, up, clip(fluid.level - height, -part.radius, part.radius))
            volume = sums[0] - lower[0]
            if fluid.bodies and volume > 1e-12 * part.volume:
                centre = add(arm, rotated(frame, scale(sub(sums[1], lower[1]), 1 / volume)))
                _add_rows(s, body, part, fluid, centre, volume, max(sums[2], 0.0))
            lower = sums


@kernel
def _add_rows(s: Tables, body: Row, part: Row, fluid: Row, arm: Vec3, volume: float, waterplane: float) -> None:
    control, axes = s.control[0], axes_of(product(body.q, part.rot))
    density, vel = fluid.density * volume / part.volume, add(body.vel, cross(body.spin, arm))
    flow, heave = norm(sub(vel, fluid.velocity)), fluid.density * norm(control.gravity) * waterplane
    for k in range(6):
        axis, upright = axes[k % 3], dot(axes[k % 3], control.up) ** 2
        speed = dot(vel if k < 3 else body.spin, axis)
        # The waterplane is a spring, which is taken to be spread evenly over a square when the shape tilts.
        spring = heave * upright if k < 3 else heave * (1 - upright) * waterplane / 12
        own = body.mass if k < 3 else body.least_moment
        added = density * part.added[k] + (control.h * control.kick * spring) * (1.0 if control.posing else 0.5)
        resistance = density * part.drag[k] * (flow if k < 3 else abs(speed)) / 2
        resistance += 2 * _WAVE_DAMPING * math.sqrt(spring * (own * min(1.0, part.share) + added))
        along, about = (axis, cross(arm, axis)) if k < 3 else (ZERO, axis)
        row = open_row(s, control.kick * resistance, -dot(fluid.velocity, along))
        row.base, row.piece = -control.kick * fluid.density * volume * dot(control.gravity, along), WITHIN
        add_body(row, body, along, about)
        row = open_row(s, added, -speed)
        row.role, row.piece = ARMATURE, WITHIN
        add_body(row, body, along, about)
