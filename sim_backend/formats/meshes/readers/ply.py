"""PLY, in binary and as text. The data must be exactly what the header states."""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.formats.meshes.readers.submeshes import (
    NO_SURFACE,
    WHITE,
    MeshError,
    MeshMaterial,
    Submesh,
    Warn,
    by_color,
    check_triangle_limit,
    from_polygons,
    lines_of,
    strip_triangles,
    triangulated,
)

_TYPES = {
    **{"char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"},
    **{"int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "float32": "f"},
    **{"int64": "q", "uint64": "Q", "float16": "e", "float64": "d"},
}
"""Both `struct` and numpy know each type by this code."""
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_UV_NAMES = (("texture_u", "texture_v"), ("u", "v"), ("s", "t"))


class _Property(NamedTuple):
    name: str
    code: str
    length_code: str
    """This is the type of a list's length. It is empty for a single value."""


class _Element(NamedTuple):
    name: str
    rows: int
    properties: list[_Property]


class _Column(NamedTuple):
    """The values of one property, row after row, with how many of them each row has."""

    values: NDArray[Any]
    sizes: NDArray[Any]
    code: str


_Table = dict[str, _Column]


def read_ply(data: bytes, name: str, warn: Warn) -> list[Submesh]:
    tables, texture = _tables(data, name)
    vertex, face = tables.get("vertex"), tables.get("face")
    if not vertex:
        return []
    if "edge" in tables:
        warn(NO_SURFACE)
    points, submeshes = np.column_stack([vertex[axis].values for axis in "xyz"]).astype(float), []
    names = next((it for it in _UV_NAMES if set(it) <= vertex.keys()), ())
    uv = np.column_stack([vertex[it].values for it in names]).astype(float) if names else None
    mesh_material, vertex_colors = MeshMaterial(WHITE, texture) if texture else MeshMaterial(), _colors(vertex)

    def colored(submesh: Submesh, face_colors: NDArray[Any] | None = None) -> list[Submesh]:
        if texture and uv is not None:
            return [submesh._replace(mesh_material=mesh_material)]
        if face_colors is None and vertex_colors is not None:
            face_colors = vertex_colors[submesh.faces].mean(axis=1)
        return [submesh] if face_colors is None else by_color(submesh, face_colors)

    if face:
        corners, sizes = _corners(face, len(points))
        check_triangle_limit(int(sizes.sum()) - 2 * len(sizes), name)
        if (sizes < 3).any():
            warn(NO_SURFACE)
        if (
            "texcoord" in face
            and np.array_equal(face["texcoord"].sizes, 2 * sizes)
            and (texture or not _colors_in(face))
        ):
            own, at = np.unique(face["texcoord"].values.reshape(-1, 2).astype(float), axis=0, return_inverse=True)
            submeshes.append(
                from_polygons(points, corners, sizes, own, at.ravel())._replace(mesh_material=mesh_material)
            )
        else:
            triangles, colors = triangulated(points[corners], sizes), _colors(face)
            polygon_of = np.repeat(np.arange(len(sizes)), sizes)[triangles[:, 0]]
            submeshes += colored(
                Submesh(points, corners[triangles], uv), None if colors is None else colors[polygon_of]
            )
    if "tristrips" in tables:
        corners, sizes = _corners(tables["tristrips"], len(points), least=-1)
        corners = np.insert(corners, np.cumsum(sizes), -1)  # An index of -1 ends a strip.
        strips = [strip_triangles(it[it >= 0]) for it in np.split(corners, np.flatnonzero(corners < 0))]
        submeshes += colored(Submesh(points, np.concatenate(strips), uv))
    return submeshes


def _corners(table: _Table, vertices: int, least: int = 0) -> tuple[NDArray[Any], NDArray[Any]]:
    values, sizes, _ = table.get("vertex_indices") or table.get("vertex_index") or next(iter(table.values()))
    if not ((values >= least) & (values < vertices) & (values % 1 == 0)).all():
        raise MeshError("is damaged: its faces and vertices do not match.")
    return values.astype(np.int64), sizes


def _colors_in(table: _Table) -> list[_Column]:
    for prefix in ("", "diffuse_"):
        if len(found := [table[prefix + it] for it in ("red", "green", "blue") if prefix + it in table]) == 3:
            return found
    return []


def _colors(table: _Table) -> NDArray[Any] | None:
    """Return each row's colour, from 0 to 255."""
    if not (channels := _colors_in(table)):
        return None
    colors = np.column_stack([it.values for it in channels]).astype(float)
    return colors * 255 if channels[0].code in "efd" and colors.max() <= 1 else colors


def _tables(data: bytes, name: str) -> tuple[dict[str, _Table], str]:
    """Return the elements that have any rows, and the name of the texture."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = "\n".join(lines_of(data)).encode()
    header, body = re.split(rb"(?i)(?<=[\r\n])[ \t]*end_header[ \t]*(?=[\r\n])", data, maxsplit=1)
    order, elements, texture = _header(header)
    check_triangle_limit(sum(it.rows for it in elements if it.name == "face"), name)
    if order:
        body = body[2:] if body.startswith(b"\r\n") and not header.rstrip(b" \t").endswith(b"\r") else body[1:]
    else:  # Text becomes a row of doubles, and is then read as a binary file would be.
        words = re.sub(rb"(?m)^\s*(?:comment|#).*", b"", body.replace(b"\r", b"\n")).rstrip(b"\0\x1a \n").split()
        body = np.array(words, dtype="<f8").tobytes()
    tables, start = {}, 0
    for element in elements:
        if element.rows and element.properties:
            tables[element.name], start = _table(body, start, element, order)
    if body[start:].strip(b"\0 \r\n") if order else body[start:]:
        counts = ", ".join(f"{it.name} {it.rows:,}" for it in elements)
        raise MeshError(f"is damaged: it holds more than its header states ({counts}).")
    return tables, texture


def _header(header: bytes) -> tuple[str, list[_Element], str]:
    order, texture, elements = "", "", list[_Element]()
    for number, line in enumerate(lines_of(header), 1):
        try:
            match line.lower().split():
                case ["format", encoding, *_]:
                    order = _BYTE_ORDERS[encoding]
                case ["comment", "texturefile", _, *_]:
                    texture = texture or line.split(maxsplit=2)[2].strip()
                case ["element", name, rows] if rows.isdigit() and all(it.name != name for it in elements):
                    elements.append(_Element(name, int(rows), []))
                case ["property", "list", length, kind, name]:
                    elements[-1].properties.append(_Property(name, _TYPES[kind], _TYPES[length]))
                case ["property", kind, name]:
                    elements[-1].properties.append(_Property(name, _TYPES[kind], ""))
                case ["element" | "property", *_]:
                    raise ValueError(line)
        except (LookupError, ValueError) as error:
            raise MeshError(f"is damaged: line {number} of its header is not valid.") from error
    return order, elements, texture


def _table(body: bytes, start: int, element: _Element, order: str) -> tuple[_Table, int]:
    """Return an element's columns, and where the next element starts. `order` is empty for a row of doubles."""

    def stored(code: str) -> str:
        return order + code if order else "<d"

    def row(at: int, number: int) -> tuple[list[tuple[Any, ...]], int]:
        cells = []
        try:
            for _, code, length_code in element.properties:
                size = 1
                if length_code:
                    (size,) = struct.unpack_from(stored(length_code), body, at)
                    at += struct.calcsize(stored(length_code))
                    if size < 0 or size % 1:
                        raise MeshError(f"is damaged: {element.name} {number + 1:,} does not match its header.")
                layout = f"{stored(code)[0]}{int(size)}{stored(code)[1]}"
                cells.append(struct.unpack_from(layout, body, at))
                at += struct.calcsize(layout)
        except struct.error as error:
            stated = f'its header states "element {element.name} {element.rows}"'
            raise MeshError(f"is cut short: {stated}, but it holds only {number}.") from error
        return cells, at

    # Most files have lists of one length throughout, so that their rows can be read all at once.
    first, end = row(start, 0)
    if (end := start + (end - start) * element.rows) <= len(body):
        fields: list[Any] = []
        for (name, code, length_code), cell in zip(element.properties, first, strict=True):
            fields += [(f"{name} length", stored(length_code))] if length_code else []
            fields.append((name, stored(code), (len(cell),)))
        rows = np.frombuffer(body, fields, element.rows, start)
        sizes = {it.name: len(cell) for it, cell in zip(element.properties, first, strict=True)}
        if all((rows[f"{it.name} length"] == sizes[it.name]).all() for it in element.properties if it.length_code):
            return {
                name: _Column(rows[name].ravel(), np.full(element.rows, sizes[name]), code)
                for name, code, _ in element.properties
            }, end
    found = []
    for number in range(element.rows):
        cells, start = row(start, number)
        found.append(cells)
    return {
        name: _Column(np.array([it for cell in column for it in cell]), np.array([len(it) for it in column]), code)
        for (name, code, _), column in zip(element.properties, zip(*found, strict=True), strict=True)
    }, start
