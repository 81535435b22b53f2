"""Names and signals as the API reads and writes them, in SI units."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from sim_backend.commands.syntax import parse_value
from sim_backend.model.names import full_name
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.simulator import Simulator
from sim_backend.service.guards import RefusalError

Value = float | bool | str | list[float]
Json = dict[str, Any]

_LONGEST_NAME = 500


def named(name: str, known: Iterable[str], what: str) -> str:
    try:
        return full_name(name[:_LONGEST_NAME], list(known), what)
    except LinkworkError as error:
        raise RefusalError(404, str(error)) from error


def bind(sim: Simulator, name: str) -> Bound:
    try:
        return sim.bind(name[:_LONGEST_NAME])
    except LinkworkError as error:
        raise RefusalError(404, str(error)) from error


def signal_list(sim: Simulator) -> list[Json]:
    return [
        {"name": b.name, "unit": b.signal.unit, "size": b.size, "writable": b.signal.attribute.writable}
        for b in map(sim.bind, sim.signals())
    ]


def read_signals(sim: Simulator, names: Iterable[str]) -> Json:
    return {name: sim.get(bind(sim, name).name) for name in names}


def write_signals(sim: Simulator, values: Mapping[str, Value]) -> Json:
    """Write several signals. All names, sizes and values are checked before the first is written."""
    checked = []
    for name, value in values.items():
        bound = bind(sim, name)
        if not bound.signal.attribute.writable:
            raise LinkworkError(f"{bound.name} can be read but not set.")
        given = parse_value(value, bound.size, bound.signal.unit) if isinstance(value, str) else value
        checked.append((bound.name, bound.checked(given)))
    for name, value in checked:
        sim.set(name, value)
    return read_signals(sim, values)
