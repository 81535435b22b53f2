"""A URDF robot, from its links and joints to a model."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from sim_backend.formats import limits
from sim_backend.formats.meshes.mass import MassProperties
from sim_backend.formats.scenebuilder.nodes import Node, add_placeholders
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.drives import with_holding_drives
from sim_backend.formats.urdf.fields import MOST_HINTS, FieldReader, each, first
from sim_backend.formats.urdf.gazebo_sensors import read_sensors
from sim_backend.formats.urdf.joints import UrdfJoint, read_joint, read_mimics
from sim_backend.formats.urdf.links import LinkReader, UrdfLink
from sim_backend.formats.urdf.located import located_folders
from sim_backend.formats.urdf.masses import MassEstimator
from sim_backend.formats.urdf.overlaps import overlapping_links
from sim_backend.formats.urdf.packages import PackageFinder
from sim_backend.formats.urdf.xacro.expansion import FOR_ROS, PREFIX, ExpandedElement, expand_xacro
from sim_backend.kinematics import posed
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.extent import bounds
from sim_backend.model.joints import Joint
from sim_backend.model.load_report import MISSING_MESH_APPEARANCE, LoadReport, MissingMesh
from sim_backend.model.pose import mat3, vec3
from sim_backend.model.scene import ContactGroup, Model
from sim_backend.model.shapes import Box, Shape
from sim_backend.model.source import LinkworkError, Problem, Span, did_you_mean

FRAME = "frame"
"""The connector at each link's origin has this name."""
_PLACEHOLDER_FRACTION = 0.08
"""The placeholder cube for a missing mesh has this edge, in lengths of the robot."""


def read_urdf(
    context: LoadContext, document: Element, name: str, free: bool, via: tuple[Span, ...], gltf_up: str
) -> tuple[Model, Node, LoadReport | None]:
    """Return a robot with z up and its root link at the origin, the tree in which paths find its parts, and its report.

    After an error the model is empty.
    """
    model, report = _read(context, document, name, free, via, gltf_up) or (Model(), None)
    tree = Node("namespace", context, path=name, incomplete=not report)
    add_placeholders(tree, model)
    return model, tree, report


def _read(
    context: LoadContext, document: Element, name: str, free: bool, via: tuple[Span, ...], gltf_up: str
) -> tuple[Model, LoadReport] | None:
    errors, file, fields = context.errors, Path(document.span.file), FieldReader(context)
    packages = PackageFinder(file, located_folders(file))
    try:
        robot = expand_xacro(context, document, packages, via)
    except limits.LimitError:
        raise
    except LinkworkError as error:
        context.report_error(error, document.head)
        return None
    fields.check(robot, ("link", "joint", "material", *FOR_ROS))
    link_elements, joint_elements = _named(fields, robot, "link"), _named(fields, robot, "joint")
    if not link_elements and context.errors == errors:
        macros = any(it.tag == PREFIX + "macro" for it in document.children)
        hint = " It only defines macros: open the file that uses them." if macros else ""
        context.report(document.head, f"The file holds no <link>, so there is no robot to load.{hint}")
    reader = LinkReader(fields, packages, robot, gltf_up)
    links = {key: reader.read(element) for key, element in link_elements.items()}
    joints = {key: read_joint(fields, element) for key, element in joint_elements.items()}
    joint_paths, link_paths = _paths(name, joints, links)
    gears = read_mimics(fields, joints, joint_paths)
    rigid = _rigid_sets(fields, links, joints)
    estimator = MassEstimator(fields, reader.solids)
    masses = estimator.mass_properties(list(links.values()), rigid if free else rigid[1:])
    if context.errors > errors:
        return None

    root = rigid[0][0]
    bodies = [_body(it, link_paths[it.name], masses[it], it is root, free) for it in links.values()]
    connectors = [Connector(f"{body.path}/{FRAME}", body.path, origin=body.origin) for body in bodies]
    built = []
    for joint in joints.values():
        path, origin = joint_paths[joint.name], joint.element.origin
        place = (first(joint.element, "origin") or joint.element).origin
        sock = Connector(f"{path}/sock", link_paths[joint.parent], joint.pose @ joint.turn, place)
        plug = Connector(f"{path}/plug", link_paths[joint.child], joint.turn, origin)
        connectors += (sock, plug)
        ball = joint.kind in ("floating", "spherical")
        built.append(Joint(path, joint.kind, sock.path, plug.path, joint.axes, ball, origin=origin))
    model = Model(bodies=tuple(bodies), connectors=tuple(connectors), joints=tuple(built), gears=tuple(gears))
    model = posed(replace(model, up="z", meshes=reader.meshes, images=reader.images))
    model = replace(model, sensors=read_sensors(fields, robot, name, link_paths, model))

    length = math.dist(*bounds(((body, body.pose) for body in model.bodies), model.meshes)) or 1.0
    model = _with_overlaps_ignored(fields, robot, with_holding_drives(model, length), reader)
    missing_meshes = [
        missing for link in links.values() for missing in _missing_meshes(context, link, link in estimator.from_shapes)
    ]
    marked = (_with_placeholders(body, link, length) for body, link in zip(model.bodies, links.values(), strict=True))
    moving, mass = sum(bool(joint.axes) for joint in built), sum(body.mass for body in bodies)
    taken_up = (gltf_up or "z") if reader.has_gltf else ""
    report = LoadReport(len(links), moving, mass, fields.assumptions(), tuple(missing_meshes), taken_up)
    return replace(model, bodies=tuple(marked)), report


def _named(fields: FieldReader, robot: ExpandedElement, tag: str) -> dict[str, ExpandedElement]:
    named: dict[str, ExpandedElement] = {}
    for element in each(robot, tag):
        if not (name := element.get("name")):
            fields.error(element, "it has no name.")
        elif name in named:
            earlier = named[name].head
            fields.error(element, f"the {tag} at {Path(earlier.file).name}:{earlier.line} has this name too.", "name")
        elif len(named) >= limits.LINKS or len(name) > limits.VALUE_LENGTH:
            limit = f"{limits.LINKS:,} {tag}s, or of {limits.VALUE_LENGTH:,} characters in a name"
            raise limits.LimitError(Problem.at(element.head, f"The robot passes the limit of {limit}."))
        else:
            named[name] = element
    return named


def _paths(robot: str, joints: Iterable[str], links: Iterable[str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the paths of the joints and of the links. No two are alike, nor like a connector's."""
    taken: set[str] = set()

    def path(name: str, ending: str) -> str:
        steps = [step for step in name.split("/") if step not in ("", ".", "..")] or [ending]
        wanted = "/".join([robot, *steps])
        if len(steps) > 1 and steps[-1] in (FRAME, "sock", "plug", "x", "y", "z", "swing1", "swing2", "twist"):
            wanted += f"_{ending}"
        others = (f"{wanted}_{ending}{count if count > 1 else ''}" for count in itertools.count(1))
        chosen = wanted if wanted not in taken else next(it for it in others if it not in taken)
        taken.add(chosen)
        return chosen

    return {name: path(name, "joint") for name in joints}, {name: path(name, "link") for name in links}


def _rigid_sets(
    fields: FieldReader, links: Mapping[str, UrdfLink], joints: Mapping[str, UrdfJoint]
) -> list[list[UrdfLink]]:
    """Return the sets of links that fixed joints hold together, the root first, or report why they make no tree."""
    errors = fields.context.errors
    below, above = defaultdict(list), dict[str, UrdfJoint]()
    for joint in joints.values():
        for end, name in (("parent", joint.parent), ("child", joint.child)):
            if name not in links:
                element = first(joint.element, end) or joint.element
                hint = did_you_mean(name, links) if fields.context.errors < MOST_HINTS else ""
                fields.error(element, f'its {end} "{shortened(name)}" is no link.{hint}', "link")
        if joint.child in above and joint.child in links:
            other = shortened(above[joint.child].name)
            fields.error(joint.element, f'its child is the child of "{other}" too. URDF cannot close a loop.')
        above[joint.child] = joint
        below[joint.parent].append(joint)
    roots = [link for name, link in links.items() if name not in above]
    if fields.context.errors > errors or not links:
        return []
    roots.sort(key=lambda link: not below[link.name])
    for stray in roots[1:]:
        fields.error(stray.element, f'no joint ties it to "{shortened(roots[0].name)}". A robot has one root link.')
    sets = [[root] for root in roots]
    for rigid in sets:
        for link in rigid:
            for joint in below[link.name]:
                sets.append([links[joint.child]]) if joint.axes else rigid.append(links[joint.child])
    reached = {link.name for rigid in sets for link in rigid}
    if lost := next((name for name in links if name not in reached), None):
        fields.error(above[lost].element, "it hangs from a ring of joints, which has no root link.")
    return sets


def _body(link: UrdfLink, path: str, mass: MassProperties, root: bool, free: bool) -> Body:
    body = Body(path, mass=float(mass.mass), center=vec3(mass.center), inertia=mat3(mass.inertia))
    return replace(body, dynamical=free or not root, root=root, shapes=tuple(link.shapes), origin=link.element.origin)


def _with_overlaps_ignored(fields: FieldReader, robot: ExpandedElement, model: Model, reader: LinkReader) -> Model:
    pairs = overlapping_links(model, reader.solids)
    if pairs is None:
        fields.assume(robot, "So many links overlap that {} collides with another.", "no link")
    groups = [tuple(model.body)] if pairs is None else pairs
    return replace(model, contact_groups=tuple(ContactGroup(group, enable=False) for group in groups))


def _missing_meshes(context: LoadContext, link: UrdfLink, weighs_by_shapes: bool) -> Iterable[MissingMesh]:
    collides = link.solids[True] or any(shape.collision for _, shape in link.missing_meshes)
    for missing, _ in link.missing_meshes:
        problem = missing.problem
        context.report(
            Span(problem.file, problem.line, problem.start, problem.end), problem.message, "warning", missing.name
        )
        yield replace(missing, needed=missing.needed or (weighs_by_shapes and not collides))


def _with_placeholders(body: Body, link: UrdfLink, length: float) -> Body:
    """Return the body with a glaring cube where each missing mesh would be."""
    cubes: dict[object, Shape] = {}
    for _, shape in link.missing_meshes:
        cube = Box(vec3([_PLACEHOLDER_FRACTION * length] * 3))
        cubes[shape.pose] = replace(
            shape, geometry=cube, collision=False, visual=True, appearance=MISSING_MESH_APPEARANCE
        )
    return replace(body, shapes=(*body.shapes, *cubes.values())) if cubes else body
