"""A segment that is bent round something is as long as the taut way round it, and pulls along that way.

Straight segments would cut the bend by more or by less as they went round, so a running rope would catch and shake like
a chain on a sprocket. Wherever the points are, the taut ways (`taut_way.py`) add up to that of the whole rope. A way's
excess over its chord is the segment's `bow`. The segment's tension resists that, and so does the cable's stiffness.

A wrap has four rows. The first three are a contact, whose normal row only states the load, for friction to follow. The
fourth gives the support its share of the rod's force, by the same scheme in time as the points get theirs.
"""

from __future__ import annotations

import math

from sim_backend.collision.segments import share_abreast
from sim_backend.dynamics.cables import rod
from sim_backend.dynamics.cables.easing import ease_bow
from sim_backend.dynamics.cables.grooves import copy_groove
from sim_backend.dynamics.cables.segment_rows import add_place
from sim_backend.dynamics.cables.supports import add_support, missed_by_lever, support_frame, support_spin
from sim_backend.dynamics.cables.taut_way import trace
from sim_backend.dynamics.cables.touch_rows import open_touch
from sim_backend.dynamics.constraints.rows import add_node, measure, open_row, spread
from sim_backend.dynamics.records import WITHIN
from sim_backend.dynamics.sparse.factor import add_row
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    Vec6,
    accumulate6,
    across,
    angular,
    axes_of,
    between,
    clip,
    cross,
    dot,
    linear,
    negated,
    norm,
    normalised,
    plus,
    plus6,
    rotated,
    scale,
    scale6,
    stacked,
    sub,
)

_KEY = -2
"""This tells a wrap's contact from the others of its segment and shape."""
_PATIENCE = 5
"""After this many iterations, Newton's method is taken to be going to and fro on the legs."""
_SHALLOW = 0.3
"""A chord that cuts deeper than this, in radii of the cable, is lifted before a shape is looked for."""
_CENTRING = 5.0
"""A sideways force equal to its load moves a cable in a groove by its radius over this."""
_SHORTEST_LEG = 0.05
"""In the matrix, no leg is shorter than this share of the radius. One of no length would be infinitely stiff."""


@inlined
def _kept_support(wrap: Row) -> int:
    """Return the support as a point's `wrap_shape` names it."""
    return int(wrap.support if wrap.support >= 0 else wrap.support - 1)


@inlined
def _goes_on(s: Tables, wrap: Row, kept: int) -> bool:
    """Whether the wrenches on the support of the last substep hold for this one too."""
    if wrap.support >= 0:
        return bool(kept >= 0 and s.shapes[kept].body == s.shapes[wrap.support].body)
    return bool(kept == _kept_support(wrap) or (wrap.clasp >= 0 and kept < -1))


@kernel
def open_wrap(s: Tables, wrap: Row) -> None:
    """Add the rows of a wrap whose pegs have been found, and let it follow the trial."""
    control, p = s.control[0], s.points[wrap.segment]
    cable = s.cables[p.cable]
    wrap.unexplained = ease_bow(control, p, trace(s, wrap, False) - p.bow)
    if cable.weight == 1:  # Friction acts at the moment at which the rod's force does.
        trace(s, wrap, True)
    normal = normalised(cross(wrap.chord, wrap.axis))
    axes = normal, wrap.chord, cross(normal, wrap.chord)
    touch = open_touch(s, wrap.segment, wrap.support, _KEY, axes, 0.0)
    touch.share, touch.body, touch.gap = 0.5, s.shapes[wrap.support].body if wrap.support >= 0 else -1, 0.0
    touch.clasp, wrap.shortest = wrap.clasp, (math.inf, math.inf)
    wrap.touch, wrap.friction = control.touches - 1, s.rows[touch.row + 1].friction
    load, push = s.rows[touch.row], open_row(s, 0.0, 0.0)
    load.penalty, load.wall, load.piece, load.mass = 0.0, 0.0, WITHIN, p.mass
    push.base, push.piece, push.mass = control.kick, WITHIN, p.mass
    _measure_slip(s, wrap, touch)
    if p.trapeze and p.hinge[0]:  # Its twist couples the point before it to the support (`trapeze.py`).
        add_node(s.rows[touch.row + 1], rod.node_of(s, wrap.segment - 1), stacked(ZERO, ZERO), p.mass)
        add_node(s.rows[touch.row + 2], rod.node_of(s, wrap.segment - 1), stacked(ZERO, ZERO), p.mass)
    last, earlier, memory = rod.known_weights(control, cable)
    known = plus6(plus6(scale6(p.wrenches[0], last), p.wrenches[1], earlier), p.wrenches[2], memory)
    continued = 1.0 if _goes_on(s, wrap, p.wrap_shape) else 0.0
    wrap.known, wrap.last = scale6(known, continued), scale6(p.wrenches[0], continued)
    p.trial_bow = trace(s, wrap, True) - wrap.unexplained
    _set_loads(s, wrap, p.trial_tension)
    # The scheme's guess of the tension would feed its own fastest swing back through friction. What last acted cannot.
    pressing = max(rod.last_acting_tension(p) + wrap.stiffening, 0.0) * norm(sub(wrap.tangents[0], wrap.tangents[1]))
    s.rows[touch.row + 1].high = s.rows[touch.row + 1].friction * control.kick * wrap.groove.wedging * pressing
    if wrap.groove.centred and wrap.taut:
        _centre(s, wrap)


@kernel
def _centre(s: Tables, wrap: Row) -> None:
    """Add a row that holds a segment in the middle of its groove, as the walls would."""
    control, p = s.control[0], s.points[wrap.segment]
    share = clip(share_abreast(wrap.levers[0], wrap.levers[1], wrap.centres[0], wrap.axis), 0.0, 1.0)
    origin, rot = support_frame(s, wrap, False)
    lever, axis = sub(between(p.x, s.points[wrap.segment + 1].x, share), origin), rotated(rot, wrap.direction)
    load = max(p.usual_tension + wrap.stiffening, 0.0) * norm(sub(wrap.tangents[0], wrap.tangents[1]))
    aside = dot(sub(lever, rotated(rot, wrap.pegs[0])), axis)
    row = open_row(s, control.kick * control.h * _CENTRING * load / p.radius, aside / control.h)
    row.piece, row.play = WITHIN, 2e-4 * p.radius / control.step
    add_place(s, row, wrap.segment, share, axis, ZERO)
    add_support(s, row, wrap, negated(axis), cross(axis, lever))


@kernel
def _measure_slip(s: Tables, wrap: Row, touch: Row) -> None:
    """Let the two rows of friction measure the mean slip of the segment's points, each along its own leg."""
    h, p, origin = s.control[0].h, s.points[wrap.segment], support_frame(s, wrap, False)[0]
    spin, roll_axis = support_spin(s, wrap), axes_of(p.q)[2]
    rim = scale(cross(roll_axis, touch.normal), -p.radius)
    for end in range(2):
        missed = missed_by_lever(spin, wrap.levers[end], sub(s.points[wrap.segment + end].x, origin), h)
        for k in range(1, 3):
            row = s.rows[touch.row + k]
            direction = scale(wrap.tangents[end] if k == 1 else row.direction, 0.5)
            add_place(s, row, wrap.segment, float(end), direction, rim)
            about = plus(cross(direction, wrap.levers[end]), roll_axis, -dot(rim, direction))
            add_support(s, row, wrap, negated(direction), about)
            row.curve += dot(missed, direction)


@inlined
def _wrench(wrap: Row) -> Vec6:
    """Return the force and the torque on the support for each newton that resists the taut way's excess."""
    first, last = wrap.tangents[0], wrap.tangents[1]
    return stacked(sub(last, first), sub(cross(wrap.levers[1], last), cross(wrap.levers[0], first)))


@kernel
def _set_loads(s: Tables, wrap: Row, tension: float) -> None:
    """Set the normal load and the push on the support, for a tension at the end of the substep."""
    control, touch, p = s.control[0], s.found_touches[wrap.touch], s.points[wrap.segment]
    if control.status:
        return
    cable, load, friction, push = s.cables[p.cable], s.rows[touch.row], s.rows[touch.row + 1], s.rows[touch.row + 3]
    kink, pulling = sub(wrap.tangents[0], wrap.tangents[1]), rod.acting_tension(control, cable, p, tension)
    sine = min(norm(kink) / 2, 1.0)
    load.base = load.impulse = control.kick * max(pulling + wrap.stiffening, 0.0) * 2 * sine * wrap.groove.wedging
    if sine > 1e-9:
        # The segment's tension is the mean of those before and after it, which then keep to the capstan equation.
        touch.normal = normalised(kink)
        friction.friction = math.tanh(wrap.friction * wrap.groove.wedging * math.asin(sine)) / (
            sine * wrap.groove.wedging
        )
    wrap.wrench, push.count, push.imposed = scale6(_wrench(wrap), tension + wrap.stiffening), 0, 0.0
    acting = plus6(wrap.known, wrap.wrench, cable.weight)
    add_support(s, push, wrap, linear(acting), angular(acting))


@inlined
def _measuring(s: Tables, wrap: Row, first: Vec3, last: Vec3, on_support: Vec6) -> Row:
    """Return the spare row, set to measure the segment's two points along two directions, and the support."""
    row, node = s.spare_rows[0], rod.node_of(s, wrap.segment)
    row.count = 0
    add_node(row, node, stacked(first, ZERO), 0.0)
    add_node(row, node + 1, stacked(last, ZERO), 0.0)
    add_support(s, row, wrap, linear(on_support), angular(on_support))
    return row


@inlined
def lengthening(s: Tables, wrap: Row) -> Row:
    """Return the spare row, set to measure how fast the taut way grows."""
    return _measuring(s, wrap, negated(wrap.tangents[0]), wrap.tangents[1], scale6(_wrench(wrap), -1.0))


@inlined
def _stiffen(s: Tables, row: Row, slope: float) -> None:
    add_row(s, row, slope, row, 0.0)


@kernel
def _stiffen_legs(s: Tables, wrap: Row, resistance: float, iterations: int) -> None:
    """A leg resists turning. A short one does so as a square root, which Newton's method overshoots.

    So if the iterations drag on, each leg counts as the shortest that it has been, and as ever stiffer.
    """
    restless = iterations > _PATIENCE
    resistance *= 1 + max(iterations - _PATIENCE, 0) / 2
    wrap.shortest = min(wrap.shortest[0], wrap.legs[0]), min(wrap.shortest[1], wrap.legs[1])
    for end in range(2 if wrap.taut or restless else 0):
        leg, normal = wrap.shortest[end] if restless else wrap.legs[end], wrap.normals[end]
        leg = max(leg, _SHORTEST_LEG * wrap.radius) if leg or restless else wrap.span / 2
        on_support = stacked(negated(normal), cross(normal, wrap.centres[end]))
        _stiffen(s, _measuring(s, wrap, ZERO if end else normal, normal if end else ZERO, on_support), resistance / leg)


@kernel
def assemble(s: Tables, iterations: int) -> None:
    """Add the pull of the taut wraps to the residual, and their stiffness to the matrix."""
    control = s.control[0]
    for index in range(control.wraps):
        wrap = s.wraps[index]
        p, node = s.points[wrap.segment], rod.node_of(s, wrap.segment)
        (tension, slope), acting = rod.pull(p, 1 / control.h), control.kick * s.cables[p.cable].weight
        turning, bowing = acting * control.h * abs(p.trial_tension), acting * control.h * wrap.stiffening
        _stiffen_legs(s, wrap, turning + bowing, iterations)
        if not wrap.taut:
            continue
        for end in range(2):
            force = plus(scale(wrap.tangents[end], tension), sub(wrap.tangents[end], wrap.chord), wrap.stiffening)
            accumulate6(s.residual, 6 * (node + end), stacked(force, ZERO), -acting if end else acting)
        # The support's row holds the tension that the last solution implied.
        spread(_measuring(s, wrap, ZERO, ZERO, _wrench(wrap)), s.residual, acting * (tension - p.trial_tension))
        _stiffen(s, lengthening(s, wrap), acting * control.h * slope)
        sideways = normalised(across(wrap.axis, wrap.chord))
        outward = cross(wrap.chord, sideways)
        _stiffen(s, _measuring(s, wrap, negated(sideways), sideways, stacked(ZERO, ZERO)), turning / wrap.span)
        if min(wrap.legs) > 0:
            _stiffen(s, _measuring(s, wrap, negated(outward), outward, stacked(ZERO, ZERO)), -bowing / wrap.span)


@kernel
def imply_tensions(s: Tables, share: float) -> None:
    """Set the tensions that a share of the Newton step implies. Call this before the rods move."""
    h = s.control[0].h
    for index in range(s.control[0].wraps):
        wrap = s.wraps[index]
        tension, slope = rod.pull(s.points[wrap.segment], 1 / h)
        change = h * share * measure(lengthening(s, wrap), s.direction)
        wrap.tension, wrap.length = tension + slope * change, wrap.length + change


@kernel
def follow(s: Tables) -> float:
    """Let the wraps follow the trial. Return the turn of a segment that would leave as great an error of its length."""
    worst = 0.0
    for index in range(s.control[0].wraps):
        wrap = s.wraps[index]
        p, expected = s.points[wrap.segment], wrap.length
        p.trial_bow, p.trial_tension = trace(s, wrap, True) - wrap.unexplained, wrap.tension
        worst = max(worst, 2 * abs(wrap.length - expected) / p.length)
        _set_loads(s, wrap, wrap.tension)
    return math.sqrt(worst)


@kernel
def record_wraps(s: Tables) -> None:
    """Keep each wrap's force on its support, as the rod does for its points. Call this once the rods have moved."""
    for index in range(s.control[0].wraps):
        wrap = s.wraps[index]
        p = s.points[wrap.segment]
        weight = s.cables[p.cable].weight
        correction = scale6(plus6(plus6(wrap.known, wrap.wrench, weight), wrap.last, -1.0), 1.0 if weight != 1 else 0.0)
        p.wrap_shape, p.wrenches[0], p.wrenches[1], p.wrenches[2] = (
            _kept_support(wrap),
            wrap.wrench,
            wrap.last,
            correction,
        )
        if wrap.groove.on and wrap.taut:
            copy_groove(wrap.groove, p.groove)
        square = 1 - dot(wrap.tangents[0], wrap.axis) ** 2  # A helix is less curved than the circle beneath it.
        p.seat = wrap.seat[0] * square, wrap.seat[1] * square, wrap.seat[2]
        outward = normalised(cross(wrap.chord, wrap.axis))
        depth, rot = -math.inf, support_frame(s, wrap, False)[1]
        for peg in range(wrap.count):
            depth = max(depth, wrap.radius + dot(sub(rotated(rot, wrap.pegs[peg]), wrap.levers[0]), outward))
        p.lift = scale(outward, max(depth - _SHALLOW * p.radius, 0.0) if wrap.taut else 0.0)
