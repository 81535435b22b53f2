"""Plug-in controllers. A file is read once, and those very bytes are what consent is checked for and what runs."""

from __future__ import annotations

import _ctypes
import contextlib
import ctypes
import inspect
import os
import re
import shutil
import sys
import traceback
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend import folders
from sim_backend.consent import digest_of
from sim_backend.control.laws import BUILT_IN, CHANNELS, Channels
from sim_backend.control.plugin_state import ModuleState
from sim_backend.control.private_package import PACKAGE_PREFIX, PrivatePackage
from sim_backend.control.robot_handle import RobotHandle
from sim_backend.control.watchdog import Watchdog
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.formats.storage.output import scratch_folder
from sim_backend.formats.storage.python_modules import ModuleFile, modules_beside
from sim_backend.model.source import LinkworkError, Problem, did_you_mean

LIBRARY_ENDING = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
STEP_TIMEOUT = 3
START_TIMEOUT = 60
"""After these many seconds the window treats a call as hung. The first call may import a large library."""

_DEEPEST_TRACEBACK = 12

_Step = Callable[[float], object]


class Plugin(Struct, frozen=True):
    """A plug-in file with the bytes that were read from it, and the modules that it imports from its folder."""

    file: Path
    code: bytes
    modules: tuple[ModuleFile, ...] = ()

    @property
    def digests(self) -> dict[Path, str]:
        """The digest of each of its files, its own first."""
        return {self.file: digest_of(self.code)} | {it.file: digest_of(it.code) for it in self.modules}

    @property
    def is_python(self) -> bool:
        return self.file.suffix.lower() == ".py"


class PluginSnapshot(Struct, frozen=True):
    """The state of a plug-in that has started, or the `obstacle` to copying it."""

    digest: str
    modules: tuple[str, ...] = ()
    state: bytes = b""
    obstacle: str = ""


class PluginError(LinkworkError):
    """A failure of a plug-in's code. `calls` is its traceback, outermost first, as far as that is in the plug-in."""

    def __init__(self, problem: Problem, calls: Sequence[Problem]) -> None:
        super().__init__(problem)
        self.calls = calls


def plugin_file_name(name: str) -> str:
    """Return the name of the Python file that a controller of this name has."""
    return name if name.lower().endswith(".py") else f"{name}.py"


def read_plugin_file(file: Path) -> Plugin:
    plugin = Plugin(file, read_bytes(file, limits.ASSET_BYTES))
    return Plugin(file, plugin.code, modules_beside(file, plugin.code)) if plugin.is_python else plugin


def read_plugin(owner: str, name: str) -> Plugin:
    """Return the plug-in of that name beside the file `owner`, without running any of it."""
    endings = (".py", LIBRARY_ENDING)
    names = [name] if name.lower().endswith(endings) else [name + ending for ending in endings]
    found = [file for file in (resolve_relative(owner, it) for it in names) if os.path.lexists(file)]
    if len(found) > 1:
        raise LinkworkError(f'Both {" and ".join(names)} could be the controller "{name}". Add the ending to its name.')
    if found:
        return read_plugin_file(found[0])
    files = [it for it in Path(owner).parent.glob("*") if it.suffix in (".py", ".so", ".dll", ".dylib")]
    foreign = next((it.name for it in files if it.stem == name), "")
    hint = did_you_mean(name, [*BUILT_IN, *(it.stem for it in files)])
    hint = f" {foreign} was built for another system." if foreign else hint
    where = f"it is not tank or through, and {Path(owner).name} has no {' or '.join(names)} beside it"
    raise LinkworkError(f'There is no controller "{name}": {where}.{hint}')


def compile_plugin(plugin: Plugin) -> dict[str, types.CodeType]:
    """Compile a Python plug-in and its modules, which runs none of them. Return them by name, the plug-in first."""
    main = ModuleFile(plugin.file.stem.replace(".", "_"), plugin.file, plugin.code)
    return {it.name: _compiled(it) for it in (main, *plugin.modules)}


def _compiled(module: ModuleFile) -> types.CodeType:
    if b"\0" in module.code:
        raise LinkworkError(
            Problem("Python cannot read this file, which may be UTF-16. Save it as UTF-8.", str(module.file), 1)
        )
    try:
        return compile(module.code, str(module.file), "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"{type(error).__name__}: {getattr(error, 'msg', error)}."
        raise LinkworkError(Problem(cause, str(module.file), getattr(error, "lineno", 0) or 0)) from error


class PluginInstance:
    """A control law that runs a private copy of a plug-in's module or library. No code runs before the first step."""

    def __init__(self, plugin: Plugin, path: str, number: int, watchdog: Watchdog, robot: RobotHandle) -> None:
        self._plugin, self._number, self._watchdog = plugin, number, watchdog
        self._robot, self._digest = robot, " ".join(plugin.digests.values())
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
                if self._takes_robot():
                    self._instance.setup(self._robot)
                self._watchdog.enter(self._label, STEP_TIMEOUT)
            self._step(timestep)
        except (Exception, SystemExit) as error:
            raise self._explain(error) from error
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
            return PluginSnapshot(self._digest, obstacle="the state of a native plug-in cannot be copied.")
        self._watchdog.enter(self._label, START_TIMEOUT)
        try:
            return PluginSnapshot(self._digest, *self._module_state.copy(self._instance))
        except Exception as error:
            return PluginSnapshot(self._digest, obstacle=f"its state cannot be copied ({error}).")
        finally:
            self._watchdog.leave()

    def restore(self, moment: PluginSnapshot | None, inputs: Channels, outputs: Channels) -> str:
        """Go back to a snapshot. Return why it starts afresh instead, if it does."""
        reason = moment.obstacle if moment else ""
        if moment and moment.digest != self._digest:
            reason = f"{self._plugin.file.name} has been edited."
        if moment and not reason:
            self._watchdog.enter(self._label, START_TIMEOUT)
            try:
                self._step = self._step or self._start_python(inputs, outputs)
                assert self._module_state
                self._instance = self._module_state.restore(moment.modules, moment.state)
                return ""
            except (Exception, SystemExit) as error:
                reason = f"its state cannot be put back ({error})."
            finally:
                self._watchdog.leave()
        self.close()
        return reason

    def _start_python(self, inputs: Channels, outputs: Channels) -> _Step:
        package = PrivatePackage(compile_plugin(self._plugin))
        self._cleanup.callback(package.close)
        module = package.load(package.main)
        if not hasattr(getattr(module, "Controller", None), "step"):
            raise LinkworkError("It needs a class Controller with a method step(self, inputs, outputs, dt).")
        self._instance, read, written = module.Controller(), np.frombuffer(inputs), np.frombuffer(outputs)
        self._module_state = ModuleState(package, {"inputs": read, "outputs": written, "robot": self._robot})

        def checked(timestep: float) -> None:
            result = self._instance.step(read, written, timestep)
            if isinstance(result, float | list | tuple | np.ndarray) and not written.any() and np.any(result):
                raise LinkworkError("What step returns is not used. Write into outputs, as in outputs[0] = 1.")

        return checked

    def _takes_robot(self) -> bool:
        """Whether the instance has a `setup` that needs one argument. Any other `setup` is the plug-in's own affair."""
        if not inspect.ismethod(setup := getattr(self._instance, "setup", None)):
            return False
        parameters = inspect.signature(setup).parameters.values()
        return sum(it.default is it.empty or it.name == "robot" for it in parameters) == 1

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

    def _explain(self, error: BaseException) -> PluginError:
        own = set(map(str, self._plugin.digests))
        frames = [it for it in traceback.extract_tb(error.__traceback__) if it.filename in own][-_DEEPEST_TRACEBACK:]
        calls = [Problem(f"in {it.name}: {it.line}", it.filename, it.lineno or 0) for it in frames]
        file, line = (calls[-1].file, calls[-1].line) if calls else (str(self._plugin.file), 0)
        if isinstance(error, LinkworkError):
            return PluginError(Problem(error.problems[0].message, file, line), calls)
        cause = re.sub(rf"{PACKAGE_PREFIX}\d+\.", "", traceback.format_exception_only(error)[-1].strip())
        return PluginError(Problem(cause.removesuffix(".") + ".", file, line), calls)
