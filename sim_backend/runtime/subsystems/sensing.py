"""The subsystem of sensors. It notes the true state when a sample is due, and measures only what is read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.model import sensors as s
from sim_backend.model.names import full_name
from sim_backend.model.pose import FloatArray, Pose, Vec3
from sim_backend.model.signals.sensors import SENSOR_OWNERS
from sim_backend.model.state import Motion
from sim_backend.model.wires import WireFrame
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.wires import Wiring
from sim_backend.sensing.instruments import Instruments, Readings, Sample
from sim_backend.sensing.previews import preview
from sim_backend.sensing.ray_caster import CableSegments, Scenery

_ROUNDING = 1e-9
"""A sample that is due within this fraction of its interval after a step is taken at that step."""
_SEEING = (s.RangeSensor, s.Lidar, s.LineSensor, s.CameraSensor)
_Stamp = tuple[float, int]
"""This tells moments apart: it is the time, and the number of times that bodies had been placed by hand."""


class _Clock(Struct, frozen=True):
    """The sensors that share a rate below that of the steps, and so take their samples together."""

    per_step: float
    """They take this many samples in a step, which is less than 1."""
    sees: bool
    """Some of them see, and there are cables or wires to be seen."""
    probes: tuple[s.TouchSensor | s.Encoder, ...]
    """These measure something that does not follow from the motions of the bodies."""


class _Held(Struct, frozen=True, eq=False):
    """The true state at the last tick of a clock. Nothing changes it, so a snapshot may share it."""

    number: int
    stamp: _Stamp
    motions: FloatArray
    """Each body has its `trn`, `rot`, `vel` and `angvel`."""
    earlier: FloatArray | None
    """These are the motions one step before, if there is an IMU."""
    tubes: tuple[CableSegments, ...]
    probed: dict[str, Vec3 | float | None]


_State = tuple[dict[float, _Held], FloatArray | None, int]
"""This has what is held for each rate, the motions at the start of the last step, and the seeds' offset."""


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
        self._clocks: dict[float, _Clock] = {}
        for rate in {it.rate for it in model.sensors if it.rate and it.rate * timestep < 1}:
            members = [it for it in model.sensors if it.rate == rate]
            sees = bool(model.cables or model.wires) and any(isinstance(it, _SEEING) for it in members)
            probes = tuple(it for it in members if isinstance(it, s.TouchSensor | s.Encoder))
            self._clocks[rate] = _Clock(rate * timestep, sees, probes)
        self._has_imu = any(isinstance(it, s.Imu) for it in model.sensors)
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
        self._due = {rate: self._step_after(rate) if rate in self._held else 0 for rate in self._clocks}
        self._next_due: float = min(self._due.values(), default=math.inf)
        self._readings: dict[str, tuple[_Stamp, Readings]] = {}
        self._previews: dict[str, tuple[_Stamp, s.SensorFrame]] = {}
        self._scenery: tuple[_Stamp, Scenery] | None = None

    def reseed(self, offset: int) -> None:
        """Give every sensor other noise, until the next reset. An offset of 0 gives each that of its own seed."""
        self.restore((self._held, self._earlier, offset))

    def before_step(self) -> None:
        steps = self.host.steps
        if steps >= self._next_due:
            self._hold(steps)
        elif self._has_imu:
            self._earlier = self.host.world.tables.motions.copy()

    def _hold(self, steps: int) -> None:
        world = self.host.world
        stamp, motions = (steps * world.timestep, world.writes), world.tables.motions.copy()
        earlier = self._without_placed(self._earlier)
        for rate, due in self._due.items():
            if steps >= due:
                clock = self._clocks[rate]
                tubes = self._tubes() if clock.sees else ()
                probed = {it.path: self._probe(it) for it in clock.probes} if clock.probes else {}
                self._held[rate] = _Held(_number(steps, clock), stamp, motions, earlier, tubes, probed)
                self._due[rate] = self._step_after(rate)
        self._next_due, self._earlier = min(self._due.values()), motions if self._has_imu else None

    def _without_placed(self, motions: FloatArray | None) -> FloatArray | None:
        """Return the motions with NaN for each body that has been placed by hand since, which is no acceleration."""
        world = self.host.world
        if motions is None or not world.displaced:
            return motions
        known = motions.copy()
        known[[world.model.body_index[path] for path in world.displaced.keys() & world.model.body.keys()]] = math.nan
        return known

    def _step_after(self, rate: float) -> int:
        """Return the step of the sample that follows the held one."""
        return math.ceil((self._held[rate].number + 1 - _ROUNDING) / self._clocks[rate].per_step)

    def _holding(self, sensor: s.Sensor) -> _Held | None:
        """Return the past state that a sensor's newest sample is of, or None if it is of the present."""
        rate = sensor.rate or 0.0
        return self._held[rate] if self.host.steps < self._due.get(rate, 0) else None

    def _stamp(self, sensor: s.Sensor) -> _Stamp:
        held = self._holding(sensor)
        return held.stamp if held else (self.host.time, self.host.world.writes)

    def sample(self, sensor: s.Sensor) -> Sample:
        """Return the true state that a sensor's newest sample is of."""
        world, held, stamp = self.host.world, self._holding(sensor), self._stamp(sensor)
        row, clock = world.model.body_index[sensor.body], self._clocks.get(sensor.rate or 0.0)
        number = held.number if held else _number(self.host.steps, clock) if clock else self.host.steps
        motion = (_motion(held.motions[row]) if held else world.motion(sensor.body)).carrying(sensor.pose)
        if isinstance(sensor, _SEEING):
            if not self._scenery or self._scenery[0] != stamp:
                poses, tubes = (held.motions[:-1, :7], held.tubes) if held else (world.poses(), self._tubes())
                self._scenery = stamp, Scenery(poses, tubes)
            return Sample(number, stamp[0], motion, scenery=self._scenery[1])
        if isinstance(sensor, s.Imu):
            earlier = held.earlier if held else self._without_placed(self._earlier)
            before = (
                None if earlier is None or math.isnan(earlier[row, 0]) else _motion(earlier[row]).carrying(sensor.pose)
            )
            return Sample(number, stamp[0], motion, earlier=before)
        if isinstance(sensor, s.Gps):
            return Sample(number, stamp[0], motion)
        return Sample(number, stamp[0], motion, probed=held.probed[sensor.path] if held else self._probe(sensor))

    def _probe(self, sensor: s.TouchSensor | s.Encoder) -> Vec3 | float | None:
        world = self.host.world
        if isinstance(sensor, s.TouchSensor):
            return world.contact_force(sensor.body)
        return world.axis(sensor.axis).pos / (math.tau if world.model.axis[sensor.axis].turns else 1.0)

    def _tubes(self) -> tuple[CableSegments, ...]:
        tubes = []
        for path, sections in self._sections.items():
            state = self.host.subsystem(Cabling).state_of(path)
            tubes.append(CableSegments(path, state.positions, sections, state.cable.appearance, state.orientations))
        for wire in self._wires():
            looks = self.host.model.wire[wire.source or wire.path].appearance
            tubes.append(
                CableSegments(wire.path, np.array(wire.points), np.array([wire.radius, wire.radius, 1.0]), looks)
            )
        return tuple(tubes)

    def _wires(self) -> Sequence[WireFrame]:
        """Return the wires as the view draws them."""
        return self.host.subsystem(Wiring).frames()

    def reading(self, path: str, name: str) -> Any:
        """Return a part of a sensor's newest sample. An array is shared, and must not be changed."""
        sensor = self._sensors[path]
        if name == "angles" and isinstance(sensor, s.Lidar):
            return sensor.azimuths() if sensor.samples > 1 else float(sensor.azimuths()[0])
        stamp, known = self._stamp(sensor), self._readings.get(path)
        if not known or known[0] != stamp:
            known = self._readings[path] = stamp, self._instruments.read(sensor, self.sample(sensor))
        return known[1][name]

    def sample_time(self, path: str) -> float:
        return self._stamp(self._sensors[path])[0]

    def image(self, name: str) -> s.Image:
        """Return a camera's newest picture, which the caller owns, given its path or a tail of that."""
        cameras = [path for path, it in self._sensors.items() if isinstance(it, s.CameraSensor)]
        image: s.Image = self.reading(full_name(name, cameras, "camera sensor"), "image")
        return replace(image, rgb=image.rgb.copy(), depth=image.depth.copy(), body=image.body.copy())

    def thumbnail(self, path: str) -> Any:
        """Return the colours of a camera's newest picture, with fewer pixels if it is large."""
        camera = self._sensors[path]
        return preview(self._instruments, camera, self.sample(camera), "rgb").picture

    def watch(self, paths: Sequence[str], channel: s.Channel) -> None:
        """Have frames carry the samples of these sensors, for as long as they exist."""
        self._watched, self._channel, self._previews = tuple(dict.fromkeys(paths)), channel, {}

    def extend_frame(self, frame: Frame) -> Frame:
        if not self._watched or self.host.world.runaway:
            return frame
        return replace(frame, sensors=tuple(self._preview(path) for path in self._watched if path in self._sensors))

    def _preview(self, path: str) -> s.SensorFrame:
        sensor, known = self._sensors[path], self._previews.get(path)
        if not known or known[0] != self._stamp(sensor):
            made = preview(self._instruments, sensor, self.sample(sensor), self._channel)
            known = self._previews[path] = self._stamp(sensor), made
        return known[1]


def _number(steps: int, clock: _Clock) -> int:
    return math.floor(steps * clock.per_step + 2 * _ROUNDING)


def _motion(row: FloatArray) -> Motion:
    x, y, z, w, i, j, k, *speeds = row.tolist()
    return Motion(Pose((x, y, z), (w, i, j, k)), tuple(speeds[:3]), tuple(speeds[3:]))
