"""How a step reads in the list, and how what is typed for it is understood. No Qt."""

from __future__ import annotations

import math
from typing import NamedTuple

from sim_backend.formats.syntax.units import NUMBER
from sim_backend.formats.syntax.values import parse_quantity
from sim_backend.model import programs as p
from sim_backend.model.display_units import MILLIMETRE, Unit, shown_unit
from sim_backend.model.source import LinkworkError

SECOND = Unit("s")


class StepKind(NamedTuple):
    """The word, the icon and the help of one kind of step."""

    word: str
    icon: str
    help: str


KINDS: dict[type[p.Instruction], StepKind] = {
    p.JointMove: StepKind("Move", "vector-curve", "Move in joint space"),
    p.LineMove: StepKind("Line", "vector-line", "Move the tool along a straight line"),
    p.PlannedMove: StepKind("Plan", "map-marker-path", "Move round obstacles"),
    p.Grip: StepKind("Grip", "arrow-collapse-horizontal", "Close the jaws, or switch the suction cup on"),
    p.Release: StepKind("Release", "arrow-expand-horizontal", "Open the jaws, or switch the suction cup off"),
    p.Wait: StepKind("Wait", "timer-sand", "Wait for a time, or for a signal"),
    p.SetValue: StepKind("Set", "tune-variant", "Write a signal"),
    p.Repeat: StepKind("Repeat", "repeat", "Repeat the selected steps, or else all"),
}


def subject_text(step: p.Instruction, robot: str) -> str:
    """Return what follows the step's word: its target, device, signal or count."""
    match step:
        case p.Grip() | p.Release():
            text = step.device
        case p.SetValue():
            text = f"{step.signal} = {step.value:.6g}"
        case p.Wait(signal=""):
            text = SECOND.brief(step.seconds)
        case p.Wait():
            bounds = (f"{sign} {it:g}" for sign, it in ((">", step.above), ("<", step.below)) if math.isfinite(it))
            text = f"{step.signal} {' and '.join(bounds)}"
        case p.Repeat():
            text = f"{step.times} times"
        case _:
            return step.to
    return text.removeprefix(f"{robot}/")


def speed_text(move: p.Move) -> str:
    if isinstance(move, p.LineMove):
        return shown_unit("m/s").brief(move.speed)
    return SECOND.brief(move.seconds) if isinstance(move, p.JointMove) and move.seconds else share_text(move.speed)


def pace_text(step: p.Instruction) -> str:
    if not isinstance(step, p.Move):
        return ""
    return speed_text(step) + (f", blend {MILLIMETRE.brief(step.blend)}" if step.blend else "")


def share_text(share: float) -> str:
    return f"{100 * share:.4g}%"


def parse_share(text: str) -> float:
    """Return a percentage as a share. The sign may be left out."""
    share = parse_quantity(text.removesuffix("%").strip(), NUMBER) / 100
    if not 0 < share <= 1:
        raise LinkworkError("It must be more than 0% and at most 100%.")
    return share
