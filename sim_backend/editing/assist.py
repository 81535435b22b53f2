"""Completion and hover help for robot, conf and scene files, drawn from the table of elements."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import webcolors
from msgspec import Struct

from sim_backend.formats import library
from sim_backend.formats.elements import ANYWHERE, ELEMENTS, UNIT_ATTRIBUTES
from sim_backend.formats.scenebuilder.conf import CONF_ENDING, conf_file
from sim_backend.formats.syntax.scanning import ScannedAttribute, ScannedTag, TagScan
from sim_backend.formats.syntax.schema import AttributeSpec, ElementSpec, listed
from sim_backend.formats.syntax.units import UNITS
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of

CURSOR = "\0"
"""This character marks where the cursor goes in a choice's text."""
_WORD_BEFORE = re.compile(r"[\w.:-]{0,80}\Z")


class Choice(Struct, frozen=True):
    """One completion: its name in the list, the text that it inserts, and its help."""

    name: str
    text: str
    help: str = ""


class CompletionList(Struct, frozen=True):
    """The completions at the cursor. Each replaces the text from `start` to the cursor."""

    start: int
    choices: tuple[Choice, ...]


def is_linkwork_xml(outline: TagScan, file: Path) -> bool:
    """Whether the element table describes this file. It does not describe URDF, limb files or code."""
    return file.suffix.lower() == ".xml" and not (outline.tags and outline.tags[0].name == "robot")


def complete(outline: TagScan, file: Path, offset: int, model: Model) -> CompletionList | None:
    """Return what may be typed at `offset`, or None if there is nothing to offer."""
    tag = outline.around(offset)
    if not tag:
        return None
    word = _WORD_BEFORE.search(outline.text, max(0, offset - 80), offset)
    start = word.start() if word else offset
    choices: Iterable[Choice] = ()
    if tag.closing:
        if tag.parent and start == tag.start + 2:
            choices = [Choice(tag.parent.name, tag.parent.name + ("" if tag.finished else ">"))]
    elif not is_linkwork_xml(outline, file):
        return None
    elif start == tag.start + 1:
        choices = _elements(tag, file)
    elif (attribute := _value_at(tag, offset)) and attribute.value_start is not None:
        start = attribute.value_start
        spec = _attributes(tag, file).get(attribute.name)
        values = _values(outline, tag, spec, file, outline.text[start:offset], model) if spec else ()
        choices = (Choice(value, value) for value in dict.fromkeys(values))
    elif outline.text[start - 1].isspace():
        taken = {it.name for it in tag.attributes.values() if it.start != start}
        has_value = outline.text.startswith("=", offset)
        specs = (spec for spec in _attributes(tag, file).values() if spec.name not in taken)
        choices = (Choice(it.name, it.name if has_value else f'{it.name}="{CURSOR}"', it.help) for it in specs)
    typed = outline.text[start:offset].casefold()
    matching = [choice for choice in choices if typed in choice.name.casefold()]
    matching.sort(key=lambda it: (it.name.casefold() != typed, not it.name.casefold().startswith(typed)))
    return CompletionList(start, tuple(matching)) if matching else None


def help_at(outline: TagScan, file: Path, offset: int) -> str:
    """Return the help for the element or attribute that holds the character at `offset`."""
    tag = outline.around(offset + 1) or outline.around(offset)
    if not tag or tag.closing or not is_linkwork_xml(outline, file) or not (element := _spec(tag, file)):
        return ""
    if offset <= tag.start + len(tag.name):
        names = ", ".join(element.attribute)
        return f"<{tag.name}>\n{element.help}" + (f"\nAttributes: {names}" if names else "")
    written = [it for it in tag.attributes.values() if it.start <= offset]
    spec = _attributes(tag, file).get(written[-1].name) if written else None
    if not spec:
        return ""
    units = [it.symbol for it in (spec.dimension, spec.sliding) if it and it.symbol and spec.type != "unit"]
    facts = [
        f"One of {listed(spec.options)}." if spec.type == "choice" else "",
        f"SI unit: {' or '.join(units)}." if units else "",
        f"Default: {spec.default}." if spec.default else "",
        "Required." if spec.required else "",
    ]
    return f"{spec.name}\n{spec.help}\n{' '.join(filter(None, facts))}".strip()


def _spec(tag: ScannedTag, file: Path) -> ElementSpec | None:
    if tag.parent:
        return ELEMENTS.get(tag.name)
    return ELEMENTS["conf" if file.name.endswith(CONF_ENDING) else "scene" if tag.name == "scene" else "namespace"]


def _elements(tag: ScannedTag, file: Path) -> Iterator[Choice]:
    enclosing = list(tag.outward())[1:]
    holder = next((it for it in enclosing if it.name != "for"), None)
    if not holder:
        names = ["conf"] if file.name.endswith(CONF_ENDING) else ["namespace", "scene"]
    else:
        spec, root = _spec(holder, file), _spec(enclosing[-1], file)
        names = [*(spec.children if spec else ()), *ANYWHERE]
        names = [name for name in names if not ELEMENTS[name].scene_only or root is not ELEMENTS["namespace"]]
    return (Choice(name, name, ELEMENTS[name].help) for name in names)


def _attributes(tag: ScannedTag, file: Path) -> dict[str, AttributeSpec]:
    element = _spec(tag, file)
    specs = [*element.attributes, *UNIT_ATTRIBUTES] if element else []
    if tag.name == "attr":
        specs += [spec for each in ELEMENTS.values() for spec in each.attributes if spec.name != "name"]
    found: dict[str, AttributeSpec] = {}
    for spec in specs:
        found.setdefault(spec.name, spec)
    return found


def _value_at(tag: ScannedTag, offset: int) -> ScannedAttribute | None:
    for attribute in tag.attributes.values():
        if attribute.value_start is not None and 0 <= offset - attribute.value_start <= len(attribute.value):
            return attribute
    return None


def _values(
    outline: TagScan, tag: ScannedTag, spec: AttributeSpec, file: Path, typed: str, model: Model
) -> Iterable[str]:
    match spec.type:
        case "boolean":
            return ("true", "false")
        case "choice":
            return spec.options
        case "colorname":
            return list(webcolors.names())
        case "unit":
            return [name for name, (_, dimension) in UNITS.items() if dimension == spec.dimension]
        case "file":
            robots = [entry.name for entry in library() if entry.kind == "robot"] if tag.name == "robot" else []
            return [*robots, *_files(file.parent, typed, spec.options)]
        case "signal":
            signals = signals_of(model).values()
            usable = (it for it in signals if tag.name == "input" or (it.attribute.writable and it.owner != "input"))
            prefix = _prefix(model, file)
            own = (it for it in usable if it.owner in ("input", "clock") or it.name.startswith(prefix))
            return [it.name.removeprefix(prefix) for it in own]
        case "path":
            return _paths(outline, tag, spec, file, model)
    return ()


def _files(folder: Path, typed: str, endings: tuple[str, ...]) -> list[str]:
    inside = typed[: typed.rfind("/") + 1]
    with contextlib.suppress(OSError, ValueError):
        entries = sorted(it for it in (folder / inside).iterdir() if not it.name.startswith("."))
        return [inside + it.name + "/" * it.is_dir() for it in entries if it.is_dir() or it.suffix.lower() in endings]
    return []


def _prefix(model: Model, file: Path) -> str:
    """Return what the model's paths have in front of those written in a file."""
    robots = (it for it in model.robots if file in (Path(it.file), conf_file(Path(it.file))))
    return next((robot.name + "/" for robot in robots), "")


def _paths(outline: TagScan, tag: ScannedTag, spec: AttributeSpec, file: Path, model: Model) -> list[str]:
    """Return the paths in the text as it is, then those that only loops and imports make, each from nearby."""
    kinds, here = spec.options, _steps(tag.parent)
    modules = [it for it in tag.outward() if it.name == "module"]
    found = [
        _steps(it)
        for it in outline.tags
        if it.name in kinds and it.get("name") and not it.closing and it.parent
        if all(outer in modules for outer in it.parent.outward() if outer.name == "module")
    ]
    parts = [(path, "body") for path in model.body] + [(path, "connector") for path in model.connector]
    parts += [(joint.path, joint.kind) for joint in model.joints] + [(path, "axis") for path in model.axis]
    prefix = _prefix(model, file)
    if not modules and (prefix or model.file == str(file)):
        found += [path[len(prefix) :].split("/") for path, kind in parts if kind in kinds and path.startswith(prefix)]

    def from_here(steps: list[str]) -> tuple[int, str]:
        shared = next((n for n in range(min(len(here), len(steps) - 1), 0, -1) if steps[:n] == here[:n]), 0)
        return -shared, "/".join(steps[shared:])

    return [path for _, path in sorted(map(from_here, found), key=lambda pair: pair[0])]


def _steps(tag: ScannedTag | None) -> list[str]:
    """Return the names on the way from the root to an element."""
    enclosing = reversed(list(tag.outward())) if tag else ()
    return [it.get("name") or it.name for it in enclosing if it.parent and it.name != "for"]
