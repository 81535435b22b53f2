"""A joint as a whole: the rows of its coordinates, and its reaction."""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.armature import add_armature
from sim_backend.dynamics.constraints.drives import DRIVE, add_drive, ball_error, is_driven, position_error
from sim_backend.dynamics.constraints.joint_frames import measure_joint, relative_velocity
from sim_backend.dynamics.constraints.joint_friction import FRICTION, add_losses
from sim_backend.dynamics.constraints.locks import add_lock
from sim_backend.dynamics.constraints.passive_springs import add_passive_spring
from sim_backend.dynamics.constraints.rows import SCALARS, is_overpowered, row_in_turn
from sim_backend.dynamics.constraints.stops import STOP, add_stop
from sim_backend.dynamics.inertia import add_geometric_stiffness, trial_velocity
from sim_backend.dynamics.records import DISTANCE, FRAME, UNKNOWN, WITHIN
from sim_backend.dynamics.step_means import mean_force
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import clip, dot, negated, norm, plus, scale


@inlined
def _is_free(joint: Row, coordinate: int) -> bool:
    return bool(joint.free >> coordinate & 1)


@kernel
def add_joint(s: Tables, index: int) -> None:
    control, joint = s.control[0], s.joints[index]
    measure_joint(s, index, True)
    joint.first_row = control.rows
    first, to_target, to_rest = 6 * index + 3, ZERO, ZERO
    if joint.ball and s.axes[first].spring > 0:
        to_target = ball_error(s, first, (s.targets[first][0], s.targets[first + 1][0], s.targets[first + 2][0]))
    if joint.ball and s.axes[first].passive_spring > 0:
        rest = s.axes[first].passive_rest, s.axes[first + 1].passive_rest, s.axes[first + 2].passive_rest
        to_rest = ball_error(s, first, rest)
    for at in range(6 * index, 6 * index + 6):
        c, axis = s.coordinates[at], s.axes[at]
        c.impulse = 0.0
        if not _is_free(joint, at % 6):
            if joint.placed:
                c.misfit = c.pos if joint.closes_loop else 0.0
            add_lock(s, at)
            continue
        penalty, of_ball = 0.0, joint.ball > 0 and at >= first
        if is_driven(axis):
            penalty = add_drive(s, at, to_target[at % 3] if of_ball else position_error(s, at))
        if axis.passive_spring > 0:
            penalty += add_passive_spring(s, at, to_rest[at % 3] if of_ball else axis.passive_rest - c.pos)
        if axis.range[0] > -math.inf or axis.range[1] < math.inf:
            add_stop(s, at, penalty)
        if axis.damping > 0 or axis.friction > 0:
            add_losses(s, at)
        if axis.armature > 0:
            add_armature(s, at)
    joint.rows = control.rows - joint.first_row
    control.loops |= joint.closes_loop
    add_geometric_stiffness(s, s.bodies[joint.a], negated(joint.last_force), joint.sock_arm)
    add_geometric_stiffness(s, s.bodies[joint.b], joint.last_force, joint.plug_arm)


@kernel
def bend_joint(s: Tables, index: int) -> None:
    """Set the `curve` of a joint's rows from where the trial velocities take its bodies."""
    joint, rate = s.joints[index], 1 / s.control[0].h
    measure_joint(s, index, False)
    vel_a, spin_a = trial_velocity(s, s.bodies[joint.a])
    vel_b, spin_b = trial_velocity(s, s.bodies[joint.b])
    vel, spin = relative_velocity(joint, vel_a, spin_a, vel_b, spin_b)
    for k in range(3):
        slide, turn = s.coordinates[6 * index + k], s.coordinates[6 * index + 3 + k]
        slide.curve = (slide.trial - slide.pos) * rate - dot(slide.direction, vel)
        turn.curve = 0.0 if joint.ball else (turn.trial - turn.pos) * rate - dot(turn.direction, spin)
    for at in range(joint.first_row, joint.first_row + (0 if s.control[0].status else joint.rows)):
        row = row_in_turn(s, at, SCALARS)
        row.curve = s.coordinates[row.source].curve


@kernel
def record_joint(s: Tables, index: int) -> None:
    """Add a substep's impulses to the joint's sums, and remember which piece of its law each row was on."""
    control, joint = s.control[0], s.joints[index]
    prefetch(s.joints, index + 6, 3)
    prefetch(s.coordinates, 6 * index + 36, 11)
    for at in range(joint.first_row, joint.first_row + joint.rows):
        row = row_in_turn(s, at, SCALARS)
        c = s.coordinates[row.source]
        c.impulse, c.rate = c.impulse + row.impulse, row.rate + row.curve
        if row.role == DRIVE:
            c.effort, c.drive_piece = c.effort + row.impulse, row.piece
        elif row.role == STOP:
            control.impact |= row.piece != WITHIN and row.piece != c.stop_piece
            if is_overpowered(row):
                control.contradicted = index
            c.stop_piece = UNKNOWN if row.piece == WITHIN else row.piece
        elif row.role == FRICTION:
            c.friction_piece = row.piece
    force = torque = ZERO
    for k in range(3):
        slide, turn = s.coordinates[6 * index + k], s.coordinates[6 * index + 3 + k]
        force, torque = plus(force, slide.direction, slide.impulse), plus(torque, turn.direction, turn.impulse)
        slide.pos, turn.pos = slide.trial, turn.trial
    joint.force, joint.torque = plus(joint.force, force, 1.0), plus(joint.torque, torque, 1.0)
    joint.last_force, joint.placed = scale(force, 1 / control.kick), 0
    # A cable's shock load is resolved in time, so its peak counts. That of a rigid impact depends on the substep.
    if control.nodes > control.body_nodes and not control.impact:
        joint.overloaded |= norm(force) > control.kick * joint.break_force
        joint.overloaded |= norm(torque) > control.kick * joint.break_torque


@kernel
def begin_sums(s: Tables, index: int) -> None:
    joint = s.joints[index]
    joint.force, joint.torque, joint.overloaded = ZERO, ZERO, 0
    for k in range(6):
        if _is_free(joint, k):
            s.coordinates[6 * index + k].effort = 0.0


@kernel
def end_sums(s: Tables, index: int) -> None:
    """Turn the step's sums of impulses into mean forces."""
    control, joint, earlier = s.control[0], s.joints[index], s.saved_joints[index]
    last_torque = ZERO
    for at in range(6 * index + 3, 6 * index + (6 if control.struck else 3)):
        last_torque = plus(last_torque, s.coordinates[at].direction, s.coordinates[at].impulse / control.kick)
    joint.force = mean_force(control, joint.force, earlier.force, joint.last_force)
    joint.torque = mean_force(control, joint.torque, earlier.torque, last_torque)
    joint.overloaded |= norm(joint.force) > joint.break_force or norm(joint.torque) > joint.break_torque
    for k in range(6):
        if _is_free(joint, k):
            c = s.coordinates[6 * index + k]
            c.effort, c.inertia_age = c.effort / control.kicks, max(c.inertia_age - 1, 0)


@kernel
def read_joint(s: Tables, index: int) -> None:
    """Set the positions and speeds at the end of the step. A joint that does not hold is followed all the same."""
    control, joint = s.control[0], s.joints[index]
    a, b = s.bodies[joint.a], s.bodies[joint.b]
    for at in range(6 * index + 3, 6 * index + (3 if joint.on else 6)):
        s.coordinates[at].pos += control.step * s.coordinates[at].vel  # This keeps count of whole turns.
    measure_joint(s, index, True)
    vel, spin = relative_velocity(joint, a.present_vel, a.present_spin, b.present_vel, b.present_spin)
    square = 0.0
    for k in range(6):
        c, axis = s.coordinates[6 * index + k], s.axes[6 * index + k]
        c.vel = dot(c.direction, vel if k < 3 else spin)
        if joint.on and _is_free(joint, k) and abs(c.effort) < axis.flim:
            c.vel = clip(c.vel, axis.vrange[0], axis.vrange[1])
        if k < 3 and joint.kind == FRAME and not _is_free(joint, k):
            square += c.pos**2
        elif k == 0 and joint.kind == DISTANCE:
            square += (c.pos - clip(c.pos, axis.range[0], axis.range[1])) ** 2
    joint.gap = math.sqrt(square)
    control.overloaded |= joint.on and joint.overloaded
