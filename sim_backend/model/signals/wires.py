"""The signals of wires, winches, sheaves and eyes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from sim_backend.model.signals.rows import Attribute, Owner, not_negative

SAMPLES = 200
"""A wire's own points come and go, so its signals divide it into this many equal parts."""


class WireSource(Protocol):
    """What these rows need of the subsystem that serves them."""

    def state_of(self, wire: str) -> Any: ...
    def points(self, wire: str) -> tuple[float, ...]: ...
    def tensions(self, wire: str) -> tuple[float, ...]: ...
    def cutter(self, wire: str) -> float: ...
    def set_cutter(self, wire: str, value: float) -> None: ...
    def winch(self, path: str, name: str) -> float: ...
    def set_winch(self, path: str, name: str, value: float) -> None: ...
    def tensions_at(self, element: str) -> tuple[float, float]: ...


Row = Attribute[WireSource]


def _wire(name: str, unit: str, help: str, size: int = 1) -> Row:
    return Row(name, unit, help, lambda it, path: getattr(it.state_of(path), name), size=size)


def _winch(name: str, unit: str, help: str) -> Row:
    return Row(name, unit, help, lambda it, path: it.winch(path, name))


def _setting(name: str, unit: str, help: str, check: Callable[[float], str] | None = None) -> Row:
    return Row(
        name,
        unit,
        help,
        lambda it, path: it.winch(path, name),
        lambda it, path, value: it.set_winch(path, name, value),
        check,
        may_be_infinite=bool(check),
    )


# fmt: off
WIRE = (
    _wire("end_tension", "N", "The tension at its first end and at its last", 2),
    _wire("peak_tension", "N", "The greatest tension anywhere along it"),
    Row("tension", "N", "The tension of each part", lambda it, path: it.tensions(path), size=SAMPLES),
    Row("points", "m", "The ends of its parts, in the world frame", lambda it, path: it.points(path),
        size=3 * (SAMPLES + 1), size_text=f"{SAMPLES + 1} by 3", columns=3),
    Row("segments", "", "How many segments the solver now divides it into",
        lambda it, path: float(len(it.state_of(path).live) - 1)),
    _wire("length", "m", "Its present length"),
    _wire("rest_length", "m", "Its length without tension, and without what is on its winches"),
    _wire("mass", "kg", "The mass of that length"),
    _wire("momentum", "kg·m/s", "Its momentum, with that of the rope on its winches", 3),
    Row("cut", "m", "When this first rises above 0, the wire is cut at that distance from its last end",
        lambda it, path: it.cutter(path), lambda it, path, value: it.set_cutter(path, value), not_negative),
)
# fmt: on
WINCH = (
    _setting("targetvel", "m/s", "The speed at which it is to pay out. A negative one hauls in, and 0 sets the brake"),
    _setting("flim", "N", "The greatest pull of its motor", not_negative),
    _setting("brake", "N", "The tension at which its brake slips", not_negative),
    _winch("paid_out", "m", "The length that it has paid out since the start"),
    _winch("stored", "m", "The length that is on its drum"),
    _winch("force", "N", "Its mean pull over the last step"),
)
GUIDE = (Row("tension", "N", "The tension before it and after it", lambda it, path: it.tensions_at(path), size=2),)
WIRE_OWNERS = (
    Owner(
        "wire",
        lambda model: model.wire,
        WIRE,
        "A wire",
        f"Its signals divide its rest length into {SAMPLES} equal parts. A tension is the greatest in the last step.",
    ),
    Owner(
        "winch", lambda model: model.winch, WINCH, "A winch", "It is a child of its wire, as in `hoist/winch.force`."
    ),
    Owner(
        "sheave",
        lambda model: [path for path, it in model.wire_element.items() if it.kind in ("sheave", "eye")],
        GUIDE,
        "A sheave or an eye",
    ),
)
