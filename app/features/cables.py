"""Puts the parts for cables together. Their panel is there only while there is a cable or a wire."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QDockWidget

from sim_backend.commands.wires import Equilibrate
from sim_backend.worker.messages import Loaded
from widgets.cables.colour_map import CableColourMap, WireColourMap
from widgets.cables.handling import CablePull, NodeHandles
from widgets.cables.inspector import CableInspector
from widgets.cables.markers import CableMarkers
from widgets.cables.panel import CablesPanel
from widgets.cables.tools import ClampTool, GripperTool, LayTool
from widgets.cables.wire_tools import CutTool, RetractorTool, WireTool
from widgets.core.actions import Action
from widgets.scene_tools.session import EditSession


class CableFeature:
    """Wires the Cables panel, the colour map and the cable tools into the window."""

    def __init__(self, session: EditSession) -> None:
        self._session = session
        inspector = self.inspector = CableInspector(session.bench, session.view)
        self.panel, self.colouring = CablesPanel(inspector, session), CableColourMap(inspector)
        self.lay, self.clamp, self.gripper = LayTool(inspector, session), ClampTool(session), GripperTool(session)
        self.wire, self.retractor, self.wire_colours = (
            WireTool(session),
            RetractorTool(session),
            WireColourMap(inspector),
        )
        self.cut = CutTool(session)
        self.markers, self.handles, self.pull = (
            CableMarkers(inspector),
            NodeHandles(inspector, session),
            CablePull(inspector, session),
        )
        self._cables: set[str] = set()
        self._reportable = False

    def action_records(self) -> list[Action]:
        session, colours = self._session, self.wire_colours
        record = partial(Action, menu="Add", group="cables", enabled=lambda: session.usable)
        # fmt: off
        return [
            record("add_cable", "Cabl&e", self.lay.begin, icon="cable-data",
                   help="Lay a cable, hose or rope by clicking points and bodies"),
            record("add_clamp", "Clamp o&n a Cable", self.clamp.begin, icon="paperclip",
                   help="Tie a body to a place on a cable, as both lie",
                   enabled=lambda: session.usable and bool(session.bench.client.model.cables)),
            record("add_retractor", "Retractor on a Cable", self.retractor.begin, icon="arrow-collapse-left",
                   help="Put a clamp on a sprung carriage, which takes up the cable's slack",
                   enabled=lambda: session.usable and bool(session.bench.client.model.cables)),
            record("add_wire", "&Wire", self.wire.begin, icon="hook",
                   help="Reeve a hoisting or mooring wire by clicking its winch, its sheaves and its end"),
            record("add_gripper", "&Gripper", self.gripper.begin, icon="pliers",
                   help="Let a hand take hold of cables, by clicking its two jaws",
                   enabled=lambda: session.usable and bool(session.bench.client.model.joints)),
            Action("cut_wire", "Cut a Wire", self.cut.begin, "Simulation", "cables", "content-cut",
                   help="Cut a wire where you click it, until Reset",
                   enabled=lambda: session.bench.client.alive and bool(session.bench.client.model.wires)),
            Action("equilibrate", "Bring to Rest",
                   lambda: session.bench.client.send(Equilibrate(), session.bench.messages.show_reply),
                   "Simulation", "cables", "scale-balance", help="Put cables, wires and their loads at rest, at once",
                   enabled=lambda: session.bench.client.alive and bool(self._cables)),
            Action("colour_wires", "Colour Wires by Tension", lambda: colours.switch(not colours.enabled),
                   group="wires", enabled=lambda: bool(session.bench.client.model.wires),
                   checked=lambda: colours.enabled),
        ]
        # fmt: on

    def finish_setup(self) -> None:
        """Call this once the panel is in its dock and the toolbar is made, where these tools have no buttons."""
        for tool in (
            self.handles,
            self.markers,
            self.pull,
            self.lay,
            self.clamp,
            self.gripper,
            self.wire,
            self.retractor,
            self.cut,
        ):
            self._session.view.toolbox.add(tool)
        self._session.bench.client.loaded.connect(self._on_loaded)
        self._session.view.cable_picked.connect(self.panel.wants_showing)
        self.inspector.found.connect(self._on_found)
        dock = self.panel.parentWidget()
        assert isinstance(dock, QDockWidget)
        dock.visibilityChanged.connect(self.panel.plot_when_visible)
        self.panel.set_needed(False)

    def _on_loaded(self, loaded: Loaded) -> None:
        model, before = loaded.model, set() if loaded.fresh else self._cables
        self._cables = {*model.cable, *model.wire}
        if not self._cables or not before:
            self.panel.set_needed(bool(self._cables))
        if self._cables - before and (model.program or not loaded.fresh):
            (self.panel.suggested if loaded.fresh else self.panel.wants_showing).emit()

    def _on_found(self) -> None:
        if self._reportable != self.inspector.findings.recorded:
            self._reportable = not self._reportable
            self.panel.actions_changed.emit()
