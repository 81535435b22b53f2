"""The broad phase: which shapes and cables are within a step's reach of one another, as they lie at its start."""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import meets, overlapping, overlapping_leaf, refit, turned_extent
from sim_backend.collision.narrow_phase import gap_beyond
from sim_backend.collision.records import MESH, PLANE
from sim_backend.collision.support import place
from sim_backend.dynamics.records import NEEDS_NEIGHBOURS, NEEDS_PAIRS
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    dot,
    highest,
    inverse,
    lowest,
    magnitudes,
    norm,
    product,
    rotated,
    sub,
)


@kernel
def place_shapes(s: Tables, body: Row) -> None:
    for index in range(body.first_shape, body.first_shape + body.shapes):
        shape = s.shapes[index]
        shape.start_trn, shape.start_rot = add(body.x, rotated(body.q, shape.trn)), product(body.q, shape.rot)


@kernel
def bound_member(s: Tables, member: int) -> None:
    """Fit the boxes of a body's shapes, or of a cable, round all that it can reach."""
    reach = s.members[member].reach
    if member >= len(s.bodies):
        cable, thickest = s.cables[member - len(s.bodies)], 0.0
        low = high = s.points[cable.first].start
        for index in range(cable.first, cable.first + cable.points):
            point = s.points[index]
            low, high = lowest(low, point.start), highest(high, point.start)
            thickest = max(thickest, point.outer + norm(point.lift))  # A bowed segment stands off its chord.
        room = (reach + thickest, reach + thickest, reach + thickest)
        cable.bounds.low, cable.bounds.high = sub(low, room), add(high, room)
        return
    for index in range(s.bodies[member].first_shape, s.bodies[member].first_shape + s.bodies[member].shapes):
        shape = s.shapes[index]
        middle = add(shape.start_trn, rotated(shape.start_rot, shape.middle))
        extent = turned_extent(shape.start_rot, shape.extent, reach)
        shape.bounds.low, shape.bounds.high = sub(middle, extent), add(middle, extent)


@kernel
def fit_shape_tree(s: Tables) -> None:
    leaves = len(s.shape_leaves)
    for leaf in range(leaves):
        box = s.shape_boxes[leaves + leaf]
        if s.shape_leaves[leaf] >= 0:
            shape = s.shapes[s.shape_leaves[leaf]]
            s.shape_boxes[leaves + leaf], shape.leaf = shape.bounds, leaf
        else:
            box.low, box.high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    refit(s.shape_boxes, 0, leaves)


@kernel
def list_pairs(s: Tables) -> None:
    """List each pair under its shape b, and the unused ones for reuse. Only sleeping contacts stay `near`."""
    control = s.control[0]
    control.free_pair = -1
    for index in range(len(s.shapes)):
        s.shapes[index].first_pair = -1
    for index in range(len(s.pairs) - 1, -1, -1):
        pair = s.pairs[index]
        if pair.used:
            pair.seen = not (s.members[s.shapes[pair.a].body].active or s.members[s.shapes[pair.b].body].active)
            pair.near = pair.seen and pair.count > 0
            _insert(s, index)
        else:
            s.pair_siblings[index], control.free_pair = control.free_pair, index


@inlined
def _insert(s: Tables, index: int) -> None:
    """A shape's pairs are kept in the order of the other shape, so that no result depends on where they are stored."""
    owner, earlier = s.shapes[s.pairs[index].b], -1
    later = owner.first_pair
    while later >= 0 and s.pairs[later].a < s.pairs[index].a:
        earlier, later = later, s.pair_siblings[later]
    s.pair_siblings[index] = later
    if earlier < 0:
        owner.first_pair = index
    else:
        s.pair_siblings[earlier] = index


@kernel
def may_collide(s: Tables, one: int, two: int) -> bool:
    a, b = s.bodies[one], s.bodies[two]
    if a.weld == b.weld or (a.fixed and b.fixed):
        return False
    if max(one, two) == len(s.bodies) - 1:
        return bool(a.meets_ground and b.meets_ground)
    key, low, high = min(one, two) * len(s.bodies) + max(one, two), 0, len(s.exclusions)
    while low < high:
        middle = (low + high) // 2
        if s.exclusions[middle] == key:
            return False
        low, high = (middle + 1, high) if s.exclusions[middle] < key else (low, middle)
    mine, theirs = a.first_group + a.groups - 1, b.first_group + b.groups - 1
    while mine >= a.first_group and theirs >= b.first_group:  # The last group that holds both decides.
        if s.groups[mine].index == s.groups[theirs].index:
            return bool(s.groups[mine].enable)
        mine, theirs = (mine - 1, theirs) if s.groups[mine].index > s.groups[theirs].index else (mine, theirs - 1)
    return True


@inlined
def _shapes_near(s: Tables, bounds: Row, leaf: int) -> int:
    """List in `hits` the shapes whose boxes meet a box, and the ground. It is that of a `leaf`, unless that is -1."""
    low, high = bounds.low, bounds.high
    if leaf >= 0:
        count = overlapping_leaf(s.shape_boxes, len(s.shape_leaves), leaf, s.hits)
    else:
        count = overlapping(s.shape_boxes, 0, len(s.shape_leaves), low, high, s.hits)
    for hit in range(count):
        s.hits[hit] = s.shape_leaves[s.hits[hit]]
    if s.bodies[len(s.bodies) - 1].shapes:
        ground = s.shapes[len(s.shapes) - 1]
        up = axes_of(ground.start_rot)[2]
        if dot(sub(low, ground.start_trn), up) < 0:
            s.hits[count], count = len(s.shapes) - 1, count + 1
    return count


@kernel
def link_body(s: Tables, member: int, again: bool) -> bool:
    """Find the pairs of a body's shapes that are near. Return whether any was not known to be."""
    body, found = s.bodies[member], False
    for index in range(body.first_shape, body.first_shape + body.shapes):
        shape = s.shapes[index]
        prefetch(s.pairs, shape.first_pair + 8, 4)  # A later shape's pairs are usually stored later.
        for hit in range(_shapes_near(s, shape.bounds, -1 if shape.kind == PLANE else shape.leaf)):
            other = s.shapes[s.hits[hit]].body
            if (again or other > member or not s.members[other].active) and may_collide(s, member, other):
                found |= _link_shapes(s, min(index, s.hits[hit]), max(index, s.hits[hit]))
    return found


@kernel
def _link_shapes(s: Tables, first: int, second: int) -> bool:
    control = s.control[0]
    if s.shapes[second].kind == MESH or (s.bodies[s.shapes[second].body].fixed and s.shapes[first].kind != MESH):
        first, second = second, first
    a, b = s.shapes[first], s.shapes[second]
    if b.kind == MESH or b.kind == PLANE:
        return False
    index = b.first_pair
    while index >= 0 and s.pairs[index].a != first:
        index = s.pair_siblings[index]
    if index < 0:
        if control.free_pair < 0:
            control.status = NEEDS_PAIRS
            return False
        index, control.free_pair = control.free_pair, s.pair_siblings[control.free_pair]
        new = s.pairs[index]
        new.used, new.a, new.b, new.near, new.count = 1, first, second, 0, 0
        new.axis = new.normal = new.rolling_torque = new.force = ZERO
        _insert(s, index)
    pair, reach = s.pairs[index], s.members[a.body].reach + s.members[b.body].reach
    pair.seen = 1
    if pair.near:
        return False
    for contact in range(pair.count):
        pair.near |= pair.contacts[contact].loaded
    if not pair.near:
        place(s, s.convexes[0], first, sub(a.start_trn, b.start_trn), a.start_rot)
        place(s, s.convexes[1], second, ZERO, b.start_rot)
        pair.axis, gap = gap_beyond(s, pair.axis, reach)
        pair.near = gap <= reach
    if pair.near:
        s.members[a.body].redo = s.members[b.body].redo = 1
    return bool(pair.near)


@kernel
def link_cable(s: Tables, member: int) -> bool:
    """Find the shapes and the earlier cables that a cable may touch. Return whether any was not known."""
    number, found = member - len(s.bodies), False
    cable, reach, row = s.cables[number], s.members[member].reach, number * len(s.members)
    for hit in range(_shapes_near(s, cable.bounds, -1)):
        shape = s.shapes[s.hits[hit]]
        apart = s.apart[row + shape.body] or s.threaded[number * len(s.shapes) + s.hits[hit]]
        if not apart and _near_shape(s, cable, shape, reach + s.members[shape.body].reach):
            found |= _note_neighbour(s, member, s.hits[hit], shape.body)
    for earlier in range(number):
        other, theirs = s.cables[earlier], len(s.bodies) + earlier
        meeting = not s.apart[row + theirs] and meets(other.bounds, cable.bounds.low, cable.bounds.high)
        if meeting and _near_cable(s, cable, other, reach + s.members[theirs].reach):
            found |= _note_neighbour(s, member, -1 - earlier, theirs)
    return found


@kernel
def _near_shape(s: Tables, cable: Row, shape: Row, reach: float) -> bool:
    if shape.kind == PLANE:
        return True
    back = inverse(shape.start_rot)
    for index in range(cable.first, cable.first + cable.points - 1):
        point = s.points[index]
        local = sub(rotated(back, sub(point.start, shape.start_trn)), shape.middle)
        room = reach + point.outer + norm(sub(s.points[index + 1].start, point.start))
        if norm(highest(sub(magnitudes(local), shape.extent), ZERO)) < room:
            return True
    return False


@kernel
def _near_cable(s: Tables, cable: Row, other: Row, reach: float) -> bool:
    for index in range(cable.first, cable.first + cable.points - 1):
        point, at = s.points[index], other.first
        while at < other.first + other.points - 1:
            theirs = s.points[at]
            spare = norm(sub(point.start, theirs.start)) - reach - point.outer - theirs.outer
            spare -= 1.5 * (point.length + theirs.length)
            if spare < 0:
                return True
            at += 1
            while at < other.first + other.points - 1 and 1.5 * (s.points[at].place - theirs.place) < spare:
                at += 1
    return False


@kernel
def _note_neighbour(s: Tables, member: int, other: int, their_member: int) -> bool:
    """Add to a cable's list, which is kept in order. Return whether the neighbour is new."""
    control, earlier, later = s.control[0], -1, s.members[member].first_neighbour
    while later >= 0 and s.neighbours[later].other < other:
        earlier, later = later, s.neighbours[later].next
    if later >= 0 and s.neighbours[later].other == other:
        return False
    if control.neighbours == len(s.neighbours):
        control.status = NEEDS_NEIGHBOURS
        return False
    new = s.neighbours[control.neighbours]
    new.other, new.next, new.force = other, later, ZERO
    if earlier < 0:
        s.members[member].first_neighbour = control.neighbours
    else:
        s.neighbours[earlier].next = control.neighbours
    control.neighbours += 1
    s.members[member].redo = s.members[their_member].redo = 1
    return True
