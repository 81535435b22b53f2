"""One robot: its file, its conf file and its saved state, standing upright at the origin."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from sim_backend.formats.data.state import read_saved_state, state_file
from sim_backend.formats.meshes.mass import inertia_error
from sim_backend.formats.mjcf import MJCF, read_mjcf
from sim_backend.formats.scenebuilder import conf as conf_reader
from sim_backend.formats.scenebuilder.conf import Up
from sim_backend.formats.scenebuilder.controllers import with_controllers
from sim_backend.formats.scenebuilder.expand import expand
from sim_backend.formats.scenebuilder.limbs import LIMBS, read_limbs
from sim_backend.formats.scenebuilder.nodes import Node, add_placeholders
from sim_backend.formats.scenebuilder.parts import description, read_parts, stated_gravity
from sim_backend.formats.scenebuilder.sensors import with_sensors
from sim_backend.formats.step import STEP, read_step
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf import is_urdf, read_urdf
from sim_backend.kinematics import posed
from sim_backend.kinematics.forest import Forest
from sim_backend.model.compose import moved
from sim_backend.model.extent import bounds
from sim_backend.model.pose import Pose, Vec3, rotate
from sim_backend.model.robots import Robot
from sim_backend.model.scene import STANDARD_GRAVITY, Ground, Model
from sim_backend.model.source import LinkworkError, Span

_IMPORTERS = {MJCF: read_mjcf, STEP: read_step}
_RESTING_DEPTH = 0.005
"""A robot that was saved at rest may sink this far into the ground before the ground is lowered for it."""


def downward(up: Up) -> Vec3:
    return (0.0, -STANDARD_GRAVITY, 0.0) if up == "y" else (0.0, 0.0, -STANDARD_GRAVITY)


def usual_up(document: Element) -> Up | None:
    """Return the up axis of a format that has one of its own."""
    return "z" if is_urdf(document) or document.tag in _IMPORTERS else None


def read_robot(
    context: LoadContext,
    document: Element,
    name: str,
    up: Up,
    *,
    free: bool | None = None,
    saved_state: bool = True,
    alone: bool = False,
    via: tuple[Span, ...] = (),
) -> Model | None:
    """Return a robot with its own gravity, or None if it has an error. Only a robot `alone` has sky and ground.

    `via` leads to the element that places it in a scene, where a saved pose of its base does not count. `free` frees
    or fixes its base, whatever its own files say.
    """
    errors, file = context.errors, Path(document.span.file)
    gravity = report = None
    fixed = free is False
    if urdf := is_urdf(document):
        conf = _read_conf(context, file, via)  # First, since a base that it frees needs a mass.
        loose = not fixed and (free or conf_reader.frees_base(conf))
        model, tree, report = read_urdf(context, document, name, loose, via, conf_reader.gltf_up(conf))
        whole = report is not None
    elif imported := _IMPORTERS.get(document.tag):
        try:
            model, report = imported(context, document, name)
        except LinkworkError as error:
            context.report_error(error, document.head)
            return None
        tree, whole = Node("namespace", context, path=name), True
        add_placeholders(tree, model)
        gravity = model.gravity if document.tag == MJCF else None
        conf = _read_conf(context, file, via)
    else:
        model, tree, gravity = _read_bodies(context, document, name, via)
        whole = context.errors == errors
        conf = _read_conf(context, file, via)
    free = not fixed and (free or conf_reader.frees_base(conf))
    model = with_sensors(conf_reader.with_drives(conf, tree, model), tree, conf)
    upright_pose = conf_reader.upright(conf, up, "y" if document.tag == LIMBS else usual_up(document) or up)
    named_base = conf_reader.base(conf, tree)
    assembly = conf_reader.assembly(conf, tree, model.joint)
    base = named_base if named_base and not urdf else _likely_base(model) if whole else ""
    if document.tag in _IMPORTERS and not named_base:
        base = next((body.path for body in model.bodies if body.root), base)
    home = conf_reader.home_pose(conf, tree, model)
    home = {} if saved_state and state_file(file).exists() else home
    robot = Robot(name, str(file), description(conf) or description(tree), base, assembly, report=report, home=home)
    model = with_controllers(replace(model, robots=(robot,)), conf, tree, name, whole)
    if free and whole and not urdf:
        model = _freed(context, model, base)
    if context.errors > errors:
        return None
    bodies = tuple(replace(body, root=True) if body.path == base else body for body in model.bodies)
    if fixed:
        bodies = tuple(replace(body, dynamical=False) if body.path == base else body for body in bodies)
    if named_base or free:
        bodies = tuple(replace(body, root=body.path == base) for body in bodies)
    gravity = rotate(upright_pose.rot, gravity) if gravity else downward(up)
    model = moved(replace(model, up=up, gravity=gravity, bodies=bodies), upright_pose)
    model = posed(model, None if via else home)
    if alone:
        # An MJCF file states its whole world. A floor that it lacks would stop a pendulum that starts level.
        needs_ground = not model.ground and (document.tag != MJCF or _can_fall(model))
        model = replace(model, sky=True, ground=_ground_under(model, Ground(), 1e-9) if needs_ground else model.ground)
    else:
        model = replace(model, ground=None)
    if saved_state and state_file(file).exists():
        model = _with_saved_state(context, model, state_file(file), place_base=not via)
        if model.ground:
            model = replace(model, ground=_ground_under(model, model.ground, _RESTING_DEPTH))
    return model


def _read_conf(context: LoadContext, robot_file: Path, via: tuple[Span, ...]) -> Node:
    file = absolute(conf_reader.conf_file(robot_file))
    if not context.exists(file):
        context.documents.setdefault(str(file), None)
    elif document := context.document(file):
        return expand(context, document, "conf", via=via)
    return Node("conf", context)


def _can_fall(model: Model) -> bool:
    return any(model.body[root].dynamical for root in Forest(model, ()).root_of.values())


def _ground_under(model: Model, ground: Ground, slack: float) -> Ground:
    lowest = float(bounds(((body, body.pose) for body in model.bodies), model.meshes)[0] @ model.up_vector)
    return replace(ground, height=lowest) if lowest < ground.height - slack else ground


def _read_bodies(
    context: LoadContext, root: Element, name: str, via: tuple[Span, ...]
) -> tuple[Model, Node, Vec3 | None]:
    """Return a file's parts, the tree in which its conf file finds them, and its gravity, by the kind of file."""
    errors = context.errors
    if root.tag == LIMBS:
        return *read_limbs(context, root, name), None
    if root.tag != "namespace":
        meant = "scene" if any(it.tag in ("ground", "robot") for it in root.children) else root.tag.lower()
        hint = (
            f' Did you mean "{meant}"?' if meant != root.tag and meant in ("scene", "namespace", "robot", MJCF) else ""
        )
        context.report(root.tag_span, f"The root <{root.tag}> is read as a robot's <namespace>.{hint}", "warning")
    tree = expand(context, root, "namespace", name, via)
    model = read_parts(tree, Model())
    if not model.bodies and context.errors == errors:
        context.report(root.head, "The file holds no <body>, so there is no robot to load.")
        tree.incomplete = True
    return model, tree, stated_gravity(tree)


def _likely_base(model: Model) -> str:
    """Return the body that a tree would be placed from, in the first tree that has joints."""
    ends = [model.ends(joint) for joint in model.joints if joint.enabled and joint.places]
    tree = _joined_to(model, ends[0][0]) if ends else model.body.keys()
    plugs = {plug for _, plug in ends}
    candidates = (body for body in model.bodies if body.path in tree)
    return min(candidates, key=lambda body: (body.dynamical, not body.root, body.path in plugs)).path


def _joined_to(model: Model, start: str) -> set[str]:
    neighbours = defaultdict(list)
    for sock, plug in map(model.ends, model.joints):
        neighbours[sock].append(plug)
        neighbours[plug].append(sock)
    found, pending = {start}, [start]
    while pending:
        fresh = set(neighbours[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found


def _freed(context: LoadContext, model: Model, base: str) -> Model:
    body = model.body[base]
    if not body.mass or inertia_error(body.inertia):
        context.report(body.origin.span, f'"{base}" needs a mass and an inertia, to be set free or mounted.')
    return replace(model, bodies=tuple(replace(it, dynamical=True) if it is body else it for it in model.bodies))


def _with_saved_state(context: LoadContext, model: Model, file: Path, place_base: bool) -> Model:
    (robot,) = model.robots
    try:
        state = read_saved_state(file)
    except LinkworkError as error:
        (problem,) = error.problems
        message = f"{problem.message} It is left as it is, and the robot opens without it."
        context.report(Span(str(file), problem.line), message, "warning")
        return model
    positions = {}
    for path, position in state.joints.items():
        if axis := model.axis.get(f"{robot.name}/{path}"):
            nearest = min(max(position, axis.range[0]), axis.range[1])
            positions[f"{robot.name}/{path}"] = nearest
            # A joint that rests on its limit is a little past it.
            if abs(nearest - position) > 0.01:
                message = f'The saved position of "{path}" is outside its range, so it starts at the nearest limit.'
                context.report(Span(str(file), 0), message, "warning", path)
        else:
            context.report(Span(str(file), 0), f'The robot has no joint "{path}" to restore.', "warning", path)
    switched = {f"{robot.name}/{path}": on for path, on in state.enabled.items()}
    joints = tuple(replace(joint, enabled=switched.get(joint.path, joint.enabled)) for joint in model.joints)
    model = posed(replace(model, joints=joints, robots=(replace(robot, state_file=str(file)),)), positions)
    return _with_base_at(model, state.root_pose(model.up)) if place_base else model


def _with_base_at(model: Model, pose: Pose) -> Model:
    """Return the model with the base at `pose`, and whatever is joined to the base carried along."""
    base = model.robots[0].root
    carried, joined = moved(model, pose @ model.body[base].pose.inverse()), _joined_to(model, base)
    return replace(model, bodies=tuple((carried if it.path in joined else model).body[it.path] for it in model.bodies))
