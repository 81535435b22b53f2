"""Grouping bodies into one link. Each becomes a namespace inside the link, so its parts keep their names."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.scene import deleting, value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.elements import ELEMENTS, UNIT_ATTRIBUTES
from sim_backend.formats.meshes.mass import MassProperties, combined
from sim_backend.model.bodies import Body
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_FRAME = "body_frame"


def leading_body(bodies: Sequence[Body]) -> Body:
    """Return the body whose name and frame a link takes: a fixed one, and of those the heaviest."""
    return max(bodies, key=lambda it: (not it.dynamical, round(it.mass, 9)))


def group(editor: SceneEditor, paths: Sequence[str]) -> str:
    """Make one body of these, as they stand at the start, and return its path. Joints between them go."""
    return group_each(editor, [paths])[0]


def group_each(editor: SceneEditor, links: Sequence[Sequence[str]]) -> list[str]:
    """Make a body of each list of bodies. No two lists share one, so the model need not be read again in between."""
    with editor.change("Group into a Link"):
        editor.refresh()
        model = editor.model
        return [_group(editor, model, paths) for paths in links]


def _group(editor: SceneEditor, model: Model, paths: Sequence[str]) -> str:
    outline = editor.outline
    bodies = [model.body[it] for it in dict.fromkeys(paths) if it in model.body]
    if len(bodies) < 2:
        raise LinkworkError("Select two or more bodies to make one link of.")
    host, inside = leading_body(bodies), {it.path for it in bodies}
    for path in inside:
        outline.own(outline[path])
        if outline[path].parent is not outline[host.path].parent:
            raise LinkworkError(f'"{path}" and "{host.path}" are not in one namespace, so they cannot be grouped.')
    if joints := [it.path for it in model.joints if inside.issuperset(model.ends(it))]:
        deleting.delete(editor, joints)
    homes: dict[str, str] = {}
    for body in (it for it in bodies if it is not host):
        name = body.path.rpartition("/")[2]
        while name in editor.outline[host.path].children or f"{host.path}/{name}" in homes.values():
            name += "_part"
        homes[body.path] = f"{host.path}/{name}"
    editor.apply(_redirections(editor, host.path, homes))
    outline = editor.outline
    namespaces = [_as_namespace(editor, model.body[path], host, home) for path, home in homes.items()]
    elements = [outline.own(outline[path]) for path in homes]
    removals = [markup.remove_element(editor.document(it), it) for it in elements]
    masses = _stated_mass(outline, host, bodies)
    editor.apply([*removals, editor.inserting(outline[host.path], namespaces)])
    if masses:
        editor.apply(editor.setting(editor.outline[host.path], masses))
    return host.path


def _redirections(editor: SceneEditor, host: str, homes: dict[str, str]) -> list[Edit]:
    """Return the edits that keep references right once each body of `homes` has moved to its path there."""
    edits, framed = [], set()
    for holder, attribute, target in editor.outline.references:
        old = next((it.path for it in target.outward() if it.path in homes), "")
        moves = next((it.path for it in holder.outward() if it.path in homes), "")
        climbs = moves and ".." in holder.written[attribute].text
        if (old and (old != moves or old == target.path)) or climbs:
            path = host if target.path == old else homes.get(old, "") + target.path.removeprefix(old)
            spec = ELEMENTS[holder.tag].attribute[attribute]
            if target.path == old and "connector" in spec.options:  # It means the body's frame, not the link's.
                path = f"{homes[old]}/{_FRAME}"
                framed.add(old)
            elif spec.type == "signal":
                path += "." + holder.written[attribute].text.rpartition(".")[2]
            edits += editor.setting(holder, {attribute: path})
    frame = [markup.tag("connector", {"name": _FRAME})]
    return edits + [editor.inserting(editor.outline[it], frame) for it in sorted(framed)]


def _as_namespace(editor: SceneEditor, body: Body, host: Body, path: str) -> str:
    node, host_node = editor.outline[body.path], editor.outline[host.path]
    element = editor.outline.own(node)
    if node.units != host_node.units and any(host_node.states(it.name) for it in UNIT_ATTRIBUTES):
        raise LinkworkError(f'"{host.path}" states other units than "{body.path}", so they cannot be grouped.')
    text = editor.document(element).text[element.head.end : element.span.end]
    content = textwrap.dedent("\n".join(text.rpartition("<")[0].splitlines())).strip()
    units = {it.name: element.get(it.name) for it in UNIT_ATTRIBUTES if it.name in element.attributes}
    place = value_text.pose_attributes(host.pose.inverse() @ body.pose, node.units)
    return markup.tag("namespace", {"name": path.rpartition("/")[2], **units, **place}, [content] if content else [])


def _stated_mass(outline: Outline, host: Body, bodies: Sequence[Body]) -> dict[str, str]:
    """Return the attributes that give the link the mass of its bodies, unless all take theirs from their shapes."""
    if all(outline[it.path]["auto_mass"] for it in bodies) or not any(it.mass for it in bodies):
        return {}
    parts = [(MassProperties(it.mass, np.array(it.center), np.array(it.inertia)), it.pose) for it in bodies]
    mass, center, inertia = combined([it.placed(host.pose.inverse() @ pose, 1.0) for it, pose in parts])
    return {
        "auto_mass": "false",
        "mass": f"{mass:.9g}kg",
        "center": " ".join(f"{it:z.9g}m" for it in center),
        "inertia": " ".join(f"{it:z.9g}[kg*m^2]" for it in inertia.ravel()),
    }
