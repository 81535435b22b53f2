"""Taking the frames that a client draws."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.control.active_controller import RunningController
from sim_backend.runtime.simulator import Simulation
from sim_backend.runtime.subsystems.ik.queries import colliding, end_frames
from sim_backend.worker.messages import AxisFrame, ControllerFrame, Frame, JointFrame


def frame_of(sim: Simulation, real_time_factor: float, *, contacts: bool, activity: str = "") -> Frame:
    """Return the present moment. A body whose state is no longer finite is shown where it started."""
    model, world = sim.model, sim.world
    poses = world.poses()
    shown = sim.assembler.world if sim.assembler else world
    if shown is not world:
        poses[[model.body_index[body.path] for body in shown.model.bodies]] = shown.poses()
    for row in np.flatnonzero(~(np.abs(poses) < 1e6).all(axis=1)):
        poses[row] = (*model.bodies[row].pose.trn, *model.bodies[row].pose.rot)

    axes = []
    for path in model.axis:
        axis, hold = (shown if path in shown.model.axis else world).axis(path), sim.holds.by_axis.get(path)
        pos, vel, effort = (value if math.isfinite(value) else 0.0 for value in (axis.pos, axis.vel, axis.effort))
        target = hold.value if hold and hold.what == "pos" else axis.targetpos
        axes.append(AxisFrame(pos, vel, effort, target, axis.targetvel, hold.what if hold else ""))
    joints = []
    for joint in model.joints:
        owner = shown if joint.path in shown.model.joint else world
        gap = owner.gap(owner.model.joint[joint.path])
        joints.append(JointFrame(joint.path not in owner.state.loose, joint.path in owner.state.broken, gap))
    ends = () if activity else end_frames(sim.goals)
    return Frame(
        revision=sim.revision,
        time=sim.time,
        running=sim.running,
        real_time_factor=real_time_factor,
        poses=poses,
        axes=tuple(axes),
        joints=tuple(joints),
        controllers=tuple(_controller_frame(running) for running in sim.controllers.values()),
        contacts=world.contacts() if contacts else np.empty((0, 6)),
        activity=sim.assembler.activity if sim.assembler else activity or sim.trial.activity,
        cables=sim.cables.frames(running=sim.running),
        grips=tuple(sim.cables.grip(gripper.path) for gripper in model.grippers),
        ends=ends,
        colliding=colliding(sim.goals) if ends and not sim.running else (),
        controls=sim.control.holder,
    )


def _controller_frame(running: RunningController) -> ControllerFrame:
    running.sense()  # So that the inputs show while stopped, too.
    inputs = {port.channel: running.inputs[port.channel] for port in running.controller.inputs}
    outputs = {port.channel: running.outputs[port.channel] for port in running.controller.outputs}
    outputs |= {it.channel: running.outputs[it.channel] for it in running.controller.hints if it.channel is not None}
    file, digest = (str(running.plugin.file), running.plugin.digest) if running.plugin else ("", "")
    unagreed = digest if running.awaits_consent else ""
    return ControllerFrame(running.enabled, inputs, outputs, running.listening, running.fault, file, unagreed)
