"""The container of a glTF file: its JSON, its buffers, and the arrays that accessors and Draco keep in them."""

from __future__ import annotations

import base64
import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend.formats.meshes.readers.submeshes import MeshError, check_triangle_limit

DRACO = "KHR_draco_mesh_compression"
_EXTENSIONS = (
    *(DRACO, "KHR_mesh_quantization", "EXT_mesh_gpu_instancing"),
    *("KHR_texture_transform", "EXT_texture_webp", "KHR_materials_pbrSpecularGlossiness"),
)
"""These extensions are implemented, so a file may require them."""
_COMPONENTS = {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def unpacked(data: bytes) -> tuple[Any, bytes]:
    """Return the JSON of a glTF or GLB file, and the binary chunk of a GLB."""
    binary = b""
    if data.startswith(b"glTF"):
        version, _, length = struct.unpack_from("<3I", data, 4)
        if version != 2:
            raise MeshError(f"is glTF {version}, and only glTF 2 is read.")
        data, binary = data[20 : 20 + length], data[28 + length :]
    header = json.loads(data)
    if not (stated := str(header.get("asset", {}).get("version", "2"))).startswith("2"):
        raise MeshError(f"is glTF {stated[:10]}, and only glTF 2 is read.")
    if lacking := [str(it)[:60] for it in header.get("extensionsRequired", ()) if it not in _EXTENSIONS]:
        listed = ", ".join(lacking[:5])
        raise MeshError(f"requires the glTF extension {listed}, which Linkwork lacks. Export it without that.")
    return header, binary


def buffer_files(data: bytes) -> list[str]:
    """Return the names of the other files in which a glTF file keeps its arrays and its packed images."""
    header, _ = unpacked(data)
    primitives = [it for mesh in header.get("meshes", ()) for it in mesh["primitives"]]
    named = [group for it in primitives for group in (it["attributes"], *it.get("targets", ()))]
    named += map(instance_attributes, header.get("nodes", ()))
    used = [index for group in named for index in group.values()]
    used += (
        it[key]
        for it in (*primitives, *header.get("skins", ()))
        for key in ("indices", "inverseBindMatrices")
        if key in it
    )
    users = [*(header["accessors"][index] for index in used), *header.get("images", ())]
    users += [it["sparse"][part] for it in users if "sparse" in it for part in ("indices", "values")]
    users += [it.get("extensions", {}).get(DRACO, {}) for it in primitives]
    views = (header["bufferViews"][it["bufferView"]] for it in users if "bufferView" in it)
    names = (header["buffers"][view["buffer"]].get("uri", "data:") for view in views)
    return [name for name in dict.fromkeys(names) if not name.startswith("data:")]


def instance_attributes(node: Any) -> Any:
    """Return the accessors, by name, that place each copy of a node's mesh."""
    return node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})


def inline_data(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])


class GltfBuffers:
    """Reads the arrays of one glTF file. `files` holds the content of each of its `buffer_files`."""

    def __init__(self, data: bytes, name: str, files: Mapping[str, bytes]) -> None:
        self.header, self._binary = unpacked(data)
        self._name, self._files = name, files
        self._buffers: dict[int, memoryview] = {}

    def view(self, index: int) -> memoryview:
        view = self.header["bufferViews"][index]
        uri = self.header["buffers"][view["buffer"]].get("uri")
        if view["buffer"] not in self._buffers:
            data = self._binary if uri is None else self._files[uri] if uri in self._files else inline_data(uri)
            self._buffers[view["buffer"]] = memoryview(data)
        start = view.get("byteOffset", 0)
        found = self._buffers[view["buffer"]][start : start + view["byteLength"]]
        if len(found) != view["byteLength"]:
            raise MeshError("is cut short: a buffer holds fewer bytes than the file states.")
        return found

    def array(self, index: int) -> NDArray[Any]:
        """Return an accessor's values, shape (count, width)."""
        accessor = self.header["accessors"][index]
        count, width, kind = accessor["count"], _WIDTHS[accessor["type"]], _COMPONENTS[accessor["componentType"]]
        check_triangle_limit(count // 3, self._name)
        values = (
            self._rows(accessor, kind, count, width) if "bufferView" in accessor else np.zeros((count, width), kind)
        )
        if sparse := accessor.get("sparse"):
            at = self._rows(sparse["indices"], _COMPONENTS[sparse["indices"]["componentType"]], sparse["count"], 1)
            values[at.ravel()] = self._rows(sparse["values"], kind, sparse["count"], width)
        return _normalized(values, accessor)

    def primitive(self, primitive: Any) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]:
        """Return a primitive's attributes by name, and its indices."""
        accessors, named = self.header["accessors"], primitive["attributes"]
        attributes, indices = {}, None
        if packed := primitive.get("extensions", {}).get(DRACO):
            import DracoPy  # type: ignore[import-not-found]

            decoded = DracoPy.decode(bytes(self.view(packed["bufferView"])))
            by_id = {it["unique_id"]: it["data"] for it in decoded.attributes}
            for name, number in packed["attributes"].items():
                attributes[name] = _normalized(np.asarray(by_id[number]), accessors[named[name]])
            indices = np.asarray(decoded.faces)
        elif not accessors[named["POSITION"]].keys() & {"bufferView", "sparse"}:
            raise MeshError("stores no positions for a mesh. They may be compressed in a way that Linkwork lacks.")
        elif "indices" in primitive:
            if not accessors[primitive["indices"]].keys() & {"bufferView", "sparse"}:
                raise MeshError("stores no indices for a mesh. They may be compressed in a way that Linkwork lacks.")
            indices = self.array(primitive["indices"])
        for name in named.keys() - attributes.keys():
            if name.startswith(("POSITION", "TEXCOORD_", "COLOR_0", "JOINTS_", "WEIGHTS_")):
                attributes[name] = self.array(named[name])
        return attributes, np.arange(len(attributes["POSITION"])) if indices is None else indices.astype(int).ravel()

    def _rows(self, place: Any, kind: str, count: int, width: int) -> NDArray[Any]:
        size = np.dtype(kind).itemsize
        stride = self.header["bufferViews"][place["bufferView"]].get("byteStride") or size * width
        view = self.view(place["bufferView"])
        return np.ndarray((count, width), kind, view, place.get("byteOffset", 0), (stride, size)).copy()


def _normalized(values: NDArray[Any], accessor: Any) -> NDArray[Any]:
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    return np.asarray(np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1.0))
