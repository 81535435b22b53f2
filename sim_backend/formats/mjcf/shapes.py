"""MuJoCo's geoms as shapes, and its contact masks as contact groups."""

from __future__ import annotations

import io
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

import mujoco
import numpy as np

from sim_backend.formats.meshes.primitives import tessellated
from sim_backend.formats.meshes.solids import Solid
from sim_backend.formats.meshes.store import keyed_image
from sim_backend.formats.mjcf.compiling import CompiledModel, name_of
from sim_backend.model.pose import FloatArray, Pose, unit_quat, vec3
from sim_backend.model.scene import ContactGroup, Ground
from sim_backend.model.shapes import (
    GROUND_LABEL,
    Appearance,
    Box,
    Capsule,
    Cylinder,
    Friction,
    FrictionRule,
    Geometry,
    Mesh,
    MeshShape,
    Shape,
    Sphere,
    Surface,
)

_GEOM = mujoco.mjtGeom
_HIDDEN_GROUPS = 3
"""MuJoCo's viewer hides this group and those above it, where models keep their collision shapes."""
_DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)
_FRICTION_RULES: dict[int, FrictionRule] = {
    int(mujoco.mjtFricMix.mjFRICMIX_MAX): "greater",
    int(mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC): "mean",
    int(mujoco.mjtFricMix.mjFRICMIX_MIN): "lesser",
}
Masks = frozenset[tuple[int, int]]
"""These are the `contype` and `conaffinity` of each geom of a body."""


class GeomReader:
    """Reads the geoms of each body, and collects their meshes and images."""

    def __init__(self, source: CompiledModel, robot: str) -> None:
        self.meshes: dict[str, Mesh] = {}
        self.images: dict[str, bytes] = {}
        self._source, self._m, self._robot = source, source.m, robot
        self._solids: dict[tuple[int, bool], Solid] = {}
        self._textures: dict[int, str] = {}
        self._paired = {*self._m.pair_geom1.tolist(), *self._m.pair_geom2.tolist()}
        m, d = source.m, source.d
        planes = np.flatnonzero(m.geom_type == _GEOM.mjGEOM_PLANE).tolist()
        level = (it for it in planes if d.geom_xmat[it, 8] > 1 - 1e-9 and not m.body_weldid[m.geom_bodyid[it]])
        self._floor = next(level, None)
        self._pairs = defaultdict[int, list[tuple[str, Friction]]](list)
        for pair, ends in enumerate(zip(m.pair_geom1.tolist(), m.pair_geom2.tolist(), strict=True)):
            # The geom states a pair with the floor, so that it holds on the ground of a scene too.
            geom, other = ends[::-1] if ends[0] == self._floor else ends
            friction = self._friction(m.pair_friction[pair]).within(m.pair_dim[pair])
            self._pairs[geom].append((self._label(other), friction))

    @property
    def ground(self) -> Ground | None:
        floor = self._floor
        return None if floor is None else Ground(float(self._source.d.geom_xpos[floor, 2]), self._surface(floor))

    def meets_ground(self, body: int) -> bool:
        if self._floor is None:
            return True
        pairs = zip(self._m.pair_geom1, self._m.pair_geom2, strict=True)
        paired = any(self._floor in pair and body in self._m.geom_bodyid[list(pair)] for pair in pairs)
        masks = self._masks(body)
        return paired or not masks or _match(masks, frozenset([self._mask(self._floor)]))

    def shapes(self, body: int) -> tuple[Shape, ...]:
        return tuple(filter(None, map(self._shape, self._geoms(body))))

    def contact_groups(self, paths: Mapping[int, str]) -> Iterator[ContactGroup]:
        """Yield the groups that make bodies collide just where MuJoCo's masks, exclusions and pairs do."""
        m = self._m
        alike, welded = defaultdict[Masks, list[str]](list), defaultdict[int, list[str]](list)
        for body, path in paths.items():
            welded[m.body_weldid[body]].append(path)
            if masks := self._masks(body):
                alike[masks].append(path)
        kinds = list(itertools.combinations_with_replacement(alike, 2))
        if not all(_match(a, b) for a, b in kinds):
            yield ContactGroup(tuple(paths.values()), enable=False)
            for a, b in ((a, b) for a, b in kinds if _match(a, b)):
                if _match(a, a) and _match(b, b):
                    yield ContactGroup(tuple(dict.fromkeys(alike[a] + alike[b])))
                else:
                    yield from map(ContactGroup, itertools.product(alike[a], alike[b]))
        filters_parents = not m.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
        for weld, members in welded.items():
            parent = m.body_weldid[m.body_parentid[weld]]
            family = members + (welded[parent] if parent and filters_parents else [])
            if len(family) > 1:
                yield ContactGroup(tuple(family), enable=False)
        excluded = [(it >> 16, it & 0xFFFF) for it in m.exclude_signature.tolist()]
        paired = zip(m.geom_bodyid[m.pair_geom1].tolist(), m.geom_bodyid[m.pair_geom2].tolist(), strict=True)
        for pairs, enable in ((excluded, False), (paired, True)):
            yield from (ContactGroup((paths[a], paths[b]), enable) for a, b in pairs if a in paths and b in paths)
        if m.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT:
            yield ContactGroup(tuple(paths.values()), enable=False)

    def _geoms(self, body: int) -> list[int]:
        first = self._m.body_geomadr[body]
        return [it for it in range(first, first + self._m.body_geomnum[body]) if it != self._floor]

    def _mask(self, geom: int) -> tuple[int, int]:
        return int(self._m.geom_contype[geom]), int(self._m.geom_conaffinity[geom])

    def _masks(self, body: int) -> Masks:
        return frozenset(self._mask(it) for it in self._geoms(body) if self._collides(it))

    def _collides(self, geom: int) -> bool:
        return any(self._mask(geom)) or geom in self._paired

    def _label(self, geom: int) -> str:
        return GROUND_LABEL if geom == self._floor else f"{self._robot}/{geom}" if geom in self._paired else ""

    def _friction(self, five: FloatArray) -> Friction:
        """Read a contact's five coefficients: two of sliding, one of spinning and two of rolling."""
        overrides = self._m.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE
        return Friction(*(self._m.opt.o_friction if overrides else five)[[0, 2, 3]].tolist())

    def _surface(self, geom: int) -> Surface:
        m = self._m
        sliding, spinning, rolling = self._friction(m.geom_friction[geom, [0, 0, 1, 2, 2]])
        return Surface(
            sliding,
            sliding,
            restitution=0.0,
            friction_rule=_FRICTION_RULES[int(m.opt.fricmix)],
            priority=int(m.geom_priority[geom]),
            condim=int(m.geom_condim[geom]),
            levers=(spinning, rolling),
            label=self._label(geom),
            pairs=tuple(self._pairs[geom]),
        )

    def _shape(self, geom: int) -> Shape | None:
        m, name = self._m, name_of(self._m.geom(geom), "geom")
        appearance, collides = self._appearance(geom), self._collides(geom)
        if not (geometry := self._geometry(geom, collides, bool(appearance.texture))):
            sentence = "Height fields, distance fields and all planes but one level floor are left out: {}."
            self._source.note(sentence, [name], "geom")
            return None
        pose = Pose(vec3(m.geom_pos[geom]), unit_quat(m.geom_quat[geom]))
        drawn = [it for it in self._geoms(m.geom_bodyid[geom]) if m.geom_group[it] < _HIDDEN_GROUPS]
        visual = appearance.alpha > 0 and (geom in drawn or not drawn)
        origin = self._source.origin("geom", name)
        return Shape(geometry, pose, collides, visual, appearance, surface=self._surface(geom), origin=origin)

    def _geometry(self, geom: int, collides: bool, textured: bool) -> Geometry | None:
        x, y, z = self._m.geom_size[geom].tolist()
        match _GEOM(self._m.geom_type[geom]):
            case _GEOM.mjGEOM_SPHERE:
                return Sphere(x)
            case _GEOM.mjGEOM_CAPSULE:
                return Capsule(x, 2 * y)
            case _GEOM.mjGEOM_CYLINDER:
                return Cylinder(x, 2 * y)
            case _GEOM.mjGEOM_BOX:
                return Box((2 * x, 2 * y, 2 * z))
            case _GEOM.mjGEOM_ELLIPSOID:
                solid = Solid(tessellated(Sphere(1.0)).transformed(np.diag([x, y, z, 1.0])))
            case _GEOM.mjGEOM_MESH:
                solid = self._solid(int(self._m.geom_dataid[geom]), textured)
            case _:
                return None
        hulls = [solid.hull] if collides else []
        self.meshes.update((it.key, it.mesh) for it in (solid, *hulls))
        return MeshShape(solid.key, tuple(it.key for it in hulls))

    def _solid(self, index: int, textured: bool) -> Solid:
        if (index, textured) not in self._solids:
            m = self._m
            rows = slice(m.mesh_faceadr[index], m.mesh_faceadr[index] + m.mesh_facenum[index])
            vertices = m.mesh_vert[m.mesh_vertadr[index] :][: m.mesh_vertnum[index]].astype(float)
            mesh = Mesh(vertices, m.mesh_face[rows].astype(np.int32))
            if textured:
                corners = np.column_stack([mesh.faces.ravel(), m.mesh_facetexcoord[rows].ravel()])
                used, faces = np.unique(corners, axis=0, return_inverse=True)
                uv = m.mesh_texcoord[m.mesh_texcoordadr[index] + used[:, 1]] * (1, -1) + (0, 1)
                mesh = Mesh(vertices[used[:, 0]], faces.reshape(-1, 3).astype(np.int32), uv)
            self._solids[index, textured] = Solid(mesh)
        return self._solids[index, textured]

    def _appearance(self, geom: int) -> Appearance:
        m, material = self._m, self._m.geom_matid[geom]
        own = material < 0 or tuple(m.geom_rgba[geom]) != _DEFAULT_RGBA
        *color, alpha = (m.geom_rgba[geom] if own else m.mat_rgba[material]).clip(0, 1).tolist()
        texture = int(m.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]) if material >= 0 else -1
        if texture < 0:
            return Appearance(vec3(color), alpha=alpha)
        size = m.tex_height[texture], m.tex_width[texture], m.tex_nchannel[texture]
        pixels = np.broadcast_to(
            m.tex_data[m.tex_adr[texture] :][: np.prod(size)].reshape(size)[..., :3], (*size[:2], 3)
        )
        mapped = m.geom_type[geom] == _GEOM.mjGEOM_MESH and m.mesh_texcoordadr[m.geom_dataid[geom]] >= 0
        if not mapped or m.tex_type[texture] != mujoco.mjtTexture.mjTEXTURE_2D:
            sentence = "A texture is drawn only on a mesh that maps it, and elsewhere as its mean colour: {}."
            self._source.note(sentence, [name_of(m.texture(texture), "texture")], "texture")
            return Appearance(vec3(pixels[::4, ::4].mean(axis=(0, 1)) / 255 * color), alpha=alpha)
        if texture not in self._textures:
            from PIL import Image

            Image.fromarray(np.ascontiguousarray(pixels)).save(stream := io.BytesIO(), "PNG", compress_level=1)
            self._textures[texture], data = keyed_image(stream.getvalue())
            self.images[self._textures[texture]] = data
        return Appearance(vec3(color), alpha=alpha, texture=self._textures[texture])


def _match(first: Masks, second: Masks) -> bool:
    return any(
        a_type & b_affinity or b_type & a_affinity for a_type, a_affinity in first for b_type, b_affinity in second
    )
