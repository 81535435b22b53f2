"""The pages. Links carry the token, since a cookie would go to every other port of this computer too."""

from __future__ import annotations

from aiohttp import web

from sim_backend.folders import RESOURCES
from sim_backend.service import state
from sim_backend.service.bridge import Bridge
from sim_backend.templates import render

_SCRIPTS = ("machine.js", "common.js", "cards.js", "pendant.js", "camera.js")
_ASSETS = {"style.css": "text/css", **dict.fromkeys(_SCRIPTS, "text/javascript")}


class Pages:
    """The routes of the HTML pages and their assets. No part of a request is ever used as a file name."""

    def __init__(self, bridge: Bridge, token: str) -> None:
        self._bridge, self._token = bridge, token
        self._assets = {name: (RESOURCES / "service" / name).read_text(encoding="utf-8") for name in _ASSETS}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._directory),
            web.get("/directory", self._directory),
            web.get("/scene", self._scene),
            web.get("/robots/{name:.+}", self._robot),
            *(web.get(f"/{name}", self._asset) for name in _ASSETS),
        ]

    def _page(self, template: str, **values: object) -> web.Response:
        return web.Response(text=render(template, token=self._token, **values), content_type="text/html")

    async def _directory(self, _request: web.Request) -> web.Response:
        listing = await self._bridge.ask(state.directory)
        return self._page("service/directory.html", title=listing["scene"] or "Robots", listing=listing)

    async def _scene(self, _request: web.Request) -> web.Response:
        scene = await self._bridge.ask(state.scene_state)
        return self._page("service/machine.html", title=scene["name"], description=scene["description"], robot="")

    async def _robot(self, request: web.Request) -> web.Response:
        robot = await self._bridge.ask(lambda sim: state.robot_state(sim, request.match_info["name"]))
        return self._page(
            "service/machine.html", title=robot["name"], description=robot["description"], robot=robot["name"]
        )

    async def _asset(self, request: web.Request) -> web.Response:
        name = request.path.lstrip("/")
        return web.Response(text=self._assets[name], content_type=_ASSETS[name])
