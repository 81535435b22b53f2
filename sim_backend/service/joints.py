"""Joints and winches as the API shows them and drives them."""

from __future__ import annotations

import math
from collections.abc import Iterable

from sim_backend.commands.syntax import parse_value
from sim_backend.formats.syntax.axis_scale import AxisScale, What
from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.posing import clamp
from sim_backend.model.joints import Axis, Joint
from sim_backend.model.pose import swing_twist_angles, unit_quat
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.placement import sharing_gains
from sim_backend.runtime.subsystems.winch_holds import WinchHolds
from sim_backend.service.signals import Json, Value, named

_OF_AN_AXIS = ("pos", "vel", "effort", "targetpos", "targetvel", "spring", "damper", "flim")
_OF_A_WINCH = ("paid_out", "stored", "force", "targetvel", "flim", "brake")


def joint_states(sim: Simulator, joints: Iterable[Joint]) -> list[Json]:
    held = sim.subsystem(Holds).by_axis
    moves_with = {other: path for path in held for other in sharing_gains(sim.world, path) if other not in held}
    moves_with |= {follower: leader for follower, leader, *_ in followers(sim.model.gears, held)}
    return [
        {
            "path": joint.path,
            "kind": joint.kind,
            "sock": joint.sock,
            "plug": joint.plug,
            "enabled": bool(sim.get(f"{joint.path}.enabled")),
            "broken": bool(sim.get(f"{joint.path}.broken")),
            "gap": sim.get(f"{joint.path}.gap"),
            "axes": [_axis_state(sim, path) | {"held_with": moves_with.get(path)} for path in joint.axis_paths],
        }
        for joint in joints
    ]


def _axis_state(sim: Simulator, path: str) -> Json:
    axis, state, hold = sim.model.axis[path], sim.world.axis(path), sim.subsystem(Holds).by_axis.get(path)
    return (
        {"path": path, "axis": axis.name, "unit": "rad" if axis.turns else "m"}
        | {"held": hold.what if hold else None, "held_at": hold.value if hold else None}
        | {what: getattr(state, what) for what in _OF_AN_AXIS}
        | {"range": axis.range, "vrange": axis.vrange, "cyclic": axis.turns and axis.cyclic and not axis.limited}
    )


def joint_state(sim: Simulator, name: str) -> Json:
    return joint_states(sim, [_joint_and_axes(sim, name)[0]])[0]


def _joint_and_axes(sim: Simulator, name: str) -> tuple[Joint, tuple[str, ...]]:
    model = sim.model
    path = named(name, {*model.joint, *model.axis}, "joint")
    if path in model.joint:
        return model.joint[path], model.joint[path].axis_paths
    return model.joint_of_axis[path], (path,)


def _targets(sim: Simulator, name: str, what: What, value: Value, typed: bool) -> list[float]:
    joint, axes = _joint_and_axes(sim, name)
    if typed and isinstance(value, str) and len(axes) == 1:
        return [AxisScale(sim.model.axis[axes[0]], what).parse(value)]
    if typed:
        raise LinkworkError('With "typed", give one axis and its target as a string.')
    oriented = joint.ball and what == "pos" and len(axes) > 1
    units = {sim.bind(f"{axis}.{what}").signal.unit for axis in axes}
    unit = units.pop() if len(units) == 1 else ""  # A joint that both slides and turns takes either.
    given = parse_value(value, 4 if oriented else len(axes), unit) if isinstance(value, str) else value
    numbers = given if isinstance(given, list) else [given]
    if oriented and len(numbers) == len(axes) + 1 and any(numbers[-4:]):
        numbers = [*numbers[:-4], *swing_twist_angles(unit_quat(numbers[-4:]))]
    if len(numbers) != len(axes):
        raise LinkworkError(f"{name} takes one number for each axis, so {len(axes)} and not {len(numbers)}.")
    return numbers


def hold_joint(sim: Simulator, name: str, what: What, value: Value, *, typed: bool = False) -> Json:
    """Hold a joint at a position or speed: one number for each axis, or a quaternion for a ball joint's position."""
    axes, numbers = _joint_and_axes(sim, name)[1], _targets(sim, name, what, value, typed)
    checked = [sim.bind(f"{axis}.{what}").checked(number) for axis, number in zip(axes, numbers, strict=True)]
    warnings = []
    for axis, number in zip(axes, checked, strict=True):
        sim.subsystem(Holds).hold(axis, what, number)
        scale = AxisScale(sim.model.axis[axis], what)
        if not math.isclose(limited := clamp(number, scale.limits), number, abs_tol=1e-9):
            asked, given = (scale.unit.text(it, 1) for it in (number, limited))
            warnings.append(f"{asked} is past the limit of {axis}, so its target is {given}.")
    return joint_state(sim, name) | {"warnings": warnings}


def release_joint(sim: Simulator, name: str) -> Json:
    for axis in _joint_and_axes(sim, name)[1]:
        sim.subsystem(Holds).release(axis)
    return joint_state(sim, name)


def winch_state(sim: Simulator, name: str) -> Json:
    path = named(name, sim.model.winch, "winch")
    figures = {what: sim.get(f"{path}.{what}") for what in _OF_A_WINCH}
    return {"path": path, "held": path in sim.subsystem(WinchHolds).held, **figures}


def drive_winch(sim: Simulator, name: str, speed: float | str | None) -> Json:
    """Run a winch at a speed or, with None, stop it and give it back to the controllers."""
    path = named(name, sim.model.winch, "winch")
    given = parse_value(speed.replace(" ", "").removesuffix("/s"), 1, "m/s") if isinstance(speed, str) else speed
    sim.subsystem(WinchHolds).drive(path, None if given is None else sim.bind(f"{path}.targetvel").checked(given))
    return winch_state(sim, path)


def jog_speed(sim: Simulator, path: str) -> float:
    """Return a cautious speed for an axis or a winch, which never exceeds what its controllers' keys give it."""
    model = sim.model
    ports = (port for it in model.controllers for port in it.outputs if port.signal == f"{path}.targetvel")
    by_key = max((abs(port.gain) for port in ports), default=0.0)
    if path in model.axis:
        return min(_axis_jog_speed(model.axis[path]), by_key or math.inf)
    wire = next(wire for wire in model.wires if model.winch[path] in wire.elements)
    return by_key or min(wire.rest_length / 20, 0.5)


def _axis_jog_speed(axis: Axis) -> float:
    """An axis takes at least four seconds over its range."""
    return min(math.radians(30) if axis.turns else 0.25, (axis.range[1] - axis.range[0]) / 4)
