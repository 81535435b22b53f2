"""Write docs/elements.md from the table of elements."""

from __future__ import annotations

from pathlib import Path

from sim_backend.formats.elements import AXES, ELEMENTS, JOINTS, SECTIONS, SHAPES
from sim_backend.formats.schema import AttributeSpec, ElementSpec, listed

PAGE = Path(__file__).resolve().parent.parent / "docs" / "elements.md"
INTRODUCTION = f"""# Elements

Every element of robot, conf and scene files; [Files](files.md) explains values, paths and reuse. Units and defaults
are given in SI. This page is written by `scripts/make_reference.py`.

`attr`, `var` and `for` may stand inside any element. An element of the model also takes a `name`. \
{ELEMENTS["body"].attribute["name"].help.partition(". ")[2]}
"""
GROUPS = {SHAPES: "a shape", JOINTS: "a joint", AXES: "a joint or an axis"}


def value(spec: AttributeSpec) -> str:
    if spec.type == "path":
        return "path to " + GROUPS.get(spec.options, listed(tuple(f"`{tag}`" for tag in spec.options)))
    if spec.type == "choice":
        return listed(tuple(f"`{word}`" for word in spec.options))
    kind = {"vector": f"{spec.size} numbers", "interval": "2 numbers", "real": "number"}.get(spec.type, spec.type)
    units = " or ".join(it.symbol for it in (spec.dimension, spec.sliding) if it and it.symbol)
    return ", ".join(filter(None, (kind, units if spec.type not in ("rotation", "unit") else "", spec.bound)))


def section(element: ElementSpec) -> list[str]:
    lines = [f"### `{element.tag}`", "", element.help]
    if element.children == ELEMENTS["namespace"].children:
        lines[-1] += " It holds any part of a robot or scene."
    elif children := [f"`{tag}`" for tag in element.children if tag != "link"]:
        lines[-1] += f" It holds {', '.join(children)}."
    own = [spec for spec in element.attributes if spec is not ELEMENTS["body"].attribute["name"]]
    for tags, model, what in ((JOINTS, "fixjoint", "every joint"), (SHAPES, "box", "every shape")):
        if element.tag in tags and element.tag != model:
            own = [spec for spec in own if spec not in ELEMENTS[model].attributes]
            lines[-1] += f" It has the attributes of {what}, which [`{model}`](#{model}) lists."
    if own:
        lines += ["", "| Attribute | Value | Default | Meaning |", "| --- | --- | --- | --- |"]
    for spec in own:
        default = "required" if spec.required else f"`{spec.default}`" if spec.default else "none"
        lines.append(f"| `{spec.name}` | {value(spec)} | {default} | {spec.help} |")
    return [*lines, ""]


def page() -> str:
    lines = [INTRODUCTION]
    for title, elements in SECTIONS.items():
        lines += [f"## {title}", "", *(line for element in elements for line in section(element))]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
