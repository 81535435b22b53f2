"""`linkwork check`: what a file holds, and what is wrong with it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from msgspec.structs import asdict

from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.joints import Axis
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.wording import counted
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control


def check(source: str, variables: Mapping[str, str], *, as_json: bool, strict: bool) -> bool:
    """Print the report, and return whether the file passed. It is built as well as read, which can also fail."""
    with Simulator() as sim:
        sim.subsystem(Control).controllers.host = "check"
        try:
            name, problems = sim.load(source, variables=variables), sim.problems
        except LinkworkError as error:
            name, problems = "", list(error.problems)
        model = sim.model
    passed = bool(name) and not (strict and problems)
    if as_json:
        listed = [{key: getattr(p, key) for key in ("file", "line", "severity", "message")} for p in problems]
        print(json.dumps({"ok": passed, "name": name, **_contents(model), "problems": listed}))
        return passed
    if name:
        print("\n".join(_outline(name, model)))
    for problem in problems:
        print(f"{problem.severity}: {problem}")
    errors = sum(problem.severity == "error" for problem in problems)
    print(f"{counted(errors, 'error')}, {counted(len(problems) - errors, 'warning')}")
    return passed


def _contents(model: Model) -> dict[str, Any]:
    return {
        "mass": sum(body.mass for body in model.bodies),
        "robots": list(model.robot),
        "bodies": [{"path": body.path, "mass": body.mass, "fixed": not body.dynamical} for body in model.bodies],
        "joints": [{"path": j.path, "kind": j.kind, "axes": [axis.name for axis in j.axes]} for j in model.joints],
        "controllers": [controller.path for controller in model.controllers],
        "cables": [asdict(summarize_cable(model, cable)) for cable in model.cables],
        "wires": [{"path": wire.path, "length": wire.rest_length, "legs": wire.legs} for wire in model.wires],
        "grippers": [gripper.path for gripper in model.grippers],
    }


def _outline(name: str, model: Model) -> list[str]:
    width = max((len(path) for path in (*model.body, *model.joint, *model.cable, *model.wire)), default=0)
    mass = sum(body.mass for body in model.bodies)
    lines = [
        f"{name}: {counted(len(model.bodies), 'body', 'bodies')}, {counted(len(model.joints), 'joint')}, {mass:.4g} kg"
    ]
    lines += [f"  {b.path:<{width}}  body, {b.mass:.4g} kg{'' if b.dynamical else ', fixed'}" for b in model.bodies]
    for joint in model.joints:
        limits = [_limits(axis) for axis in joint.axes if axis.limited]
        lines.append(f"  {joint.path:<{width}}  {', '.join([joint.kind, *limits])}")
    lines += [f"  {cable.path:<{width}}  cable, {summarize_cable(model, cable)}" for cable in model.cables]
    for wire in model.wires:
        kinds = ", ".join(element.kind for element in wire.elements)
        lines.append(f"  {wire.path:<{width}}  wire, {wire.rest_length:.5g} m: {kinds}")
    lines += [f"  {gripper.path:<{width}}  gripper" for gripper in model.grippers]
    return lines + [f"  {controller.path:<{width}}  controller" for controller in model.controllers]


def _limits(axis: Axis) -> str:
    unit = DEGREE if axis.turns else MILLIMETRE
    low, high = (f"{unit.from_si(it):.4g} {unit.symbol}".replace(" °", "°") for it in axis.range)
    return f"{axis.name} {low} to {high}"
