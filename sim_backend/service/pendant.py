"""The teach pendant's WebSocket. All that it holds is let go as soon as it falls silent or closes."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from typing import Annotated

import msgspec
from aiohttp import WSMsgType, web

from sim_backend.commands.session import Inputs
from sim_backend.model.signals import INPUT_LIFETIME, INPUTS
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.winch_holds import WinchHolds
from sim_backend.service.api import from_json
from sim_backend.service.bridge import Bridge
from sim_backend.service.guards import BODY_BYTES, RefusalError
from sim_backend.service.joints import jog_speed
from sim_backend.service.signals import named
from sim_backend.worker import messages as m

_IDLE_SECONDS = 10.0
"""A socket that is silent for this long is closed, so that phones which have gone away use up no connections."""


class _Held(msgspec.Struct, forbid_unknown_fields=True):
    inputs: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]] = {}
    jog: dict[str, Annotated[float, msgspec.Meta(ge=-1, le=1)]] = {}
    """Each axis or winch is to move at this share of its jog speed."""


class _Jogging:
    """The axes and winches that one pendant is moving. Its methods are for the simulation's thread."""

    def __init__(self) -> None:
        self.shares: dict[str, float] = {}

    def stop_all(self, sim: Simulator) -> bool:
        """Return whether anything was moving."""
        moving = bool(self.shares)
        self.change_to({}, sim)
        return moving

    def change_to(self, wanted: dict[str, float], sim: Simulator) -> None:
        for path in self.shares.keys() - wanted.keys():
            del self.shares[path]
            self._stop(sim, path)
        for name, share in wanted.items():
            if self.shares.get(name) != share:
                path = self._path(sim, name)
                if not sim.running:
                    raise LinkworkError("The simulation is stopped. Press Run first.")
                if path in sim.model.winch:
                    sim.subsystem(WinchHolds).drive(path, share * jog_speed(sim, path))
                else:
                    sim.subsystem(Holds).hold(path, "vel", share * jog_speed(sim, path))
                self.shares[name] = share

    def _path(self, sim: Simulator, name: str) -> str:
        return named(name, {*sim.model.axis, *sim.model.winch}, "joint axis or winch")

    def _stop(self, sim: Simulator, name: str) -> None:
        """An axis stays where it has got to, unless a reset, an edit or another client has ended its hold."""
        with contextlib.suppress(RefusalError):  # An edit has taken it away.
            path, holds = self._path(sim, name), sim.subsystem(Holds)
            if path in sim.model.winch:
                sim.subsystem(WinchHolds).drive(path, None)
            elif path in holds.by_axis and holds.by_axis[path].what == "vel":
                holds.drive(path, "pos", sim.world.axis(path).pos, pose_now=False)


class Pendant:
    """The route `/api/pendant`. It answers each message, so that the client can tell when the link has stalled."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/pendant", self._serve)]

    async def _serve(self, request: web.Request) -> web.WebSocketResponse:
        socket, jogging = web.WebSocketResponse(max_msg_size=BODY_BYTES, compress=False), _Jogging()
        await socket.prepare(request)
        stop = functools.partial(self._bridge.tell, jogging.stop_all)
        # The stop is timed apart from this coroutine, which may be waiting to send to a client that has gone.
        lapse: asyncio.TimerHandle | None = None
        try:
            async with self._bridge.visit(draws=False) as client:
                while (message := await socket.receive(_IDLE_SECONDS)).type is WSMsgType.TEXT:
                    if lapse:
                        lapse.cancel()
                    try:
                        held = from_json(message.data, _Held, '{"inputs": {"key.up": 1}, "jog": {"Joint1": -1}}')
                        inputs = {named(name, INPUTS, "input"): value for name, value in held.inputs.items()}
                        await self._bridge.submit(client, m.Request(0, Inputs(inputs)))
                        if held.jog != jogging.shares:
                            await self._bridge.ask(functools.partial(jogging.change_to, held.jog), changes=True)
                        answer = {}
                    except (LinkworkError, RefusalError) as error:
                        answer = {"error": str(error)}
                    if jogging.shares:
                        lapse = asyncio.get_running_loop().call_later(INPUT_LIFETIME, stop)
                    client.mailbox.take()  # The page learns of notices from the state that it polls.
                    await socket.send_json(answer)
        except (TimeoutError, ConnectionError):
            await socket.close()
        finally:
            stop()
        return socket
