"""`linkwork export`: write a robot or a scene for other programs."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sim_backend.commands.console import Console
from sim_backend.commands.scripts import at_line, script_lines
from sim_backend.commands.signals import SetSignal
from sim_backend.commands.syntax import parse_number
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import bundle, files
from sim_backend.formats.export import RecordedMotion, export_glb, export_mjcf, export_urdf
from sim_backend.formats.storage.output import check_output
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.loading.sources import refuse_missing_meshes, requested
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner

_FRAME_RATE = 60


def export(
    source: str,
    target: Path,
    seconds: str,
    settings: Sequence[tuple[str, str]],
    script: Path | None,
    variables: Mapping[str, str],
    trust: bool,
) -> None:
    """Write the format that the ending of `target` names, and print what that format cannot hold."""
    ending, duration = target.suffix.lower(), parse_number(seconds, "s")
    if ending not in (".zip", ".urdf", ".mjcf", ".glb"):
        raise LinkworkError(f'The name "{target.name}" must end in .zip, .urdf, .mjcf or .glb, to choose the format.')
    runs = bool(duration or settings or script)
    if runs and ending != ".glb":
        raise LinkworkError("--seconds, --set and --script make a motion, which only a .glb file holds.")
    if variables and ending == ".zip":
        raise LinkworkError("A bundle holds the files as they are written, so it takes no --var.")
    check_output(target, [script] if script else [])
    if runs:
        model, motion = _record(source, duration, settings, script, variables, trust)
        losses = export_glb(model, target, motion)
    else:
        read = requested(source, None, False, False, variables).read({})
        refuse_missing_meshes(read.model)
        for problem in read.problems:
            print(f"warning: {problem}", file=sys.stderr)
        writers = {".zip": _export_bundle, ".urdf": export_urdf, ".mjcf": export_mjcf, ".glb": export_glb}
        losses = writers[ending](read.model, target)
    print("\n".join([f"Wrote {target}", *(f"  {it}" for it in losses)]))


def _export_bundle(model: Model, target: Path) -> list[str]:
    """A bundle loses nothing. What it takes from other folders is listed, since the user may not expect it."""
    documents = Documents()
    scene = Path(model.file) if model.file else files.new_scene(documents, model)
    own = {Path(it.file).parent for it in model.robots if not model.file}
    outside = [it for it in bundle.outside_files(documents, scene) if not any(map(it.is_relative_to, own))]
    bundle.export_bundle(documents, scene, target)
    return [f"It includes {it}, from outside the scene's folder." for it in outside]


def _record(
    source: str,
    duration: float,
    settings: Sequence[tuple[str, str]],
    script: Path | None,
    variables: Mapping[str, str],
    trust: bool,
) -> tuple[Model, RecordedMotion]:
    """Run the script and then `duration` seconds more, and return the motion since the last load or reset."""
    times: list[float] = []
    poses: list[np.ndarray] = []
    with Simulator() as sim:
        controllers, model = sim.subsystem(Control).controllers, Model()
        controllers.host, controllers.trust_all = "command", trust
        sim.load(source, variables=variables)

        def sample(interval: float = 1 / _FRAME_RATE) -> None:
            nonlocal model
            if sim.model is not model or sim.time < times[-1]:
                model, times[:], poses[:] = sim.model, [], []
            if not times or sim.time > times[-1] + interval - 1e-9:
                times.append(sim.time)
                poses.append(sim.frame().poses.copy())

        for name, value in settings:
            SetSignal(name, value).execute(sim)
        sim.observers.append(sample)
        sample()
        for number, line in script_lines(script) if script else ():
            try:
                sim.subsystem(JobRunner).finish(Console(line).execute(sim))
            except LinkworkError as error:
                raise at_line(error, script, number) from None
            sample()
        sim.subsystem(JobRunner).finish(Steps(sim.steps_in(duration)))
        sample(1e-6)
        for problem in (*sim.problems, *sim.events):
            print(f"warning: {problem}", file=sys.stderr)
    return model, RecordedMotion(np.array(times), np.array(poses))
