"""One implicit step of all cables, by Newton's method on the rod, its contacts and the bodies together."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from sim_backend.cables import bodies, contact, fixings, rod, skyline, ties
from sim_backend.cables.records import (
    DIVERGED,
    DONE,
    FIRST,
    NEEDS_MATRIX,
    NEEDS_SPLITTING,
    NEEDS_TIES,
    SNATCHED,
    Arrays,
    Table,
)
from sim_backend.cables.vectors import LEAN
from sim_backend.compiled import numba

_SETTLED_TURN = 2e-3
"""An increment that turns no segment further than this, in radians, leaves an error of about its square."""
_WIDEST_TURN = 0.5
_MOST_ITERATIONS = 40
_PATIENCE, _UNRULY_TURN, _MOST_SEARCHES = 7, 0.02, 4
"""A step is split if it still turns a segment that far after so many iterations, or keeps straying from its plan."""
_CALM_STEPS = 3


def _compile(sources: int) -> Callable[..., int]:
    """numba keys its cache by this file and by what the kernel closes over, so `sources` makes it notice the others."""

    def step(
        controls: Table, points: Table, fixing_table: Table, fluids: Table, body_table: Table, poses: Table,
        freedoms: Table, gears: Table, shapes: Table, triangles: Table, triangle_boxes: Table, apart: Table,
        tie_table: Table, terms: Table, pasts: Table, boxes: Table, vectors: Table, indices: Table, matrix: Table,
        scratch: Table, probes: Table,
    ) -> int:  # fmt: skip
        s = Arrays(
            controls, points, fixing_table, fluids, body_table, poses, freedoms, gears, shapes, triangles,
            triangle_boxes, apart, tie_table, terms, pasts, boxes, vectors, indices, matrix, scratch, probes,
        )  # fmt: skip
        control, base = controls[0], 4 * len(points)
        moved, change, side, pivots, row_of = vectors[0], vectors[1], vectors[2], vectors[3], indices[0]
        calm = control.calm >= _CALM_STEPS and control.timestep == control.whole_step and not control.posing
        rod.choose_scheme(control, calm)
        control.ties = control.terms = control.full = control.contacts = 0
        control.sources = sources
        rod.begin(control, points, moved, change)
        bodies.begin(body_table, poses, freedoms, moved, change)
        fixings.add_fixings(control, tie_table, terms, points, fixing_table, body_table, poses, freedoms)
        if len(fluids):
            fixings.add_fluids(control, tie_table, terms, points, fluids)
        control.first_contact, lasting_terms = control.ties, control.terms

        searches = entries = since = FIRST
        settled = False
        for iteration in range(_MOST_ITERATIONS + 1):
            turn = rod.widest_turn(points, change)
            if not turn < 1e12:
                return DIVERGED
            if turn > _WIDEST_TURN:
                for unknown in range(len(change)):
                    change[unknown] *= _WIDEST_TURN / turn
            if iteration:
                rod.carry_tension(points, change, control.timestep)
                settled = ties.update(control, tie_table, terms, points, change, since) and turn < _SETTLED_TURN
            rod.move(points, moved, change)
            bodies.follow(body_table, poses, freedoms, moved)
            control.iterations, control.unsettled = iteration, not settled
            if not iteration or turn > _UNRULY_TURN:
                control.unruly = iteration
            if iteration == _MOST_ITERATIONS:
                break
            if not iteration or contact.strayed(control, points, body_table, moved):
                if iteration:
                    contact.remember(control, tie_table, pasts, points, body_table)
                searches, since = searches + 1, FIRST
                control.ties, control.terms, control.pairs = control.first_contact, lasting_terms, 0
                touchy = contact.may_touch(points)
                contact.plan(
                    control, points, body_table, moved, boxes, min(0.5 + searches / 2, 3.0), touchy or len(shapes) > 0
                )
                contact.with_shapes(s)
                if touchy:
                    contact.with_cables(s)
                control.contacts = control.ties - control.first_contact
                bodies.add_inertia(control, tie_table, terms, body_table, poses, freedoms, gears, base)
                if control.full:
                    return NEEDS_TIES
            elif settled:
                break
            if control.splittable and (searches > _MOST_SEARCHES or control.unruly >= _PATIENCE):
                return NEEDS_SPLITTING

            if control.pairs:
                skyline.renumber(control, points, tie_table, scratch, row_of)
            elif not since:
                for unknown in range(base):
                    row_of[unknown] = unknown
            if control.pairs or not since:
                entries = skyline.lay_out(control, points, tie_table, terms, freedoms, body_table, indices)
                if entries > len(matrix):
                    return NEEDS_MATRIX
            since += 1
            for entry in range(entries):
                matrix[entry] = 0.0
            for row in range(control.size):
                side[row] = 0.0
            rod.assemble(control, points, vectors, indices, matrix, probes)
            ties.assemble(control, tie_table, terms, vectors, indices, matrix)
            skyline.solve(control.size, base, indices, matrix, side, pivots)
            for unknown in range(len(change)):
                change[unknown] = side[row_of[unknown]] if row_of[unknown] >= 0 else 0.0

        if calm and (contact.touching(control, tie_table) or rod.peak_tension(control, points)[1]):
            control.calm = 0  # A scheme that counts earlier forces would overshoot this sudden one.
            return SNATCHED
        contact.remember(control, tie_table, pasts, points, body_table)
        rod.finish(control, points, moved)
        bodies.finish(control, tie_table, body_table, poses, freedoms, gears, moved)
        fixings.finish(control, tie_table, points, fixing_table, body_table)
        return DONE

    return cast(Callable[..., Any], numba.njit(cache=True, nogil=True, **LEAN)(step))


_KERNELS = ("records", "vectors", "rod", "ties", "skyline", "bodies", "fixings", "nearest", "probing", "contact")
_DIGEST = hashlib.sha256(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _KERNELS))
step = _compile(int.from_bytes(_DIGEST.digest()[:6]))
"""Takes the fields of `Arrays`, and returns how the step ended."""
