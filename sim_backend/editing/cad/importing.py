"""Putting the parts of a STEP file into a scene, each as a body."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.adding import add_element, upright_rotation
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats.step import DENSITIES
from sim_backend.formats.storage.files import absolute
from sim_backend.model.extent import point_bounds
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import FloatArray, Pose, Vec3, rotation_matrix, vec3

_CLEARANCE = 0.5
"""An assembly of several parts stands this far above its foot, in its own lengths, so that its links can swing."""


def part_volumes(file: Path) -> dict[str, float]:
    from sim_backend.formats.meshes.cad.assembly import load_assembly
    from sim_backend.formats.meshes.store import load_mesh

    return {name: load_mesh(file, part=name).mass[0].mass for name in load_assembly(file).parts}


def assembly_bounds(file: Path) -> FloatArray:
    """Return the least and the greatest corner of all the parts."""
    from sim_backend.formats.meshes.cad.assembly import load_assembly

    parts = load_assembly(file).parts.values()
    points = np.concatenate([it.shape.mesh.vertices @ rotation_matrix(it.pose.rot).T + it.pose.trn for it in parts])
    return point_bounds(points)


def add_assembly(editor: SceneEditor, file: Path, material: str, up: str, foot: Vec3) -> str:
    """Add the parts over a point, with the file's axis `up` upwards, and return the namespace that holds them.

    Of several parts the largest is fixed, and none collides with another, since their hulls fill their bores.
    """
    from sim_backend.formats.meshes.cad.assembly import load_assembly

    file = absolute(file)
    parts, volumes = load_assembly(file).parts, part_volumes(file)
    with editor.change(f"Add {file.name}") as outline:
        model, units = outline.model, outline.root.units
        source = value_text.relative_name(file, editor.document(outline.own(outline.root)).path.parent)
        pmat = next(it for it in numbered_names(material) if it not in parts)
        base = max(volumes, key=volumes.__getitem__) if len(parts) > 1 else ""
        children = [markup.tag("pmat", {"name": pmat, "density": f"{DENSITIES[material]:g}[kg/m^3]"})]
        for part in parts.values():
            attributes = {"name": part.name, **value_text.pose_attributes(part.pose, units), "auto_mass": "true"}
            inside = [
                markup.tag("connector", {"name": "origin"}),
                markup.tag("mesh", {"name": "shape", "filename": source, "part": part.name}),
                markup.tag("attach", {"connector": "origin", "shape": "shape", "pmat": pmat}),
            ]
            children.append(
                markup.tag("body", attributes | ({"dynamical": "false"} if part.name == base else {}), inside)
            )
        if base:
            children.append(markup.tag("contact_group", {"enable": "false", "all_bodies": "true"}))
        turn = upright_rotation(up, model.up)
        corners = assembly_bounds(file) @ rotation_matrix(turn).T
        size = np.abs(corners[1] - corners[0])
        sole = corners.mean(axis=0) - (size / 2 + _CLEARANCE * size.max() * bool(base)) * model.up_vector
        place = value_text.pose_attributes(Pose(vec3(np.round(foot - sole, 6)), turn), units)
        return add_element(editor, "namespace", place, children, name=file.stem)
