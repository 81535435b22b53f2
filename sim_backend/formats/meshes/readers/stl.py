"""STL, in binary and as text."""

from __future__ import annotations

import re

import numpy as np

from sim_backend.formats.meshes.readers.submeshes import (
    NO_SURFACE,
    MeshError,
    Submesh,
    Warn,
    check_triangle_limit,
    from_polygons,
    lines_of,
)

_HEAD = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_SOLID_NAME = re.compile(r"solid(?![^\n]*outer\s+loop)[^\n]*")
_VERTEX = re.compile(r"vertex\s+(\S+\s+\S+\s+\S+)")


def read_stl(data: bytes, name: str, warn: Warn) -> list[Submesh]:
    """Read either kind of STL. A file is text if it is too short for the facet count in its binary header."""
    stated = int.from_bytes(data[_HEAD - 4 : _HEAD], "little")
    end = _HEAD + stated * _FACET.itemsize
    if end > len(data):
        return _read_text(data, name, warn)
    count = stated
    if len(data[end:].rstrip(b"\0 \r\n")) > _FACET.itemsize // 2 and len(data) - end >= _FACET.itemsize:
        if (len(data) - end) % _FACET.itemsize:
            warn(f"has {len(data) - end:,} bytes after the {stated:,} triangles that it states, which are left out.")
        else:  # A program that writes to a pipe cannot go back to fill in the count.
            count = (len(data) - _HEAD) // _FACET.itemsize
            warn(f"states {stated:,} triangles but holds {count:,}. All of them are read.")
    check_triangle_limit(count, name)
    corners = np.frombuffer(data, _FACET, count, _HEAD)["corners"]
    return [Submesh(corners.reshape(-1, 3).astype(float), np.arange(3 * count).reshape(-1, 3))]


def _read_text(data: bytes, name: str, warn: Warn) -> list[Submesh]:
    text = _SOLID_NAME.sub("solid", "\n".join(lines_of(data)).lower())
    if text.rfind("endsolid") < max(text.rfind("facet"), text.rfind("vertex")):
        raise MeshError("is cut short: its last solid has no end.")
    *facets, rest = text.split("endfacet")
    check_triangle_limit(len(facets), name)
    sizes = np.array([facet.count("vertex") for facet in facets], dtype=np.int64)
    if "vertex" in rest or any(facet.count("facet") != 1 for facet in facets):
        raise MeshError("is damaged: a facet lacks its start or its end.")
    if (sizes < 3).any():
        warn(NO_SURFACE)
    points = np.array(" ".join(_VERTEX.findall(text)).split(), dtype=float).reshape(sizes.sum(), 3)
    corners = np.arange(len(points))
    return [from_polygons(points, corners, sizes, None, corners)] if len(points) else []
