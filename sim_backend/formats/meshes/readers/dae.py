"""COLLADA, as ROS tools treat it: its unit of length counts, and its up axis does not.

pycollada drops a whole node when its material, image or skin is at fault, so it is not used.
"""

from __future__ import annotations

import contextlib
import math
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.meshes.readers.dae_geometry import numbers, read_geometry
from sim_backend.formats.meshes.readers.submeshes import (
    WHITE,
    MeshError,
    MeshMaterial,
    Submesh,
    Warn,
    check_triangle_limit,
    rgba,
)
from sim_backend.model.pose import FloatArray, axis_angle, rotation_matrix, vec3

_NAMED = ("geometry", "controller", "node", "visual_scene", "material", "effect", "image")
_INSTANCES = ("node", "instance_node", "instance_geometry", "instance_controller")
_Placed = list[tuple[Element, FloatArray]]


def read_dae(data: bytes, name: str, warn: Warn) -> list[Submesh]:
    return _Collada(_parsed(data), name, warn).submeshes()


def _parsed(data: bytes) -> Element:
    """Return the root, with tags that have no namespace."""

    def refuse(entity: str, *_: object) -> None:
        raise MeshError(f'declares the entity "{entity}", and all entities are refused.')

    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.buffer_text = True
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(data.strip(b"\0 \t\r\n") if data.lstrip().startswith(b"<?xml") else data, True)
    except expat.ExpatError as error:
        raise MeshError(f"is damaged or cut short: line {error.lineno} is not valid XML.") from error
    return builder.close()


class _Collada:
    def __init__(self, root: Element, name: str, warn: Warn) -> None:
        self._root, self._name, self._warn = root, name, warn
        # Exporters give one id to things of different kinds, so a reference is looked up among those of its own.
        self._named = {(tag, it.get("id", "")): it for tag in _NAMED for it in reversed(list(root.iter(tag)))}
        self._geometries: dict[Element, list[tuple[Submesh, str]]] = {}
        self._materials: dict[str, MeshMaterial] = {}

    def submeshes(self) -> list[Submesh]:
        unit = _unit(self._root.find("asset/unit"))
        if any(_unit(it) != unit for it in self._root.iterfind("*//asset/unit")):
            self._warn(f"gives some of its parts a unit of their own. All are read in units of {unit:g} m.")
        placed, submeshes, triangles = self._placed(), [], 0
        joints = {it.get(key): matrix for key in ("name", "id", "sid") for it, matrix in placed if it.tag == "node"}
        for instance, matrix in placed:
            geometry = None
            if instance.tag == "instance_geometry":
                geometry = self._part("geometry", instance.get("url", ""))
            elif instance.tag == "instance_controller":
                geometry, matrix = self._controlled(instance.get("url", ""), matrix, joints)
            if geometry is None:
                continue
            if geometry not in self._geometries:
                self._geometries[geometry] = read_geometry(geometry, self._name, self._warn)
            bound = {it.get("symbol"): it.get("target", "") for it in instance.iter("instance_material")}
            for submesh, symbol in self._geometries[geometry]:
                check_triangle_limit(triangles := triangles + max(len(submesh.faces), 25), self._name)
                mesh_material = self._cached_material(bound[symbol]) if symbol in bound else MeshMaterial()
                submeshes.append(
                    submesh.transformed(np.diag([unit, unit, unit, 1.0]) @ matrix)._replace(mesh_material=mesh_material)
                )
        return submeshes

    def _placed(self) -> _Placed:
        """Return the scene's nodes and instances, each with its place in the scene."""
        chosen = (self._find("visual_scene", it.get("url", "")) for it in self._root.iter("instance_visual_scene"))
        scene = next((it for it in (*chosen, *self._root.iter("visual_scene")) if it is not None), None)
        if scene is None:
            ids = [key for tag, key in reversed(self._named) if tag == "geometry"]
            return [(Element("instance_geometry", url=f"#{key}"), np.eye(4)) for key in ids]
        placed: _Placed = []
        pending: _Placed = [(scene, np.eye(4))]
        while pending:
            element, matrix = pending.pop()
            if element.tag == "instance_node":
                if (node := self._part("node", element.get("url", ""))) is not None:
                    pending.append((node, matrix))
                continue
            for child in element:
                if (step := _transform(child)) is not None:
                    matrix = matrix @ step
            placed.append((element, matrix))
            pending += [(it, matrix) for it in reversed(element) if it.tag in _INSTANCES]
            if len(placed) + len(pending) > limits.ELEMENTS:
                raise limits.LimitError(f'"{self._name}" expands past the limit of {limits.ELEMENTS:,} nodes.')
        return placed

    def _find(self, tag: str, url: str) -> Element | None:
        key = url.strip().removeprefix("#")
        return self._named.get((tag, key), self._named.get((tag, unquote(key))))

    def _part(self, tag: str, url: str) -> Element | None:
        """Return what a reference names, without which some triangles would be missing."""
        if (found := self._find(tag, url)) is None:
            if url.find("#") > 0:
                raise MeshError(f'takes a part from another file, "{url[:200]}". Export it as one file.')
            self._warn(f'places the {tag} "{url[:60]}", which it does not hold.')
        return found

    def _controlled(
        self, url: str, matrix: FloatArray, joints: dict[str | None, FloatArray]
    ) -> tuple[Element | None, FloatArray]:
        """Return the geometry under a skin or a morph, and its place in the bind pose."""
        for _ in range(limits.NESTING):
            if (controller := self._part("controller", url)) is None:
                return None, matrix
            control = next(it for it in controller if it.tag in ("skin", "morph"))
            if _deforms(control, matrix, joints):
                self._warn(f"has a <{control.tag}> that moves its vertices. They are read as they were before that.")
            if shape := control.findtext("bind_shape_matrix", "").strip():
                matrix = matrix @ numbers(shape).reshape(4, 4)
            url = control.get("source", "")
            if self._find("geometry", url) is not None or self._find("controller", url) is None:
                return self._part("geometry", url), matrix
        raise MeshError("is damaged: its controllers form a loop.")

    def _cached_material(self, url: str) -> MeshMaterial:
        if url not in self._materials:
            self._materials[url] = MeshMaterial()
            try:
                self._materials[url] = self._material(url)
            except (LookupError, ValueError):
                self._warn(f'lacks the material "{url.lstrip("#")[:60]}" or its image, so that part has no colour.')
        return self._materials[url]

    def _needed(self, tag: str, url: str) -> Element:
        if (found := self._find(tag, url)) is None:
            raise KeyError(url)
        return found

    def _material(self, url: str) -> MeshMaterial:
        effect = self._needed("effect", self._needed("material", url).findall("instance_effect")[0].attrib["url"])
        if (texture := effect.find("profile_COMMON//diffuse/texture")) is not None:
            # A texture names a sampler, which names a surface, which names an image. Exporters skip any of these.
            params, key = {it.get("sid"): it for it in effect.iter("newparam")}, texture.attrib["texture"]
            for path in ("sampler2D/source", "surface/init_from"):
                if key in params:
                    direct = [it.attrib["url"] for it in params[key].iter("instance_image")]
                    key = direct[0] if direct else params[key].findtext(path, key).strip()
            image = self._needed("image", key)
            if not (file := (image.findtext("init_from/ref") or image.findtext("init_from", "")).strip()):
                raise KeyError(key)
            return MeshMaterial(WHITE, file)
        if not len(color := numbers(effect.findtext("profile_COMMON//diffuse/color"))):
            return MeshMaterial()
        # Exporters disagree on which way `transparency` runs, so only the colour's own alpha counts.
        return MeshMaterial(rgba([*color[:3], (color[3] if len(color) > 3 else 0.0) or 1.0]))


def _unit(unit: Element | None) -> float:
    text = "1" if unit is None else unit.get("meter", "1")
    with contextlib.suppress(ValueError):
        if 0 < (metres := float(text.replace(",", "."))) < math.inf:
            return metres
    raise MeshError(f'states its unit as meter="{text[:30]}", which is not a positive number.')


def _transform(element: Element) -> FloatArray | None:
    if element.tag not in ("matrix", "translate", "scale", "rotate", "lookat", "skew"):
        return None
    values, matrix = numbers(element.text), np.eye(4)
    if element.tag == "matrix":
        return values.reshape(4, 4)
    if element.tag == "translate":
        matrix[:3, 3] = values.reshape(3)
    elif element.tag == "scale":
        matrix[:3, :3] = np.diag(values.reshape(3))
    elif element.tag == "rotate":
        if length := np.linalg.norm(values[:3]):
            matrix[:3, :3] = rotation_matrix(axis_angle(vec3(values[:3] / length), math.radians(values[3])))
    elif element.tag == "lookat":
        eye, target, up = values.reshape(3, 3)
        right = np.cross(up, back := eye - target)
        axes = np.column_stack([right, np.cross(back, right), back])
        matrix[:3, :3], matrix[:3, 3] = axes / np.linalg.norm(axes, axis=0), eye
    elif values[0]:
        raise MeshError("has a <skew>, which Linkwork lacks. Export it with its transforms as matrices.")
    return matrix


def _deforms(control: Element, matrix: FloatArray, joints: dict[str | None, FloatArray]) -> bool:
    """Whether a morph has any weight, or a skin's joints stand elsewhere than where they were bound."""
    sources = {f"#{it.get('id')}": it for it in control.findall("source")}
    texts = {
        it.get("semantic"): " ".join(sources[it.attrib["source"]].itertext())
        for it in control.iter("input")
        if it.get("source") in sources
    }
    if control.tag == "morph":
        return bool(numbers(texts.get("MORPH_WEIGHT")).any())
    bound = zip(texts.get("JOINT", "").split(), numbers(texts.get("INV_BIND_MATRIX")).reshape(-1, 4, 4), strict=False)
    return any(it in joints and not np.allclose(joints[it] @ inverse, matrix, atol=1e-4) for it, inverse in bound)
