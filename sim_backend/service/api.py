"""The JSON API."""

from __future__ import annotations

import asyncio
import io
from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web
from PIL import Image

from sim_backend.commands.base import Command
from sim_backend.commands.controls import GiveControls
from sim_backend.commands.run import Reset, Run, Step, Stop
from sim_backend.model.sensors import CameraSensor
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.sensing import Sensing
from sim_backend.service import joints, signals, state
from sim_backend.service.bridge import Bridge
from sim_backend.service.guards import RefusalError
from sim_backend.service.signals import Value

_MOST_STEPS = 1_000_000


class _JointTarget(msgspec.Struct, forbid_unknown_fields=True):
    pos: Value | None = None
    vel: Value | None = None
    typed: bool = False
    """The target is a person's text, in which a bare number is in degrees or millimetres."""


class _WinchTarget(msgspec.Struct, forbid_unknown_fields=True):
    vel: float | str


class _Controls(msgspec.Struct, forbid_unknown_fields=True):
    robot: str = ""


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


def _picture(sim: Simulator, name: str) -> Image.Image:
    cameras = (it.path for it in sim.model.sensors if isinstance(it, CameraSensor))
    path = signals.named(name, cameras, "camera sensor")
    if cause := state.failure(sim):
        raise RefusalError(409, cause)
    return Image.fromarray(sim.subsystem(Sensing).thumbnail(path))


class Api:
    """The routes under `/api` that read and command the simulation with JSON."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/robots", self._robots),
            web.get("/api/robots/{name:.+}", self._robot),
            web.get("/api/scene", self._scene),
            web.get("/api/signals", self._read),
            web.post("/api/signals", self._write),
            web.get("/api/joints/{name:.+}", self._joint),
            web.put("/api/joints/{name:.+}", self._hold),
            web.delete("/api/joints/{name:.+}", self._release),
            web.get("/api/winches/{name:.+}", self._winch),
            web.put("/api/winches/{name:.+}", self._drive_winch),
            web.delete("/api/winches/{name:.+}", self._drive_winch),
            web.get("/api/cameras/{name:.+}", self._camera),
            web.post("/api/controls", self._give_controls),
            web.post("/api/{verb:run|stop|step|reset}", self._transport),
        ]

    async def _robots(self, _request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(state.directory))

    async def _robot(self, request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(lambda sim: state.robot_state(sim, request.match_info["name"])))

    async def _scene(self, _request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(state.scene_state))

    async def _read(self, request: web.Request) -> web.Response:
        if names := request.query.getall("name", []):
            return _answer(await self._bridge.ask(lambda sim: signals.read_signals(sim, names)))
        return _answer(await self._bridge.ask(signals.signal_list))

    async def _write(self, request: web.Request) -> web.Response:
        values = from_json(await request.read(), dict[str, Value], '{"Joint1.targetpos": 0.5}')
        return _answer(await self._bridge.ask(lambda sim: signals.write_signals(sim, values), changes=True))

    async def _joint(self, request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(lambda sim: joints.joint_state(sim, request.match_info["name"])))

    async def _hold(self, request: web.Request) -> web.Response:
        target = from_json(await request.read(), _JointTarget, '{"pos": "50deg"}')
        if (target.pos is None) == (target.vel is None):
            raise LinkworkError('The body must give either "pos" or "vel".')
        what: Literal["pos", "vel"] = "pos" if target.vel is None else "vel"
        name, value = request.match_info["name"], getattr(target, what)
        return _answer(
            await self._bridge.ask(
                lambda sim: joints.hold_joint(sim, name, what, value, typed=target.typed), changes=True
            )
        )

    async def _release(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        return _answer(await self._bridge.ask(lambda sim: joints.release_joint(sim, name), changes=True))

    async def _winch(self, request: web.Request) -> web.Response:
        return _answer(await self._bridge.ask(lambda sim: joints.winch_state(sim, request.match_info["name"])))

    async def _drive_winch(self, request: web.Request) -> web.Response:
        name, body = request.match_info["name"], await request.read()
        speed = from_json(body, _WinchTarget, '{"vel": -0.5}').vel if request.method == "PUT" else None
        return _answer(await self._bridge.ask(lambda sim: joints.drive_winch(sim, name, speed), changes=True))

    async def _camera(self, request: web.Request) -> web.Response:
        picture, stream = await self._bridge.ask(lambda sim: _picture(sim, request.match_info["name"])), io.BytesIO()
        await asyncio.to_thread(picture.save, stream, "PNG", compress_level=1)
        return web.Response(body=stream.getvalue(), content_type="image/png")

    async def _give_controls(self, request: web.Request) -> web.Response:
        robot = from_json(await request.read(), _Controls, '{"robot": "rhex"}').robot
        if not (reply := await self._bridge.command(GiveControls(robot))).ok:
            raise RefusalError(404, reply.text)
        return _answer(await self._bridge.ask(state.clock))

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
