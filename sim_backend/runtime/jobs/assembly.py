"""Running a robot's assembly stages, in a world of its own with no gravity, no contact and the root held."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator

from msgspec.structs import replace

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.posing import clamp, place_speeds, settle
from sim_backend.kinematics.relative import gap
from sim_backend.model.joints import Joint
from sim_backend.model.pose import ZERO, wrap
from sim_backend.model.robots import Robot, Stage
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Motion, State
from sim_backend.physics import World
from sim_backend.physics.couplings import joint_motion
from sim_backend.runtime.loading.open_loops import OpenLoop, open_loops
from sim_backend.runtime.signal_registry import set_gain

_AT_REST = 1e-5
"""A stage ends early once no axis has been faster than this for `_RESTING_STEPS`."""
_RESTING_STEPS = 12
_DRAWING_STEPS = 60
"""How long it takes, in view, to draw a loop together."""


class Assembler:
    """`world` can be drawn while `run` is stepped through, and holds the result at its end."""

    def __init__(self, scene: World, robot: Robot) -> None:
        self.activity = ""
        self._robot = robot
        self._locked: set[str] = set()
        present = scene.read_all()
        model = _alone(scene.model, robot)
        state = State.of(model)
        state.bodies = {path: Motion(present.bodies[path].pose) for path in state.bodies}
        for path, axis in state.axes.items():
            axis.pos = axis.targetpos = present.axes[path].pos
            axis.vel = axis.targetvel = 0.0
        self._loose = set(state.loose)
        self.world = World(scene.timestep)
        self._reload(model, state)

    def run(self) -> Iterator[None]:
        stages = self._robot.assembly.stages
        for number, stage in enumerate(stages, 1):
            yield from self._stage(stage, f"Assembling {self._robot.name}: stage {number} of {len(stages)}")
        if loops := (yield from self._draw_together(f"Assembling {self._robot.name}")):
            raise loops[0].error("Nothing was saved.")

    def _stage(self, stage: Stage, title: str) -> Iterator[None]:
        world, assembly = self.world, self._robot.assembly
        for action in stage.actions:
            if action.verb in ("enable", "disable"):
                (self._loose.add if action.verb == "disable" else self._loose.discard)(action.path)
                continue
            locks = action.verb == "lock"
            (self._locked.add if locks else self._locked.discard)(action.path)
            world.state.axes[action.path].targetpos = clamp(action.position, world.model.axis[action.path].range)
            if locks:
                self._unwind(action.path)
            set_gain(world, action.path, "spring", assembly.spring * locks)
            set_gain(world, action.path, "damper", assembly.damper * locks)
        yield from self._draw_together(title)
        resting = 0
        for _ in range(stage.max_count):
            world.step()
            if body := world.runaway():
                raise LinkworkError(f'Assembly stopped: the state of "{body}" is no longer finite. Nothing was saved.')
            self._describe(title)
            yield
            moving = any(abs(world.axis(path).vel) > _AT_REST for path in world.model.axis)
            resting = 0 if moving else resting + 1
            if resting == _RESTING_STEPS:
                break

    def _unwind(self, path: str) -> None:
        """A hinge takes the shorter way to its lock, and should then read as that angle, not a whole turn off."""
        model, axis = self.world.model, self.world.axis(path)
        geared = any(path in (gear.up, gear.down) for gear in model.gears)
        if model.axis[path].turns and model.axis[path].cyclic and not (model.axis[path].limited or geared):
            axis.pos = axis.targetpos + wrap(axis.pos - axis.targetpos)

    def _draw_together(self, title: str) -> Generator[None, None, list[OpenLoop]]:
        """Make the enabled joints hold, closing their loops by the least motion. Return those that stay open."""
        world, state = self.world, self.world.read_all()
        start = {path: axis.pos for path, axis in state.axes.items()}
        forest = Forest(world.model, self._loose)
        for axis in state.axes.values():
            axis.vel = 0.0
        settle(forest, state, self._locked)
        loops = open_loops(forest, state)
        goal = {path: axis.pos for path, axis in state.axes.items()}
        far = any(abs(goal[path] - start[path]) > 1e-3 for path in goal)
        for step in range(1, _DRAWING_STEPS + 1) if far else [_DRAWING_STEPS]:
            eased = (1 - math.cos(math.pi * step / _DRAWING_STEPS)) / 2
            for path, axis in state.axes.items():
                axis.pos = start[path] + eased * (goal[path] - start[path])
            place_speeds(forest, state, {})
            state.loose = self._loose | {loop.joint.path for loop in loops}
            world.load(world.model, state, world.model.body)
            self._describe(title)
            yield
        return loops

    def _reload(self, model: Model, state: State) -> None:
        place_speeds(Forest(model, state.loose), state, {})
        self.world.load(model, state)

    def _gap(self, joint: Joint) -> tuple[float, float]:
        world = self.world
        return gap(joint, joint_motion(world.model, joint, {b: world.motion(b) for b in world.model.ends(joint)}).pose)

    def _describe(self, title: str) -> None:
        world = self.world
        joints = [*world.forest.loops, *(joint for joint in world.model.joints if joint.path in world.state.loose)]
        gaps = sorted(((self._gap(joint)[0], joint.path.partition("/")[2]) for joint in joints), reverse=True)
        shown = [f"{name} {distance * 1000:.1f} mm" for distance, name in gaps[:4]]
        self.activity = title + (f". Gaps: {', '.join(shown)}{' …' if gaps[4:] else ''}" if shown else "")


def _alone(scene: Model, robot: Robot) -> Model:
    joints = tuple(joint for joint in scene.joints if robot.owns(joint.sock) and robot.owns(joint.plug))
    axes = {path for joint in joints for path in joint.axis_paths}
    bodies = tuple(
        replace(body, shapes=(), vel=ZERO, angvel=ZERO, dynamical=body.dynamical and body.path != robot.root)
        for body in scene.bodies
        if robot.owns(body.path)
    )
    return Model(
        gravity=ZERO,
        bodies=bodies,
        connectors=tuple(connector for connector in scene.connectors if robot.owns(connector.body)),
        joints=tuple(replace(joint, break_force=math.inf, break_torque=math.inf) for joint in joints),
        gears=tuple(gear for gear in scene.gears if gear.up in axes and gear.down in axes),
    )
