"""RRT-Connect (Kuffner and LaValle, 2000) with balanced trees and dynamic domains, and shortening by shortcuts."""

from __future__ import annotations

import math

from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Table, Tables
from sim_backend.planning import records
from sim_backend.planning.proximity import distance, free_share, interpolate, is_free, place_frames
from sim_backend.planning.records import (
    CHECK_EDGE,
    FROM,
    GOAL,
    HERE,
    MEASURE,
    PATH_ROWS,
    SEARCH,
    SHORTEN,
    START,
    TO,
    TREE_ROWS,
)

LAYOUT = records.LAYOUT
_STRIDE = 1.0
"""A tree grows towards a sample by at most this, in the weighted norm of joint space."""
_LEAST_STRIDE = 0.05
_DOMAIN = 4.0
"""After an edge from a state is blocked, only samples this near to it are tried (Yershova et al., 2005)."""
_LEAST_GAIN = 0.01
"""A shortcut must save this share of the path's length."""
_LEAST_PULL = 0.01


def run(s: Tables, command: int) -> int:
    if command == MEASURE:
        place_frames(s, HERE)
        for index in range(len(s.pairs)):
            pair = s.pairs[index]
            pair.distance = distance(s, pair, 1.2 * pair.margin, True)
        return 0
    if command == CHECK_EDGE:
        return int(_edge_is_free(s))
    if command == SEARCH:
        return _search(s)
    if command == SHORTEN:
        _shorten(s)
    else:
        _tighten(s)
    return 0


@kernel
def _uniform(s: Tables) -> float:
    """Return the next number from 0 to 1 of Knuth's linear congruential generator."""
    s.control[0].random = s.control[0].random * 6364136223846793005 + 1442695040888963407
    return float(((s.control[0].random >> 24) & 0xFFFFFFFFFF) / 2.0**40)


@inlined
def _copy(s: Tables, source: Table, row: int, target: Table, place: int) -> None:
    count = len(s.variables)
    for v in range(count):
        target[place * count + v] = source[row * count + v]


@inlined
def _square(s: Tables, one: Table, row: int, other: Table, place: int) -> float:
    count, total = len(s.variables), 0.0
    for v in range(count):
        total += ((one[row * count + v] - other[place * count + v]) * s.variables[v].weight) ** 2
    return total


@kernel
def _edge_is_free(s: Tables) -> bool:
    """A few states are tried first, since most edges that are blocked are so for much of their length."""
    for share in (0.5, 0.25, 0.75):
        interpolate(s, share, HERE)
        if not is_free(s, HERE):
            return False
    return free_share(s) >= 1


@kernel
def _add(s: Tables, tree: int, row: int, parent: int) -> int:
    control = s.control[0]
    index: int = TREE_ROWS + control.from_goal if tree else control.from_start
    control.from_start += 1 - tree
    control.from_goal += tree
    _copy(s, s.work, row, s.states, index)
    s.branches[index].parent, s.branches[index].domain = parent, math.inf
    return index


@kernel
def _nearest(s: Tables, tree: int) -> tuple[int, float]:
    """Return the state of a tree that is nearest to TO, with its distance, and make it FROM."""
    first, best, least = tree * TREE_ROWS, 0, math.inf
    for index in range(first, first + (s.control[0].from_goal if tree else s.control[0].from_start)):
        square = _square(s, s.states, index, s.work, TO)
        if square < least:
            best, least = index, square
    _copy(s, s.states, best, s.work, FROM)
    return best, math.sqrt(least)


@kernel
def _grow(s: Tables, tree: int, parent: int, share: float, length: float) -> int:
    """Add the end of the edge's free `share`, or a state some way short of an obstacle. Return its row, or -1."""
    share *= 1.0 if share >= 1 else 0.7
    if share * length < _LEAST_STRIDE:
        return -1
    interpolate(s, share, TO)
    return _add(s, tree, TO, parent) if is_free(s, TO) else -1


@kernel
def _search(s: Tables) -> int:
    """Grow the two trees for some rounds. Return 1 once they have met, with the way between the ends in `path`."""
    control, count = s.control[0], len(s.variables)
    for _ in range(control.rounds):
        if not 0 < max(control.from_start, control.from_goal) < TREE_ROWS:
            control.from_start = control.from_goal = 0
            _add(s, 0, START, -1)
            _add(s, 1, GOAL, -1)
        tree = int(control.from_goal <= control.from_start)
        for v in range(count):
            variable = s.variables[v]
            s.work[TO * count + v] = variable.low + _uniform(s) * (variable.high - variable.low)
        near, length = _nearest(s, tree)
        if length > s.branches[near].domain and _uniform(s) > 0.02:
            continue
        interpolate(s, min(_STRIDE / length, 1.0), TO)
        share = free_share(s)
        if share < 1:
            s.branches[near].domain = _DOMAIN
        new = _grow(s, tree, near, share, min(_STRIDE, length))
        if new < 0:
            continue
        other, length = _nearest(s, 1 - tree)
        share = free_share(s)
        if share >= 1 and _trace(s, min(new, other), max(new, other)):
            return 1
        _grow(s, 1 - tree, other, share, length)
    return 0


@kernel
def _trace(s: Tables, from_start: int, from_goal: int) -> bool:
    """Write the way through two states that see each other. Return whether `path` has room for it."""
    before, index = 0, from_start
    while index >= 0:
        before, index = before + 1, s.branches[index].parent
    total, index = before, from_goal
    while index >= 0 and total < PATH_ROWS:
        _copy(s, s.states, index, s.path, total)
        total, index = total + 1, s.branches[index].parent
    if index >= 0:
        return False
    index = from_start
    for place in range(before - 1, -1, -1):
        _copy(s, s.states, index, s.path, place)
        index = s.branches[index].parent
    s.control[0].waypoints = total
    return True


@kernel
def _splice(s: Tables, last_kept: int, next_kept: int, room: int) -> None:
    """Leave `room` waypoints between two that stay."""
    control, shift = s.control[0], last_kept + 1 + room - next_kept
    for step in range(control.waypoints - next_kept):
        place = control.waypoints - 1 - step if shift > 0 else next_kept + step
        _copy(s, s.path, place, s.path, place + shift)
    control.waypoints += shift


@kernel
def _drop_waypoints(s: Tables) -> None:
    first = 0
    while first < s.control[0].waypoints - 2:
        _copy(s, s.path, first, s.work, FROM)
        for last in range(s.control[0].waypoints - 1, first + 1, -1):
            _copy(s, s.path, last, s.work, TO)
            if _edge_is_free(s):
                _splice(s, first, last, 0)
                break
        first += 1


@kernel
def _state_along(s: Tables, along: float, row: int) -> int:
    """Put the state that far along the path into a row of `work`, and return the waypoint before it."""
    count, place = len(s.variables), 0
    length = math.sqrt(_square(s, s.path, 0, s.path, 1))
    while along > length and place < s.control[0].waypoints - 2:
        along, place = along - length, place + 1
        length = math.sqrt(_square(s, s.path, place, s.path, place + 1))
    for v in range(count):
        start = s.path[place * count + v]
        s.work[row * count + v] = start + min(along / (length + 1e-300), 1.0) * (
            s.path[(place + 1) * count + v] - start
        )
    return place


@kernel
def _shorten(s: Tables) -> None:
    control, tried = s.control[0], 0
    _drop_waypoints(s)
    for _ in range(20 * control.rounds):
        total = 0.0
        for place in range(control.waypoints - 1):
            total += math.sqrt(_square(s, s.path, place, s.path, place + 1))
        one, two = _uniform(s) * total, _uniform(s) * total
        first, last = _state_along(s, min(one, two), FROM), _state_along(s, max(one, two), TO)
        gain = abs(one - two) - math.sqrt(_square(s, s.work, FROM, s.work, TO))
        if not gain > _LEAST_GAIN * total:
            continue
        tried += 1
        if tried > control.rounds or control.waypoints >= PATH_ROWS - 1:
            break
        if _edge_is_free(s):
            _splice(s, first, last + 1, 2)
            _copy(s, s.work, FROM, s.path, first + 1)
            _copy(s, s.work, TO, s.path, first + 2)
    _drop_waypoints(s)


@kernel
def _tighten(s: Tables) -> None:
    """Draw each waypoint towards the chord between its neighbours, one axis at a time (Geraerts and Overmars, 2007).

    A shortcut moves all the axes at once, so it leaves in the needless swing of a joint that no obstacle concerns.
    """
    count = len(s.variables)
    for _ in range(s.control[0].rounds):
        for place in range(1, s.control[0].waypoints - 1):
            for v in range(count):
                before = math.sqrt(_square(s, s.path, place - 1, s.path, place))
                share = before / (before + math.sqrt(_square(s, s.path, place, s.path, place + 1)) + 1e-300)
                here = place * count + v
                pull = (1 - share) * s.path[here - count] + share * s.path[here + count] - s.path[here]
                while abs(pull) * s.variables[v].weight > _LEAST_PULL and not _move_waypoint(s, place, v, pull):
                    pull /= 3
        _drop_waypoints(s)


@kernel
def _move_waypoint(s: Tables, place: int, variable: int, shift: float) -> bool:
    """Shift one position of a waypoint if both of its edges stay free, and return whether they do."""
    _copy(s, s.path, place, s.work, FROM)
    s.work[FROM * len(s.variables) + variable] += shift
    for neighbour in (place - 1, place + 1):
        _copy(s, s.path, neighbour, s.work, TO)
        if not _edge_is_free(s):
            return False
    _copy(s, s.work, FROM, s.path, place)
    return True
