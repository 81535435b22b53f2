"""The step's symmetric matrix, of which each row is kept from its first entry to the diagonal, and its solution.

A lone cable gives a narrow band. Where cables touch, the points are renumbered so that the band stays as narrow as the
tangle allows. The bodies' freedoms come last, where their long rows fill in nothing else.
"""

from __future__ import annotations

import math

import numpy as np

from sim_backend.cables.records import Row, Table
from sim_backend.cables.ties import engaged
from sim_backend.cables.vectors import lean


@lean
def renumber(control: Row, points: Table, ties: Table, scratch: Table, row_of: Table) -> None:
    """Give the points their rows in the reverse of the order in which a breadth-first search meets them."""
    count = len(points)
    heads, queue, links = 0, count, 2 * count
    for i in range(count):
        scratch[heads + i], row_of[4 * i] = -1, -1
    for index in range(control.first_contact, control.first_contact + control.contacts):
        tie = ties[index]
        if tie.other < 0 and engaged(tie):
            a, b = tie.segment, -1 - tie.other
            for _ in range(2):
                scratch[links], scratch[links + 1], scratch[heads + a] = b, scratch[heads + a], links
                a, b, links = b, a, links + 2
    met = taken = 0
    for start in range(count):
        if row_of[4 * start] < 0:
            scratch[queue + met], row_of[4 * start] = start, 0
            met += 1
        while taken < met:
            i = scratch[queue + taken]
            taken += 1
            for k in range(4):
                row_of[4 * i + k] = 4 * (count - taken) + 3 - k
            link, turn = scratch[heads + i], 0
            while turn < 2 or link >= 0:
                if turn == 0:
                    j = i - 1 if i > 0 and points[i - 1].length > 0 else i
                elif turn == 1:
                    j = i + 1 if points[i].length > 0 else i
                else:
                    j, link = scratch[link], scratch[link + 1]
                turn += 1
                if row_of[4 * j] < 0:
                    scratch[queue + met], row_of[4 * j] = j, 0
                    met += 1


@lean
def lay_out(
    control: Row, points: Table, ties: Table, terms: Table, freedoms: Table, bodies: Table, indices: Table
) -> int:
    """Find each row's first column and its offset, and return how many entries the matrix then has."""
    row_of, first, offset = indices[0], indices[1], indices[2]
    size = 4 * len(points)
    for j in range(len(freedoms)):
        row_of[4 * len(points) + j] = size if bodies[freedoms[j].root].active else -1
        size += bodies[freedoms[j].root].active
    control.size = size
    for row in range(size):
        first[row] = row
    for i in range(len(points) - 1):
        if points[i].length > 0:
            end = 4 * i + (11 if points[i + 1].length > 0 else 7)
            least = size
            for unknown in range(4 * i, end):
                least = min(least, row_of[unknown])
            for unknown in range(4 * i, end):
                first[row_of[unknown]] = min(first[row_of[unknown]], least)
    for index in range(control.ties):
        tie, least = ties[index], size
        if control.pairs and not engaged(tie):
            continue
        for term in range(tie.first, tie.first + tie.count):
            least = min(least, row_of[terms[term].unknown])
        for term in range(tie.first, tie.first + tie.count):
            row = row_of[terms[term].unknown]
            first[row] = min(first[row], least)
    for row in range(0, 4 * len(points), 4):
        least = min(first[row], first[row + 1], first[row + 2], first[row + 3])
        first[row] = first[row + 1] = first[row + 2] = first[row + 3] = least
    entries = 0
    for row in range(size):
        offset[row] = entries - first[row]
        entries += row - first[row] + 1
    return entries


@lean
def solve(size: int, grouped: int, indices: Table, matrix: Table, side: Table, pivots: Table) -> None:
    """Factor the matrix as L·D·Lᵀ in place, and replace the right `side` by the solution.

    The first `grouped` rows come in fours that start at one column. Four sums at once keep the processor busy.
    """
    first, offset = indices[1], indices[2]
    one, four = np.uint64(1), np.uint64(4)  # Unsigned, so that no index is checked for its sign.
    for i in range(np.uint64(size)):
        start, mine = np.uint64(first[i]), np.uint64(offset[i])
        group = np.uint64(i - i % four) if i < grouped else start
        if i == group and i < grouped:
            second, third, fourth = (
                np.uint64(offset[i + one]),
                np.uint64(offset[i + one + one]),
                np.uint64(offset[i + four - one]),
            )
            for j in range(start + one, i):
                theirs = np.uint64(offset[j])
                a, b, c, d = matrix[mine + j], matrix[second + j], matrix[third + j], matrix[fourth + j]
                for k in range(max(start, np.uint64(first[j])), j):
                    factor = matrix[theirs + k]
                    a, b = a - matrix[mine + k] * factor, b - matrix[second + k] * factor
                    c, d = c - matrix[third + k] * factor, d - matrix[fourth + k] * factor
                matrix[mine + j], matrix[second + j], matrix[third + j], matrix[fourth + j] = a, b, c, d
        for j in range(group, i):
            theirs, entry = np.uint64(offset[j]), matrix[mine + j]
            for k in range(max(start, np.uint64(first[j])), j):
                entry -= matrix[mine + k] * matrix[theirs + k]
            matrix[mine + j] = entry
        diagonal, value = matrix[mine + i], side[i]
        pivot = diagonal
        for j in range(start, i):
            entry = matrix[mine + j]
            scaled = entry * pivots[j]
            matrix[mine + j] = scaled
            pivot -= entry * scaled
            value -= scaled * side[j]
        pivots[i], side[i] = 1 / max(pivot, 1e-15 * math.fabs(diagonal)), value
    for i in range(size):
        side[i] *= pivots[i]
    for row in range(size - 1, 0, -1):
        mine, value = np.uint64(offset[row]), side[row]
        for j in range(np.uint64(first[row]), np.uint64(row)):
            side[j] -= matrix[mine + j] * value
