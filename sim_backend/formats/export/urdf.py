"""A model as a URDF robot in a ROS package."""

from __future__ import annotations

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from sim_backend.formats.export.assets import Assets, write_files
from sim_backend.formats.export.friction import urdf_friction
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
from sim_backend.kinematics.forest import Branch
from sim_backend.kinematics.forward import place_children
from sim_backend.model.bodies import Body
from sim_backend.model.pose import (
    IDENTITY,
    Pose,
    conjugate,
    cross,
    rotate,
    rotation_matrix,
    subtract,
    swing_twist_angles,
)
from sim_backend.model.scene import STANDARD_GRAVITY, Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, MeshShape, Shape, Sphere
from sim_backend.model.source import LinkworkError, Problem

_MARK = b"Exported by Linkwork"
_UNBOUNDED = 1e6
"""URDF requires an effort, a speed and a slider's range. This stands for no limit."""
_CARRIER_SHARE = 1e-6
"""A link between two axes of one joint has this fraction of the child's mass, since simulators need some."""
_CMAKE = """cmake_minimum_required(VERSION 3.8)
project({})
find_package(ament_cmake REQUIRED)
foreach(folder urdf meshes config)
  if(EXISTS ${{CMAKE_CURRENT_SOURCE_DIR}}/${{folder}})
    install(DIRECTORY ${{folder}} DESTINATION share/${{PROJECT_NAME}})
  endif()
endforeach()
ament_package()
"""


def export_urdf(model: Model, file: Path) -> list[str]:
    """Write `file`, and beside it the package `NAME_description`, which holds its meshes and a copy of it."""
    import yaml

    package = file.with_name(f"{identifier(file.stem).removesuffix('_description')}_description")
    manifest = package / "package.xml"
    if package.exists() and not (manifest.is_file() and _MARK in manifest.read_bytes()):
        message = f'The folder "{package.name}" is there already, and is no export. Choose another name or folder.'
        raise LinkworkError(Problem(message, str(file)))
    writer = _UrdfWriter(z_up(model), identifier(file.stem), package.name)
    build_files = {manifest: _manifest(package.name), package / "CMakeLists.txt": _CMAKE.format(package.name).encode()}
    files = {path: data for path, data in build_files.items() if not path.exists()}  # The user may have added to them.
    files |= {package / "meshes" / name: data for name, data in writer.assets.files.items()}
    start = yaml.safe_dump({"initial_positions": writer.start}, allow_unicode=True, sort_keys=False)
    files[package / "config" / "initial_positions.yaml"] = start.encode()
    files[package / "urdf" / f"{identifier(file.stem)}.urdf"] = writer.text("../meshes")
    write_files(files | {file: writer.text(f"{package.name}/meshes")}, model)
    return writer.losses.sentences()


def _manifest(name: str) -> bytes:
    root = ElementTree.Element("package", format="3")
    for tag, text in (("name", name), ("version", "0.0.0"), ("description", _MARK.decode()), ("license", "TODO")):
        add(root, tag).text = text
    add(root, "maintainer", email="todo@example.com").text = "TODO"
    add(root, "buildtool_depend").text = "ament_cmake"
    add(add(root, "export"), "build_type").text = "ament_cmake"
    return xml_bytes(root)


class _UrdfWriter:
    """URDF describes the robot with every joint at zero, and puts each link's frame on its joint's axis."""

    def __init__(self, model: Model, name: str, package: str) -> None:
        self.losses = Losses()
        self.assets = Assets(model, self.losses)
        self.start: dict[str, float] = {}
        """This holds the position at which each joint starts, by its name."""
        self._model, self._package = model, package
        self._robot = ElementTree.Element("robot", name=name)
        # MuJoCo reads this element. Without it, it would merge fixed links and look for meshes beside the file.
        self._compiler = add(add(self._robot, "mujoco"), "compiler", strippath="true", fusestatic="false")
        self._joints: dict[str, ElementTree.Element] = {}
        self._materials: dict[tuple[object, ...], str] = {}
        forest = spanning_forest(model, self.losses)
        roots = [model.body[it] for it in dict.fromkeys(forest.root_of.values())]
        self._names = Names(model, ["world"] if len(roots) > 1 else [])
        self._zeros = dict.fromkeys(model.axis, 0.0)
        self._poses = {it.path: it.pose for it in roots}
        place_children(model, forest.branch_to.values(), self._poses, self._zeros)
        self._frames: dict[str, Pose] = {}
        """This holds the frame of each body's link in the world."""
        self._add_roots(roots)
        for branch in forest.branch_to.values():
            self._add_branch(branch)
        self._add_mimics()
        self.losses.add(
            "URDF holds only trees, so these joints, which close loops, are left out: {}.",
            *(it.path for it in forest.loops),
        )
        self._list_the_rest()

    def text(self, mesh_folder: str) -> bytes:
        self._compiler.set("meshdir", mesh_folder)
        return xml_bytes(self._robot)

    def _add_roots(self, roots: list[Body]) -> None:
        if len(roots) > 1:
            self._add_inertial(add(self._robot, "link", name="world"), IDENTITY, 0.0, np.zeros((3, 3)))
        elif roots[0].dynamical:
            self.losses.add("URDF does not say whether the base is fixed. Load it with a free base.")
        for body in roots:
            self._add_link(body, body.pose if len(roots) > 1 else IDENTITY)
            if len(roots) > 1:
                kind, name = "floating" if body.dynamical else "fixed", self._names[f"{body.path}/to_world"]
                self._add_joint(name, kind, "world", self._names[body.path], body.pose)

    def _add_branch(self, branch: Branch) -> None:
        body, pose = self._model.body[branch.child], self._poses[branch.child]
        parent, outer = self._names[branch.parent], self._frames[branch.parent]
        lines, frame = freedoms(self._model, branch, self._poses, self._zeros), pose
        if any(it.axis.turns and math.hypot(*cross(subtract(it.point, pose.trn), it.direction)) > 1e-9 for it in lines):
            frame = Pose(lines[0].point, pose.rot)
        if not lines:
            self._add_joint(
                self._names[branch.joint.path], "fixed", parent, self._names[body.path], outer.inverse() @ frame
            )
        if branch.joint.ball:
            self.losses.add(
                "A ball joint becomes three hinges, which can lock as a gimbal does: {}.", branch.joint.path
            )
        for line in lines:
            child = self._names[body.path if line is lines[-1] else f"{line.path}/carrier"]
            if line is not lines[-1]:
                mass, moment = (_CARRIER_SHARE * max(it, 1e-6) for it in (body.mass, float(np.max(body.inertia))))
                self._add_inertial(add(self._robot, "link", name=child), IDENTITY, mass, moment * np.eye(3))
            self._add_axis(line, parent, child, outer.inverse() @ frame, frame)
            parent, outer = child, frame
        self._add_link(body, frame)

    def _add_joint(self, name: str, kind: str, parent: str, child: str, pose: Pose) -> ElementTree.Element:
        joint = add(self._robot, "joint", name=name, type=kind)
        _add_origin(joint, pose)
        add(joint, "parent", link=parent)
        add(joint, "child", link=child)
        return joint

    def _add_axis(self, line: Freedom, parent: str, child: str, pose: Pose, frame: Pose) -> None:
        axis, name = line.axis, self._names[line.path]
        kind = "prismatic" if not axis.turns else "revolute" if axis.limited else "continuous"
        joint = self._joints[line.path] = self._add_joint(name, kind, parent, child, pose)
        add(joint, "axis", xyz=np.round(rotate(conjugate(frame.rot), line.direction), 14))
        speeds = np.abs(axis.vrange)
        low, high, effort, speed = np.clip([*axis.range, axis.flim, speeds.max()], -_UNBOUNDED, _UNBOUNDED)
        add(
            joint,
            "limit",
            **({} if kind == "continuous" else {"lower": low, "upper": high}),
            effort=effort,
            velocity=speed,
        )
        if axis.damping or axis.friction:
            add(joint, "dynamics", damping=axis.damping, friction=axis.friction)
        if speeds[0] != speeds[1]:
            self.losses.add("A speed limit that differs by direction is written as the greater: {}.", line.path)
        if axis.spring or axis.damper:
            self.losses.add("Left out, the gains and targets of the drives of: {}.", line.path)
        self.start[name] = float(axis.pos)

    def _add_mimics(self) -> None:
        for gear in self._model.gears:
            follower = self._joints.get(gear.down)
            if follower is None or gear.up not in self._joints or follower.find("mimic") is not None:
                self.losses.add("Left out, the gears that close a loop or share a follower: {}.", gear.down)
                continue
            up, down = self._model.axis[gear.up].pos, self._model.axis[gear.down].pos
            offset = gear.offset if gear.positional else down - gear.ratio * up
            add(follower, "mimic", joint=self._names[gear.up], multiplier=gear.ratio, offset=offset)

    def _add_link(self, body: Body, frame: Pose) -> None:
        self._frames[body.path] = frame
        link, own = add(self._robot, "link", name=self._names[body.path]), frame.inverse() @ self._poses[body.path]
        moments, axes = principal_inertia(body, self.losses) if body.mass else (np.zeros(3), np.eye(3))
        axes = rotation_matrix(own.rot) @ axes
        self._add_inertial(link, Pose(own.apply(body.center)), body.mass, axes * moments @ axes.T)
        self._add_friction(link, body)
        for shape in body.shapes:
            for tag in ["visual"] * shape.visual + ["collision"] * shape.collision:
                for offset, kind, sizes in self._geometries(body, shape, tag == "collision"):
                    element = add(link, tag)
                    _add_origin(element, own @ shape.pose @ offset)
                    add(add(element, "geometry"), kind, **sizes)
                    if tag == "visual":
                        self._add_material(element, body, shape)

    def _add_friction(self, link: ElementTree.Element, body: Body) -> None:
        """pybullet multiplies two links' `lateral_friction`, and Gazebo takes the lesser `mu1`."""
        surfaces = [it.surface for it in body.shapes if it.collision]
        if not (frictions := {urdf_friction(it) for it in surfaces}):
            return
        add(add(link, "contact"), "lateral_friction", value=max(frictions))
        if {it.friction_rule for it in surfaces} == {"lesser"}:
            gazebo = add(self._robot, "gazebo", reference=link.get("name"))
            for tag in ("mu1", "mu2"):
                add(gazebo, tag).text = f"{max(frictions):.12g}"
        if len(frictions) > 1:
            self.losses.add("A link has one friction, which is the greatest of its shapes': {}.", body.path)
        if any(it.friction_rule == "greater" or it.priority or it.condim == 1 or it.pairs for it in surfaces):
            self.losses.add("MuJoCo's rules of friction are left out, so it is kept only on the ground: {}.", body.path)

    @staticmethod
    def _add_inertial(link: ElementTree.Element, center: Pose, mass: float, inertia: np.ndarray) -> None:
        inertial = add(link, "inertial")
        _add_origin(inertial, center)
        add(inertial, "mass", value=mass)
        add(inertial, "inertia", **{f"i{'xyz'[i]}{'xyz'[j]}": inertia[i, j] for i in range(3) for j in range(i, 3)})

    def _geometries(self, body: Body, shape: Shape, collides: bool) -> list[tuple[Pose, str, dict[str, object]]]:
        match shape.geometry:
            case Box(size=size):
                return [(IDENTITY, "box", {"size": size})]
            case Sphere(radius=radius):
                return [(IDENTITY, "sphere", {"radius": radius})]
            case Cylinder(radius=radius, height=height):
                return [(IDENTITY, "cylinder", {"radius": radius, "length": height})]
            case Capsule(radius=radius, height=height):  # Standard URDF has no capsule.
                ends = [Pose((0.0, 0.0, side * height / 2)) for side in (-1, 1)]
                tube: dict[str, object] = {"radius": radius, "length": height}
                return [(IDENTITY, "cylinder", tube)] * bool(height) + [
                    (it, "sphere", {"radius": radius}) for it in ends
                ]
            case MeshShape(mesh=mesh, hulls=hulls):
                if collides and not hulls:
                    self.losses.add("Most simulators will fill the hollows of the concave mesh of: {}.", body.path)
                names = (self.assets.mesh(key, body.path) for key in (hulls if collides and hulls else [mesh]))
                return [(IDENTITY, "mesh", {"filename": f"package://{self._package}/meshes/{it}"}) for it in names]

    def _add_material(self, visual: ElementTree.Element, body: Body, shape: Shape) -> None:
        rgba, texture = (*shape.appearance.diffuse, shape.appearance.alpha), self.assets.texture(shape, body.path)
        name = self._materials.setdefault((rgba, texture), f"material{len(self._materials) + 1}")
        add(material := add(visual, "material", name=name), "color", rgba=rgba)
        if texture:
            add(material, "texture", filename=f"package://{self._package}/meshes/{texture}")

    def _list_the_rest(self) -> None:
        model, losses = self._model, self.losses
        if any(abs(it) > 1e-9 for it in self.start.values()):
            losses.add("URDF starts every joint at zero. The pose is in the package's config/initial_positions.yaml.")
        if any(shape.collision for body in model.bodies for shape in body.shapes):
            losses.add("Left out: the static and rolling friction, the restitution and the stiffness of surfaces.")
        usual = math.dist(model.gravity, (0, 0, -STANDARD_GRAVITY)) < 0.01
        losses.add_parts(model, ("gears", *(["gravity"] if usual else []), *([] if model.file else ["ground"])))
        written = ("pose", "mass", "center", "inertia", "dynamical", "root", "shapes")
        losses.add_settings(model.body.items(), written)
        losses.add_settings(model.joint.items(), ("axes", "ball", "distance", "cone", "enabled"))
        drive = ("spring", "damper", "targetpos", "targetvel", "cyclic", "rest")
        losses.add_settings(model.axis.items(), ("range", "vrange", "flim", "pos", "damping", "friction", *drive))
        losses.add_settings(((it.down, it) for it in model.gears), ("ratio", "offset", "positional"))


def _add_origin(element: ElementTree.Element, pose: Pose) -> None:
    """The inverse of roll, pitch and yaw about fixed axes is their negatives about moving ones."""
    add(element, "origin", xyz=np.round(pose.trn, 14), rpy=-np.round(swing_twist_angles(conjugate(pose.rot)), 14))
