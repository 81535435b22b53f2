"""`linkwork doctor`: what this machine has, what it lacks, and the command that mends it."""

from __future__ import annotations

import json
import os
import platform
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from app.window import diagnosis
from sim_backend import folders
from sim_backend.interpreter import pip_command
from sim_backend.model.source import LinkworkError

_TIMEOUT_SECONDS = 120
_COMPILED = {"pybullet": "pybullet", "numba": "numba", "scipy.linalg": "scipy"}
"""These modules, given with their packages, can be installed and yet fail to load."""


class DoctorLine(NamedTuple):
    """One line of the doctor's output."""

    topic: str
    text: str
    fine: bool = True


def examine() -> int:
    """Print each finding as it is made. Return the exit status: 1 if anything needs mending."""
    faults = 0
    for check in (_versions, _libraries, _graphics, _gamepads, _folders):
        for finding in check():
            faults += not finding.fine
            head = f"{'ok' if finding.fine else 'FAULT':6}{finding.topic:11}"
            print(head + textwrap.indent(finding.text, " " * len(head)).lstrip(), flush=True)
    print(f"\n{faults} to mend." if faults else "\nNothing is missing.")
    return 1 if faults else 0


def _versions() -> Iterator[DoctorLine]:
    yield DoctorLine("Linkwork", f"{metadata.version('linkwork')}, in {folders.RESOURCES.parent}")
    yield DoctorLine("Python", f"{platform.python_version()} on {platform.platform()}")


def _libraries() -> Iterator[DoctorLine]:
    from packaging.requirements import Requirement

    present, wanted = [], []
    for requirement in map(Requirement, metadata.requires("linkwork") or ()):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            version = ""
        if version and requirement.specifier.contains(version, prereleases=True):
            present.append(f"{requirement.name}={version}")
        else:
            wanted.append(str(requirement))
    yield DoctorLine("Libraries", textwrap.fill(", ".join(present), 90, break_on_hyphens=False).replace("=", " "))
    if wanted:
        yield DoctorLine("Libraries", f"Some are missing or do not fit. Run: {pip_command(*wanted)}", False)
    for module, package in _COMPILED.items():
        if (done := _python("-c", f"import {module}")).returncode and not any(it.startswith(package) for it in wanted):
            remedy = pip_command("--force-reinstall", package)
            yield DoctorLine("Libraries", f"{package} does not load. Run: {remedy}\n{_final_error(done)}", False)


def _graphics() -> Iterator[DoctorLine]:
    if absent := diagnosis.no_display():
        yield DoctorLine("Window", absent, False)
        if diagnosis.missing_libraries():
            yield DoctorLine("Window", diagnosis.why_no_window(""), False)
    elif (done := _python("-m", "app.cli.graphics_probe")).returncode:
        yield DoctorLine("Window", diagnosis.why_no_window(_final_error(done)), False)
    else:
        found = json.loads(done.stdout.splitlines()[-1])
        yield DoctorLine("Window", f"Qt's {found['platform']} platform")
        if problem := found["problem"]:
            remedy = "" if "QT_QPA_PLATFORM" in problem else f"\n{diagnosis.graphics_remedy()}"
            yield DoctorLine("Graphics", problem + remedy, False)
        else:
            yield DoctorLine("Graphics", f"OpenGL {found['version']}, {found['renderer']}")


def _gamepads() -> Iterator[DoctorLine]:
    try:
        from sim_backend.control.gamepads import Gamepads

        gamepads = Gamepads()
    except (LinkworkError, ImportError) as error:
        remedy = pip_command("--force-reinstall", "PySDL2", "pysdl2-dll")
        yield DoctorLine("Gamepads", f"{error}\nRun: {remedy}", False)
        return
    gamepads.poll()
    for slot, pad in gamepads.pads.items():
        yield DoctorLine(
            "Gamepads", f"{slot}: {pad.name}, with {'the standard' if pad.controller else 'numbered'} controls"
        )
    if locked := [it for it in Path("/dev/input/by-id").glob("*-event-joystick") if not os.access(it, os.R_OK)]:
        text = f"You may not read {locked[0]}. Run this, and log in again: sudo usermod -aG input $USER"
        yield DoctorLine("Gamepads", text, False)
    elif not gamepads.pads:
        yield DoctorLine("Gamepads", "None is plugged in")
    gamepads.close()


def _folders() -> Iterator[DoctorLine]:
    for topic, folder in (("Your files", folders.home()), ("Cache", folders.cache())):
        nearest = next(it for it in (folder, *folder.parents) if os.path.exists(it))  # noqa: PTH110 (never raises)
        if nearest.is_dir() and os.access(nearest, os.W_OK):
            yield DoctorLine(topic, str(folder))
        else:
            yield DoctorLine(topic, f"{folder} cannot be written. Set LINKWORK_HOME to a folder of your own.", False)


def _python(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", *arguments]
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"There was no answer in {_TIMEOUT_SECONDS} s.")


def _final_error(done: subprocess.CompletedProcess[str]) -> str:
    said = done.stderr.strip()
    return said.splitlines()[-1] if "Traceback" in said else said
