"""A cable's contact is a one-sided spring, as stiff as the cable is across, with Coulomb friction.

    normal:    f = max(0, −k·(gap + h·u))
    friction:  f_t = (the last f_t) − k·h·u_t,  shortened to μ·f

A shallow dent gives back nothing to a quick parting, so only a hard blow makes a cable bounce. Friction is a spring
that remembers its stretch, so it does not creep.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.cables.centre_line import is_arched
from sim_backend.dynamics.cables.easing import easy_step
from sim_backend.dynamics.cables.touch_keys import find_known, is_on_curve, is_on_peg
from sim_backend.dynamics.constraints.contacts import SLIDING, combined_friction
from sim_backend.dynamics.constraints.laws import set_duals, unlimited_pair
from sim_backend.dynamics.constraints.rows import make_friction, open_row
from sim_backend.dynamics.records import AT_HIGH, NEEDS_ROWS, WITHIN
from sim_backend.model.pose import Mat3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import components, plus, scale

_GENTLE = 0.1
"""A contact is gentle if the blow of a point at its closing speed is less than this share of the cable's tension."""
_EASING = 0.2
"""A step removes this share of an overlap that no force accounts for, such as one at the start."""
_SUNK = 0.25
"""A cable that is laid with a deeper overlap than this, in radii, is pushed out by a soft spring."""
_FLATTENED = 0.8
"""A cable that is pressed in by this share of its half thickness has been crushed."""
_AIMLESS_SLIP = 5e-6
"""A slip of less than this, in metres a step, is too slight for its direction to matter."""
_TAUT = 30.0
"""A force equal to a cable's tension presses it in by no more than its radius over this."""
DENT = 0.1
"""A cable hardens once something fixed, or a cable, has pressed it in by this share of its radius.

A contact that stands by for its neighbours follows them into a dent as far as that.
"""
_PINCHED, _PINCHED_DENT = 20.0, 0.008
"""An entwined cable's curve is the first times as stiff on a shape, and hardens on a cable from the second on.

The second is a share of its radius, or of its segment if that is shorter. One contact bears a pinch, then two, then
one. If the cable gave way there, its tension would ripple with that.
"""
_PARTING, _PARTED = 0.02, 0.1
"""A contact starts to let go when it opens at the first speed, in m/s, and has let go when faster by the second."""


@inlined
def _stiffness(p: Row, tension: float, least: float) -> float:
    return float(min(p.contact_stiffness, max(p.squash, _TAUT * max(abs(tension), least) / p.radius)))


@inlined
def _entwined_tension(s: Tables, p: Row, other: int) -> float:
    """Return the greater `entwined_tension` of a segment's cable and of any that it touches."""
    second = s.points[-1 - other].cable if other < 0 else p.cable
    return float(max(s.cables[p.cable].entwined_tension, s.cables[second].entwined_tension))


@inlined
def _two_slopes(s: Tables, segment: int, other: int, key: int) -> tuple[float, float]:
    """Return a contact's stiffness at first, and once the cable is dented. Between driven links it must not harden."""
    p = s.points[segment]
    least = _entwined_tension(s, p, other)  # Layers on a drum that softened as they slackened would slacken further.
    least = _PINCHED * max(least, p.usual_tension) if is_on_curve(other, key) else least
    if other >= 0 and not s.bodies[s.shapes[other].body].fixed:
        return _stiffness(p, p.pull[0], least), _stiffness(p, p.pull[0], least)
    o = s.points[-1 - other if other < 0 else segment]
    # A peg stands for one segment after another, whose tensions differ, and its stiffness must not jump with those.
    theirs = p.usual_tension if is_on_peg(key) else o.usual_tension
    soft = min(_stiffness(p, p.usual_tension, least), _stiffness(o, theirs, least))
    return soft, min(p.contact_stiffness, o.contact_stiffness)


@inlined
def _dent(s: Tables, p: Row, other: int, key: int) -> float:
    """Return the depth at which a contact hardens. Between curves that is less, the longer they have been entwined."""
    dent = DENT * p.radius
    if other >= 0 or is_on_peg(key) or not (is_arched(s, p) and is_arched(s, s.points[-1 - other])):
        return float(dent)
    lasted = _entwined_tension(s, p, other) / max(p.usual_tension, s.points[-1 - other].usual_tension, 1e-12)
    return float(dent + (_PINCHED_DENT * min(p.radius, p.length) - dent) * min(1.2 * lasted, 1.0))


@inlined
def _friction(s: Tables, number: int, other: int, which: int) -> float:
    """Return a cable's static (0) or dynamic (1) coefficient on a shape or a segment. Its own priority is 0."""
    cable = s.cables[number]
    if other < 0:
        second = s.cables[s.points[-1 - other].cable]
        rule = max(second.friction_rule, cable.friction_rule)
        return combined_friction(rule, cable.friction[which], second.friction[which])
    shape = s.shapes[other]
    if s.bodies[shape.body].holding == number or (shape.priority > 0 and shape.condim == 1):
        return 0.0  # A gripper's own rows hold a cable that it has grasped.
    if shape.priority:
        return float(shape.friction[which] if shape.priority > 0 else cable.friction[which])
    return combined_friction(
        max(shape.friction_rule, cable.friction_rule), cable.friction[which], shape.friction[which]
    )


@kernel
def open_touch(s: Tables, segment: int, other: int, key: int, axes: Mat3, gap: float) -> Row:
    """Return a new contact with its three rows, which start from the forces that it last bore.

    They measure nothing yet. The first of the `axes` is the normal.
    """
    control, p = s.control[0], s.points[segment]
    cable, normal = s.cables[p.cable], axes[0]
    if control.rows + 3 > len(s.rows):
        control.status, control.rows, control.touches = NEEDS_ROWS, control.first_touch, 0
    touch, control.touches = s.found_touches[control.touches], control.touches + 1
    touch.segment, touch.other, touch.key = segment, other, key
    touch.normal, touch.row, touch.body, touch.clasp, touch.gentle = normal, control.rows, -1, -1, 0
    known = s.trial_touches if control.searches > 1 else s.touches
    load, earlier, elastic, held, slipping, parting = 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), 0, 0
    index = find_known(s, known, segment, other, key)
    if index >= 0:
        load, held, slipping = known[index].load, components(axes, known[index].friction), known[index].slipping
        earlier, elastic, parting = known[index].earlier_load, known[index].elastic, known[index].parting
    (stiffness, hardest), dent, depth = _two_slopes(s, segment, other, key), _dent(s, p, other, key), -gap
    if depth > dent:
        gap, stiffness = gap + dent * (1 - stiffness / hardest), hardest
    touch.earlier_load = earlier if control.searches > 1 else load
    mu = _friction(s, p.cable, other, 1 if slipping > 1 else 0)
    if p.sunk and depth - elastic / stiffness > _SUNK * p.radius:
        # It may have been laid where it cannot get out, as between two links. A hard contact would tear those apart.
        # This one just outweighs the cable's inertia, its tension, and its bending over a few diameters.
        bending = 3 * max(p.stiffness[0], p.stiffness[1]) / (10 * p.radius) ** 3
        stiffness = min(stiffness, 10 * (p.mass / easy_step(control) ** 2 + abs(p.pull[0]) / p.radius) + bending)
        p.still_sunk, mu, hardest, gap = 1, 0.0, stiffness, -depth
    unexplained = max(0.0, -gap - elastic / stiffness)
    pressed = depth - unexplained if other < 0 else depth  # Two chords overlap where their cables have left a clasp.
    if load > 0 and pressed > _FLATTENED * p.radius and not (p.sunk or cable.wire):
        control.squashed, control.squashed_by = segment, other
    eased = min(unexplained, _EASING * min(unexplained, p.radius) + 0.002 * p.radius) * control.h / easy_step(control)
    for k in range(3):
        row = open_row(s, control.kick * control.h * stiffness, 0.0)
        row.direction, row.base = axes[k], control.kick * held[k] if k else 0.0
        row.faint = control.kick * (0.1 * p.mass + 5e-4 * abs(p.pull[0]) + (0.007 * mu * load if k else 0.0))
        row.play = (_AIMLESS_SLIP if k else 2e-4 * p.radius) / easy_step(control)
    row, first, second = s.rows[touch.row], s.rows[touch.row + 1], s.rows[touch.row + 2]
    row.low, row.offset = 0.0, (gap + unexplained - eased) / control.h
    # A deep dent springs back, or shaking would work it deeper.
    if parting and depth < DENT * p.radius / 2 and not cable.wire:
        row.fastest, row.wall = _PARTING, control.kick * elastic / _PARTED
    elif hardest > stiffness:
        row.slowest, row.wall = (depth - dent) / control.h, control.kick * control.h * (hardest - stiffness)
    make_friction(first, second, touch.row, 1, mu)
    first.high = mu * load * control.kick
    set_duals(first, second, first.base, second.base)
    if load > 0:
        row.piece, first.piece = WITHIN, first.piece if slipping else WITHIN
    return touch


@inlined
def judge_blow(s: Tables, touch: Row, opening: float, tension: float) -> None:
    """Set whether a contact on a curve, which is planned to open at this speed, is too gentle to be an impact."""
    control, p = s.control[0], s.points[touch.segment]
    blow = -opening * math.sqrt(p.mass * s.rows[touch.row].penalty / (control.kick * control.h))
    touch.gentle = blow < _GENTLE * max(tension, _entwined_tension(s, p, touch.other))


@kernel
def keep_touches(s: Tables, kept: Table, final: bool) -> None:
    """Store the contacts that bear load under their segments, whose counts must have been cleared."""
    control = s.control[0]
    for index in range(control.touches):
        touch = s.found_touches[index]
        normal, first, second = s.rows[touch.row], s.rows[touch.row + 1], s.rows[touch.row + 2]
        p = s.points[touch.segment]
        touch.load, count = normal.impulse / control.kick, p.touches if final else p.trial_touches
        if not touch.load > 0:
            continue
        opening = normal.rate + normal.curve
        touch.elastic = touch.load + normal.wall * max(opening - normal.fastest, 0.0) / control.kick
        touch.parting = opening > _PARTING
        touch.friction = scale(
            plus(scale(first.direction, first.impulse), second.direction, second.impulse), 1 / control.kick
        )
        x, y = unlimited_pair(first, second, 0.0)
        speed = math.sqrt((x - first.impulse) ** 2 + (y - second.impulse) ** 2) / first.penalty
        touch.slipping = 0 if first.piece != AT_HIGH else 2 if speed > SLIDING else 1
        touch.slip = control.h * speed if touch.slipping else 0.0
        if count < TOUCHES:
            kept[TOUCHES * touch.segment + count] = touch
            p.touches, p.trial_touches = p.touches + final, p.trial_touches + (not final)
