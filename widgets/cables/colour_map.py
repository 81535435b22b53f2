"""Colouring every cable in the view by one quantity, and every wire by its tension."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.findings import QUANTITIES, Quantity
from widgets.cables.inspector import CableInspector
from widgets.cables.legend import Legend


class CableColourMap(Legend):
    """Colours the cables in the view by one quantity. The scale stops at the limit if all the cables have the same."""

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__(inspector.view)
        self._inspector = inspector
        self.quantity: Quantity | None = None
        inspector.changed.connect(self._follow)
        inspector.bench.client.frame_arrived.connect(self._follow)
        inspector.bench.client.loaded.connect(self._start_over)

    def _start_over(self) -> None:
        self.quantity = None
        self._follow()

    def _follow(self) -> None:
        inspector, client = self._inspector, self._inspector.bench.client
        quantity = inspector.quantity if inspector.coloured and client.model.cables else None
        if quantity is not self.quantity:
            self.quantity, self.top, self.signed = quantity, 0.0, quantity is QUANTITIES["twist"]
            self.title, self.unit = (quantity.title, quantity.unit) if quantity else ("", "")
            inspector.view.paint_cables({})
        self.setVisible(quantity is not None)
        if not (quantity and client.frame and client.frame.cables):
            return
        pairs = list(zip(client.model.cables, client.frame.cables, strict=True))
        values = {cable.path: inspector.along(quantity, cable, frame) / quantity.size for cable, frame in pairs}
        most = max(float((np.abs(it) if self.signed else it).max()) for it in values.values())
        materials = client.model.cable_material | inspector.findings.materials
        limits = {quantity.limit(materials[name]) for it in client.model.cables for name in {m for m, _ in it.makeup}}
        self.reach(most, limits.pop() / quantity.size if len(limits) == 1 else math.inf)
        at_points = {it.path: np.interp(it.places, quantity.places(it), values[it.path]) for it, _ in pairs}
        inspector.view.paint_cables({path: self.colours(it) for path, it in at_points.items()})


class WireColourMap(Legend):
    """Colours the wires in the view by their tension, unless the user switches that off."""

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__(inspector.view)
        self._inspector, self._client = inspector, inspector.bench.client
        self.title, self.unit, self.enabled = "Wire tension", "N", True
        inspector.changed.connect(self._follow)
        self._client.frame_arrived.connect(self._follow)
        self._client.loaded.connect(self._start_over)

    def switch(self, on: bool) -> None:
        self.enabled = on
        self.view.paint_wires({})
        self._start_over()

    def _start_over(self) -> None:
        self.top = 0.0
        self._follow()

    def _follow(self) -> None:
        model, frame = self._client.model, self._client.frame
        self.setVisible(bool(self.enabled and frame and frame.wires))
        if not (self.enabled and frame and frame.wires):
            return
        if self.row != (row := int(self._inspector.coloured)):
            self.row = row
            self.place()
        self.top *= frame.time > 0  # A reset starts the scale afresh.
        limits = {QUANTITIES["tension"].limit(model.cable_material[wire.material]) for wire in model.wires}
        self.reach(max(float(it.tension.max()) for it in frame.wires), limits.pop() if len(limits) == 1 else math.inf)
        self.view.paint_wires({it.path: self.colours(it.tension) for it in frame.wires})
