"""Mapping keys and gamepads to joints and winches, in a robot's conf file or in the scene. Each is one undo step."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from sim_backend.editing import markup
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.drive_sizing import drivable_axes, owner_of, rolling_signs, servo_gains, wheel_damper
from sim_backend.editing.drives import gain_texts, set_conf_child, set_gain, tunable
from sim_backend.editing.robots import open_conf
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.robots import Controller, Port, Robot
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem

_THROUGH_CHANNELS = range(16)
_PLAIN_NUMBER = re.compile(r"([+-]?)([\d.]+(?:[eE][+-]?\d+)?[A-Za-z%]*(?:\[[^\]]*\])?)")
_NEGATED = re.compile(r"-\(([^()]*)\)")


class InputBinding(Struct, frozen=True):
    """The keys or gamepad controls that should move one axis, and how far."""

    axis: str
    """This is the path of an axis, or of a winch, which has a speed and no position."""
    inputs: Mapping[str, int]
    """This maps signals such as `key.q` to the direction in which they move the axis: 1 or -1."""
    what: Literal["speed", "position"]
    gain: float
    """This is the speed or the position at full input, in SI units."""


def mappable(model: Model, robot: Robot | None) -> list[str]:
    """Return the winches and the axes of a robot or, with None, those of the scene itself."""
    winches = [path for path in model.winch if owner_of(model, path) is robot]
    return winches + [path for path in drivable_axes(model, robot) if robot or tunable(model, path)]


def outputs_to(model: Model, axes: Collection[str]) -> list[tuple[Controller, Port]]:
    targets = {f"{axis}.{name}" for axis in axes for name in ("targetpos", "targetvel")}
    return [(it, port) for it in model.controllers for port in it.outputs if port.signal in targets]


def own_channel(model: Model, axis: str) -> tuple[Controller, Port] | None:
    """Return the output that an axis has all to itself in a `through` controller, to which inputs can be added."""
    for controller, port in outputs_to(model, [axis]):
        alone = sum(other.channel == port.channel for other in controller.outputs) == 1
        if controller.law == "through" and controller.robot == _name(owner_of(model, axis)) and alone:
            return controller, port
    return None


def bind(documents: Documents, model: Model, robot: Robot | None, binding: InputBinding) -> None:
    """Map inputs to an axis or a winch of a robot or, with None, of the scene itself.

    Its own earlier inputs stay; other outputs to it are removed, since only the last counts.
    """
    axis, name = model.axis.get(binding.axis), _within(robot, binding.axis)
    # A joint that holds its position keeps doing so: a bare speed drive would let an arm sink.
    by_speed = not axis or (binding.what == "speed" and axis.damper > 0 and not axis.spring)
    unit, size = ("deg", DEGREE.size) if axis and axis.turns else ("mm", MILLIMETRE.size)
    output = {
        "path": f"{name}.{'targetvel' if by_speed else 'targetpos'}",
        "gain": f"{binding.gain / size:.6g}{f'[{unit}/s]' if binding.what == 'speed' else unit}",
        "type": "diff" if binding.what == "speed" and not by_speed else "value",
    }
    kept = own_channel(model, binding.axis)
    controller, channel = (kept[0], kept[1].channel) if kept else _free_channel(model, robot)
    ways = dict(binding.inputs)
    present = [port for port in controller.inputs if port.channel == channel] if kept and controller else []
    if kept and kept[1].gain < 0:  # It has been reversed, and its earlier inputs should go on as they did.
        output["gain"], ways = _negated(output["gain"]), {signal: -way for signal, way in ways.items()}
    ports = [
        *(_port("input", channel, path=signal, gain=str(way)) for signal, way in ways.items()),
        _port("output", channel, **output),
    ]
    with documents.step(f"Map {name}"):
        replaced = [port for _, port in outputs_to(model, [binding.axis])]
        _remove(documents, [*replaced, *(port for port in present if port.signal in ways)])
        if controller:
            element = documents.element(controller.origin.span)
            _insert(documents, documents.open(element.span.file), element, "\n".join(ports))
        else:
            holder = open_conf(documents, Path(robot.file)) if robot else documents.open(model.file)
            _add_controller(documents, holder, "through", ports)
        if axis and not by_speed and not axis.spring:
            _set_drive(documents, model, binding.axis, *servo_gains(model, robot, binding.axis))


def set_up_tank(
    documents: Documents, model: Model, robot: Robot, left: Collection[str], right: Collection[str], speed: float
) -> None:
    """Drive these turning axes at up to `speed` rad/s, by the arrow keys and the first stick, and free the base."""
    if not left or not right:
        raise LinkworkError("A tank needs a wheel or a leg on each side.")
    signs = rolling_signs(model, left, right)
    ports = [
        _port("input", channel, path=pattern.format(direction), gain="1")
        for pattern in ("key.{}", "joy.{}1")
        for channel, direction in enumerate(("left", "right", "up", "down"))
    ]
    for channel, side in enumerate((left, right)):
        for axis in side:
            gain = f"{DEGREE.from_si(signs[axis] * speed):.6g}[deg/s]"
            ports.append(_port("output", channel, path=f"{_within(robot, axis)}.targetvel", gain=gain, type="value"))
    with documents.step("Tank Set-up"):
        tanks = [it for it in model.controllers if it.law == "tank" and it.robot == robot.name]
        _remove(documents, [*tanks, *(port for it, port in outputs_to(model, signs) if it not in tanks)])
        conf = open_conf(documents, Path(robot.file))
        set_conf_child(documents, robot, "root", robot.root, {"free": "true"})
        for axis in signs:
            _set_drive(documents, model, axis, 0, wheel_damper(model, robot, axis))
        _add_controller(documents, conf, "tank", ports)


def reverse(documents: Documents, controller: Controller, port: Port) -> None:
    element, holder = documents.element(port.origin.span), documents.element(controller.origin.span)
    document, signal = documents.open(element.span.file), port.signal.removeprefix(f"{controller.robot}/")
    if earlier := next((it for it in holder.children if it.tag == "reverse" and it.get("path") == signal), None):
        edit = markup.remove_element(document, earlier)
    elif _is_repeated(element):
        edit = markup.insert_child(document, holder, markup.tag("reverse", {"path": signal}))
    else:
        edit = markup.set_attribute(document, element, "gain", _negated(element.get("gain") or f"{port.gain:.12g}"))
    documents.apply(f"Reverse {signal}", [edit])


def unmap(documents: Documents, controller: Controller, port: Port) -> None:
    """Remove an output, and with it whatever would then lead nowhere."""
    others = [other for other in controller.outputs if other is not port]
    gone: list[Port | Controller] = [port]
    if controller.law == "through" and all(other.channel != port.channel for other in others):
        gone += [it for it in controller.inputs if it.channel == port.channel]
    with documents.step(f"Remove {port.signal.removeprefix(f'{controller.robot}/')}"):
        _remove(documents, gone if others else [controller])


def _name(robot: Robot | None) -> str:
    return robot.name if robot else ""


def _within(robot: Robot | None, path: str) -> str:
    return path.removeprefix(f"{_name(robot)}/")


def _port(tag: str, channel: int, **attributes: str) -> str:
    """Return a port's element. Callers state every attribute, since an earlier `attr` may have changed its default."""
    return markup.tag(tag, {"channel": str(channel), **attributes})


def _negated(gain: str) -> str:
    if plain := _PLAIN_NUMBER.fullmatch(gain):
        return plain[2] if plain[1] == "-" else f"-{plain[2]}"
    return inside[1] if (inside := _NEGATED.fullmatch(gain)) else f"-({gain})"


def _is_repeated(element: Element) -> bool:
    return element.parent is not None and (element.parent.tag == "for" or _is_repeated(element.parent))


def _free_channel(model: Model, robot: Robot | None) -> tuple[Controller | None, int]:
    for controller in model.controllers:
        used = {port.channel for port in (*controller.inputs, *controller.outputs)}
        free = [channel for channel in _THROUGH_CHANNELS if channel not in used]
        if controller.law == "through" and controller.robot == _name(robot) and free:
            return controller, free[0]
    return None, 0


def _insert(documents: Documents, conf: Document, parent: Element, xml: str) -> None:
    documents.apply("", [markup.insert_child(conf, parent, xml)])


def _remove(documents: Documents, parts: list[Port | Controller]) -> None:
    edits = []
    for part in parts:
        element = documents.element(part.origin.span)
        if _is_repeated(element):
            message = f"This <{element.tag}> is one of several that a <for> makes. Change it in the text."
            raise LinkworkError(Problem.at(element.span, message))
        edits.append(markup.remove_element(documents.open(element.span.file), element))
    documents.apply("", edits)


def _add_controller(documents: Documents, conf: Document, law: str, ports: list[str]) -> None:
    controller = markup.tag("controller", {"name": law}, ports)
    holder = next((it for it in conf.root.children if it.tag == "controllers"), None)
    _insert(documents, conf, holder or conf.root, controller if holder else markup.tag("controllers", {}, [controller]))


def _set_drive(documents: Documents, model: Model, axis: str, spring: float, damper: float) -> None:
    gains = {"spring": float(f"{spring:.2g}"), "damper": float(f"{damper:.2g}")}
    if robot := owner_of(model, axis):
        set_conf_child(documents, robot, "drive", axis, gain_texts(gains, turns=model.axis[axis].turns))
    else:
        for name, gain in gains.items():
            set_gain(documents, model, axis, name, gain)
