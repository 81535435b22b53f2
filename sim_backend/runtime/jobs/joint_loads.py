"""Measuring what a run asks of the drives, and whether they follow it."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Collection

import numpy as np

from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.pose import wrap
from sim_backend.model.program_results import JointLoad
from sim_backend.motion.timing import speed_limit
from sim_backend.runtime.jobs.approach import is_cyclic
from sim_backend.runtime.subsystem import Host

FOLLOWING_ERROR = (math.radians(5), 0.01)
LAG = 0.25
"""A joint has failed to follow if it is further than `FOLLOWING_ERROR` from every target of so many past seconds."""


class LoadMeter:
    """Keeps the effort and the speed of every axis, and the worst following error of those that are `commanded`."""

    def __init__(self, host: Host, commanded: Collection[str], jaws: Collection[str] = ()) -> None:
        model = host.model
        self._axes, self._commanded = list(model.axis), list(commanded)
        self._peaks, self._squares, self._samples = np.zeros((len(model.axis), 2)), np.zeros((len(model.axis), 2)), 0
        self.failure = ""
        self._worst = 1.0
        # A gripper's fingers are meant to stall. They are told by the palm, which carries several moving joints.
        carried = Counter(model.ends(joint)[0] for joint in model.joints if joint.axes)
        palms = {body for body, count in carried.items() if count > 1 and model.body[body].dynamical}
        self._recent_targets = {
            path: deque[float](maxlen=host.steps_in(LAG) + 1)
            for path, joint in zip(commanded, map(model.joint_of_axis.__getitem__, commanded), strict=True)
            if model.ends(joint)[0] not in palms and not joint.ball and path not in jaws
        }

    def sample(self, host: Host) -> None:
        world, specs = host.world, host.model.axis
        states = (world.axis(path) if path in specs else None for path in self._axes)  # An edit may take one away.
        values = np.abs([(it.effort, it.vel) if it else (0.0, 0.0) for it in states]).reshape(-1, 2)
        np.maximum(self._peaks, values, out=self._peaks)
        self._squares += values * values
        self._samples += 1
        for path, recent in self._recent_targets.items():
            axis, state = specs[path], world.axis(path)
            recent.append(state.targetpos)
            limit = FOLLOWING_ERROR[not axis.turns]
            if abs(state.targetpos - state.pos) > limit * self._worst:
                errors = (target - state.pos for target in recent)
                error = min(abs(wrap(it) if is_cyclic(axis) else it) for it in errors)
                if error > limit * self._worst:
                    self._worst = error / limit
                    size = (DEGREE if axis.turns else MILLIMETRE).text(error, 0)
                    self.failure = f"{path} was {size} off the program at {host.time:.2f} s."

    def peak_efforts(self) -> dict[str, float]:
        return dict(zip(self._axes, self._peaks[:, 0].tolist(), strict=True))

    def loads(self, host: Host) -> dict[str, JointLoad]:
        rms, loads = np.sqrt(self._squares / max(self._samples, 1)).tolist(), {}
        for path, (effort, speed), (rms_effort, rms_speed) in zip(self._axes, self._peaks.tolist(), rms, strict=True):
            if path in self._commanded and path in host.model.axis:
                most_effort, most_speed = host.world.axis(path).flim, speed_limit(host.model.axis[path])
                loads[path] = JointLoad(effort, rms_effort, most_effort, speed, rms_speed, most_speed)
        return loads
