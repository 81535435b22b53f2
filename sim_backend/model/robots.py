"""What a conf file adds to a robot's bodies and joints: a description, assembly stages and controllers."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from sim_backend.model.load_report import LoadReport
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.source import NOWHERE, Origin


class Port(Struct, frozen=True):
    """Connects a controller's channel to a signal, which is named in full (`key.up`, `rhex/hinge_leg1.targetvel`)."""

    channel: int
    signal: str
    gain: float = 1.0
    integrates: bool = False
    """If true, an output adds `gain * output * dt` to its signal, instead of writing `gain * output`."""
    origin: Origin = NOWHERE


class Hint(Struct, frozen=True):
    """A line of help about some inputs. With a `channel`, it shows only while that output is at `value`."""

    text: str
    inputs: tuple[str, ...] = ()
    channel: int | None = None
    value: int = 1


class Controller(Struct, frozen=True):
    """A control law with the ports that connect it to signals."""

    path: str
    """A path looks like `rhex/tank`, or `rhex/tank_2` for a second one."""
    law: str
    """The law is `tank`, `through`, or the name of a plug-in."""
    robot: str = ""
    """This is empty for a controller of the scene."""
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    origin: Origin = NOWHERE
    hints: tuple[Hint, ...] = ()
    scope: str = ""
    """A controller of the scene may be written for one robot, whose name it can then leave out of signals."""

    def drives(self, robot: str) -> bool:
        """Return whether the controller belongs to that robot, or has an output to it."""
        return robot in (self.robot, self.scope) or any(port.signal.startswith(robot + "/") for port in self.outputs)


class StageAction(Struct, frozen=True):
    """One change that an assembly stage makes to a joint or an axis."""

    verb: Literal["enable", "disable", "lock", "free"]
    path: str
    """This names a joint to enable or disable, or an axis to lock or free."""
    position: float = 0.0
    origin: Origin = NOWHERE


class AssemblyStage(Struct, frozen=True):
    """One stage of assembly: its actions, followed by at most `max_count` steps."""

    max_count: int
    actions: tuple[StageAction, ...] = ()


class AssemblyPlan(Struct, frozen=True):
    """The stages that close a robot's loops, and the gains of the axes that they lock."""

    spring: float = 50.0
    damper: float = 5.0
    stages: tuple[AssemblyStage, ...] = ()


class Robot(Struct, frozen=True):
    """One robot of a model. Its parts are those whose paths start with `name` and a slash."""

    name: str
    file: str
    description: str = ""
    root: str = ""
    """This is the path of the base body."""
    assembly: AssemblyPlan = AssemblyPlan()
    state_file: str = ""
    """This is the saved state that the robot starts from, if any."""
    shift: Pose = IDENTITY
    """This is how far a scene, or the search for free ground, moved the robot from where it would stand alone."""
    origin: Origin = NOWHERE
    """This is the element that places the robot in a scene."""
    report: LoadReport | None = None
    """Only a URDF robot has a load report."""
    home: dict[str, float] = {}
    """The robot arrives with these positions, by axis. A scene states them itself, so it never changes with them."""

    def owns(self, path: str) -> bool:
        return path.startswith(self.name + "/")
