"""A scene file: its own parts and settings, and the robots that it places."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from sim_backend import folders
from sim_backend.formats.catalog import locate_robot
from sim_backend.formats.robots import downward, read_robot
from sim_backend.formats.scenebuilder.conf import Up
from sim_backend.formats.scenebuilder.controllers import with_controllers
from sim_backend.formats.scenebuilder.expand import expand
from sim_backend.formats.scenebuilder.joints import within_range
from sim_backend.formats.scenebuilder.limbs import robot_document
from sim_backend.formats.scenebuilder.nodes import Node, add_placeholders
from sim_backend.formats.scenebuilder.parts import description, local_pose, read_parts, stated_gravity
from sim_backend.formats.scenebuilder.programs import with_programs
from sim_backend.formats.scenebuilder.sensors import with_sensors
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.kinematics import posed
from sim_backend.model.bodies import Connector
from sim_backend.model.compose import merged, moved
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY
from sim_backend.model.scene import Model, View
from sim_backend.model.source import LinkworkError

FORMAT = 1
_TIMESTEPS = (1e-6, 0.1)


def read_scene(
    context: LoadContext, document: Element, saved_state: bool, keep_nodes: Callable[[Node], object] | None
) -> Model | None:
    root = expand(context, document, "scene")
    if keep_nodes:
        keep_nodes(root.copy())  # Reading adds placeholders and values to the nodes.
    if root["format"] > FORMAT:
        context.problems.clear()  # They would only be a list of what the newer format has added.
        root.report(f"is from a newer Linkwork. This one reads format {FORMAT}.", "format")
        return None
    if root["timestep"] and not _TIMESTEPS[0] <= root["timestep"] <= _TIMESTEPS[1]:
        root.report(f"must be from {_TIMESTEPS[0]:g} to {_TIMESTEPS[1]:g} s.", "timestep")
    nodes = list(root.walk())
    placements = [node for node in nodes if node.tag == "robot"]
    positions: dict[str, float] = {}
    robots = [_place(node, root["up"], saved_state, positions) for node in placements]
    model = read_parts(root, _joined([robot for robot in robots if robot]))
    model = _with_mounts(model, [node for node in placements if "mount" in node.written])
    model = with_sensors(model, root)
    model = with_controllers(model, root, root, "", not context.errors)
    views = [_view(node) for node in nodes if node.tag == "view"]
    model = with_programs(model, nodes)
    if context.errors:
        return None
    model = replace(
        model,
        file=document.span.file,
        description=description(root),
        up=root["up"],
        gravity=stated_gravity(root) or downward(root["up"]),
        timestep=root["timestep"],
        equilibrate=root["equilibrate"],
        sky=any(node.tag == "sky" for node in nodes),
        view=views[-1] if views else None,
    )
    return posed(model, positions)


def _joined(models: list[Model]) -> Model:
    """Merge by halves, since merging one by one takes time in the square of their number."""
    if len(models) <= 1:
        return merged(Model(), models[0]) if models else Model()
    return merged(_joined(models[: len(models) // 2]), _joined(models[len(models) // 2 :]))


def _view(node: Node) -> View:
    if not node.failed and node["eye"] == node["target"]:
        node.report('is the same point as "target".', "eye")
    return View(node["eye"], node["target"])


def _place(node: Node, up: Up, saved_state: bool, positions: dict[str, float]) -> Model | None:
    """Return the robot that a `robot` element places, and add its poses to `positions`."""
    poses = node.each("pose")
    node.children.clear()
    document = _source(node) if node["source"] else None
    free = "mount" in node.written or (node["free"] if "free" in node.written else None)
    via = (*node.via, node.origin.span)
    model = document and read_robot(node.context, document, node.path, up, free=free, saved_state=saved_state, via=via)
    if not model:
        node.incomplete = True
        return None
    if not node["controllers"]:
        model = replace(model, controllers=())
    add_placeholders(node, model)
    for pose in poses:
        if (axis := pose.axis("joint", model.joint, node)) and (value := pose.read("value", axis[1])) is not None:
            positions[axis[0]] = within_range(pose, "value", model.axis[axis[0]], value)
    shift = IDENTITY
    for enclosing in [node] if "mount" in node.written else node.outward():
        shift = local_pose(enclosing) @ shift
    return replace(moved(model, shift), robots=(replace(model.robots[0], shift=shift, origin=node.origin),))


def _source(node: Node) -> Element | None:
    span = node.span("source")
    bundled = Path(span.file).is_relative_to(folders.RESOURCES)
    try:
        file = locate_robot(node["source"], span.file, bundled, node.context.exists)
    except LinkworkError as error:
        node.context.report(span, f"<robot>: {error}")
        return None
    document = robot_document(node.context, file, span)
    if document and document.tag == "scene":
        node.report("is a scene, not a robot. To bring its contents in, use <import>.", "source")
        return None
    return document


def _with_mounts(model: Model, nodes: list[Node]) -> Model:
    """Return the model with a fixed joint for each mounted robot, which so far stands in its mount's frame."""
    bodies, robots = dict(model.body), dict(model.robot)
    connectors, joints = list(model.connectors), list(model.joints)
    carriers: dict[Node, Node] = {}
    for node in nodes:
        mount = node.target("mount")
        if not mount or mount.path not in model.connector or node.path not in robots:
            continue
        carrier = next((it for it in mount.outward() if it.tag == "robot"), None)
        below = carrier
        while below and below is not node:
            below = carriers.get(below)
        if below:
            node.report("is on this robot itself, or on one that it carries.", "mount")
            continue
        if carrier:
            carriers[node] = carrier
        base = bodies[robots[node.path].root]
        base_node = node.follow(base.path.removeprefix(node.path + "/"))
        assert base_node, "every body of a placed robot has a placeholder node"
        plug, joint = Node("connector", node.context), Node("fixjoint", node.context)
        base_node.adopt(plug, "mount")
        node.adopt(joint, "mount")
        connectors.append(Connector(plug.path, base.path, base.pose.inverse(), node.origin))
        joints.append(Joint(joint.path, "fixjoint", mount.path, plug.path, origin=node.origin))
        # The carrier places it now, so none of its own bodies may claim to be the root.
        bodies |= {it.path: replace(bodies[it.path], root=False) for it in node.walk() if it.tag == "body"}
    return replace(model, bodies=tuple(bodies.values()), connectors=tuple(connectors), joints=tuple(joints))
