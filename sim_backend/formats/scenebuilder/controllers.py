"""The `controllers` of a conf file or a scene."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial

from msgspec.structs import replace

from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.names import find_signal
from sim_backend.model.robots import Controller, Hint, Port
from sim_backend.model.scene import Model
from sim_backend.model.signals import INPUTS, Signal, signals_of
from sim_backend.model.source import LinkworkError, did_you_mean

_CHANNELS = 256
_CHANNELS_OF_LAW = {"tank": {"input": 4, "output": 2}, "through": {"input": 16, "output": 16}}


def with_controllers(model: Model, holder: Node, owner: Node, robot: str, model_is_whole: bool) -> Model:
    """Return the model with the controllers below `holder`, named as children of `owner`.

    Where an error has left parts out of the model, a port that names no signal is not reported as well.
    """
    nodes = [node for node in holder.walk() if node.tag == "controller" and node.element and node["name"]]
    if not nodes:
        return model
    controllers = []
    for node in nodes:
        named = Node("controller", node.context)
        owner.adopt(named, node["name"])
        hints = tuple(map(_hint, node.each("hint")))
        scope = placed.path if "robot" in node.written and (placed := node.target("robot")) else ""
        controllers.append(Controller(named.path, node["name"], robot, origin=node.origin, hints=hints, scope=scope))
    table = signals_of(replace(model, controllers=(*model.controllers, *controllers)))
    find = cache(lambda scope, path: find_signal(_in_full(path, table, scope), table))
    scopes = {node: it.scope or robot for node, it in zip(nodes, controllers, strict=True)}

    def ports(node: Node, tag: str) -> tuple[Port, ...]:
        found = (_port(child, node["name"], partial(find, scopes[node]), model_is_whole) for child in node.each(tag))
        return tuple(filter(None, found))

    def outputs(node: Node) -> tuple[Port, ...]:
        found = ports(node, "output")
        for reverse in node.each("reverse"):
            signal = _in_full(reverse["path"] or "", table, scopes[node])
            named = [port for port in found if port.signal == signal or port.signal.endswith("/" + signal)]
            if not named and model_is_whole and not reverse.failed:
                reverse.report("is not an output of this controller, and is ignored.", "path", "warning")
            found = tuple(replace(port, gain=-port.gain) if port in named else port for port in found)
        return found

    wired = (
        replace(controller, inputs=ports(node, "input"), outputs=outputs(node))
        for controller, node in zip(controllers, nodes, strict=True)
    )
    return replace(model, controllers=(*model.controllers, *wired))


def _port(node: Node, law: str, find: Callable[[str], tuple[Signal, int | None]], model_is_whole: bool) -> Port | None:
    channel, count = node["channel"] or 0, _CHANNELS_OF_LAW.get(law, {}).get(node.tag, _CHANNELS)
    if channel >= _CHANNELS:
        node.report(f"is past the last channel, {_CHANNELS - 1}.", "channel")
    elif channel >= count:
        node.report(f"is ignored, since {law} has {node.tag}s 0 to {count - 1}.", "channel", "warning")
    if not node["path"] or not node.context.is_new(node.span("path")):  # Then the load has failed already.
        return None
    try:
        signal, index = find(node["path"])
    except LinkworkError as error:
        if model_is_whole or node["path"].startswith(("key.", "joy")):
            node.context.report(node.span("path"), f"<{node.tag}>: {error}")
        return None
    if index is None and signal.attribute.size > 1:
        node.report(f'has {signal.attribute.size} components. Pick one, as in "{node["path"]}[0]".', "path")
    elif node.tag == "output" and not signal.attribute.writable:
        node.report("can be read, but not written.", "path")
    if node.failed or channel >= count:
        return None
    name = signal.name if index is None else f"{signal.name}[{index}]"
    return Port(channel, name, node["gain"], node.tag == "output" and node["type"] == "diff", node.origin)


def _hint(node: Node) -> Hint:
    inputs = tuple((node["inputs"] or "").lower().replace(",", " ").split())
    if unknown := next((name for name in inputs if name not in INPUTS), None):
        node.report(f': "{unknown}" is no key or gamepad control.{did_you_mean(unknown, INPUTS)}', "inputs")
    if (node["channel"] or 0) >= _CHANNELS:
        node.report(f"is past the last channel, {_CHANNELS - 1}.", "channel")
    return Hint(node["text"] or "", inputs, node["channel"], node["value"])


def _in_full(path: str, table: Mapping[str, Signal], robot: str) -> str:
    if path.lower() in INPUTS:
        return path.lower()
    for prefix in (f"{robot}/", f"{robot}.") if robot and path != "time" else ():
        if prefix + path.partition("[")[0] in table:
            return prefix + path
    return path
