"""A step's mean force, from the impulses of its substeps."""

from __future__ import annotations

from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Row
from sim_backend.native.vectors import dot, plus, scale


@inlined
def _lesser(one: Vec3, two: Vec3) -> Vec3:
    return one if dot(one, one) <= dot(two, two) else two


@inlined
def mean_force(control: Row, impulse: Vec3, earlier: Vec3, last: Vec3) -> Vec3:
    """Return the mean of a force that gave an impulse, was `earlier` in the step before, and ended as `last`.

    Where the substeps change in length, their kicks add up to more or less than the step. A lasting force acts over
    all of those, but an impact counts as its impulse over the step. The least of the three forces is the lasting part.
    """
    mean = scale(impulse, 1 / control.kicks)
    if not control.struck:
        return mean
    return scale(plus(impulse, _lesser(mean, _lesser(earlier, last)), control.step - control.kicks), 1 / control.step)
