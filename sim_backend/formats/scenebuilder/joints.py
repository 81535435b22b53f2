"""From each spelling of a joint to the model's one joint type."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from sim_backend.formats.elements import AXIS_ATTRIBUTES
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.bodies import Connector
from sim_backend.model.joints import AXIS_NAMES, Axis, AxisName, Gear, Interval, Joint
from sim_backend.model.pose import ZERO, swing_twist_angles

_SLIDES, _TURNS = AXIS_NAMES[:3], AXIS_NAMES[3:]
_FREE_AXES: dict[str, tuple[AxisName, ...]] = {
    "point_to_point": _TURNS,
    "point_to_line": ("z", *_TURNS),
    "line_to_line": ("z", "twist"),
    "plane_to_plane": ("x", "y", "twist"),
}


def read_joint(node: Node, connectors: Mapping[str, Connector]) -> Joint | None:
    axes = _axes(node)
    for axis in axes:
        if axis.name not in node.children:
            node.adopt(Node("axis", node.context), axis.name)
    sock, plug = node.target("sock"), node.target("plug")
    if not sock or not plug or sock.path not in connectors or plug.path not in connectors:
        return None
    if connectors[sock.path].body == connectors[plug.path].body:
        node.report(f'is on the same body as sock, "{connectors[sock.path].body}". A joint joins two bodies.', "plug")
    if node.tag == "conic_limit" and node["angle"] > math.pi * (1 + 1e-12):
        node.report("is more than half a turn.", "angle")
    if node.failed:
        return None
    return Joint(
        node.path,
        node.tag,
        sock.path,
        plug.path,
        axes,
        ball=node.tag != "joint6" and sum(axis.turns for axis in axes) == 3,
        distance=_distance(node),
        cone=node["angle"] if node.tag == "conic_limit" else None,
        enabled=node["enabled"],
        collide=node["collide"],
        break_force=node["break_force"] or math.inf,
        break_torque=node["break_torque"] or math.inf,
        origin=node.origin,
    )


def _distance(node: Node) -> Interval | None:
    if node.tag == "distance":
        low, high = node["range"] or (node["distance"],) * 2
        return low, high
    return (0.0, math.inf) if node.tag == "spring" and node["length"] else None


def read_gear(node: Node, joints: dict[str, Joint]) -> Gear | None:
    up, down = node.axis("up", joints), node.axis("down", joints)
    if not up or not down:
        return None
    if up == down:
        node.report("is the same axis as up. A gear couples two axes.", "down")
    for name, (path, _) in (("up", up), ("down", down)):
        owner, _, axis = path.rpartition("/")
        if path not in joints and joints[owner].ball and axis in _TURNS:
            node.report("is one angle of a free rotation, which a gear cannot couple. Use a <joint6>.", name)
        elif path in joints and joints[path].has_free_length:
            node.report("is a spring, which a gear cannot couple. Use a <slider>.", name)
    offset, backlash = (node.read(name, slides=down[1]) for name in ("offset", "backlash"))
    ratio = _ratio(node, turns_to_slide=down[1] and not up[1])
    if not node["efficiency"]:
        node.report("must be more than 0.", "efficiency")
    if node.failed:
        return None
    return Gear(up[0], down[0], ratio, offset, node["type"] == "pos", node.origin, backlash, node["efficiency"])


def _ratio(node: Node, *, turns_to_slide: bool) -> float:
    """A `radius` or a `lead` counts only if the gear states it, since an `attr` gives those to cylinders too."""
    stated = [name for name in ("ratio", "radius", "lead") if node.states(name) and node[name]]
    if len(stated) > 1:
        node.report(f'cannot be given together with "{stated[0]}".', stated[1])
    elif stated and stated != ["ratio"]:
        if not turns_to_slide:
            node.report("needs an up that turns and a down that slides.", stated[0])
        return float(node["radius"] if stated == ["radius"] else node["lead"] / math.tau)
    return float(node["ratio"])


def within_range(node: Node, name: str, axis: Axis, position: float) -> float:
    """Return the nearest position that the axis allows, with a warning if the attribute `name` asked for another."""
    nearest = min(max(position, axis.range[0]), axis.range[1])
    if name in node.written and not math.isclose(nearest, position, abs_tol=1e-9):
        node.report("is outside the range, so the joint starts at the nearest limit.", name, "warning")
    return nearest


def _axes(node: Node) -> tuple[Axis, ...]:
    match node.tag:
        case "hinge":
            return (_axis(node, "twist"),)
        case "slider":
            return (_axis(node, "z"),)
        case "joint6":
            return _listed_axes(node)
        case "balljoint":
            pos, targetpos = swing_twist_angles(node["pos"]), swing_twist_angles(node["targetpos"])
            axes = _several(_TURNS, pos=pos, targetpos=targetpos, vel=node["vel"], targetvel=node["targetvel"])
            flim = math.inf if node["flim"] is None else node["flim"]
            return tuple(replace(axis, spring=node["spring"], damper=node["damper"], flim=flim) for axis in axes)
        case "universaljoint":
            return _several(_TURNS[:2], pos=node["pos"], vel=node["vel"])
        case "freejoint":
            pos6 = node["pos"] + swing_twist_angles(node["ori"])
            return _several(AXIS_NAMES, pos=pos6, vel=node["vel"] + node["angvel"])
        case "spring" if node["length"]:
            return (Axis("x", spring=node["spring"], damper=node["damper"], targetpos=node["length"]),)
        case "spring":
            slides = _several(_SLIDES, spring=[node["spring"]] * 3, damper=[node["damper"]] * 3)
            return _started(node, slides + _several(_TURNS))
        case "point_to_plane":
            low, high = node["range"]
            across = (Axis("z", (low, high)),) if low or high else ()
            return _started(node, _several(_SLIDES[:2]) + across + _several(_TURNS))
    return _started(node, _several(_FREE_AXES[node.tag])) if node.tag in _FREE_AXES else ()


def _started(node: Node, axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
    """Return the axes at the positions that `start_trn` and `start_rot` give them, within their ranges."""
    six = (*(ZERO if node.tag == "point_to_point" else node["start_trn"]), *swing_twist_angles(node["start_rot"]))
    return tuple(replace(it, pos=min(max(six[it.index], it.range[0]), it.range[1])) for it in axes)


def _several(names: Sequence[AxisName], **columns: Sequence[Any]) -> tuple[Axis, ...]:
    return tuple(Axis(name, **{key: column[i] for key, column in columns.items()}) for i, name in enumerate(names))


def _axis(node: Node, name: AxisName) -> Axis:
    values = {spec.name: node.read(spec.name, slides=name in _SLIDES) for spec in AXIS_ATTRIBUTES}
    axis = Axis(name, **{key: value for key, value in values.items() if value is not None})
    if axis.no_load_speed < math.inf and axis.flim == math.inf:
        node.report('needs "flim", the force or torque at stall.', "no_load_speed")
    return replace(axis, pos=within_range(node, "pos", axis, axis.pos))


def _listed_axes(node: Node) -> tuple[Axis, ...]:
    axes: dict[AxisName, Axis] = {}
    for child in node.each("axis"):
        if child["name"] in axes:
            child.report("is listed twice.", "name")
        elif child["name"]:
            axes[child["name"]] = _axis(child, child["name"])
        node.failed |= child.failed
    return tuple(axes[name] for name in AXIS_NAMES if name in axes)
