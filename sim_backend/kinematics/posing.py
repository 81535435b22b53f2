"""Placing joints without simulating, so that gears hold and loops stay closed."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from sim_backend.kinematics.continuation import follow_loops
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import connector_pose, joint_motion, move_children
from sim_backend.kinematics.gears import followers, train_heads
from sim_backend.kinematics.loops import loop_groups
from sim_backend.kinematics.relative import misfit
from sim_backend.model.joints import Interval
from sim_backend.model.pose import Pose, add, axis_angle, dot, rotate, scale
from sim_backend.model.scene import Model
from sim_backend.model.state import Motion, State


def clamp(value: float, interval: Interval) -> float:
    return min(max(value, interval[0]), interval[1])


def posed(model: Model, positions: Mapping[str, float] | None = None) -> Model:
    """Return the model with its bodies where its joints put them, and its axes where gears and loops need them.

    `positions` sets axes, by path, and their targets. A loop that cannot close is left as near to closed as it gets.
    """
    positions = {path: it for path, it in (positions or {}).items() if model.joint_of_axis[path].places}
    state = State.of(model)
    for path, axis in state.axes.items():
        axis.pos = clamp(positions.get(path, axis.pos), model.axis[path].range)
    geared = {*positions, *(tie[0] for tie in followers(model.gears, positions))}
    leaders = [*positions, *(head for head in train_heads(model.gears) if head not in geared)]
    for follower, leader, ratio, offset in followers(model.gears, leaders):
        state.axes[follower].vel = ratio * state.axes[leader].vel
        if offset is not None:
            state.axes[follower].pos = ratio * state.axes[leader].pos + offset
    close_loops(Forest(model, state.loose), state, positions)
    for path in geared:
        state.axes[path].targetpos = state.axes[path].pos

    joints = tuple(
        replace(
            joint,
            axes=tuple(
                replace(axis, pos=state.axes[path].pos, vel=state.axes[path].vel, targetpos=state.axes[path].targetpos)
                for path, axis in zip(joint.axis_paths, joint.axes, strict=True)
            ),
        )
        for joint in model.joints
    )
    motions = zip(model.bodies, state.bodies.values(), strict=True)
    bodies = tuple(replace(body, pose=m.pose, vel=m.vel, angvel=m.angvel) for body, m in motions)
    return replace(model, bodies=bodies, joints=joints)


def close_loops(forest: Forest, state: State, held: Collection[str] = ()) -> None:
    """Close the loops of `state` by the least motion, with `held` axes still if possible, and place the bodies."""
    for group in loop_groups(forest):
        poses, positions = _poses(state), {path: axis.pos for path, axis in state.axes.items()}
        closure = group.close(poses, positions, held, restart=True)
        if not closure.closed and any(path in held for path in group.axes):
            closure = group.close(poses, positions, (), restart=True)
        for path, position in closure.positions.items():
            state.axes[path].pos = position
    place_speeds(forest, state, {})
    _move_free_trees_within_limits(forest, state)
    _measure_springs(forest.model, state)


def place_positions(forest: Forest, state: State, wanted: Mapping[str, float]) -> None:
    """Move axes, and their targets, as far towards `wanted` as ranges, gears and loops allow."""
    model = forest.model
    couplings = list(followers(model.gears, wanted))
    change = {path: clamp(value, model.axis[path].range) - state.axes[path].pos for path, value in wanted.items()}
    for follower, leader, ratio, offset in couplings:
        slip = 0.0 if offset is None else ratio * state.axes[leader].pos + offset - state.axes[follower].pos
        change[follower] = ratio * change[leader] + slip
    share = 1.0
    for follower, *_ in couplings:
        if abs(change[follower]) > 1e-9:
            before = state.axes[follower].pos
            room = clamp(before + change[follower], model.axis[follower].range) - before
            share = min(share, max(0.0, room / change[follower]))

    positions = {path: axis.pos for path, axis in state.axes.items()}
    groups = [group for group in loop_groups(forest) if any(path in change for path in group.axes)]
    positions = follow_loops(model, groups, _poses(state), positions, change, share)
    for path, position in positions.items():
        axis = state.axes[path]
        if position != axis.pos or path in change:
            axis.pos = axis.targetpos = position
    place_speeds(forest, state, {})


def place_speeds(forest: Forest, state: State, wanted: Mapping[str, float]) -> None:
    """Set the speeds of axes and of those that gears and loops couple to them, and place the bodies."""
    model = forest.model
    held = {path: clamp(speed, model.axis[path].vrange) for path, speed in wanted.items()}
    for follower, leader, ratio, _ in followers(model.gears, wanted):
        held[follower] = ratio * held[leader]
    for path, speed in held.items():
        state.axes[path].vel = speed
    for group in loop_groups(forest):
        if any(state.axes[path].vel for path in group.axes):
            positions, speeds = ({path: getattr(a, name) for path, a in state.axes.items()} for name in ("pos", "vel"))
            for path, speed in group.consistent_speeds(_poses(state), positions, speeds, held).items():
                state.axes[path].vel = speed
    move_children(model, forest.branch_to.values(), state)
    _measure_springs(model, state)


def _measure_springs(model: Model, state: State) -> None:
    """A spring with a free length places nothing: its length and its speed follow from its bodies."""
    for joint in model.joints:
        if joint.has_free_length:
            plug, axis = joint_motion(model, joint, state.bodies), state.axes[joint.path]
            axis.pos = math.hypot(*plug.pose.trn)
            axis.vel = dot(plug.vel, plug.pose.trn) / axis.pos if axis.pos else 0.0
    state.load_springs(model)


def _poses(state: State) -> dict[str, Pose]:
    return {path: motion.pose for path, motion in state.bodies.items()}


def _move_free_trees_within_limits(forest: Forest, state: State) -> None:
    """Carry a free tree that starts beyond a distance or cone limit back within it, so that nothing snaps."""
    model = forest.model
    for joint in forest.loops:
        roots = [forest.root_of[end] for end in model.ends(joint)]
        free = [(root, sign) for root, sign in zip(roots, (1.0, -1.0), strict=True) if model.body[root].dynamical]
        if joint.places or roots[0] == roots[1] or not free:
            continue
        root, sign = free[-1]
        sock, plug = (connector_pose(model, _poses(state), end) for end in (joint.sock, joint.plug))
        shift, turn = (scale(rotate(sock.rot, part), sign) for part in misfit(joint, sock.inverse() @ plug, ()))
        carry = (
            Pose(add(plug.trn, shift), axis_angle(turn, math.hypot(*turn))) if any(turn) else Pose(add(plug.trn, shift))
        )
        motion = state.bodies[root]
        state.bodies[root] = Motion(carry @ Pose(scale(plug.trn, -1.0)) @ motion.pose, motion.vel, motion.angvel)
        move_children(model, forest.branch_to.values(), state)
