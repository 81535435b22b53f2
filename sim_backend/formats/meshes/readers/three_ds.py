"""The 3DS format, whose vertices are stored where they lie in the scene."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterator

import numpy as np

from sim_backend.formats.meshes.readers.submeshes import NO_SURFACE, WHITE, MeshMaterial, Submesh, Warn, rgba

_MAIN, _EDITOR, _OBJECT, _MESH = 0x4D4D, 0x3D3D, 0x4000, 0x4100
_VERTICES, _FACES, _FACES_OF_MATERIAL, _UV = 0x4110, 0x4120, 0x4130, 0x4140
_MATERIAL, _NAME, _DIFFUSE, _TEXTURE, _FILE, _FLOAT_COLOR, _BYTE_COLOR = 0xAFFF, 0xA000, 0xA020, 0xA200, 0xA300, 16, 17
_KEYFRAMES, _OBJECT_NODE, _NODE_HEAD = 0xB000, 0xB002, 0xB010


def read_3ds(data: bytes, _name: str, warn: Warn) -> list[Submesh]:
    main = list(_chunks(next(it for kind, it in _chunks(data) if kind == _MAIN)))
    editor = [chunk for kind, content in main if kind == _EDITOR for chunk in _chunks(content)]
    mesh_materials = dict(_material(content) for kind, content in editor if kind == _MATERIAL)
    objects = [content.partition(b"\0") for kind, content in editor if kind == _OBJECT]
    nodes = (it for kind, part in main if kind == _KEYFRAMES for key, it in _chunks(part) if key == _OBJECT_NODE)
    placed = Counter(dict(_chunks(node)).get(_NODE_HEAD, b"").partition(b"\0")[0] for node in nodes)
    if (placed - Counter(name for name, _, _ in objects)).keys() & {name for name, _, _ in objects}:
        warn("repeats objects as instances, and only the first of each is read. Export it as OBJ or glTF.")
    meshes = (it for _, _, content in objects for kind, it in _chunks(content) if kind == _MESH)
    return [submesh for mesh in meshes for submesh in _pieces(dict(_chunks(mesh)), mesh_materials, warn)]


def _chunks(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0
    while start < len(data):
        kind, size = struct.unpack_from("<HI", data, start)
        if size < 6 or start + size > len(data):
            raise ValueError("a chunk overruns its parent")
        yield kind, data[start + 6 : start + size]
        start += size


def _rows(data: bytes, kind: str, width: int) -> np.ndarray:
    return np.frombuffer(data, kind, width * struct.unpack_from("<H", data)[0], 2).reshape(-1, width)


def _material(data: bytes) -> tuple[bytes, MeshMaterial]:
    chunks = dict(_chunks(data))
    diffuse = dict(_chunks(chunks.get(_DIFFUSE, b"")))
    texture = dict(_chunks(chunks.get(_TEXTURE, b""))).get(_FILE, b"").partition(b"\0")[0].decode("latin-1")
    color = None
    if _BYTE_COLOR in diffuse:
        color = rgba([channel / 255 for channel in diffuse[_BYTE_COLOR][:3]])
    elif _FLOAT_COLOR in diffuse:
        color = rgba(struct.unpack_from("<3f", diffuse[_FLOAT_COLOR]))
    return chunks.get(_NAME, b"").partition(b"\0")[0], MeshMaterial(WHITE if texture else color, texture)


def _pieces(chunks: dict[int, bytes], mesh_materials: dict[bytes, MeshMaterial], warn: Warn) -> Iterator[Submesh]:
    if _VERTICES not in chunks or _FACES not in chunks:
        if _VERTICES in chunks or _FACES in chunks:
            warn(NO_SURFACE)
        return
    vertices, faces = _rows(chunks[_VERTICES], "<f4", 3).astype(float), _rows(chunks[_FACES], "<u2", 4)
    uv = _rows(chunks[_UV], "<f4", 2).astype(float) if _UV in chunks else None
    plain = np.ones(len(faces), dtype=bool)
    for kind, content in _chunks(chunks[_FACES][2 + faces.nbytes :]):
        if kind == _FACES_OF_MATERIAL:
            name, _, listed = content.partition(b"\0")
            chosen = _rows(listed, "<u2", 1).ravel()
            yield Submesh(vertices, faces[chosen[plain[chosen]], :3], uv, mesh_materials.get(name, MeshMaterial()))
            plain[chosen] = False
    yield Submesh(vertices, faces[plain, :3], uv)
