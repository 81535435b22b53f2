"""Edits to a robot as a whole: making one, and standing it upright."""

from __future__ import annotations

import re
from pathlib import Path
from string import Template

from sim_backend import folders, formats
from sim_backend.editing import markup, storage
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.documents import Documents
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.syntax.schema import convert
from sim_backend.formats.syntax.values import BadValueError
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import bounds
from sim_backend.model.pose import Vec3, dot
from sim_backend.model.source import LinkworkError

UP_AXES: dict[str, Vec3] = {
    "+X": (1, 0, 0),
    "−X": (-1, 0, 0),
    "+Y": (0, 1, 0),
    "−Y": (0, -1, 0),
    "+Z": (0, 0, 1),
    "−Z": (0, 0, -1),
}
_TEMPLATES = folders.RESOURCES / "templates"
_NAME = re.compile(r"\w[\w-]{0,63}")


def name_error(name: str) -> str:
    """Return why a new robot cannot have this name, or nothing if it can."""
    if not _NAME.fullmatch(name) or name.lower().endswith("_conf"):
        return "Use up to 64 letters, digits, _ and -, and do not end in _conf."
    taken = (it.stem for folder in (folders.user_robots(), folders.BUNDLED_ROBOTS, folders.BUNDLED_SCENES)
             for it in folder.glob("*"))  # fmt: skip
    return f'There is a "{name}" already.' if name.casefold() in map(str.casefold, taken) else ""


def new_robot(name: str) -> Path:
    """Write a small working robot into the user's robots folder, and return its file."""
    if reason := name_error(name):
        raise LinkworkError(reason)
    file = folders.user_robots() / name / f"{name}.xml"
    for template, target in (("robot_conf.xml", formats.conf_file(file)), ("robot.xml", file)):
        text = Template((_TEMPLATES / template).read_text(encoding="utf-8")).safe_substitute(robot=name)
        storage.write(target, text.encode())
    return file


def open_conf(documents: Documents, robot_file: Path) -> Document:
    """Return a robot's conf file, after an edit that creates it if it is missing or blank."""
    conf = documents.open(formats.conf_file(robot_file))
    if not conf.text.strip():
        text = '<?xml version="1.0" encoding="utf-8"?>\n<conf>\n</conf>\n'
        documents.apply("New Conf File", [Edit(conf.file, 0, len(conf.text), text)])
    return conf


def set_gltf_up(documents: Documents, robot_file: Path, up: str) -> None:
    """State the up axis of a URDF robot's glTF meshes in its conf file."""
    with documents.step("Turn glTF Meshes"):
        conf = open_conf(documents, robot_file)
        if stated := [it for it in conf.root.children if it.tag == "gltf"]:
            documents.apply("", [markup.set_attribute(conf, stated[-1], "up", up)])
        else:
            documents.apply("", [markup.insert_child(conf, conf.root, markup.tag("gltf", {"up": up}))])


def stated_up(documents: Documents, robot_file: Path) -> Vec3 | None:
    conf = documents.get(formats.conf_file(robot_file))
    try:
        return _direction(_orientation(conf), "up") if conf and conf.exists else None
    except LinkworkError:
        return None


def set_up_axis(documents: Documents, robot_file: Path, up: Vec3) -> None:
    """Write the conf file's `orientation`, so that the robot stands on the ground with this direction upwards."""
    with documents.step("Up Axis"):
        conf = open_conf(documents, robot_file)
        if not _orientation(conf):
            documents.apply("", [markup.insert_child(conf, conf.root, markup.tag("orientation"))])

        def write(name: str, value: str) -> None:
            orientation = _orientation(conf)
            assert orientation, "it has just been made"
            documents.apply("", [markup.set_attribute(conf, orientation, name, value)])

        front = _direction(_orientation(conf), "front")
        if not front or abs(dot(front, up)) > 0.999:
            write("front", "0 1 0" if up[0] else "1 0 0")
        write("up", " ".join(f"{component:g}" for component in up))
        write("offset", "0")
        file = documents.open(robot_file).path
        reading = formats.read(file, up="y", texts=documents.texts(), parse=documents.parse, saved_state=False)
        if not (model := reading.model):
            raise LinkworkError(reading.problems)
        lowest = bounds(((body, body.pose) for body in model.bodies), model.meshes)[0][1]
        write("offset", f"{round(MILLIMETRE.from_si(lowest), 3) + 0.0:.10g}mm")


def _orientation(conf: Document) -> Element | None:
    return next((it for it in reversed(conf.root.children) if it.tag == "orientation"), None)


def _direction(orientation: Element | None, name: str) -> Vec3 | None:
    try:
        text = orientation.get(name) if orientation else ""
        return convert(ELEMENTS["orientation"].attribute[name], text) if text else None
    except BadValueError:
        return None
