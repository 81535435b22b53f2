"""STL, PLY and glTF, which trimesh reads once they have been checked and tidied."""

from __future__ import annotations

import io
import json
import logging
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.mesh_readers.pieces import Look, Piece, lines_of, rgba, within_limit

_STL_HEAD = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_GLB_HEAD = 20
_MOST_COLORS = 64

# Trimesh logs a traceback for each texture that it cannot load.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def read_stl(data: bytes, name: str) -> list[Piece]:
    """In a text file, what stands where a binary one counts its facets is a number far too large for its length."""
    count = int.from_bytes(data[_STL_HEAD - 4 : _STL_HEAD], "little")
    if count and _STL_HEAD + count * _STL_FACET.itemsize <= len(data):
        within_limit(count, name)
        corners = np.frombuffer(data, _STL_FACET, count, _STL_HEAD)["corners"]
        return [Piece(corners.reshape(-1, 3).astype(float), np.arange(3 * count).reshape(-1, 3))]
    text = "\n".join(lines_of(data)).lower()
    if text.rfind("endsolid") < text.rfind("facet "):
        raise ValueError("the last solid has no end")
    meshes = _scene(text.encode("ascii", "replace"), "stl").geometry.values()
    return [Piece(np.array(mesh.vertices), np.array(mesh.faces)) for mesh in meshes]


def read_ply(data: bytes, name: str) -> list[Piece]:
    """Colours of faces or vertices become materials, rounded as coarsely as it takes to have only a few."""
    header, end, rest = data.partition(b"end_header")
    if b"binary_" not in header.partition(b"element ")[0]:
        rest = "\n".join(lines_of(rest)).encode()
    lines = (line.strip() for line in lines_of(header))
    data = "".join(f"{it}\n" for it in lines if it and not it.startswith(("comment", "obj_info"))).encode() + end + rest
    if faces := re.search(rb"element\s+face\s+(\d{1,18})", header):
        within_limit(int(faces[1]), name)
    texture = re.search(rb"(?i)comment\s+TextureFile\s+([^\r\n]+)", header)
    pieces = []
    for mesh in _scene(data, "ply", skip_materials=True).geometry.values():
        whole = Piece(np.array(mesh.vertices), np.array(getattr(mesh, "faces", ())), _uv(mesh))
        if texture and whole.uv is not None:
            pieces.append(whole._replace(look=Look((1.0, 1.0, 1.0, 1.0), lines_of(texture[1])[0].strip())))
        else:
            pieces += _by_color(whole, mesh)
    return pieces


def gltf_files(data: bytes) -> list[str]:
    """Return the names of the other files in which a glTF file keeps its triangles and images."""
    header = _gltf_header(data)
    names = (it.get("uri", "data:") for kind in ("buffers", "images") for it in header.get(kind, ()))
    return [name for name in dict.fromkeys(names) if not name.startswith("data:")]


def read_gltf(data: bytes, name: str, files: Mapping[str, bytes]) -> list[Piece]:
    header = _gltf_header(data)
    within_limit(sum(abs(it["count"]) for it in header.get("accessors", ())) // 12, name)
    if len(header.get("nodes", ())) > limits.ELEMENTS:
        raise limits.LimitError(f'"{name}" has more nodes than the limit of {limits.ELEMENTS:,}.')
    scene = _scene(data, "glb" if data.startswith(b"glTF") else "gltf", resolver=files)
    meshes = {key: mesh for key, mesh in scene.geometry.items() if hasattr(mesh, "faces")}
    placed = [it for it in (scene.graph[node] for node in scene.graph.nodes_geometry) if it[1] in meshes]
    within_limit(sum(len(meshes[key].faces) for _, key in placed), name)
    pieces = {key: _gltf_pieces(mesh) for key, mesh in meshes.items()}
    return [piece.transformed(matrix) for matrix, key in placed for piece in pieces[key]]


def _gltf_header(data: bytes) -> Any:
    binary = data.startswith(b"glTF")
    return json.loads(data[_GLB_HEAD : _GLB_HEAD + int.from_bytes(data[12:16], "little")] if binary else data)


def _gltf_pieces(mesh: Any) -> list[Piece]:
    whole = Piece(np.array(mesh.vertices), np.array(mesh.faces), _uv(mesh))
    if (material := getattr(mesh.visual, "material", None)) is None:
        return _by_color(whole, mesh)
    linear = np.ones(4) if material.baseColorFactor is None else material.baseColorFactor / 255
    image, picture = io.BytesIO(), material.baseColorTexture
    if picture is not None and max(picture.size) <= limits.TEXTURE_SIDE:
        picture.convert("RGBA").save(image, "PNG", compress_level=1)
    alpha = linear[3] if material.alphaMode == "BLEND" else 1.0
    return [whole._replace(look=Look(rgba([*linear[:3] ** (1 / 2.2), alpha]), image=image.getvalue()))]


def _scene(data: bytes, kind: str, **options: Any) -> Any:
    import trimesh

    return trimesh.load_scene(io.BytesIO(data), file_type=kind, process=False, **options)


def _uv(mesh: Any) -> Any:
    uv = getattr(mesh.visual, "uv", None)
    return None if uv is None else np.array(uv, dtype=float)


def _by_color(whole: Piece, mesh: Any) -> list[Piece]:
    if mesh.visual.kind not in ("face", "vertex") or not len(whole.faces):
        return [whole]
    colors = np.array(mesh.visual.face_colors)[:, :3].astype(np.int64)
    for shift in range(7):
        shades, shade_of = np.unique((colors >> shift) @ (1, 1 << 8, 1 << 16), return_inverse=True)
        if len(shades) <= _MOST_COLORS:
            break
    chosen = (shade_of == shade for shade in range(len(shades)))
    return [whole._replace(faces=whole.faces[it], look=Look(rgba(colors[it].mean(axis=0) / 255))) for it in chosen]
