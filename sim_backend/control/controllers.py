"""All the controllers of one simulation: their laws, the consent that those need, and who has the controls."""

from __future__ import annotations

import contextlib
import itertools
import logging
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from sim_backend import consent
from sim_backend.control.active_controller import RunningController, Scalar, zero_motion_output
from sim_backend.control.laws import BUILT_IN
from sim_backend.control.plugins import PluginInstance, compile_plugin, read_plugin
from sim_backend.control.watchdog import Watchdog
from sim_backend.model.robots import Controller
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem

Host = Literal["python", "command", "window", "check"]
"""Only a window can ask for consent, so elsewhere a step without it is an error. A check runs no plug-in at all."""


class Controllers:
    def __init__(self, events: list[Problem]) -> None:
        self.running: dict[str, RunningController] = {}
        self.host: Host = "python"
        self.trust_all = False
        self.watchdog = Watchdog()
        self.holder = ""
        """The robot that alone hears keys and gamepads, if any does."""
        self.failures = 0
        self._told: set[Problem] = set()
        self._events = events
        self._trusted: Collection[str] = ()
        self._stamps: dict[str, object] = {}
        """For each plug-in, what its files looked like when they were last read."""
        self._numbers: dict[str, int] = {}
        self._dropped: set[str] = set()

    @property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(running.fault for running in self.running.values() if running.fault))

    def clear(self) -> None:
        for running in self.running.values():
            running.close()
        self.running.clear()
        self._stamps.clear()
        self._numbers.clear()

    def adopt(self, model: Model, trusted: Collection[str]) -> None:
        """Go over to a model's controllers, which `connect` must follow. One that stays keeps its state.

        Those whose paths are in `trusted` need no consent.
        """
        self._trusted = trusted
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
                running = RunningController(controller, BUILT_IN.get(controller.law))
            self.running[controller.path] = running
            if controller.law not in BUILT_IN:
                self._stamps[controller.path] = None
        for path, gone in earlier.items():
            gone.close()
            self._numbers.pop(path, None)

    def connect(self, bind: Callable[[str], Scalar], overridden: Collection[str]) -> None:
        while self._dropped:
            with contextlib.suppress(LinkworkError):  # The signal may have gone with its output.
                if (sink := bind(self._dropped.pop())).signal.path not in overridden:
                    zero_motion_output(sink)
        for running in self.running.values():
            running.listening = not self.holder or running.controller.drives(self.holder)
            running.connect(bind, overridden)
        if None in self._stamps.values():
            self.refresh()

    def refresh(self) -> bool:
        """Take up plug-ins that have been edited, added or agreed to. Return whether any was."""
        changed = False
        for path, stamp in self._stamps.items():
            running = self.running[path]
            if stamp != (present := self._stamp(running)):
                self._stamps[path] = present
                changed |= self._reload(running)
        return changed

    def require_consent(self) -> None:
        """Without a window there is nobody to ask, and a run that left a controller out would be wrong."""
        for path in self._stamps if self.host in ("python", "command") else ():
            running = self.running[path]
            if running.awaits_consent and running.wanted and running.fault:
                raise LinkworkError(replace(running.fault, severity="error"))

    def step(self, timestep: float) -> None:
        self.require_consent()
        for running in self.running.values():
            if not running.law and running.wanted and running.fault and running.fault not in self._told:
                self._told.add(running.fault)  # It could not start, and this run goes on without it.
                self._count(running.fault)
            try:
                running.step(timestep)
            except LinkworkError as error:
                cause = error.problems[0]
                fault = replace(cause, message=f'{cause.message} The controller "{running.controller.path}" stopped.')
                running.take(running.law, fault)
                self._events.append(fault)
                self._count(fault)

    def _count(self, fault: Problem) -> None:
        self.failures += 1
        if self.host == "python":
            logging.getLogger("linkwork").error("%s", fault)

    def _stamp(self, running: RunningController) -> object:
        """The folder is there for files that appear. Taken before a file is read, it misses no later change."""
        files = [Path(running.controller.origin.span.file).parent]
        files += [running.plugin.file] if running.plugin else []
        files += [consent.consent_file()] if running.awaits_consent else []
        return [_stamp_of(file) for file in files]

    def _reload(self, running: RunningController) -> bool:
        controller, before = running.controller, (running.plugin, running.awaits_consent, running.fault)
        span = controller.origin.span
        try:
            plugin = read_plugin(span.file, controller.law)
        except LinkworkError as error:
            running.plugin, running.awaits_consent = None, False
            running.take(None, Problem.at(span, f"{error} It is switched off.", "warning"))
            return running.fault != before[2]
        if plugin == running.plugin and running.law:
            return False
        trusted = self.trust_all or controller.path in self._trusted or self.host == "check"
        running.plugin = plugin
        running.awaits_consent = not (trusted or consent.may_run(plugin.file, plugin.digest))
        if running.awaits_consent:
            running.take(None, Problem.at(span, self._refusal(controller.path, plugin.file), "warning"))
        else:
            try:
                if plugin.is_python:
                    compile_plugin(plugin)
                law = PluginInstance(plugin, controller.path, self._number(controller), self.watchdog)
                running.take(None if self.host == "check" else law)
            except LinkworkError as error:
                running.take(None, replace(error.problems[0], severity="warning"))
        return before != (running.plugin, running.awaits_consent, running.fault)

    def _number(self, controller: Controller) -> int:
        """Return the `id` for `Step`: the lowest that no other instance of that plug-in has, so it suits an array."""
        taken = {n for path, n in self._numbers.items() if self.running[path].controller.law == controller.law}
        return self._numbers.setdefault(controller.path, next(n for n in itertools.count() if n not in taken))

    def _refusal(self, path: str, file: Path) -> str:
        reason = f'The controller "{path}" is off: {file.name} is code, and you have not agreed to its present content.'
        if self.host == "window":
            return f"{reason} Allow it in the Teleoperation panel."
        return f"{reason} To run it, give --trust, or trust=True in Python; to do without, set {path}.enabled to 0."


def _stamp_of(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
