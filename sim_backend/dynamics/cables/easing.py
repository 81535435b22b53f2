"""Taking up a misfit that no motion accounts for, such as one with which a cable was laid, without a jolt."""

from __future__ import annotations

from sim_backend.dynamics.records import USUAL_STEP
from sim_backend.native.kernels import inlined
from sim_backend.native.layout import Row

_EASING_STEPS, _NO_BOW = 4.0, 1e-12
"""A segment's bow (`wraps.py`) is eased over this many steps, until it is less than this, in metres."""
_SLOWLY = 0.1
"""A segment's misfit (`cabling/bedding.py`) fades over this many seconds."""


@inlined
def easy_step(control: Row) -> float:
    """Return the time by which misfits are eased and tolerances are set. A short step must not make a jolt of them."""
    return float(max(control.step, USUAL_STEP))


@inlined
def _fading_rate(h: float, time: float, left: float, rate: float) -> float:
    """Return the next rate of something that fades over a time, as a critically damped swing does."""
    return (rate - left * h / time**2) / (1 + h / time) ** 2


@inlined
def ease_bow(control: Row, p: Row, unexplained: float) -> float:
    """Return what the substep leaves of a bow that no motion accounts for."""
    p.trial_easing = _fading_rate(control.h, _EASING_STEPS * easy_step(control), unexplained, p.easing)
    return float(unexplained + control.h * p.trial_easing)


@inlined
def ease_misfit(control: Row, p: Row) -> None:
    """Let the misfit that dividing a segment left fade too slowly to shake a load."""
    left = p.misfit - p.lasting_misfit
    if left:
        p.misfit_rate = _fading_rate(control.h, _SLOWLY, left, p.misfit_rate)
        fading = abs(left) + abs(p.misfit_rate) > _NO_BOW
        p.misfit = p.misfit + control.h * p.misfit_rate if fading else p.lasting_misfit


@inlined
def unwrap(control: Row, p: Row) -> None:
    """Let a segment have no wrap in this substep, unless one is found for it."""
    p.wrap, p.trial_bow, p.trial_easing = -1, 0.0, 0.0
    if abs(p.bow) > _NO_BOW:
        p.trial_bow = -ease_bow(control, p, -p.bow)
