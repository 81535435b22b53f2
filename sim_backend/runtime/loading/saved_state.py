"""Writing and deleting the state from which a robot starts."""

from __future__ import annotations

import os
from pathlib import Path

from sim_backend import formats
from sim_backend.dynamics.world import World
from sim_backend.editing.bundled import user_copy, user_path
from sim_backend.formats.data.state import read_saved_state
from sim_backend.formats.storage import output
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY, Pose, dot, scale
from sim_backend.model.robots import Robot
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import State
from sim_backend.runtime.loading.contents import Contents
from sim_backend.runtime.loading.open_loops import starting_state


def save(world: World, contents: Contents, robot: Robot) -> Path:
    """Save a robot as it stands. Return its file, which for a bundled robot is now the user's copy."""
    model = world.model
    shift = next((source.shift for source in contents.added if source.name == robot.name), IDENTITY)
    if model.body[robot.root].dynamical:  # It comes back where it stood, whatever the height of this scene's ground.
        shift = Pose(scale(model.up_vector, dot(shift.trn, model.up_vector)))
    root = (shift @ robot.shift).inverse() @ world.motion(robot.root).pose
    prefix = robot.name + "/"
    positions = {path.removeprefix(prefix): world.axis(path).pos for path in model.axis if robot.owns(path)}
    before = read_saved_state(Path(robot.state_file)) if Path(robot.state_file).is_file() else None
    earlier = before.enabled if before else {}
    if mount := next((it for it in model.joints if robot.owns(it.path) and _mounts(it, robot)), None):
        # Where its carrier has taken it is no place for it to stand alone.
        root = before.root_pose(model.up) if before else (model.connector[mount.plug].pose @ robot.shift).inverse()
    unclosed = starting_state(model)[0].loose - State.of(model).loose
    enabled = {}
    for joint in model.joints:
        name, holds = joint.path.removeprefix(prefix), joint.path not in world.state.loose - unclosed
        if robot.owns(joint.path) and holds != (not earlier[name] if name in earlier else joint.enabled):
            enabled[name] = holds
    file = user_copy(Path(robot.file))
    formats.write_saved_state(file, root, positions, model.up, enabled)
    return file


def _mounts(joint: Joint, robot: Robot) -> bool:
    """A mount is the one joint that the scene's `robot` element itself makes."""
    return bool(robot.origin.span.file) and joint.origin == robot.origin


def forget(robot: Robot) -> Path:
    file = formats.state_file(user_path(Path(robot.file)))
    if not os.path.lexists(file):
        raise LinkworkError(f'"{robot.name}" has no saved state of yours to forget.')
    output.delete(file)
    return file
