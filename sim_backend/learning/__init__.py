"""Reinforcement learning. Gymnasium is optional, so it is imported only when an environment is made."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sim_backend.api import Simulation
from sim_backend.interpreter import pip_command
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.learning.environment import Environment


def make_env(
    source: str | os.PathLike[str],
    actions: Sequence[str] | Mapping[str, tuple[float, float]],
    observations: Sequence[str],
    reward: Callable[[Simulation], float],
    **options: Any,
) -> Environment:
    """Return a Gymnasium environment of a robot or a scene, which resets from a snapshot.

    `actions` names the signals that the agent sets, each with its range if it is a mapping. `observations` names
    signals and cameras. The `options` are the keyword arguments of `Environment`.
    """
    try:
        from sim_backend.learning.environment import Environment
    except ModuleNotFoundError as error:
        if error.name != "gymnasium":
            raise
        raise LinkworkError(f"make_env needs Gymnasium. Add it with: {pip_command('gymnasium')}") from error
    return Environment(source, actions, observations, reward, **options)
