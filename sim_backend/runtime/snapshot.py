"""A moment of a simulation from which its run can be repeated, and the check that it fits another simulation."""

from __future__ import annotations

import functools
import hashlib
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError


class Setup(Struct, frozen=True):
    """What two simulations must have in common for a snapshot of one to repeat in the other."""

    version: str
    model_digest: str
    timestep: float
    sleeping: bool

    def require(self, taken: Setup) -> None:
        """Raise unless a snapshot that was `taken` with that setup fits this one."""
        if taken.version != self.version:
            raise LinkworkError(f"The snapshot is from Linkwork {taken.version}, and this is {self.version}.")
        if taken.model_digest != self.model_digest:
            raise LinkworkError(
                "The snapshot is of another model. Load the same files, unchanged, in the same order and with the "
                "same options as when it was taken."
            )
        if taken.timestep != self.timestep:
            raise LinkworkError(
                f"The snapshot has a time step of {taken.timestep:g} s, and this simulation has {self.timestep:g} s."
            )
        if taken.sleeping != self.sleeping:
            raise LinkworkError(f"The snapshot was taken with sleeping={taken.sleeping}, and this simulation is not.")


class Snapshot(Struct, frozen=True, eq=False):
    """The whole state of a simulation between two steps. It can be restored any number of times, and pickled."""

    setup: Setup
    steps: int
    parts: dict[str, Any]
    """The state of each subsystem, by the name of its class."""

    @property
    def time(self) -> float:
        """The simulated time at which it was taken, in seconds."""
        return self.steps * self.setup.timestep

    def __repr__(self) -> str:
        return f"<Snapshot at {self.time:g} s>"


def setup_of(model: Model, timestep: float, sleeping: bool) -> Setup:
    # Meshes and images are keyed by digests of their content, so their keys stand for them.
    described = replace(model, meshes={}, images={}), sorted(model.meshes), sorted(model.images)
    encoded = msgspec.msgpack.encode(described, enc_hook=_plain, order="deterministic")
    return Setup(_version(), hashlib.sha256(encoded).hexdigest(), timestep, sleeping)


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


@functools.cache
def _version() -> str:
    from importlib import metadata

    return metadata.version("linkwork")
