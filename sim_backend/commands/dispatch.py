"""What each of a client's commands does to the simulation."""

from __future__ import annotations

from pathlib import Path

from sim_backend.analysis.convergence import try_program
from sim_backend.commands import console
from sim_backend.formats import locate
from sim_backend.formats.urdf import remember_location
from sim_backend.model.names import full_name
from sim_backend.runtime.jobs import programs
from sim_backend.runtime.loading.contents import Source
from sim_backend.runtime.simulator import Simulation
from sim_backend.runtime.subsystems.ik import queries
from sim_backend.worker import messages as m


def carry_out(sim: Simulation, command: m.Command) -> str | console.Job:
    """Return the text of the reply, or a job that ends with it."""
    match command:
        case m.Load():
            name = sim.load(command.source, alone=command.alone, free=command.free)
            sim.running |= command.run
            return f"Loaded {name}."
        case m.FreeBase():
            sim.free_base(command.robot, command.free)
        case m.Locate():
            robot = sim.model.robot[full_name(command.robot, sim.model.robot, "loaded robot")]
            remember_location(Path(robot.file), command.name, Path(command.file))
            sim.reread()
        case m.Unload():
            sim.unload(command.name)
        case m.Check():
            Source(locate(command.source)).read(command.texts)
        case m.Reread():
            sim.reread(command.texts, {Path(old): Path(new) for old, new in command.moves.items()})
        case m.Console():
            return console.execute(sim, command.line)
        case m.Run() | m.Stop():
            sim.running = isinstance(command, m.Run)
        case m.Step():
            sim.running = False
            return console.take_steps(sim, command.count, paced=False)
        case m.Reset():
            sim.reset()
        case m.SetSignal():
            sim.set(command.name, command.value)
        case m.Hold():
            sim.hold(command.axis, command.what, command.value)
        case m.GiveControls():
            sim.give_controls(command.robot)
        case m.Reach():
            queries.reach(sim, command.end, command.target, dragged=command.dragged)
        case m.WatchEnd():
            queries.watch(sim.goals, command.end, hold_rotation=command.hold_rotation)
        case m.Pull():
            sim.pulling.pull(command.body, command.point, command.target)
        case m.PullCable():
            sim.cables.pull(command.cable, command.at, command.target, command.stiffness)
        case m.RunProgram():
            return programs.given_program(sim, command.program, command.targets)
        case m.TryProgram():
            return try_program(sim, finer=command.finer)
        case m.Release():
            sim.release(command.axis)
    return ""
