"""What a conf file adds to a robot's bodies and joints: a description, assembly stages and controllers."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from sim_backend.model.load_report import LoadReport
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.source import NOWHERE, Origin


class Port(Struct, frozen=True):
    """Ties a controller's channel to a signal, which is named in full (`key.up`, `rhex/hinge_leg1.targetvel`)."""

    channel: int
    signal: str
    gain: float = 1.0
    integrates: bool = False
    """For an output: add `gain * output * dt` to the signal, instead of writing `gain * output`."""
    origin: Origin = NOWHERE


class Hint(Struct, frozen=True):
    """A line of help about some inputs. With a `channel`, it shows only while that output is at `value`."""

    text: str
    inputs: tuple[str, ...] = ()
    channel: int | None = None
    value: int = 1


class Controller(Struct, frozen=True):
    path: str
    """Such as `rhex/tank`, or `rhex/tank_2` for a second one."""
    law: str
    """`tank`, `through`, or the name of a plug-in."""
    robot: str = ""
    """Empty for a scene's own."""
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    origin: Origin = NOWHERE
    hints: tuple[Hint, ...] = ()

    def drives(self, robot: str) -> bool:
        """Whether it is that robot's own, or a scene's with an output to it."""
        return self.robot == robot or any(port.signal.startswith(robot + "/") for port in self.outputs)


class StageAction(Struct, frozen=True):
    verb: Literal["enable", "disable", "lock", "free"]
    path: str
    """A joint, to enable or disable; an axis, to lock or free."""
    position: float = 0.0
    origin: Origin = NOWHERE


class AssemblyStage(Struct, frozen=True):
    max_count: int
    actions: tuple[StageAction, ...] = ()


class Assembly(Struct, frozen=True):
    spring: float = 50.0
    damper: float = 5.0
    stages: tuple[AssemblyStage, ...] = ()


class Robot(Struct, frozen=True):
    """Its parts are those whose paths start with `name` and a slash."""

    name: str
    file: str
    description: str = ""
    root: str = ""
    """The path of its base body."""
    assembly: Assembly = Assembly()
    state_file: str = ""
    """The saved state that it starts from, if any."""
    shift: Pose = IDENTITY
    """How it was moved from where it would stand alone: by a scene, or onto clear ground."""
    origin: Origin = NOWHERE
    """The element that places it in a scene."""
    report: LoadReport | None = None
    """Of a URDF robot."""

    def owns(self, path: str) -> bool:
        return path.startswith(self.name + "/")
