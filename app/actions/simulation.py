"""Run, stop, step, reset and speed."""

from __future__ import annotations

import math
from functools import partial

from sim_backend.commands.run import Reset, Run, Step, Stop
from sim_backend.commands.session import SetSpeed
from widgets.core.actions import Action
from widgets.core.client import SimulationClient

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, math.inf)


class RunActions:
    """The actions that run, stop, step and reset the simulation, and set its speed."""

    def __init__(self, client: SimulationClient) -> None:
        self._client = client
        self._speed = 1.0

    def action_records(self) -> list[Action]:
        client = self._client

        def ready() -> bool:
            return client.alive and (client.running or not client.model.empty)

        # fmt: off
        return [
            Action("run", lambda: "&Stop" if client.running else "&Run",
                   lambda: client.send(Stop() if client.running else Run()), "Simulation", "run",
                   lambda: "pause" if client.running else "play", ("F5", "Space"), "Run or stop the simulation",
                   toolbar="text", enabled=ready),
            Action("step", "S&tep", lambda: client.send(Step()), "Simulation", "run", "step-forward", ("F6", "."),
                   "Take one time step", toolbar="text", enabled=ready, repeats=True),
            Action("reset", "R&eset", lambda: client.send(Reset()), "Simulation", "run", "restore", ("Ctrl+R",),
                   "Put everything back as it was loaded", toolbar="text", enabled=ready),
            Action("speed", "S&peed", menu="Simulation", group="speed", icon="speedometer",
                   help="How fast simulated time passes", toolbar="text", choices=self._speed_choices,
                   button_text=lambda: f"{self._speed:g}×" if math.isfinite(self._speed) else "Fastest"),
            Action("slower", "S&lower", partial(self._shift, -1), "Simulation", "speed", "speedometer-slow", ("[",),
                   enabled=lambda: self._speed != SPEEDS[0], repeats=True),
            Action("faster", "&Faster", partial(self._shift, 1), "Simulation", "speed", "fast-forward-outline", ("]",),
                   enabled=lambda: self._speed != SPEEDS[-1], repeats=True),
            Action("restart", "Restart the Simulation Pr&ocess", lambda: client.host.recover(), "Simulation",
                   "process", "restart",
                   help="End the simulation process, and start another with what was loaded"),
        ]
        # fmt: on

    def _speed_choices(self) -> list[Action]:
        def choice(speed: float) -> Action:
            text = "As Fast as Possible" if math.isinf(speed) else f"{speed:g}× Real Time"
            return Action("speed", text, partial(self._set_speed, speed), checked=lambda: speed == self._speed)

        return [choice(speed) for speed in SPEEDS]

    def _shift(self, places: int) -> None:
        self._set_speed(SPEEDS[SPEEDS.index(self._speed) + places])

    def _set_speed(self, speed: float) -> None:
        self._speed = speed
        self._client.send(SetSpeed(speed))
