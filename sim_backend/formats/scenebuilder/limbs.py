"""Limb files: a count, then for each limb a line `NAME LENGTH JOINTS` and a line for each of its joints."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sim_backend.formats.limits import TEXT_BYTES
from sim_backend.formats.scenebuilder.nodes import Node, add_placeholders
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.formats.step import is_step, step_document
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element, decode
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.joints import UNLIMITED, Axis, Joint
from sim_backend.model.pose import IDENTITY, UNIT_VECTORS, ZERO, Pose, Vec3, axis_angle, mat3, scale, vec3
from sim_backend.model.scene import STANDARD_GRAVITY, ContactGroup, Model, View
from sim_backend.model.shapes import Appearance, Box, Capsule, Cylinder, Geometry, Shape, Sphere
from sim_backend.model.source import LinkworkError, Origin, Problem, Span

LIMB_ENDINGS = (".arm", ".txt")
LIMBS = "limb file"
"""One element with this tag stands for a whole limb file. It is not a valid XML tag, so it cannot clash."""
MOST_JOINTS = 120
"""A limb file may have this many joints, and as many limbs."""
_LARGEST = 1e6
_MASS_PER_METRE = 1.0
_SAG = 1e-4
"""A drive deflects this far under the whole weight at full stretch, in radians or in lengths of the arm."""
_LAG = 0.05
_LIMB_COLOURS = (Appearance((0.93, 0.56, 0.2)), Appearance((0.9, 0.9, 0.88)))
_TURNING, _SLIDING = Appearance((0.22, 0.25, 0.3)), Appearance((0.1, 0.68, 0.6))
_ALONG_Y = axis_angle(UNIT_VECTORS[0], -math.pi / 2)


class _Line(NamedTuple):
    words: list[str]
    span: Span

    def error(self, message: str) -> LinkworkError:
        return LinkworkError(Problem.at(self.span, message))

    def number(self, place: int, what: str) -> float:
        word = self.words[place]
        try:
            value = float(word.replace("−", "-"))
        except ValueError:
            hint = " Write decimals with a point, and part numbers by spaces." if "," in word else ""
            raise self.error(f'{what} must be a number, not "{shortened(word)}".{hint}') from None
        if not abs(value) <= _LARGEST:
            raise self.error(f'{what} must be at most {_LARGEST:g} in size, not "{shortened(word)}".')
        return value

    def whole(self, place: int, what: str, least: int) -> int:
        value = self.number(place, what)
        if value != int(value) or not least <= value <= MOST_JOINTS:
            raise self.error(f"{what} must be a whole number from {least} to {MOST_JOINTS}, not {value:g}.")
        return int(value)

    @property
    def is_joint(self) -> bool:
        """A limb may be called R or T too, but then its line has three words."""
        return len(self.words) > 5 or (self.words[0].upper() in ("R", "T") and len(self.words) != 3)


class _Limb(NamedTuple):
    name: str
    length: float
    joints: list[tuple[Vec3, Axis, Span]]
    span: Span


def robot_document(context: LoadContext, path: Path, named_at: Span | None = None) -> Element | None:
    """Return the root of a robot's or a scene's file. A limb file is one element, which holds all its text.

    So is a STEP file, which is read later.
    """
    if is_step(path):
        return step_document(path)
    if path.suffix.lower() not in LIMB_ENDINGS:
        return context.document(path, named_at)
    file = str(path)
    context.documents[file] = None
    try:
        text = context.texts[file] if file in context.texts else decode(read_bytes(path, TEXT_BYTES), file)
    except LinkworkError as error:
        context.report_error(error, named_at or Span(file, 0))
    else:
        context.documents[file] = Element(LIMBS, {}, Span(file, 1), Span(file, 1, 0, len(text)), None, text=text)
    return context.documents[file]


def read_limbs(context: LoadContext, document: Element, name: str) -> tuple[Model, Node]:
    """Return the parts of a limb file, none if it has an error, and the tree in which a conf file finds them."""
    errors, limbs = context.errors, []
    try:
        limbs = _limbs(context, document.text, document.span.file)
    except LinkworkError as error:
        context.report_error(error, document.head)
    tree = Node("namespace", context, path=name, incomplete=context.errors > errors)
    model = Model() if tree.incomplete else _model(limbs, name)
    add_placeholders(tree, model)
    return model, tree


def _lines(text: str, file: str) -> Iterator[_Line]:
    count = 0
    for number, match in enumerate(re.finditer(r"([^\r\n]*)(?:\r\n?|\n|$)", text), 1):
        if words := match[1].replace("\ufeff", " ").split(maxsplit=12):
            line, count = _Line(words, Span(file, number, *match.span(1))), count + 1
            if count > 2 * MOST_JOINTS + 1:
                raise line.error(f"A limb file holds at most {MOST_JOINTS} limbs and {MOST_JOINTS} joints.")
            yield line


def _limbs(context: LoadContext, text: str, file: str) -> list[_Limb]:
    lines = _lines(text, file)
    first = next(lines, None)
    if first is None or len(first.words) != 1:
        span = first.span if first else Span(file, 1)
        raise LinkworkError(Problem.at(span, "A limb file starts with the number of limbs, alone on its line."))
    stated = first.whole(0, "The number of limbs", 1)
    blocks: list[list[_Line]] = []
    for line in lines:
        if line.is_joint and blocks:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    limbs: list[_Limb] = []
    taken = {"tip"}
    for head, *rest in blocks:
        try:
            limbs.append(_limb(context, head, rest, taken))
        except LinkworkError as error:
            context.report_error(error, head.span)
    if len(limbs) == len(blocks) != stated:
        raise first.error(f"The number of limbs is given as {stated}, but the file has {len(blocks)}.")
    if sum(len(limb.joints) for limb in limbs) > MOST_JOINTS:
        raise first.error(f"A limb file holds at most {MOST_JOINTS} joints.")
    return limbs


def _limb(context: LoadContext, head: _Line, rest: list[_Line], taken: set[str]) -> _Limb:
    if len(head.words) != 3:
        raise head.error(
            f"A limb's line has three words: name, length and number of joints. This has {len(head.words)}."
        )
    name, length = head.words[0], head.number(1, "A limb's length")
    if length < 0:
        raise head.error("A limb's length cannot be negative.")
    if "/" in name:
        raise head.error(f'A limb\'s name cannot hold a slash, as "{shortened(name)}" does.')
    if (stated := head.whole(2, "The number of joints", 0)) != len(rest):
        raise head.error(f'The number of joints of "{shortened(name)}" is given as {stated}, but it has {len(rest)}.')
    unique, repeat = name, 1
    while not taken.isdisjoint(paths := {unique, *(f"{unique}_{index}" for index in range(stated))}):
        repeat += 1
        unique = f"{name}_{repeat}"
    if unique != name:
        context.report(head.span, f'The name "{name}" is taken, so this limb is called "{unique}".', "warning")
    taken |= paths
    joints = []
    for line in rest:
        try:
            joints.append((*_joint(line), line.span))
        except LinkworkError as error:
            context.report_error(error, line.span)
    return _Limb(unique, length, joints, head.span)


def _joint(line: _Line) -> tuple[Vec3, Axis]:
    kind = line.words[0].upper()
    if kind not in ("R", "T"):
        raise line.error(f'A joint\'s line starts with R (turning) or T (sliding), not "{shortened(line.words[0])}".')
    if len(line.words) != 8:
        found = len(line.words) - 1 if len(line.words) <= 12 else "more"
        raise line.error(
            f"A joint takes seven numbers: its axis x y z, min, max, rest and stiffness. This has {found}."
        )
    names = ("The axis's x", "The axis's y", "The axis's z", "min", "max", "rest", "The stiffness")
    x, y, z, low, high, rest, stiffness = (line.number(place, what) for place, what in enumerate(names, 1))
    if not (size := math.hypot(x, y, z)):
        raise line.error("A joint's axis cannot be zero.")
    if stiffness < 0:
        raise line.error("A joint's stiffness cannot be negative.")
    limits = (rest + low, rest + high) if low < high else UNLIMITED
    start = min(max(rest, limits[0]), limits[1])
    axis = Axis("twist" if kind == "R" else "z", limits, pos=start, targetpos=start, rest=rest, ik_stiffness=stiffness)
    return (x / size, y / size, z / size), axis


def _model(limbs: list[_Limb], name: str) -> Model:
    """Return the model, with one body for each joint.

    A limb's last body is the limb; the others are almost massless.
    """
    total = sum(limb.length for limb in limbs) or 1.0
    radius = min(0.03 * total, 0.3 * total / len(limbs))
    spring = _MASS_PER_METRE * total * STANDARD_GRAVITY / _SAG
    base = "base"
    while any(limb.name == base for limb in limbs):
        base += "_"
    foot = _mark(Cylinder(2.4 * radius, 2.3 * radius), Pose(ZERO, _ALONG_Y), _TURNING)
    bodies = [Body(f"{name}/{base}", mass=0.0, dynamical=False, shapes=(foot,), origin=Origin(limbs[0].span))]
    connectors: list[Connector] = []
    joints: list[Joint] = []
    end, slides = ZERO, 0.0
    for number, limb in enumerate(limbs):
        path = f"{name}/{limb.name}"
        for index, (direction, axis, span) in enumerate(limb.joints or [(UNIT_VECTORS[2], None, limb.span)]):
            last, origin = index >= len(limb.joints) - 1, Origin(span)
            rot = (
                rotation_from_axes(direction, UNIT_VECTORS[0])
                or rotation_from_axes(direction, UNIT_VECTORS[1])
                or IDENTITY.rot
            )
            marks = _marks(axis, Pose(ZERO, rot), radius) if axis else ()
            body = (
                _limb_body(path, limb, radius, marks, number)
                if last
                else _knuckle(f"{path}/link{index}", limb, radius, marks)
            )
            sock = Connector(f"{path}/sock{index}", bodies[-1].path, Pose(end, rot), origin)
            plug = Connector(f"{path}/plug{index}", body.path, Pose(ZERO, rot), origin)
            if axis:
                gain = spring * (total if axis.turns else 1 / total)
                driven = replace(axis, spring=gain, damper=gain * _LAG, cyclic=False)
                kind = "hinge" if axis.turns else "slider"
                joints.append(Joint(f"{path}_{index}", kind, sock.path, plug.path, (driven,), origin=origin))
                if not axis.turns:
                    bodies[-1] = replace(bodies[-1], shapes=(*bodies[-1].shapes, _rail(axis, sock.pose, radius)))
                    slides += max(map(abs, axis.range if axis.limited else (axis.pos,)))
            else:
                joints.append(Joint(f"{path}/weld", "fixjoint", sock.path, plug.path, origin=origin))
            bodies.append(body)
            connectors += [sock, plug]
            end = (0.0, limb.length, 0.0) if last else ZERO
    connectors.append(Connector(f"{name}/tip", bodies[-1].path, Pose(end), Origin(limbs[-1].span)))
    reach = total + slides
    return Model(
        # The view faces the x-y plane, in which such arms usually lie, and covers their whole reach.
        view=View(scale((0.0, 0.75, 1.9), reach), scale((0.0, 0.45, 0.0), reach)),
        bodies=tuple(bodies),
        connectors=tuple(connectors),
        joints=tuple(joints),
        contact_groups=(ContactGroup(tuple(body.path for body in bodies), enable=False),),
    )


def _mark(geometry: Geometry, pose: Pose, appearance: Appearance) -> Shape:
    return Shape(geometry, pose, collision=False, appearance=appearance)


def _marks(axis: Axis, along: Pose, radius: float) -> tuple[Shape, ...]:
    """Return a knuckle with a pin along a hinge's axis, or a slider's block."""
    if not axis.turns:
        return (_mark(Box(vec3([2.2 * radius] * 3)), along, _SLIDING),)
    return _mark(Cylinder(0.6 * radius, 2.8 * radius), along, _TURNING), _mark(Sphere(1.15 * radius), along, _TURNING)


def _rail(axis: Axis, sock: Pose, radius: float) -> Shape:
    low, high = axis.range if axis.limited else (axis.pos - 4 * radius, axis.pos + 4 * radius)
    low, high = min(low, 0.0), max(high, 0.0)
    return _mark(Cylinder(0.45 * radius, high - low), sock @ Pose((0.0, 0.0, (low + high) / 2)), _SLIDING)


def _limb_body(path: str, limb: _Limb, radius: float, marks: tuple[Shape, ...], number: int) -> Body:
    mass, middle = _MASS_PER_METRE * max(limb.length, 1e-5 * radius), (0.0, limb.length / 2, 0.0)
    along = _MASS_PER_METRE * max(limb.length, radius) * radius**2 / 2
    across = along + mass * limb.length**2 / 12
    geometry = Capsule(radius, limb.length) if limb.length else Sphere(radius)
    origin = Origin(limb.span)
    capsule = Shape(geometry, Pose(middle, _ALONG_Y), appearance=_LIMB_COLOURS[number % 2], origin=origin)
    inertia = mat3([[across, 0, 0], [0, along, 0], [0, 0, across]])
    shapes = (capsule, *marks)
    return Body(path, mass=mass, center=middle, inertia=inertia, shapes=shapes, origin=origin, meets_ground=False)


def _knuckle(path: str, limb: _Limb, radius: float, marks: tuple[Shape, ...]) -> Body:
    # It has some inertia, or two axes that fall in line would leave a motion that nothing resists.
    moment = 0.01 * _MASS_PER_METRE * max(limb.length, radius) ** 3
    inertia = mat3([scale(unit, moment) for unit in UNIT_VECTORS])
    return Body(path, mass=1e-6 * _MASS_PER_METRE * radius, inertia=inertia, shapes=marks, origin=Origin(limb.span))
