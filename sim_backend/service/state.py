"""The state of a robot or of the scene, as plain data in SI units."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import PurePath

from sim_backend.control.active_controller import ActiveController
from sim_backend.model.robots import Controller
from sim_backend.model.sensors import CameraSensor
from sim_backend.model.signals import INPUTS
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control
from sim_backend.service.joints import joint_states, winch_state
from sim_backend.service.signals import Json, named

_INPUTS = frozenset(INPUTS)
_KEY_OR_STICK = re.compile(r"key\.|joy\d?\.(left|right|up|down)")


def clock(sim: Simulator) -> Json:
    return {"time": sim.time, "running": sim.running, "timestep": sim.timestep}


def notices(sim: Simulator) -> list[Json]:
    return [
        {"kind": it.kind, "bodies": it.bodies, "time": it.time, "serious": it.serious, "message": str(it.problem)}
        for it in sim.world.watch.notices
    ]


def failure(sim: Simulator) -> str | None:
    """Return why the run cannot go on, in which case its figures mean nothing."""
    if not (path := sim.world.runaway):
        return None
    return (
        f'The physics failed at {sim.time:.3f} s: the state of "{path}" is no longer finite. Look for an extreme '
        "force, speed, gain or stiffness; then reset."
    )


def _scene_name(sim: Simulator) -> str:
    return PurePath(sim.model.file).stem


def _of_the_scene(sim: Simulator) -> Callable[[str], bool]:
    return lambda path: not any(robot.owns(path) for robot in sim.model.robots)


def _counts(sim: Simulator, owns: Callable[[str], bool]) -> Json:
    return {"joints": sum(map(owns, sim.model.joint)), "winches": sum(map(owns, sim.model.winch))}


def directory(sim: Simulator) -> Json:
    robots = [{"name": it.name, "description": it.description, **_counts(sim, it.owns)} for it in sim.model.robots]
    return {
        **clock(sim),
        "scene": _scene_name(sim),
        **_counts(sim, _of_the_scene(sim)),
        "robots": robots,
        "notices": notices(sim),
        "failure": failure(sim),
    }


def robot_state(sim: Simulator, name: str) -> Json:
    robot = sim.model.robot[named(name, sim.model.robot, "robot")]
    base = {what: sim.get(f"{robot.root}.{what}") for what in ("trn", "rot", "vel", "angvel")} if robot.root else None
    return {
        "name": robot.name,
        "description": robot.description,
        "mass": sim.get(f"{robot.name}.mass"),
        "com": sim.get(f"{robot.name}.com"),
        "base": base,
        **_parts(sim, robot.owns, lambda controller: controller.drives(robot.name)),
    }


def scene_state(sim: Simulator) -> Json:
    """Return the state of all that belongs to no robot."""
    parts = _parts(sim, _of_the_scene(sim), lambda controller: not controller.robot)
    return {"name": _scene_name(sim) or "Scene", "description": sim.model.description, **parts}


def _parts(sim: Simulator, owns: Callable[[str], bool], steers: Callable[[Controller], bool]) -> Json:
    model, controllers = sim.model, sim.subsystem(Control).controllers
    running = controllers.running.values()
    return {
        **clock(sim),
        "joints": joint_states(sim, (joint for joint in model.joints if owns(joint.path))),
        "winches": [winch_state(sim, path) for path in model.winch if owns(path)],
        "cameras": [it.path for it in model.sensors if isinstance(it, CameraSensor) and owns(it.path)],
        "controllers": [_controller_state(it) for it in running if steers(it.controller)],
        "controls": controllers.holder,
        "controls_shared": len({it.controller.robot for it in running} - {""}) > 1,
        "notices": notices(sim),
        "failure": failure(sim),
    }


def _inputs(running: ActiveController) -> list[str]:
    """Return the keys, sticks and buttons that a pendant needs, which leaves out a button that only repeats a key.

    A plug-in may also read inputs by name, and those are known once it has read them.
    """
    ports = running.controller.inputs
    keyed = {(port.channel, port.gain) for port in ports if port.signal.startswith("key.")}
    wired = (it.signal for it in ports if (it.channel, it.gain) not in keyed or _KEY_OR_STICK.match(it.signal))
    return [
        name for name in dict.fromkeys([*wired, *(it.name for it in running.named.bound.values())]) if name in _INPUTS
    ]


def _controller_state(running: ActiveController) -> Json:
    controller = running.controller
    return {
        "path": controller.path,
        "enabled": running.enabled,
        "listening": running.listening,
        "fault": running.fault.message if running.fault else None,
        "inputs": _inputs(running),
        "hints": [
            {"text": hint.text, "inputs": hint.inputs}
            for hint in controller.hints
            if hint.channel is None or running.outputs[hint.channel] == hint.value
        ],
    }
