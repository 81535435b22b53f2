"""The two laws by which a row turns its mean rate u into an impulse p. Each is the gradient of a convex cost.

Scalar:  p = clip(base − penalty·(u + offset) − wall·(u − clip(u, slowest, fastest)), low − droop·u, high − droop·u)
Disc:    the pair y = base − penalty·(u + offset) of two rows, shortened if need be to the length `high`

`slope` is −dp/du, and `coupling` is the same between the two rows of a disc.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.records import ABOVE_FASTEST, AT_HIGH, AT_LOW, BELOW_SLOWEST, WITHIN
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Row


@inlined
def _side(row: Row, u: float) -> int:
    return BELOW_SLOWEST if u < row.slowest else ABOVE_FASTEST if u > row.fastest else WITHIN


@inlined
def on_piece(row: Row, u: float, piece: int) -> tuple[float, float]:
    """Return the impulse and the slope of one linear piece of a scalar law, which is extended as far as `u`."""
    if abs(piece) == AT_HIGH:
        return (row.low if piece == AT_LOW else row.high) - row.droop * u, row.droop
    impulse = row.base - row.penalty * (u + row.offset)
    if piece == WITHIN:
        return impulse, row.penalty
    return impulse - row.wall * (u - (row.slowest if piece == BELOW_SLOWEST else row.fastest)), row.penalty + row.wall


@inlined
def piece_at(row: Row, u: float) -> int:
    """Return the piece of a scalar law that holds at a rate."""
    side = _side(row, u)
    impulse = on_piece(row, u, side)[0] + row.droop * u
    return AT_LOW if impulse <= row.low else AT_HIGH if impulse >= row.high else side


@inlined
def middle_piece(row: Row, u: float) -> int:
    """Return the piece on which the impulse changes sign. A row that leaps from limit to limit must end there."""
    return _side(row, row.base / row.penalty - row.offset if row.penalty else u)


@inlined
def unlimited_pair(first: Row, second: Row, ahead: float) -> tuple[float, float]:
    """Return y of a disc, after the share `ahead` of the present Newton step."""
    return (
        first.base - first.penalty * (first.rate + ahead * first.step + first.curve + first.offset),
        second.base - first.penalty * (second.rate + ahead * second.step + second.curve + second.offset),
    )


@inlined
def limited(x: float, y: float, limit: float) -> tuple[float, float]:
    size = math.sqrt(x * x + y * y)
    return (x, y) if size <= limit else (x * limit / size, y * limit / size)


@inlined
def set_duals(first: Row, second: Row, x: float, y: float) -> None:
    """Let a disc expect the impulses x and y."""
    size = max(first.high, math.sqrt(x * x + y * y)) + 1e-300
    first.dual, second.dual = x / size, y / size


@inlined
def linearise_disc(first: Row, second: Row, sticks: bool) -> None:
    """Set a disc's impulses and slopes. With `sticks`, it is taken to stick whatever its rates.

    Newton's method on the slip alone would leap between sticking and sliding. So the slopes also use `dual`, the
    impulse that the last iteration expected over its limit, as in the primal-dual method of Chan, Golub and Mulet.
    """
    x, y = unlimited_pair(first, second, 0.0)
    size = math.sqrt(x * x + y * y)
    if sticks or size < first.high:
        first.piece, first.impulse, second.impulse = WITHIN, x, y
        first.slope = second.slope = first.penalty
        first.coupling = 0.0
        return
    shortening = first.high / (size + 1e-300)
    first.piece, first.impulse, second.impulse = AT_HIGH, x * shortening, y * shortening
    x, y, u, v, secant = x / (size + 1e-300), y / (size + 1e-300), first.dual, second.dual, first.penalty * shortening
    # Where impulse and slip disagree in direction, making the slopes symmetric must not make them indefinite.
    spare = max(0.0, (u * x + v * y + math.sqrt(u * u + v * v)) / 2 - 1)
    first.slope, second.slope = secant * (1 - u * x + spare), secant * (1 - v * y + spare)
    first.coupling = -secant * (u * y + v * x) / 2
