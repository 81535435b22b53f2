"""Puts the parts for cables together. Their panel is there only while something has a cable."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QDockWidget

from sim_backend.worker.messages import Loaded
from widgets.cables.colours import Colouring
from widgets.cables.handling import CablePull, NodeHandles
from widgets.cables.panel import CablesPanel
from widgets.cables.signs import Signs
from widgets.cables.tools import ClampTool, GripperTool, LayTool
from widgets.cables.watch import Watch
from widgets.core.actions import Action
from widgets.scene_tools.context import Workshop


class Cabling:
    def __init__(self, shop: Workshop) -> None:
        self._shop = shop
        watch = self.watch = Watch(shop.bench, shop.view)
        self.panel, self.colouring = CablesPanel(watch, shop), Colouring(watch)
        self.lay, self.clamp, self.gripper = LayTool(watch, shop), ClampTool(shop), GripperTool(shop)
        self.signs, self.handles, self.pull = Signs(watch), NodeHandles(watch, shop), CablePull(watch, shop)
        self._cables: set[str] = set()
        self._reportable = False

    def action_records(self) -> list[Action]:
        shop = self._shop
        record = partial(Action, menu="Add", group="cables", enabled=lambda: shop.usable)
        # fmt: off
        return [
            record("add_cable", "Cabl&e", self.lay.begin, icon="cable-data",
                   help="Lay a cable, hose or rope by clicking points and bodies"),
            record("add_clamp", "Clamp o&n a Cable", self.clamp.begin, icon="paperclip",
                   help="Tie a body to a place on a cable, as both lie",
                   enabled=lambda: shop.usable and bool(shop.bench.link.model.cables)),
            record("add_gripper", "&Gripper", self.gripper.begin, icon="pliers",
                   help="Let a hand take hold of cables, by clicking its two jaws",
                   enabled=lambda: shop.usable and bool(shop.bench.link.model.joints)),
        ]
        # fmt: on

    def settle_in(self) -> None:
        """Call this once the panel is in its dock and the toolbar is made, where these tools have no buttons."""
        for tool in (self.handles, self.signs, self.pull, self.lay, self.clamp, self.gripper):
            self._shop.view.toolbox.add(tool)
        self._shop.bench.link.loaded.connect(self._on_loaded)
        self._shop.view.cable_picked.connect(self.panel.wants_showing)
        self.watch.found.connect(self._on_found)
        dock = self.panel.parentWidget()
        assert isinstance(dock, QDockWidget)
        dock.visibilityChanged.connect(self.panel.come_into_sight)
        dock.hide()

    def _on_loaded(self, loaded: Loaded) -> None:
        model, before = loaded.model, set() if loaded.fresh else self._cables
        self._cables = set(model.cable)
        if not model.cables or not before:
            self.panel.parentWidget().setVisible(bool(model.cables))
        if self._cables - before and (model.program or not loaded.fresh):
            self.panel.wants_showing.emit()

    def _on_found(self) -> None:
        if self._reportable != bool(self.watch.findings.cables):
            self._reportable = not self._reportable
            self.panel.actions_changed.emit()
