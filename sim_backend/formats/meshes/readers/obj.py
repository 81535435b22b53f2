"""Wavefront OBJ and its material libraries.

Trimesh passes over a line that is indented or has tabs, counts a negative index from the end of the file, and fans
out concave polygons, so it is not used.
"""

from __future__ import annotations

import re
from array import array
from collections import defaultdict

import numpy as np

from sim_backend import progress
from sim_backend.formats.meshes.readers.submeshes import (
    NO_SURFACE,
    MeshError,
    MeshMaterial,
    Submesh,
    Warn,
    check_triangle_limit,
    from_polygons,
    lines_of,
    rgba,
)
from sim_backend.model.pose import FloatArray

_MAP_OPTIONS = re.compile(r"(?:-[a-z]+(?:\s+(?:[-+.\d]+|on|off)(?=\s))*\s+)*")
_NEAR = 0.02
"""A loose edge may end this far from the vertices of faces, as a fraction of the mesh's diagonal."""
_WITHOUT_GEOMETRY = frozenset(
    (
        *("", "vn", "vp", "vc", "s", "mg", "lod", "bevel", "c_interp", "d_interp", "usemap", "maplib", "shadow_obj"),
        *("trace_obj", "ctech", "stech", "cstype", "deg", "bmat", "step", "parm", "trim", "hole", "scrv", "sp", "end"),
        "con",
    )
)
"""These statements add no geometry by themselves."""


def read_obj(data: bytes, name: str, warn: Warn) -> list[Submesh]:
    check_triangle_limit(data.count(b"\nf "), name)
    points, uv = array("d"), array("d")
    polygons: dict[tuple[int, str], tuple[array[int], ...]] = defaultdict(lambda: (array("q"), array("q"), array("q")))
    libraries: list[str] = []
    loose: list[int] = []
    material, carried, part, triangles = "", "", 0, 0
    lines, unknown = lines_of(data.rstrip(b"\x1a")), 0
    for number, line in enumerate([*lines, ""], 1):
        if not number % 50_000:
            progress.tell(f"Reading {name}", 0.6 * number / len(lines))
        line, carried = carried + line, ""
        if line.endswith("\\") and line.lstrip().lower().startswith(("v", "f", "l")):
            carried = line[:-1] + " "
            continue
        kind, *words = line.partition("#")[0].split() or [""]
        kind = kind.lower().strip("\0\ufeff")
        try:
            if kind == "v":
                x, y, z = words[:3]
                points.extend((float(x), float(y), float(z)))
            elif kind == "vt":
                u, v = [*words, "0"][:2]
                uv.extend((float(u), float(v)))
            elif kind in ("l", "p"):
                loose += [_index(word.partition("/")[0], len(points) // 3) for word in words]
            elif kind == "f" and len(words) < 3:
                warn(NO_SURFACE)
            elif kind in ("f", "fo"):
                corners, at, sizes = polygons[part, material]
                for word in words:
                    vertex, _, rest = word.partition("/")
                    texture = rest.partition("/")[0]
                    corners.append(_index(vertex, len(points) // 3))
                    at.append(_index(texture, len(uv) // 2) if texture else -1)
                sizes.append(len(words))
                triangles += len(words) - 2
                check_triangle_limit(triangles, name)
            elif kind in ("o", "g"):
                part += 1
            elif kind == "usemtl":
                material = " ".join(line.split()[1:])
            elif kind == "mtllib":  # One name with spaces in it, or several names.
                libraries += [line.strip()[len(kind) :].strip(), *words]
            elif kind in ("curv", "curv2", "surf"):
                warn("has free-form curves or surfaces, which are left out. Export it as polygons.")
            elif kind not in _WITHOUT_GEOMETRY:
                unknown = unknown or number
        except (ValueError, OverflowError) as error:
            raise MeshError(f'is damaged: line {number} is not a valid "{kind}" line.') from error
    if unknown:
        warn(f"has lines of text that are not understood, and are left out. The first is line {unknown}.")
    vertices, coordinates, submeshes = np.array(points).reshape(-1, 3), np.array(uv).reshape(-1, 2), []
    files = tuple(dict.fromkeys(libraries))[:16]
    for (part, material), (corners, at, sizes) in polygons.items():
        mapped = min(at) >= 0 and max(at) < len(coordinates)
        if max(corners) >= len(vertices):
            raise MeshError(f"is damaged or cut short: a face names vertex {max(corners) + 1} of {len(vertices)}.")
        submesh = from_polygons(
            vertices, np.array(corners), np.array(sizes), coordinates if mapped else None, np.array(at)
        )
        submeshes.append(
            submesh._replace(
                mesh_material=MeshMaterial(name=material, libraries=files) if material else MeshMaterial(), part=part
            )
        )
    if loose and submeshes and (max(loose) >= len(vertices) or _stand_clear(vertices[loose], submeshes)):
        warn(NO_SURFACE)
    return submeshes


def _stand_clear(points: FloatArray, submeshes: list[Submesh]) -> bool:
    """Whether any point lies away from the surface. Decimating a mesh leaves loose edges on it, which add no shape."""
    from scipy.spatial import KDTree

    surface = np.concatenate([submesh.vertices for submesh in submeshes])
    return bool(KDTree(surface).query(points)[0].max() > _NEAR * np.linalg.norm(np.ptp(surface, axis=0)))


def _index(word: str, count: int) -> int:
    index = int(word)
    index += count if index < 0 else -1
    if index < 0:
        raise ValueError(word)
    return index


def read_materials(data: bytes) -> dict[str, MeshMaterial]:
    """Return the materials of a library. One that cannot be understood is left out."""
    entries: dict[str, dict[str, str]] = {}
    entry: dict[str, str] = {}
    for line in lines_of(data):
        kind, rest = [*line.split(maxsplit=1), "", ""][:2]
        if kind.lower() == "newmtl":
            entry = entries[" ".join(rest.split())] = {}
        else:
            entry[kind.lower()] = rest.strip()
    mesh_materials = {}
    for name, entry in entries.items():
        texture = _MAP_OPTIONS.sub("", entry.get("map_kd", ""), count=1)
        try:
            red, green, blue = (entry.get("kd", "1" if texture else "0.8").split() * 3)[:3]
            color = rgba([float(red), float(green), float(blue), float(entry.get("d", "1").split()[0]) or 1.0])
        except (ValueError, IndexError):
            continue
        mesh_materials[name] = MeshMaterial(color, texture)
    return mesh_materials
