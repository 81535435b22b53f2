"""From nodes to a model's parts: bodies, what is attached to them, joints, gears and contact groups."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from sim_backend.formats import limits
from sim_backend.formats.elements import JOINTS
from sim_backend.formats.meshes.mass import MassProperties, combined, inertia_error
from sim_backend.formats.scenebuilder.bars import along_bar, bar_masses, bar_shapes
from sim_backend.formats.scenebuilder.cables import with_cables
from sim_backend.formats.scenebuilder.joints import read_gear, read_joint
from sim_backend.formats.scenebuilder.lint import lint_gravity, lint_inertia_unit, lint_mass, lint_size
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.shapes import ShapeReader, color, surface
from sim_backend.model.bodies import Body, Camera, Connector, Light
from sim_backend.model.pose import IDENTITY, UNIT_VECTORS, Pose, Quat, Vec3, cross, mat3, matrix_rotation, scale, vec3
from sim_backend.model.scene import ContactGroup, Ground, Model
from sim_backend.model.shapes import Appearance, Shape, Surface

_PLACED = ("namespace", "import", "body", "connector", "robot")


def local_pose(node: Node) -> Pose:
    if node.tag == "connector" and "along" in node.written:
        return Pose(along_bar(node)) @ _stated_pose(node)
    return _stated_pose(node)


def _stated_pose(node: Node) -> Pose:
    if node.tag not in _PLACED or not ({"trn", "rot", "axis", "normal"} & node.written.keys()):
        return IDENTITY
    if node.tag == "connector" and (node["axis"] or node["normal"]):
        if not node.states("rot"):
            return Pose(node["trn"], _from_axis_and_normal(node))
        if node.states("axis") or node.states("normal"):
            node.report('cannot be given together with "axis" or "normal".', "rot")
    return Pose(node["trn"], node["rot"])


def rotation_from_axes(z: Vec3, x: Vec3) -> Quat | None:
    """Return the rotation that has this z axis, and its x as near to `x` as can be. None if they are parallel."""
    y = cross(z, x)
    length = math.hypot(*y)
    if length < 1e-6:
        return None
    y = scale(y, 1 / length)
    return matrix_rotation(np.transpose([cross(y, z), y, z]))


def _from_axis_and_normal(node: Node) -> Quat:
    x, y, z = UNIT_VECTORS
    axis, normal = node["axis"], node["normal"]
    if axis and normal:
        rotation = rotation_from_axes(axis, normal)
    elif axis:
        rotation = rotation_from_axes(axis, x) or rotation_from_axes(axis, y)
    else:
        across = cross(cross(normal, z), normal) if math.hypot(*cross(normal, z)) > 1e-6 else y
        rotation = rotation_from_axes(scale(across, 1 / math.hypot(*across)), normal)
    if rotation is None:
        node.report('is parallel to "axis". They must stand at an angle.', "normal")
    return rotation or IDENTITY.rot


def stated_gravity(root: Node) -> Vec3 | None:
    stated = [node for node in root.walk() if node.tag == "gravity" and node["accel"]]
    for node in stated:
        lint_gravity(node)
    return vec3(min(reversed(stated), key=lambda node: node.depth)["accel"]) if stated else None


def description(root: Node) -> str:
    return " ".join(word for node in root.each("desc") if node.element for word in node.element.text.split())


def read_parts(root: Node, placed: Model) -> Model:
    """Return `placed`, which holds a scene's robots, with the parts below `root`. No joint has placed a body yet."""
    return _Parts(root, placed).model()


class _Parts:
    def __init__(self, root: Node, placed: Model) -> None:
        self._placed = placed
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        self._bodies = dict(placed.body)
        self._connectors = dict(placed.connector)
        self._shapes = ShapeReader(root.context)
        self._attached: dict[str, list[Shape]] = defaultdict(list)
        self._massive: dict[str, list[tuple[Node, Pose, float | None]]] = defaultdict(list)
        self._bar_masses: dict[str, list[tuple[MassProperties, float | None]]] = defaultdict(list)
        self._bars: list[tuple[Node, str, Pose]] = []
        self._reach: dict[str, float] = defaultdict(float)
        """This holds how far each body's connectors lie from its origin."""
        self._cameras: list[Camera] = []
        self._lights: list[Light] = []
        self._mounted: set[Node] = set()
        self._all_attached = not any(node.incomplete for node in root.walk())
        self._carried: dict[Node, Pose] = {}
        """These connectors stand outside the body that they are `on`. Each waits here, with its parent's pose."""
        self._visit(root, IDENTITY, "", IDENTITY)
        self._place_carried()

    def _place_carried(self) -> None:
        for _ in range(limits.NESTING):
            waiting, self._carried, placed = self._carried, {}, len(self._nodes["connector"])
            for node in list(waiting):
                carrier = node.target("on")
                if carrier and (frame := self._connectors.get(carrier.path)):
                    self._enter(node, waiting.pop(node), frame.body, frame.pose)
                elif carrier and carrier.path in self._bodies:
                    self._enter(node, waiting.pop(node), carrier.path, IDENTITY)
                elif not carrier:
                    del waiting[node]
            self._carried |= waiting
            if len(self._nodes["connector"]) == placed:
                break
        for node in self._carried:
            node.report(f"leads to no body within {limits.NESTING} connectors.", "on")

    def _visit(self, node: Node, world: Pose, body: str, in_body: Pose) -> None:
        if node.tag == "connector" and "on" in node.written:
            self._carried[node] = world
        elif node.element is not None:
            self._enter(node, world, body, in_body)

    def _enter(self, node: Node, world: Pose, body: str, in_body: Pose) -> None:
        self._nodes["joint" if node.tag in JOINTS else node.tag].append(node)
        if (pose := local_pose(node)) is not IDENTITY:
            world, in_body = world @ pose, in_body @ pose
        if node.tag == "body":
            body, in_body = node.path, IDENTITY
            self._bodies[body] = _body(node, world)
        elif node.tag == "connector" and body:
            self._connectors[node.path] = Connector(node.path, body, in_body, node.origin)
            self._reach[body] = max(self._reach[body], math.hypot(*in_body.trn))
        elif node.tag == "connector":
            node.report('a connector must stand inside a <body>, or name one with "on".')
        elif node.tag == "bar" and body:
            self._bars.append((node, body, in_body))
        elif node.tag == "bar":
            node.report("a bar must stand inside a <body>.")
        if node.tag == "connector" and node.states("along") and node.parent and node.parent.tag != "bar":
            node.report("needs the connector to stand inside a <bar>.", "along")
        for child in node.children.values():
            self._visit(child, world, body, in_body)

    def model(self) -> Model:
        for node in self._nodes["vmat"] + self._nodes["mesh"]:
            self._shapes.declare(node)
        for node in self._nodes["attach"]:
            self._attach(node)
        for bar in self._bars:
            self._attach_bar(*bar)
        for node in self._nodes["body"]:
            self._set_mass_properties(node)
        self._shapes.warn_of_unread()
        joints = dict(self._placed.joint)
        for node in self._nodes["joint"]:
            if joint := read_joint(node, self._connectors):
                joints[joint.path] = joint
        gears = [read_gear(node, joints) for node in self._nodes["gear"]]
        grounds = [self._ground(node) for node in self._nodes["ground"]]
        placed = with_cables(self._placed, self._nodes, self._shapes, local_pose)
        return replace(
            placed,
            ground=grounds[-1] if grounds else None,
            bodies=tuple(replace(it, shapes=(*it.shapes, *self._attached[it.path])) for it in self._bodies.values()),
            connectors=tuple(self._connectors.values()),
            joints=tuple(joints.values()),
            gears=(*placed.gears, *filter(None, gears)),
            cameras=(*placed.cameras, *self._cameras),
            lights=(*placed.lights, *self._lights),
            contact_groups=(*placed.contact_groups, *map(_contact_group, self._nodes["contact_group"])),
            meshes=placed.meshes | self._shapes.meshes,
            images=placed.images | self._shapes.images,
        )

    def _attach(self, node: Node) -> None:
        names = ("connector", "shape", "vmat", "pmat", "camera", "light")
        where, shape, vmat, pmat, camera, light = map(node.target, names)
        if not node.failed and not (shape or camera or light):
            node.report('it names no "shape", "camera" or "light", so it does nothing.', severity="warning")
        if node.failed or not where or where.path not in self._connectors or (shape and shape.failed):
            self._all_attached = False
            return
        connector = self._connectors[where.path]
        if shape:
            self._attached[connector.body] += self._shapes.attach(node, shape, connector.pose, vmat, pmat)
            lint_size(shape, self._reach[connector.body])
            if shape["mass"]:
                self._massive[connector.body].append((shape, connector.pose, pmat["density"] if pmat else None))
        if camera:
            path = self._instance(camera)
            self._cameras.append(Camera(path, connector.body, connector.pose, camera["fov"], node.origin))
        if light:
            lamp = (color(light, "color"), light["directional"], node.origin)
            self._lights.append(Light(self._instance(light), connector.body, connector.pose, *lamp))

    def _attach_bar(self, node: Node, body: str, pose: Pose) -> None:
        vmat, pmat = node.target("vmat"), node.target("pmat")
        if node.failed:
            self._all_attached = False
            return
        pins = [local_pose(it).trn for it in node.each("connector") if "on" not in it.written]
        look, density = self._shapes.appearance(vmat) if vmat else Appearance(), pmat["density"] if pmat else None
        shapes = bar_shapes(node, pins, look, surface(pmat) if pmat else Surface())
        self._attached[body] += [replace(it, pose=pose @ it.pose) for it in shapes]
        rho = 1.0 if density is None else density
        self._bar_masses[body] += [(it.placed(pose, rho), density) for it in bar_masses(node, pins)]

    def _instance(self, node: Node) -> str:
        """Return a path of its own for each attachment of a camera or a light."""
        if node.parent and (node in self._mounted or node.element is None):
            another = Node(node.tag, node.context)
            node.parent.adopt(another, node.path.rpartition("/")[2])
            return another.path
        self._mounted.add(node)
        return node.path

    def _set_mass_properties(self, node: Node) -> None:
        body = self._bodies[node.path]
        parts: list[MassProperties] = []
        massive = self._massive[body.path]
        if node["auto_mass"]:
            if [it for it, _, _ in massive if self._shapes.refuse_unread(it)]:
                return
            parts = [self._shapes.mass(it).placed(pose, 1.0 if rho is None else rho) for it, pose, rho in massive]
            parts += [part for part, _ in self._bar_masses[body.path]]
        if sum(part.mass for part in parts) > 1e-30:
            mass, center, inertia = combined(parts)
            body = self._bodies[body.path] = replace(body, mass=mass, center=vec3(center), inertia=mat3(inertia))
        elif node["auto_mass"] and not self._all_attached:
            return
        elif body.dynamical and not body.mass:
            node.report('must be positive, unless the body has dynamical="false".', "mass")
        elif "inertia" in node.written and body.mass and (reason := inertia_error(body.inertia)):
            node.report(f"is impossible: {reason}.", "inertia")
        elif node["auto_mass"] and body.dynamical:
            message = f"auto_mass finds no shape with mass, so the body weighs {body.mass:g} kg. Attach one to it."
            node.report(message, severity="warning")
            return
        if not node.failed:
            densities = [rho for _, _, rho in massive] + [rho for _, rho in self._bar_masses[body.path]]
            lint_mass(node, body, densities, self._reach[body.path])
            if "inertia" in node.written and not parts:
                shaped = replace(body, shapes=tuple(self._attached[body.path]))
                lint_inertia_unit(node, shaped, self._shapes.meshes, self._reach[body.path])

    def _ground(self, node: Node) -> Ground:
        vmat, pmat = node.target("vmat"), node.target("pmat")
        ground = Ground(appearance=self._shapes.appearance(vmat) if vmat else None, origin=node.origin)
        return replace(ground, surface=surface(pmat)) if pmat else ground


def _body(node: Node, pose: Pose) -> Body:
    return Body(
        node.path,
        pose,
        node["mass"],
        node["center"],
        node["inertia"],
        dynamical=node["dynamical"],
        root=node["auto_tree"],
        vel=node["vel"],
        angvel=node["angvel"],
        linear_damping=node["linear_damping"],
        angular_damping=node["angular_damping"],
        gravity_compensation=node["gravity_compensation"],
        origin=node.origin,
    )


def _contact_group(node: Node) -> ContactGroup:
    members = [link.target("path") for link in node.each("link")]
    if node["all_bodies"] and node.parent:
        everything = list(node.parent.walk())
        node.context.spend(node.span(), characters=len(everything))
        members += [it for it in everything if it.tag == "body"]
    return ContactGroup(tuple(dict.fromkeys(it.path for it in members if it and it.tag == "body")), node["enable"])
