"""A robot's conf file: its description, base, orientation, drives and assembly stages."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, cast

from msgspec.structs import replace

from sim_backend.formats.scenebuilder.joints import within_range
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.formats.storage.files import companion
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY, UNIT_VECTORS, Pose, conjugate, multiply, scale, unit_quat
from sim_backend.model.robots import AssemblyPlan, AssemblyStage, StageAction
from sim_backend.model.scene import Model

CONF_ENDING = "_conf.xml"
_GAINS: tuple[str, ...] = ("spring", "damper", "flim")
Up = Literal["y", "z"]


def conf_file(robot_file: Path) -> Path:
    return companion(robot_file, CONF_ENDING)


def upright(conf: Node, up: Up, usual_up: Up) -> Pose:
    """Return the pose that stands the robot on the ground of a scene, facing +x. `usual_up` is its format's."""
    x, y, _ = UNIT_VECTORS
    scene_up = UNIT_VECTORS["xyz".index(up)]
    for node in conf.each("orientation")[-1:]:
        own_up = node["up"] or UNIT_VECTORS["xyz".index(usual_up)]
        own = rotation_from_axes(own_up, node["front"] or x) or (
            None if node["front"] else rotation_from_axes(own_up, y)
        )
        scene = rotation_from_axes(scene_up, x)
        if own and scene:
            return Pose(scale(scene_up, -node["offset"]), unit_quat(multiply(scene, conjugate(own))))
        if not node.failed:
            node.report('is parallel to "up". They must stand at an angle.', "front")
    return IDENTITY if usual_up == up else Pose(rot=unit_quat((1, 1 if up == "z" else -1, 0, 0)))


def base(conf: Node, robot: Node) -> str:
    """Return the path of the body that the conf file names as the base, if it names one."""
    named = [node.target("path", robot) for node in conf.each("root")]
    return named[-1].path if named and named[-1] else ""


def frees_base(conf: Node) -> bool:
    return any(node["free"] for node in conf.each("root")[-1:])


def gltf_up(conf: Node) -> str:
    """Return the up axis that the conf file states for a URDF's glTF meshes, if it states one."""
    return next((node["up"] for node in reversed(conf.each("gltf")) if not node.failed), "")


def with_drives(conf: Node, robot: Node, model: Model) -> Model:
    """Return the model with the gains that the conf file gives to axes, in place of their own."""
    gains: dict[str, dict[str, float]] = {}
    for node in conf.each("drive"):
        if axis := node.axis("path", model.joint, robot):
            stated = {name: node.read(name, axis[1]) for name in _GAINS if name in node.written}
            joint = model.joint_of_axis[axis[0]]
            for path in joint.axis_paths[-3:] if joint.ball and not axis[1] else axis[:1]:
                gains.setdefault(path, {}).update(stated)

    def driven(joint: Joint) -> Joint:
        pairs = zip(joint.axis_paths, joint.axes, strict=True)
        return replace(joint, axes=tuple(replace(axis, **gains.get(path, {})) for path, axis in pairs))

    return replace(model, joints=tuple(map(driven, model.joints))) if gains else model


def home_pose(conf: Node, robot: Node, model: Model) -> dict[str, float]:
    """Return the positions that the conf file's `home` elements give, by the path of each axis."""
    positions = {}
    for node in conf.each("home"):
        if (axis := node.axis("path", model.joint, robot)) and (value := node.read("value", axis[1])) is not None:
            positions[axis[0]] = within_range(node, "value", model.axis[axis[0]], value)
    return positions


def assembly(conf: Node, robot: Node, joints: dict[str, Joint]) -> AssemblyPlan:
    for node in conf.each("assembly")[-1:]:
        stages = []
        for stage in node.each("stage"):
            actions = (_action(child, robot, joints) for child in stage.children.values())
            stages.append(AssemblyStage(stage["max_count"], tuple(filter(None, actions))))
        return AssemblyPlan(node["spring"], node["damper"], tuple(stages))
    return AssemblyPlan()


def _action(node: Node, robot: Node, joints: dict[str, Joint]) -> StageAction | None:
    verb = cast(Literal["enable", "disable", "lock", "free"], node.tag)
    if verb in ("enable", "disable"):
        joint = node.target("path", robot)
        return StageAction(verb, joint.path, origin=node.origin) if joint else None
    axis = node.axis("path", joints, robot)
    if not axis:
        return None
    return StageAction(verb, axis[0], node.read("angle", slides=axis[1]) if verb == "lock" else 0.0, node.origin)
