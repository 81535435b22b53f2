"""Loops that cannot close. Their closing joints are left loose, since physics would tear at them for ever."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import connector_motion, joint_motion
from sim_backend.kinematics.loops import joints_in_loop, loop_groups
from sim_backend.kinematics.relative import gap
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.joints import Joint
from sim_backend.model.pose import UNIT_VECTORS, dot, rotate, subtract
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import State

_MOST_DISTANCE = 5e-4
_MOST_ANGLE = 5e-3
"""Less than these is put down to rounded figures in the file."""


class OpenLoop(Struct, frozen=True):
    joint: Joint
    distance: float
    angle: float
    advice: str

    def __str__(self) -> str:
        turn = f" and {DEGREE.from_si(self.angle):.3g}°" if self.angle > _MOST_ANGLE else ""
        gap = MILLIMETRE.brief(self.distance) + turn
        return f'The loop through "{self.joint.path}" cannot close: a gap of {gap} is left. {self.advice}'

    def error(self, consequence: str) -> LinkworkError:
        return LinkworkError(Problem.at(self.joint.origin.span, f"{self} {consequence}"))


def open_loops(forest: Forest, state: State) -> list[OpenLoop]:
    """Return the loops that are still open in a settled state, the widest first."""
    gaps = ((joint, *gap(joint, joint_motion(forest.model, joint, state.bodies).pose)) for joint in forest.loops)
    wide = [
        OpenLoop(joint, distance, angle, _advice(forest, state, joint))
        for joint, distance, angle in gaps
        if distance > _MOST_DISTANCE or angle > _MOST_ANGLE
    ]
    return sorted(wide, key=lambda loop: -loop.distance)


def _advice(forest: Forest, state: State, closer: Joint) -> str:
    """Return the likeliest cause of a loop's gap."""
    model, ring = forest.model, joints_in_loop(forest, closer)
    stopped = [
        joint
        for joint in ring
        if any(model.axis[path].limited and state.axes[path].pos in model.axis[path].range for path in joint.axis_paths)
    ]
    if stopped:
        return f"The range of {_names(stopped)} stops it."
    sock, plug = (connector_motion(model, state.bodies, end).pose for end in (closer.sock, closer.plug))
    if gap(closer, sock.inverse() @ plug)[1] > _MOST_ANGLE:
        return f"Check that the connectors of {_names(ring)} face the right way: a joint works along their z."
    if all(len(joint.axes) <= 1 for joint in ring):
        moving = [(joint, joint.axes[0]) for joint in ring if joint.axes]
        frames = (connector_motion(model, state.bodies, joint.sock).pose for joint, _ in moving)
        lines = [rotate(it.rot, UNIT_VECTORS[axis.index % 3]) for it, (_, axis) in zip(frames, moving, strict=True)]
        pins = [line for line, (_, axis) in zip(lines, moving, strict=True) if axis.turns]
        if pins and all(abs(dot(pins[0], pin)) > 1 - _MOST_ANGLE**2 for pin in pins):
            slides = zip(lines, moving, strict=True)
            if askew := [it for line, (it, axis) in slides if not axis.turns and abs(dot(line, pins[0])) > 0.99]:
                return f'{_names(askew)} slides along the pins of the hinges. Give its connectors an "axis".'
            if (offset := abs(dot(subtract(plug.trn, sock.trn), pins[0]))) > _MOST_DISTANCE:
                return f"Its ends are {MILLIMETRE.brief(offset)} apart along the pins, where no hinge can move them."
    return f"Check the lengths between {_names(ring)}."


def _names(joints: Sequence[Joint]) -> str:
    return ", ".join(f'"{joint.path.rpartition("/")[2]}"' for joint in joints[:8]) + (" …" if joints[8:] else "")


def restarted_axes(model: Model, start: State, earlier_start: State) -> set[str]:
    """Return the axes of each linkage that an edit has made start otherwise. It goes back to its start as a whole.

    With some axes at their start and the rest where a run has left them, it could close the other way round.
    """

    def differs(path: str) -> bool:
        return path not in earlier_start.axes or abs(start.axes[path].pos - earlier_start.axes[path].pos) > 1e-6

    groups = loop_groups(Forest(model, start.loose))
    return {path for group in groups if any(map(differs, group.axes)) for path in group.axes}


def starting_state(model: Model) -> tuple[State, list[Problem]]:
    """Return the state in which a model starts, and a warning for each loop that had to be left open."""
    state = State.of(model)
    loops = open_loops(Forest(model, state.loose), state)
    state.loose.update(loop.joint.path for loop in loops)
    return state, [Problem.at(loop.joint.origin.span, f"{loop} The joint is disabled.", "warning") for loop in loops]
