"""Ties: three rows of force that depend linearly on a few unknowns. Fixings, contacts, drag and bodies are all ties.

A contact is a stiff one-sided spring with Coulomb friction. Its friction keeps a normalised force, `dual`, beside the
slip, and Newton's method works on the two together. On the slip alone it would leap between sticking and sliding.
"""

from __future__ import annotations

import math

from sim_backend.cables.records import CONTACT, SPRING, Row, Table
from sim_backend.cables.vectors import cross, dot, get, get_row, lean, plus, put, scale, sub
from sim_backend.model.pose import Vec3

_FRICTION_TOLERANCE = 0.01
_UNSEEN_SLIP, _AIMLESS_SLIP = 2e-7, 5e-6
"""In metres a step: what still counts as sticking, and what is too little for its direction to matter."""


@lean
def open_tie(control: Row, ties: Table, kind: int, axes: tuple[Vec3, Vec3, Vec3], k: Vec3, offset: Vec3) -> Row:
    """Return a new tie, to which terms can be added until the next is opened. Without room, it is the last again."""
    if control.ties < len(ties):
        control.ties += 1
    else:
        control.full = 1
    tie = ties[control.ties - 1]
    tie.kind, tie.first, tie.count, tie.body, tie.angular, tie.fixing = kind, control.terms, 0, -1, 0, -1
    tie.active = tie.sticking = tie.slipping = 0
    tie.limit = tie.mu = tie.dual[0] = tie.dual[1] = 0.0
    for a in range(3):
        tie.k[a], tie.offset[a], tie.bias[a], tie.force[a] = k[a], offset[a], 0.0, 0.0
        tie.along[a] = tie.rim[a] = 0.0
        tie.axes[a, 0], tie.axes[a, 1], tie.axes[a, 2] = axes[a]
    return tie


@lean
def add_term(control: Row, terms: Table, tie: Row, unknown: int, motion: Vec3) -> None:
    """Note that a unit of this unknown moves what is tied by `motion`, in world axes."""
    if control.terms >= len(terms):
        control.full = 1
        return
    term = terms[control.terms]
    term.unknown = unknown
    term.a = dot(get_row(tie.axes, 0), motion)
    term.b = dot(get_row(tie.axes, 1), motion)
    term.c = dot(get_row(tie.axes, 2), motion)
    control.terms += 1
    tie.count += 1


@lean
def add_segment(
    control: Row, terms: Table, tie: Row, points: Table, i: int, share: float, rim: Vec3, weight: float
) -> None:
    """Add the motion of a place on a segment, and `rim` for each radian that it rolls; or its turn, if `angular`."""
    t = scale(sub(get(points[i + 1].x), get(points[i].x)), 1 / points[i].start_span)
    for unknown in range(7):
        k = unknown % 4
        way = (1.0 if k == 0 else 0.0, 1.0 if k == 1 else 0.0, 1.0 if k == 2 else 0.0)
        if tie.angular:
            motion = t if k == 3 else scale(cross(t, way), (1.0 if unknown > 3 else -1.0) / points[i].start_span)
        elif k == 3:
            motion = rim
        elif share == (0.0 if unknown > 3 else 1.0):
            continue
        else:
            motion = scale(way, share if unknown > 3 else 1 - share)
        add_term(control, terms, tie, 4 * i + unknown, scale(motion, weight))


@lean
def carried(tie: Row, turn: Vec3, arm: Vec3) -> Vec3:
    """Return how a body's turn moves the tied point, which is at `arm` from the pivot.

    A contact acts on the cable's centre line, but for the couple that rolls it. That is the capstan equation's rope.
    """
    return plus(cross(turn, arm), get(tie.rim), dot(turn, get(tie.along)))


@lean
def add_body(
    control: Row, terms: Table, tie: Row, freedoms: Table, freedom: int, base: int, point: Vec3, weight: float
) -> None:
    """Add how a body gives way at a point of the world, or how it turns. `freedom` is the last that moves it."""
    while freedom >= 0 and not control.posing:
        f = freedoms[freedom]
        axis = get(f.world_axis)
        if not (tie.angular and f.slides):
            motion = axis if tie.angular or f.slides else carried(tie, axis, sub(point, get(f.world_pivot)))
            add_term(control, terms, tie, base + freedom, scale(motion, weight))
        freedom = f.parent


@lean
def in_world(tie: Row, rows: Vec3) -> Vec3:
    total = scale(get_row(tie.axes, 0), rows[0])
    return plus(plus(total, get_row(tie.axes, 1), rows[1]), get_row(tie.axes, 2), rows[2])


@lean
def in_axes(tie: Row, vector: Vec3) -> Vec3:
    return dot(get_row(tie.axes, 0), vector), dot(get_row(tie.axes, 1), vector), dot(get_row(tie.axes, 2), vector)


@lean
def measure(tie: Row, terms: Table, moved: Table) -> Vec3:
    total = (0.0, 0.0, 0.0)
    for index in range(tie.first, tie.first + tie.count):
        term = terms[index]
        total = plus(total, (term.a, term.b, term.c), moved[term.unknown])
    return total


@lean
def engaged(tie: Row) -> bool:
    return bool(tie.kind != CONTACT or tie.active or tie.limit > 0)


@lean
def linearise(tie: Row) -> None:
    """Set the force at the tie's present rows, and the slope with which it falls as they grow."""
    normal = tie.k[0] if tie.kind == SPRING or tie.active else 0.0
    tie.force[0], tie.slope[0] = tie.bias[0] - normal * tie.rows[0], normal
    x, y, k = tie.rows[1], tie.rows[2], tie.k[1]
    slip = math.sqrt(x * x + y * y)
    if tie.kind == SPRING or (tie.limit > 0 and (tie.sticking or k * slip <= tie.limit)):
        tie.force[1], tie.force[2] = tie.bias[1] - k * x, tie.bias[2] - tie.k[2] * y
        tie.slope[1], tie.slope[2], tie.slope[3] = k, tie.k[2], 0.0
    else:
        x, y, secant = x / (slip + 1e-300), y / (slip + 1e-300), tie.limit / (slip + 1e-300)
        u, v = -tie.dual[0], -tie.dual[1]
        tie.force[1], tie.force[2] = -tie.limit * x, -tie.limit * y
        tie.slope[1], tie.slope[2], tie.slope[3] = (
            secant * (1 - u * x),
            secant * (1 - v * y),
            -secant * (u * y + v * x) / 2,
        )
        # Where force and slip disagree in direction, making the slope symmetric must not make it indefinite.
        spare = secant * max(0.0, (u * x + v * y + math.sqrt(u * u + v * v)) / 2 - 1)
        tie.slope[1] += spare
        tie.slope[2] += spare


@lean
def assemble(control: Row, ties: Table, terms: Table, vectors: Table, indices: Table, matrix: Table) -> None:
    moved, side, row_of, offset = vectors[0], vectors[2], indices[0], indices[2]
    for index in range(control.ties):
        tie = ties[index]
        put(tie.rows, plus(get(tie.offset), measure(tie, terms, moved), 1.0))
        linearise(tie)
        if not engaged(tie):
            continue
        for one in range(tie.first, tie.first + tie.count):
            term = terms[one]
            row = row_of[term.unknown]
            side[row] += dot((term.a, term.b, term.c), get(tie.force))
            a = tie.slope[0] * term.a
            b, c = tie.slope[1] * term.b + tie.slope[3] * term.c, tie.slope[3] * term.b + tie.slope[2] * term.c
            for two in range(tie.first, one + 1):
                other = terms[two]
                column, entry = row_of[other.unknown], a * other.a + b * other.b + c * other.c
                matrix[offset[max(row, column)] + min(row, column)] += (
                    2 * entry if column == row and two < one else entry
                )


@lean
def update(control: Row, ties: Table, terms: Table, points: Table, change: Table, tries: int) -> bool:
    """Take in a `change`, and return whether the forces that it assumed obey the laws of contact.

    Friction's limit follows the normal force from one try to the next. In a tangle that can go round in circles, so as
    the `tries` pass it follows more slowly, and is asked to agree less closely.
    """
    settled = True
    patience, tolerance = 1.0 if tries < 6 else 0.5 if tries < 12 else 0.0, _FRICTION_TOLERANCE * max(1, tries - 3)
    for index in range(control.ties):
        tie = ties[index]
        a, b, c = measure(tie, terms, change)
        put(tie.rows, plus(get(tie.rows), (a, b, c), 1.0))
        u = tie.force[1] - tie.slope[1] * b - tie.slope[3] * c
        v = tie.force[2] - tie.slope[3] * b - tie.slope[2] * c
        normal = tie.force[0] - tie.slope[0] * a
        put(tie.force, (normal, u, v))
        if tie.kind == SPRING:
            continue
        p, before = points[tie.segment], tie.limit
        faint = 0.1 * p.mass + 5e-4 * abs(p.tension)  # The first is a hundredth of its weight on earth.
        if tie.kind == CONTACT:
            if normal < -faint or (not tie.active and tie.rows[0] < -2e-4 * p.radius):
                settled = False
            tie.active = tie.rows[0] < 0
            tie.limit += patience * (tie.mu * max(normal, 0.0) - tie.limit)
        size, slip = math.sqrt(u * u + v * v), math.sqrt(tie.rows[1] ** 2 + tie.rows[2] ** 2)
        factor = 1 / (max(size, before) + 1e-300)
        tie.dual[0], tie.dual[1], tie.sticking = u * factor, v * factor, 0
        tie.slipping = slip > _UNSEEN_SLIP + tie.limit / tie.k[1]
        error = size - tie.limit
        if tie.slipping and slip < _AIMLESS_SLIP:
            error = abs(error)
        elif tie.slipping:
            error = math.sqrt((u + tie.limit * tie.rows[1] / slip) ** 2 + (v + tie.limit * tie.rows[2] / slip) ** 2)
        if error > tolerance * tie.limit + faint:
            settled = False
    return settled
