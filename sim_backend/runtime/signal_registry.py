"""Signals tied to a running world. A name is resolved once, to a pair of functions."""

from __future__ import annotations

import functools
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.cables.running import Cables
from sim_backend.control.active_controller import RunningController
from sim_backend.kinematics.posing import clamp
from sim_backend.model.names import find_signal
from sim_backend.model.pose import Pose, swing_twist_angles, swing_twist_rotation, unit_quat, vec3
from sim_backend.model.signals import Signal, signals_of
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Push
from sim_backend.physics import World
from sim_backend.runtime.subsystems import cables as cable_access
from sim_backend.runtime.subsystems import placement
from sim_backend.runtime.subsystems.ik import queries

if TYPE_CHECKING:
    from sim_backend.runtime.subsystems.ik.goals import Goals

Access = tuple[Callable[[], Any], Callable[[Any], None] | None]
_GAINS = ("spring", "damper", "flim")


class Bound(Struct, frozen=True):
    """`read` gives, and `write` takes, a float if `size` is 1 and otherwise a tuple. `write` trusts its caller."""

    name: str
    signal: Signal
    size: int
    read: Callable[[], Any]
    write: Callable[[Any], None]

    def value(self) -> Any:
        """Return a float, or an array that the caller owns, in rows if the signal has them."""
        if self.size == 1:
            return float(self.read())
        columns = self.signal.attribute.columns
        return np.array(self.read()).reshape((-1, columns) if columns else -1)

    def checked(self, value: object) -> Any:
        """Return a user's value as `write` takes it, or say what is wrong with it."""
        try:
            numbers = [float(number) for number in np.asarray(value, dtype=float).reshape(-1)]
        except (TypeError, ValueError, OverflowError):
            raise LinkworkError(f"{self.name} takes numbers, and {reprlib.repr(value)} is not one.") from None
        if len(numbers) != self.size:
            wanted = "one number" if self.size == 1 else f"{self.size} numbers"
            raise LinkworkError(f"{self.name} takes {wanted}, not {len(numbers)}.")
        if not all(math.isfinite(n) or (n > 0 and self.signal.attribute.name == "flim") for n in numbers):
            raise LinkworkError(f"{self.name} must be finite.")
        if self.signal.attribute.name in _GAINS and numbers[0] < 0:
            raise LinkworkError(f"{self.name} cannot be negative.")
        if self.signal.owner == "input" and not 0 <= numbers[0] <= 1:
            raise LinkworkError(f"{self.name} goes from 0 to 1, so it cannot be {numbers[0]:g}.")
        return numbers[0] if self.size == 1 else tuple(numbers)


class Board:
    """The signals of one model. It must be made again whenever the model changes."""

    def __init__(
        self,
        world: World,
        inputs: dict[str, float],
        controllers: Mapping[str, RunningController],
        clock: Callable[[], float],
        goals: Goals,
        cables: Cables,
    ) -> None:
        self._goals = goals
        self._cable = functools.partial(cable_access.cable, cables)
        self._cable_material = functools.partial(cable_access.material, cables)
        self._gripper = functools.partial(cable_access.gripper, cables)
        self._world, self._inputs, self._controllers, self._time = world, inputs, controllers, clock
        self._bound: dict[str, Bound] = {}

    @functools.cached_property
    def table(self) -> dict[str, Signal]:
        return signals_of(self._world.model)

    def bind(self, name: str) -> Bound:
        if name not in self._bound:
            self._bound[name] = self._resolve(name)
        return self._bound[name]

    def _resolve(self, name: str) -> Bound:
        signal, index = find_signal(name, self.table)
        kind = "goal" if signal.attribute.name.startswith("goal_") else signal.owner
        read, write = getattr(self, f"_{kind}")(signal.path, signal.attribute.name)

        def refuse(_value: object) -> None:
            raise LinkworkError(f"{signal.name} can be read but not set.")

        write = write if signal.attribute.writable else refuse
        if index is None:
            return Bound(signal.name, signal, signal.attribute.size, read, write)

        def write_component(value: float) -> None:
            whole = read()
            write((*whole[:index], value, *whole[index + 1 :]))

        return Bound(f"{signal.name}[{index}]", signal, 1, lambda: read()[index], write_component)

    def _goal(self, path: str, attribute: str) -> Access:
        return queries.goal_signal(self._goals, path, attribute)

    def _clock(self, _path: str, _attribute: str) -> Access:
        return self._time, None

    def _input(self, device: str, control: str) -> Access:
        name = f"{device}.{control}"
        return functools.partial(self._inputs.get, name, 0.0), functools.partial(self._inputs.__setitem__, name)

    def _controller(self, path: str, _attribute: str) -> Access:
        running = self._controllers[path]

        def switch(value: float) -> None:
            if value and not running.law:
                raise LinkworkError(f'"{path}" cannot be switched on: the problems list says why.')
            running.switch(bool(value))

        return lambda: float(running.enabled), switch

    def _robot(self, name: str, attribute: str) -> Access:
        world = self._world
        bodies = [body for body in world.model.bodies if world.model.robot[name].owns(body.path)]
        masses = np.array([body.mass for body in bodies])
        if attribute == "mass":
            return lambda: float(masses.sum()), None

        def centre() -> tuple[float, ...]:
            centres = np.array([world.motion(body.path).pose.apply(body.center) for body in bodies]).reshape(-1, 3)
            return vec3(masses @ centres / (masses.sum() or 1.0))

        return centre, None

    def _connector(self, path: str, attribute: str) -> Access:
        world, connector = self._world, self._world.model.connector[path]
        return lambda: getattr(world.motion(connector.body).pose @ connector.pose, attribute), None

    def _body(self, path: str, attribute: str) -> Access:
        world = self._world
        if attribute == "mass":
            return lambda: world.model.body[path].mass, None
        if attribute in ("force", "torque"):

            def push(value: Sequence[float]) -> None:
                pushes = world.state.pushes
                pushes[path] = replace(pushes.get(path, Push()), **{attribute: value})
                if pushes[path] == Push():
                    del pushes[path]

            return lambda: getattr(world.state.pushes.get(path, Push()), attribute), push

        def move(value: Sequence[float]) -> None:
            motion = world.motion(path)
            if attribute in ("vel", "angvel"):
                motion = replace(motion, **{attribute: value})
            elif attribute == "trn":
                motion = replace(motion, pose=Pose(vec3(value), motion.pose.rot))
            else:
                motion = replace(motion, pose=Pose(motion.pose.trn, _rotation(f"{path}.rot", value)))
            placement.move_body(world, path, motion)

        if attribute in ("trn", "rot"):
            return lambda: getattr(world.motion(path).pose, attribute), move
        return lambda: getattr(world.motion(path), attribute), move

    def _joint(self, path: str, attribute: str) -> Access:
        world, joint = self._world, self._world.model.joint[path]
        readers: dict[str, Callable[[], Any]] = {
            "gap": lambda: world.gap(joint),
            "force": lambda: world.reaction(joint)[0],
            "torque": lambda: world.reaction(joint)[1],
            "broken": lambda: float(path in world.state.broken),
            "enabled": lambda: float(path not in world.state.loose),
        }
        return readers[attribute], lambda value: placement.enable_joint(world, joint, bool(value))

    def _axis(self, path: str, attribute: str) -> Access:
        world = self._world
        if attribute in ("pos", "vel", "effort"):
            place = placement.place_axes if attribute == "pos" else placement.spin_axes
            return lambda: getattr(world.axis(path), attribute), lambda value: place(world, {path: value})
        axis, limits = world.state.axes[path], world.model.axis[path].range
        read = functools.partial(getattr, axis, attribute)
        if attribute.startswith("ik_"):
            return lambda: float(read()), functools.partial(queries.set_option, axis, path, attribute)
        if attribute in _GAINS:
            return read, functools.partial(set_gain, world, path, attribute)
        if attribute == "targetpos" and world.model.axis[path].limited:
            # The file may preload a spring against a stop, but a target that winds on past it helps nobody.
            return read, lambda value: setattr(axis, attribute, clamp(value, limits))
        return read, functools.partial(setattr, axis, attribute)

    def _ball(self, path: str, attribute: str) -> Access:
        world = self._world
        paths = world.model.joint[path].axis_paths[-3:]
        if attribute in _GAINS:
            return self._axis(paths[0], attribute)
        rotation = attribute in ("pos", "targetpos")

        def read() -> tuple[float, ...]:
            values = vec3(getattr(world.axis(axis), attribute) for axis in paths)
            return swing_twist_rotation(values) if rotation else values

        def write(value: Sequence[float]) -> None:
            parts = swing_twist_angles(_rotation(f"{path}.{attribute}", value)) if rotation else value
            values = dict(zip(paths, parts, strict=True))
            if attribute in ("pos", "vel"):
                (placement.place_axes if rotation else placement.spin_axes)(world, values)
            else:
                for axis, part in values.items():
                    setattr(world.state.axes[axis], attribute, part)

        return read, write


def sharing_gains(world: World, path: str) -> Sequence[str]:
    """Return the axis, or all three turning axes if it is one of a ball's."""
    joint = world.model.joint_of_axis[path]
    return joint.axis_paths[-3:] if joint.ball and world.model.axis[path].turns else (path,)


def set_gain(world: World, path: str, attribute: str, value: float) -> None:
    if value < 0:
        raise LinkworkError(f"{path}.{attribute} cannot be negative.")
    if value != getattr(world.state.axes[path], attribute):
        for axis in sharing_gains(world, path):
            setattr(world.state.axes[axis], attribute, value)
        world.retune(path)


def _rotation(name: str, value: Sequence[float]) -> tuple[float, float, float, float]:
    if not any(value):
        raise LinkworkError(f"{name} is a quaternion w x y z, and cannot be all zeros.")
    return unit_quat(value)
