"""Which keys drive what."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from sim_backend.model.robots import Controller
from sim_backend.model.scene import Model
from sim_backend.runtime.messages import Frame

Hint = tuple[tuple[str, ...], str]
_TANK_ROLES = (((2, 3), "forward, back"), ((0, 1), "turn"))


def working_controllers(model: Model, frame: Frame | None) -> list[Controller]:
    if frame is None:
        return list(model.controllers)
    return [controller for controller, state in zip(model.controllers, frame.controllers, strict=True) if state.enabled]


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
    if controller.law == "tank":
        return [(keys_of(controller, channels), role) for channels, role in _TANK_ROLES]
    if controller.law != "through":
        return [(keys_of(controller), controller.law)]
    channels_by_part: dict[str, set[int]] = {}
    for port in controller.outputs:
        part = port.signal.rpartition(".")[0].removeprefix(controller.robot + "/")
        channels_by_part.setdefault(part, set()).add(port.channel)
    parts_by_keys: dict[tuple[str, ...], list[str]] = {}
    for part, channels in channels_by_part.items():
        parts_by_keys.setdefault(keys_of(controller, channels), []).append(part)
    return [
        (keys, ", ".join(parts) if len(parts) <= 2 else f"{parts[0]} and {len(parts) - 1} more")
        for keys, parts in parts_by_keys.items()
    ]
