"""The `robot` that a Python controller's `setup` is handed: signals and pictures by name, with no channels."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection
from typing import Any, Protocol

from msgspec import Struct

from sim_backend.control.watchdog import Watchdog
from sim_backend.model.signals import Signal
from sim_backend.model.source import LinkworkError


class NamedSignal(Protocol):
    """A signal, or one component of it, whose name has been resolved."""

    @property
    def name(self) -> str: ...
    @property
    def signal(self) -> Signal: ...
    @property
    def size(self) -> int: ...
    @property
    def read(self) -> Callable[[], Any]: ...
    @property
    def write(self) -> Callable[[Any], None]: ...
    def value(self) -> Any: ...
    def checked(self, value: object) -> Any: ...


class SignalAccess(Struct, frozen=True):
    """What controllers may ask of the simulation. It holds until the model changes, or a joint changes hands."""

    bind: Callable[[str], NamedSignal]
    image: Callable[[str], Any]
    sensors: Collection[str]
    overridden: Collection[str]
    """Controllers leave these paths alone, since the user or a table commands them."""


class NamedAccess:
    """Resolves one controller's names, and keeps what it has set so that the values can be taken back."""

    _wiring: SignalAccess

    def __init__(self) -> None:
        self.written: dict[str, Any] = {}
        """This has the last value that was set, by the signal's full name."""
        self.bound: dict[str, NamedSignal] = {}
        self._robot, self._listening = "", True
        self._contested: Collection[str] = ()

    def connect(self, wiring: SignalAccess, robot: str, listening: bool, contested: Collection[str]) -> None:
        """`contested` names the signals to which other controllers have outputs."""
        self._wiring, self._robot, self._listening, self._contested = wiring, robot, listening, contested
        self.bound.clear()

    def get(self, name: str) -> Any:
        bound = self._bind(name)
        return bound.value() if self._listening or bound.signal.owner != "input" else 0.0

    def set(self, name: str, value: object) -> None:
        bound = self._bind(name)
        checked = bound.checked(value)
        if bound.signal.path not in self._wiring.overridden:
            bound.write(checked)
        self.written[bound.name] = checked

    def image(self, name: str) -> Any:
        own = f"{self._robot}/{name}"
        return self._wiring.image(own if own in self._wiring.sensors else name)

    def reassert(self) -> None:
        """Write again what another controller overwrites at every step, so that a value stays as it was set."""
        for name in self._contested:
            if name in self.written and (bound := self._wiring.bind(name)).signal.path not in self._wiring.overridden:
                bound.write(self.written[name])

    def sinks(self) -> list[NamedSignal]:
        """Return the signals that it has set, and that still exist and are its to command."""
        found = []
        for name in self.written:
            with contextlib.suppress(LinkworkError):
                found.append(self._wiring.bind(name))
        return [it for it in found if it.signal.path not in self._wiring.overridden]

    def _bind(self, name: str) -> NamedSignal:
        if not isinstance(name, str):
            raise LinkworkError(f"A signal is named by a string, not by {name!r}.")
        if name not in self.bound:
            self.bound[name] = self._resolve(name)
        return self.bound[name]

    def _resolve(self, name: str) -> NamedSignal:
        """A name means the robot's own signal if it has one, so that two robots can run the same code."""
        for prefix in (f"{self._robot}/", f"{self._robot}.") if self._robot else ():
            with contextlib.suppress(LinkworkError):
                return self._wiring.bind(prefix + name)
        return self._wiring.bind(name)


class RobotHandle:
    """Reads and writes the signals of a controller's robot, and of the rest of the simulation, by name."""

    __slots__ = ("_access", "_known", "_watchdog")

    def __init__(self, access: NamedAccess, watchdog: Watchdog) -> None:
        self._access, self._watchdog = access, watchdog
        self._known: set[str] = set()

    def get(self, name: str) -> Any:
        """Return a signal's value: a float, or a numpy array that the caller owns."""
        return self._read(self._access.get, name)

    def set(self, name: str, value: object) -> None:
        """Write a signal, such as `left.targetvel`. It keeps the value until it is set again."""
        self._access.set(name, value)

    def image(self, name: str) -> Any:
        """Return a camera sensor's latest picture, with `rgb`, `depth` and `body`."""
        return self._read(self._access.image, name)

    def _read(self, read: Callable[[str], Any], name: str) -> Any:
        """The first reading of a sensor may have to compile the ray caster, which must not look like a hang."""
        if isinstance(name, str) and name in self._known:
            return read(name)
        with self._watchdog.paused():
            value = read(name)
        self._known.add(name)
        return value
