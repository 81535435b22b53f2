"""The pages. Links carry the token, since a cookie would go to every other port of this computer too."""

from __future__ import annotations

from html import escape
from string import Template
from urllib.parse import quote

from aiohttp import web

from sim_backend.folders import RESOURCES
from sim_backend.service import state
from sim_backend.service.bridge import Bridge

_ASSETS = {"style.css": "text/css", "robot.js": "text/javascript"}


class Pages:
    """Its files are read once, at the start. No request leads to the disk."""

    def __init__(self, bridge: Bridge, token: str) -> None:
        self._bridge, self._token = bridge, token
        self._files = {file.name: file.read_text(encoding="utf-8") for file in (RESOURCES / "service").iterdir()}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self._directory),
            web.get("/directory", self._directory),
            web.get("/robots/{name:.+}", self._robot),
            *(web.get(f"/{name}", self._asset) for name in _ASSETS),
        ]

    def _filled(self, file: str, markup: str = "", **texts: object) -> str:
        escaped = {name: escape(str(text)) for name, text in texts.items()}
        return Template(self._files[file]).substitute(escaped, token=self._token, markup=markup)

    def _page(self, title: str, body: str) -> web.Response:
        return web.Response(text=self._filled("page.html", body, title=title), content_type="text/html")

    async def _directory(self, _request: web.Request) -> web.Response:
        listing = await self._bridge.ask(state.directory)
        entries = [self._filled("entry.html", path=quote(r["name"], safe=""), **r) for r in listing["robots"]]
        title = listing["scene"] or "Robots"
        return self._page(title, self._filled("directory.html", "".join(entries) or "No robot is loaded.", title=title))

    async def _robot(self, request: web.Request) -> web.Response:
        robot = await self._bridge.ask(lambda sim: state.robot_state(sim, request.match_info["name"]))
        return self._page(
            robot["name"], self._filled("robot.html", name=robot["name"], description=robot["description"])
        )

    async def _asset(self, request: web.Request) -> web.Response:
        name = request.path.lstrip("/")
        return web.Response(text=self._files[name], content_type=_ASSETS[name])
