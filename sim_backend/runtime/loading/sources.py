"""What goes with loading: finding the file, missing meshes, and freeing a base."""

from __future__ import annotations

import os
from collections.abc import Mapping

from msgspec.structs import replace

from sim_backend.formats import locate
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.runtime.loading.contents import Contents, Source


def requested(source: object, name: object, free: object, trust: object, variables: object) -> Source:
    """Return what the arguments of `Simulation.load` ask for. A bundle's zip is unpacked first."""
    if not isinstance(source, str | os.PathLike):
        raise LinkworkError(f"A robot or a scene is given by its name or its path, not by {source!r}.")
    if not isinstance(name, str | None):
        raise LinkworkError(f"A robot's name is a string, not {name!r}.")
    if not isinstance(variables, Mapping | None):
        raise LinkworkError(f"The variables map names to values. They cannot be {variables!r}.")
    if isinstance(free, str) or isinstance(trust, str):  # "false" would count as true.
        raise LinkworkError("free and trust are True or False, not text.")
    file = locate(os.fsdecode(source))
    if file.suffix.lower() == ".zip":
        from sim_backend.editing.scene.bundle import unpack_bundle

        file = unpack_bundle(file)
    return Source(file, name, bool(free) or None, {str(k): str(v) for k, v in (variables or {}).items()}, bool(trust))


def refuse_missing_meshes(model: Model) -> None:
    """Raise if a mesh is missing without which a run would give wrong answers."""
    gaps = [gap for robot in model.robots if robot.report for gap in robot.report.missing_meshes if gap.needed]
    advice = " It is needed for collision or mass. Mend its name, or open the robot in the window to locate it."
    if gaps:
        problems = (replace(gap.problem, severity="error", message=gap.problem.message + advice) for gap in gaps)
        raise LinkworkError(dict.fromkeys(problems))


def with_base(contents: Contents, robot: Robot, free: bool) -> Contents:
    """Return the contents as they must be read again to have a robot's base free or fixed."""
    if robot.origin.span.file:
        change = 'Give this <robot> free="true"' if free else 'Give this <robot> free="false" and no mount'
        raise LinkworkError(Problem.at(robot.origin.span, f'The scene decides how "{robot.name}" stands. {change}.'))

    def changed(source: Source) -> Source:
        return replace(source, free=free) if source.name == robot.name and not source.is_scene else source

    return replace(
        contents, first=contents.first and changed(contents.first), added=tuple(map(changed, contents.added))
    )
