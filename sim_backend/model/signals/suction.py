"""The signals of a suction cup."""

from __future__ import annotations

from typing import Protocol

from sim_backend.model.signals.rows import Attribute


class SuctionSource(Protocol):
    on: set[str]
    held: dict[str, str]

    def switch(self, cup: str, on: bool) -> None: ...


Row = Attribute[SuctionSource]
CUP = (
    Row(
        "on",
        "",
        "1 while it has vacuum",
        lambda it, path: float(path in it.on),
        lambda it, path, value: it.switch(path, value > 0.5),
    ),
    Row("holding", "", "1 while it has sealed on a part", lambda it, path: float(path in it.held)),
)
