"""Commands that load robots and scenes, read them again, and save their state."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sim_backend.commands.base import Command
from sim_backend.commands.syntax import one_name
from sim_backend.formats import locate, state_file
from sim_backend.formats.reading import ReadResult
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


class Load(Command, frozen=True):
    """Add a robot, or replace everything with a scene.

    If it fails, nothing changes.
    """

    usage, argument, interrupts = "load NAME|FILE", "source", True
    regroup = staticmethod(one_name)
    source: str
    alone: bool = False
    """Replace everything, as a scene always does; otherwise a robot joins what is there."""
    run: bool = False
    """Run afterwards. Otherwise a replaced scene is stopped, and one that is added to carries on as it was."""
    free: bool = False

    def execute(self, sim: Simulator) -> str:
        name = sim.load(self.source, alone=self.alone, free=self.free)
        sim.running |= self.run
        return f"Loaded {name}."

    def echo(self, sim: Simulator, text: str) -> str:
        count = len(sim.problems)
        return f"{text} There {'is 1 warning' if count == 1 else f'are {count} warnings'}." if count else text


class Unload(Command, frozen=True):
    """Remove a robot."""

    usage, argument, edits = "unload NAME", "robot", True
    name: str

    def execute(self, sim: Simulator) -> str:
        sim.unload(self.name)
        return ""

    def echo(self, sim: Simulator, text: str) -> str:
        return f"Unloaded {self.name}."


class FreeBase(Command, frozen=True):
    """Let a robot's base move, or fix it again."""

    edits = True
    robot: str
    free: bool = True

    def execute(self, sim: Simulator) -> str:
        sim.free_base(self.robot, self.free)
        return ""


class Locate(Command, frozen=True):
    """Remember that the missing mesh which a robot calls `name` is `file`, and read the robot again."""

    edits = True
    robot: str
    name: str
    file: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.formats.urdf import remember_location

        remember_location(Path(sim.robot(self.robot).file), self.name, Path(self.file))
        sim.reread()
        return ""


class Check(Command, frozen=True):
    """Read a robot or scene, with `texts` as in `Reread`, and change nothing. It fails as loading it would."""

    source: str
    texts: dict[str, str] = {}

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.loading.contents import Source

        Source(locate(self.source)).read(self.texts)
        return ""


class Reread(Command, frozen=True):
    """Take `texts`, by absolute path, as the unsaved content of those files, and read what is loaded again.

    What did not change keeps its state. If there is an error, the last good model stays and the reply lists every
    problem. The texts also hold for later loads, until the next `Reread`.
    """

    edits = True
    texts: dict[str, str]
    moves: dict[str, str] = {}
    """Files to read in place of those that were loaded, such as the user's copy of a bundled robot."""
    parsed: ReadResult | None = None
    """The sender has already read this scene from `texts`, so the simulation need not."""

    def execute(self, sim: Simulator) -> str:
        sim.reread(self.texts, {Path(old): Path(new) for old, new in self.moves.items()}, self.parsed)
        return ""


class OverrideVariables(Command, frozen=True):
    """Start again with other values for the variables of the first file. With none, it has its own again."""

    interrupts, edits, goes_back = True, True, False
    variables: dict[str, str] = {}

    def execute(self, sim: Simulator) -> str:
        if first := sim.contents.first:
            sim.restart_with(replace(sim.contents, first=replace(first, variables=self.variables).read(sim.texts)))
        sim.running = False
        return ""


class Assemble(Command, frozen=True):
    """Run a robot's assembly stages, and save the state that they reach."""

    usage, argument, interrupts = "assemble NAME", "robot", True
    name: str

    def execute(self, sim: Simulator) -> Job:
        from sim_backend.runtime.jobs.assembly import Assembly

        return Assembly(sim, sim.robot(self.name))


class SaveState(Command, frozen=True):
    """Save the state from which a robot, or every robot, will start."""

    usage, argument, interrupts = "save [NAME]", "robot", True
    name: str = ""

    def execute(self, sim: Simulator) -> str:
        names = [self.name] if self.name else list(sim.model.robot)
        if not names:
            raise LinkworkError("There is no robot to save.")
        first_of: dict[str, str] = {}
        for robot in () if self.name else sim.model.robots:
            if (first := first_of.setdefault(robot.file, robot.name)) != robot.name:
                message = f'"{first}" and "{robot.name}" come from one file, which has one saved state.'
                raise LinkworkError(f"{message} Name the robot to save.")
        return "\n".join(f"Saved the state of {name} in {save_state(sim, name)}" for name in names)


class ForgetState(Command, frozen=True):
    """Delete a robot's saved state."""

    usage, argument, interrupts = "forget NAME", "robot", True
    name: str

    def execute(self, sim: Simulator) -> str:
        return f"Deleted {forget_state(sim, self.name)}"


def save_state(sim: Simulator, name: str) -> Path:
    """Save the state from which a robot will start, and return the file that holds it."""
    from sim_backend.runtime.loading import saved_state

    return state_file(saved_state.save(sim.world, sim.contents, sim.robot(name)))


def forget_state(sim: Simulator, name: str) -> Path:
    """Delete a robot's saved state, and return the file that held it."""
    from sim_backend.runtime.loading import saved_state

    file = saved_state.forget(sim.robot(name))
    sim.reread()
    return file
