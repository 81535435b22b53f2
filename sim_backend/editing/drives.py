"""Writing the gains of an axis's drive: on the joint's own element where it has one, and else in the conf file."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from sim_backend.editing import markup
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.robots import open_conf
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats import conf_file
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_UNITS = {"spring": ("[N/m]", "[Nm/rad]"), "damper": ("[N*s/m]", "[Nm*s/rad]"), "flim": ("N", "Nm")}
"""Each pair holds the unit for a sliding axis and the unit for a turning one."""


def tunable(model: Model, axis: str) -> bool:
    """Whether this is an axis with gains of its own, which a ball's three and a spring's length are not."""
    joint = model.joint_of_axis.get(axis)
    return bool(joint and joint.places and not joint.ball)


def set_gain(documents: Documents, model: Model, axis: str, name: str, value: float | None) -> Document:
    """Give an axis its `spring`, `damper` or `flim`, in SI, and return the document that holds it. None removes it."""
    editor, texts = SceneEditor(documents, model), gain_texts({name: value}, turns=model.axis[axis].turns)
    robot = next((it for it in model.robots if it.owns(axis)), None)
    with editor.change(f"Change {name}") as outline:
        node = outline.nodes.get(axis)
        if node and node.tag == "joint6":
            node = node.children.get(model.axis[axis].name)
        own = node if node and node.tag in ("hinge", "slider", "axis") else None
        if robot and (not own or outline.source(own) or _conf_child(documents, robot, "drive", axis)):
            return set_conf_child(documents, robot, "drive", axis, texts)
        if not own:
            raise LinkworkError(f'"{axis}" has no drive. A hinge, a slider or a joint6 has.')
        document = editor.document(outline.own(own))
        editor.apply(editor.setting(own, texts))
        return document


def gain_texts(gains: Mapping[str, float | None], *, turns: bool) -> dict[str, str | None]:
    return {name: None if it is None else f"{it:.9g}{_UNITS[name][turns]}" for name, it in gains.items()}


def set_conf_child(
    documents: Documents, robot: Robot, tag: str, path: str, attributes: Mapping[str, str | None]
) -> Document:
    """Give attributes to the conf file's `root`, or to its `drive` of that path, which is added if there is none."""
    conf = open_conf(documents, Path(robot.file))
    stated = {name: text for name, text in attributes.items() if text is not None}
    if found := _conf_child(documents, robot, tag, path):
        edits = [markup.set_attribute(conf, found, name, text) for name, text in stated.items()]
        gone = (attributes.keys() - stated.keys()) & found.attributes.keys()
        documents.apply("", edits + [markup.remove_attribute(conf, found, name) for name in gone])
    elif stated:
        child = markup.tag(tag, {"path": path.removeprefix(f"{robot.name}/"), **stated})
        documents.apply("", [markup.insert_child(conf, conf.root, child)])
    return conf


def _conf_child(documents: Documents, robot: Robot, tag: str, path: str) -> Element | None:
    conf, inside = documents.open(conf_file(Path(robot.file))), path.removeprefix(f"{robot.name}/")
    children = reversed(conf.root.children) if conf.text.strip() else ()
    return next((it for it in children if it.tag == tag and (tag == "root" or it.get("path") == inside)), None)
