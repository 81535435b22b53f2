"""From the bytes of each mesh format to triangles. Trimesh reads all but 3DS, once the text formats are tidied."""

from __future__ import annotations

import io
import json
import logging
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sim_backend.formats import limits
from sim_backend.model.pose import FloatArray
from sim_backend.model.shapes import Mesh
from sim_backend.model.source import LinkworkError

_STL_HEAD, _STL_FACET = 84, 50

# Trimesh logs a traceback for each texture that it was not asked to load.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


def parse_mesh(data: bytes, path: Path) -> Mesh:
    """Return the triangles of a file's content, in its own units, or raise `LinkworkError`."""
    kind = path.suffix.lower()[1:]
    try:
        with np.errstate(all="ignore"):
            vertices, faces, uv = _read_3ds(data) if kind == "3ds" else _read_with_trimesh(data, kind, path)
    except LinkworkError:
        raise
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        raise LinkworkError(f'"{path.name}" is damaged, cut short, or not in the {kind.upper()} format.') from error
    if not len(faces):
        raise LinkworkError(f'"{path.name}" holds no triangles. It may be cut short, or not {kind.upper()} at all.')
    if len(faces) > limits.TRIANGLES:
        raise LinkworkError(f'"{path.name}" has more triangles than the limit of {limits.TRIANGLES:,}.')
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or faces.min() < 0 or faces.max() >= len(vertices):
        raise LinkworkError(f'"{path.name}" is damaged: its faces and vertices do not match.')
    if uv is not None and (uv.shape != (len(vertices), 2) or not np.isfinite(uv).all()):
        uv = None
    return Mesh(vertices, faces.astype(np.int32), uv)


def _read_with_trimesh(data: bytes, kind: str, path: Path) -> tuple[FloatArray, Any, FloatArray | None]:
    import trimesh

    data = _tidy_obj(data, path.name) if kind == "obj" else _tidy_stl(data) if kind == "stl" else data
    resolver = trimesh.resolvers.FilePathResolver(str(path)) if kind == "gltf" else None
    mesh = trimesh.load_mesh(io.BytesIO(data), file_type=kind, resolver=resolver, process=False, skip_materials=True)
    uv = getattr(mesh.visual, "uv", None)
    return np.array(mesh.vertices, dtype=float), np.array(mesh.faces), None if uv is None else np.array(uv, dtype=float)


def _lines(data: bytes) -> list[str]:
    """Only names and comments can be other than ASCII, and neither is used."""
    return data.decode(json.detect_encoding(data), "replace").splitlines()


def _tidy_stl(data: bytes) -> bytes:
    """In a text file, what stands where a binary one counts its facets is a number far too large for its length."""
    count = int.from_bytes(data[_STL_HEAD - 4 : _STL_HEAD], "little")
    if count and _STL_HEAD + count * _STL_FACET <= len(data):
        return data[: _STL_HEAD + count * _STL_FACET]
    text = "\n".join(_lines(data)).lower()
    if text.rfind("endsolid") < text.rfind("facet "):
        raise ValueError("the last solid has no end")
    return text.encode()


def _tidy_obj(data: bytes, name: str) -> bytes:
    """Keep the vertices and faces alone, with every index counted from the start.

    Trimesh passes over a line that is indented or has tabs, and counts a negative index from the end of the file.
    """
    kept, counts, carried = [], {"v": 0, "vt": 0}, ""

    def absolute(index: str, kind: str) -> str:
        found = int(index) + (counts[kind] + 1 if index[0] == "-" else 0)
        if found < 1:
            raise ValueError(index)
        return str(found)

    for number, line in enumerate(_lines(data), 1):
        line, carried = carried + line.partition("#")[0], ""
        if line.endswith("\\") and line.lstrip().startswith(("v", "f")):
            carried = line[:-1] + " "
            continue
        kind, *words = line.split() or [""]
        try:
            if kind in counts:
                counts[kind] += 1
                numbers = words[:3] if kind == "v" else [*words, "0"][:2]
                if len([float(word) for word in numbers]) < (3 if kind == "v" else 2):
                    raise ValueError(line)
                kept.append(f"{kind} {' '.join(numbers)}\n")
            elif kind == "f":
                corners = ["/".join(map(absolute, filter(None, word.split("/")[:2]), counts)) for word in words]
                if len(corners) < 3:
                    raise ValueError(line)
                kept += [f"f {corners[0]} {b} {c}\n" for b, c in pairwise(corners[1:])]
        except ValueError as error:
            raise LinkworkError(f'"{name}" is damaged: line {number} is not a valid "{kind}" line.') from error
    # Trimesh takes the form of every face from the first, so texture coordinates count only if all have them.
    if any(line[0] == "f" and line.count("/") < 3 for line in kept):
        kept = [re.sub(r"/\d+", "", line) for line in kept if not line.startswith("vt")]
    return ("\n" + "".join(kept)).encode()


def _read_3ds(data: bytes) -> tuple[FloatArray, Any, None]:
    vertices: list[Any] = []
    faces = []
    before = total = 0
    for kind, start in _chunks_3ds(data, 0, len(data)):
        if kind in (0x4110, 0x4120):
            (count,) = struct.unpack_from("<H", data, start)
            if kind == 0x4110:
                vertices.append(np.frombuffer(data, "<f4", 3 * count, start + 2).reshape(-1, 3))
                before, total = total, total + count
            else:
                faces.append(np.frombuffer(data, "<u2", 4 * count, start + 2).reshape(-1, 4)[:, :3] + np.int64(before))
    return np.concatenate(vertices).astype(float), np.concatenate(faces), None


def _chunks_3ds(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield each chunk's kind and offset, going into the file, its editor part, its objects and their meshes."""
    while start < end:
        kind, size = struct.unpack_from("<HI", data, start)
        if size < 6 or start + size > end:
            raise ValueError("a chunk overruns its parent")
        yield kind, start + 6
        if kind in (0x4D4D, 0x3D3D, 0x4000, 0x4100):
            after_name = data.index(0, start + 6) + 1 if kind == 0x4000 else start + 6
            yield from _chunks_3ds(data, after_name, start + size)
        start += size
