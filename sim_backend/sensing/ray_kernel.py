"""The compiled library of rays: it places the solids, and then measures ranges or colours, or takes a picture."""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import refit, turned_extent
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    basis,
    between,
    combined,
    cross,
    dot,
    norm,
    plus,
    product,
    rotated,
    scale,
    sub,
    unit,
)
from sim_backend.sensing import records
from sim_backend.sensing.culling import list_candidates
from sim_backend.sensing.records import COLOURS, PICTURE, PLACE
from sim_backend.sensing.shading import lit, sky, surface_at
from sim_backend.sensing.traversal import first_candidate_hit, first_hit

LAYOUT = records.LAYOUT
_PRESSED_IN = 1e-3
"""A sensor still sees a surface that it has been pressed into by this many metres."""
_CLEAR = 1e-7
"""A ray that starts on a surface starts this far past it, in metres."""
_TRANSLUCENT_LAYERS = 6
_TILE = 8


def run(s: Tables, command: int) -> int:
    if command == PLACE:
        _place(s)
    elif command == PICTURE:
        _take_picture(s)
    else:
        _cast(s, command == COLOURS)
    return 0


@inlined
def _along_segment(s: Tables, solid: Row) -> tuple[Vec3, Quat]:
    """Stretch a solid between its two points, and return its pose: that of its frame, swung onto the chord."""
    start, end, frame = s.points[solid.segment], s.points[solid.segment + 1], s.frames[solid.segment]
    chord, z = sub(end, start), axes_of(frame)[2]
    length = norm(chord)
    rounding = solid.size[0] if solid.kind == records.CAPSULE else 0.0
    solid.size = solid.size[0], solid.size[1], length / 2
    solid.extent = solid.size[0], solid.size[1], length / 2 + rounding
    w = length + dot(z, chord)
    axis, w = (cross(z, chord), w) if w > 1e-12 * length else (basis(z)[1], 0.0)
    return between(start, end, 0.5), product(unit((w, axis[0], axis[1], axis[2])), frame)


@kernel
def _place(s: Tables) -> None:
    leaves = len(s.leaves)
    for leaf in range(leaves):
        solid, box = s.solids[s.leaves[leaf]], s.boxes[leaves + leaf]
        if not s.leaves[leaf]:
            box.low, box.high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
            continue
        if solid.carrier < 0:
            centre, rot = _along_segment(s, solid)
        else:
            pose = s.poses[solid.carrier]
            centre, rot = add(pose.trn, rotated(pose.rot, solid.trn)), product(pose.rot, solid.rot)
        solid.centre = centre
        solid.axes[0], solid.axes[1], solid.axes[2] = axes_of(rot)
        middle, extent = add(centre, rotated(rot, solid.middle)), turned_extent(rot, solid.extent, _CLEAR)
        box.low, box.high = sub(middle, extent), add(middle, extent)
    refit(s.boxes, 0, leaves)


@kernel
def _cast(s: Tables, coloured: bool) -> None:
    control = s.control[0]
    axes, own_start = axes_of(control.rot), max(control.near, _CLEAR)
    for ray in range(len(s.directions)):
        direction = combined(axes, s.directions[ray])
        distance, index, triangle = first_hit(s, direction, -_PRESSED_IN, own_start, control.far, coloured)
        s.distances[ray] = max(distance, control.near) if index >= 0 else math.inf
        if coloured:
            s.colours[ray] = surface_at(s, s.solids[index], triangle, direction, distance)[0] if index >= 0 else ZERO


@kernel
def _take_picture(s: Tables) -> None:
    """Each tile first lists the few solids that its rays can meet, which is quicker than searching for each ray."""
    control = s.control[0]
    axes, width, height = axes_of(control.rot), control.width, control.height
    half_width, half_height = control.half_extent
    pitch = 2 * half_height / height
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            x_low, y_high = left * pitch - half_width, half_height - top * pitch
            count = list_candidates(s, axes, (x_low, x_low + _TILE * pitch, y_high - _TILE * pitch, y_high))
            for row in range(top, min(top + _TILE, height)):
                for column in range(left, min(left + _TILE, width)):
                    x, y = (column + 0.5) * pitch - half_width, half_height - (row + 0.5) * pitch
                    stretch = math.sqrt(x * x + y * y + 1)
                    direction = scale(combined(axes, (x, y, -1.0)), 1 / stretch)
                    _take_pixel(s, row * width + column, direction, stretch, count)


@inlined
def _take_pixel(s: Tables, pixel: int, direction: Vec3, stretch: float, candidates: int) -> None:
    """Depth and owner are those of the first surface, translucent or not. The ray is `stretch` times its depth."""
    control = s.control[0]
    start, own_start, end = -_PRESSED_IN, max(control.near * stretch, _CLEAR), control.far * stretch
    colour, unfilled, depth, owner = ZERO, 1.0, math.inf, -1
    for layer in range(_TRANSLUCENT_LAYERS):
        if candidates < 0:
            distance, index, triangle = first_hit(s, direction, start, own_start, end, True)
        else:
            distance, index, triangle = first_candidate_hit(s, direction, start, own_start, end, candidates)
        if index < 0:
            break
        solid = s.solids[index]
        if not layer:
            depth, owner = max(distance / stretch, control.near), solid.owner
        unlit, normal = surface_at(s, solid, triangle, direction, distance)
        colour = plus(colour, lit(control, unlit, solid.glow, normal), unfilled * solid.alpha)
        unfilled *= 1 - solid.alpha
        if unfilled <= 0:
            break
        start = distance + _CLEAR
        own_start = max(own_start, start)
    s.colours[pixel] = plus(colour, sky(control, direction), unfilled) if unfilled > 0 else colour
    s.distances[pixel], s.owners[pixel] = depth, owner
