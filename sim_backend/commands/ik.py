"""Commands for inverse kinematics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from sim_backend.commands.base import Command
from sim_backend.commands.syntax import parse_number
from sim_backend.kinematics.ik_records import IkGoal
from sim_backend.model.pose import Vec3, vec3

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator


class Reach(Command, frozen=True):
    """Give a body or a connector a goal, or none. Stopped, the robot is posed; running, its drives follow."""

    network, steers = True, True
    end: str
    target: IkGoal | None
    dragged: bool = False
    """Keep to the present branch and never jump. While stopped, send it again for as long as it is on its way."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

        sim.subsystem(InverseKinematics).reach(self.end, self.target, dragged=self.dragged)
        return ""


class ReachPosition(Command, frozen=True):
    """Move an end effector (any body or connector) to a position, by inverse kinematics.

    An orientation or a support that its goal has stays.
    """

    usage, argument, network, interrupts = "reach END X Y Z", "end", True, True
    end: str
    position: Vec3

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(words[0], vec3(parse_number(word.removesuffix(","), "m") for word in words[1:]))

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.ik.queries import checked_target, find_end, solve
        from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

        ik, end = sim.subsystem(InverseKinematics), find_end(sim.model, self.end)
        present = ik.goals.present_target(end)
        target = checked_target(sim.model, self.position, present.rotation, present.support)
        solution = ik.reach(end, target) or solve(ik.goals, end, target)
        if not solution.reached:
            return f"{end} stops {solution.position_error:.4g} m short. {solution.reason}"
        return f"{end} is on its way to the goal." if sim.running else f"{end} is at the goal."


class DropGoal(Command, frozen=True):
    """Remove the goal of an end effector."""

    usage, argument, network, interrupts = "drop END", "end", True, True
    end: str

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.ik.queries import find_end
        from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

        sim.subsystem(InverseKinematics).reach(self.end, None)
        return f"{find_end(sim.model, self.end)} has no goal."


class WatchEnd(Command, frozen=True):
    """Have frames describe this body or connector, or none, in full."""

    network = True
    end: str
    hold_rotation: bool = False
    """Keep its orientation when it is given only a position."""

    def execute(self, sim: Simulator) -> str:
        from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics

        sim.subsystem(InverseKinematics).watch(self.end, hold_rotation=self.hold_rotation)
        return ""
