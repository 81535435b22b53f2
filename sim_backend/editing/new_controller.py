"""New Controller: a working Python file for one robot, and the element that makes it run."""

from __future__ import annotations

import json
import re
from pathlib import Path

from sim_backend import consent
from sim_backend.editing import markup, storage
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.drive_sizing import drivable_axes
from sim_backend.editing.robots import open_conf
from sim_backend.formats.reading import PLUGIN_ENDINGS
from sim_backend.formats.storage.files import robot_name
from sim_backend.model.names import numbered_names
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of

_MOST_LISTED = 60


def new_controller(documents: Documents, model: Model, robot: Robot) -> Path:
    """Write a controller for a robot, declare it in one undo step, and return its file.

    It belongs to the scene if that places the robot, and otherwise to the robot's conf file.
    """
    with documents.step("New Controller"):
        placed = bool(robot.origin.span.file)
        owner = documents.own(model.file if placed else open_conf(documents, Path(robot.file)).path)
        file = _unused_file(documents, owner, robot.name if placed else robot_name(Path(robot.file)))
        element = markup.tag("controller", {"name": file.stem} | ({"robot": robot.name} if placed else {}))
        holder = next((it for it in reversed(owner.root.children) if it.tag == "controllers"), None)
        xml = element if holder else markup.tag("controllers", {}, [element])
        documents.apply("", [markup.insert_child(owner, holder or owner.root, xml)])
        code = controller_code(model, robot).encode()
        consent.agree(file, consent.digest_of(code))  # Linkwork has written this very content, at the user's word.
        storage.write(file, code)
    return file


def controller_code(model: Model, robot: Robot) -> str:
    """Return a controller that lists the robot's sensors and motors, moves it gently, and prints a reading."""

    def quoted(name: str) -> str:
        """A name comes from somebody's file, so it enters the code only as an escaped string."""
        short = name.removeprefix(f"{robot.name}/")
        return json.dumps(short, ensure_ascii=not short.isprintable())

    sensors = {it.path: it for it in model.sensors if robot.owns(it.body)}
    signals = [it for it in signals_of(model).values() if it.path in sensors and it.attribute.name != "sample_time"]
    readings = [(f"robot.get({quoted(it.name)})", _shape_and_unit(it.attribute.size, it.unit)) for it in signals]
    cameras = [path for path, it in sensors.items() if it.kind == "camera_sensor"]
    readings += [(f"robot.image({quoted(path)})", ".rgb, .depth, .body") for path in cameras]
    axes = [path for path in drivable_axes(model, robot) if not model.joint_of_axis[path].ball]
    servos = [path for path in axes if model.axis[path].spring]
    wheels = [path for path in axes if path not in servos and model.axis[path].damper]
    units = {path: "rad" if model.axis[path].turns else "m" for path in axes}
    motors = [(f"robot.set({quoted(f'{it}.targetvel')}, speed)", f"{units[it]}/s") for it in wheels]
    motors += [(f"robot.set({quoted(f'{it}.targetpos')}, position)", units[it]) for it in servos]

    setup, step = [], []
    if wheels:
        speeds = {it: 2.0 if model.axis[it].turns else 0.02 for it in wheels[:_MOST_LISTED]}
        step += [f"robot.set({quoted(f'{path}.targetvel')}, {speed})" for path, speed in speeds.items()]
    elif servos:
        reach, target = 0.3 if model.axis[servos[0]].turns else 0.02, quoted(f"{servos[0]}.targetpos")
        setup += [f"self.start = robot.get({target})"]
        step += [f"robot.set({target}, self.start + {reach} * math.sin(time))"]
    shown = [it.name for it in signals if it.attribute.size == 1] + [f"{it}.pos" for it in axes] + ["time"]
    lines = [
        '"""A controller. Save the file, and it restarts. What it prints appears in the Console."""',
        "",
        *(["import math", ""] if setup else []),
        "# Sensors:",
        *_listed(readings, "None yet. Add one with Add > Sensor."),
        "# Motors:",
        *_listed(motors, "None yet. Give a joint a damper or a spring."),
        "",
        "",
        "class Controller:",
        "    def setup(self, robot):",
        '        """Runs once, before the first step."""',
        *(f"        {line}" for line in ("self.robot = robot", "self.next_print = 0.0", *setup)),
        "",
        "    def step(self, inputs, outputs, dt):",
        '        """Runs every dt seconds."""',
        *(f"        {line}" for line in ("robot = self.robot", 'time = robot.get("time")', *step)),
        "        if time >= self.next_print:",
        "            self.next_print = time + 1.0",
        f"            print({quoted(shown[0])}, round(robot.get({quoted(shown[0])}), 3))",
    ]
    return "\n".join(lines) + "\n"


def _shape_and_unit(size: int, unit: str) -> str:
    return ", ".join(filter(None, (f"{size} values" if size > 1 else "", unit)))


def _listed(calls: list[tuple[str, str]], otherwise: str) -> list[str]:
    lines = [f"#   {call}  {note}".rstrip() for call, note in calls[:_MOST_LISTED]]
    more = [f"#   and {len(calls) - _MOST_LISTED} more"] if calls[_MOST_LISTED:] else []
    return [*lines, *more] or [f"#   {otherwise}"]


def _unused_file(documents: Documents, owner: Document, robot: str) -> Path:
    folder = owner.path.parent
    for name in numbered_names(re.sub(r"\W", "_", robot, flags=re.ASCII) + "_controller"):
        on_disk = any((folder / f"{name}{ending}").exists() for ending in PLUGIN_ENDINGS)
        if not on_disk and not documents.get(folder / f"{name}.py") and f'"{name}"' not in owner.text:
            return folder / f"{name}.py"
    raise AssertionError("the names have no end")
