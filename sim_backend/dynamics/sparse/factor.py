"""The sparse symmetric matrix of an island, in blocks of 6 by 6, and its LDLᵀ factor.

Block n is the diagonal block of node n. Each further block joins a node to one of higher rank: its rows belong to the
first and its columns to the second. A cable's point uses only four rows and columns.
"""

from __future__ import annotations

from sim_backend.dynamics.constraints.rows import WITH_JACOBIAN, row_in_turn
from sim_backend.dynamics.records import DISC, DISC_PARTNER
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import Vec6, accumulate6, dot6, load6, plus6, scale6, store6

_AHEAD = 8
"""A solve starts to read the blocks of the node that is this many ranks further on."""
_LEAST_PIVOT = 1e-14
"""A pivot is at least this share of the entry that it came from, below which it is only rounding."""


@inlined
def block_between(s: Tables, first: int, second: int) -> int:
    """Return where the block of two different nodes starts in `matrix`. `first` has the lower rank."""
    block = s.columns[first].first_block
    while s.block_nodes[block] != second:
        block += 1
    return int(36 * block)


@kernel
def clear_matrix(s: Tables) -> None:
    matrix = s.matrix
    for index in range(36 * s.control[0].blocks):
        matrix[index] = 0.0


@inlined
def _add_outer(matrix: Table, at: int, left: Vec6, right: Vec6, size: int) -> None:
    accumulate6(matrix, at, right, left[0])
    accumulate6(matrix, at + 6, right, left[1])
    accumulate6(matrix, at + 12, right, left[2])
    accumulate6(matrix, at + 18, right, left[3])
    if size > 4:
        accumulate6(matrix, at + 24, right, left[4])
        accumulate6(matrix, at + 30, right, left[5])


@kernel
def add_row(s: Tables, row: Row, slope: float, partner: Row, coupling: float) -> None:
    """Add Jᵀ·(slope·J + coupling·J of the partner) to the matrix. The two rows measure the same nodes."""
    matrix, columns = s.matrix, s.columns
    for two in range(row.count):
        second, weighted = row.nodes[two], plus6(scale6(row.jacobian[two], slope), partner.jacobian[two], coupling)
        for one in range(row.count):
            first = row.nodes[one]
            if one == two or columns[first].rank < columns[second].rank:
                at = 36 * first if one == two else block_between(s, first, second)
                _add_outer(matrix, at, row.jacobian[one], weighted, columns[first].size)


@inlined
def add_slope(s: Tables, index: int) -> None:
    """Add a row with its present slope, and note that the factor will hold that slope."""
    row = row_in_turn(s, index, WITH_JACOBIAN)
    row.factored_slope, row.factored_coupling = row.slope, row.coupling
    partner = s.rows[index + 1 if row.law == DISC else index - 1 if row.law == DISC_PARTNER else index]
    coupling = partner.coupling if row.law == DISC_PARTNER else row.coupling
    if row.slope or coupling:
        add_row(s, row, row.slope, partner, coupling)


@inlined
def _load(matrix: Table, at: int, width: int) -> Vec6:
    if width > 4:
        return load6(matrix, at)
    return matrix[at], matrix[at + 1], matrix[at + 2], matrix[at + 3], 0.0, 0.0


@inlined
def _store(matrix: Table, at: int, v: Vec6, width: int) -> None:
    if width > 4:
        store6(matrix, at, v)
    else:
        matrix[at], matrix[at + 1], matrix[at + 2], matrix[at + 3] = v[0], v[1], v[2], v[3]


@inlined
def _eliminate(s: Tables, node: int, size: int, width: int) -> None:
    """Eliminate a node of that `size`, none of whose neighbours has more than `width` unknowns.

    Below its diagonal, the node's own block is left holding the multipliers of L.
    """
    matrix, pivots, block_nodes, column, diagonal = s.matrix, s.pivots, s.block_nodes, s.columns[node], 36 * node
    first, last = column.first_block, column.first_block + column.blocks
    for k in range(size):
        inverse = pivots[6 * node + k] = 1 / max(matrix[diagonal + 7 * k], pivots[6 * node + k])
        for r in range(k + 1, size):
            multiplier = matrix[diagonal + 6 * k + r] * inverse
            for c in range(r, size):
                matrix[diagonal + 6 * r + c] -= multiplier * matrix[diagonal + 6 * k + c]
            matrix[diagonal + 6 * r + k] = multiplier
    for block in range(first, last):
        for r in range(1, size):
            row = _load(matrix, 36 * block + 6 * r, width)
            for k in range(r):
                row = plus6(row, _load(matrix, 36 * block + 6 * k, width), -matrix[diagonal + 6 * r + k])
            _store(matrix, 36 * block + 6 * r, row, width)
    for one in range(first, last):
        neighbour = block_nodes[one]
        target = s.columns[neighbour].first_block
        for two in range(one, last):
            while two > one and block_nodes[target] != block_nodes[two]:
                target += 1
            _subtract_product(
                matrix, 36 * (target if two > one else neighbour), 36 * one, 36 * two, pivots, node, size, width
            )


@inlined
def _subtract_product(
    matrix: Table, at: int, left: int, right: int, pivots: Table, node: int, size: int, width: int
) -> None:
    """Subtract leftᵀ·D⁻¹·right from a block."""
    a, b = (
        scale6(_load(matrix, right, width), -pivots[6 * node]),
        scale6(_load(matrix, right + 6, width), -pivots[6 * node + 1]),
    )
    c = scale6(_load(matrix, right + 12, width), -pivots[6 * node + 2])
    d = e = f = scale6(_load(matrix, right + 18, width), -pivots[6 * node + 3])
    if size > 4:
        e = scale6(_load(matrix, right + 24, width), -pivots[6 * node + 4])
        f = scale6(_load(matrix, right + 30, width), -pivots[6 * node + 5])
    for r in range(width):
        row = plus6(plus6(_load(matrix, at + 6 * r, width), a, matrix[left + r]), b, matrix[left + 6 + r])
        row = plus6(plus6(row, c, matrix[left + 12 + r]), d, matrix[left + 18 + r])
        if size > 4:
            row = plus6(plus6(row, e, matrix[left + 24 + r]), f, matrix[left + 30 + r])
        _store(matrix, at + 6 * r, row, width)


@kernel
def factorise(s: Tables) -> None:
    control, columns = s.control[0], s.columns
    control.factorisations += 1
    for node in range(control.nodes):
        for k in range(6):
            s.pivots[6 * node + k] = _LEAST_PIVOT * s.matrix[36 * node + 7 * k] + 1e-300
    for rank in range(control.nodes):
        node = s.order[rank]
        column = columns[node]
        width = column.size
        for block in range(column.first_block, column.first_block + column.blocks):
            width = max(width, columns[s.block_nodes[block]].size)
        # Each case is compiled for its own sizes, with its loops unrolled.
        if width == 4:
            _eliminate(s, node, 4, 4)
        elif column.size == 4:
            _eliminate(s, node, 4, 6)
        else:
            _eliminate(s, node, 6, 6)


@inlined
def _forward(s: Tables, x: Table, node: int, size: int) -> None:
    matrix, column, at = s.matrix, s.columns[node], 6 * node
    for r in range(1, size):
        total = x[at + r]
        for k in range(r):
            total -= matrix[36 * node + 6 * r + k] * x[at + k]
        x[at + r] = total
    for block in range(column.first_block, column.first_block + column.blocks):
        other = 6 * s.block_nodes[block]
        total6 = load6(x, other)
        for k in range(size):
            total6 = plus6(total6, load6(matrix, 36 * block + 6 * k), -x[at + k] * s.pivots[at + k])
        store6(x, other, total6)


@inlined
def _backward(s: Tables, x: Table, node: int, size: int) -> None:
    matrix, column, at = s.matrix, s.columns[node], 6 * node
    for block in range(column.first_block, column.first_block + column.blocks):
        other = load6(x, 6 * s.block_nodes[block])
        for k in range(size):
            x[at + k] -= dot6(load6(matrix, 36 * block + 6 * k), other)
    for up in range(size):
        k = size - 1 - up
        total = x[at + k] * s.pivots[at + k]
        for r in range(k + 1, size):
            total -= matrix[36 * node + 6 * r + k] * x[at + r]
        x[at + k] = total


@inlined
def _prefetch_column(s: Tables, rank: int) -> None:
    if 0 <= rank < s.control[0].nodes:
        prefetch(s.matrix, 36 * s.order[rank], 5)
        prefetch(s.matrix, 36 * s.columns[s.order[rank]].first_block, 5)


@kernel
def solve(s: Tables, x: Table) -> None:
    """Replace a right-hand side, which has six reals a node, with the solution."""
    nodes = s.control[0].nodes
    for rank in range(nodes):
        _prefetch_column(s, rank + _AHEAD)
        if s.columns[s.order[rank]].size == 4:
            _forward(s, x, s.order[rank], 4)
        else:
            _forward(s, x, s.order[rank], 6)
    for rank in range(nodes - 1, -1, -1):
        _prefetch_column(s, rank - _AHEAD)
        if s.columns[s.order[rank]].size == 4:
            _backward(s, x, s.order[rank], 4)
        else:
            _backward(s, x, s.order[rank], 6)
