"""The subsystem of sensors. It notes the true state when a sample is due, and measures only what is read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from sim_backend.model import sensors as s
from sim_backend.model.names import full_name
from sim_backend.model.pose import FloatArray, Pose
from sim_backend.model.signals.sensors import SENSOR_OWNERS
from sim_backend.model.state import Motion
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.sensing.instruments import Instruments, Readings, Sample
from sim_backend.sensing.previews import preview
from sim_backend.sensing.ray_caster import Scenery, Tube

_ROUNDING = 1e-9
"""A sample that is due within this fraction of its interval after a step is taken at that step."""
_State = tuple[dict[str, Sample], FloatArray | None, int]
"""This has the held samples, the motion of each IMU's body at the start of the last step, and the seeds' offset."""


class Sensing(Subsystem):
    """Sample n of a sensor is of the first step that ends at n / rate or later.

    Until the next step begins, that sample follows the world, so a robot that is placed by hand sees its new
    surroundings. After that it is held. Reading a sensor never changes a run.
    """

    signals = {owner.kind: owner.attributes for owner in SENSOR_OWNERS}

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._watched: Sequence[str] = ()
        self._channel: s.Channel = "rgb"
        self._seed_offset = 0

    def adopt(self, change: Change) -> None:
        model, timestep = change.model, self.host.timestep
        self._sensors, self._instruments = model.sensor, Instruments(model, timestep)
        self._per_step = {it.path: it.rate * timestep for it in model.sensors if it.rate and it.rate * timestep < 1}
        """The samples in a step, for each sensor that takes fewer than one."""
        imus = [it.body for it in model.sensors if isinstance(it, s.Imu)]
        self._imu_row = {body: row for row, body in enumerate(imus)}
        self._imu_bodies = np.array([model.body_index[body] for body in imus], dtype=np.intp)
        self._sections = {
            cable.path: np.array([(it.width / 2, it.height / 2, it.round) for _, it in cable.makeup])
            for cable in (model.cables if model.sensors else ())
        }
        self.restore(({}, None, 0 if change.restart else self._seed_offset))

    def snapshot(self) -> _State:
        return dict(self._held), self._earlier, self._seed_offset

    def restore(self, state: _State) -> None:
        self._held, self._earlier, self._seed_offset = dict(state[0]), state[1], state[2]
        self._instruments.seed_offset = self._seed_offset
        self._next_due = 0.0 if self._per_step else math.inf
        self._readings: dict[str, tuple[tuple[float, int], Readings]] = {}
        self._previews: dict[str, tuple[tuple[float, int], s.SensorFrame]] = {}
        self._scenery: tuple[tuple[int, int], Scenery] | None = None

    def reseed(self, offset: int) -> None:
        """Give every sensor other noise, until the next reset. An offset of 0 gives each that of its own seed."""
        self.restore((self._held, self._earlier, offset))

    def before_step(self) -> None:
        if self.host.steps >= self._next_due:
            self._hold_samples()
        if self._imu_row:
            self._earlier = self.host.world.tables.motions.take(self._imu_bodies, 0)

    def _hold_samples(self) -> None:
        for path in self._per_step:
            self._held[path] = self.sample(self._sensors[path])
        self._next_due = min((self._held[path].number + 1 - 2 * _ROUNDING) / it for path, it in self._per_step.items())

    def sample(self, sensor: s.Sensor) -> Sample:
        """Return the true state that a sensor's newest sample is of."""
        number, world = self.host.steps, self.host.world
        if sensor.path in self._per_step:
            number = math.floor(number * self._per_step[sensor.path] + _ROUNDING)
            if (held := self._held.get(sensor.path)) and held.number == number:
                return held
        common = number, self.host.time, world.writes, world.motion(sensor.body).carrying(sensor.pose)
        match sensor:
            case s.Imu():
                return Sample(*common, earlier=self._earlier_motion(sensor))
            case s.TouchSensor():
                return Sample(*common, force=world.contact_force(sensor.body))
            case s.Encoder():
                unit = math.tau if world.model.axis[sensor.axis].turns else 1.0
                return Sample(*common, travel=world.axis(sensor.axis).pos / unit)
            case s.Gps():
                return Sample(*common)
        return Sample(*common, scenery=self._present_scenery())

    def _earlier_motion(self, imu: s.Imu) -> Motion | None:
        if self._earlier is None or imu.body in self.host.world.displaced:
            return None
        x, y, z, w, i, j, k, *speeds = self._earlier[self._imu_row[imu.body]].tolist()
        return Motion(Pose((x, y, z), (w, i, j, k)), tuple(speeds[:3]), tuple(speeds[3:])).carrying(imu.pose)

    def _present_scenery(self) -> Scenery:
        now = self.host.steps, self.host.world.writes
        if not self._scenery or self._scenery[0] != now:
            self._scenery = now, Scenery(self.host.world.poses(), tuple(map(self._cable, self._sections)))
        return self._scenery[1]

    def _cable(self, path: str) -> Tube:
        state = self.host.subsystem(Cabling).state_of(path)
        points = state.points
        return Tube(path, points["x"].copy(), self._sections[path], state.cable.appearance, points["q"].copy())

    def readings(self, sensor: s.Sensor) -> Readings:
        """Return the readings of a sensor's newest sample. They are shared, and must not be changed."""
        known = self._readings.get(sensor.path)
        if known and known[0] == (self.host.time, self.host.world.writes):
            return known[1]
        sample = self.sample(sensor)
        if not known or known[0] != (sample.time, sample.edits):
            known = self._readings[sensor.path] = (sample.time, sample.edits), self._instruments.read(sensor, sample)
        return known[1]

    def reading(self, path: str, name: str) -> Any:
        sensor = self._sensors[path]
        if isinstance(sensor, s.Lidar) and name == "angles":
            return sensor.azimuths() if sensor.samples > 1 else float(sensor.azimuths()[0])
        return self.readings(sensor)[name]

    def sample_time(self, path: str) -> float:
        return self.sample(self._sensors[path]).time

    def image(self, name: str) -> s.Image:
        """Return a camera's newest picture, which the caller owns, given its path or a tail of that."""
        cameras = [path for path, it in self._sensors.items() if isinstance(it, s.CameraSensor)]
        image: s.Image = self.reading(full_name(name, cameras, "camera sensor"), "image")
        return replace(image, rgb=image.rgb.copy(), depth=image.depth.copy(), body=image.body.copy())

    def watch(self, paths: Sequence[str], channel: s.Channel) -> None:
        """Have frames carry the samples of these sensors, for as long as they exist."""
        self._watched, self._channel, self._previews = tuple(dict.fromkeys(paths)), channel, {}

    def extend_frame(self, frame: Frame) -> Frame:
        if not self._watched or self.host.world.runaway:
            return frame
        return replace(frame, sensors=tuple(self._preview(path) for path in self._watched if path in self._sensors))

    def _preview(self, path: str) -> s.SensorFrame:
        sample, known = self.sample(self._sensors[path]), self._previews.get(path)
        if not known or known[0] != (sample.time, sample.edits):
            made = preview(self._instruments, self._sensors[path], sample, self._channel)
            known = self._previews[path] = (sample.time, sample.edits), made
        return known[1]
