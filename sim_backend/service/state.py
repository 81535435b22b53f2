"""What the API reads from a simulation and writes to it, as plain data in SI units."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any, Literal

from sim_backend.commands.syntax import parse_value
from sim_backend.model.joints import Joint
from sim_backend.model.names import full_name
from sim_backend.model.pose import swing_twist_angles, unit_quat
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.service.guards import RefusalError

Value = float | bool | str | list[float]
Json = dict[str, Any]

_OF_AN_AXIS = ("pos", "vel", "effort", "targetpos", "targetvel", "spring", "damper", "flim")
_LONGEST_NAME = 500


def _named(name: str, known: Iterable[str], what: str) -> str:
    try:
        return full_name(name[:_LONGEST_NAME], list(known), what)
    except LinkworkError as error:
        raise RefusalError(404, str(error)) from error


def bind(sim: Simulator, name: str) -> Bound:
    try:
        return sim.bind(name[:_LONGEST_NAME])
    except LinkworkError as error:
        raise RefusalError(404, str(error)) from error


def clock(sim: Simulator) -> Json:
    return {"time": sim.time, "running": sim.running, "timestep": sim.timestep}


def notices(sim: Simulator) -> list[Json]:
    return [
        {"kind": it.kind, "bodies": it.bodies, "time": it.time, "serious": it.serious, "message": str(it.problem)}
        for it in sim.world.watch.notices
    ]


def directory(sim: Simulator) -> Json:
    robots = [
        {
            "name": robot.name,
            "description": robot.description,
            "joints": sum(robot.owns(joint.path) for joint in sim.model.joints),
        }
        for robot in sim.model.robots
    ]
    return {**clock(sim), "scene": PurePath(sim.model.file).stem, "robots": robots, "notices": notices(sim)}


def robot_state(sim: Simulator, name: str) -> Json:
    robot = sim.model.robot[_named(name, sim.model.robot, "robot")]
    base = {what: sim.get(f"{robot.root}.{what}") for what in ("trn", "rot", "vel", "angvel")} if robot.root else None
    return {
        **clock(sim),
        "name": robot.name,
        "description": robot.description,
        "mass": sim.get(f"{robot.name}.mass"),
        "com": sim.get(f"{robot.name}.com"),
        "base": base,
        "joints": [_joint(sim, joint) for joint in sim.model.joints if robot.owns(joint.path)],
        "notices": notices(sim),
    }


def joint_state(sim: Simulator, name: str) -> Json:
    return _joint(sim, _joint_and_axes(sim, name)[0])


def _joint(sim: Simulator, joint: Joint) -> Json:
    axes = []
    for path, axis in zip(joint.axis_paths, joint.axes, strict=True):
        state, hold = sim.world.axis(path), sim.subsystem(Holds).by_axis.get(path)
        axes.append(
            {"path": path, "axis": axis.name, "unit": "rad" if axis.turns else "m", "held": hold.what if hold else None}
            | {what: getattr(state, what) for what in _OF_AN_AXIS}
            | {"range": axis.range, "vrange": axis.vrange}
        )
    return {
        "path": joint.path,
        "kind": joint.kind,
        "sock": joint.sock,
        "plug": joint.plug,
        "enabled": bool(sim.get(f"{joint.path}.enabled")),
        "broken": bool(sim.get(f"{joint.path}.broken")),
        "gap": sim.get(f"{joint.path}.gap"),
        "axes": axes,
    }


def signal_list(sim: Simulator) -> list[Json]:
    return [
        {"name": b.name, "unit": b.signal.unit, "size": b.size, "writable": b.signal.attribute.writable}
        for b in map(sim.bind, sim.signals())
    ]


def read_signals(sim: Simulator, names: Iterable[str]) -> Json:
    return {name: sim.get(bind(sim, name).name) for name in names}


def write_signals(sim: Simulator, values: Mapping[str, Value]) -> Json:
    """Write several signals. All names, sizes and values are checked before the first is written."""
    checked = []
    for name, value in values.items():
        bound = bind(sim, name)
        if not bound.signal.attribute.writable:
            raise LinkworkError(f"{bound.name} can be read but not set.")
        given = parse_value(value, bound.size, bound.signal.unit) if isinstance(value, str) else value
        checked.append((bound.name, bound.checked(given)))
    for name, value in checked:
        sim.set(name, value)
    return read_signals(sim, values)


def _joint_and_axes(sim: Simulator, name: str) -> tuple[Joint, tuple[str, ...]]:
    model = sim.model
    path = _named(name, {*model.joint, *model.axis}, "joint")
    if path in model.joint:
        return model.joint[path], model.joint[path].axis_paths
    return model.joint_of_axis[path], (path,)


def hold_joint(sim: Simulator, name: str, what: Literal["pos", "vel"], value: Value) -> Json:
    """Hold a joint at a position or speed: one number for each axis, or a quaternion for a ball joint's position."""
    joint, axes = _joint_and_axes(sim, name)
    oriented = joint.ball and what == "pos" and len(axes) > 1
    units = {sim.bind(f"{axis}.{what}").signal.unit for axis in axes}
    unit = units.pop() if len(units) == 1 else ""  # A joint that both slides and turns takes either.
    given = parse_value(value, 4 if oriented else len(axes), unit) if isinstance(value, str) else value
    numbers = given if isinstance(given, list) else [given]
    if oriented and len(numbers) == len(axes) + 1 and any(numbers[-4:]):
        numbers = [*numbers[:-4], *swing_twist_angles(unit_quat(numbers[-4:]))]
    if len(numbers) != len(axes):
        raise LinkworkError(f"{name} takes one number for each axis, so {len(axes)} and not {len(numbers)}.")
    checked = [sim.bind(f"{axis}.{what}").checked(number) for axis, number in zip(axes, numbers, strict=True)]
    for axis, number in zip(axes, checked, strict=True):
        sim.subsystem(Holds).hold(axis, what, number)
    return _joint(sim, joint)


def release_joint(sim: Simulator, name: str) -> Json:
    joint, axes = _joint_and_axes(sim, name)
    for axis in axes:
        sim.subsystem(Holds).release(axis)
    return _joint(sim, joint)
