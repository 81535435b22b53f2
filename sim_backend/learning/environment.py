"""A simulation as a Gymnasium environment."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import EzPickle

from sim_backend.api import Simulation
from sim_backend.model.names import full_name
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.sensing import Sensing

_LARGEST = float(np.finfo(np.float32).max)


class Environment(gymnasium.Env[Any, Any], EzPickle):
    """Steps a simulation under an agent's actions. Its arguments are those of `make_env`, in docs/labs.md."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012 - Gymnasium reads it from the class

    def __init__(
        self,
        source: str | os.PathLike[str],
        actions: Sequence[str] | Mapping[str, tuple[float, float]],
        observations: Sequence[str],
        reward: Callable[[Simulation], float],
        *,
        terminated: Callable[[Simulation], bool] | None = None,
        on_reset: Callable[[Simulation, np.random.Generator], object] | None = None,
        period: float | None = None,
        max_seconds: float | None = None,
        timestep: float | None = None,
        variables: Mapping[str, str] | None = None,
        trust: bool = False,
        render_mode: str | None = None,
    ) -> None:
        arguments = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        EzPickle.__init__(self, **arguments)
        self.spec = EnvSpec("linkwork/Simulation-v0", f"{__name__}:Environment", kwargs=arguments)
        for name, function in {"reward": reward, "terminated": terminated, "on_reset": on_reset}.items():
            if not callable(function) and (function is not None or name == "reward"):
                raise LinkworkError(f"{name} is a function that takes the simulation, not {function!r}.")
        for name, listed in {"actions": actions, "observations": observations}.items():
            if isinstance(listed, str) or not isinstance(listed, Sequence | Mapping) or not listed:
                raise LinkworkError(f"{name} is a list of at least one signal's name, not {listed!r}.")
        self._reward, self._terminated, self._on_reset = reward, terminated, on_reset
        self.sim = Simulation(timestep)
        try:
            self.sim.load(source, trust=trust, variables=variables)
            self._simulator = simulator = self.sim._simulator
            self._steps = max(1, simulator.steps_in(period)) if period is not None else 1
            self._last_step = simulator.steps_in(max_seconds) if max_seconds is not None else math.inf
            self._bind_actions(actions)
            self._bind_observations(observations)
            self._choose_rendering(render_mode)
            simulator.subsystem(Control).controllers.require_consent()
            self._start = self.sim.snapshot()
        except BaseException:
            self.sim.close()
            raise

    def _bind_actions(self, actions: Sequence[str] | Mapping[str, tuple[float, float]]) -> None:
        self._actions, ranges = [], []
        for name in actions:
            if not (bound := self._simulator.bind(name)).signal.attribute.writable:
                raise LinkworkError(f"{bound.name} can be read but not set, so it cannot be an action.")
            given = actions[name] if isinstance(actions, Mapping) else self._own_range(bound)
            pair = isinstance(given, Sequence) and len(given) == 2 and all(isinstance(it, numbers.Real) for it in given)
            if not pair or not given[0] < given[1]:
                raise LinkworkError(f"The range of {name} is (low, high), with low below high, and not {given!r}.")
            self._actions.append((bound.name, bound.size))
            ranges += [given] * bound.size
        self._low, self._high = np.array(ranges, dtype=float).T
        self.action_space = spaces.Box(self._low.astype(np.float32), self._high.astype(np.float32))
        taken = {self._simulator.bind(name).signal.path for name, _ in self._actions}
        self._simulator.subsystem(Control).take(taken)

    def _own_range(self, bound: Bound) -> tuple[float, float]:
        signal, axis = bound.signal, self._simulator.model.axis.get(bound.signal.path)
        if axis and signal.attribute.name in ("targetpos", "targetvel"):
            return axis.range if signal.attribute.name == "targetpos" else axis.vrange
        return signal.attribute.typed_range or (-math.inf, math.inf)

    def _bind_observations(self, observations: Sequence[str]) -> None:
        sensors = self._simulator.model.sensor
        self._all_cameras = [path for path, it in sensors.items() if it.kind == "camera_sensor"]
        pictures = [name for name in observations if any(f"/{it}".endswith(f"/{name}") for it in self._all_cameras)]
        self._cameras = {name: full_name(name, self._all_cameras, "camera") for name in pictures}
        signals = [self._simulator.bind(name) for name in observations if name not in pictures]
        self._signals = [it.name for it in signals]
        vector = spaces.Box(-_LARGEST, _LARGEST, (sum(it.size for it in signals),), np.float32)
        parts: dict[str, spaces.Space[Any]] = {"signals": vector} if signals else {}
        for name, path in self._cameras.items():
            parts[name] = spaces.Box(0, 255, self.sim.image(path).rgb.shape, np.uint8)
        self.observation_space = spaces.Dict(parts) if pictures else vector

    def _choose_rendering(self, mode: str | None) -> None:
        modes = ["rgb_array"] if self._all_cameras else []
        if mode is not None and mode not in modes:
            raise LinkworkError(f'The render_mode cannot be {mode!r}. "rgb_array" needs a camera_sensor, and is all.')
        self.metadata = {"render_modes": modes, "render_fps": 1 / (self._steps * self.sim.timestep)}
        self.render_mode = mode

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.sim.restore(self._start)
        self._simulator.subsystem(Sensing).reseed(int(self.np_random.integers(2**31)))
        if self._on_reset:
            self._on_reset(self.sim, self.np_random)
        return self._observe(), {"time": self.sim.time}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        try:
            values = np.clip(np.asarray(action, dtype=float).reshape(self._low.shape), self._low, self._high)
        except (TypeError, ValueError):
            raise LinkworkError(f"An action is {len(self._low)} numbers, and {action!r} is not.") from None
        for name, size in self._actions:
            self.sim.set(name, values[:size])
            values = values[size:]
        self.sim.step(self._steps)
        ended = bool(self._terminated and self._terminated(self.sim))
        truncated = self._simulator.steps >= self._last_step
        return self._observe(), float(self._reward(self.sim)), ended, truncated, {"time": self.sim.time}

    def render(self) -> Any:
        """Return the picture of the first camera that is observed, or else of the model's first."""
        return self._picture([*self._cameras.values(), *self._all_cameras][0]) if self.render_mode else None

    def close(self) -> None:
        self.sim.close()

    def _picture(self, path: str) -> Any:
        return np.array(self.sim.image(path).rgb)

    def _observe(self) -> Any:
        values = np.concatenate([[], *(np.ravel(self.sim.get(name)) for name in self._signals)])
        vector = values.clip(-_LARGEST, _LARGEST).astype(np.float32)
        pictures = {name: self._picture(path) for name, path in self._cameras.items()}
        return pictures | ({"signals": vector} if self._signals else {}) if pictures else vector
