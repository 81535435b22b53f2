"""From the bytes of each mesh format to triangles and their materials.

A reader reads all of a file's geometry, or warns of what it leaves out, or raises `MeshError`.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.meshes.readers.dae import read_dae
from sim_backend.formats.meshes.readers.gltf import read_gltf
from sim_backend.formats.meshes.readers.gltf_buffers import buffer_files
from sim_backend.formats.meshes.readers.obj import read_obj
from sim_backend.formats.meshes.readers.ply import read_ply
from sim_backend.formats.meshes.readers.stl import read_stl
from sim_backend.formats.meshes.readers.submeshes import MeshError, Submesh, Warn, check_triangle_limit
from sim_backend.formats.meshes.readers.three_ds import read_3ds
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.model.source import LinkworkError

_READERS = {".stl": read_stl, ".obj": read_obj, ".dae": read_dae, ".ply": read_ply, ".3ds": read_3ds}
GLTF_ENDINGS = (".gltf", ".glb")


def companions(data: bytes, path: Path) -> dict[str, bytes]:
    """Return the content of the other files that `parse_mesh` needs."""
    if path.suffix.lower() in _READERS:
        return {}
    _refuse_pointer(data, path)
    files, room = {}, limits.ASSET_BYTES
    with _explained(path):
        for name in buffer_files(data):
            files[name] = read_bytes(resolve_relative(str(path), unquote(name)), room)
            room -= len(files[name])
    return files


def parse_mesh(data: bytes, path: Path, files: Mapping[str, bytes], warn: Warn) -> list[Submesh]:
    """Return the pieces of a file's content, none of them empty, or raise `LinkworkError`."""
    reader = _READERS.get(path.suffix.lower())
    _refuse_pointer(data, path)
    with _explained(path), np.errstate(all="ignore"):
        submeshes = reader(data, path.name, warn) if reader else read_gltf(data, path.name, warn, files)
    submeshes = [submesh for submesh in submeshes if len(submesh.faces)]
    if not submeshes:
        kind = path.suffix.upper()[1:]
        raise LinkworkError(f'"{path.name}" holds no triangles. It may be cut short, or not {kind} at all.')
    check_triangle_limit(sum(len(submesh.faces) for submesh in submeshes), path.name)
    return [_checked(submesh, path.name) for submesh in submeshes]


def _refuse_pointer(data: bytes, path: Path) -> None:
    if data.startswith(b"version https://git-lfs"):
        raise LinkworkError(f'"{path.name}" is only a Git LFS pointer. Fetch the mesh with `git lfs pull`.')


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except LinkworkError:
        raise
    except MeshError as error:
        raise LinkworkError(f'"{path.name}" {error}') from error
    except Exception as error:  # A damaged file can fail at any index, key or conversion.
        kind = path.suffix.upper()[1:]
        raise LinkworkError(f'"{path.name}" is damaged, cut short, or not in the {kind} format.') from error


def _checked(submesh: Submesh, name: str) -> Submesh:
    """Return the piece with only the vertices that it uses."""
    vertices, faces, uv = submesh[:3]
    shaped = vertices.shape[1:] == faces.shape[1:] == (3,) and faces.dtype.kind in "iu"
    if not shaped or faces.min() < 0 or faces.max() >= len(vertices):
        raise LinkworkError(f'"{name}" is damaged: its faces and vertices do not match.')
    used = np.zeros(len(vertices), dtype=bool)
    used[faces] = True
    if not np.abs(vertices[used]).max() <= limits.MAGNITUDE:
        raise LinkworkError(f'"{name}" is damaged: a vertex is not a finite number, or is too large.')
    uv = uv[used] if uv is not None and uv.shape == (len(vertices), 2) and np.isfinite(uv).all() else None
    return submesh._replace(vertices=vertices[used], faces=(np.cumsum(used) - 1)[faces], uv=uv)
