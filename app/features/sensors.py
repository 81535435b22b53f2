"""Puts the parts for sensors into the window. Their panel is there only while something has a sensor."""

from __future__ import annotations

from PySide6.QtWidgets import QDockWidget

from sim_backend.worker.messages import Loaded
from widgets.scene_tools.session import EditSession
from widgets.sensors.panel import SensorsPanel


def connect_sensors(panel: SensorsPanel, session: EditSession) -> None:
    """Call this once the panel is in its dock and the toolbar is made, where its tools have no buttons."""
    dock, known = panel.parentWidget(), set[str]()
    assert isinstance(dock, QDockWidget)

    def on_loaded(loaded: Loaded) -> None:
        before, now = set() if loaded.fresh else set(known), loaded.model.sensor.keys()
        if not now or not before:
            panel.set_needed(bool(now))
        if now - before:
            (panel.suggested if loaded.fresh else panel.wants_showing).emit()
        known.clear()
        known.update(now)

    for tool in (panel.rays, panel.tool):
        session.view.toolbox.add(tool)
    session.bench.client.loaded.connect(on_loaded)
    dock.visibilityChanged.connect(panel.ask_when_placed)
    panel.set_needed(False)
