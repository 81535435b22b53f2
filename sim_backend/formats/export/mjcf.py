"""A model as MJCF. Its starting pose is MuJoCo's reference pose, in which the loops are closed."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from msgspec.structs import replace

from sim_backend.formats.export.assets import Assets, write_files
from sim_backend.formats.export.friction import Geom, differing_pairs, friction_attributes
from sim_backend.formats.export.losses import Losses
from sim_backend.formats.export.tree import (
    Freedom,
    Names,
    add,
    freedoms,
    identifier,
    principal_inertia,
    spanning_forest,
    xml_bytes,
    z_up,
)
from sim_backend.formats.meshes.solids import Solid
from sim_backend.kinematics.forest import Branch
from sim_backend.model.bodies import Body
from sim_backend.model.contact import ContactTable
from sim_backend.model.extent import bounds
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY, ZERO, Pose, conjugate, matrix_rotation, rotate
from sim_backend.model.scene import Model
from sim_backend.model.shapes import GROUND_LABEL, Box, Capsule, Cylinder, MeshShape, Shape, Sphere

Element = ElementTree.Element
_TIMESTEP = 0.001
_STIFF = {"solref": (2 * _TIMESTEP, 1), "solimp": (0.99, 0.999, 0.001)}
"""These make an equality about as stiff as MuJoCo allows at that timestep."""
_LARGEST = 1e6
_MOST_PAIRS = 5000
"""MuJoCo tests every stated pair at every step, so no more than these are written."""
_SECTIONS = ("asset", "worldbody", "contact", "equality", "tendon", "actuator", "keyframe")


def export_mjcf(model: Model, file: Path) -> list[str]:
    """Write `file`, with its meshes and textures in the folder `NAME_assets` beside it."""
    folder = file.with_name(f"{identifier(file.stem)}_assets")
    writer = _MjcfWriter(z_up(model), identifier(file.stem), folder.name)
    write_files({folder / name: data for name, data in writer.assets.files.items()} | {file: writer.text()}, model)
    return writer.losses.sentences()


class _MjcfWriter:
    def __init__(self, model: Model, name: str, folder: str) -> None:
        self.losses = Losses()
        self.assets = Assets(model, self.losses)
        self._model, self._names = model, Names(model, ["world"])
        self._poses = {it.path: it.pose for it in model.bodies}
        self._positions = {path: it.pos for path, it in model.axis.items()}
        self._root = Element("mujoco", model=name)
        add(self._root, "compiler", angle="radian", assetdir=folder, inertiafromgeom="false")
        self._option = add(
            self._root, "option", timestep=_TIMESTEP, gravity=np.round(model.gravity, 12), integrator="implicitfast"
        )
        self._section = {it: add(self._root, it) for it in _SECTIONS}
        self._declared: set[str] = set()
        self._bodies: dict[str, Element] = {}
        self._geoms: list[Geom] = []
        self._scalars: dict[str, Element] = {}
        """This holds the hinge or slide of each axis that has one."""
        self._reference: dict[Element, tuple[float, ...]] = {}
        """This holds each joint's part of `qpos` at the start."""
        self._controls: list[tuple[str, float]] = []
        """Each actuator has the axis whose position it is given, if any, and its control at the start."""
        self._forest = spanning_forest(model, self.losses)
        self._add_ground()
        # A joint that no equality can stand for hangs a copy of its plug's body from the socket, welded to the body.
        self._copies = defaultdict[str, int](int)
        for joint in filter(_needs_copy, self._forest.loops):
            self._copies[model.ends(joint)[1]] += 1
        for path in self._forest.root_of:
            self._add_body(model.body[path], self._forest.branch_to.get(path))
        for joint in self._forest.loops:
            self._close_loop(joint)
        self._add_gears()
        self._add_exclusions()
        self._add_friction_pairs()
        self._add_cameras()
        self._add_keyframes()
        self._list_the_rest()

    def text(self) -> bytes:
        for section in (it for it in self._section.values() if not len(it)):
            self._root.remove(section)
        return xml_bytes(self._root)

    def _add_ground(self) -> None:
        if ground := self._model.ground:
            plane, friction = {"size": (0, 0, 1), "pos": (0, 0, ground.height)}, friction_attributes(ground.surface)
            # Only bodies whose `contype` has its second bit meet the ground.
            masks = {"contype": "0", "conaffinity": "2"}
            geom = add(self._section["worldbody"], "geom", type="plane", **plane, **friction, **masks)
            self._geoms.append(Geom(geom, "", replace(ground.surface, label=GROUND_LABEL)))

    def _add_body(self, body: Body, branch: Branch | None) -> None:
        element = self._bodies[body.path] = self._add_mass(self._names[body.path], body, branch)
        if not branch and body.dynamical:
            self._reference[add(element, "freejoint")] = (*body.pose.trn, *body.pose.rot)
        for shape in body.shapes:
            first = len(element)
            self._add_shape(element, body, shape)
            self._geoms += [Geom(it, body.path, shape.surface) for it in element[first:] if it.get("contype") != "0"]

    def _add_mass(self, name: str, body: Body, branch: Branch | None) -> Element:
        """Add a body with its share of the mass, and with the joints of the branch that carries it."""
        pose = self._poses[branch.parent].inverse() @ body.pose if branch else body.pose
        holder = self._bodies[branch.parent] if branch else self._section["worldbody"]
        element = add(holder, "body", name=name, **_placement(pose), gravcomp=body.gravity_compensation or None)
        share = 1 / (1 + self._copies[body.path])
        if body.mass:
            moments, axes = principal_inertia(body, self.losses)
            mass = {"mass": share * body.mass, "diaginertia": share * moments}
            add(element, "inertial", pos=body.center, quat=matrix_rotation(axes), **mass)
        lines = freedoms(self._model, branch, self._poses, self._positions) if branch else []
        # MuJoCo lets no other joint follow a ball.
        ball = bool(branch and branch.joint.ball and lines[-1].axis.turns)
        for line in lines[:-3] if ball else lines:
            self._add_scalar(element, body, line)
        if ball and branch:
            axis, anchor = lines[-1].axis, body.pose.inverse().apply(lines[-1].point)
            stiffness = axis.spring + axis.passive_spring
            passive = {"stiffness": stiffness, "damping": axis.damper + axis.damping, "frictionloss": axis.friction}
            stated = {key: it for key, it in (passive | {"armature": axis.armature}).items() if it}
            joint = add(element, "joint", name=self._names[branch.joint.path], type="ball", pos=anchor, **stated)
            self._reference[joint] = IDENTITY.rot
            if axis.spring or axis.damper:
                self.losses.add("A ball's drive becomes a spring to its starting pose: {}.", branch.joint.path)
            if axis.passive_spring and any(abs(it.axis.pos - it.axis.passive_rest) > 1e-9 for it in lines[-3:]):
                self.losses.add("A ball's passive spring is unloaded in its starting pose: {}.", branch.joint.path)
        return element

    def _add_scalar(self, element: Element, body: Body, line: Freedom) -> None:
        axis, name, back = line.axis, self._names[line.path], body.pose.inverse()
        low, high = np.clip(axis.range, -_LARGEST, _LARGEST)
        passive = {"ref": axis.pos, "damping": axis.damping, "frictionloss": axis.friction, "armature": axis.armature}
        if axis.passive_spring:
            passive |= {"stiffness": axis.passive_spring, "springref": axis.passive_rest}
        joint = self._scalars[line.path] = add(
            element,
            "joint",
            name=name,
            type="hinge" if axis.turns else "slide",
            pos=np.round(back.apply(line.point), 14),
            axis=np.round(rotate(conjugate(body.pose.rot), line.direction), 14),
            range=(low, max(high, low + 1e-9)) if axis.limited else None,
            **{key: it for key, it in passive.items() if it},
        )
        self._reference[joint] = (axis.pos,)
        if not (axis.spring or axis.damper) or not axis.flim:
            return
        limit = {"forcerange": (-axis.flim, axis.flim)} if axis.flim < math.inf else {}
        if axis.spring:
            add(self._section["actuator"], "position", name=name, joint=name, kp=axis.spring, kv=axis.damper, **limit)
            self._controls.append((line.path, axis.targetpos + axis.damper * axis.targetvel / axis.spring))
        else:
            add(self._section["actuator"], "velocity", name=name, joint=name, kv=axis.damper, **limit)
            self._controls.append(("", axis.targetvel))

    def _add_shape(self, element: Element, body: Body, shape: Shape) -> None:
        look, surface = shape.appearance, shape.surface
        drawn: dict[str, object] = {"rgba": (*look.diffuse, look.alpha)}
        if shape.visual and (texture := self.assets.texture(shape, body.path)):
            if self._declare("texture", texture, type="2d"):
                add(self._section["asset"], "material", name=texture, texture=texture)
            drawn["material"] = texture
        solid = {"contype": "3" if body.meets_ground else "1", **friction_attributes(surface)}
        ghost, hidden, place = {"contype": "0", "conaffinity": "0"}, {"group": "3"}, _placement(shape.pose)
        if not isinstance(geometry := shape.geometry, MeshShape):
            roles = (drawn if shape.visual else hidden) | (solid if shape.collision else ghost)
            add(element, "geom", **_primitive(geometry), **place, **roles)
            return
        if shape.visual:
            add(element, "geom", **self._mesh(geometry.mesh, body), **place, **drawn, **ghost)
        for key in geometry.hulls if shape.collision else ():
            add(element, "geom", **self._mesh(key, body), **place, **solid, **hidden)
        if shape.collision and not geometry.hulls:
            self.losses.add("A concave mesh collides as convex pieces, which may fill small hollows: {}.", body.path)
            for piece in Solid(self._model.meshes[geometry.mesh]).pieces:
                add(element, "geom", **self._mesh(piece.key, body, piece), **place, **solid, **hidden)

    def _mesh(self, key: str, body: Body, piece: Solid | None = None) -> dict[str, str]:
        file = self.assets.mesh(key, body.path, piece.mesh if piece else None)
        self._declare("mesh", file, inertia="shell")  # A shell needs no volume, and the bodies state their own mass.
        return {"type": "mesh", "mesh": file}

    def _declare(self, tag: str, file: str, **attributes: str) -> bool:
        if new := file not in self._declared:
            self._declared.add(file)
            add(self._section["asset"], tag, name=file, file=file, **attributes)
        return new

    def _close_loop(self, joint: Joint) -> None:
        model, equality, name = self._model, self._section["equality"], self._names[joint.path]
        sock, plug = (model.body[it] for it in model.ends(joint))
        ends = {"body1": self._names[plug.path], "body2": self._names[sock.path]}
        frame = model.connector[joint.plug].pose
        if joint.cone is not None:
            self.losses.add("Left out, the conic limits: {}.", joint.path)
        elif joint.has_free_length or joint.has_free_length:
            (axis,) = joint.axes
            self._add_tendon(joint, stiffness=axis.spring, damping=axis.damper, springlength=axis.targetpos)
        elif joint.distance:
            low, high = joint.distance
            self._add_tendon(joint, range=(low, min(max(high, low + 1e-9), _LARGEST)))
        elif _needs_copy(joint):
            copy = self._names[f"{joint.path}/end"]
            self._add_mass(copy, plug, Branch(joint, sock.path, plug.path, reversed=False))
            add(equality, "weld", name=name, body1=ends["body1"], body2=copy, **_STIFF)
            self.losses.add("To close a loop, a body shares its mass with a copy that is welded to it: {}.", plug.path)
        elif len(joint.axes) == 6:
            self._add_tendon(joint, stiffness=joint.axes[0].spring, damping=joint.axes[0].damper, springlength=0)
        elif not joint.axes:
            add(equality, "weld", name=name, **ends, **_STIFF)
        elif joint.ball:
            add(equality, "connect", name=name, anchor=frame.trn, **ends, **_STIFF)
        else:  # Two points of its axis make a hinge.
            reach = max(float(np.ptp(bounds([(plug, IDENTITY)], model.meshes), axis=0).max()) / 4, 0.01)
            for end, side in (("a", -reach), ("b", reach)):
                anchor = frame.apply((0.0, 0.0, side))
                add(equality, "connect", name=self._names[f"{joint.path}/{end}"], anchor=anchor, **ends, **_STIFF)

    def _add_tendon(self, joint: Joint, **attributes: object) -> None:
        tendon = add(self._section["tendon"], "spatial", name=self._names[joint.path], **attributes)
        for end, path in (("sock", joint.sock), ("plug", joint.plug)):
            site, connector = self._names[f"{joint.path}/{end}"], self._model.connector[path]
            add(self._bodies[connector.body], "site", name=site, pos=connector.pose.trn)
            add(tendon, "site", site=site)

    def _add_gears(self) -> None:
        for gear in self._model.gears:
            if gear.up not in self._scalars or gear.down not in self._scalars:
                self.losses.add("Left out, the gears on a joint that is left out or closes a loop: {}.", gear.down)
                continue
            slip = gear.ratio * self._positions[gear.up] + gear.offset - self._positions[gear.down]
            joints = {"joint1": self._names[gear.down], "joint2": self._names[gear.up]}
            terms = (round(slip, 12) * gear.positional, gear.ratio, 0, 0, 0)
            add(self._section["equality"], "joint", **joints, polycoef=terms, **_STIFF)

    def _add_exclusions(self) -> None:
        table = ContactTable(self._model)
        solid = [it for it in self._model.bodies if any(shape.collision for shape in it.shapes)]
        for a, b in itertools.combinations(solid, 2):
            if (a.dynamical or b.dynamical) and not table.collide(a.path, b.path):
                add(self._section["contact"], "exclude", body1=self._names[a.path], body2=self._names[b.path])
        touching = (
            it.joint
            for it in self._forest.branch_to.values()
            if it.joint.collide and self._model.body[it.parent].dynamical
        )
        self.losses.add("In MuJoCo, the two bodies of these joints do not collide: {}.", *(it.path for it in touching))

    def _add_friction_pairs(self) -> None:
        """MuJoCo takes the greater of two frictions, unless a pair states another. A pair also forces contact."""
        model, table, room = self._model, ContactTable(self._model), _MOST_PAIRS
        # Bodies with no joint between them are one weld. That of the world is the empty path.
        weld = {"": ""} | {it: it if model.body[it].dynamical else "" for it in self._forest.root_of}
        above = dict.fromkeys(weld, "")
        for path, branch in self._forest.branch_to.items():
            weld[path], above[path] = path if branch.joint.axes else weld[branch.parent], weld[branch.parent]
        for a, b, attributes in differing_pairs(self._geoms):
            first, second = weld[a.body], weld[b.body]
            related = first == second or (first and second and (above[first] == second or above[second] == first))
            collide = table.collide(a.body, b.body) if a.body and b.body else model.body[a.body or b.body].meets_ground
            if related or not collide:
                continue
            if (room := room - 1) < 0:
                self.losses.add(
                    f"Beyond {_MOST_PAIRS:,} contact pairs, two surfaces have the greater of their frictions."
                )
                return
            for geom in (it for it in (a, b) if not it.element.get("name")):
                geom.element.set("name", self._names[f"{geom.body or 'ground'}/geom{self._geoms.index(geom)}"])
            add(
                self._section["contact"], "pair", geom1=a.element.get("name"), geom2=b.element.get("name"), **attributes
            )

    def _add_cameras(self) -> None:
        for camera in self._model.cameras:
            angle = math.degrees(2 * math.atan(camera.fov))
            add(
                self._bodies[camera.body],
                "camera",
                name=self._names[camera.path],
                fovy=angle,
                **_placement(camera.pose),
            )
        for light in self._model.lights:
            place = {"pos": light.pose.trn, "dir": rotate(light.pose.rot, (0, 0, -1)), "diffuse": light.color}
            add(self._bodies[light.body], "light", type="directional" if light.directional else "point", **place)

    def _add_keyframes(self) -> None:
        """MuJoCo starts every control at zero, so the drives' targets go into the first keyframe."""
        order = [it for body in self._root.iter("body") for it in body if it in self._reference]
        keys = {self._names["start"]: dict[str, float]()} if self._controls else {}
        keys |= {self._names[it.path]: it.joints for it in self._model.targets}
        for name, positions in keys.items() if order else ():
            stated = {self._scalars[path]: (it,) for path, it in positions.items() if path in self._scalars}
            qpos = [value for it in order for value in stated.get(it, self._reference[it])]
            controls = [positions.get(path, start) for path, start in self._controls]
            add(self._section["keyframe"], "key", name=name, qpos=qpos, ctrl=controls or None)
            if len(stated) < len(positions) or (self._model.target and not positions and name != self._names["start"]):
                self.losses.add("A keyframe holds only the positions of hinges and sliders in the tree: {}.", name)

    def _list_the_rest(self) -> None:
        model, losses = self._model, self.losses
        if len(self._section["equality"]):  # Under MuJoCo's other integrators, a stiff drive tears a loop open.
            self._option.set("integrator", "discrete")
            losses.add('Its loops and gears rely on the "discrete" integrator, which older versions of MuJoCo lack.')
        if any(shape.collision for body in model.bodies for shape in body.shapes):
            losses.add("Surfaces keep their sliding, spinning and rolling friction only.")
        losses.add_parts(model, ("gravity", "ground", "gears", "cameras", "lights", "contact_groups", "targets"))
        written = ("pose", "mass", "center", "inertia", "dynamical", "root", "shapes", "meets_ground")
        losses.add_settings(model.body.items(), (*written, "gravity_compensation"))
        losses.add_settings(model.joint.items(), ("axes", "ball", "distance", "cone", "enabled", "collide"))
        drive = ("flim", "spring", "damper", "targetpos", "targetvel", "cyclic", "rest")
        passive = ("damping", "friction", "armature", "passive_spring", "passive_rest")
        losses.add_settings(model.axis.items(), ("range", "pos", *passive, *drive))
        losses.add_settings(((it.down, it) for it in model.gears), ("ratio", "offset", "positional"))


def _needs_copy(joint: Joint) -> bool:
    """Whether a joint of a loop is more than a weld, a plain pin, a plain ball or a spring between two points."""
    if not joint.places or not joint.axes or joint.kind == "spring":
        return False
    plain = not any(
        it.limited or it.spring or it.damper or it.damping or it.friction or it.armature or it.passive_spring
        for it in joint.axes
    )
    names = [it.name for it in joint.axes]
    return not (plain and (names == ["twist"] or (joint.ball and len(names) in (3, 6))))


def _placement(pose: Pose) -> dict[str, object]:
    trn, rot = np.round(pose.trn, 14), np.round(pose.rot, 14)
    return {"pos": None if tuple(trn) == ZERO else trn, "quat": None if tuple(rot) == IDENTITY.rot else rot}


def _primitive(geometry: Box | Sphere | Cylinder | Capsule) -> dict[str, object]:
    if isinstance(geometry, Box):
        return {"type": "box", "size": np.divide(geometry.size, 2)}
    if isinstance(geometry, Sphere) or not geometry.height:
        return {"type": "sphere", "size": geometry.radius}
    return {
        "type": "cylinder" if isinstance(geometry, Cylinder) else "capsule",
        "size": (geometry.radius, geometry.height / 2),
    }
