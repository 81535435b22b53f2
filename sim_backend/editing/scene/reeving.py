"""Reeving a wire through points that were clicked: its winch, its sheaves and eyes, and its end."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene.adding import add_element
from sim_backend.editing.scene.cabling import millimetres, present_poses, stand_off, start_here
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint, add_connector
from sim_backend.editing.scene.transforms import Poses
from sim_backend.formats.scenebuilder.cable_curves import across, aimed
from sim_backend.formats.scenebuilder.wires import reeved
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.pose import NO_ROTATION, FloatArray, Pose, vec3
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Cylinder
from sim_backend.model.wires import ElementKind, Wire, WireElement, taut_line

WINCH_INPUTS = {"key.pagedown": 1, "key.pageup": -1, "joy.down2": 1, "joy.up2": -1}
"""These inputs pay out (1) and haul in (−1)."""


class WireStop(NamedTuple):
    """A point that was clicked for a new wire."""

    spot: SurfacePoint
    plain: bool
    """If true, it is a fixed end in place of a winch, or an eye in place of a sheave."""
    wheel: tuple[Pose, float] | None = None
    """This is the pose and the radius of the wheel that was clicked, if it was one."""


class PlannedElement(NamedTuple):
    """An element of a wire that is being reeved, where it is now."""

    kind: ElementKind
    body: str | None
    """It is on this body, which is empty for the ground and None for a free end."""
    pose: Pose
    radius: float = 0.0
    needs_wheel: bool = False


class WirePlan(NamedTuple):
    """A wire before it is written into the scene."""

    elements: Sequence[PlannedElement]
    radius: float
    attributes: Mapping[str, Mapping[str, str]]
    """These are the further attributes of each kind of element."""
    speed: float | None = None
    """If this is given, `WINCH_INPUTS` drive the winch at this speed."""


def wheel_at(model: Model, spot: SurfacePoint, pose: Pose) -> tuple[Pose, float] | None:
    """Return the pose and radius of the cylinder on which a point lies, if that is no longer than it is wide."""
    for shape in model.body[spot.body].shapes if spot.body else ():
        wheel, frame = shape.geometry, pose @ shape.pose
        if isinstance(wheel, Cylinder) and wheel.height <= 2 * wheel.radius:
            x, y, z = frame.inverse().apply(spot.point)
            if np.hypot(x, y) < 1.02 * wheel.radius and abs(z) < wheel.height / 2 + 0.02 * wheel.radius:
                return frame, wheel.radius
    return None


def plan_elements(stops: Sequence[WireStop], radius: float, sheave_radius: float) -> list[PlannedElement]:
    """Return an element for each stop. A new sheave lies in the plane of its legs, clear of the surface."""
    points = np.array([stop.wheel[0].trn if stop.wheel else stop.spot.point for stop in stops])
    elements = []
    for index, (spot, plain, wheel) in enumerate(stops):
        normal, at_end = np.array(spot.normal), index in (0, len(stops) - 1)
        if at_end or plain:
            winch = index == 0 and not plain and normal.any()
            kind: ElementKind = "winch" if winch else "node" if at_end else "eye"
            body = spot.body if normal.any() or not at_end else None
            elements.append(PlannedElement(kind, body, Pose(vec3(spot.point + stand_off(radius) * normal))))
        elif wheel:
            elements.append(PlannedElement("sheave", spot.body, wheel[0], wheel[1] + radius))
        else:
            before, after = points[index - 1] - points[index], points[index + 1] - points[index]
            axle = np.cross(before, after)
            if np.linalg.norm(axle) <= 1e-3 * np.linalg.norm(before) * np.linalg.norm(after):
                axle = across(before / (np.linalg.norm(before) or 1.0), normal)
            axle /= np.linalg.norm(axle)
            lift = sheave_radius * np.linalg.norm(np.cross(axle, normal)) + 3 * radius
            pose = Pose(vec3(points[index] + lift * normal), aimed(NO_ROTATION, vec3(axle)))
            elements.append(PlannedElement("sheave", spot.body, pose, sheave_radius, needs_wheel=True))
    return elements


def planned(plan: WirePlan) -> tuple[Wire, FloatArray]:
    """Return the wire as it would be reeved and its centre line, or raise why it cannot be."""
    connectors = [Connector(f"point {number}", "", it.pose) for number, it in enumerate(plan.elements, 1)]
    elements = (
        WireElement(it.kind, connector.path, connector.path, radius=it.radius)
        for it, connector in zip(plan.elements, connectors, strict=True)
    )
    model = Model(bodies=(Body(""),), connectors=tuple(connectors))
    wire = reeved(model, Wire("wire", "", plan.radius, tuple(elements)))
    return wire, taut_line(wire.elements, model.wire_poses(wire))


def add_wire(editor: SceneEditor, name: str, plan: WirePlan, material: str | Mapping[str, str], poses: Poses,
             positions: Mapping[str, float] | None = None) -> str:  # fmt: skip
    """Add a wire and return its path. `material` is the path of a material, or the attributes of a new one.

    Given the current `positions` of the axes, the bodies that it is reeved on get their current pose as their start.
    """
    with editor.change("Add Wire") as outline:
        if positions is not None:
            start_here(editor, {it.body for it in plan.elements if it.body}, poses, positions)
        outline = editor.outline
        now, name = present_poses(outline, poses), outline.unused_name(outline.root, re.sub(r"[^\w-]", "_", name))
        if not isinstance(material, str):
            material = add_element(editor, "cable_material", material, name=f"{name}_sheet")
        children, wheels = [], []
        for number, element in enumerate(plan.elements, 1):
            if element.body is None:
                stated = {"trn": " ".join(millimetres(round(it, 5)) for it in element.pose.trn)}
            else:
                stated = {"connector": add_connector(editor, element.body, f"{name}{number}", element.pose, now)}
            stated |= {"radius": millimetres(element.radius)} if element.radius else {}
            children.append(markup.tag(element.kind, stated | dict(plan.attributes.get(element.kind, {}))))
            wheels += [(stated["connector"], element.radius)] if element.needs_wheel else []
        if wheels:
            size = {"radius": millimetres(wheels[0][1] - plan.radius), "height": millimetres(3 * plan.radius)}
            wheel = add_element(
                editor, "cylinder", size | {"collision": "false", "mass": "false"}, name=f"{name}_wheel"
            )
            looks = add_element(editor, "vmat", {"colorname": "#8b9097"}, name=f"{name}_grey")
            attachments = [markup.tag("attach", {"connector": it, "shape": wheel, "vmat": looks}) for it, _ in wheels]
            editor.apply([editor.inserting(editor.outline.root, attachments)])
        path = add_element(
            editor, "wire", {"material": material, "radius": millimetres(plan.radius)}, children, name=name
        )
        if plan.speed and plan.elements[0].kind == "winch":
            _map_winch(editor, f"{path}/winch", plan.speed)
        return path


def _map_winch(editor: SceneEditor, winch: str, speed: float) -> None:
    ports = [markup.tag("input", {"channel": "0", "path": it, "gain": str(way)}) for it, way in WINCH_INPUTS.items()]
    ports.append(markup.tag("output", {"channel": "0", "path": f"{winch}.targetvel", "gain": f"{speed:.6g}"}))
    controller, root = markup.tag("controller", {"name": "through"}, ports), editor.outline.root
    holder = next((it for it in root.each("controllers") if not editor.outline.source(it)), None)
    editor.apply(
        [editor.inserting(holder or root, [controller if holder else markup.tag("controllers", {}, [controller])])]
    )
