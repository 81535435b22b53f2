"""COLLADA, as ROS tools treat it: its unit of length counts, and its up axis does not."""

from __future__ import annotations

import io
from typing import Any
from xml.parsers import expat

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.mesh_readers.pieces import Look, Piece, of_corners, rgba, within_limit
from sim_backend.model.source import LinkworkError


def read_dae(data: bytes, name: str) -> list[Piece]:
    import collada  # type: ignore[import-untyped]

    _check_xml(data, name)
    # Lights, effects and images that are broken must not cost the triangles.
    document = collada.Collada(io.BytesIO(data), ignore=[collada.DaeError])
    unit = float(document.assetInfo.unitmeter or 1.0)
    scene = document.scene or next(iter(document.scenes), None)
    outermost = scene.nodes if scene else [collada.scene.GeometryNode(it) for it in document.geometries]
    pending = [(node, np.diag([unit, unit, unit, 1.0])) for node in reversed(outermost)]
    placed, visits, triangles = [], 0, 0
    while pending:
        node, matrix = pending.pop()
        visits += 1
        if visits > limits.ELEMENTS:
            raise limits.LimitError(f'"{name}" expands past the limit of {limits.ELEMENTS:,} nodes.')
        if isinstance(node, collada.scene.GeometryNode):
            materials = {it.symbol: it.target for it in node.materials}
            for primitive in node.geometry.primitives:
                if not isinstance(primitive, collada.lineset.LineSet) and len(primitive):
                    placed.append((primitive, materials.get(primitive.material), matrix))
                    triangles += primitive.vertex_index.size - 2 * len(primitive)
            within_limit(triangles, name)
            visits += len(node.geometry.primitives)
        elif isinstance(node, collada.scene.Node):
            inner = matrix @ node.matrix
            pending += [(child, inner) for child in reversed(node.children)]
    if sum(len(it.primitives) for it in document.geometries) < 1 or _lost_geometry(document):
        raise ValueError("a geometry cannot be read")
    pieces = {primitive: _piece(primitive) for primitive in {it[0] for it in placed}}
    return [pieces[it].transformed(matrix)._replace(look=_look(material)) for it, material, matrix in placed]


def _check_xml(data: bytes, name: str) -> None:
    def refuse(entity: str, *_: object) -> None:
        raise LinkworkError(f'"{name}" declares the entity "{entity}", and all entities are refused.')

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.Parse(data, True)


def _lost_geometry(document: Any) -> bool:
    written = document.xmlnode.findall(".//{*}library_geometries/{*}geometry/{*}mesh")
    return len(document.geometries) < sum(mesh.find(".//{*}p") is not None for mesh in written)


def _piece(primitive: Any) -> Piece:
    corners = primitive.vertex_index.ravel()
    sizes = np.array(primitive.vcounts) if hasattr(primitive, "vcounts") else np.full(len(corners) // 3, 3)
    mapped = len(primitive.texcoordset) > 0
    uv = np.array(primitive.texcoordset[0], dtype=float)[:, :2] if mapped else None
    at = primitive.texcoord_indexset[0].ravel() if mapped else corners
    return of_corners(np.array(primitive.vertex, dtype=float), corners, sizes, uv, at)


def _look(material: Any) -> Look:
    diffuse = material.effect.diffuse if material else None
    if hasattr(diffuse, "sampler"):
        return Look((1.0, 1.0, 1.0, 1.0), diffuse.sampler.surface.image.path or "")  # type: ignore[union-attr]
    # Exporters disagree on which way `transparency` runs, so only the colour's own alpha counts.
    return Look(rgba([*diffuse[:3], diffuse[3] or 1.0])) if isinstance(diffuse, tuple) else Look()
