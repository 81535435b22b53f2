"""What the runtime asks of the solver of rigid bodies. Only this module names the package that provides it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Protocol

from sim_backend.kinematics.forest import Forest
from sim_backend.model.joints import Joint
from sim_backend.model.pose import FloatArray
from sim_backend.model.scene import Model
from sim_backend.model.signals.mechanics import WorldView
from sim_backend.model.state import Push, State


class World(WorldView, Protocol):
    """A model in motion. `state` is up to date only for what `motion`, `axis` or `read_all` has been asked."""

    timestep: float
    forest: Forest
    measuring: bool
    """Whether every step measures the joints' reactions, and not only one that asks to."""
    pulls: dict[str, Push]
    """What the mouse exerts on bodies."""

    def load(self, model: Model, state: State, moved: Collection[str] = ()) -> None:
        """Change to another model and take over `state`. If that is refused, nothing has changed."""

    def step(self, *, measure: bool = False, after_part: Callable[[float, int], None] | None = None) -> list[Joint]:
        """Advance by one step, and return the joints that broke."""

    def read_all(self) -> State: ...

    def write(self, bodies: Iterable[str]) -> None:
        """Take up what was changed in `state` for these bodies and their joints."""

    def retune(self, axis: str) -> None:
        """Take up the gains that were changed in `state` for an axis."""

    def poses(self) -> FloatArray: ...
    def contacts(self) -> FloatArray: ...
    def overlapping(self, depth: float) -> set[str]: ...

    def runaway(self) -> str | None:
        """Return a body whose state is no longer finite, if there is one."""

    def close(self) -> None: ...


def new_world(timestep: float) -> World:
    from sim_backend import physics  # The window imports the commands, and must not load the solver with them.

    return physics.World(timestep)
