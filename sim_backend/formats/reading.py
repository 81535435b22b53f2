"""The entry point of the readers: a file of any kind to a model, with every problem that it has."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sim_backend import folders
from sim_backend.formats import limits
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.scenebuilder.conf import Up, conf_file
from sim_backend.formats.scenebuilder.lint import lint_buoyancy, lint_support
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.shapes import with_convex_pieces
from sim_backend.formats.step import is_step
from sim_backend.formats.storage.dependencies import collecting
from sim_backend.formats.storage.files import absolute, read_bytes, resolve_relative, robot_name
from sim_backend.formats.storage.output import leads_outside
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.context import LoadContext, Parse
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem, Span, did_you_mean

_NOTHING: Mapping[str, str] = MappingProxyType({})
_FOREIGN = {
    "sdf": "an SDF model",
    "launch": "a ROS launch file",
    "package": "a ROS package's manifest",
    "html": "a web page, perhaps saved in place of the file that it shows",
}
"""This describes files of other programs, by their root element."""
PLUGIN_ENDINGS = (".py", ".so", ".dll", ".dylib")


class ReadResult(Struct, frozen=True):
    """The model that was read from a file, with the problems that were found."""

    model: Model | None
    """The model is None if any problem is an error."""
    problems: tuple[Problem, ...]
    kind: Literal["scene", "robot"]
    name: str
    file: str
    files: tuple[str, ...]
    """These XML files were read or tried, the main one first. A robot's conf file is listed even if it is absent."""
    dependencies: tuple[str, ...] = ()
    """These are the model's `files` or, after an error, those that were reached."""

    def valid_model(self) -> Model:
        """Return the model, or raise `LinkworkError` with the problems."""
        if self.model is None:
            raise LinkworkError(self.problems)
        return self.model


def read(
    file: Path,
    *,
    name: str | None = None,
    free: bool | None = None,
    up: Up | None = None,
    texts: Mapping[str, str] = _NOTHING,
    variables: Mapping[str, str] = _NOTHING,
    saved_state: bool = True,
    parse: Parse = xmltree.parse,
    keep_nodes: Callable[[Node], object] | None = None,
) -> ReadResult:
    """Read a robot or a scene. Bad input gives problems, never an exception.

    A robot is opened alone, with sky and ground, unless `up` is given: then it stands bare at the origin of a scene
    with that up axis. `texts` is unsaved text by resolved path, and `variables` override the files' own. `parse`
    lets an editor supply the trees that it already has, and `keep_nodes` gives it a copy of a scene's expanded nodes.
    """
    name = name or robot_name(file)
    if "\0" in str(file):
        return ReadResult(None, (Problem("A file's name cannot hold a null character."),), "robot", name, str(file), ())
    with collecting() as found:
        reading = _read(LoadContext(texts, variables, parse), absolute(file), name, free, up, saved_state, keep_nodes)
    model = reading.model
    read_files = {it for it in (*found.files, *(plugin_files(model) if model else ())) if os.path.isfile(it)}  # noqa: PTH113
    documents = {Path(it) for it in (reading.file, *reading.files) if it in texts or Path(it) in read_files}
    files = tuple(sorted(map(str, _without_searches(read_files) | documents)))
    confs = (conf_file(Path(robot.file)) for robot in (model.robots if model else ()))
    linked = tuple(map(str, sorted(found.linked | {absolute(it) for it in confs if leads_outside(it)})))
    return replace(reading, model=model and replace(model, files=files, linked_files=linked), dependencies=files)


def plugin_files(model: Model) -> set[Path]:
    """Return the code of a model's controllers, as built for every system, with the modules that it imports."""
    from sim_backend.formats.storage.python_modules import modules_beside

    laws = {(it.origin.span.file, it.law) for it in model.controllers if it.origin.span.file}
    named = (resolve_relative(owner, law + ending) for owner, law in laws for ending in ("", *PLUGIN_ENDINGS))
    files = {it for it in named if it.suffix.lower() in PLUGIN_ENDINGS and os.path.isfile(it)}  # noqa: PTH113
    for file in [it for it in files if it.suffix.lower() == ".py"]:
        with contextlib.suppress(LinkworkError):  # The controller reports a file that cannot be read.
            files.update(it.file for it in modules_beside(file, read_bytes(file, limits.TEXT_BYTES)))
    return files


def _without_searches(files: set[Path]) -> set[Path]:
    """Leave out what was read only in looking for files: the list of located meshes, and other packages' manifests."""
    manifests = {it for it in files if it.name == "package.xml"}
    located = folders.home() / "located"
    needed = {it for it in files - manifests if it.parent != located}
    holders = {folder for it in needed for folder in it.parents} if manifests else set()
    return needed | {it for it in manifests if it.parent in holders}


def _read(
    context: LoadContext,
    file: Path,
    name: str,
    free: bool | None,
    up: Up | None,
    saved_state: bool,
    keep_nodes: Callable[[Node], object] | None,
) -> ReadResult:
    from sim_backend.formats.robots import read_robot, usual_up
    from sim_backend.formats.scenebuilder.cable_routes import with_routes
    from sim_backend.formats.scenebuilder.limbs import robot_document
    from sim_backend.formats.scenebuilder.studies import read_studies
    from sim_backend.formats.scenebuilder.wires import with_reeving
    from sim_backend.formats.scenes import read_scene
    from sim_backend.formats.urdf import with_speed_drives

    whole_file = Span(str(file), 0)
    kind: Literal["scene", "robot"] = "robot"
    model = None
    try:
        if "/" in name:
            raise LinkworkError(f'A robot\'s name cannot hold a slash, as "{name}" does.')
        if file.suffix.lower() in MESH_ENDINGS and not is_step(file):
            raise LinkworkError("This is a mesh, not a robot or a scene. Name it in a <mesh> element of one.")
        if file.suffix.lower() == ".zip":
            raise LinkworkError("This is a zip. Load it, which unpacks it, or give the folder that it holds.")
        document = robot_document(context, file)
        if document and document.tag in _FOREIGN and not any(it.tag in ("body", "link") for it in document.children):
            message = f"This is {_FOREIGN[document.tag]}. Linkwork reads its own XML, URDF, MJCF, STEP and limb files."
            raise LinkworkError(Problem.at(document.head, message))
        if document and document.tag == "scene":
            kind, model = "scene", read_scene(context, document, saved_state, keep_nodes)
        elif document:
            scene_up = up or usual_up(document) or "y"
            model = read_robot(context, document, name, scene_up, free=free, saved_state=saved_state, alone=not up)
        model = model and with_routes(context, with_convex_pieces(context, with_speed_drives(model)))
        model = model and with_reeving(context, model)
        if model:
            lint_buoyancy(context, model)
        studies = read_studies(context.studies, str(file))
        model = model and replace(model, variables=context.variable_log.variables(), studies=studies)
        if model and (model.ground or kind == "robot"):
            lint_support(context, model)
    except LinkworkError as error:
        context.report_error(error, whole_file)
    except OSError as error:
        context.report(whole_file, f'"{error.filename}" cannot be read: {error.strerror}.')
    for unused in sorted(context.variables.keys() - context.used_variables) if not context.errors else ():
        message = f'Nothing uses the variable "{unused}".{did_you_mean(unused, context.declared_variables)}'
        context.report(whole_file, message, "error", unused)
    order = {path: index for index, path in enumerate(context.documents)}
    problems = sorted(context.problems, key=lambda it: (order.get(it.file, len(order)), it.line, it.start))
    return ReadResult(None if context.errors else model, tuple(problems), kind, name, str(file), tuple(order))
