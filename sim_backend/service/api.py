"""The JSON API."""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web

from sim_backend.commands.base import Command
from sim_backend.commands.run import Reset, Run, Step, Stop
from sim_backend.model.source import LinkworkError
from sim_backend.service import state
from sim_backend.service.bridge import Bridge
from sim_backend.service.guards import RefusalError
from sim_backend.service.state import Value

_MOST_STEPS = 1_000_000


class _JointTarget(msgspec.Struct, forbid_unknown_fields=True):
    pos: Value | None = None
    vel: Value | None = None


class _Steps(msgspec.Struct, forbid_unknown_fields=True):
    count: Annotated[int, msgspec.Meta(ge=0, le=_MOST_STEPS)] = 1


class _EmptyBody(msgspec.Struct, forbid_unknown_fields=True):
    pass


def to_json(data: object) -> bytes:
    """Encode data as JSON. A number that is not finite, such as an absent joint limit, becomes null."""
    return msgspec.json.encode(data, enc_hook=lambda array: array.tolist())


def from_json(data: bytes | str, shape: Any, example: str) -> Any:
    try:
        return msgspec.json.decode(data or "{}", type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise LinkworkError(f"The body must be JSON such as {example}. {error}.") from error


def _answer(data: object) -> web.Response:
    return web.Response(body=to_json(data), content_type="application/json")


class Api:
    """The routes under `/api` that read and command the simulation with JSON."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/robots", self._robots),
            web.get("/api/robots/{name:.+}", self._robot),
            web.get("/api/signals", self._read),
            web.post("/api/signals", self._write),
            web.get("/api/joints/{name:.+}", self._joint),
            web.put("/api/joints/{name:.+}", self._hold),
            web.delete("/api/joints/{name:.+}", self._release),
            web.post("/api/{verb:run|stop|step|reset}", self._transport),
        ]

    async def _robots(self, _request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(state.directory))

    async def _robot(self, request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(lambda sim: state.robot_state(sim, request.match_info["name"])))

    async def _read(self, request: web.Request) -> web.Response:
        if names := request.query.getall("name", []):
            return _answer(await self._bridge.ask(lambda sim: state.read_signals(sim, names)))
        return _answer(await self._bridge.ask(state.signal_list))

    async def _write(self, request: web.Request) -> web.Response:
        values = from_json(await request.read(), dict[str, Value], '{"Joint1.targetpos": 0.5}')
        return _answer(await self._bridge.ask(lambda sim: state.write_signals(sim, values), changes=True))

    async def _joint(self, request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(lambda sim: state.joint_state(sim, request.match_info["name"])))

    async def _hold(self, request: web.Request) -> web.Response:
        target = from_json(await request.read(), _JointTarget, '{"pos": "50deg"}')
        if (target.pos is None) == (target.vel is None):
            raise LinkworkError('The body must give either "pos" or "vel".')
        what: Literal["pos", "vel"] = "pos" if target.vel is None else "vel"
        name, value = request.match_info["name"], getattr(target, what)
        return _answer(await self._bridge.ask(lambda sim: state.hold_joint(sim, name, what, value), changes=True))

    async def _release(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        return _answer(await self._bridge.ask(lambda sim: state.release_joint(sim, name), changes=True))

    async def _transport(self, request: web.Request) -> web.Response:
        verb, body = request.match_info["verb"], await request.read()
        commands: dict[str, Command] = {"run": Run(), "stop": Stop(), "reset": Reset()}
        if verb == "step":
            commands[verb] = Step(from_json(body, _Steps, '{"count": 240}').count)
        else:
            from_json(body, _EmptyBody, "{}")
        reply = await self._bridge.command(commands[verb])
        if not reply.ok:
            raise RefusalError(409, reply.text)
        return _answer(await self._bridge.ask(state.clock))
