"""Finding contacts before they happen.

Whatever a segment could reach in this step gives a plane that it may not cross, on the side where it started.
So nothing passes through anything, however thin. What could be reached depends on the motion, so if the solution
strays from the planned motion by more than its slack, the search is made again.
"""

from __future__ import annotations

import math

from sim_backend.cables.nearest import between_segments, overlapping
from sim_backend.cables.probing import leeway, probe_again, probe_mesh, probe_primitive
from sim_backend.cables.records import CONTACT, FIRST, HULL, PLANE, Arrays, Row, Table
from sim_backend.cables.ties import add_body, add_segment, carried, in_axes, in_world, open_tie
from sim_backend.cables.vectors import (
    add,
    axes_of,
    basis,
    between,
    cross,
    dot,
    exponential,
    get,
    get_at,
    get_quat,
    get_row,
    inverse,
    lean,
    norm,
    plus,
    product,
    put,
    scale,
    sub,
    turned,
)
from sim_backend.model.pose import ZERO, Quat, Vec3

_SLIDING = 0.005
"""The speed past which friction is the dynamic one."""
_EASING = 0.2
"""The share of an overlap that no force accounts for, such as one at the start, that a step removes."""
_SUNK = 0.25
"""A cable that is laid with a deeper overlap than this, in radii, is pushed out by a soft spring."""
_STILL = 1e-4
"""A motion of fewer radii than this in a step leaves a contact's plane as it is."""
_TAUT = 30.0
"""A force equal to a cable's tension presses it in by no more than its radius over this."""


@lean
def plan(control: Row, points: Table, bodies: Table, moved: Table, boxes: Table, widen: float, boxed: bool) -> None:
    """Take the trial as the planned motion and, if anything will search it, fit the tree of boxes round that."""
    leaves, fall = len(boxes) // 2, norm(get(control.gravity)) * control.timestep**2
    control.least_slack = math.inf
    for i in range(len(points)):
        p = points[i]
        put(p.planned, get_at(moved, 4 * i))
        p.slack = widen * (max(0.4 * p.radius, 1.5 * fall) + 0.05 * norm(get(p.planned)))
        control.least_slack = min(control.least_slack, p.slack)
    for i in range(len(points) - 1 if boxed else 0):
        p, n = points[i], points[i + 1]
        room = p.radius + max(p.slack, n.slack)
        for k in range(3 if p.length > 0 else 0):
            boxes[leaves + i, k] = min(p.x[k] + min(p.planned[k], 0.0), n.x[k] + min(n.planned[k], 0.0)) - room
            boxes[leaves + i, 3 + k] = max(p.x[k] + max(p.planned[k], 0.0), n.x[k] + max(n.planned[k], 0.0)) + room
    for node in range(leaves - 1 if boxed else 0, 0, -1):
        for k in range(3):
            boxes[node, k] = min(boxes[2 * node, k], boxes[2 * node + 1, k])
            boxes[node, 3 + k] = max(boxes[2 * node, 3 + k], boxes[2 * node + 1, 3 + k])
    for index in range(len(bodies)):
        for k in range(6):
            bodies[index].planned[k] = bodies[index].give[k]


@lean
def strayed(control: Row, points: Table, bodies: Table, moved: Table) -> bool:
    for i in range(len(points)):
        away = sub(get_at(moved, 4 * i), get(points[i].planned))
        if dot(away, away) > points[i].slack ** 2:
            return True
    for index in range(len(bodies)):
        body = bodies[index]
        shift, turn = (
            sub(get_at(body.give, 0), get_at(body.planned, 0)),
            sub(get_at(body.give, 3), get_at(body.planned, 3)),
        )
        if body.reach > 0 and norm(shift) + body.reach * norm(turn) > control.least_slack:
            return True
    return False


@lean
def _open(
    control: Row, ties: Table, pasts: Table, p: Row, other: int, key: int, normal: Vec3, gap: float, k: float,
    friction: tuple[float, float],
) -> Row:  # fmt: skip
    """Return a new contact, which starts from the forces that it bore in the last step if it was there."""
    tie = open_tie(control, ties, CONTACT, basis(normal), (k, k, k), ZERO)
    tie.other, tie.key, tie.gap, tie.mu = other, key, gap, math.sqrt(p.friction[0] * friction[0])
    load, index = 0.0, p.past
    while index >= 0 and (pasts[index].other != other or pasts[index].key != key):
        index = pasts[index].next
    if index >= 0:
        past = pasts[index]
        tie.mu = math.sqrt(p.friction[1] * friction[1]) if past.slipping > 1 else tie.mu
        load, (_, u, v) = past.load, in_axes(tie, get(past.friction))
        tie.active, tie.sticking, tie.limit = 1, not past.slipping, tie.mu * load
        size = max(tie.limit, math.sqrt(u * u + v * v)) + 1e-300
        tie.offset[1], tie.offset[2], tie.dual[0], tie.dual[1] = -u / k, -v / k, u / size, v / size
    if p.sunk and -gap - load / k > _SUNK * p.radius:
        # It may have been laid where it cannot get out, as between two links. A hard contact would tear those apart.
        # This one just outweighs the cable's inertia, its tension, and its bending over a few diameters.
        bending = 3 * max(p.stiffness[0], p.stiffness[1]) / (10 * p.radius) ** 3
        k = min(k, 10 * (p.mass / control.timestep**2 + abs(p.tension) / p.radius) + bending)
        p.still_sunk, tie.k[0], tie.mu, tie.limit = 1, k, 0.0, 0.0
    unexplained = max(0.0, -gap - load / k)
    tie.offset[0] = gap + unexplained - min(unexplained, _EASING * min(unexplained, p.radius) + 0.002 * p.radius)
    return tie


@lean
def _planned_motion(body: Row) -> tuple[Vec3, Vec3]:
    return add(get(body.shift), get_at(body.planned, 0)), add(get(body.turn), get_at(body.planned, 3))


@lean
def with_shapes(s: Arrays) -> None:
    control, points, found = s.control[0], s.points, s.scratch
    for index in range(len(s.shapes)):
        shape = s.shapes[index]
        body = s.bodies[shape.body]
        origin, rot = get(body.trn), get_quat(body.rot)
        trn, rot = add(origin, turned(rot, get(shape.trn))), product(rot, get_quat(shape.rot))
        (shift, turn), yielding = _planned_motion(body), control.least_slack if body.freedom >= 0 else 0.0
        sweep = norm(shift) + norm(turn) * body.reach + yielding
        extent, axes = (sweep, sweep, sweep), axes_of(rot)
        for k in range(3):
            extent = plus(extent, (abs(axes[k][0]), abs(axes[k][1]), abs(axes[k][2])), shape.extent[k])
        middle = add(trn, turned(rot, get(shape.middle)))
        hits = overlapping(s.boxes, FIRST, len(s.boxes) // 2, sub(middle, extent), add(middle, extent), found, FIRST)
        spin = exponential(turn if hits else ZERO)
        ahead = add(add(origin, shift), turned(spin, sub(trn, origin))), product(spin, rot)
        for hit in range(hits):
            i = found[hit]
            p, n = points[i], points[i + 1]
            if s.apart[p.cable, shape.body] or shape.body == p.clear_a or shape.body == p.clear_b:
                continue
            start, end = turned(inverse(rot), sub(get(p.x), trn)), turned(inverse(rot), sub(get(n.x), trn))
            slack, last = max(p.slack, n.slack) + yielding, hits
            if shape.kind >= HULL:
                room = p.radius + slack + sweep + max(norm(get(p.planned)), norm(get(n.planned)))
                x, y, z = scale(sub(end, start), 0.5)
                middle, half = between(start, end, 0.5), (abs(x) + room, abs(y) + room, abs(z) + room)
                last = overlapping(
                    s.triangle_boxes, 2 * shape.first, shape.leaves, sub(middle, half), add(middle, half), found, hits
                )
                count = probe_mesh(shape, s.triangles, found, hits, last, start, end, s.probes)
            else:
                count = probe_primitive(shape, start, end, s.probes)
            _meet_shape(s, i, index, count, rot, ahead, slack, (hits, last))


@lean
def _meet_shape(
    s: Arrays, i: int, index: int, count: int, rot: Quat, ahead: tuple[Vec3, Quat], slack: float, near: tuple[int, int]
) -> None:
    """Open the contacts of segment `i` with a shape, from its first `count` probes.

    The shape is turned by `rot` now, and is planned to have the pose `ahead`. `near` bounds the triangles found.
    """
    control, probes, p, n, shape = s.control[0], s.probes, s.points[i], s.points[i + 1], s.shapes[index]
    body = s.bodies[shape.body]
    shift, turn = _planned_motion(body)
    # The next segment answers for the point that the two share, unless it is thinner or makes no contact.
    covered = n.length > 0 and n.radius >= p.radius and shape.body != n.clear_a and shape.body != n.clear_b
    x, y, z = axes_of(get_quat(p.q))
    friction = (0.0, 0.0) if body.holding == p.cable else (shape.friction[0], shape.friction[1])
    k, nearest_end = p.contact_stiffness, math.inf
    if body.freedom >= 0:  # Between driven links, a cable that did not squash would jam them.
        k = min(k, max(p.squash, _TAUT * abs(p.tension) / p.radius))
    for probe in range(count):
        share, distance, at_end = probes[probe, 0], probes[probe, 1], probes[probe, 5] % 3 < 2
        nearest_end = min(nearest_end, distance) if at_end else nearest_end
        if share == 1 and covered:
            continue
        normal, point = turned(rot, get_at(probes[probe], 2)), between(get(p.x), get(n.x), share)
        lever, planned = sub(point, get(body.trn)), between(get(p.planned), get(n.planned), share)
        swept = sub(planned, shift)
        midway = plus(lever, swept, 0.5)  # So that what a turning body carries goes round, and not in a spiral.
        motion = sub(swept, cross(turn, midway))
        closing, detour = dot(motion, normal), 0.0
        if distance + min(closing, 0.0) - p.radius > slack:
            continue
        # The plane is taken where the step should end. One from its start would brake a rope that runs over a pulley,
        # by a coefficient of friction as large as the angle that it goes round in a step.
        if norm(motion) < 0.1 * norm(swept):
            normal, lever = turned(ahead[1], get_at(probes[probe], 2)), add(lever, swept)
        elif at_end and shape.kind != PLANE and norm(motion) > _STILL * p.radius:
            back = inverse(ahead[1])
            there = turned(back, sub(add(point, planned), ahead[0]))
            later, way = probe_again(shape, s.triangles, s.scratch, near[0], near[1], there, turned(back, normal))
            if 0 < later < math.inf:
                normal, lever, closing = turned(ahead[1], way), add(lever, swept), later - distance
                detour = closing - dot(motion, normal)
        for corner in range(1 if p.round else 4):
            arm = plus(scale(x, p.half[0] * (corner % 2 * 2 - 1)), y, p.half[1] * (corner // 2 * 2 - 1))
            arm = scale(normal, -p.radius) if p.round else arm
            gap = distance + dot(arm, normal)
            if not at_end:
                gap += leeway(s.points, i, share, normal, nearest_end + dot(arm, normal), motion)
            if gap + min(closing, 0.0) > slack:
                continue
            tie = _open(
                control, s.ties, s.pasts, p, index, 4 * int(probes[probe, 5]) + corner, normal, gap, k, friction
            )
            tie.segment, tie.share, tie.body = i, share, shape.body
            tie.active |= tie.offset[0] + closing < 0
            put(tie.along, z)
            put(tie.rim, cross(z, arm))
            put(tie.arm, sub(lever, turned(get_quat(body.rot), get(body.centre))))
            carry = in_axes(tie, add(get(body.shift), carried(tie, get(body.turn), midway)))
            put(tie.offset, add(sub(get(tie.offset), carry), (detour, 0.0, 0.0)))
            add_segment(control, s.terms, tie, s.points, i, share, get(tie.rim), 1.0)
            point = add(get_row(s.poses, shape.body), lever)
            add_body(control, s.terms, tie, s.freedoms, body.freedom, 4 * len(s.points), point, -1.0)


@lean
def _thickness(p: Row, normal: Vec3) -> float:
    if p.round:
        return float(p.radius)
    x, y, _ = axes_of(get_quat(p.q))
    return float(p.half[0] * abs(dot(x, normal)) + p.half[1] * abs(dot(y, normal)))


@lean
def _nearer_beyond(points: Table, i: int, share: float, normal: Vec3) -> bool:
    """Whether that place is an end of its segment, past which the cable runs clearly against `normal`."""
    if share >= 1 and points[i + 1].length > 0:
        return bool(dot(sub(get(points[i + 2].x), get(points[i + 1].x)), normal) < -0.1 * points[i + 1].length)
    if share <= 0 and i > 0 and points[i - 1].length > 0:
        return bool(dot(sub(get(points[i - 1].x), get(points[i].x)), normal) < -0.1 * points[i - 1].length)
    return False


@lean
def with_cables(s: Arrays) -> None:
    control, points, boxes, found = s.control[0], s.points, s.boxes, s.scratch
    leaves = len(boxes) // 2
    for i in range(len(points) - 1):
        p, n = points[i], points[i + 1]
        if p.length == 0:
            continue
        low, high = get_at(boxes[leaves + i], 0), get_at(boxes[leaves + i], 3)
        for hit in range(overlapping(boxes, FIRST, leaves, low, high, found, FIRST)):
            j = found[hit]
            if j < i + 2:
                continue
            o, m = points[j], points[j + 1]
            same = o.cable == p.cable
            if s.apart[p.cable, len(s.bodies) + o.cable] or (same and o.place - n.place < 1.5 * (p.radius + o.radius)):
                continue
            a, b = between_segments(get(p.x), get(n.x), get(o.x), get(m.x))
            away = sub(between(get(p.x), get(n.x), a), between(get(o.x), get(m.x), b))
            distance = norm(away)
            if same and distance > 0.9 * (o.place - n.place):
                continue
            if p.clear_a >= 0 and p.clear_a == o.clear_a and distance < 0.9 * (p.radius + o.radius):
                continue  # Both run into the same body's fixings.
            if distance < 1e-9 * p.radius:
                away = cross(get(p.t), get(o.t))
                away = away if norm(away) > 1e-6 else basis(get(p.t))[1]
            normal = scale(away, 1 / norm(away))
            mine, theirs = _thickness(p, normal), _thickness(o, normal)
            gap = distance - mine - theirs
            motion = sub(between(get(p.planned), get(n.planned), a), between(get(o.planned), get(m.planned), b))
            planned = gap + dot(motion, normal)
            if min(gap, planned) > max(p.slack, n.slack) + max(o.slack, m.slack):
                continue
            # A neighbour that is nearer speaks for it. Its own slanting plane would only trip a cable that slides by.
            if planned > -0.25 * (mine + theirs) and (
                _nearer_beyond(points, i, a, normal) or _nearer_beyond(points, j, b, scale(normal, -1.0))
            ):
                continue
            k = min(p.contact_stiffness, o.contact_stiffness)
            tie = _open(control, s.ties, s.pasts, p, -1 - j, FIRST, normal, gap, k, (o.friction[0], o.friction[1]))
            tie.segment, tie.share = i, a
            tie.active |= tie.offset[0] + dot(motion, normal) < 0
            add_segment(control, s.terms, tie, points, i, a, scale(cross(get(p.t), normal), -mine), 1.0)
            add_segment(control, s.terms, tie, points, j, b, scale(cross(get(o.t), normal), theirs), -1.0)
            control.pairs += 1


@lean
def may_touch(points: Table) -> bool:
    """A lone cable that bends through less than half a turn in all cannot meet itself."""
    total = 0.0
    for i in range(len(points)):
        p = points[i]
        total += math.sqrt(max(p.strain[0] ** 2 + p.strain[1] ** 2, p.tstrain[0] ** 2 + p.tstrain[1] ** 2))
    return total > 2.5 or points[len(points) - 1].cable > 0


@lean
def touching(control: Row, ties: Table) -> bool:
    loaded = False
    for index in range(control.first_contact, control.first_contact + control.contacts):
        loaded |= ties[index].force[0] > 0
    return loaded


@lean
def remember(control: Row, ties: Table, pasts: Table, points: Table, bodies: Table) -> None:
    """Keep the contacts that bear load for the next search, and sum them up for each segment and body."""
    for i in range(len(points)):
        p = points[i]
        p.past, p.touched, p.contact_force, p.hardest, p.slip = -1, -1, 0.0, 0.0, 0.0
    for index in range(len(bodies)):
        bodies[index].pressed = 0.0
    for index in range(control.first_contact, control.first_contact + control.contacts):
        tie, past = ties[index], pasts[index - control.first_contact]
        load = tie.force[0]
        if not load > 0:
            continue
        slip = math.sqrt(tie.rows[1] ** 2 + tie.rows[2] ** 2) - tie.limit / tie.k[1] if tie.slipping else 0.0
        p = points[tie.segment]
        past.other, past.key, past.load, past.next, p.past = (
            tie.other,
            tie.key,
            load,
            p.past,
            index - control.first_contact,
        )
        past.slipping = 2 if slip > _SLIDING * control.timestep else tie.slipping
        put(past.friction, in_world(tie, (0.0, tie.force[1], tie.force[2])))
        control.calm = -1
        if tie.other >= 0:
            bodies[tie.body].pressed += load
        for side in range(2 if tie.other < 0 else 1):
            mine, theirs = (-1 - tie.other, tie.segment) if side else (tie.segment, -1 - tie.other)
            p = points[mine]
            p.contact_force += load
            if load > p.hardest:
                p.hardest, p.slip = load, slip
                p.touched = tie.body if tie.other >= 0 else len(bodies) + points[theirs].cable
