"""The rows' side of Newton's method: the piece of its law that each is on, and whether all laws are met."""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.laws import (
    limited,
    linearise_disc,
    middle_piece,
    on_piece,
    piece_at,
    set_duals,
    unlimited_pair,
)
from sim_backend.dynamics.constraints.rows import SCALARS, WITH_JACOBIAN, measure, row_in_turn, spread
from sim_backend.dynamics.records import AT_HIGH, AT_LOW, DISC, DISC_PARTNER, PULLING, SCALAR, UNKNOWN, WITHIN
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables

_FRICTION_TOLERANCE = 0.003
"""Friction may differ from its law by this share of its limit."""
_STALE_SLOPE = 0.1
"""The factor is kept until a row's slope has changed by this share."""


@inlined
def _stays_taut(row: Row) -> bool:
    return bool(row.role == PULLING and row.piece == WITHIN and row.impulse > -row.faint)


@inlined
def _measure_rate(s: Tables, row: Row) -> None:
    row.rate, row.factored_slope = measure(row, s.velocity) + row.imposed, -1.0
    row.step = 0.0


@kernel
def linearise_rows(s: Tables, first_fresh: int, cautious: bool) -> bool:
    """Set every row's slope, and its impulse, which is added to the residual. Return whether the factor is stale.

    Rows from `first_fresh` on are new, and start on the piece that they were on in the last substep. If `cautious`,
    every row is on the piece that its rate gives, as a line search needs.
    """
    control, stale = s.control[0], False
    for index in range(control.first_direct, control.rows):
        row = row_in_turn(s, index, WITH_JACOBIAN)
        if index >= first_fresh and row.law != DISC_PARTNER:
            _measure_rate(s, row)
        assumed = index >= first_fresh and row.piece != UNKNOWN and not cautious
        if row.law == SCALAR:
            u = row.rate + row.curve
            piece = row.piece if assumed or row.rigid or (_stays_taut(row) and not cautious) else piece_at(row, u)
            if piece * row.piece == AT_LOW * AT_HIGH and not cautious:
                piece = middle_piece(row, u)
            row.piece = piece
            row.impulse, row.slope = on_piece(row, u, piece)
            stale |= row.slope != row.factored_slope
        elif row.law == DISC:
            partner, control.frictional = s.rows[index + 1], 1
            if index >= first_fresh:
                _measure_rate(s, partner)
            linearise_disc(row, partner, assumed and row.piece == WITHIN and row.friction > 0)
            change = abs(row.slope - row.factored_slope) + abs(partner.slope - partner.factored_slope)
            change += 2 * abs(row.coupling - row.factored_coupling)
            stale |= row.factored_slope < 0 or change > _STALE_SLOPE * min(row.slope + partner.slope, row.mass)
        if row.impulse:
            spread(row, s.residual, row.impulse)
    return stale


@kernel
def _measure_steps(s: Tables) -> None:
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = row_in_turn(s, index, WITH_JACOBIAN)
        row.step = measure(row, s.direction)


@inlined
def _expected_change(s: Tables, index: int) -> float:
    """Return by how much the factor expects a row's impulse to fall over the whole Newton step."""
    row = s.rows[index]
    if row.law == SCALAR:
        return float(row.factored_slope * row.step)
    partner = s.rows[index + 1 if row.law == DISC else index - 1]
    coupling = row.factored_coupling if row.law == DISC else partner.factored_coupling
    return float(row.factored_slope * row.step + coupling * partner.step)


@kernel
def _cost_slope(s: Tables, share: float, descent: float) -> float:
    """Return the slope of the cost after a share of the Newton step, where it starts at −`descent`."""
    total = (share - 1) * descent
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = s.rows[index]
        if row.law == SCALAR and not row.rigid:
            u = row.rate + row.curve + share * row.step
            total += (
                row.impulse - share * _expected_change(s, index) - on_piece(row, u, piece_at(row, u))[0]
            ) * row.step
        elif row.law == DISC:
            partner = s.rows[index + 1]
            x, y = unlimited_pair(row, partner, share)
            x, y = limited(x, y, row.high)
            total += (row.impulse - share * _expected_change(s, index) - x) * row.step
            total += (partner.impulse - share * _expected_change(s, index + 1) - y) * partner.step
    return total


@kernel
def line_search(s: Tables, descent: float) -> float:
    """Return the share of the Newton step at which the cost is least, by false position and bisection in turn."""
    _measure_steps(s)
    low, high, at_low, at_high = 0.0, 1.0, -descent, _cost_slope(s, 1.0, descent)
    for attempt in range(40):
        if at_high <= (1e-3 if attempt else 0.3) * descent:  # A whole step that overshoots a little is kept.
            break
        share = (low + high) / 2 if attempt % 2 else low + (high - low) * at_low / (at_low - at_high)
        slope = _cost_slope(s, share, descent)
        if slope < -1e-6 * descent:
            low, at_low = share, slope
        else:
            high, at_high = share, slope
    return high


@kernel
def take_step(s: Tables, share: float) -> None:
    """Move each row's rate and impulse along the Newton step.

    After a whole step, those impulses balance the momenta.
    """
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = row_in_turn(s, index, WITH_JACOBIAN)
        row.step = measure(row, s.direction)
        row.rate += share * row.step
        if row.law != DISC:
            row.impulse -= share * _expected_change(s, index)
        if row.law == DISC_PARTNER:  # The two rows of a disc change together, once both have been measured.
            first = s.rows[index - 1]
            first.impulse -= share * _expected_change(s, index - 1)
            set_duals(first, row, first.impulse, row.impulse)


@inlined
def normal_impulse(s: Tables, disc: Row) -> float:
    total = 0.0
    for contact in range(disc.normals):
        normal = s.rows[disc.first_normal + 3 * contact]
        total += abs(max(normal.impulse, normal.low))
    return total


@kernel
def carry_impulses(s: Tables, following: float) -> None:
    """Let carried rows start from their present impulses, and move friction's limits that share of the way."""
    control = s.control[0]
    for index in range(control.first_direct, control.rows if control.frictional else 0):
        row = s.rows[index]
        if row.law == SCALAR and row.carried:
            row.base = max(row.impulse, 0.0)
        elif row.law == DISC:
            partner = s.rows[index + 1]
            row.high += following * (row.friction * normal_impulse(s, row) - row.high)
            if row.carried:
                row.base, partner.base = limited(row.impulse, partner.impulse, row.high)


@kernel
def worst_miss(s: Tables, tolerance: float, leniency: float) -> float:
    """Return how far the worst row's impulse is from its law, as a multiple of what a `tolerance` of speed allows."""
    worst = 0.0
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = row_in_turn(s, index, SCALARS + 1)
        if row.law == SCALAR:
            u = row.rate + row.curve
            impulse, slope = on_piece(row, u, WITHIN if row.rigid or _stays_taut(row) else piece_at(row, u))
            miss, allowed = (
                abs(impulse - row.impulse),
                (slope + row.mass) * (tolerance * row.slack + row.play) + row.faint,
            )
        elif row.law == DISC:
            partner, speed = s.rows[index + 1], tolerance * row.slack + row.play
            x, y = unlimited_pair(row, partner, 0.0)
            allowed = row.mass * speed + row.faint + leniency * _FRICTION_TOLERANCE * row.high
            if math.sqrt((x - row.impulse) ** 2 + (y - partner.impulse) ** 2) < row.penalty * speed:
                miss = (
                    math.sqrt(row.impulse**2 + partner.impulse**2) - row.high
                )  # Any direction suits so slight a slip.
            else:
                x, y = limited(x, y, row.high)
                miss = math.sqrt((x - row.impulse) ** 2 + (y - partner.impulse) ** 2)
        else:
            continue
        if not miss <= worst * allowed:
            worst = miss / (allowed + 1e-300)
    return worst


@kernel
def rigid_miss(s: Tables, tolerance: float) -> float:
    """Return the same as `worst_miss`, for the rows of joints and gears alone."""
    worst = 0.0
    for index in range(s.control[0].first_direct, s.control[0].rows):
        row = s.rows[index]
        if row.rigid:
            miss = abs(on_piece(row, row.rate + row.curve, WITHIN)[0] - row.impulse)
            worst = max(worst, miss / (row.penalty * tolerance))
    return worst
