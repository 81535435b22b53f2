"""The rod: point masses joined by segments that stretch, with a hinge that bends and twists between each two.

Each segment carries a frame whose z runs along it, so there is no shear and no gap. A hinge's strain is the rotation
vector from one frame to the next. The rod is far too stiff for its force F to be taken at the start of a substep, so

    acting force = F(start) + β·(second difference of F) + μ·(the last substep's such correction),

which is implicit in F(end), of second order, and halves whatever is too fast for the substep each time. While the
tension jumps about, the acting force is F(end) alone. That is backward Euler, which cannot overshoot.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import TAUT
from sim_backend.dynamics.cables.easing import ease_misfit, unwrap
from sim_backend.dynamics.inertia import decay_over
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.records import ROUGH_GRAVITY
from sim_backend.dynamics.sparse.factor import block_between
from sim_backend.dynamics.sparse.ordering import note_edge
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    blend,
    cross,
    dot,
    inverse,
    logarithm,
    norm,
    plus,
    product,
    scale,
    store6,
    sub,
    unit,
)

_BETA, _MU = 1 / 3, 1 / 4
_ENTWINED_BETA = 1.1
"""A contact's normal is taken at the start of the substep. Where cables are curved round each other, its turning is as
stiff as the rod, and the scheme is stable only while that is less than 4β / (1 + μ) − 1 times as stiff."""
_ENTWINED_EULER = 0.01
"""That scheme has this share of backward Euler too. Its second difference gives a light knot hundreds of times its own
inertia against spinning, and so one on swivels would otherwise keep any spin that the errors of a jolt left."""
_CALM_SUBSTEPS = 3
"""The second-order scheme starts once the tension has been smooth for this many substeps."""
_SUDDEN = 0.3
"""A substep that is shorter than this share of the last meets something sudden, of which the past tells nothing."""
_USUAL = 0.05
"""A segment's usual tension is its mean over about this many seconds."""
Rows = tuple[Quat, Quat, Quat]


@inlined
def _plus4(a: Quat, b: Quat, factor: float) -> Quat:
    return a[0] + factor * b[0], a[1] + factor * b[1], a[2] + factor * b[2], a[3] + factor * b[3]


@inlined
def _scale4(a: Quat, factor: float) -> Quat:
    return a[0] * factor, a[1] * factor, a[2] * factor, a[3] * factor


@inlined
def _load4(reals: Table, at: int) -> Quat:
    return reals[at], reals[at + 1], reals[at + 2], reals[at + 3]


@inlined
def _add4(reals: Table, at: int, v: Quat) -> None:
    reals[at], reals[at + 1], reals[at + 2], reals[at + 3] = _plus4(_load4(reals, at), v, 1.0)


@inlined
def _with_roll(v: Vec3, roll: float) -> Quat:
    return v[0], v[1], v[2], roll


@inlined
def node_of(s: Tables, point: int) -> int:
    cable = s.cables[s.points[point].cable]
    return int(cable.node + point - cable.first)


@inlined
def velocity_of(vector: Table, node: int) -> Vec3:
    return vector[6 * node], vector[6 * node + 1], vector[6 * node + 2]


@inlined
def known_weights(control: Row, cable: Row) -> Vec3:
    """Return the weights in the acting force of the last force, the one before, and the last correction."""
    if cable.weight == 1:
        return ZERO
    ratio = control.h / cable.last_h
    earlier = (_BETA if cable.weight == _BETA else _ENTWINED_BETA) * ratio
    return 1 - cable.weight - earlier, earlier, _MU * min(1.0, ratio * ratio)


@inlined
def acting_tension(control: Row, cable: Row, p: Row, at_end: float) -> float:
    return float(cable.weight * at_end + dot(known_weights(control, cable), p.pull))


@inlined
def last_acting_tension(p: Row) -> float:
    return float(p.pull[1] + p.pull[2] if p.pull[2] else p.pull[0])


@inlined
def is_taut(cable: Row, tension: float) -> bool:
    return bool(tension > TAUT * ROUGH_GRAVITY * cable.mass)


@inlined
def choose_scheme(control: Row, cable: Row) -> None:
    smooth = cable.calm >= _CALM_SUBSTEPS and control.h > _SUDDEN * cable.last_h and not control.posing
    cable.weight = 1.0 if not smooth else _ENTWINED_BETA + _ENTWINED_EULER if cable.entwined else _BETA


@inlined
def remember_substep(control: Row, cable: Row) -> None:
    cable.calm, cable.last_h = 0 if cable.rough or control.h < _SUDDEN * cable.last_h else cable.calm + 1, control.h
    cable.peak_tension, cable.peak_energy = cable.trial_peaks


@inlined
def kink_resistance(p: Row, tension: float, angle: float) -> float:
    """Return the force on one point that bends the rod by a radian there, while its hinges are bent by `angle`.

    A limp rod gives its tension. The rest is from the discrete equation of a beam in tension, and from the elastica's
    first integral, by which the tension far from the bend exceeds that within it.
    """
    bending = min(p.stiffness[0], p.stiffness[1]) / p.length**2
    return math.sqrt(tension * (tension + 4 * bending) + (bending * angle) ** 2)


@kernel
def begin(s: Tables, cable: Row) -> None:
    """Choose the scheme, and guess that every point keeps its velocity."""
    control = s.control[0]
    choose_scheme(control, cable)
    last, earlier, memory = known_weights(control, cable)
    for index in range(cable.points):
        p = s.points[cable.first + index]
        store6(s.velocity, 6 * (cable.node + index), (p.vel[0], p.vel[1], p.vel[2], p.vel[3], 0.0, 0.0))
        p.known_force = _plus4(_plus4(_scale4(p.force, last), p.earlier_force, earlier), p.force_memory, memory)
        p.trial_q, p.trial_tension, p.trial_wound = p.q, p.pull[0], p.wound
        unwrap(control, p)
        if p.length > 0:
            edge = sub(s.points[cable.first + index + 1].x, p.x)
            p.span = p.start_span = norm(edge)
            p.tangent = scale(edge, 1 / p.span)


@kernel
def note_edges(s: Tables, cable: Row, edges: int) -> int:
    for node in range(cable.node + 1, cable.node + (0 if cable.wire else cable.points)):
        edges = note_edge(s, edges, node - 1, node)
        if node > cable.node + 1:
            edges = note_edge(s, edges, node - 2, node)
    return edges


@inlined
def _turn_squared(p: Row, edge_change: Vec3, roll: float) -> float:
    """Return the square of the angle by which a segment is turned. Shortening counts too, and roll for less."""
    along = dot(edge_change, p.tangent)
    across = dot(edge_change, edge_change) - (along * along if along > -0.5 * p.span else 0.0)
    return float(across / (p.span * p.span) + 0.04 * roll * roll)


@kernel
def widest_turn(s: Tables, island: Row, change: Table) -> float:
    """Return the most, in radians, that a change of the velocities turns any segment."""
    most, member, h = 0.0, first_cable(s, island), s.control[0].h
    while member >= 0:
        cable = s.cables[member - len(s.bodies)]
        for index in range(0 if cable.wire else cable.points - 1):
            node = cable.node + index
            edge = scale(sub(velocity_of(change, node + 1), velocity_of(change, node)), h)
            p, roll = s.points[cable.first + index], h * change[6 * node + 3]
            most = max(most, _turn_squared(p, edge, roll))
            if cable.flat and index:  # This turn would leave as great an error of its length as its twist does.
                most = max(most, winding_rate(p) / p.length * (roll - h * change[6 * node - 3]) ** 2)
        member = s.members[member].next
    return math.sqrt(most)


@inlined
def pull(p: Row, rate: float) -> tuple[float, float]:
    """Return a segment's tension in the trial, and how that grows with its length. `rate` is one over the substep."""
    stiffness, viscous = p.stiffness[3] / p.length, p.lag[2] * rate
    length = p.span + p.trial_bow + p.trial_wound
    stretch = length + p.misfit - p.length
    return stiffness * (stretch + viscous * (length - p.start_span - p.bow - p.wound)), stiffness * (1 + viscous)


@inlined
def winding_rate(p: Row) -> float:
    """Return the second derivative of the length of a segment's fibres by the twist of its hinge (`trapeze.py`)."""
    return float(p.trapeze / p.length if p.hinge[0] else 0.0)


@kernel
def move_rods(s: Tables, island: Row, change: Table, share: float, solved: bool) -> float:
    """Let the trial follow the velocities, which have changed by `share` of `change`. Return the widest turn.

    Each frame follows its segment by the least rotation, and then rolls. A `solved` change also sets the tension that
    the linear solution implies. The trial's own is no guide, since a steel segment that turns by a hair is stretched.
    """
    most, member, h = 0.0, first_cable(s, island), s.control[0].h
    while member >= 0:
        cable, previous = s.cables[member - len(s.bodies)], (1.0, 0.0, 0.0, 0.0)
        for index in range(0 if cable.wire else cable.points - 1):
            p, node = s.points[cable.first + index], cable.node + index
            moved = scale(sub(velocity_of(change, node + 1), velocity_of(change, node)), h * share)
            half = h * share * change[6 * node + 3] / 2
            if solved:
                tension, slope = pull(p, 1 / h)
                p.trial_tension = tension + slope * dot(p.tangent, moved)
            else:
                most = max(most, _turn_squared(p, moved, 2 * half))
            opening = sub(velocity_of(s.velocity, node + 1), velocity_of(s.velocity, node))
            edge = plus(sub(s.points[cable.first + index + 1].x, p.x), opening, h)
            p.span = norm(edge)
            tangent, z = scale(edge, 1 / p.span), axes_of(p.trial_q)[2]
            swing, roll = cross(z, tangent), half + half**3 / 3 if abs(half) < 0.01 else math.tan(half)
            q = product((1 + dot(z, tangent), swing[0], swing[1], swing[2]), p.trial_q)
            p.tangent, p.trial_q = tangent, unit(product(q, (1.0, 0.0, 0.0, roll)))
            if index:
                p.trial_strain = logarithm(product(inverse(previous), p.trial_q))
                if cable.flat:
                    p.trial_wound = p.wound + winding_rate(p) * (p.trial_strain[2] ** 2 - p.strain[2] ** 2) / 2
            previous = p.trial_q
        member = s.members[member].next
    return math.sqrt(most)


@inlined
def _hinge_moment(p: Row, rate: float) -> Vec3:
    elastic, step = sub(p.trial_strain, p.rest), scale(sub(p.trial_strain, p.strain), rate)
    return (
        p.hinge[0] * (elastic[0] + p.hinge_lag[0] * step[0]),
        p.hinge[1] * (elastic[1] + p.hinge_lag[1] * step[1]),
        p.hinge[2] * (elastic[2] + p.hinge_lag[2] * step[2]),
    )


@inlined
def _gained(control: Row, p: Row, vel: Quat, decay: tuple[float, float]) -> Quat:
    """Return the impulse, besides that of weight and damping, that gives a point this velocity."""
    moving = plus(scale((vel[0], vel[1], vel[2]), 1 + decay[0]), (p.vel[0], p.vel[1], p.vel[2]), decay[0] - 1)
    rolling = p.spin * ((1 + decay[1]) * vel[3] + (decay[1] - 1) * p.vel[3])
    return _with_roll(scale(plus(moving, control.gravity, -control.kick), p.mass), rolling)


@inlined
def _decay(control: Row, cable: Row) -> tuple[float, float]:
    return decay_over(cable.damping[0], control.kick), decay_over(cable.damping[1], control.kick)


@inlined
def _add_product(matrix: Table, at: int, left: Rows, right: Rows) -> None:
    """Add leftᵀ·right to a block."""
    _add4(matrix, at, _plus4(_plus4(_scale4(right[0], left[0][0]), right[1], left[1][0]), right[2], left[2][0]))
    _add4(matrix, at + 6, _plus4(_plus4(_scale4(right[0], left[0][1]), right[1], left[1][1]), right[2], left[2][1]))
    _add4(matrix, at + 12, _plus4(_plus4(_scale4(right[0], left[0][2]), right[1], left[1][2]), right[2], left[2][2]))
    _add4(matrix, at + 18, _plus4(_plus4(_scale4(right[0], left[0][3]), right[1], left[1][3]), right[2], left[2][3]))


@inlined
def _add_between(s: Tables, one: int, two: int, left: Rows, right: Rows) -> None:
    if s.columns[one].rank < s.columns[two].rank:
        _add_product(s.matrix, block_between(s, one, two), left, right)
    else:
        _add_product(s.matrix, block_between(s, two, one), right, left)


@inlined
def _add_stretch(matrix: Table, at: int, tangent: Vec3, along: float, across: float) -> None:
    x, y, z = scale(tangent, along - across)
    _add4(matrix, at, _with_roll(plus((across, 0.0, 0.0), tangent, x), 0.0))
    _add4(matrix, at + 6, _with_roll(plus((0.0, across, 0.0), tangent, y), 0.0))
    _add4(matrix, at + 12, _with_roll(plus((0.0, 0.0, across), tangent, z), 0.0))


@inlined
def _weighted(rows: Rows, weights: Vec3) -> Rows:
    return _scale4(rows[0], weights[0]), _scale4(rows[1], weights[1]), _scale4(rows[2], weights[2])


@inlined
def _summed(rows: Rows, weights: Vec3) -> Quat:
    return _plus4(_plus4(_scale4(rows[0], weights[0]), rows[1], weights[1]), rows[2], weights[2])


@kernel
def assemble(s: Tables, cable: Row) -> None:
    """Set the residual of a cable's points, and add their inertia and the rod's stiffness to the matrix."""
    control, matrix, residual, points = s.control[0], s.matrix, s.residual, s.points
    decay, acting, rate = _decay(control, cable), control.kick * cable.weight, 1 / control.h
    for index in range(cable.points):
        p, node = points[cable.first + index], cable.node + index
        x, y, z, roll = _plus4(
            _scale4(p.known_force, control.kick), _gained(control, p, _load4(s.velocity, 6 * node), decay), -1.0
        )
        store6(residual, 6 * node, (x, y, z, roll, 0.0, 0.0))
        matrix[36 * node] = matrix[36 * node + 7] = matrix[36 * node + 14] = p.mass * (1 + decay[0])
        matrix[36 * node + 21] = p.spin * (1 + decay[1])
    for index in range(cable.points - 1):
        p, n, node = points[cable.first + index], points[cable.first + index + 1], cable.node + index
        if n.hinge[0]:
            _add_hinge(s, p, n, node, acting)
        if p.wrap >= 0 and s.wraps[p.wrap].taut:
            continue
        tension, slope = pull(p, rate)
        _add4(residual, 6 * node, _with_roll(scale(p.tangent, acting * tension), 0.0))
        _add4(residual, 6 * node + 6, _with_roll(scale(p.tangent, -acting * tension), 0.0))
        # Tension resists turning. Compression would help it, but an indefinite matrix cannot be factorised.
        along, across = acting * control.h * slope, acting * control.h * abs(p.trial_tension) / p.span
        ahead = s.columns[node].rank < s.columns[node + 1].rank
        _add_stretch(matrix, 36 * node, p.tangent, along, across)
        _add_stretch(matrix, 36 * node + 36, p.tangent, along, across)
        _add_stretch(matrix, block_between(s, node + 1 - ahead, node + ahead), p.tangent, -along, -across)


@inlined
def hinge_rows(p: Row, n: Row, axis: Vec3, near: float, far: float) -> Rows:
    """Return how the strain about an axis changes with the motion of the hinge's three points."""
    before, after = scale(cross(axis, p.tangent), near), scale(cross(axis, n.tangent), far)
    middle = scale(add(before, after), -1.0)
    return _with_roll(before, -dot(axis, p.tangent)), _with_roll(middle, dot(axis, n.tangent)), _with_roll(after, 0.0)


@inlined
def _add_hinge(s: Tables, p: Row, n: Row, node: int, acting: float) -> None:
    h, axes, near, far = s.control[0].h, axes_of(blend(p.trial_q, n.trial_q, 0.5)), 1 / p.span, 1 / n.span
    x, y, z = (
        hinge_rows(p, n, axes[0], near, far),
        hinge_rows(p, n, axes[1], near, far),
        hinge_rows(p, n, axes[2], near, far),
    )
    first, second, third = (x[0], y[0], z[0]), (x[1], y[1], z[1]), (x[2], y[2], z[2])
    moment = scale(_hinge_moment(n, 1 / h), -acting)
    _add4(s.residual, 6 * node, _summed(first, moment))
    _add4(s.residual, 6 * node + 6, _summed(second, moment))
    _add4(s.residual, 6 * node + 12, _summed(third, moment))
    lag = n.hinge_lag
    slopes = scale((n.hinge[0] * (h + lag[0]), n.hinge[1] * (h + lag[1]), n.hinge[2] * (h + lag[2])), acting)
    stiff_second, stiff_third = _weighted(second, slopes), _weighted(third, slopes)
    _add_product(s.matrix, 36 * node, first, _weighted(first, slopes))
    _add_product(s.matrix, 36 * node + 36, second, stiff_second)
    _add_product(s.matrix, 36 * node + 72, third, stiff_third)
    _add_between(s, node, node + 1, first, stiff_second)
    _add_between(s, node, node + 2, first, stiff_third)
    _add_between(s, node + 1, node + 2, second, stiff_third)


@kernel
def set_momentum_change(s: Tables, cable: Row, side: Table, share: float) -> None:
    """Set a vector's entries for a cable to a share of the momentum that its points gain in the substep.

    The rows' part of that gain must be in the vector already, and `residual` must hold their impulses.
    """
    for index in range(cable.points):
        p, at = s.points[cable.first + index], 6 * (cable.node + index)
        x, y, z, roll = _plus4(_load4(s.velocity, at), p.vel, -1.0)
        gained = _plus4((p.mass * x, p.mass * y, p.mass * z, p.spin * roll), _load4(s.residual, at), -1.0)
        _add4(side, at, _scale4(gained, share))


@inlined
def yielded(rest: Vec3, strain: Vec3, stiffness: Vec3, limits: tuple[float, float]) -> Vec3:
    """Return a hinge's rest angles, moved just so far that its elastic torques of bend and twist are within limits."""
    x, y, z = sub(strain, rest)
    bend, twist = math.sqrt((stiffness[0] * x) ** 2 + (stiffness[1] * y) ** 2), abs(stiffness[2] * z)
    if bend > limits[0]:
        rest = plus(rest, (x, y, 0.0), 1 - limits[0] / bend)
    if twist > limits[1]:
        rest = plus(rest, (0.0, 0.0, z), 1 - limits[1] / twist)
    return rest


@kernel
def finish(s: Tables, cable: Row, member: Row) -> None:
    """Make the trial the state. `residual` must hold the impulses that the rows gave each point."""
    control, fastest, greatest = s.control[0], 0.0, 0.0
    decay, rate, smooth = _decay(control, cable), 1 / control.h, cable.weight != 1
    for index in range(cable.points):
        p, at = s.points[cable.first + index], 6 * (cable.node + index)
        vel = _load4(s.velocity, at)
        acting = _scale4(_plus4(_gained(control, p, vel, decay), _load4(s.residual, at), -1.0), 1 / control.kick)
        p.force_memory = _scale4(_plus4(acting, p.force, -1.0), 1.0 if smooth else 0.0)
        p.earlier_force, p.force = p.force, _scale4(_plus4(acting, p.known_force, -1.0), 1 / cable.weight)
        p.x, p.vel, p.q = plus(p.x, (vel[0], vel[1], vel[2]), control.h), vel, p.trial_q
        p.bow, p.easing, p.lift, p.wrap_shape = p.trial_bow, p.trial_easing, ZERO, -1
        p.clasp.on = p.groove.on = 0
        p.wound = p.trial_wound
        ease_misfit(control, p)
        fastest = max(fastest, vel[0] ** 2 + vel[1] ** 2 + vel[2] ** 2)
        tension = acting_tension(control, cable, p, p.trial_tension)
        p.tension = max(p.tension, tension) if p.tension > 0 else tension
        p.usual_tension += (tension - p.usual_tension) * min(control.h / _USUAL, 0.2)
        greatest = max(greatest, p.usual_tension if p.length and cable.entwined else 0.0)
        p.pull = p.trial_tension, p.pull[0], (tension - p.pull[0]) * smooth
        if 0 < index < cable.points - 1:
            p.moment, p.strain_step, p.strain = _hinge_moment(p, rate), sub(p.trial_strain, p.strain), p.trial_strain
            if cable.flat:
                p.moment = add(p.moment, (0.0, 0.0, p.trial_tension * winding_rate(p) * p.strain[2]))
            if min(p.hinge_yields) < math.inf:
                p.rest = yielded(p.rest, p.strain, p.hinge, p.hinge_yields)
    cable.entwined_tension += (greatest - cable.entwined_tension) * min(control.h / _USUAL, 0.2)
    remember_substep(control, cable)
    member.travel += control.h * math.sqrt(fastest)


@kernel
def begin_sums(s: Tables, cable: Row, member: Row) -> None:
    for index in range(cable.first, cable.first + cable.points):
        p = s.points[index]
        p.tension, p.contact_force, p.hardest, p.slip, p.touched = 0.0, 0.0, 0.0, 0.0, -1
    link, fixing = member.first_neighbour, member.first_fixing
    while link >= 0:
        s.neighbours[link].force, link = ZERO, s.neighbours[link].next
    while fixing >= 0:
        f = s.fixings[fixing]
        f.peak_force = f.slid = f.element.tension = f.element.force = 0.0
        fixing = s.next_fixing[fixing]


@kernel
def end_sums(s: Tables, cable: Row, member: Row) -> None:
    link = member.first_neighbour
    while link >= 0:
        neighbour = s.neighbours[link]
        neighbour.force, link = scale(neighbour.force, 1 / s.control[0].kicks), neighbour.next
    for index in range(cable.first, cable.first + cable.points):
        s.points[index].contact_force /= s.control[0].kicks
    for index in range(cable.first_fixing, cable.first_fixing + cable.fixings):
        s.fixings[index].element.force /= s.control[0].kicks
