"""Whether a substep is short enough for a cable's vibrations and shock loads.

A vibration of amplitude A and angular frequency ω has the second difference (ω·h)²·A. So that difference, against the
recent peak, tells whether the motion that matters is being followed. One that has died down stops mattering.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.rod import velocity_of
from sim_backend.dynamics.records import ROUGH_GRAVITY
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import dot, plus, sub

_TOLERANCE = 0.03
"""The second difference may be this share of the peak. A swing from nothing to the peak then takes 13 substeps."""
_ROUGH = 0.15
"""Past this share, the tension counts as jumping about."""
_SLIGHT_TENSION = 2.0
"""An error of tension that is less than this many times the cable's weight is of no account."""
_SLIGHT_SAG = 1e-4
"""Nor is bending that holds less energy than a fall by this share of the cable's length."""
_RISING, _WIDEST_PHASE = 1.1, 0.1
"""A contact whose load grows by the first factor in a substep is an impact, and may swing by the second, in radians."""
_SLIGHT_SPIKE = 5.0
"""An impact that raises the peak of tension by less than the tolerance, and this many times the cable's weight,
is of no account."""
_MEMORY = 0.5
"""Peaks fade over this many seconds."""


@kernel
def demand(s: Tables, cable: Row, first: int, last: int) -> tuple[float, float]:
    """Return the demands of the tension between two points, and of the bending. Note its peaks, and if it is rough."""
    control = s.control[0]
    ratio, fading = control.h / cable.last_h if cable.last_h else 0.0, 1 - control.h / (_MEMORY + control.h)
    peak = widest = pull_error = jump = energy = bend_error = kinetic = 0.0
    for index in range(cable.points - 1):
        p, vel = s.points[cable.first + index], velocity_of(s.velocity, cable.node + index)
        end, start, earlier = max(p.trial_tension, 0.0), max(p.pull[0], 0.0), max(p.pull[1], 0.0)
        if first <= cable.first + index < last:
            peak, pull_error = max(peak, end), max(pull_error, abs(end - start - ratio * (start - earlier)))
        widest = max(widest, abs(p.trial_tension))
        jump = max(jump, abs(p.trial_tension - p.pull[0] - ratio * (p.pull[0] - p.pull[1])))
        x, y, z = sub(p.trial_strain, p.rest)
        energy += dot(p.hinge, (x * x, y * y, z * z))
        x, y, z = plus(sub(p.trial_strain, p.strain), p.strain_step, -ratio)
        bend_error += dot(p.hinge, (x * x, y * y, z * z))
        kinetic += p.mass * dot(vel, vel)
    weight = ROUGH_GRAVITY * cable.mass
    cable.trial_peaks = max(peak, fading * cable.peak_tension), max(energy + kinetic, fading * cable.peak_energy)
    cable.rough = jump > _ROUGH * max(widest, cable.trial_peaks[0]) + weight
    allowed = _TOLERANCE * cable.trial_peaks[0] + _SLIGHT_TENSION * weight
    bending = math.sqrt(bend_error / (cable.trial_peaks[1] + _SLIGHT_SAG * weight * cable.length)) / _TOLERANCE
    return math.sqrt(pull_error / allowed), math.sqrt(bending)


@kernel
def _impact_phase(s: Tables, cable: Row) -> float:
    """Return how far the quickest of a cable's contacts whose load is rising would swing in the substep, in radians."""
    control, square = s.control[0], 0.0
    for index in range(control.touches):
        touch = s.found_touches[index]
        row = s.rows[touch.row]
        for side in range(1 if touch.other >= 0 else 2):
            mine = cable.first <= (-1 - touch.other if side else touch.segment) < cable.first + cable.points
            if mine and not touch.gentle and row.impulse > _RISING * control.kick * touch.earlier_load:
                square = max(square, row.penalty / row.mass)
    return math.sqrt(square)


@kernel
def impact_demand(s: Tables, cable: Row) -> float:
    """Return the demand of an impact on the cable itself, if it would raise the peak of its tension.

    A substep that is longer than an impact spreads the impulse over its own length. So the true spike is as many
    times higher as the contact would swing radians, and the second difference alone would let it pass.
    """
    control, phase, spike = s.control[0], _impact_phase(s, cable), 0.0
    ratio = min(control.h / cable.last_h, 1.0) if cable.last_h else 0.0
    for index in range(cable.first, cable.first + cable.points - 1 if phase else 0):
        p = s.points[index]
        spike = max(spike, p.trial_tension + (p.trial_tension - p.pull[0] - ratio * (p.pull[0] - p.pull[1])) * phase)
    slight = (1 + _TOLERANCE) * cable.peak_tension + _SLIGHT_SPIKE * ROUGH_GRAVITY * cable.mass
    return phase / _WIDEST_PHASE if spike > slight else 0.0
