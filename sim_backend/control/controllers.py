"""The controllers of one simulation: their control laws, consent for plug-ins, and which robot gets the input."""

from __future__ import annotations

import contextlib
import itertools
import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sim_backend import consent
from sim_backend.control.active_controller import ActiveController, ControllerSnapshot, zero_motion_output
from sim_backend.control.laws import BUILT_IN
from sim_backend.control.plugins import PluginError, PluginInstance, compile_plugin, read_plugin, read_plugin_file
from sim_backend.control.robot_handle import RobotHandle, SignalAccess
from sim_backend.control.watchdog import Watchdog
from sim_backend.formats.storage.files import file_stamp
from sim_backend.model.robots import Controller
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem

Host = Literal["python", "command", "window", "check"]
"""The kind of program that runs the simulation.

Only a window can ask for consent, so elsewhere a step without consent is an error. A check runs no plug-in.
"""


class ControllersSnapshot(Struct, frozen=True):
    """The state of every controller, by path, and what they have in common."""

    controllers: dict[str, ControllerSnapshot]
    holder: str
    failures: int
    reported: frozenset[Problem]


class Controllers:
    """Runs every controller of a model once a step, and reloads plug-ins when their files change."""

    def __init__(self, events: list[Problem]) -> None:
        self.running: dict[str, ActiveController] = {}
        self.host: Host = "python"
        self.trust_all = False
        self.watchdog = Watchdog()
        self.substitutes: dict[str, Path] = {}
        """Each of these files runs in place of the plug-in of that name."""
        self.on_traceback: Callable[[Sequence[Problem]], None] = lambda _lines: None
        """This gets the calls that led to a plug-in's failure, and then the failure."""
        self.holder = ""
        """If this names a robot, only that robot's controllers receive keys and gamepads."""
        self.failures = 0
        self.reloads = 0
        """This rises whenever a plug-in is loaded, and so starts afresh."""
        self._reported: set[Problem] = set()
        self._events = events
        self._trusted: Collection[str] = ()
        self._stamps: dict[str, object] = {}
        """This holds the size and times of each plug-in's files when they were last read."""
        self._numbers: dict[str, int] = {}
        self._dropped: set[str] = set()
        self.restarted: list[Problem] = []
        """This has a warning for each plug-in whose state the last `restore` could not put back."""

    @property
    def problems(self) -> list[Problem]:
        return [*dict.fromkeys(it.fault for it in self.running.values() if it.fault), *self.restarted]

    def clear(self) -> None:
        for running in self.running.values():
            running.close()
        self.running.clear()
        self._stamps.clear()
        self._numbers.clear()

    def adopt(self, model: Model, trusted: Collection[str]) -> None:
        """Switch to a model's controllers; call `connect` next. A controller that stays keeps its state.

        Those whose paths are in `trusted` need no consent.
        """
        self._trusted, self.restarted = trusted, []
        self.holder = self.holder if self.holder in model.robot else ""
        earlier = dict(self.running)
        self._dropped = {port.signal for it in earlier.values() if it.enabled for port in it.controller.outputs}
        self.running.clear()
        self._stamps.clear()
        for controller in model.controllers:
            if (old := earlier.get(controller.path)) and old.controller.law == controller.law:
                running = earlier.pop(controller.path)
                running.controller = controller
                if running.enabled:
                    self._dropped -= {port.signal for port in controller.outputs}
            else:
                running = ActiveController(controller, BUILT_IN.get(controller.law))
            self.running[controller.path] = running
            if controller.law not in BUILT_IN:
                self._stamps[controller.path] = None
        for path, gone in earlier.items():
            self._dropped.update(gone.named.written)
            gone.close()
            self._numbers.pop(path, None)

    def connect(self, wiring: SignalAccess) -> None:
        """Bind every port to its signal, except the outputs to overridden paths."""
        while self._dropped:
            with contextlib.suppress(LinkworkError):  # The signal may have gone with its output.
                if (sink := wiring.bind(self._dropped.pop())).signal.path not in wiring.overridden:
                    zero_motion_output(sink)
        earlier_outputs: set[str] = set()
        for running in self.running.values():
            running.listening = not self.holder or running.controller.drives(self.holder)
            running.connect(wiring, () if running.controller.law in BUILT_IN else tuple(earlier_outputs))
            earlier_outputs.update(port.signal for port in running.controller.outputs)
        if None in self._stamps.values():
            self.refresh()

    def refresh(self) -> bool:
        """Reload the plug-ins that have been edited, added or agreed to, and return whether there were any."""
        changed = False
        for path, stamp in self._stamps.items():
            running = self.running[path]
            if stamp != (present := self._stamp(running)):
                self._stamps[path] = present
                changed |= self._reload(running)
        self.reloads += changed
        return changed

    def require_consent(self) -> None:
        """Raise if a plug-in lacks consent and there is no window to ask in, since a run without it would be wrong."""
        for path in self._stamps if self.host in ("python", "command") else ():
            running = self.running[path]
            if running.unagreed and running.wanted and running.fault:
                raise LinkworkError(replace(running.fault, severity="error"))

    def step(self, timestep: float) -> None:
        self.require_consent()
        for running in self.running.values():
            if not running.law and running.wanted and running.fault and running.fault not in self._reported:
                self._reported.add(running.fault)  # It could not start, and this run goes on without it.
                self._count(running.fault)
            try:
                running.step(timestep)
            except LinkworkError as error:
                cause = error.problems[0]
                fault = replace(cause, message=f'{cause.message} The controller "{running.controller.path}" stopped.')
                running.take(running.law, fault)
                self._events.append(fault)
                self._count(fault)
                self.on_traceback([*(error.calls if isinstance(error, PluginError) else ()), fault])

    def other_signals(self, sensors: Collection[str]) -> set[str]:
        """Return the signals that plug-ins have used by name, but for the time, `sensors` and the targets of drives."""
        used = (bound.signal for running in self.running.values() for bound in running.named.bound.values())
        targets = ("time", "targetpos", "targetvel")
        return {it.name for it in used if it.path not in sensors and it.attribute.name not in targets}

    def snapshot(self) -> ControllersSnapshot:
        controllers = {path: running.snapshot() for path, running in self.running.items()}
        return ControllersSnapshot(controllers, self.holder, self.failures, frozenset(self._reported))

    @staticmethod
    def copyable(moment: ControllersSnapshot) -> bool:
        """Whether a snapshot holds the state of every plug-in."""
        return not any(it.plugin and it.plugin.obstacle for it in moment.controllers.values())

    def restore(self, moment: ControllersSnapshot) -> None:
        """Put every controller back; call `connect` next. A plug-in that cannot be put back starts afresh."""
        self.holder, self.failures, self._reported = moment.holder, moment.failures, set(moment.reported)
        self.restarted = []
        for path, running in self.running.items():
            if reason := running.restore(moment.controllers[path]):
                message = f'The controller "{path}" starts afresh, so the run may not repeat: {reason}'
                self.restarted.append(Problem.at(running.controller.origin.span, message, "warning"))
        self._events += self.restarted
        for problem in self.restarted if self.host == "python" else ():
            logging.getLogger("linkwork").warning("%s", problem)

    def _count(self, fault: Problem) -> None:
        self.failures += 1
        if self.host == "python":
            logging.getLogger("linkwork").error("%s", fault)

    def _stamp(self, running: ActiveController) -> object:
        """Return a value that changes when a plug-in's files do.

        It includes the folder, so that a new file is noticed. Take it before reading the file, so that no later change
        is missed.
        """
        files = [Path(running.controller.origin.span.file).parent]
        if plugin := running.plugin:
            own = (plugin.file, *(it.file for it in plugin.modules))
            files += [*own, *dict.fromkeys(it.parent for it in own), consent.consent_file()]
        return [file_stamp(file) for file in files]

    def _reload(self, running: ActiveController) -> bool:
        controller, before = running.controller, (running.plugin, running.unagreed, running.fault)
        span, substitute = controller.origin.span, self.substitutes.get(controller.law)
        try:
            plugin = read_plugin_file(substitute) if substitute else read_plugin(span.file, controller.law)
        except LinkworkError as error:
            running.plugin, running.unagreed = None, {}
            running.take(None, Problem.at(span, f"{error} It is switched off.", "warning"))
            return running.fault != before[2]
        trusted = self.trust_all or controller.path in self._trusted or self.host == "check"
        running.plugin, running.unagreed = plugin, {} if trusted else consent.unagreed(plugin.digests)
        if plugin == before[0] and running.law and not running.unagreed:
            return False
        if running.unagreed:
            running.take(None, Problem.at(span, self._consent_message(controller.path, running.unagreed), "warning"))
        else:
            try:
                if plugin.is_python:
                    compile_plugin(plugin)
                robot = RobotHandle(running.named, self.watchdog)
                law = PluginInstance(plugin, controller.path, self._number(controller), self.watchdog, robot)
                running.take(None if self.host == "check" else law)
            except LinkworkError as error:
                running.take(None, replace(error.problems[0], severity="warning"))
                if running.fault != before[2]:
                    self.on_traceback(error.problems[:1])
        return before != (running.plugin, running.unagreed, running.fault)

    def _number(self, controller: Controller) -> int:
        """Return the `id` argument of a native `Step`: the lowest number that no other instance of the plug-in has."""
        taken = {n for path, n in self._numbers.items() if self.running[path].controller.law == controller.law}
        return self._numbers.setdefault(controller.path, next(n for n in itertools.count() if n not in taken))

    def _consent_message(self, path: str, files: Collection[Path]) -> str:
        names, verb, whose = (
            ", ".join(it.name for it in files),
            *(("is", "its") if len(files) == 1 else ("are", "their")),
        )
        reason = (
            f'The controller "{path}" is off: {names} {verb} code, and you have not agreed to {whose} present content.'
        )
        if self.host == "window":
            return f"{reason} Allow it in the Teleoperation panel."
        return f"{reason} To run it, give --trust, or trust=True in Python; to do without, set {path}.enabled to 0."
