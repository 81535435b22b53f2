"""The triangles of one COLLADA `geometry`, from each kind of primitive that has a surface."""

from __future__ import annotations

from xml.etree.ElementTree import Element

import numpy as np

from sim_backend.formats.meshes.readers.submeshes import (
    NO_SURFACE,
    Indices,
    MeshError,
    Submesh,
    Warn,
    check_triangle_limit,
    ear_clip,
    fan_triangles,
    from_polygons,
    strip_triangles,
)
from sim_backend.model.pose import FloatArray

_SURFACES = ("triangles", "polylist", "polygons", "tristrips", "trifans")


def numbers(text: str | None) -> FloatArray:
    """Parse a list of numbers. A comma is a decimal mark, as some exporters write; COLLADA has no other use for it."""
    return np.array((text or "").replace(",", ".").split(), dtype=float)


def source_rows(source: Element, width: int) -> FloatArray:
    """Return the first `width` values of each row of a `source`."""
    values, accessor = numbers(source.findtext("float_array")), source.find("technique_common/accessor")
    if accessor is None:
        return values.reshape(-1, width)
    params = accessor.findall("param")
    stride, values = int(accessor.get("stride", len(params) or width)), values[int(accessor.get("offset", 0)) :]
    named = [index for index, it in enumerate(params) if it.get("name")]  # A param without a name is to be skipped.
    rows = values[: len(values) // stride * stride].reshape(-1, stride)
    return rows[:, named[:width] if len(named) >= width else list(range(width))]


def read_geometry(geometry: Element, name: str, warn: Warn) -> list[tuple[Submesh, str]]:
    """Return each primitive's triangles, with the symbol of its material."""
    mesh = next((it for it in geometry if it.tag in ("mesh", "convex_mesh") and len(it)), None)
    if mesh is None:
        if kinds := [it.tag for it in geometry if it.tag in ("spline", "brep", "convex_mesh")]:
            warn(f"has a <{kinds[0]}>, which is left out. Export it as a mesh.")
        return []
    if any(it.tag in ("lines", "linestrips") and it.findtext("p", "").strip() for it in mesh):
        warn(NO_SURFACE)
    reader = _Mesh(mesh, name, warn)
    found = ((reader.submesh(it), it.get("material", "")) for it in mesh if it.tag in _SURFACES)
    return [(submesh, symbol) for submesh, symbol in found if submesh]


def _integers(element: Element) -> Indices:
    return np.array((element.text or "").split(), dtype=np.int64)


class _Mesh:
    def __init__(self, mesh: Element, name: str, warn: Warn) -> None:
        self._name, self._warn = name, warn
        self._sources = {it.get("id"): it for it in mesh.findall("source")}
        self._shared = mesh.findall("vertices/input")
        self._rows: dict[str, FloatArray] = {}

    def submesh(self, primitive: Element) -> Submesh | None:
        lists = [_integers(it) for it in primitive.findall("p")]
        if not any(map(len, lists)) and primitive.find("ph") is None:
            self._compare(primitive, 0)
            return None
        inputs = [(it, int(it.get("offset", 0))) for it in primitive.findall("input")]
        width = 1 + max(offset for _, offset in inputs)
        vertex = next(offset for it, offset in inputs if it.get("semantic") == "VERTEX")
        inputs += [(it, vertex) for it in self._shared]
        points = self._source(next(it for it, _ in inputs if it.get("semantic") == "POSITION"), 3)
        rows, sizes = self._polygons(primitive, [it.reshape(-1, width) for it in lists])
        for holed in primitive.findall("ph"):
            rings = [_integers(it).reshape(-1, width) for it in (*holed.findall("p"), *holed.findall("h"))]
            corners = np.concatenate(rings)
            outline = points[rings[0][:, vertex]]
            normal = np.cross(outline - outline[0], np.roll(outline, -1, axis=0) - outline[0]).sum(axis=0)
            triangles = ear_clip(points[corners[:, vertex]], normal, np.cumsum([len(it) for it in rings]))
            rows = np.concatenate([rows, corners[triangles.ravel()]])
            sizes = np.concatenate([sizes, np.full(len(triangles), 3)])
        check_triangle_limit(len(rows) - 2 * len(sizes), self._name)
        if (sizes < 3).any():
            self._warn(NO_SURFACE)
        if not len(rows):
            return None
        uv, at = None, rows[:, vertex]
        for mapping, offset in [it for it in inputs if it[0].get("semantic") == "TEXCOORD"][:1]:
            try:
                uv, at = self._source(mapping, 2), rows[:, offset]
                if at.min() < 0 or at.max() >= len(uv):
                    raise IndexError(offset)
            except (LookupError, ValueError):
                uv = None
                self._warn("has texture coordinates that cannot be read, which are left out.")
        return from_polygons(points, rows[:, vertex], sizes, uv, at)

    def _polygons(self, primitive: Element, lists: list[Indices]) -> tuple[Indices, Indices]:
        """Return the corners of all polygons, a row of indices each, and how many corners each polygon has."""
        width = 1 + max(int(it.get("offset", 0)) for it in primitive.findall("input"))
        if primitive.tag in ("tristrips", "trifans"):
            unroll = strip_triangles if primitive.tag == "tristrips" else fan_triangles
            lists = [it[unroll(np.arange(len(it))).ravel()] for it in lists]
        rows = np.concatenate([np.zeros((0, width), dtype=np.int64), *lists])
        sizes: Indices
        if primitive.tag == "polygons":
            sizes = np.array([len(it) for it in lists], dtype=np.int64)
        elif (counts := primitive.find("vcount")) is not None:
            sizes = _integers(counts)
        else:
            sizes = np.full(len(rows) // 3, 3)
        if sizes.sum() != len(rows) or (sizes < 0).any():
            raise MeshError(f"is damaged: the indices of a <{primitive.tag}> do not make whole polygons.")
        whole = len(sizes) if primitive.tag in ("triangles", "polylist") else len(lists) + len(primitive.findall("ph"))
        self._compare(primitive, whole)
        return rows, sizes

    def _compare(self, primitive: Element, held: int) -> None:
        if (stated := primitive.get("count", "")).isdigit() and held < int(stated):
            self._warn(f"has a <{primitive.tag}> that states a count of {stated} but holds only {held}.")

    def _source(self, reference: Element, width: int) -> FloatArray:
        if (key := reference.get("source", "").removeprefix("#")) not in self._rows:
            self._rows[key] = source_rows(self._sources[key], width)
        return self._rows[key]
