"""Running a robot's assembly stages, in a world of its own with no gravity, no contact and the root held."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sim_backend.dynamics.world import World
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import joint_motion
from sim_backend.kinematics.posing import clamp, close_loops, place_speeds
from sim_backend.kinematics.relative import gap
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.joints import Joint
from sim_backend.model.pose import ZERO, wrap
from sim_backend.model.robots import AssemblyStage, Robot
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Motion, State
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.job import Job
from sim_backend.runtime.loading import saved_state
from sim_backend.runtime.loading.open_loops import open_loops
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.dynamics import axis_frame, joint_frame
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.placement import set_gain, take_over

_AT_REST = 1e-5
"""A stage ends early once no axis has been faster than this for `_RESTING_STEPS`."""
_RESTING_STEPS = 12
_DRAWING_STEPS = 60
"""How long it takes, in view, to draw a loop together."""


class Assembly(Job):
    """Runs a robot's stages and saves the state that they reach. Each stage draws the loops together, then rests."""

    survives_edits = False

    def __init__(self, host: Host, robot: Robot) -> None:
        scene = host.world
        self._scene_paths = list(host.model.body), list(host.model.axis), list(host.model.joint)
        self.activity = ""
        self._robot = robot
        self._locked: set[str] = set()
        present = scene.read_all()
        model = _alone(scene.model, robot)
        state = State.of(model)
        state.bodies = {path: Motion(present.bodies[path].pose) for path in state.bodies}
        for path, axis in state.axes.items():
            axis.pos = present.axes[path].pos
            axis.targetpos = axis.targetpos if model.joint_of_axis[path].has_free_length else axis.pos
            axis.vel = axis.targetvel = 0.0
        self._loose = set(state.loose)
        self.world = World(scene.timestep)
        place_speeds(Forest(model, state.loose), state, {})
        self.world.load(model, state)
        self._stage = -1
        """The stage that is under way. After the robot's own, one more only draws the loops together."""
        self._drawing_left = self._steps_left = self._resting = 0
        self._begin_stage()

    def __getstate__(self) -> dict[str, Any]:
        world = self.world
        return vars(self) | {"world": (world.model, world.timestep, world.snapshot())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        model, timestep, moment = state["world"]
        vars(self).update(state, world=World(timestep))
        self.world.load(model, State.of(model))
        self.world.restore(moment)

    def advance(self, host: Host) -> str | None:
        host.running = False
        if not (self._drawing_left or self._steps_left):
            if self._stage == len(self._robot.assembly.stages):
                return self._save(host)
            self._begin_stage()
        if self._drawing_left:
            self._draw_together()
        else:
            self._step()
        self._describe()
        return None

    def extend_frame(self, frame: Frame) -> Frame:
        """Show the robot as it stands in the assembly's own world."""
        (scene_bodies, scene_axes, scene_joints), world, model = self._scene_paths, self.world, self.world.model
        poses = frame.poses.copy()
        poses[[row for row, path in enumerate(scene_bodies) if path in model.body]] = world.poses()
        axes = tuple(
            replace(axis_frame(world, path), held=shown.held) if path in model.axis else shown
            for path, shown in zip(scene_axes, frame.axes, strict=True)
        )
        joints = tuple(
            joint_frame(world, model.joint[path]) if path in model.joint else shown
            for path, shown in zip(scene_joints, frame.joints, strict=True)
        )
        return replace(frame, poses=poses, axes=axes, joints=joints, activity=self.activity)

    def _save(self, host: Host) -> str:
        robot, holds = self._robot, host.subsystem(Holds)
        if self._open_loops:
            raise self._open_loops[0].error("Nothing was saved.")
        for path in [path for path in holds.by_axis if robot.owns(path)]:
            holds.release(path)
        take_over(host.world, self.world.read_all())
        host.reread(moves={Path(robot.file): saved_state.save(host.world, host.contents, robot)})
        return f"Assembled {robot.name}, and saved its state."

    def _begin_stage(self) -> None:
        self._stage, self._resting = self._stage + 1, 0
        if self._stage < len(stages := self._robot.assembly.stages):
            self._take_actions(stages[self._stage])
            self._steps_left = stages[self._stage].max_count
        self._plan_drawing()

    def _take_actions(self, stage: AssemblyStage) -> None:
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

    def _step(self) -> None:
        world = self.world
        world.step()
        if body := world.runaway:
            raise LinkworkError(f'Assembly stopped: the state of "{body}" is no longer finite. Nothing was saved.')
        moving = any(abs(world.axis(path).vel) > _AT_REST for path in world.model.axis)
        self._resting = 0 if moving else self._resting + 1
        self._steps_left = 0 if self._resting == _RESTING_STEPS else self._steps_left - 1

    def _unwind(self, path: str) -> None:
        """A hinge takes the shorter way to its lock, and should then read as that angle, not a whole turn off."""
        model, axis = self.world.model, self.world.axis(path)
        geared = any(path in (gear.up, gear.down) for gear in model.gears)
        if model.axis[path].turns and model.axis[path].cyclic and not (model.axis[path].limited or geared):
            axis.pos = axis.targetpos + wrap(axis.pos - axis.targetpos)

    def _plan_drawing(self) -> None:
        """Find the least motion that closes the loops of the enabled joints, and the loops that stay open."""
        state, forest = self.world.read_all(), Forest(self.world.model, self._loose)
        self._start = {path: axis.pos for path, axis in state.axes.items()}
        for axis in state.axes.values():
            axis.vel = 0.0
        close_loops(forest, state, self._locked)
        self._open_loops = open_loops(forest, state)
        self._goal = {path: axis.pos for path, axis in state.axes.items()}
        far = any(abs(self._goal[path] - start) > 1e-3 for path, start in self._start.items())
        self._drawing_left = _DRAWING_STEPS if far else 1

    def _draw_together(self) -> None:
        world, state = self.world, self.world.state
        self._drawing_left -= 1
        eased = (1 - math.cos(math.pi * (_DRAWING_STEPS - self._drawing_left) / _DRAWING_STEPS)) / 2
        for path, axis in state.axes.items():
            axis.pos = self._start[path] + eased * (self._goal[path] - self._start[path])
        place_speeds(Forest(world.model, self._loose), state, {})
        state.loose = self._loose | {loop.joint.path for loop in self._open_loops}
        world.load(world.model, state, world.model.body)

    def _gap(self, joint: Joint) -> tuple[float, float]:
        world = self.world
        return gap(joint, joint_motion(world.model, joint, {b: world.motion(b) for b in world.model.ends(joint)}).pose)

    def _describe(self) -> None:
        world, count = self.world, len(self._robot.assembly.stages)
        title = f"Assembling {self._robot.name}" + f": stage {self._stage + 1} of {count}" * (self._stage < count)
        joints = [*world.forest.loops, *(joint for joint in world.model.joints if joint.path in world.state.loose)]
        gaps = sorted(((self._gap(joint)[0], joint.path.partition("/")[2]) for joint in joints), reverse=True)
        shown = [f"{name} {MILLIMETRE.text(distance)}" for distance, name in gaps[:4]]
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
