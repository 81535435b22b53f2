"""Plug-in controllers. A file is read once, and those very bytes are what consent is checked for and what runs."""

from __future__ import annotations

import _ctypes
import contextlib
import ctypes
import itertools
import os
import shutil
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend import folders
from sim_backend.consent import digest_of
from sim_backend.control.laws import BUILT_IN, CHANNELS, Channels
from sim_backend.control.plugin_state import ModuleState
from sim_backend.control.watchdog import Watchdog
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.formats.storage.output import scratch_folder
from sim_backend.model.source import LinkworkError, Problem, did_you_mean

LIBRARY_ENDING = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
STEP_TIMEOUT = 3
START_TIMEOUT = 60
"""After these many seconds the window treats a call as hung. The first call may import a large library."""

_Step = Callable[[float], object]
_module_numbers = itertools.count()


class Plugin(Struct, frozen=True):
    """A plug-in file with the bytes that were read from it, and their digest."""

    file: Path
    code: bytes
    digest: str

    @property
    def is_python(self) -> bool:
        return self.file.suffix.lower() == ".py"


class PluginSnapshot(Struct, frozen=True):
    """The state of a plug-in that has started, or the `obstacle` to copying it."""

    digest: str
    state: bytes = b""
    obstacle: str = ""


def read_plugin(owner: str, name: str) -> Plugin:
    """Return the plug-in of that name beside the file `owner`, without running any of it."""
    endings = (".py", LIBRARY_ENDING)
    names = [name] if name.lower().endswith(endings) else [name + ending for ending in endings]
    found = [file for file in (resolve_relative(owner, it) for it in names) if os.path.lexists(file)]
    if len(found) > 1:
        raise LinkworkError(f'Both {" and ".join(names)} could be the controller "{name}". Add the ending to its name.')
    if found:
        code = read_bytes(found[0], limits.ASSET_BYTES)
        return Plugin(found[0], code, digest_of(code))
    files = [it for it in Path(owner).parent.glob("*") if it.suffix in (".py", ".so", ".dll", ".dylib")]
    foreign = next((it.name for it in files if it.stem == name), "")
    hint = did_you_mean(name, [*BUILT_IN, *(it.stem for it in files)])
    hint = f" {foreign} was built for another system." if foreign else hint
    where = f"it is not tank or through, and {Path(owner).name} has no {' or '.join(names)} beside it"
    raise LinkworkError(f'There is no controller "{name}": {where}.{hint}')


def compile_plugin(plugin: Plugin) -> types.CodeType:
    """Compile a Python plug-in, which runs none of it."""
    try:
        return compile(plugin.code, str(plugin.file), "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}."
        raise LinkworkError(Problem(cause, str(plugin.file), getattr(error, "lineno", 0) or 0)) from error


class PluginInstance:
    """A control law that runs a private copy of a plug-in's module or library. No code runs before the first step."""

    def __init__(self, plugin: Plugin, path: str, number: int, watchdog: Watchdog) -> None:
        self._plugin, self._number, self._watchdog = plugin, number, watchdog
        self._label = f'"{path}" ({plugin.file.name})'.encode(errors="replace")
        self._step: _Step | None = None
        self._cleanup = contextlib.ExitStack()
        self._module_state: ModuleState | None = None
        self._instance: Any = None

    def __call__(self, inputs: Channels, outputs: Channels, timestep: float) -> None:
        self._watchdog.enter(self._label, STEP_TIMEOUT if self._step else START_TIMEOUT)
        try:
            if not self._step:
                self._step = (self._start_python if self._plugin.is_python else self._start_native)(inputs, outputs)
                self._watchdog.enter(self._label, STEP_TIMEOUT)
            self._step(timestep)
        except (Exception, SystemExit) as error:
            raise LinkworkError(self._explain(error)) from error
        finally:
            self._watchdog.leave()

    def close(self) -> None:
        """Discard the plug-in's state. The next step starts it again."""
        self._watchdog.enter(self._label, STEP_TIMEOUT)  # A library's destructors are its code too.
        self._step = self._module_state = self._instance = None
        self._cleanup.close()
        self._watchdog.leave()

    def snapshot(self) -> PluginSnapshot | None:
        """Return its state, or None if it has not started."""
        if not self._step:
            return None
        if not self._module_state:
            return PluginSnapshot(self._plugin.digest, obstacle="the state of a native plug-in cannot be copied.")
        self._watchdog.enter(self._label, START_TIMEOUT)
        try:
            return PluginSnapshot(self._plugin.digest, self._module_state.copy(self._instance))
        except Exception as error:
            return PluginSnapshot(self._plugin.digest, obstacle=f"its state cannot be copied ({error}).")
        finally:
            self._watchdog.leave()

    def restore(self, moment: PluginSnapshot | None, inputs: Channels, outputs: Channels) -> str:
        """Go back to a snapshot. Return why it starts afresh instead, if it does."""
        reason = moment.obstacle if moment else ""
        if moment and moment.digest != self._plugin.digest:
            reason = f"{self._plugin.file.name} has been edited."
        if moment and not reason:
            self._watchdog.enter(self._label, START_TIMEOUT)
            try:
                self._step = self._step or self._start_python(inputs, outputs)
                assert self._module_state
                self._instance = self._module_state.restore(moment.state)
                return ""
            except (Exception, SystemExit) as error:
                reason = f"its state cannot be put back ({error})."
            finally:
                self._watchdog.leave()
        self.close()
        return reason

    def _start_python(self, inputs: Channels, outputs: Channels) -> _Step:
        module = types.ModuleType(f"linkwork_controller_{next(_module_numbers)}")
        module.__file__ = str(self._plugin.file)
        sys.modules[module.__name__] = module  # dataclasses and pickle look the module up there.
        self._cleanup.callback(sys.modules.pop, module.__name__, None)
        exec(code := compile_plugin(self._plugin), module.__dict__)
        if not hasattr(getattr(module, "Controller", None), "step"):
            raise LinkworkError("It needs a class Controller with a method step(self, inputs, outputs, dt).")
        self._instance, read, written = module.Controller(), np.frombuffer(inputs), np.frombuffer(outputs)
        self._module_state = ModuleState(module, code, {"inputs": read, "outputs": written})

        def checked(timestep: float) -> None:
            result = self._instance.step(read, written, timestep)
            if isinstance(result, float | list | tuple | np.ndarray) and not written.any() and np.any(result):
                raise LinkworkError("What step returns is not used. Write into outputs, as in outputs[0] = 1.")

        return checked

    def _start_native(self, inputs: Channels, outputs: Channels) -> _Step:
        """Load a copy of the library.

        The system loads each file only once, so instances would otherwise share globals.
        """
        copy = self._cleanup.enter_context(scratch_folder(folders.cache())) / self._plugin.file.name
        copy.write_bytes(self._plugin.code)
        try:
            # Without deep binding, a global variable such as `y1` would be taken for the C library's function.
            library = ctypes.CDLL(str(copy), getattr(os, "RTLD_DEEPBIND", 0) | ctypes.RTLD_LOCAL)
        except OSError as error:
            raise LinkworkError(f"It cannot be loaded: {str(error).removeprefix(f'{copy}: ')}.") from error
        unload = getattr(_ctypes, "FreeLibrary" if sys.platform == "win32" else "dlclose")
        self._cleanup.callback(unload, library._handle)
        if sys.platform != "win32":
            shutil.rmtree(copy.parent, ignore_errors=True)  # A crash then leaves no copy behind.
        if not hasattr(library, "Step"):
            raise LinkworkError('It exports no function Step. In C++, declare it extern "C".')
        buffer = ctypes.c_double * CHANNELS
        step, shared = library.Step, (buffer.from_buffer(inputs), buffer.from_buffer(outputs))
        step.argtypes, step.restype = (buffer, buffer, ctypes.c_double, ctypes.c_int), None
        return lambda timestep: step(*shared, timestep, self._number)

    def _explain(self, error: BaseException) -> Problem:
        file = str(self._plugin.file)
        lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == file]
        if isinstance(error, LinkworkError) and not lines:
            return Problem(error.problems[0].message, file, error.problems[0].line)
        cause = traceback.format_exception_only(error)[-1].strip()
        return Problem(cause.removesuffix(".") + ".", file, lines[-1] if lines else 0)
