"""The interpreter of console commands. Each is a job, so that a long one can be watched and stopped."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import TYPE_CHECKING

from sim_backend import formats
from sim_backend.commands.table import COMMANDS, parse_line
from sim_backend.formats.syntax.units import DIMENSION_OF
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.jobs.play import play_file
from sim_backend.runtime.jobs.programs import program_command
from sim_backend.runtime.subsystems import cables
from sim_backend.runtime.subsystems.ik.queries import drop_command, reach_command

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulation

Job = Generator[bool, None, str]
"""Yields after each step whether that step should take its real time, and returns the text for the user."""


class ExpectationError(LinkworkError):
    """An `expect` did not hold."""


def execute(sim: Simulation, line: str) -> Job:
    name, arguments = parse_line(line)
    if not name:
        return ""
    outcome = _ACTIONS[name](sim, *arguments)
    return outcome if isinstance(outcome, str) else (yield from outcome)


def parse_number(text: str, unit: str) -> float:
    """Return a typed number in SI, refusing a unit that does not measure what `unit` does."""
    return formats.parse_quantity(text, DIMENSION_OF.get(unit))


def parse_value(text: str, size: int, unit: str) -> float | list[float]:
    """Return a typed value in SI. Components are parted by spaces or commas, and a rotation may be `90deg@y`."""
    if size == 4 and "@" in text:
        return list(formats.parse_rotation(text))
    switches = {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0, "inf": float("inf")}
    words = text.replace(",", " ").split()
    numbers = [switches[word.lower()] if word.lower() in switches else parse_number(word, unit) for word in words]
    return numbers[0] if len(numbers) == 1 else numbers


def set_typed(sim: Simulation, name: str, text: str) -> None:
    bound = sim.bind(name)
    sim.set(name, parse_value(text, bound.size, bound.signal.unit))


def _load(sim: Simulation, source: str) -> str:
    name = sim.load(source)
    count = len(sim.problems)
    return f"Loaded {name}." + (f" There {'is 1 warning' if count == 1 else f'are {count} warnings'}." if count else "")


def _unload(sim: Simulation, name: str) -> str:
    sim.unload(name)
    return f"Unloaded {name}."


def _run(sim: Simulation, seconds: str | None = None) -> Job:
    if seconds is None:
        sim.running = True
        return ""
    steps = sim.steps_in(parse_number(seconds, "s"))
    sim.running = True
    try:
        return (yield from take_steps(sim, steps, paced=True))
    finally:
        sim.running = False


def _settle(sim: Simulation, seconds: str | None = None) -> Job:
    return sim.trial.settle() if seconds is None else sim.trial.settle(parse_number(seconds, "s"))


def _stop(sim: Simulation) -> str:
    sim.running = False
    return ""


def _step(sim: Simulation, count: str = "1") -> Job:
    if not count.isdecimal() or len(count) > 12:
        raise LinkworkError(f'"{count}" is not a number of steps.')
    sim.running = False
    return take_steps(sim, int(count), paced=False)


def take_steps(sim: Simulation, count: int, *, paced: bool) -> Job:
    for left in reversed(range(count)):
        sim.tick(last=not left)
        if left:
            yield paced
    return f"t = {sim.time:.4f} s"


def _reset(sim: Simulation) -> str:
    sim.reset()
    return ""


def _assemble(sim: Simulation, name: str) -> Job:
    for _ in sim.assembling(name):
        yield True
    return f"Assembled {name}, and saved its state."


def _save(sim: Simulation, name: str | None = None) -> str:
    names = [name] if name else list(sim.model.robot)
    if not names:
        raise LinkworkError("There is no robot to save.")
    first_of: dict[str, str] = {}
    for robot in () if name else sim.model.robots:
        if (first := first_of.setdefault(robot.file, robot.name)) != robot.name:
            message = f'"{first}" and "{robot.name}" come from one file, which has one saved state.'
            raise LinkworkError(f"{message} Name the robot to save.")
    return "\n".join(f"Saved the state of {robot} in {sim.save(robot)}" for robot in names)


def _forget(sim: Simulation, name: str) -> str:
    return f"Deleted {sim.forget(name)}"


def _controls(sim: Simulation, name: str | None = None) -> str:
    sim.give_controls(name)
    return f"{sim.control.holder or 'Every robot'} has the controls."


def _get(sim: Simulation, name: str) -> str:
    bound = sim.bind(name)
    values = [bound.read()] if bound.size == 1 else bound.read()
    return f"{bound.name} = {' '.join(f'{value + 0.0:.6g}' for value in values)} {bound.signal.unit}".rstrip()


def _set(sim: Simulation, name: str, *value: str) -> str:
    set_typed(sim, name, " ".join(value))
    return _get(sim, name)


def _expect(sim: Simulation, name: str, relation: str, *value: str) -> str:
    bound = sim.bind(name)
    if relation not in ("<", ">") or len(value) > 1:
        raise LinkworkError(f"Usage: {COMMANDS['expect'].usage}")
    if bound.size > 1:
        raise LinkworkError(f"{bound.name} has {bound.size} components. Pick one, as in {name}[0].")
    found, limit = bound.read(), parse_number(value[0], bound.signal.unit)
    if not (found < limit if relation == "<" else found > limit):
        raise ExpectationError(f"Expected {bound.name} {relation} {limit:.6g}, but it is {found:.6g}.")
    return f"{_get(sim, name)}, as expected"


def _screenshot(_sim: Simulation, _file: str) -> str:
    raise LinkworkError("screenshot needs the window.")


def _help(_sim: Simulation) -> str:
    width = max(len(command.usage) for command in COMMANDS.values())
    return "\n".join(f"{command.usage:<{width}}  {command.help}" for command in COMMANDS.values())


_ACTIONS: dict[str, Callable[..., str | Job]] = {
    "load": _load,
    "unload": _unload,
    "run": _run,
    "stop": _stop,
    "step": _step,
    "reset": _reset,
    "assemble": _assemble,
    "save": _save,
    "forget": _forget,
    "settle": _settle,
    "rebind": cables.rebind,
    "clamp": cables.clamp,
    "set": _set,
    "get": _get,
    "controls": _controls,
    "reach": reach_command,
    "drop": drop_command,
    "play": play_file,
    "program": program_command,
    "expect": _expect,
    "screenshot": _screenshot,
    "help": _help,
    "q": _stop,
}
