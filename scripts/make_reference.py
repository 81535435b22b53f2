"""Write the pages on elements, signals and commands from the program's own tables."""

from __future__ import annotations

from pathlib import Path

import typer

from app.cli.commands import cli
from sim_backend.commands.table import COMMANDS
from sim_backend.formats.elements import AXES, ELEMENTS, JOINTS, SECTIONS, SHAPES
from sim_backend.formats.syntax.schema import AttributeSpec, ElementSpec, listed
from sim_backend.model.signals import OWNERS, Attribute

DOCS = Path(__file__).resolve().parent.parent / "docs"
INTRODUCTION = f"""# Elements

Every element of robot, conf and scene files; [Files](files.md) explains values, paths and reuse. Units and defaults
are given in SI. This page is written by `scripts/make_reference.py`.

`attr`, `var` and `for` may stand inside any element. An element of the model also takes a `name`. \
{ELEMENTS["body"].attribute["name"].help.partition(". ")[2]}
"""
GROUPS = {SHAPES: "a shape", JOINTS: "a joint", AXES: "a joint or an axis"}
SIGNALS = """# Signals

Every value of a simulation has one name, `path.attribute`, such as `rhex/hinge_leg1.targetvel`. The console, plots,
controllers, tables, the service and Python all use it. This page is written by `scripts/make_reference.py`.

- A robot's paths start with its name. What a scene declares directly has no prefix.
- The end of a path is enough, if only one path ends that way: `Joint1.pos`.
- An index, from 0, picks a component: `body.trn[1]`.
- Values are in SI units and radians, and quaternions are `w x y z`. The console also takes [units](files.md).
- `kinetic_energy`, `potential_energy` and `elastic_energy` are the whole scene's, as for [a robot](#a-robot). Their sum
  is the mechanical energy. Contacts and fluids hold none of it.
- `time` is the simulated time, in seconds. [Keys and gamepads](gamepads.md#inputs) are signals too, such as `key.up`.

```linkwork
load lbr3
set Joint1.targetpos 50deg
run 3
get Segment6.trn
expect Segment6.trn[0] > 42cm
```
"""

CONSOLE = """# Commands

This page is written by `scripts/make_reference.py`.

## The console

These work in the window's console, in a file given to `--script`, and through `sim.command` in [Python](python.md).
A bare number is SI, so write `50deg`. Double quotes keep spaces, and `#` starts a comment. In a script, a line starts
when the one before it has ended.

```linkwork
load rhex
set key.up 1   # Hold the Up key.
run 2
expect body.trn[0] > 10cm
```
"""
COMMAND_LINE = """## The command line

In a checkout, `scripts/run` stands for `linkwork`. Results go to standard output, and progress and warnings to standard
error. `--help` works after any command.

```sh
linkwork check dominoes
linkwork run lbr3 --set Joint1.targetpos=50deg --seconds 3 --get Segment6.trn
```

| Exit status | Meaning |
| --- | --- |
| 0 | Success |
| 1 | An `expect`, program of steps, cable limit or whole study failed; a serious notice; a fault from `doctor` |
| 2 | Bad input, a controller that failed, or a window that cannot open. A message gives the cause. |

`LINKWORK_HOME` names one folder for your robots, settings, consent and caches, in place of the system's usual ones.
"""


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


def elements_page() -> str:
    lines = [INTRODUCTION]
    for title, elements in SECTIONS.items():
        lines += [f"## {title}", "", *(line for element in elements for line in section(element))]
    return "\n".join(lines)


def table(*rows: tuple[str, ...]) -> list[str]:
    head, *body = rows
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (head, ("---",) * len(head), *body)]
    return [*(f"| {line} |" for line in lines), ""]


def signal_row(it: Attribute) -> tuple[str, ...]:
    units = " or ".join(filter(None, (it.unit, it.sliding_unit)))
    return f"`{it.name}`", it.size_text or str(it.size), units, "yes" if it.writable else "", it.help


def signals_page() -> str:
    lines = [SIGNALS]
    for owner in (owner for owner in OWNERS if owner.title):
        lines += [f"## {owner.title}", "", *([owner.note, ""] if owner.note else [])]
        lines += table(("Attribute", "Size", "Unit", "Writable", "Meaning"), *map(signal_row, owner.attributes))
    return "\n".join(lines)


def command_section(words: str, command: typer.core.TyperCommand) -> list[str]:
    if hasattr(command, "commands"):
        return [line for name, it in command.commands.items() for line in command_section(f"{words} {name}", it)]
    arguments = [it.metavar for it in command.params if it.param_type_name == "argument"]
    lines = [f"### `{' '.join([words, *arguments])}`", "", command.help, ""]
    rows = []
    for it in command.params:
        usage = it.metavar if it.param_type_name == "argument" else f"{it.opts[0]} {it.metavar or ''}".strip()
        notes = [f"The default is {it.default}."] if it.default else ["It may be repeated."] if it.multiple else []
        rows.append((f"`{usage}`", " ".join([it.help, *notes])))
    return lines + (table(("Argument", "Meaning"), *rows) if rows else [])


def commands_page() -> str:
    console = table(("Command", "What it does"), *((f"`{it.usage}`", it.help) for it in COMMANDS.values()))
    return "\n".join([CONSOLE, *console, COMMAND_LINE, *command_section("linkwork", typer.main.get_group(cli))])


PAGES = {"elements.md": elements_page, "signals.md": signals_page, "commands.md": commands_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make(), encoding="utf-8")
