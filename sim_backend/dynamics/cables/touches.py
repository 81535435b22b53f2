"""Searching for the contacts of an island's cables, and recording them.

What a segment can reach depends on the motion. So contacts are sought for the trial motion with some slack, and if the
solution strays further than that, they are sought again.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import refit
from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.cables.cable_touches import (
    CLASPS,
    CONTACTS,
    WRAPS,
    may_touch_itself,
    visit_pairs,
)
from sim_backend.dynamics.cables.centre_line import curve_of, has_curve, set_control_points
from sim_backend.dynamics.cables.clasps import share_friction
from sim_backend.dynamics.cables.curves import lean_of
from sim_backend.dynamics.cables.easing import unwrap
from sim_backend.dynamics.cables.grooves import find_grooves
from sim_backend.dynamics.cables.peg_touches import touch_clasp, touch_support
from sim_backend.dynamics.cables.rod import velocity_of
from sim_backend.dynamics.cables.sections import corner_shift, half_sides, stray_of
from sim_backend.dynamics.cables.shape_touches import touch_shape
from sim_backend.dynamics.cables.touch_keys import is_nearest, is_on_curve
from sim_backend.dynamics.cables.touch_rows import keep_touches
from sim_backend.dynamics.cables.wrap_search import find_clasp_wraps
from sim_backend.dynamics.cables.wraps import open_wrap
from sim_backend.dynamics.members import first_cable
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    angular,
    dot,
    highest,
    linear,
    load6,
    lowest,
    magnitudes,
    norm,
    plus,
    plus6,
    scale,
    sub,
)

_CURVED = 0.005
"""A segment counts as curved if it leans from its chord by more than this, in radians."""


@kernel
def _plan(s: Tables, cable: Row, widening: float) -> None:
    """Take the trial as the planned motion, and fit the cable's tree of boxes round that."""
    control = s.control[0]
    fall, cable.least_slack = norm(control.gravity) * control.h**2, math.inf
    for index in range(cable.points):
        p = s.points[cable.first + index]
        p.planned = scale(velocity_of(s.velocity, cable.node + index), control.h)
        p.planned_q = p.trial_q
        p.slack = widening * (max(0.4 * p.radius, 1.5 * fall) + 0.05 * norm(p.planned))
        cable.least_slack, p.still_sunk = min(cable.least_slack, p.slack), 0
    set_control_points(s, cable)
    for index in range(cable.points - 1):
        p, n = s.points[cable.first + index], s.points[cable.first + index + 1]
        box, room = s.segment_boxes[cable.first_box + cable.leaves + index], p.radius + max(p.slack, n.slack)
        room += norm(p.lift)  # A bowed segment stands off its chord.
        extent = room, room, room
        if not p.round:
            (wide, high), p.stray = half_sides(p), stray_of(p, n)
            extent = add(add(add(extent, magnitudes(wide)), magnitudes(high)), (p.stray, p.stray, p.stray))
        box.low = sub(lowest(add(p.x, lowest(p.planned, ZERO)), add(n.x, lowest(n.planned, ZERO))), extent)
        box.high = add(highest(add(p.x, highest(p.planned, ZERO)), add(n.x, highest(n.planned, ZERO))), extent)
    for leaf in range(cable.points - 1, cable.leaves if cable.wire else 0):
        box = s.segment_boxes[cable.first_box + cable.leaves + leaf]
        box.low, box.high = (math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf)
    refit(s.segment_boxes, cable.first_box, cable.leaves)


@inlined
def _clear_counts(s: Tables, island: Row, final: bool) -> None:
    member = first_cable(s, island)
    while member >= 0:
        cable = s.cables[member - len(s.bodies)]
        cable.entwined = cable.entwined and not final
        for index in range(cable.first, cable.first + cable.points):
            p = s.points[index]
            if final:
                p.touches, p.entwined, p.sunk = 0, 0, p.sunk and p.still_sunk
            else:
                p.trial_touches = 0
        member = s.members[member].next


@kernel
def find_touches(s: Tables, island: Row, searches: int) -> None:
    """Replace the rows of the cables' contacts with those for the trial motion. Each further search has more slack."""
    control, first = s.control[0], first_cable(s, island)
    if searches > 1:
        _clear_counts(s, island, False)
        keep_touches(s, s.trial_touches, False)
    for index in range(control.wraps):
        unwrap(control, s.points[s.wraps[index].segment])
    control.rows, control.touches, control.wraps, control.searches, member = control.first_touch, 0, 0, searches, first
    for node in range(control.body_nodes):
        s.nodes[node].planned = load6(s.velocity, 6 * node)
    while member >= 0:
        number, link = member - len(s.bodies), s.members[member].first_neighbour
        cable = s.cables[number]
        cable.curled = not s.apart[number * len(s.members) + member] and may_touch_itself(s, cable)
        cable.least_slack = math.inf
        if cable.curled or link >= 0 or s.members[first].next >= 0:
            _plan(s, cable, min(0.5 + searches / 2, 3.0))
        if link >= 0 and not cable.wire:
            find_grooves(s, cable, s.members[member])
        while link >= 0:
            if s.neighbours[link].other >= 0:
                touch_shape(s, cable, s.neighbours[link].other)
            link = s.neighbours[link].next
        member = s.members[member].next
    _visit_cables(s, first, CLASPS)
    for index in range(2 * control.clasps):
        find_clasp_wraps(s, index // 2, index % 2)
    _visit_cables(s, first, WRAPS)
    _visit_cables(s, first, CONTACTS)
    for index in range(control.wraps):
        open_wrap(s, s.wraps[index])
        if s.wraps[index].support < 0 and s.wraps[index].clasp < 0:
            touch_support(s, s.wraps[index])
    for index in range(2 * control.clasps):
        touch_clasp(s, index // 2, index % 2)
    if control.clasps and not control.status:
        share_friction(s)


@kernel
def _visit_cables(s: Tables, member: int, stage: int) -> None:
    """Take one stage of the search for each pair of neighbouring cables, from an island's first cable on."""
    while member >= 0:
        cable, link = s.cables[member - len(s.bodies)], s.members[member].first_neighbour
        while link >= 0:
            if s.neighbours[link].other < 0:
                visit_pairs(s, s.cables[-1 - s.neighbours[link].other], cable, stage)
            link = s.neighbours[link].next
        if cable.curled:
            visit_pairs(s, cable, cable, stage)
        member = s.members[member].next


@kernel
def outran_touches(s: Tables, island: Row) -> bool:
    """Whether the trial has strayed from the motion for which contacts were sought."""
    control, member, least = s.control[0], first_cable(s, island), math.inf
    while member >= 0:
        cable = s.cables[member - len(s.bodies)]
        for index in range(cable.points if cable.least_slack < math.inf else 0):
            p = s.points[cable.first + index]
            away = plus(p.planned, velocity_of(s.velocity, cable.node + index), -control.h)
            if dot(away, away) > p.slack**2:
                return True
            if p.length and not p.round and corner_shift(p, p.planned_q, p.trial_q) > p.slack:
                return True
        least, member = min(least, cable.least_slack), s.members[member].next
    for node in range(control.body_nodes):
        body, change = s.bodies[s.nodes[node].body], plus6(load6(s.velocity, 6 * node), s.nodes[node].planned, -1.0)
        if body.shapes and control.h * (norm(linear(change)) + body.radius * norm(angular(change))) > least:
            return True
    return False


@inlined
def _add_to_shape(s: Tables, touch: Row) -> None:
    link = s.members[len(s.bodies) + s.points[touch.segment].cable].first_neighbour
    while s.neighbours[link].other != touch.other:
        link = s.neighbours[link].next
    neighbour = s.neighbours[link]
    neighbour.force = plus(neighbour.force, plus(touch.friction, touch.normal, touch.load), -s.control[0].kick)


@kernel
def record_touches(s: Tables, island: Row) -> None:
    """Keep the contacts that bore load for the next substep, and add them to their segments' sums."""
    control = s.control[0]
    _clear_counts(s, island, True)
    keep_touches(s, s.touches, True)
    for index in range(control.touches):
        touch = s.found_touches[index]
        if touch.load > 0 and touch.other >= 0:
            _add_to_shape(s, touch)
        for side in range(0 if not touch.load > 0 else 1 if touch.other >= 0 else 2):
            mine, theirs = (-1 - touch.other, touch.segment) if side else (touch.segment, -1 - touch.other)
            p = s.points[mine]
            if not (side and touch.clasp >= 0):  # Each side of a clasp has contacts of its own.
                p.contact_force += touch.load * control.kick
            p.substep_slip = max(p.substep_slip, touch.slip)
            if is_nearest(touch.other, touch.key) and not p.entwined and has_curve(s, p):
                p.entwined = lean_of(curve_of(s, mine)) > _CURVED
            s.cables[p.cable].entwined |= p.entwined or is_on_curve(touch.other, touch.key)
            if touch.load > p.hardest:
                p.hardest, p.touched = (
                    touch.load,
                    touch.body if touch.other >= 0 else len(s.bodies) + s.points[theirs].cable,
                )
    for index in range(2 * control.touches):
        touch = s.found_touches[index // 2]
        p = s.points[-1 - touch.other if index % 2 and touch.other < 0 else touch.segment]
        p.slip, p.substep_slip = p.slip + p.substep_slip, 0.0


@kernel
def sum_on_bodies(s: Tables) -> None:
    """Set how hard cables press on each body."""
    for index in range(len(s.bodies)):
        s.bodies[index].pressed, s.bodies[index].cable_force = 0.0, ZERO
    for point in range(len(s.points)):
        for index in range(TOUCHES * point, TOUCHES * point + s.points[point].touches):
            touch = s.touches[index]
            if touch.other >= 0:
                s.bodies[touch.body].pressed += touch.load
    for member in range(len(s.bodies), len(s.members)):
        link = s.members[member].first_neighbour
        while link >= 0:
            neighbour, link = s.neighbours[link], s.neighbours[link].next
            if neighbour.other >= 0:
                body = s.bodies[s.shapes[neighbour.other].body]
                body.cable_force = add(body.cable_force, neighbour.force)
