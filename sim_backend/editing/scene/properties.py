"""An attribute as a form shows it and takes it: one text for each component, in a unit that is named."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import adding, transforms, value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline, path_between, posed_robot
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.formats.syntax.schema import AttributeSpec, convert
from sim_backend.formats.syntax.units import ANGLE, ANGULAR_SPEED, LENGTH, MASS, NUMBER, SI, TIME, UNITS, Dimension
from sim_backend.formats.syntax.values import BadValueError, real
from sim_backend.model.display_units import DEGREE
from sim_backend.model.pose import Vec3, swing_twist_rotation, vec3
from sim_backend.model.source import LinkworkError

_NUMERIC = ("real", "vector", "interval")
_ARITHMETIC = re.compile(r"(?:[\d.+\-*/^()]|(?<=[\d.])[eE])+")
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_WITH_UNIT = re.compile(rf"({_PLAIN.pattern}|\([\d.+\-*/^]+\))([A-Za-z°]+|\[[^\]]+\])")
_EXCLUDES = {"rot": ("axis", "normal"), "axis": ("rot",), "normal": ("rot",), "diffuse": ("colorname",),
             "color": ("colorname",), "ratio": ("radius", "lead"), "radius": ("ratio", "lead"),
             "lead": ("ratio", "radius")}  # fmt: skip
_LABELS = {
    "trn": "Position", "rot": "Rotation", "dynamical": "Movable", "auto_mass": "Auto mass", "pmat": "Material",
    "vmat": "Look", "colorname": "Colour", "cor": "Bounce", "sock": "Socket", "flim": "Force limit", "pos": "Start",
    "vel": "Velocity", "angvel": "Spin", "targetpos": "Target", "targetvel": "Target speed", "vrange": "Speed range",
    "timestep": "Time step", "accel": "Gravity", "fov": "Field of view", "filename": "File", "center": "Centre of mass",
    "up": "Up axis", "armature": "Rotor inertia", "no_load_speed": "No-load speed",
    "gravity_compensation": "Gravity compensation", "passive_spring": "Passive spring", "passive_rest": "Unloaded at",
}  # fmt: skip
"""Every other attribute is labelled with its name in the file."""
_OWN_LABELS = {
    ("gear", "up"): "Driving joint", ("gear", "down"): "Driven joint",
    ("spring", "length"): "Free length", ("spring", "spring"): "Stiffness",
}  # fmt: skip
"""In these elements, an attribute has a label of its own."""


def label_of(tag: str, name: str) -> str:
    """Return what the form, and so the step of undo, calls an attribute of an element."""
    return _OWN_LABELS.get((tag, name)) or _LABELS.get(name) or name.replace("_", " ").capitalize()


def dimension_of(node: Node, spec: AttributeSpec) -> Dimension:
    """Return what an attribute measures, which for an axis depends on whether that slides."""
    slides = node.tag == "axis" and node["name"] in ("x", "y", "z")
    if spec.sliding and node.tag in ("pose", "gear"):
        joint = node.target("joint", posed_robot(node)) if node.tag == "pose" else node.target("down")
        axis = next(iter(joint.each("axis")), joint) if joint else None  # A URDF's joint is a joint6 with one axis.
        slides = bool(axis and (axis.tag == "slider" or axis.path.endswith(("/x", "/y", "/z"))))
    return (spec.sliding if slides else None) or spec.dimension or NUMBER


def shown_unit(node: Node, spec: AttributeSpec) -> tuple[str, float, str]:
    """Return the unit of a bare number in the form: its symbol, its size in SI, and the suffix that a file needs.

    Angles are in degrees. The rest are in the file's own units where those have a name, and otherwise in SI.
    """
    dimension = dimension_of(node, spec)
    size = node.units.factor(dimension)
    if dimension in (ANGLE, ANGULAR_SPEED):
        suffix = "" if math.isclose(size, DEGREE.size) else "deg" if dimension == ANGLE else "[deg/s]"
        return "°" if dimension == ANGLE else "°/s", DEGREE.size, suffix
    if size == 1:
        return dimension.symbol, 1.0, ""
    if dimension in (LENGTH, MASS, TIME) and (size, dimension) in UNITS.values():
        return _unit_name(size, dimension), size, ""
    if spec.type == "inertia":  # It has too many forms to be converted, so it is shown as it is written.
        mass, length = (_unit_name(node.units.factor(it), it) for it in (MASS, LENGTH))
        return f"{mass}·{length}²", size, ""
    written = dimension.symbol.replace("·", "*").replace("²", "^2").replace("³", "^3")
    return dimension.symbol, 1.0, written if written in UNITS else f"[{written}]"


def _unit_name(size: float, dimension: Dimension) -> str:
    return next((name for name, unit in UNITS.items() if unit == (size, dimension)), f"({size:g} {dimension.symbol})")


def count_of(spec: AttributeSpec) -> int:
    return {"vector": spec.size, "interval": 2, "rotation": 3}.get(spec.type, 1)


def shown(node: Node, spec: AttributeSpec) -> list[str]:
    """Return a text for each component. All are empty if the attribute is not stated and has no default."""
    count, written = count_of(spec), node.written.get(spec.name)
    if spec.type == "rotation":
        rot = local_pose(node).rot if spec.name == "rot" and node.tag == "connector" else node[spec.name]
        return [f"{round(DEGREE.from_si(angle), 4):zg}" for angle in value_text.turn_angles(rot)]
    text = written.text if written else spec.default
    if spec.type == "inertia" and not written:
        return [f"{float(text) / shown_unit(node, spec)[1]:g}"]
    if spec.type not in _NUMERIC:
        return [text]
    stated = node.element.get(spec.name) if node.element and not node.via else ""
    words = (stated if stated and len(stated.split()) == len(text.split()) else text).split() or [""]
    _, size, suffix = shown_unit(node, spec)
    texts = []
    for word in (words * count)[:count]:
        if (bare := _without_unit(word, size)) is not None:
            texts.append(bare)
        elif word and (suffix or not written) and _ARITHMETIC.fullmatch(word):
            texts.append(f"{real(word, dimension_of(node, spec), node.units if written else SI) / size:z.7g}")
        else:
            texts.append(word)
    return texts


def _without_unit(word: str, size: float) -> str | None:
    """Return the number of a value such as `5mm`, if its unit is the one that the form names beside it."""
    found = _WITH_UNIT.fullmatch(word)
    with contextlib.suppress(BadValueError):
        return found[1] if found and math.isclose(real("1" + found[2], None), size) else None
    return None


def typed(node: Node, spec: AttributeSpec, texts: Sequence[str]) -> str | None:
    """Return the attribute's text for what was typed, or None if that is nothing."""
    if not any(text.strip() for text in texts):
        return None
    if spec.type not in (*_NUMERIC, "rotation"):
        return texts[0].strip()
    words, (_, size, suffix) = ["".join(text.split()) for text in texts], shown_unit(node, spec)
    if spec.type == "rotation":
        angles = (real(word or "0", None) * (size if _ARITHMETIC.fullmatch(word) else 1) for word in words)
        old = node.written[spec.name].text if spec.name in node.written else ""
        return value_text.rotation_text(swing_twist_rotation(vec3(angles)), node.units, old)
    if spec.type == "interval" and not words[1]:  # Only one end has been typed so far: the other mirrors it.
        words[1] = words[0].removeprefix("-")
    elif spec.type == "interval" and not words[0]:
        words[0] = words[1] if spec.bound or words[1].startswith("-") else f"-{words[1]}"
    old_words = (node.element.get(spec.name).split() if node.element else []) * len(words)
    kept = dict(zip(shown(node, spec), old_words, strict=False))

    def in_file(word: str) -> str:
        if suffix and _ARITHMETIC.fullmatch(word):
            return (word if _PLAIN.fullmatch(word) else f"({word})") + suffix
        return word

    return " ".join(kept.get(word) or in_file(word or "0") for word in words)


def set_value(editor: SceneEditor, paths: Iterable[str], name: str, texts: Sequence[str | None]) -> None:
    """Give an attribute of several things what was typed. A component that is None stays as each has it."""
    paths = list(paths)
    with editor.change(_step_name(editor, paths, name)) as outline:
        edits = []
        for node in dict.fromkeys(outline[path] for path in paths):
            spec = ELEMENTS[node.tag].attribute[name]
            filled = [old if new is None else new for new, old in zip(texts, shown(node, spec), strict=True)]
            try:
                text = typed(node, spec, filled)
                if text and "$" not in text:
                    convert(spec, text, node.units, dimension_of(node, spec) == spec.sliding)
            except BadValueError as error:
                raise LinkworkError(f"{name}: {error}") from error
            values = {name: text} | {other: None for other in _EXCLUDES.get(name, ()) if text and other in node.written}
            if name == "mass" and node.tag == "body" and node["auto_mass"] and text:
                values |= _manual_mass_attributes(outline, node, convert(spec, text, node.units))
            edits += editor.setting(node, values)
        editor.apply(edits)
        if name in ("size", "radius", "height", "scale"):
            transforms.keep_standing(editor, outline.model)


def choices(outline: Outline, node: Node, spec: AttributeSpec) -> list[str]:
    """Return the paths of what an attribute could name, the nearest first, and any stock materials."""
    start = (posed_robot(node) if node.tag == "pose" else None) or outline.root
    shares = spec.options[0] in ("connector", "body") or node.tag in ("pose", "gear")
    found = [it for it in start.walk() if it.tag in spec.options and (shares or not outline.is_foreign(it))]
    found.sort(key=lambda it: it.parent is not node.parent)
    names = {it.path.rpartition("/")[2] for it in found}
    return [it.path for it in found] + [it for it in adding.MATERIALS if spec.options == ("pmat",) and it not in names]


def set_target(editor: SceneEditor, paths: Iterable[str], name: str, target: str) -> None:
    """Make a path attribute name one of `choices`, or nothing."""
    paths = list(paths)
    with editor.change(_step_name(editor, paths, name)):
        for path in paths:
            node, named = editor.outline[path], target
            if name == "pmat" and target in adding.MATERIALS:
                robot = editor.outline.robot_of(node)
                named = adding.material(editor, target, robot.name if robot else "")
                node = editor.outline[path]
            if node.tag == "pose" and (posed := posed_robot(node)):
                text = named.removeprefix(posed.path + "/")
            else:
                text = named and path_between(node, path, named)
            editor.apply(editor.setting(node, {name: text or None}))


def set_colour(editor: SceneEditor, attachments: Iterable[str], colour: str) -> None:
    """Paint what these `attach` elements put on. Other things that share their material keep their colour."""
    paths = list(attachments)
    with editor.change("Change Colour") as outline:
        users: dict[Node, set[str]] = {}
        for holder, _, target in outline.references:
            users.setdefault(target, set()).add(holder.path)
        vmats = {path: outline[path].target("vmat") for path in paths}
        owned = {it for it in vmats.values() if it and users[it] <= set(paths) and not outline.source(it)}
        editor.apply(edit for vmat in owned for edit in editor.setting(vmat, {"colorname": colour}))
        for path, vmat in vmats.items():
            if vmat not in owned:
                editor.outline.own(editor.outline[path])
                look = (
                    {key: it.text for key, it in vmat.written.items() if key not in ("name", "texture")} if vmat else {}
                )
                parent = path.rpartition("/")[0]
                new = adding.add_element(editor, "vmat", look | {"colorname": colour}, name="colour", parent=parent)
                set_target(editor, [path], "vmat", new)


def set_scene_element(editor: SceneEditor, tag: str, attributes: Mapping[str, str] | None) -> None:
    """State one of the things that a scene has once, such as its ground. With None, take it out."""
    with editor.change(f"Change {tag.title()}") as outline:
        present = [node for node in outline.root.walk() if node.tag == tag and not outline.is_foreign(node)]
        # A scene has only one program that plays a table, but any number that are made of steps.
        present = [node for node in present if tag != "program" or node["filename"]]
        own = [node for node in present if not outline.source(node)]
        if attributes is None:
            elements = [outline.own(node) for node in present]
            editor.apply(markup.remove_element(editor.document(it), it) for it in elements)
        elif own:
            editor.apply(editor.setting(own[-1], attributes))
        else:
            editor.apply([editor.inserting(outline.root, [markup.tag(tag, attributes)])])


def set_gravity(editor: SceneEditor, texts: Sequence[str]) -> None:
    root = editor.outline.root
    node = next(reversed(root.each("gravity")), None) or Node("gravity", root.context, units=root.units)
    set_scene_element(editor, "gravity", {"accel": typed(node, ELEMENTS["gravity"].attribute["accel"], texts) or "0"})


def set_view(editor: SceneEditor, eye: Vec3, target: Vec3) -> None:
    root = editor.outline.root
    units = next((node.units for node in root.each("view")), root.units)
    decimals = 3 - math.floor(math.log10(math.dist(eye, target)))
    points = {"eye": eye, "target": target}
    texts = {name: value_text.numbers(np.round(it, decimals).tolist(), LENGTH, units) for name, it in points.items()}
    set_scene_element(editor, "view", texts)


def _step_name(editor: SceneEditor, paths: Sequence[str], name: str) -> str:
    return f"Change {label_of(editor.outline[paths[0]].tag if paths else '', name)}"


def _manual_mass_attributes(outline: Outline, node: Node, mass: float) -> dict[str, str | None]:
    """Return the attributes that replace `auto_mass`: the same centre, and the inertia scaled to the new mass."""
    body = outline.model.body[node.path]
    inertia = np.array(body.inertia) * mass / body.mass / node.units.factor(Dimension(length=2, mass=1))
    diagonal = np.allclose(inertia, np.diag(np.diag(inertia)), rtol=0, atol=1e-9 * inertia.max())
    return {
        "auto_mass": None,
        "center": value_text.numbers(body.center, LENGTH, node.units),
        "inertia": " ".join(f"{it:z.7g}" for it in (np.diag(inertia) if diagonal else inertia.ravel())),
    }
