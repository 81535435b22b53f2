"""The frames of a run, in bounded memory. Frames are kept whole, but for the pictures of cameras."""

from __future__ import annotations

import bisect
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from sim_backend.model.wires import WireFrame
from sim_backend.runtime.frames import Frame
from sim_backend.worker import wire

HISTORY_BYTES = 64 * 2**20
HISTORY_SECONDS = 600.0
_OVERHEAD = 100
"""Bytes that Python spends on keeping one frame, beside its content."""


class History:
    """The oldest frames go when it holds `limit` bytes, or `HISTORY_SECONDS` of simulated time."""

    def __init__(self, limit: int = HISTORY_BYTES) -> None:
        self.limit = limit
        self.clear()

    def clear(self) -> None:
        self.times: list[float] = []
        self.size = 0
        self._frames: list[bytes] = []

    def add(self, frame: Frame) -> None:
        """A frame takes the place of any that are not older."""
        self._drop(slice(bisect.bisect_left(self.times, frame.time), None))
        self.times.append(frame.time)
        sensors = tuple(replace(it, picture=None, names=()) for it in frame.sensors)
        self._frames.append(wire.encode(replace(frame, sensors=sensors) if sensors else frame))
        self.size += len(self._frames[-1]) + _OVERHEAD
        self._drop(slice(max(bisect.bisect(self.times, frame.time - HISTORY_SECONDS) - 1, 0)))
        while self.size > self.limit and len(self.times) > 1:
            self._drop(slice(1 + len(self.times) // 100))

    def drop_after(self, time: float) -> None:
        self._drop(slice(bisect.bisect(self.times, time), None))

    def nearest_time(self, time: float) -> float:
        after = bisect.bisect(self.times, time)
        return min(self.times[max(after - 1, 0) : after + 1], key=lambda kept: abs(kept - time))

    def at(self, time: float) -> Frame:
        """Return that moment, blended from the frames on either side of it, or else the nearer end."""
        index = max(bisect.bisect(self.times, time) - 1, 0)
        frame: Frame = wire.decode(self._frames[index], Frame)
        if frame.time < time and index + 1 < len(self.times):
            later: Frame = wire.decode(self._frames[index + 1], Frame)
            share = (time - frame.time) / (later.time - frame.time)
            poses = _blended_poses(frame.poses, later.poses, share)
            # The contacts of two moments have nothing to do with each other, even if they are as many.
            # The samples of sensors are held, and never blended.
            frame = replace(
                _blended(frame, replace(later, sensors=()), share), time=time, poses=poses, contacts=frame.contacts
            )
        return replace(frame, running=False, activity="")

    def _drop(self, which: slice) -> None:
        self.size -= sum(len(frame) + _OVERHEAD for frame in self._frames[which])
        del self._frames[which], self.times[which]


def _blended(earlier: Any, later: Any, share: float) -> Any:
    """Blend the real numbers in two like records. Whatever else they hold stays as it was earlier."""
    match earlier:
        case float() if isinstance(later, float) and earlier != later:
            return earlier + (later - earlier) * share
        case np.ndarray() if earlier.dtype.kind == "f" and earlier.shape == np.shape(later):
            return earlier + (later - earlier) * share
        case tuple() if isinstance(later, tuple) and len(earlier) == len(later):
            return tuple(_blended(*pair, share) for pair in zip(earlier, later, strict=True))
        case WireFrame() if isinstance(later, WireFrame):
            return _blended_wire(earlier, later, share)
        case Struct() if type(earlier) is type(later):
            blend = _blended(astuple(earlier), astuple(later), share)
            return replace(earlier, **dict(zip(earlier.__struct_fields__, blend, strict=True)))
    return earlier


def _blended_wire(earlier: WireFrame, later: WireFrame, share: float) -> WireFrame:
    """Blend a wire's points only while it has as many. Otherwise it keeps the shape of the nearer moment."""
    if earlier.path != later.path:
        return earlier
    winches = _blended(earlier.winches, later.winches, share)
    if earlier.points.shape != later.points.shape:
        return replace(earlier if share < 0.5 else later, winches=winches)
    points, tension, places = (
        _blended(getattr(earlier, name), getattr(later, name), share) for name in ("points", "tension", "places")
    )
    return replace(earlier, points=points, tension=tension, places=places, winches=winches)


def _blended_poses(earlier: np.ndarray, later: np.ndarray, share: float) -> np.ndarray:
    later = later.copy()
    # q and -q are one rotation, and the nearer of the two blends along the shorter arc.
    later[(earlier[:, 3:] * later[:, 3:]).sum(axis=1) < 0, 3:] *= -1
    poses: np.ndarray = earlier + (later - earlier) * share
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses
