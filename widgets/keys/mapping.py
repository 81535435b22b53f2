"""Which keys drive what."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from sim_backend.model.robots import Controller, Port
from sim_backend.model.scene import Model
from sim_backend.model.signals import INPUTS
from sim_backend.runtime.frames import Frame

Hint = tuple[tuple[str, ...], str]
_TANK_ROLES = (((2, 3), "forward, back"), ((0, 1), "turn"))
_JOG_ROLES = (((0, 1), "pick a joint"), ((2, 3), "move it"))
_JOG = "/jog"
"""Jogging uses this name for its control law, which no file can spell."""
_JOG_PORTS = tuple(
    Port(channel, pattern.format(way))
    for channel, way in enumerate(("left", "right", "up", "down"))
    for pattern in ("key.{}", "joy.{}1", "joy.dpad_{}")
)
_GOAL_WAYS = {
    f"{signal}[{index}]": f" {word} {axis}"
    for signal, word in (("goal_trn", "along"), ("goal_turn", "about"))
    for index, axis in enumerate("xyz")
}
BY_HAND = frozenset(INPUTS)


def jogging(model: Model, frame: Frame | None) -> Controller | None:
    """Return, as a controller, what drives a robot a joint at a time where there is no mapping.

    If only keys are mapped, a gamepad still jogs.
    """
    holder = frame.controls if frame else ""
    heard = (controller for controller in model.controllers if not holder or controller.drives(holder))
    mapped = {port.signal[:3] for controller in heard for port in controller.inputs if port.signal in BY_HAND}
    robots = (robot for robot in model.robots if holder in ("", robot.name) and any(map(robot.owns, model.axis)))
    if "joy" in mapped or not (robot := next(robots, None)):
        return None
    ports = tuple(port for port in _JOG_PORTS if port.signal[:3] not in mapped)
    return Controller(robot.name + _JOG, _JOG, robot.name, ports)


def working_controllers(model: Model, frame: Frame | None) -> list[Controller]:
    """Return those that hear the keys now. Jogging counts as one."""
    working = list(model.controllers)
    if frame:
        working = [
            it for it, state in zip(working, frame.controllers, strict=True) if state.enabled and state.listening
        ]
    if jog := jogging(model, frame):
        working.append(jog)
    return working


def keys_of(controller: Controller, channels: Collection[int] | None = None) -> tuple[str, ...]:
    """Return the names of the keys that feed a controller, or some of its channels, in the order of the channels."""
    ports = sorted(controller.inputs, key=lambda port: port.channel)
    signals = (port.signal for port in ports if channels is None or port.channel in channels)
    return tuple(dict.fromkeys(signal.removeprefix("key.") for signal in signals if signal.startswith("key.")))


def key_hints(controllers: Iterable[Controller]) -> list[Hint]:
    """Return rows of keys and what they drive. Robots that the same keys drive in the same way share a row."""
    robots: dict[Hint, dict[str, None]] = {}
    for controller in controllers:
        for hint in _hints_of(controller):
            if hint[0] and hint[1]:
                robots.setdefault(hint, {})[controller.robot or "scene"] = None
    return [(keys, f"{', '.join(names)}: {what}") for (keys, what), names in robots.items()]


def _hints_of(controller: Controller) -> list[Hint]:
    if roles := {"tank": _TANK_ROLES, _JOG: _JOG_ROLES}.get(controller.law):
        return [(keys_of(controller, channels), role) for channels, role in roles]
    if controller.law != "through":
        return [(keys_of(controller), controller.law)]
    channels_by_part: dict[str, set[int]] = {}
    for port in controller.outputs:
        part = port.signal.rpartition(".")[0].removeprefix(controller.robot + "/")
        part += _GOAL_WAYS.get(port.signal.rpartition(".")[2], "")
        channels_by_part.setdefault(part, set()).add(port.channel)
    parts_by_keys: dict[tuple[str, ...], list[str]] = {}
    for part, channels in channels_by_part.items():
        parts_by_keys.setdefault(keys_of(controller, channels), []).append(part)
    return [
        (keys, ", ".join(parts) if len(parts) <= 2 else f"{parts[0]} and {len(parts) - 1} more")
        for keys, parts in parts_by_keys.items()
    ]
