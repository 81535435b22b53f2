"""Making a mechanism of an assembly's parts, from the links and joints that the user has accepted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from sim_backend.editing.cad.grouping import group_each
from sim_backend.editing.cad.suggestions import SuggestedJoint
from sim_backend.editing.scene import joining, value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.elements.common import STEP_ENDINGS
from sim_backend.formats.syntax.units import ANGULAR_DAMPING, ANGULAR_SPEED
from sim_backend.model.extent import bounds
from sim_backend.model.scene import STANDARD_GRAVITY

_SLIP = 0.01
"""A motor loses this fraction of its speed when it lifts all the moving links at arm's length."""


class Motor(NamedTuple):
    """A drive that turns one hinge at a speed, in rad/s."""

    joint: SuggestedJoint
    speed: float


def cad_bodies(outline: Outline) -> list[str]:
    """Return the scene's own bodies that have a shape from a STEP file."""
    nodes = [it for path in outline.model.body if (it := outline.nodes.get(path)) and not outline.source(it)]
    return [
        node.path
        for node, attached in zip(nodes, outline.attachments(nodes), strict=True)
        if any(it.tag == "mesh" and (it["filename"] or "").lower().endswith(STEP_ENDINGS) for _, it in attached)
    ]


def build(
    editor: SceneEditor,
    links: Sequence[Sequence[str]],
    joints: Sequence[SuggestedJoint],
    base: str,
    motor: Motor | None,
) -> list[str]:
    """Group the parts of each link, fix only the link that holds `base`, and add the joints. Return their paths."""
    with editor.change("Make a Mechanism"):
        several, link_of = [it for it in links if len(it) > 1], {it[0]: it[0] for it in links}
        for parts, link in zip(several, group_each(editor, several), strict=True):
            link_of |= dict.fromkeys(parts, link)
        outline, made = editor.outline, []
        fixings = {it: None if it != link_of[base] else "false" for it in link_of.values()}
        editor.apply(
            edit for it, value in fixings.items() for edit in editor.setting(outline[it], {"dynamical": value})
        )
        editor.refresh()
        reached, pending = {link_of[base]}, list(joints)
        while pending:  # Joints go outwards from the base, so that each socket is on the link nearer to it.
            joint = next((it for it in pending if reached & {link_of[part] for part in it.parts}), pending[0])
            pending.remove(joint)
            inner, outer = sorted((link_of[it] for it in joint.parts), key=lambda it: it not in reached)
            reached |= {inner, outer}
            ends = (joining.SurfacePoint(it, joint.face.center, joint.face.axis) for it in (outer, inner))
            made.append(joining.join(editor, joint.kind, next(ends), next(ends), joint.face.axis, {}, "stay"))
            if motor and motor.joint == joint:
                _add_motor(editor, made[-1], sorted(set(link_of.values())), motor.speed)
        return made


def _add_motor(editor: SceneEditor, hinge: str, links: Sequence[str], speed: float) -> None:
    model, node = editor.model, editor.outline[hinge]
    moving = [model.body[it] for it in links if model.body[it].dynamical]
    length = math.dist(*bounds(((it, it.pose) for it in moving), model.meshes))
    damper = STANDARD_GRAVITY * sum(it.mass for it in moving) * length / (_SLIP * max(abs(speed), 1.0))
    gains = {
        "damper": value_text.numbers([float(f"{damper:.2g}")], ANGULAR_DAMPING, node.units),
        "targetvel": value_text.numbers([speed], ANGULAR_SPEED, node.units),
    }
    editor.apply(editor.setting(node, gains))
