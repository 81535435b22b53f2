"""Changing a running world by hand: moving bodies and joints, and joining or parting them, without simulating."""

from __future__ import annotations

import copy
from collections.abc import Collection, Mapping, Sequence

from sim_backend.dynamics.world import World
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.posing import close_loops, place_positions, place_speeds
from sim_backend.model.joints import Joint
from sim_backend.model.pose import add, cross, rotate, subtract
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Motion, State
from sim_backend.runtime.loading.open_loops import open_loops


def place_axes(world: World, positions: Mapping[str, float]) -> None:
    _require_holding(world, positions)
    before = _copy_of_state(world)
    place_positions(world.forest, world.state, positions)
    _commit(world, before)


def spin_axes(world: World, speeds: Mapping[str, float]) -> None:
    _require_holding(world, speeds)
    before = _copy_of_state(world)
    place_speeds(world.forest, world.state, speeds)
    _commit(world, before)


def move_body(world: World, body: str, wanted: Motion) -> None:
    """Give a body that motion, carrying along the whole of its tree."""
    root = world.forest.root_of[body]
    if root != body and not world.model.body[root].dynamical:
        raise LinkworkError(f'"{body}" hangs from "{root}", which is fixed. Move its joints, or move "{root}".')
    if (
        not world.model.body[body].dynamical
        and wanted.pose == world.motion(body).pose
        and world.set_coasting(body, wanted)
    ):
        return
    before = _copy_of_state(world)
    was, root_was = before.bodies[body], before.bodies[root]
    carry = wanted.pose @ was.pose.inverse()
    pose = carry @ root_was.pose
    # What the joints add to the body's velocity turns with the tree.
    angvel = subtract(wanted.angvel, rotate(carry.rot, subtract(was.angvel, root_was.angvel)))
    vel = subtract(wanted.vel, rotate(carry.rot, subtract(was.vel, root_was.velocity_at(was.pose.trn))))
    world.state.bodies[root] = (
        wanted if root == body else Motion(pose, add(vel, cross(angvel, subtract(pose.trn, wanted.pose.trn))), angvel)
    )
    if world.model.body[root].dynamical:
        place_speeds(world.forest, world.state, {})
    else:  # A loop may run through another fixed body.
        close_loops(world.forest, world.state)
    _commit(world, before, {root})


def enable_joint(world: World, joint: Joint, on: bool) -> None:
    """A joint that takes hold first draws its two sides together, so that nothing snaps."""
    if on == (joint.path not in world.state.loose):
        return
    if joint.path in world.state.broken:
        raise LinkworkError(f'"{joint.path}" is broken, and stays so until a reset.')
    before = _copy_of_state(world)
    state = copy.copy(world.state)
    state.loose = state.loose ^ {joint.path}
    moved: Collection[str] = ()
    if on:
        state.bodies, forest = dict(state.bodies), Forest(world.model, state.loose)
        close_loops(forest, state)
        if loops := open_loops(forest, state):
            for path, axis in state.axes.items():
                axis.pos, axis.vel = before.axes[path].pos, before.axes[path].vel
            raise loops[0].error(f'"{joint.path}" stays disabled.')
        moved = _moved(world, before, state)
    world.load(world.model, state, moved)


def take_over(world: World, part: State) -> None:
    """Bring the bodies and joints of `part` to rest where it has them, holding or loose as it has them."""
    state = copy.copy(world.read_all())
    state.bodies = state.bodies | {path: Motion(motion.pose) for path, motion in part.bodies.items()}
    for path, axis in part.axes.items():
        if not world.model.joint_of_axis[path].has_free_length:
            state.axes[path].pos = state.axes[path].targetpos = axis.pos
            state.axes[path].vel = 0.0
    joints = {joint.path for joint in world.model.joints if all(end in part.bodies for end in world.model.ends(joint))}
    state.loose, state.broken = (state.loose - joints) | part.loose, state.broken - joints
    place_speeds(Forest(world.model, state.loose), state, {})
    world.load(world.model, state, part.bodies)


def sharing_gains(world: World, path: str) -> Sequence[str]:
    """Return the axis, or all three turning axes if it is one of a ball's."""
    joint = world.model.joint_of_axis[path]
    return joint.axis_paths[-3:] if joint.ball and world.model.axis[path].turns else (path,)


def set_gain(world: World, path: str, gain: str, value: float) -> None:
    if value != getattr(world.state.axes[path], gain):
        for axis in sharing_gains(world, path):
            setattr(world.state.axes[axis], gain, value)
        world.retune(path)
        world.reload_spring(path)


def _require_holding(world: World, axes: Collection[str]) -> None:
    for axis in axes:
        if world.model.joint_of_axis[axis].has_free_length:
            raise LinkworkError(f'"{axis}" is a spring, which follows its bodies. Its free length is its targetpos.')
        if (joint := world.model.joint_of_axis[axis].path) in world.state.loose:
            raise LinkworkError(
                f'"{joint}" is {"broken" if joint in world.state.broken else "disabled"}, so it moves nothing.'
            )


def _copy_of_state(world: World) -> State:
    state = world.read_all()
    return State(dict(state.bodies), {path: copy.copy(axis) for path, axis in state.axes.items()})


def _moved(world: World, before: State, after: State) -> set[str]:
    """Return the bodies of the joints whose axes changed, and those that went further than rounding would take them."""
    moved: set[str] = set()
    for path, axis in after.axes.items():
        if (axis.pos, axis.vel) != (before.axes[path].pos, before.axes[path].vel):
            moved.update(
                end for end in world.model.ends(world.model.joint_of_axis[path]) if world.model.body[end].dynamical
            )
    for path, motion in after.bodies.items():
        shift = before.bodies[path].pose.inverse() @ motion.pose
        if max(map(abs, (*shift.trn, *shift.rot[1:]))) > 1e-9:
            moved.add(path)
    return moved


def _commit(world: World, before: State, also: Collection[str] = ()) -> None:
    world.write({*_moved(world, before, world.state), *also})
