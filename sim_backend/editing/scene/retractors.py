"""Turning a cable's clamp into a spring retractor: a carriage that slides along the cable's direction."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.adding import add_element
from sim_backend.editing.scene.cabling import millimetres, present_poses, repoint
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import add_connector
from sim_backend.formats.scenebuilder.cable_curves import Z, aimed
from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.cables import Cable, anchor_as_it_lies
from sim_backend.model.pose import Pose, rotate
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_CARRIAGE_SHARE = 0.1
"""A carriage weighs this share of its cable."""


class Retractor(NamedTuple):
    """The figures of a retractor's data sheet."""

    stroke: float
    preload: float
    """The spring pulls with this force while it is fully retracted."""
    full_force: float
    """The spring pulls with this force at the end of its stroke."""


def nearest_clamp(cable: Cable, at: float) -> int:
    """Return the index of the node that is clamped nearest to a place on a cable."""
    clamped = [index for index, node in enumerate(cable.nodes) if node.connector and node.joint != "slide"]
    if not clamped:
        raise LinkworkError(f'"{cable.path}" has no clamp to put on a retractor.')
    return min(clamped, key=lambda index: abs(cable.route.node_at[index] - at))


def track(model: Model, cable: Cable, index: int, stroke: float) -> tuple[Pose, tuple[float, float]]:
    """Return the starting pose of a node's carriage, whose z is the cable's direction, and its range along that.

    It is pulled out towards the cable's last end or, if it holds that end, towards the first.
    """
    node, route = cable.nodes[index], cable.route
    connector = model.connector[node.connector]
    pose = model.body[connector.body].pose @ connector.pose
    if node.joint != "lock":
        laid = anchor_as_it_lies(cable.places, np.array(route.points), np.array(route.frames), route.node_at[index])
        pose = Pose(pose.trn, aimed(pose.rot, rotate(laid.rot, Z)))
    return pose, (-stroke, 0.0) if index == len(cable.nodes) - 1 else (0.0, stroke)


def add_retractor(editor: SceneEditor, cable: str, index: int, retractor: Retractor) -> str:
    """Put a cable's node on a critically damped, sprung carriage, and return the path of the carriage's slider."""
    if retractor.full_force <= retractor.preload:
        raise LinkworkError("A spring pulls harder at full stroke than when it is retracted.")
    with editor.change("Add Retractor") as outline:
        model, node = outline.model, outline[cable].each("node")[index]
        outline.own(node)
        laid, node_path, held = model.cable[cable], node.path, model.cable[cable].nodes[index].connector
        pose, ends = track(model, laid, index, retractor.stroke)
        name = outline.unused_name(outline.root, f"{cable.rpartition('/')[2]}_retractor")
        rail = held
        if laid.nodes[index].joint != "lock":
            rail = add_connector(editor, model.connector[held].body, name, pose, present_poses(outline, {}))
        width, mass = laid.section.width, _CARRIAGE_SHARE * summarize_cable(model, laid).mass
        spring = (retractor.full_force - retractor.preload) / retractor.stroke
        parts = [
            markup.tag("connector", {"name": "clamp"}),
            markup.tag("box", {"name": "shape", "size": " ".join([millimetres(2 * width)] * 3), "collision": "false"}),
            markup.tag("vmat", {"name": "colour", "colorname": "#e8772e"}),
            markup.tag("attach", {"connector": "clamp", "shape": "shape", "vmat": "colour"}),
        ]
        stated = {"mass": f"{mass:.3g}kg", "inertia": f"{mass * width**2:.3g}[kg*m^2]"}
        stated |= value_text.pose_attributes(pose, outline.root.units)
        carriage = add_element(editor, "body", stated, parts, name=f"{name}_carriage")
        drive = {
            "range": " ".join(map(millimetres, ends)),
            "spring": f"{spring:.4g}[N/m]",
            "damper": f"{2 * (spring * mass) ** 0.5:.3g}[N*s/m]",
            "targetpos": millimetres(round(-np.sign(sum(ends)) * retractor.preload / spring, 6)),
        }
        slider = add_element(editor, "slider", {"sock": rail, "plug": f"{carriage}/clamp", **drive}, name=name)
        repoint(editor, held, f"{carriage}/clamp", node_path)
        return slider
